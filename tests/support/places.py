"""Where the tests find their files, and how they run the real command."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from narrows.cli import main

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
    done = subprocess.run([*NARROWS, *map(str, words)], check=False, **options)
    assert "Exception in thread" not in str(done.stderr), done.stderr  # it sets no exit status
    return done


def in_process(*words):
    """Like `narrows`, without the second that a new process spends on imports."""
    words = list(map(str, words))
    with _caught(1) as out, _caught(2) as errors:
        with redirect_stdout(out), redirect_stderr(errors):
            try:
                status = main(words)
            except SystemExit as refusal:
                status = refusal.code
        out.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(words, status, out.read(), errors.read())


@contextmanager
def _caught(descriptor):
    """Some messages go straight to the descriptor, past `sys.stderr`."""
    with tempfile.TemporaryFile("w+", buffering=1, encoding="utf-8") as file:
        saved = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            yield file
        finally:
            os.dup2(saved, descriptor)
            os.close(saved)
