import json

import pytest

from narrows.analyzers.diagnose import diagnose
from narrows.analyzers.studies.comparison import compare
from narrows.analyzers.studies.comparison.differences import differences
from narrows.analyzers.studies.comparison.gate import shortfalls
from narrows.analyzers.studies.sweep import diagnose_sweep
from narrows.model.errors import InputError
from narrows.model.inventory import Cgroup, Inventory, Irq, Nic, PciDevice, Qdisc
from narrows.model.run import Run
from narrows.model.sweep import Point
from support.places import SAMPLES, in_process
from support.studies import diagnosis, loaded_run, sweep_of


def field_pair(before, after):
    done = in_process("compare", SAMPLES / "field" / before, SAMPLES / "field" / after, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def runs(before, after):
    return compare(diagnose(before), diagnose(after))


def sweeps(before, after):
    return compare(diagnose_sweep(sweep_of(before)), diagnose_sweep(sweep_of(after)))


def test_the_faster_hypertransport_streams_a_quarter_more_at_a_lower_cpi():
    result = field_pair("hypertransport-1-streaming", "hypertransport-3-streaming")
    assert result["throughput_ratio"] == pytest.approx(1.25, abs=0.01)
    assert result["significant"]
    cpi = next(change for change in result["changes"] if "CPI" in change["name"])
    assert (cpi["before"], cpi["after"]) == pytest.approx((10, 6), abs=0.1)
    assert "cpu model" in [item["what"] for item in result["differences"]]


def test_it_serves_three_quarters_more_reads_and_the_wire_agrees():
    result = field_pair("hypertransport-1-small-reads", "hypertransport-3-small-reads")
    assert result["throughput_ratio"] == pytest.approx(1.76, abs=0.005)
    assert result["after"]["warnings"] == []


def test_only_the_direction_that_moved_is_put_down_to_the_memory():
    receive = field_pair("dimms-4-banks-receive", "dimms-8-banks-receive")
    assert [(c["kind"], c["followed"]) for c in receive["ceilings"]] == [("memory", True)]
    assert "Memory bandwidth: the ceiling changed" in receive["summary"]
    assert "what limited the slower run" in receive["summary"]
    send = field_pair("dimms-4-banks-send", "dimms-8-banks-send")
    assert not send["significant"]
    assert [(c["kind"], c["followed"]) for c in send["ceilings"]] == [("memory", False)]


def test_a_ceiling_with_room_to_spare_gets_no_credit_for_a_gain():
    def port(speed):
        return Inventory(nics={"eth0": Nic(speed=speed, mtu=1500)})

    for gbits, followed in ((2, False), (9.7, True)):
        result = runs(loaded_run(gbits, inventory=port(10e9)), loaded_run(15, inventory=port(25e9)))
        assert [(c.kind, c.followed) for c in result.ceilings] == [("line-rate", followed)]


def test_a_run_against_itself_is_noise_with_nothing_to_explain():
    result = runs(loaded_run(5), loaded_run(5))
    assert (result.throughput_ratio, result.significant) == (1, False)
    assert result.differences == result.warnings == []
    assert {change.outcome for change in result.changes} == {"noise"}


def test_efficiency_latency_limits_and_resources_stand_side_by_side():
    result = runs(loaded_run(5, latency=1e-3), loaded_run(10, 0.5, latency=2e-3))
    outcomes = {change.name: change.outcome for change in result.changes}
    assert (outcomes["cycles per byte"], outcomes["latency"]) == ("better", "worse")
    assert result.limits[0].startswith("CPU")
    assert not result.limits[1].startswith("CPU")
    assert ("cpu", 1, 0.5) in [(pair.kind, pair.before, pair.after) for pair in result.resources]


def test_every_known_difference_is_listed_and_nothing_that_only_renumbers():
    def host(tso, width, irq, cpus, group, quota, **more):
        nic = Nic(mac=irq, features={"tso": tso}, rps={0: cpus})
        return Inventory(
            nics={"eth0": nic},
            pci={"0000:3b:00.0": PciDevice(width=width)},
            irqs={irq: Irq("eth0-0", affinity=cpus)},
            cgroups={group: Cgroup(quota=quota, period=0.1)},
            **more,
        )

    before = host(False, 2, "40", [0], "/a", 0.05, settings={"governor": "powersave", "x": "1"})
    after = host(True, 8, "77", [0, 1, 2], "/b", None, settings={"governor": "performance"})
    before.qdiscs["eth0/8001:"] = Qdisc("eth0", "tbf", "8001:", rate=5e8)
    after.qdiscs["eth0/8002:"] = Qdisc("eth0", "tbf", "8002:", rate=2e9)
    after.nics["eth1"] = Nic(driver="ice")
    found = differences(Run(inventory=before), Run(inventory=after))
    assert {item.what: (item.before, item.after) for item in found} == {
        "PCI 0000:3b:00.0 width": ("2", "8"),
        "interface eth1": ("absent", "ice"),
        "cgroup CPU quota": ("0.5 CPUs", "none"),
        "eth0 rps 0": ("CPUs 0", "CPUs 0-2"),
        "eth0 tso": ("off", "on"),
        "governor": ("powersave", "performance"),
        "interrupt eth0-0 affinity": ("0", "0-2"),
        "qdisc eth0 root rate": ("500 Mbit/s", "2 Gbit/s"),
    }


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ({"streams": 1}, {"streams": 8}, "loads differ (streams)"),
        ({}, {"exit_status": 1}, "second run's load failed"),
        ({"offered_bits_per_second": 5e9},) * 2 + ("met their offered load",),
        ({"inventory": Inventory("a")}, {"inventory": Inventory("b")}, "different hosts"),
    ],
)
def test_runs_that_are_not_comparable_are_flagged(before, after, told):
    warnings = runs(loaded_run(5, **before), loaded_run(5, **after)).warnings
    assert any(told in text for text in warnings)


