"""The lab's stacks and the blind rounds, replayed from their recordings in samples/."""

import csv
import re
from pathlib import Path

import pytest

import narrows
from lab.cases import FOLDERS, LAB, cases_in

SAMPLES = Path(__file__).parents[2] / "samples"
with (LAB / "rounds" / "misses.tsv").open(encoding="utf-8") as table:
    MISSES = {row["case"]: row for row in csv.DictReader(table, delimiter="\t")}
RUNS = [
    (case, variant, capture)
    for folder in FOLDERS
    for case in cases_in(folder)
    for variant in case.variants
    if (capture := case.capture(SAMPLES / folder.relative_to(LAB), variant)).exists()
]


def test_every_recording_belongs_to_a_case():
    kept = {*SAMPLES.glob("stacks/*.narrows"), *SAMPLES.glob("rounds/*/*.narrows")}
    assert kept and kept == {capture for _, _, capture in RUNS}


@pytest.fixture(scope="module", params=RUNS, ids=lambda run: run[2].stem)
def run(request):
    case, variant, capture = request.param
    return case, variant, narrows.diagnose(capture)


def test_it_gets_its_answer(run):
    case, variant, diagnosis = run
    mistakes = case.mistakes(variant, diagnosis)
    if variant == "broken" and (miss := MISSES.get(case.name)):
        assert mistakes, "It is now right: take it out of lab/rounds/misses.tsv."
        verdict = diagnosis.verdict
        assert (verdict.kind, verdict.confidence) == (miss["verdict"], miss["confidence"])
        pytest.xfail(miss["what is lacking"])
    assert mistakes == []


def test_its_figures_agree(run):
    *_, diagnosis = run
    verdict, work, fixes = diagnosis.verdict, diagnosis.work, diagnosis.findings
    for hop in diagnosis.hops:
        if (
            diagnosis.run.load and diagnosis.run.load.tool
        ) == "wrk" and hop.source == "program:wrk":
            assert hop.per_operation in (None, pytest.approx(1))
    for one in diagnosis.resources:
        if one.kind == "cpu-quota" and one is verdict.resource and verdict.objective == "rate":
            assert 0.85 < one.utilization <= 1
        if one.id == "cpu:all" and one.history is not None and work.seconds > 3:
            assert one.history.min() - 0.01 <= one.used <= one.history.max() + 0.01
        # A load that got its rate fills no round trips, and its stalls imply no pool.
        if one.modelled and one.saturation and (diagnosis.tail_cause or verdict.kind == "none"):
            assert one.kind not in ("pool", "round-trip")
    own = sum(one.cpu for one in diagnosis.programs if one.role != "other")
    if verdict.kind == "cpu-contention" and fixes[0].gain:
        assert fixes[0].gain[0] * own <= len(diagnosis.run.inventory.cpus)
    tools = (one for one in diagnosis.programs if one.name in ("wrk", "hey", "vegeta"))
    assert {one.role for one in tools} <= {"generator"}


def test_its_words_name_code_briefly_and_never_start_at_an_interpreter(run):
    *_, diagnosis = run
    steps = [step for fix in diagnosis.findings for step in fix.steps]
    said = " ".join([diagnosis.verdict.summary, *diagnosis.verdict.evidence, *steps])
    assert not re.search(r"\(JIT\)|Start with (the interp|Interp|_PyEval)|have wrk cache", said)
    assert all(len(name) <= 50 for name in re.findall(r"(?:% in|as in|Start with) (\S+)", said))
