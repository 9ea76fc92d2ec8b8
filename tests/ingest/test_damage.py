"""Any sample, cut or corrupted, gives data or a clear error, and data can be diagnosed."""

import random

import pytest

from narrows.analyzers.diagnose import diagnose
from support.ingest import DAMAGES, run_or_clear_error, sample_files
from support.places import CORPUS, FIXTURES, ROOT, SAMPLES, needs_corpus

# Enough of a long file to hold its heading and some samples.
HEAD_BYTES = 24_000
TRIES = 3


def check(path, folder):
    whole = path.read_bytes()[:HEAD_BYTES]
    chance = random.Random(f"{path.parent.name}/{path.name}")
    cut, *others = DAMAGES
    for attempt, damage in enumerate([cut, *chance.sample(others, TRIES - 1)]):
        (folder / "damaged").write_bytes(damage(whole, chance))
        run = run_or_clear_error(folder / "damaged")
        if run is not None and attempt == TRIES - 1:
            assert diagnose(run).verdict.summary


def name(path):
    return path.relative_to(ROOT.parent).as_posix().partition("/")[2]


@pytest.mark.parametrize("path", sample_files(FIXTURES, SAMPLES / "transcripts"), ids=name)
def test_our_own_samples(path, tmp_path):
    check(path, tmp_path)


@needs_corpus
@pytest.mark.parametrize("path", sample_files(CORPUS), ids=name)
def test_the_outside_corpus(path, tmp_path):
    check(path, tmp_path)
