"""Make one host's records into a Run."""

import copy
import struct
from dataclasses import replace

import numpy as np

from narrows.model.capture.records import JSON, ROWS, TEXT, Record
from narrows.model.capture.rows import Rows, unpack_rows
from narrows.model.credentials import OutputMask, mask_command
from narrows.model.inventory import Flow, Inventory, Thread
from narrows.model.run import Run
from narrows.model.run_secrets import mask_run
from narrows.model.table import Provenance, Window
from narrows.parsers.capture import blocks, host_facts, remarks
from narrows.parsers.capture.counters import read_counters
from narrows.parsers.capture.notes import Notes
from narrows.parsers.capture.readers import NOTES, TRANSLATORS, NoteReader
from narrows.parsers.capture.store import Store
from narrows.parsers.capture.texts import Texts
from narrows.parsers.capture.translation import Context
from narrows.parsers.work.load_output import attach_load

# Rows are decoded in batches: large enough for NumPy to be quick, small enough to stay in memory.
_BATCH_ROWS, _BATCH_CELLS = 4096, 2**22
# The sample at the load's end can follow the last one closely, and would be mostly rounding.
_SHORTEST_LAST_SHARE = 0.5
# Over hours, threads and flows come and go by the thousand. Group, ranking, and how many to keep.
_BUSIEST = (
    ("thread.", ("thread.cpu",), 1024),
    ("process.", ("process.cpu", "process.children_cpu"), 1024),
    ("flow.", ("flow.sent_bytes", "flow.received_bytes", "flow.drops", "flow.receive_queue"), 256),
    ("irq.", ("irq.count",), 4096),
)
_BAD_RECORD = (ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error)


