"""Hold changes in place, a step on top of a step, and put them back in reverse order."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

from narrows.analyzers.advice.settings import Change, Setting, ThreadIdentity
from narrows.model.errors import NarrowsError
from narrows.trial import host, journal, links, present, tasks
from narrows.trial.guardian import Guardian
from narrows.trial.heirs import Legacy
from narrows.trial.journal import Entry
from narrows.trial.restoring import Restoration
from narrows.trial.surroundings import Readings

Layer = list[Change]


class MeddledError(NarrowsError):
    """Someone else has changed a setting since it was recorded."""


class Held:
    """The caller holds the journal's lock, and holds back signals."""

    def __init__(self, guardian: Guardian) -> None:
        self.restoration = Restoration()
        self.guardian, self._start = guardian, Readings()
        self._path = journal.own_path()
        # Each layer, with its undo in the order in which that is run.
        self._layers: list[tuple[Layer, list[Entry]]] = []
        self._readings: dict[Setting, str | None] = {}  # of what is held, by its undo

    @property
    def state(self) -> str:
        """How the host reads now, held against how it read before each first change."""
        return self.restoration.state(self._start)

    @property
    def holding(self) -> bool:
        return bool(self._layers)

    @property
    def touched(self) -> bool:
        return bool(self._start.settings)

    def hold(self, wanted: list[Layer]) -> None:
        """Have just these in place. Layers that are there already stay, and so do their caches."""
        for undo, reading in self._readings.items():
            if reading and present.read(undo) not in (reading, None):
                raise _meddled(undo)
        self._readings = {}
        mine = [layer for layer, _ in self._layers]
        common = next((n for n in range(len(mine), 0, -1) if mine[:n] == wanted[:n]), 0)
        moving = [one for layer in (*mine[common:], *wanted[common:]) for one in layer]
        named = {one.wanted.place[0] for one in moving if one.wanted.namespaced}
        working = set(filter(links.is_up, named.union(*(one.resets for one in moving))))
        self._unwind(common)
        for layer in wanted[common:]:
            self._apply(layer, working)
        links.wait_for(working)
        held = (one for _, entries in self._layers for one in entries if not one.incidental)
        self._readings = {one.setting: present.read(one.setting) for one in held}

    def release(self) -> None:
        self._readings = {}
        self._unwind(0)

    def keep(self) -> None:
        """Leave what is held in place for good."""
        self._layers = []
        self._forget()

    def _unwind(self, count: int) -> None:
        if len(self._layers) <= count:
            return
        while len(self._layers) > count:
            self.restoration.put_back(self._layers[-1][1])
            self._layers.pop()
        self._forget()
        self.restoration.raise_if_failed(self._path)

    def _apply(self, layer: Layer, working: set[str]) -> None:
        undo = [_undo_of(one) for one in layer]
        entries = [entry for entry in reversed(undo) if entry]
        self._start.note(entries)
        self._announce([*entries, *self._entries()])
        self._layers.append((layer, entries))
        for made, one in enumerate(layer):
            try:
                _write(one, working)
            except (host.SettingError, links.LinkError) as error:
                # One that was refused may have been made in part. Its undo may be refused too.
                if (last := undo[made]) and isinstance(error, host.SettingError):
                    undo[made] = replace(last, incidental=True)
                entries[:] = [entry for entry in reversed(undo[: made + 1]) if entry]
                self._unwind(len(self._layers) - 1)
                raise
        entries[:] = [one if one.incidental else _as_left(one) for one in entries]
        self._announce(self._entries())

    def _entries(self) -> list[Entry]:
        held = [entry for _, entries in reversed(self._layers) for entry in entries]
        return [*self.restoration.failed, *held]

    def _announce(self, entries: list[Entry]) -> None:
        journal.save(self._path, entries)
        self.guardian.tell(entries, self._start)

    def _forget(self) -> None:
        journal.shorten(self._path, self._entries())
        self.guardian.tell(self._entries(), self._start)


def _as_left(entry: Entry) -> Entry:
    """The kernel may have given a thread fewer CPUs than were asked for."""
    left = present.read(entry.setting)
    legacy = entry.legacy and replace(entry.legacy, cpus=left or entry.legacy.cpus)
    return replace(entry, left=left, legacy=legacy)


def _meddled(setting: Setting) -> MeddledError:
    cause = "someone else has changed what this shows, so it is left alone"
    cure = "Find what manages that setting, such as an orchestrator or tuned, and run this again."
    return MeddledError(setting.read_command, cause, cure)


def _undo_of(change: Change) -> Entry | None:
    undo = change.undo
    if undo is None:
        cause = "its present value is not known"
        raise host.SettingError(change.wanted.command, cause, "Make the change by hand.")
    if change.thread and not _is_still(int(undo.place[0]), change.thread):
        cause = "that thread has ended since it was recorded"
        raise host.GoneError(change.wanted.command, cause, "Set it when the program starts.")
    if not change.keeps and present.differs(undo, present.read(undo)):
        raise _meddled(undo)
    if change.keeps == "apply":
        return None
    entry = Entry.of(undo, change.resets, bool(change.keeps))
    if undo.form == "affinity":
        return replace(entry, legacy=Legacy.of(int(undo.place[0]), change.wanted.value))
    return entry


def _is_still(thread: int, recorded: ThreadIdentity) -> bool:
    task = tasks.read(thread)
    return task is not None and recorded.birth in (None, task.birth)


def _write(change: Change, working: set[str]) -> None:
    if not change.keeps:
        # Threads come and go. One that ends at this moment must not cost the others their change.
        with suppress(host.GoneError) if change.wanted.of_task else nullcontext():
            host.write(change.wanted)
        links.wait_for(working.intersection(change.resets), settle=True)
    elif change.keeps == "apply":
        with suppress(host.SettingError):  # the kernel places a managed interrupt itself
            host.write(change.wanted)


@contextmanager
def applied(changes: Layer | None = None, guardian: Guardian | None = None) -> Iterator[Held]:
    """Whatever is held is put back when the block ends, or by the guardian if it never does."""
    guardian = guardian or Guardian()
    held = Held(guardian)
    try:
        held.hold([changes] if changes else [])
        yield held
    finally:
        try:
            held.release()
        finally:
            guardian.dismiss(finished=not held.holding)
