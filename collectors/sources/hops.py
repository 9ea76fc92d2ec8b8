"""The hops of the work's path: their sockets always, and their packets' headers where permitted."""

from __future__ import annotations

import os
import random
import struct
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from narrows.collectors.budget import PACKETS, SOCKETS, Budget
from narrows.collectors.hops.hop_map import Hop, Sorter, TapPlace
from narrows.collectors.hops.looks import Looks, Tally
from narrows.collectors.hops.opening import Opening
from narrows.collectors.hops.timer import Timer
from narrows.collectors.host import Host
from narrows.collectors.journal import Journal
from narrows.collectors.kernel.namespaces import Namespace
from narrows.collectors.kernel.routes import LOOPBACK
from narrows.collectors.options import Options
from narrows.collectors.source import Source
from narrows.collectors.sources.processes import Processes

Place = TypeVar("Place")
_FIRST_HOP_WEIGHT = 3  # its 99th percentile is the run's, and takes many calls to measure
_MOST_TAPS = 8
_LOOKS_A_SECOND, _EAGER_LOOKS_A_SECOND, _EAGER_SECONDS = 8.0, 25.0, 10.0
_SECONDS_TO_FINISH = 1.0
_TIMES = "Each call's time, and so its percentiles"


class Hops(Source):
    what = "Calls between programs (hops)"
    cure = "Record as root, and run `modprobe tcp_diag`. It takes Linux 4.16 or later."

    def __init__(
        self, host: Host, journal: Journal, processes: Processes, options: Options, budget: Budget
    ) -> None:
        super().__init__(host, journal)
        self._map = processes.path.hop_map
        self._updates = 0
        self._described: dict[str, dict[str, Any]] | None = None
        self._timers: dict[TapPlace, Timer] = {}
        self._looks: dict[Namespace, Looks] = {}
        self._opens: dict[Namespace, list[int]] = {}
        self._devices = os.environ.get("NARROWS_TAP", "")
        self._opening = Opening(budget) if options.load and self._devices != "off" else None
        self._budget = budget
        self._parts_for_looks = {SOCKETS}
        self._last_tick = 0.0
        self._turn = threading.Lock()
        self._stop = threading.Event()
        self._looker: threading.Thread | None = None

    def sample(self, tick: float) -> None:
        if self._opening and not self._opening.mark(tick):
            self._opening = None
        if self._described is None or self._updates != self._map.updates:
            self._take_hops()
        if self._map.hops:
            self._write_looks(tick)
            self._start_timers()
            self._share_out()
            for timer in self._timers.values():
                timer.mark(tick)
            if self._looker is None:
                self._looker = threading.Thread(target=self._look_on, name="narrows-hops")
                self._looker.daemon = True
                self._looker.start()
        self._last_tick = tick

    def finish(self) -> None:
        self.close()
        for timer in self._timers.values():
            timer.wait(_SECONDS_TO_FINISH)

    def close(self) -> None:
        self._stop.set()
        if self._opening:
            self._opening.close()
        for timer in self._timers.values():
            timer.stop()

    def _take_hops(self) -> None:
        hops, self._updates = self._map.hops, self._map.updates
        facts = {hop.key: hop.facts() for hop in hops}
        described = self._described or {}
        changed = {key: fact for key, fact in facts.items() if fact != described.get(key)}
        if changed or self._described is None:  # even none says that hops were looked for
            self.journal.fact("hops", changed)
        self._described = facts
        places = _sorters(hops, lambda hop: hop.look)
        with self._turn:
            for namespace in {place.namespace for place in places}:
                inside = {
                    place: one for place, one in places.items() if place.namespace == namespace
                }
                self._looks.setdefault(namespace, Looks(namespace)).measure(inside)
        for place, sorter in _sorters(hops, lambda hop: hop.tap).items():
            if place in self._timers:
                self._timers[place].sorter = sorter

    def _start_timers(self) -> None:
        hops = self._map.hops
        for hop in hops:
            if not (place := hop.tap) or place in self._timers or not hop.is_active:
                continue
            if self._devices == "off" or (self._devices == "loopback" and place.device != LOOPBACK):
                self.journal.not_measured(_TIMES, f"NARROWS_TAP is {self._devices}", "Unset it.")
            elif len(self._timers) < _MOST_TAPS:
                sorter = Sorter([other for other in hops if other.tap == place])
                opening = (
                    self._opening if place.namespace.is_ours and place.device == LOOPBACK else None
                )
                self._timers[place] = Timer(
                    self.host, self.journal, place, sorter, self._no_tap, opening
                )

    def _no_tap(self, error: OSError) -> None:
        why = f"packet headers cannot be read ({error.strerror})"
        self.journal.not_measured(_TIMES, why, "Record as root, or with CAP_NET_RAW.")
        if isinstance(error, PermissionError):  # no tap can run, so the looks take the taps' share
            self._parts_for_looks = {SOCKETS, PACKETS}

    def _share_out(self) -> None:
        """A tap that needs less than its share leaves the rest to the others."""
        left = self._budget.share(PACKETS)
        called = {pid for hop in self._map.hops for pid in hop.callees}
        first = {hop.tap for hop in self._map.hops if called.isdisjoint(hop.callers)}
        weights = {
            timer: _FIRST_HOP_WEIGHT if place in first else 1
            for place, timer in self._timers.items()
        }
        for timer in sorted(weights, key=lambda timer: timer.need / weights[timer]):
            timer.share = left * weights[timer] / sum(weights.values())
            left -= min(timer.share, timer.need or timer.share)
            del weights[timer]

    def _look_on(self) -> None:
        # At random moments, so that the looks cannot fall in step with the load.
        dice, began, pause = random.Random(), self.journal.now(), 0.0
        while not self._stop.wait(pause * dice.uniform(0.2, 1.8)):
            cpu = time.thread_time()
            with self._turn:
                for namespace, looks in list(self._looks.items()):
                    try:
                        looks.look(self.journal.now())
                    except (OSError, struct.error) as error:
                        self._looks.pop(namespace).close()
                        why = f"some sockets' statistics cannot be read ({error})"
                        self.journal.not_measured(self.what, why, self.cure)
            is_eager = self.journal.now() - began < _EAGER_SECONDS
            most = _EAGER_LOOKS_A_SECOND if is_eager else _LOOKS_A_SECOND
            share = sum(map(self._budget.share, self._parts_for_looks))
            pause = max((time.thread_time() - cpu) / share, 1 / most)
        for looks in self._looks.values():
            looks.close()

    def _write_looks(self, tick: float) -> None:
        hops = {hop.key: hop for hop in self._map.hops}
        with self._turn:
            taken = {namespace: looks.tallies for namespace, looks in self._looks.items()}
            for looks in self._looks.values():
                looks.tallies = {}
        for namespace, tallies in taken.items():
            opened = self._opened(namespace, [(hops[key], one) for key, one in tallies.items()])
            for key, tally in tallies.items():
                hops[key].is_active |= bool(tally.new or tally.moved["requests"])
                if hops[key].is_active:
                    interval = {"hop": key, "end": tick, "seconds": tick - self._last_tick}
                    place = {"at_callee": hops[key].look.at_callee, "opened": opened.get(key)}
                    self.journal.note("hop_sockets", {**interval, **place, **tally.facts()})

    def _opened(self, namespace: Namespace, tallies: list[tuple[Hop, Tally]]) -> dict[str, int]:
        """Looks miss most short connections. The namespace counts them, but not by hop."""
        table = self.host.text(f"{namespace.folder}/net/snmp") or ""
        counts = [int(word) for word in table.rpartition("\nTcp:")[2].split()[4:6]]
        before, self._opens[namespace] = self._opens.get(namespace), counts
        opened = {}
        for at_callee, after, earlier in zip((False, True), counts, before or ()):
            opening = [
                hop.key
                for hop, tally in tallies
                if tally.new and hop.look.at_callee >= at_callee and hop.look.transport == "tcp"
            ]
            if len(opening) == 1:
                opened[opening[0]] = after - earlier
        return opened


def _sorters(hops: Iterable[Hop], place_of: Callable[[Hop], Place]) -> dict[Place, Sorter]:
    groups: dict[Place, list[Hop]] = {}
    for hop in hops:
        groups.setdefault(place_of(hop), []).append(hop)
    return {place: Sorter(group) for place, group in groups.items()}
