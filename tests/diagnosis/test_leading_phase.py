"""Which of a run's phases its verdict is about."""

import numpy as np
import pytest

from narrows.analyzers.diagnosis import Phase, Verdict
from narrows.analyzers.graph.phases import find_phases
from narrows.analyzers.solve.phases import leading
from narrows.model.table import Window
from narrows.model.workload import Load
from support.hosts import server, steady_run, traffic


@pytest.mark.parametrize(
    ("confidence", "driven", "lead"), [("low", True, 2), ("medium", True, 1), ("low", False, 1)]
)
def test_a_short_fall_of_a_known_load_leads_only_with_more_than_a_lead(confidence, driven, lead):
    shaped, crowded = Verdict("rate-limit", "", "high", ""), Verdict("cpu", "", confidence, "")
    phases = [Phase(0, 2, 90, shaped), Phase(2, 3, 1, crowded), Phase(3, 6, 90, shaped)]
    assert leading(phases, [90, 1, 90], is_job=False, driven=driven)[0] == lead


@pytest.mark.parametrize("stalled", [3, 4, 5, 6, 8, 20])
def test_a_stall_is_one_phase_wherever_it_falls_between_samples(stalled):
    """A stalled host still has a stray packet, and the work may come back in a burst."""
    random = np.random.default_rng(stalled)
    for _ in range(25):
        before, after = (random.uniform(0.93, 1.07, random.integers(6, 12)) for _ in range(2))
        stray = random.uniform(0, 0.015, stalled) * (random.random(stalled) < 0.4)
        stray[1 + random.integers(stalled - 2)] = random.uniform(0, 0.1)
        start, falling, rising = random.uniform([0.6, 0, 0], [1.5, 1, 2.2])
        level = np.array([start, *before, falling, *stray, rising, *after])
        load, window = Load(bits_per_second=1e9, seconds=len(level)), Window(0, len(level))
        run = steady_run(traffic(1e9 * level), server(), len(level), load=load, load_window=window)
        first, stall, last = find_phases(run)
        stopped = len(before) + 2
        assert first.end <= stopped and last.start >= stopped + stalled
        assert stall.start <= stopped and stall.end >= stopped + stalled


def test_more_packets_for_the_same_bytes_of_a_stream_are_no_phase():
    sizes = np.array([*[1514] * 8, *[700] * 5, *[1514] * 3])
    load, window = Load(bits_per_second=1e9, protocol="tcp"), Window(0, len(sizes))
    run = steady_run(traffic(1e9, sizes), server(), len(sizes), load=load, load_window=window)
    assert find_phases(run) == [window]
