"""A reading, with what its surroundings said about it."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from narrows.parsers.files.naming import NAMES_A_RUN
from narrows.parsers.formats.reading import Reading

WALL = "wall"
TIME_OF_DAY = "time-of-day"
# How lines were left out: those of idle counters, or by a word, a number or their place.
Cut = Literal["zeros", "word", "number", "position"]


class Instant(NamedTuple):
    """A time on a clock: WALL, TIME_OF_DAY, or the name of one whose zero is not known."""

    clock: str
    seconds: float
    estimated: bool = False  # worked out from `sleep` commands, not read from a clock


@dataclass(frozen=True)
class Setting:
    """What stood around an output in its file."""

    title: str = ""  # a person's words above it
    changes: tuple[str, ...] = ()  # commands that altered the host since the output before
    command: tuple[str, ...] = ()
    typed: bool = False  # at a prompt of its own
    dated: bool = False  # a date was printed just before it
    background: bool = False
    batch: int = 0  # commands in the background ran beside the others of their batch
    serving: bool = False  # it is a load tool's server end
    cut: Cut | None = None
    pace: float = 0.0  # seconds of sleep between its rounds, if it is all of a loop without dates

    def then(self, later: "Setting") -> "Setting":
        """The later one, with the title and the changes that no output has taken yet."""
        keep = NAMES_A_RUN.match(self.title) and not NAMES_A_RUN.match(later.title)
        title = self.title if keep else later.title or self.title
        return replace(later, title=title, changes=self.changes + later.changes)


@dataclass(eq=False)
class Source:
    reading: Reading
    name: str = "input"
    format: str = "input"
    began: Instant | None = None  # when its command was started
    host: str | None = None  # from a prompt, or from the output itself
    file: str = ""  # outputs in one file keep their order
    skipped: str | None = None  # set by merging: why it was left out after all
    setting: Setting = Setting()

    @property
    def clock(self) -> str:
        """The clock of the times that the tool itself printed."""
        own = self.reading.clock
        if own == "uptime":
            return f"uptime by {self.format}"
        return own if own != "relative" else f"{self.format} in {self.name} {id(self)}"
