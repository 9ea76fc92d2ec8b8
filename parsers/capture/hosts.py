"""Read a whole capture: its first host, and the others on that host's timeline."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import cast

import numpy as np
import pandas as pd

from narrows.model.capture.reader import CaptureReader
from narrows.model.capture.records import Record
from narrows.model.errors import InputError
from narrows.model.run import Run
from narrows.model.table import Provenance, Window
from narrows.parsers.capture.builder import RunBuilder


def read_capture(
    path: str | os.PathLike[str],
    name: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Run:
    """`name` is for messages, where the path is only a temporary copy's."""
    reader = CaptureReader(name or os.fspath(path))
    run = run_from(reader, reader.read(path, progress))
    if not run.tables and not any(peer.tables for peer in run.peers):
        cause = (
            "the capture holds no whole sample: it is cut off or damaged, or was stopped at once"
        )
        raise InputError(reader.name, cause, "Copy it again in binary mode, or record for longer.")
    run.warnings[:0] = reader.warnings()
    return run


def run_from(reader: CaptureReader, records: Iterable[Record]) -> Run:
    builders: dict[int, RunBuilder] = {}
    for record in records:
        if record.host not in builders:
            builders[record.host] = RunBuilder(reader.name)
        builders[record.host].add(record)
    ordered = [builders[host] for host in sorted(builders)] or [RunBuilder(reader.name)]
    runs = [builder.build(cast(Provenance, reader.provenance)) for builder in ordered]
    for run, builder in zip(runs, ordered, strict=True):
        run.provenance_note = reader.note
        if run.started is not None:
            run.started += builder.notes.introduction.clock_offset
    first, *first.peers = runs
    for peer in first.peers:
        align_peer(peer, first.started)
    return first


def align_peer(peer: Run, started: float | None) -> None:
    """Move a run onto the timeline whose second 0 is the Unix time `started`."""
    if peer.started is None or started is None:
        for table in peer.tables.values():
            table.aligned = False
        return
    shift, peer.started = peer.started - started, started
    shifted = cache(lambda ends: pd.Index(np.frombuffer(ends) + shift))  # most tables share theirs
    for table in peer.tables.values():
        table.values = table.values.set_axis(shifted(table.ends.tobytes()))
    peer.pauses = {key: rows + np.array([shift, 0.0]) for key, rows in peer.pauses.items()}
    for turns in peer.turns.values():
        turns.starts = turns.starts + shift
    if peer.load_window:
        peer.load_window = Window(peer.load_window.start + shift, peer.load_window.end + shift)
