"""Where the tests find their files, and how they run the real command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "samples"
FIXTURES = ROOT / "tests" / "fixtures"
# Other projects' outputs, which may not be copied here.
CORPUS = ROOT.parent / "shared" / "captures"
NARROWS = [sys.executable, "-m", "narrows"]

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the outside corpus is absent")
needs_lab = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, ("ip", "tc", "iperf3", "ethtool"))),
    reason="needs root and the lab's tools",
)


def narrows(*words, **options):
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    return subprocess.run([*NARROWS, *map(str, words)], check=False, **options)
