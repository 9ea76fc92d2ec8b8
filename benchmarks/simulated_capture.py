"""Write a simulated capture of any length and CPU count: two 100 Gbit/s NICs, the first full.

The real recorder samples a made-up host for half a minute; that stretch is then repeated.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from narrows.model.capture.private_file import create_private
from narrows.model.capture.records import ROWS, Record, json_record
from narrows.model.capture.rows import CELL_BYTES, pack_rows, unpack_rows
from narrows.model.capture.writer import CaptureWriter
from support.made_up_host import MadeUpHost
from support.recordings import NOTE, record_made_up, records_of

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


def write_capture(path: Path, cpus: int, seconds: int) -> Path:
    """A capture longer than 32 s is rounded up to whole blocks of 4 s."""
    recorded = min(seconds, FIRST_SECONDS + REPEATED_SECONDS)
    with tempfile.TemporaryDirectory() as root:
        host = made_up_host(root, cpus, busy_threads=cpus // 2 + min(cpus // 4, 48))
        records = records_of(record_made_up(path, host, recorded))
    if seconds == recorded:
        return path
    ending = [record for record in records if record.stream in ("end", "final_inventory")]
    body = [record for record in records if record not in ending]
    loop = [record for record in body if record.at > FIRST_SECONDS + 0.5]
    with CaptureWriter(create_private(path, force=True), "simulated", NOTE) as writer:
        shift, batch = 0, body
        while True:
            for record in batch:
                writer.append(later(record, shift) if shift else record)
                if record.stream == "collector":
                    writer.flush()
                    if record.at + shift >= seconds:
                        for last in ending:
                            writer.append(later(last, record.at + shift - recorded))
                        return path
            shift, batch = shift + REPEATED_SECONDS, loop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--cpus", type=int, default=256)
    parser.add_argument("--seconds", type=int, default=3600)
    args = parser.parse_args()
    size = write_capture(args.output, args.cpus, args.seconds).stat().st_size
    print(f"{args.output}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
