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


@pytest.mark.parametrize("stalled", [4, 5, 6])
@pytest.mark.parametrize(("falling", "rising"), [(0.0, 1.0), (0.1, 0.2), (0.45, 0.74), (0.8, 0.4)])
def test_a_stall_is_one_phase_wherever_it_falls_between_samples(stalled, falling, rising):
    level = np.array([*[1] * 8, falling, *[0] * stalled, rising, *[1] * 9])
    level *= np.random.default_rng(stalled).uniform(0.99, 1.01, len(level))
    load, window = Load(bits_per_second=1e9, seconds=len(level)), Window(0, len(level))
    run = steady_run(traffic(1e9 * level), server(), len(level), load=load, load_window=window)
    before, stall, after = find_phases(run)
    assert before.end <= 9 and after.start >= 9 + stalled
    assert stall.start <= 9 and stall.end >= 9 + stalled