def test_noise_that_could_hide_a_large_change_is_not_passed_off_as_no_change():
    wild = [diagnosis(rate, samples=[rate / 2] * 3 + [rate * 1.5] * 3) for rate in (10e9, 7e9)]
    assert "repeat them" in compare(*wild).summary
    assert "repeat them" not in compare(diagnosis(10e9), diagnosis(9.9e9)).summary


def test_operations_are_never_divided_by_bits():
    requests = diagnosis(1000)
    requests.efficiency.bits_per_second = None
    requests.work.unit = "op/s"
    result = compare(requests, diagnosis(5e9))
    assert (result.throughput_ratio, result.significant) == (None, False)
    assert "cannot be compared" in result.summary


def test_a_fall_to_nothing_and_a_rise_from_it_are_no_noise():
    fall = compare(diagnosis(5e9), diagnosis(0.0))
    assert (fall.throughput_ratio, fall.significant) == (0, True)
    assert shortfalls(fall, 0.9)
    rise = compare(diagnosis(0.0), diagnosis(5e9))
    assert (rise.throughput_ratio, rise.significant) == (None, True)


def test_sweeps_are_compared_at_the_points_that_they_share():
    result = sweeps({1: 1, 2: 2, 4: 4}, {2: 2, 4: 16, 8: 20})
    assert [pair.throughput.outcome for pair in result.points] == ["noise", "better"]
    assert result.throughput_ratio == pytest.approx(2)
    assert sum("Not compared" in text for text in result.warnings) == 2
    with pytest.raises(InputError, match="no point in common"):
        sweeps({1: 1, 2: 2}, {4: 4, 8: 8})
    with pytest.raises(InputError, match="one run"):
        compare(diagnose_sweep(sweep_of({1: 1, 2: 2})), diagnosis(1e9))


def test_the_gate_sees_one_point_that_collapses_or_fails():
    before = {1: 1, 2: 2, 4: 4}
    assert shortfalls(sweeps(before, {1: 1.05, 2: 1.85, 4: 4}), 0.95) == []
    assert "conns=4" in shortfalls(sweeps(before, {1: 2, 2: 4, 4: 2}), 0.95)[0]
    assert "conns=4" in shortfalls(sweeps(before, {1: 1, 2: 2, 4: 0}), 0.95)[0]
    failing = sweep_of({1: 1, 2: 2})
    failing.points.append(Point({"conns": "4"}, failures=["Run 1 failed."]))
    result = compare(diagnose_sweep(sweep_of(before)), diagnose_sweep(failing))
    assert shortfalls(result, 0.95) == ["conns=4 ran before, and now fails"]


def test_the_gate_sets_the_exit_status_and_the_report_is_still_written(tmp_path):
    fast, slow = (SAMPLES / "field-sweeps" / f"four-ports-{way}" for way in ("send", "receive"))
    done = in_process("compare", fast, slow, "--fail-below", 0.9, "-o", tmp_path / "report.html")
    assert done.returncode == 1
    assert "below 0.9" in done.stderr
    assert "conn=4000" in done.stdout
    assert "<html" in (tmp_path / "report.html").read_text()
    assert in_process("compare", slow, fast, "--fail-below", 0.9).returncode == 0
    assert in_process("compare", slow, fast, "--fail-below", "nan").returncode == 2
