"""A rate above what the wire can carry is a fault of the measurement, not a record."""

from narrows.model.run import Run
from narrows.model.units import quantity

# Whole-second dates, and drivers that refresh their counters every second or two, can overstate a
# ten-second rate by a fifth. Beyond this, the time or the counter is wrong.
_IMPOSSIBLE = 1.5


def drop_impossible_rates(run: Run, metrics: set[str]) -> None:
    for metric in sorted(metrics & {"nic.rx_bytes", "nic.tx_bytes"}):
        table = run.tables[metric]
        for name in table.values.columns if table.basis == "timed" else ():
            nic = run.inventory.nics.get(name)
            if nic is None or not nic.speed or nic.virtual or nic.lower:
                continue
            bits = table.values[name] * 8
            if (impossible := bits > _IMPOSSIBLE * nic.speed).any():
                run.warn(
                    f"{name} shows {quantity(bits.max(), 'bit/s')}, more than its speed of "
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
