"""One load run at several settings, whether narrows ran it or somebody published its table."""

from dataclasses import dataclass, field

from narrows.model.run import InputFile, Run
from narrows.model.table import Provenance


@dataclass
class Point:
    parameters: dict[str, str]
    runs: list[Run] = field(default_factory=list)  # one for each repeat that succeeded
    failures: list[str] = field(default_factory=list)  # why each of the others did not


@dataclass
class Sweep:
    name: str
    parameters: list[str]  # in the order given
    points: list[Point]
    # Parameters that were adjusted along the way, not crossed with the others.
    tied: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list)  # with its {NAME} placeholders
    provenance: Provenance = "recorded"
    provenance_note: str | None = None
    inputs: list[InputFile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
