"""A value that cannot be, such as a rate above the wire's, is a fault of the measurement."""

import numpy as np

from narrows.model.run import Run
from narrows.model.units import quantity
from narrows.parsers.formats.reading import IMPOSSIBLE
from narrows.parsers.merge.series import CPU_STATES, Series
from narrows.parsers.merge.snapshots import Warn

# Whole-second dates, and drivers that refresh their counters every second or two, can overstate a
# ten-second rate by a fifth. Beyond this, the time or the counter is wrong.
_TOO_MUCH = 1.5
# A share that a tool's rounded figures leave over can come out this far below zero.
_ROUNDING = 0.02
# No host comes near these. A tool prints more where its counter wrapped, or ran backwards.
_MOST = {
    metric: most
    for most, metrics in (
        (_TOO_MUCH, " ".join(CPU_STATES)),
        (10, "thread.cpu thread.user thread.system disk.busy"),
        (3600, "disk.latency disk.read_latency disk.write_latency"),
        (1e6, "disk.queue cpu.runnable cpu.blocked cpu.load_average process.cpu"),
        (2e9, "disk.reads disk.writes nic.rx_packets nic.tx_packets"),
        (2e9, "cpu.interrupts cpu.context_switches"),
        (1e12, "disk.read_bytes disk.write_bytes nic.rx_bytes nic.tx_bytes"),
        (1e12, "ram.swap_in ram.swap_out"),
    )
    for metric in metrics.split()
}
_MOST_OF_ANY = 1e16


def drop_impossible_values(series: Series, warn: Warn) -> None:
    """Nothing that is counted is negative, and no rate is beyond all hardware."""
    values = series.values.to_numpy()
    wrong = values < -_ROUNDING
    if series.basis == "timed" or series.metric in CPU_STATES:
        wrong |= values > _MOST.get(series.metric, _MOST_OF_ANY)
    if wrong.any():
        warn(IMPOSSIBLE.format(series.sources[0].name))
    if wrong.any() or (values < 0).any():
        series.values = series.values.mask(wrong).clip(lower=0)


def drop_impossible_rates(run: Run, metrics: set[str]) -> None:
    for metric in sorted(metrics & {"nic.rx_bytes", "nic.tx_bytes"}):
        table = run.tables[metric]
        for name in table.values.columns if table.basis == "timed" else ():
            nic = run.inventory.nics.get(name)
            if nic is None or not nic.speed or nic.virtual or nic.lower:
                continue
            bits = table.values.to_numpy()[:, table.values.columns.get_loc(name)] * 8
            if (impossible := bits > _TOO_MUCH * nic.speed).any():
                run.warn(
                    f"{name} shows {quantity(np.nanmax(bits), 'bit/s')}, more than its speed of "
                    f"{quantity(nic.speed, 'bit/s')}. Those samples are left as gaps; check the "
                    "times, --elapsed and the speed."
                )
                _blank(run, name, metric, list(table.values.index[impossible]))


def _blank(run: Run, nic: str, metric: str, ends: list[float]) -> None:
    """The packets of the same reads are wrong by the same factor."""
    direction = metric.removeprefix("nic.").removesuffix("bytes")
    source = run.tables[metric].source
    for name, table in run.tables.items():
        if table.source == source and name.startswith((f"nic.{direction}", f"ring.{direction}")):
            own = [key for key in table.values.columns if key.partition("/")[0] == nic]
            table.values.loc[table.values.index.isin(ends), own] = float("nan")
