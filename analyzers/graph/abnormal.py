"""The figures that are abnormal by what their metrics declare."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from narrows.analyzers.diagnosis import Standout
from narrows.analyzers.graph.efficiency import ratio_of
from narrows.analyzers.graph.view import View
from narrows.analyzers.phrases import nic_name
from narrows.analyzers.thresholds import BRISK_CPI, MINOR_TRAFFIC, MOST
from narrows.model.metrics import ABNORMAL, ALL, METRICS, Abnormal, Concern
from narrows.model.units import percent, quantity

# Where a count is no rate, a threshold for each second is taken over this long.
_SECONDS = {"untimed": 10.0, "since-boot": 1000.0}
_PERIODS = {"timed": " a second", "untimed": " between the readings", "since-boot": " since boot"}


class _Seen(NamedTuple):
    excess: float  # over the threshold, as a multiple
    sentence: str
    value: float


def abnormal_figures(view: View) -> list[Standout]:
    """One for each concern: this run's before totals since boot, and the grossest first."""
    found: dict[str, tuple[tuple[bool, bool, float], Standout]] = {}
    runs_freely = (ratio_of(view, "core.cycles", "core.instructions") or math.inf) < BRISK_CPI
    shown: defaultdict[str, list[float]] = defaultdict(list)  # by family of metrics
    for sign in sorted(ABNORMAL, key=lambda sign: sign.is_sum):
        if sign.concern.needs_stalls and runs_freely:
            continue
        others = shown[sign.metric.partition(".")[0]]
        seen = [
            one
            for one in (_instances(view, sign) if sign.metric in view.run.tables else ())
            if not (sign.is_sum and any(MOST < part / one.value <= 1 for part in others))
        ]
        if not seen:
            continue
        others += [one.value for one in seen]
        worst, concern = max(seen), sign.concern
        stale = view.basis(sign.metric) == "since-boot" and METRICS[sign.metric].kind == "count"
        standout = _standout(concern, sign.metric, worst.sentence, stale)
        if concern.id not in found or found[concern.id][1].since_boot > stale:
            found[concern.id] = (stale, not concern.is_distress, -worst.excess), standout
    return [standout for _, standout in sorted(found.values(), key=lambda pair: pair[0])]


def distress(view: View) -> list[Standout]:
    """Trouble during the run. While there is some, `none` is not earned."""
    return [one for one in abnormal_figures(view) if one.is_distress]


def _standout(concern: Concern, metric: str, figure: str, since_boot: bool) -> Standout:
    return Standout(
        concern.id,
        figure,
        concern.suggests,
        concern.settled_by,
        since_boot,
        metric,
        (concern.kind,) if concern.kind else (),
        concern.is_distress and not since_boot,
    )


def _instances(view: View, sign: Abnormal) -> Iterator[_Seen]:
    values, basis = view.any_basis(sign.metric), view.basis(sign.metric) or "timed"
    metric, pattern = METRICS[sign.metric], re.compile(sign.instances)
    of, _, only = (sign.of or "").partition(":")
    figures = zip(values.index.tolist(), values.tolist(), strict=True)
    harmless = values.get(sign.less, 0.0) if sign.less else 0.0
    matching = [
        (key, value - harmless, match)
        for key, value in figures
        if (sign.below or value > harmless) and (match := pattern.fullmatch(str(key)))
    ]
    if not matching or (sign.timed_only and basis != "timed"):
        return
    wholes = view.any_basis(of).to_dict() if view.basis(of) == basis else {}
    # A quiet interface's few packets are no trouble of the host's.
    everything = sum(n for key, n in wholes.items() if not only or re.fullmatch(only, str(key)))
    is_count = metric.kind == "count" and metric.unit != "share"
    seconds = _SECONDS.get(basis, 1.0) if is_count else 1.0
    for key, value, match in matching:
        names = match.groupdict()
        whole = (
            everything if only else wholes.get(key, wholes.get(names.get("name"), wholes.get(ALL)))
        )
        if sign.of and whole:
            share = min(value / (whole if sign.is_part else whole + value), 1.0)
            notable = value >= max(sign.least * MINOR_TRAFFIC * everything, seconds**0.5)
            excess, figure = share / sign.least * notable, f"{percent(share)} of the"
            period = _PERIODS[basis] * (basis == "since-boot")
        elif sign.is_part or (sign.of and sign.timed_only):
            continue
        elif is_count:
            excess = value / seconds / (1.0 if sign.of else sign.least)
            unit = metric.unit.removeprefix("1/s")
            figure = quantity(value, unit if basis == "timed" else unit.removesuffix("/s")).strip()
            period = _PERIODS[basis] * (not unit or basis != "timed")
        else:
            excess = (sign.least + 1) / (value + 1) if sign.below else value / sign.least
            figure = quantity(value, metric.unit)
            period = _PERIODS[basis] * (basis == "since-boot" and metric.kind == "count")
        if excess >= 1:
            names["name"] = nic_name(names.get("name", ""), "The")
            yield _Seen(excess, f"{sign.words.format(n=figure, **names)}{period}.", value)
