"""Write a run's tidy table as CSV or Parquet, a block at a time."""

import re
from collections.abc import Callable, Iterable
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from narrows.model.tidy import SCHEMA, Block

# A spreadsheet runs a cell that starts like this. Where it splits on semicolons, so does any part.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")
_NEEDS_QUOTES = re.compile(r'[",;]')


def csv_cell(text: str) -> str:
    text = _FORMULA.sub(r"\1'", text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _joined(*parts: pa.Array | str, separator: str = ",") -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator, null_handling="replace")


def _floats(numbers: pa.Array) -> pa.Array:
    """Always with a point or an exponent, so that no reader takes the column for integers."""
    text = pc.cast(numbers, pa.string())
    plain = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
    return pc.if_else(plain, _joined(text, ".0", separator=""), text)


def _instance_cells(block: Block) -> pa.Array:
    columns = (block.instances[name].to_pylist() for name in ("instance", "name"))
    return pa.array([",".join(map(csv_cell, pair)) for pair in zip(*columns, strict=True)])


def write_csv(blocks: Iterable[Block], file: IO[bytes]) -> None:
    file.write(",".join(SCHEMA.names).encode() + b"\n")
    instances, cells = None, None
    for block in blocks:
        if block.instances is not instances or cells is None:
            instances, cells = block.instances, _instance_cells(block)
        fixed = {name: csv_cell(text) for name, text in block.constants.items()}
        naive = block.intervals["time"].cast(pa.timestamp("us"))
        heads = _joined(
            pc.strftime(naive, "%Y-%m-%dT%H:%M:%SZ"),
            _floats(block.intervals["run_seconds"]),
            _floats(block.intervals["interval_seconds"]),
            f"{fixed['host']},{fixed['metric']}",
        )
        tail = ",".join(fixed[name] for name in ("unit", "basis", "source", "provenance")) + "\n"
        values = _floats(pa.array(block.values))
        lines = _joined(heads.take(block.interval_of), cells.take(block.instance_of), values, tail)
        _, offsets, text = lines.buffers()
        file.write(text[: np.frombuffer(offsets, np.int32)[len(lines)]])


def write_parquet(blocks: Iterable[Block], file: IO[bytes]) -> None:
    with pq.ParquetWriter(file, SCHEMA, compression="snappy") as writer:
        for block in blocks:
            writer.write_batch(block.batch())


WRITERS: dict[str, Callable[[Iterable[Block], IO[bytes]], None]] = {
    ".csv": write_csv,
    ".parquet": write_parquet,
}
