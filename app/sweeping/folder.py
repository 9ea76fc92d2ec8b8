"""A sweep's folder: its index, its captures' names, and what an earlier start left there."""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator
from pathlib import Path

from narrows.model.capture.private_file import invoking_user, refuse_planted_links
from narrows.model.errors import UsageError
from narrows.model.sweep_plan import PLAN_FILE, Attempt, Plan, read_plan
from narrows.output import write_whole

_LONGEST_STEM = 120
_START_AGAIN = "Choose another folder, or add --force to discard that sweep and start again."


class SweepFolder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.path = path
        self.plan = plan

    def is_done(self, parameters: dict[str, str], repeat: int) -> bool:
        attempt = self.plan.attempt(parameters, repeat)
        if attempt is None or attempt.failure or not attempt.capture:
            return False
        return (self.path / attempt.capture).is_file()

    def begin(self, parameters: dict[str, str], repeat: int) -> Attempt:
        """Claim a file's name. The run counts as interrupted until it is saved otherwise."""
        attempt = self.plan.attempt(parameters, repeat)
        if attempt is None:
            attempt = Attempt(parameters, repeat)
            self.plan.attempts.append(attempt)
        attempt.capture = attempt.capture or self._free_name(parameters, repeat)
        attempt.failure, attempt.seconds = "it was interrupted", None
        self.save()
        return attempt

    def save(self) -> None:
        # The command line may hold secrets, as a capture may.
        write_whole(self.path / PLAN_FILE, self.plan.text(), force=True, mode=0o600)
        _give_back(self.path / PLAN_FILE)

    def _free_name(self, parameters: dict[str, str], repeat: int) -> str:
        point = ",".join(f"{name}={value}" for name, value in parameters.items())
        stem = re.sub(r"[^\w=,.+-]", "_", point, flags=re.ASCII)[:_LONGEST_STEM]
        stem = f"{stem}.run{repeat}" if stem else f"run{repeat}"
        taken = {(attempt.capture or "").lower() for attempt in self.plan.attempts}
        name, copy = f"{stem}.narrows", 1
        while name.lower() in taken or os.path.lexists(self.path / name):
            copy += 1
            name = f"{stem}-{copy}.narrows"
        return name


@contextlib.contextmanager
def open_folder(path: Path, plan: Plan, force: bool) -> Iterator[SweepFolder]:
    """Make the folder, or take up the sweep that it holds. One sweep at a time may use it."""
    refuse_planted_links(path)
    if os.path.lexists(path) and not path.is_dir():
        raise UsageError(str(path), "this is not a folder", "Give -o a folder for the captures.")
    if not path.exists():
        path.mkdir(parents=True)
        _give_back(path)
    lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            cure = "Wait for it to end, or choose another folder."
            raise UsageError(str(path), "another sweep is running in this folder", cure) from None
        _take_up(path, plan, force)
        yield SweepFolder(path, plan)
    finally:
        os.close(lock)


def _take_up(path: Path, plan: Plan, force: bool) -> None:
    index = path / PLAN_FILE
    if not index.exists():
        return
    earlier = read_plan(str(index), index.read_text(errors="replace"))
    if force:
        for attempt in earlier.attempts:
            if attempt.capture:
                (path / attempt.capture).unlink(missing_ok=True)
        return
    for what, same in (
        ("load", earlier.command == plan.command),
        ("set of parameters", earlier.vary.keys() == plan.vary.keys()),
        ("set of hosts", sorted(earlier.hosts) == sorted(plan.hosts)),
    ):
        if not same:
            raise UsageError(str(path), f"it holds a sweep with another {what}", _START_AGAIN)
    # Values and repeats may be added. What was measured before stays in the index.
    plan.attempts = earlier.attempts


def _give_back(path: Path) -> None:
    if owner := invoking_user():
        with contextlib.suppress(OSError):
            os.chown(path, *owner, follow_symlinks=False)
