"""Write a simulated capture of any length and CPU count: two 100 Gbit/s NICs, the first full.

The real recorder samples a made-up host for half a minute; that stretch is then repeated.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from simulated_counters import with_counters

from narrows.model.capture.records import ROWS, Record, json_record
from narrows.model.capture.rows import CELL_BYTES, pack_rows, unpack_rows
from support.made_up_host import MadeUpHost
from support.recordings import NOTE, record_made_up, records_of, write_records

FIRST_SECONDS, REPEATED_SECONDS = 4, 28  # whole blocks
UNUSED_PID = 5_000_000  # above any real one
IRQS_PER_CPU = 2000 / 256


def made_up_host(root: str, cpus: int, busy_threads: int) -> MadeUpHost:
    return MadeUpHost(
        root, cpus, round(cpus * IRQS_PER_CPU), busy_threads, noise=0.2, first_pid=UNUSED_PID
    )


def later(record: Record, seconds: float) -> Record:
    if record.kind != ROWS:
        value = record.value()
        for name in {"wall", "at"} & value.keys():
            value[name] += seconds
        return json_record(record.stream, record.at + seconds, value)
    rows = unpack_rows(record.data)
    times = [(end + seconds, length) for end, length in rows.times]
    head = pack_rows(rows.layout, times, bytes(len(times) * rows.columns * CELL_BYTES))
    return record._replace(at=record.at + seconds, data=head + rows.planes)


def repeated(records: list[Record], seconds: int) -> Iterator[Record]:
    ending = [record for record in records if record.stream in ("end", "final_inventory")]
    body = [record for record in records if record not in ending]
    loop = [record for record in body if record.at > FIRST_SECONDS + 0.5]
    for turn in itertools.count():
        for record in loop if turn else body:
            moved = later(record, turn * REPEATED_SECONDS) if turn else record
            yield moved
            if record.stream == "collector" and moved.at >= seconds:
                shift = moved.at - FIRST_SECONDS - REPEATED_SECONDS
                yield from (later(last, shift) for last in ending)
                return


def write_capture(path: Path, cpus: int, seconds: int, counters: bool = False) -> Path:
    """A capture longer than 32 s is rounded up to whole blocks of 4 s."""
    recorded = min(seconds, FIRST_SECONDS + REPEATED_SECONDS)
    with tempfile.TemporaryDirectory() as root:
        host = made_up_host(root, cpus, busy_threads=cpus // 2 + min(cpus // 4, 48))
        first = records_of(record_made_up(path, host, recorded))
    records = iter(first) if seconds == recorded else repeated(first, seconds)
    return write_records(path, with_counters(records, cpus) if counters else records, note=NOTE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--cpus", type=int, default=256)
    parser.add_argument("--seconds", type=int, default=3600)
    parser.add_argument("--counters", action="store_true", help="add what perf would count")
    args = parser.parse_args()
    size = write_capture(args.output, args.cpus, args.seconds, args.counters).stat().st_size
    print(f"{args.output}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
