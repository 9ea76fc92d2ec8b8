"""Which of a run's phases its verdict is about."""

import pytest

from narrows.analyzers.diagnosis import Phase, Verdict
from narrows.analyzers.solve.phases import leading


@pytest.mark.parametrize(
    ("confidence", "driven", "lead"), [("low", True, 2), ("medium", True, 1), ("low", False, 1)]
)
def test_a_short_fall_of_a_known_load_leads_only_with_more_than_a_lead(confidence, driven, lead):
    shaped, crowded = Verdict("rate-limit", "", "high", ""), Verdict("cpu", "", confidence, "")
    phases = [Phase(0, 2, 90, shaped), Phase(2, 3, 1, crowded), Phase(3, 6, 90, shaped)]
    assert leading(phases, [90, 1, 90], is_job=False, driven=driven)[0] == lead
