"""Many like hosts, all simulated."""

from dataclasses import replace

import pytest

import narrows
from lab import fleet
from narrows.analyzers.fleet import like_hosts
from narrows.cli import main
from narrows.model.run import Run
from narrows.redaction.redactor import Redactor


def simulate(folder, faults, count=5, during=(0, 300), more=()):
    hosts = [fleet.host_lines(n, 300, fault=faults.get(n), during=during) for n in range(count)]
    return fleet.write(folder / "fleet.om", [*hosts, *more])


def test_those_that_differ_are_named_everywhere(tmp_path, capsys):
    path = simulate(tmp_path, {1: "cpu", 2: "cpu", 6: "loss"}, 7)
    diagnosis = narrows.diagnose(path)
    groups = narrows.to_json(diagnosis)["groups"]
    assert [(one["verdict"]["kind"], one["hosts"], one["differs"]) for one in groups] == [
        ("none", ["web000", "web003", "web004", "web005"], False),
        ("cpu", ["web001", "web002"], True),
        ("loss", ["web006"], True),
    ]
    assert (diagnosis.verdict.kind, diagnosis.verdict.confidence) == ("cpu", "high")
    assert "web006" not in " ".join(diagnosis.verdict.evidence)
    assert not any(finding.gain for finding in diagnosis.findings)
    assert main(["analyze", str(path)]) == 0
    assert "1 loss, unlike the rest: web006" in capsys.readouterr().out
    narrows.report(diagnosis, tmp_path / "fleet.html")
    page = (tmp_path / "fleet.html").read_text()
    assert "web001 and web002" in page and "Simulated data" in page


def test_a_limit_that_all_share_keeps_its_confidence_and_its_gain(tmp_path):
    diagnosis = narrows.diagnose(simulate(tmp_path, dict.fromkeys(range(5), "cpu")))
    assert (diagnosis.verdict.kind, diagnosis.verdict.confidence) == ("cpu", "high")
    assert "All 5 like hosts" in diagnosis.verdict.summary
    assert diagnosis.work.rate == pytest.approx(6000, rel=0.02)
    assert {finding.id: finding for finding in diagnosis.findings}["more-cpus"].gain


@pytest.mark.parametrize(("fault", "kind"), [("disk", "disk"), ("peak", "cpu")])
def test_one_hosts_incident_is_not_averaged_away(tmp_path, fault, kind):
    verdict = narrows.diagnose(simulate(tmp_path, {3: fault}, during=(120, 180))).verdict
    assert (verdict.kind, verdict.host) == (kind, "web003")


def test_another_tier_is_neither_grouped_nor_added(tmp_path):
    database = fleet.host_lines(9, 300, fault="disk", name="db")
    diagnosis = narrows.diagnose(simulate(tmp_path, {}, more=[database]))
    assert (diagnosis.verdict.kind, diagnosis.verdict.host) == ("disk", "db009")
    assert diagnosis.work.rate == pytest.approx(10_000, rel=0.02)
    assert not any(group.differs for group in diagnosis.groups)


def test_redaction_keeps_the_tiers_apart(tmp_path):
    database = fleet.host_lines(9, 300, fault="disk", name="db")
    diagnosis = narrows.diagnose(Redactor()(narrows.load(simulate(tmp_path, {}, more=[database]))))
    assert sorted(group.among for group in diagnosis.groups) == [1, 5]
    assert diagnosis.work.rate == pytest.approx(10_000, rel=0.02)


def test_a_shared_login_does_not_make_hosts_alike():
    first, *peers = (Run(host=f"ann@{name}") for name in ("lb", "web", "cache", "db"))
    assert like_hosts(replace(first, peers=peers)) == []


def test_a_redacted_report_names_no_host(tmp_path):
    path, page = simulate(tmp_path, {1: "cpu"}), tmp_path / "fleet.html"
    assert main(["report", str(path), "--redact", "-o", str(page)]) == 0
    assert "web00" not in page.read_text() and "1 of 5" in page.read_text()


def test_watch_names_the_limit_that_analyze_does(tmp_path, capsys):
    path = simulate(tmp_path, {3: "cpu"})
    assert main(["watch", str(path), "--window", "100:200", "-i", "100"]) == 0
    verdict = narrows.diagnose(path, window=(100, 200)).verdict
    assert f"Verdict: {verdict.kind} ({verdict.confidence} " in capsys.readouterr().out
    assert verdict.kind == "cpu"
