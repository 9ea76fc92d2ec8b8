"""A reading, with what its surroundings said about it."""

from dataclasses import dataclass
from typing import NamedTuple

from narrows.parsers.reading import Reading

WALL = "wall"
TIME_OF_DAY = "time-of-day"


class Instant(NamedTuple):
    """A time on a clock: WALL, TIME_OF_DAY, or the name of one whose zero is not known."""

    clock: str
    seconds: float
    estimated: bool = False  # worked out from `sleep` commands, not read from a clock


@dataclass(eq=False)
class Source:
    reading: Reading
    name: str = "input"
    format: str = "input"
    began: Instant | None = None  # when its command was started
    host: str | None = None  # from a prompt, or from the output itself
    file: str = ""  # outputs in one file keep their order
    skipped: str | None = None  # set by merging: why it was left out after all

    @property
    def clock(self) -> str:
        """The clock of the times that the tool itself printed."""
        own = self.reading.clock
        if own == "uptime":
            return f"uptime by {self.format}"
        return own if own != "relative" else f"{self.format} in {self.name} {id(self)}"
