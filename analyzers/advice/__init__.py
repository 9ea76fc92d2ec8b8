"""What to change, what it is worth, and whether the host can reach a given rate."""

from narrows.analyzers.advice.target import Target, parse_target
from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.view import View

__all__ = ["Target", "advise", "parse_target"]


def advise(view: View, diagnosis: Diagnosis, target: Target | None = None) -> None:
    """Fill in the findings, the wrong fixes, the ladder and the answer to `target`."""
