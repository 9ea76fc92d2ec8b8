"""The TCP connections that carried the load, side by side."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.analyzers.diagnosis import Work
from narrows.analyzers.graph.breaks import Floats
from narrows.analyzers.graph.view import View
from narrows.analyzers.thresholds import IDLE_TRAFFIC, MINOR_TRAFFIC
from narrows.model.metrics import METRICS

# A record for each connection. pandas would take longer to pick a column than to compute with it.
Flows = NDArray[np.void]

_COLUMNS = [name for name in METRICS if name.startswith("flow.") and name != "flow.count"]
_WINDOWS, _EXTREMES = ("peer_window", "own_window", "receive_buffer"), {"largest": 1, "least": 0.1}
_FIGURES = [name.removeprefix("flow.") for name in ("rate", *_COLUMNS)]
_FIGURES += [f"{word}_{name}" for name in _WINDOWS for word in _EXTREMES]
_RECORD = np.dtype([("name", object), *((name, float) for name in _FIGURES)])


def busy_flows(view: View, work: Work, way: Literal["sent", "received"]) -> Flows:
    """Each with its `name`, its `rate` in bytes a second and a field for each flow metric."""
    rates = {str(key): rate for key, rate in view.rates(f"flow.{way}_bytes").items()}
    most = max(view.rates(f"flow.{each}_bytes").to_numpy().sum() for each in ("sent", "received"))
    whole = sum(rates.values())
    if not whole >= MINOR_TRAFFIC * most > 0 or _is_background(view, work, whole):
        return np.empty(0, _RECORD)
    least = IDLE_TRAFFIC * max(rates.values())
    keys = sorted((key for key in rates if rates[key] >= least), key=lambda key: -rates[key])
    flows = np.empty(len(keys), _RECORD)
    flows["name"], flows["rate"] = keys, [rates[key] for key in keys]
    for metric in _COLUMNS:
        is_level = METRICS[metric].kind == "level"
        values = view.any_basis(metric) if is_level else view.rates(metric)
        flows[metric.removeprefix("flow.")] = _picked(values.tolist(), values.index, keys)
    for name in _WINDOWS:
        table = view.run.tables.get(f"flow.{name}")
        seen = pd.DataFrame() if table is None else table.within(view.window)
        for word, share in _EXTREMES.items():
            flows[f"{word}_{name}"] = _picked(_quantiles(seen, share).tolist(), seen.columns, keys)
    return flows


def _picked(values: list[float], names: "pd.Index[str]", keys: list[str]) -> list[float]:
    known = dict(zip(names.tolist(), values, strict=True))
    return [known.get(key, np.nan) for key in keys]


def _quantiles(samples: pd.DataFrame, share: float) -> Floats:
    """Of each column. With gaps, pandas and NumPy take the columns one at a time."""
    if samples.empty:
        return np.full(samples.shape[1], np.nan)
    ordered, columns = np.sort(samples.to_numpy(float), axis=0), np.arange(samples.shape[1])
    place = share * np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    low, high = (ordered[step(place).astype(int), columns] for step in (np.floor, np.ceil))
    return np.asarray(low + (high - low) * (place % 1))


def _is_background(view: View, work: Work, rate: float) -> bool:
    """A login session beside a UDP or disk load, unless it is a sample of many connections."""
    sampled = len(view.rates("flow.sent_bytes"))
    total = view.rate("flow.count") or sampled
    whole = (work.bits_per_second or 0) / 8
    return rate * max(total / max(sampled, 1), 1) < MINOR_TRAFFIC * whole


def share_of_traffic(flows: Flows, chosen: NDArray[np.bool_]) -> float:
    return float(flows["rate"][chosen].sum() / flows["rate"].sum())


def mean_of(values: Floats) -> float:
    """Of those that are known, or NaN."""
    return float(pd.Series(values).mean())
