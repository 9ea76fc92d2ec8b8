import pytest

from narrows.model.inventory import Nic, PciDevice, Qdisc
from narrows.model.workload import Load
from support.hosts import add_rings, diagnosed, everywhere, server, traffic


@pytest.mark.parametrize(
    ("bits", "size", "kind"),
    [(9.8e9, 1514, "line-rate"), (7.1e9, 60, "line-rate"), (7.1e9, 1514, "none")],
)
def test_line_rate_depends_on_packet_size(bits, size, kind):
    assert diagnosed(server(10e9, 16.0, 16), traffic(bits, size)).verdict.kind == kind


def test_a_port_close_to_its_ceiling_is_not_called_full():
    assert diagnosed(server(10e9), traffic(8.2e9)).verdict.kind == "unknown"


def test_a_virtual_port_has_no_line_rate():
    host = server(10e9)
    host.nics["eth0"].virtual = True
    assert diagnosed(host, traffic(9.8e9)).verdict.kind == "none"


def test_a_rate_above_the_stated_speed_discredits_the_speed():
    result = diagnosed(server(1e9), traffic(5e9))
    assert result.verdict.kind == "none"
    assert "more than its stated 1 Gbit/s" in result.warnings[0]


def test_a_full_management_port_is_not_the_limit():
    host = server()
    host.nics["eno1"] = Nic(speed=1e9, mtu=1500)
    assert diagnosed(host, traffic(12e9), traffic(0.98e9, nic="eno1")).verdict.kind == "none"


def test_one_full_member_of_a_bond():
    host = server(10e9)
    host.nics["eth1"] = Nic(speed=10e9, mtu=1500)
    host.nics["bond0"] = Nic(speed=20e9, lower=["eth0", "eth1"], bond_mode="802.3ad")
    result = diagnosed(host, traffic(9.8e9), traffic(1e8, nic="eth1"), traffic(9.9e9, nic="bond0"))
    assert (result.verdict.kind, result.verdict.subject.variant) == ("line-rate", "bond-member")


def test_a_narrow_link_with_room_is_no_verdict():
    assert diagnosed(server(width=2), traffic(4e9)).verdict.kind == "none"


def test_a_full_link_names_the_port_as_the_next_limit():
    result = diagnosed(server(width=2), traffic(13e9))
    assert (result.verdict.kind, result.verdict.confidence) == ("pcie", "high")
    assert result.next.kind == "line-rate"
    assert result.next.at == pytest.approx(24.6e9, rel=0.01)


def test_two_cards_share_a_switch_uplink():
    host = server(25e9)
    host.nics["eth1"] = Nic(pci="0000:3c:00.0", speed=25e9, mtu=1500)
    host.pci["0000:3c:00.0"] = PciDevice(speed=8.0, width=8, parent="0000:3a:01.0")
    host.pci["0000:3b:00.0"].parent = "0000:3a:00.0"
    for port in ("0000:3a:00.0", "0000:3a:01.0"):
        host.pci[port] = PciDevice("downstream", parent="0000:39:00.0", speed=8.0, width=8)
    host.pci["0000:39:00.0"] = PciDevice("upstream", speed=8.0, width=4)
    result = diagnosed(host, traffic(12.8e9), traffic(12.8e9, nic="eth1"))
    assert (result.verdict.kind, result.verdict.subject.pci) == ("pcie", "0000:39:00.0")


def test_counters_that_exceed_the_model_are_used_and_flagged():
    host = server(width=4)
    host.pci["0000:3b:00.0"].parent = "0000:3a:00.0"
    host.pci["0000:3a:00.0"] = PciDevice("root-port", speed=8.0, width=4)
    result = diagnosed(host, traffic(10e9), {"pcie.to_host_bytes": {"0000:3a:00.0": 3.2e9}})
    assert result.verdict.kind == "pcie"
    assert not result.verdict.resource.modelled
    assert "account for 1.25 GB/s" in result.warnings[0]


def test_drops_in_a_stalled_card_are_not_a_ring_problem():
    trouble = {"nic.rx_buffer_drops": {"eth0": 1e6}, "nic.pcie_stalls": {"eth0": 1}}
    assert diagnosed(server(100e9, width=16), traffic(4e9, 64), trouble).verdict.kind == "pcie"


