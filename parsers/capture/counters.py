"""Turn a capture's "counters." streams into series, inventory and a profile."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from narrows.model.errors import InputError
from narrows.model.inventory import Dimm
from narrows.model.metrics import ALL
from narrows.model.run import Run
from narrows.model.table import Table
from narrows.parsers import rates
from narrows.parsers.capture.launch import Launch, Records, text_of
from narrows.parsers.capture.profile import read_profile
from narrows.parsers.capture.store import add_beside
from narrows.parsers.formats.counters.platforms import channels_offered
from narrows.parsers.formats.linux.hardware.dimms import place_dimms

_INTEL_EDAC = re.compile(r"SrcID#(\d+)_(?:MC|Ha)#(\d+)_Chan#(\d+)")
_AMD_EDAC = re.compile(r"mc#(\d+)csrow#\d+channel#(\d+)")


def read_counters(records: Mapping[str, Records], run: Run) -> None:
    """`records` holds each stream's raw records, with the run seconds at which they were stored."""
    launches = _launches(records, run)
    readers: list[tuple[str, Callable[[], None]]] = [
        ("DIMM", partial(_read_dimms, records.get("counters.dimms", []), run)),
        ("scheduler", partial(_read_scheduler, records.get("counters.scheduler", []), run)),
    ]
    if launches:
        readers += _tool_readers(launches, run)
    if stated := records.get("counters.facts"):
        readers.append(("facts", partial(_apply_facts, stated, run)))
    for name, reader in readers:
        try:
            reader()
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            run.warn(f"The capture's {name} records are damaged, and were left out.")
    inventory = run.inventory
    if inventory.dimms or any(metric.startswith("memory.") for metric in run.tables):
        inventory.memory_channels = inventory.memory_channels or channels_offered(
            inventory.cpu_model
        )


def _apply_facts(records: Records, run: Run) -> None:
    from narrows.parsers.assembly.facts import Facts

    try:
        Facts("The facts file given to record", text_of(records).encode()).apply(run)
    except InputError as error:
        run.warn(f"{error.subject} was left out: {error.cause}.")


def _tool_readers(launches: list[Launch], run: Run) -> Iterator[tuple[str, Callable[[], None]]]:
    # Imported here so that a capture with no hardware counters does not pay for their tables.
    from narrows.parsers.capture.counters_pcm import read_pcm
    from narrows.parsers.capture.counters_perf import read_perf_stat

    for launch in launches:
        if launch.tool in ("perf stat", "perf record"):
            read = read_perf_stat if launch.tool == "perf stat" else read_profile
            yield launch.tool, partial(read, launch, run)
    yield "PCM", partial(read_pcm, [one for one in launches if one.tool.startswith("pcm")], run)


def _launches(records: Mapping[str, Records], run: Run) -> list[Launch]:
    launches = []
    for at, data in records.get("counters.plan", []):
        for line in data.splitlines():
            try:
                plan = json.loads(line)
                launches.append(
                    Launch(str(plan["tool"]), at, plan, records.get(plan["stream"], []))
                )
            except (LookupError, TypeError, ValueError):
                run.warn("The plan of a counter tool is damaged, so its records were left out.")
    return launches


def _read_dimms(records: Records, run: Run) -> None:
    if not records:
        return
    stored = json.loads(records[0][1])
    slots: list[dict[str, Any]] = stored["slots"]
    dimms = [_dimm(slot) for slot in slots]
    if stored["source"] == "SMBIOS":
        place_dimms(dimms, [str(slot["bank"]) for slot in slots])
    for dimm in dimms:
        if intel := _INTEL_EDAC.search(dimm.locator):
            dimm.socket, dimm.channel = int(intel[1]), f"{intel[2]}.{intel[3]}"
        elif amd := _AMD_EDAC.search(dimm.locator):
            dimm.socket, dimm.channel = int(amd[1]), amd[2]
    run.inventory.dimms = dimms


def _dimm(slot: dict[str, Any]) -> Dimm:
    dimm = Dimm(str(slot["locator"]), int(slot["size"]), type=slot.get("type"))
    dimm.ranks, dimm.speed, dimm.configured_speed = (
        int(slot.get(name) or 0) or None for name in ("ranks", "speed", "configured_speed")
    )
    return dimm


def _read_scheduler(records: Records, run: Run) -> None:
    reads = {at: np.array(data.split(), dtype=float).reshape(-1, 3) for at, data in records}
    if len(reads) < 2:
        return
    stamps = np.array(list(reads))
    cpus = np.unique(np.concatenate([read[:, 0] for read in reads.values()]))
    totals = np.full((len(reads), len(cpus), 2), np.nan)
    for row, read in zip(totals, reads.values(), strict=True):
        row[np.searchsorted(cpus, read[:, 0])] = read[:, 1:]
    seconds, counts = np.diff(stamps), rates.between(totals, stamps)
    columns = pd.Index([*(f"{cpu:.0f}" for cpu in cpus), ALL], dtype=object)
    for metric, values in (
        ("cpu.context_switches", counts[..., 0]),
        ("cpu.migrations", counts[..., 1]),
    ):
        with_sum = np.column_stack([values, np.nansum(values, axis=1)])
        table = Table(pd.DataFrame(with_sum, stamps[1:], columns), seconds, "perf events")
        add_beside(run, metric, table)
