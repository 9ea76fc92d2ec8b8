"""Run tests side by side, without letting them disturb the live ones.

A test marked `quiet` has the machine to itself. Other live tests run beside anything, but ahead of
the tests that only compute. `quiet` and `light` ones also run ahead of all other work on the host.
"""

import contextlib
import fcntl
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

_NICENESS = {"quiet": -15, "light": -15, "live": 0}


def at_once(run, cases):
    """For light loads that mostly wait. A future for each case, so that each fails by itself."""
    with ThreadPoolExecutor(len(cases)) as pool:
        return {case: pool.submit(run, case) for case in cases}


class Turns:
    """The plugin that each process which runs tests loads."""

    def __init__(self, niceness):
        self._niceness = niceness  # of the tests that only compute
        # Any two files that all workers see will do. A quiet test holds the gate as it waits.
        self._gate, self._machine = (
            os.open(path, os.O_RDONLY) for path in (os.path.dirname(__file__), __file__)
        )
        self._alone = self._may_renice = False
        with contextlib.suppress(PermissionError):  # only root can take a priority back
            os.setpriority(os.PRIO_PROCESS, 0, -1)
            os.setpriority(os.PRIO_PROCESS, 0, 0)
            self._may_renice = True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item, nextitem):
        if not self._alone:
            self._alone = _has(item, "quiet")
            fcntl.flock(self._gate, fcntl.LOCK_SH if self._alone else fcntl.LOCK_EX)
            fcntl.flock(self._machine, fcntl.LOCK_EX if self._alone else fcntl.LOCK_SH)
            if not self._alone:
                fcntl.flock(self._gate, fcntl.LOCK_UN)
        if self._may_renice:
            marked = (niceness for mark, niceness in _NICENESS.items() if _has(item, mark))
            os.setpriority(os.PRIO_PROCESS, 0, next(marked, self._niceness))
        try:
            return (yield)
        finally:
            # It keeps its turn while it can, since each new one waits for the others' tests.
            if not (self._alone and nextitem and _has(nextitem, "quiet")):
                self._alone = False
                fcntl.flock(self._machine, fcntl.LOCK_UN)
                fcntl.flock(self._gate, fcntl.LOCK_UN)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        """The files that take longest start first, so that no worker is left alone at the end.

        The largest then computes while the live ones sleep.
        """
        sizes = Counter(item.path for item in items)
        quiet, live = ({item.path for item in items if _has(item, m)} for m in ("quiet", "live"))
        first = (quiet, {path for path, _ in sizes.most_common(1)}, live)
        items.sort(key=lambda item: [item.path not in files for files in first])


def _has(item, marker):
    return item.get_closest_marker(marker) is not None