def test_ring_overflow_needs_cpu_to_spare():
    host = server()
    parts = traffic(4e9), {"nic.rx_ring_drops": {"eth0": 2e4}}, add_rings(host, [0], [3e5])
    assert diagnosed(host, *parts).verdict.kind == "ring-overflow"
    behind_full_cpu = diagnosed(host, *parts, cpu={"softirq": {0: 0.99}})
    assert behind_full_cpu.verdict.kind == "irq-cpu"
    assert "not the cause" in {r.kind: r.why for r in behind_full_cpu.ruled_out}["ring-overflow"]


def test_a_trickle_of_drops_is_no_verdict():
    drops = {"nic.rx_ring_drops": {"eth0": 3}}
    assert diagnosed(server(), traffic(4e9), drops).verdict.kind == "none"


@pytest.mark.parametrize(
    ("counters", "kind"),
    [
        ({"nic.rx_pause": {"eth0": 9000}, "nic.rx_paused_time": {"eth0": 0.3}}, "flow-control"),
        ({"nic.rx_pause": {"eth0": 9000}}, "flow-control"),
        ({"nic.rx_pause": {"eth0": 2}}, "none"),
        ({"nic.tx_pause": {"eth0": 9000}}, "none"),
    ],
)
def test_pause_frames(counters, kind):
    assert diagnosed(server(), traffic(17e9, way="tx"), counters).verdict.kind == kind


@pytest.mark.parametrize(("exceeded", "kind"), [(2e4, "rate-limit"), (5, "none")])
def test_cloud_allowance(exceeded, kind):
    counters = {"nic.allowance_exceeded": {"eth0/pps_allowance_exceeded": exceeded}}
    assert diagnosed(server(), traffic(5e9), counters).verdict.kind == kind


@pytest.mark.parametrize(("rate", "kind"), [(2e9, "rate-limit"), (8e9, "none")])
def test_a_shaper_limits_only_at_its_rate(rate, kind):
    host = server()
    host.qdiscs["eth0/1:"] = Qdisc("eth0", "tbf", "1:", rate=rate)
    shaped = {"qdisc.bytes": {"eth0/1:": 2e9 / 8}, "qdisc.overlimits": {"eth0/1:": 900}}
    assert diagnosed(host, traffic(2e9, way="tx"), shaped).verdict.kind == kind


def test_retransmits_behind_a_full_port_are_a_symptom():
    lossy = {"net.counter": {"Tcp.OutSegs": 8e5, "Tcp.RetransSegs": 1e4}}
    assert diagnosed(server(10e9), traffic(9.8e9, way="tx"), lossy).verdict.kind == "line-rate"
    assert diagnosed(server(), traffic(9.8e9, way="tx"), lossy).verdict.kind == "loss"


def test_a_load_that_got_what_it_offered_has_no_limit():
    load = Load("iperf3", bits_per_second=1.99e9, offered_bits_per_second=2e9)
    result = diagnosed(server(), traffic(2.08e9), cpu={"user": everywhere(0.95)}, load=load)
    assert (result.verdict.kind, result.verdict.confidence) == ("none", "high")


def test_a_load_tool_that_claims_more_than_the_wire_is_flagged():
    load = Load("bench", operations_per_second=2e5, message_bytes=8192)
    assert "operations × size" in diagnosed(server(), traffic(5e9), load=load).warnings[0]


def test_drops_in_the_card_decide_nothing_while_its_link_is_unrated():
    drops = {"nic.rx_buffer_drops": {"eth0": 2e4}}
    assert diagnosed(server(), traffic(4e9), drops).verdict.kind == "ring-overflow"
    host = server()
    host.pci.clear()
    assert diagnosed(host, traffic(4e9), drops).verdict.kind == "unknown"


def test_the_rate_that_the_facts_expect_is_answered():
    result = diagnosed(server(width=2), traffic(13e9), expected_bits_per_second=20e9)
    assert (result.capacity.target, result.capacity.answer) == (20e9, "no")
