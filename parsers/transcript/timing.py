"""Work out when each command of a transcript ran."""

from dataclasses import dataclass, field
from itertools import pairwise

from narrows.parsers.clock import Midnight
from narrows.parsers.merge.source import TIME_OF_DAY, Instant
from narrows.parsers.transcript.cutting import Step, instant_in


@dataclass
class _Round:
    """Commands run one straight after another. Only the last may take time."""

    steps: list[int] = field(default_factory=list)
    seen: set[object] = field(default_factory=set)
    at: Instant | None = None
    after: float | None = None  # seconds since the round before, where the commands tell


def _identity(step: Step) -> object:
    """What would make this step a repeat, and so the start of a later moment."""
    if step.command.words:
        return "date" if step.command.name == "date" else (step.command.words, step.host)
    return tuple(step.text.split(None, 20)[:20:4]), step.device


def _rounds(steps: list[Step]) -> list[_Round]:
    rounds = [_Round()]
    midnight = Midnight()
    for index, step in enumerate(steps):
        if not step.command.words and not step.text.strip():
            continue
        identity = _identity(step)
        if identity in rounds[-1].seen and step.command.name not in ("echo", "clear"):
            rounds.append(_Round())
        current = rounds[-1]
        if not current.steps and step.typed and not _follows_sleep(steps, rounds):
            current.after = None
        current.steps.append(index)
        current.seen.add(identity)
        if step.command.name == "date" and (at := instant_in(step.text.strip().partition("\n")[0])):
            unwrapped = at.clock == TIME_OF_DAY
            current.at = at._replace(seconds=midnight.unwrap(at.seconds)) if unwrapped else at
        if step.seconds != 0:
            rounds.append(_Round(after=step.seconds))
    return rounds


def _follows_sleep(steps: list[Step], rounds: list[_Round]) -> bool:
    """Whoever types `sleep 10` has pasted the next command already. After a tool, they may not."""
    return len(rounds) > 1 and steps[rounds[-2].steps[-1]].command.name == "sleep"


def start_times(steps: list[Step], name: str) -> list[Instant | None]:
    rounds = _rounds(steps)
    for _ in range(2):
        # Forwards from a date, then backwards from one; then again from a clock of our own.
        for earlier, later in pairwise(rounds):
            if earlier.at and not later.at and later.after:
                later.at = Instant(earlier.at.clock, earlier.at.seconds + later.after, True)
        for later, earlier in pairwise(reversed(rounds)):
            if later.at and not earlier.at and later.after:
                earlier.at = Instant(later.at.clock, later.at.seconds - later.after, True)
        for number, one in enumerate(rounds[:-1]):
            if not one.at and not one.after and rounds[number + 1].after:
                one.at = Instant(f"commands of {name} from {number}", 0.0, True)
    times: list[Instant | None] = [None] * len(steps)
    for one in rounds:
        for index in one.steps:
            times[index] = one.at
    return times
