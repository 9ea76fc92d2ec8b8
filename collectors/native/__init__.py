"""Shell scripts that collect with a system's own tools, where the collector does not run."""

from __future__ import annotations

from importlib import resources

_PLACE = b"# SYSTEM\n"


def native_script(system: str) -> bytes:
    """One file to mail: the frame, around the steps for "aix" or "solaris"."""
    files = resources.files(__name__)
    steps = (files / f"{system}.sh").read_bytes()
    return (files / "frame.sh").read_bytes().replace(_PLACE, steps)