class RunBuilder:
    def __init__(self, name: str) -> None:
        """`name` is the capture's, for messages."""
        self.notes = Notes()
        self._name = name
        self._context = Context(Store(name))
        self._texts = Texts(name)
        # Each once, though the recorder repeats a fact in the next block.
        self._for_readers: dict[NoteReader, dict[Record, None]] = {r: {} for r in NOTES.values()}
        self._waiting: list[Rows] = []
        self._rows = self._cells = self._unusable = 0
        self._orphans: list[Rows] = []
        self._longest = (0.0, 0.0)  # interval, and its end

    def add(self, record: Record) -> None:
        try:
            if record.kind == ROWS:
                rows = unpack_rows(record.data)
                self._waiting.append(rows)
                self._rows += len(rows.times)
                self._cells += len(rows.times) * rows.columns
            elif record.kind == JSON and record.stream in NOTES:
                self._for_readers[NOTES[record.stream]][record] = None
            elif record.kind == JSON:
                self.notes.add(record)
            elif record.kind == TEXT:
                self._texts.add(record)
        except _BAD_RECORD:
            self._unusable += 1
        # A batch ends with a flush where it can, so that all streams are cut at one sample.
        full = max(self._rows / _BATCH_ROWS, self._cells / _BATCH_CELLS)
        if full >= (1 if record.stream == "collector" else 2):
            self._translate(last=False)

    def build(self, provenance: Provenance) -> Run:
        self._translate(last=True)
        notes, store = self.notes, self._context.store
        run = Run(started=notes.start.started, provenance=provenance)
        run.labels, run.not_measured = notes.start.labels, list(notes.not_measured)
        run.under_test, run.metric = notes.start.under_test, notes.start.metric
        run.host = notes.introduction.name
        self._fill_tables(run)
        self._fill_inventory(run)
        self._fill_cost(run)
        for read, records in self._for_readers.items():
            try:
                read(list(records), run)
            except _BAD_RECORD:
                self._unusable += 1
        paused = remarks.pause(*self._longest, notes.start.interval)
        for message in filter(
            None, (paused, *remarks.remarks(run, notes, store), *self._texts.warnings())
        ):
            run.warn(message)
        if unusable := self._unusable + len(self._orphans):
            run.warn(f"{unusable} of the capture's records could not be used.")
        if notes.load:
            self._fill_load(run, notes.load.command, notes.load.at)
        read_counters(self._texts.streams, run)
        for table in run.tables.values():
            table.provenance = provenance
        mask_run(run)
        return run

    def _translate(self, last: bool) -> None:
        notes, context = self.notes, self._context
        if 0 < notes.start.interval < 1e6 and notes.start.ticks_per_second > 0:
            context.store.interval = notes.start.interval
            context.ticks_per_second = notes.start.ticks_per_second
        inventory = notes.inventory or notes.final_inventory or Inventory()
        context.inventory = replace(inventory, flows=notes.learnt.flows)
        context.cross_check = notes.cross_check
        found = list(blocks.decode(self._name, self._with_layouts()))
        run_end = max(block.ends[-1] for block in found) if last and found else None
        for block in sorted(found, key=lambda block: block.stream == "queues"):
            if block.stream == "cpus":
                row = int(block.seconds.argmax())
                self._longest = max(self._longest, (block.seconds[row], block.ends[row]))
            short = block.seconds[-1] < _SHORTEST_LAST_SHARE * context.store.interval
            if short and len(block.ends) > 1 and block.ends[-1] == run_end:
                block = blocks.absorb_last_row(block)
            try:
                with np.errstate(all="ignore"):
                    TRANSLATORS[block.stream](block, context)
            except _BAD_RECORD:
                self._unusable += 1
        context.store.shrink()

    def _with_layouts(self) -> list[tuple[blocks.Layout, Rows]]:
        """The waiting rows. Those whose layout was in a damaged block get one more batch."""
        pairs, orphans = [], []
        for place, rows in enumerate([*self._orphans, *self._waiting]):
            layout = self.notes.layouts.get(rows.layout)
            if layout is None and place >= len(self._orphans):
                orphans.append(rows)
            elif layout is None or rows.columns != len(layout.keys) * len(layout.fields):
                self._unusable += 1
            elif layout.stream in TRANSLATORS and rows.columns and rows.times:
                pairs.append((layout, rows))
        self._orphans, self._waiting, self._rows, self._cells = orphans, [], 0, 0
        return pairs

    def _fill_tables(self, run: Run) -> None:
        store, kept = self._context.store, {}
        for group, ranking, most in _BUSIEST:
            busiest, left_out = store.busiest(ranking, most)
            # Idle sockets are noise, but a NAPI thread that never ran is evidence.
            if group == "flow." or len(store.instances(ranking[0])) > most:
                kept[group] = busiest
            if left_out:
                run.warn(f"Of the {group}* series, only the {most:,} busiest instances are kept.")
        for metric in store.metrics():
            only = None if metric == "flow.count" else kept.get(metric.partition(".")[0] + ".")
            if table := store.take(metric, only):
                run.tables[metric] = table
        _blank_offline_cpus(run)

    def _fill_inventory(self, run: Run) -> None:
        notes = self.notes
        first, last = notes.inventory, notes.final_inventory
        inventory = run.inventory = copy.copy(first or last or Inventory())
        run.changes = list(notes.changed)
        if first and last:
            run.changes[:0] = host_facts.changes(first, last)
            host_facts.adopt_late_devices(inventory, last)
        learnt = notes.learnt
        inventory.cgroups, inventory.qdiscs = learnt.cgroups, learnt.qdiscs
        inventory.processes = learnt.processes
        inventory.threads = {
            key: learnt.threads.get(key) or Thread() for key in run.frame("thread.cpu").columns
        }
        inventory.flows = self._named_flows(run)

    def _named_flows(self, run: Run) -> dict[str, Flow]:
        """Give each flow's series its addresses for a name, in place of the kernel's number."""
        notes, flows, names = self.notes, {}, {}
        for key in run.frame("flow.send_buffer").columns:
            flow = notes.learnt.flows.get(key)
            if flow is None:
                continue
            if key in notes.flow_inodes:
                flow.pid = notes.socket_owners.get(notes.flow_inodes[key].inode)
            name = f"{flow.local} > {flow.remote}" if flow.remote else flow.local
            name = name if flow.protocol == "tcp" else f"udp {name}"
            names[key] = f"{name} #{key}" if name in flows else name
            flows[names[key]] = flow
        for metric, table in run.tables.items():
            if metric.startswith("flow.") and metric != "flow.count":
                named = tuple(names.get(key, key) for key in table.values.columns.tolist())
                table.values.columns = self._context.store.index_of(named)
        return flows

    def _fill_cost(self, run: Run) -> None:
        for at, state in self.notes.states:
            if state.cpu_seconds is not None and at > 0:
                run.collector_cpu = max(state.cpu_seconds, 0.0) / at
                run.collector_memory = state.peak_bytes

    def _fill_load(self, run: Run, command: list[str], started_at: float) -> None:
        end, span = self.notes.end, run.span
        ended_at = end.at if end else span.end if span else started_at
        run.load_window = Window(started_at, max(ended_at, started_at))
        # An older capture holds credentials as they came.
        mask, streams = OutputMask(command), self._texts.streams
        parts = [
            mask(b"".join(data for _, data in streams.get(stream, ()))).decode(errors="replace")
            for stream in ("load.stdout", "load.stderr")
        ]
        output = "".join(part if part.endswith("\n") else part + "\n" for part in parts if part)
        status = end.exit_status if end else None
        attach_load(run, mask_command(command), output, started_at, status)


def _blank_offline_cpus(run: Run) -> None:
    """The scheduler's accounts have a column of zeros for every CPU that could exist."""
    idle, scheduled = run.tables.get("cpu.idle"), run.tables.get("cpu.scheduled")
    if idle and scheduled:
        frame = scheduled.values
        frame = frame.loc[:, frame.columns.isin(idle.values.columns)]
        away = idle.values.isna()
        if away.to_numpy().any():
            frame = frame.mask(away.reindex(frame.index, columns=frame.columns, fill_value=False))
        scheduled.values = frame
