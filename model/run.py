"""One load run on one host, whatever it was read from."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.model.experiments import Probe
from narrows.model.hops import Turns
from narrows.model.inventory import Inventory
from narrows.model.latency_bound import LatencyBound
from narrows.model.profile import Profile
from narrows.model.stalls import Stalls
from narrows.model.table import Provenance, Table, Window
from narrows.model.workload import Load

Part = Literal["cpus", "traffic", "link"]

_UNMEASURED = pd.DataFrame()  # making one takes ten times as long as copying it


@dataclass(frozen=True)
class NotMeasured:
    what: str
    why: str
    how: str
    family: str | None = None  # of the metrics that it would have given, as "nic", where known


@dataclass(frozen=True)
class InputFile:
    name: str
    format: str | None = None
    skipped: str | None = None  # the reason, for a file that was not used


@dataclass
class Run:
    tables: dict[str, Table] = field(default_factory=dict)  # by the names in metrics.METRICS
    inventory: Inventory = field(default_factory=Inventory)  # as the run began
    load: Load | None = None
    load_window: Window | None = None  # when the recorded command ran
    profile: Profile | None = None
    turns: dict[str, Turns] = field(default_factory=dict)  # by the keys of Inventory.hops
    # By the keys of Inventory.software: a row of start and seconds for each pause that was timed.
    pauses: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    stalls: Stalls | None = None
    probe: Probe | None = None  # experiments on later runs of the same load
    started: float | None = None  # Unix time of second 0
    provenance: Provenance = "recorded"
    provenance_note: str | None = None  # for a reconstruction: its source, and what was filled in
    labels: dict[str, str] = field(default_factory=dict)
    under_test: list[str] = field(default_factory=list)  # as given to --under-test
    metric: str | None = None  # as given to --metric
    max_latency: LatencyBound | None = None  # as given to --max-latency
    expected_bits_per_second: float | None = None  # what the user had hoped for
    collector_cpu: float | None = None  # CPUs that narrows and its children used
    collector_memory: int | None = None  # peak bytes
    changes: list[str] = field(default_factory=list)  # settings that differed at the end
    inputs: list[InputFile] = field(default_factory=list)
    not_measured: list[NotMeasured] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    host: str | None = None  # the name given to --host; clones and namespaces share a hostname
    peers: list["Run"] = field(default_factory=list)  # other hosts, on this run's timeline
    seen_in_part: dict[Part, str] = field(default_factory=dict)  # each with what is missing
    name: str | None = None  # where the input holds several runs
    runs: list["Run"] = field(default_factory=list)  # all of those in order, this one included

    @property
    def span(self) -> Window | None:
        """From the first timed sample to the last."""
        spans = [table.span for table in self.tables.values() if table.is_on_timeline]
        return Window(min(s.start for s in spans), max(s.end for s in spans)) if spans else None

    def frame(self, metric: str) -> pd.DataFrame:
        """A metric's samples: time down, instances across. Empty if it was not measured."""
        table = self.tables.get(metric)
        return _UNMEASURED.copy(deep=False) if table is None else table.values

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
