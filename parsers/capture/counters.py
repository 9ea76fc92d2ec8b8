"""Turn a capture's "counters." streams into series, inventory and a profile."""

from collections.abc import Mapping

from narrows.model.run import Run


def read_counters(records: Mapping[str, list[tuple[float, bytes]]], run: Run) -> None:
    """`records` holds each stream's raw records, with the run seconds at which they were stored."""
