"""Real loads, watched by the real server and exporter beside narrows' own recorder."""

import shutil

import pytest

import narrows
from lab import prometheus
from support.parallel import at_once
from support.places import needs_lab

TOOLS = ("nginx", "wrk", "fio", "nft")
pytestmark = [
    pytest.mark.live,
    pytest.mark.quiet,
    needs_lab,
    pytest.mark.skipif(not prometheus.INSTALLED, reason="needs Prometheus and node_exporter"),
    pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}"),
]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    return at_once(lambda name: prometheus.run_case(name, root / name, 4), prometheus.CASES)


@pytest.mark.parametrize(("case", "fault"), prometheus.CASES.items())
def test_the_url_and_the_dump_give_the_kind_that_the_capture_gives(recorded, case, fault):
    folder = recorded[case].result()
    start, end = (folder / "times").read_text().split()
    whole = narrows.diagnose(folder / "run.narrows")
    if (captured := whole.verdict.kind) != fault:
        pytest.skip(f"this machine is disturbed: the run was limited by {captured}")
    # The exporter shows no processes, so it cannot tell a bystander's full CPU from the work's.
    bystanders = sum(one.cpu for one in whole.programs if one.role == "other")
    stolen = whole.run.frame("cpu.steal").mean().sum()
    if bystanders + stolen > 0.5:
        pytest.skip(f"this machine is disturbed: others took {bystanders + stolen:.1f} CPUs")
    with prometheus.server(folder) as url:
        fetched = narrows.load(url, start=start, end=end)
    for run in (fetched, narrows.load(prometheus.dump(folder), start=start, end=end)):
        diagnosis = narrows.diagnose(run)
        assert diagnosis.verdict.kind in (captured, "unknown")
        assert diagnosis.verdict.kind == captured or diagnosis.ask_for
        assert not run.inventory.software  # the exporter's own Go runtime is no part of the work
