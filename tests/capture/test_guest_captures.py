"""Captures from the emulated guest of lab/qemu-x86.sh."""

import numpy as np
import pytest

import narrows
from narrows.parsers.capture import read_capture
from support.places import FIXTURES

FOLDER = FIXTURES / "capture"
FORMAT_1_TOTALS = [
    ("cpu.softirq", "0", 1.177112),
    ("cpu.scheduled", "0", 5.946993),
    ("irq.count", "35/0", 2613.0),
    ("softirq.count", "NET_RX/0", 3167.0),
    ("softnet.processed", "0", 4251.0),
    ("nic.rx_bytes", "eth0", 77472530.0),
    ("ring.rx_packets", "eth0/0", 3548.0),
    ("net.counter", "Tcp.InSegs", 5818.0),
    ("flow.received_bytes", "10.78.0.2:57890 > 10.78.0.1:5201", 79588740.0),
    ("qdisc.bytes", "eth0/8002:", 54834.0),
    ("thread.wait", "216", 11.45493),
    ("cgroup.throttled_periods", "/outer", 144.0),
    ("numa.local", "0", 4346.0),
    ("pressure.cpu", "some", 7.57985),
]


@pytest.fixture(scope="module")
def two_nodes():
    return read_capture(FOLDER / "x86-two-nodes.narrows")


def totals(run, metric):
    table = run.tables[metric]
    return table.values.mul(table.seconds, axis=0).sum()


def test_each_ring_has_its_vector_and_its_packets(two_nodes):
    irqs, counts = two_nodes.inventory.irqs, totals(two_nodes, "irq.count")
    for nic in ("eth0", "eth2"):
        vectors = {
            irq.ring: key
            for key, irq in irqs.items()
            if irq.device == nic and irq.direction in ("rx", "both")
        }
        rings = totals(two_nodes, "ring.rx_packets").filter(like=f"{nic}/")
        assert sorted(vectors) == [0, 1, 2, 3]
        assert rings.sum() == pytest.approx(totals(two_nodes, "nic.rx_packets")[nic], rel=0.02)
        busiest = vectors[int(rings.idxmax().partition("/")[2])]
        assert counts.filter(regex=f"^{busiest}/").sum() > 0


def test_the_topology(two_nodes):
    inventory = two_nodes.inventory
    assert [cpu.node for cpu in inventory.cpus.values()] == [0, 0, 1, 1]
    assert (inventory.nics["eth0"].node, inventory.nics["eth0"].channels) == (1, {"combined": 4})
    roles, address = [], inventory.nics["eth1"].pci
    while address:
        roles.append(inventory.pci[address].role)
        address = inventory.pci[address].parent
    assert roles == ["endpoint", "downstream", "upstream", "root-port"]
    port = inventory.pci[inventory.pci[inventory.nics["eth0"].pci].parent]
    assert (port.max_speed, port.max_width, port.max_payload) == (8.0, 4, 128)
    assert inventory.pci[inventory.disks["nvme0n1"].pci].driver == "nvme"
    assert list(two_nodes.frame("numa.local")) == ["0", "1"]


def test_nic_settings(two_nodes):
    nics = two_nodes.inventory.nics
    bond, e1000e = nics["bond0"], nics["eth1"]
    assert (bond.lower, bond.bond_mode, bond.bond_hash) == (["eth1"], "balance-xor", "layer3+4")
    assert (e1000e.max_speed, e1000e.max_ring_sizes["rx"], e1000e.virtual) == (1e9, 4096, False)
    assert (e1000e.rss_fields["udp4"], e1000e.coalescing["rx-usecs"]) == ("sd", 3)
    assert nics["eth2"].rss_table[:5] == [0, 1, 2, 3, 0]
    assert two_nodes.inventory.qdiscs["eth2/8001:"].options["maxrate"] == 400e6


def test_real_disturbances_leave_the_verdict_alone():
    path = FOLDER / "x86-disturbed.narrows"
    run, verdict = read_capture(path), narrows.diagnose(path).verdict
    assert (verdict.kind, verdict.where) == ("cpu-quota", "cgroup /outer")
    expected = {"CPU 2 went offline", "interface renamed0 appeared"}
    assert {*expected, "eth0: channels combined went from 4 to 2"} <= {*run.changes}
    assert any("wall clock stepped" in warning for warning in run.warnings)
    assert np.nanmax(run.frame("nic.rx_bytes")) * 8 < 3 * run.load.bits_per_second


def test_format_version_1_still_reads_the_same():
    run = read_capture(FOLDER / "format-1.narrows")
    for metric, instance, total in FORMAT_1_TOTALS:
        assert totals(run, metric)[instance] == pytest.approx(total, rel=1e-5)
    inventory = run.inventory
    assert (inventory.hostname, inventory.cgroups["/outer"].quota) == ("guest", 0.02)
    assert (inventory.irqs["35"].device, inventory.nics["eth0"].xps[2]) == ("eth0", [2])
    assert inventory.qdiscs["eth0/8002:"].options["delay"] == 0.002
    assert any(
        thread.in_load and thread.cgroup == "/outer" for thread in inventory.threads.values()
    )
    assert (run.provenance, run.load.tool, run.load.exit_status) == ("recorded", "iperf3", 0)
