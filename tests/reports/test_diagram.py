from dataclasses import replace
from itertools import combinations

import pytest

from narrows.analyzers.diagnose import diagnose
from narrows.analyzers.diagnosis import Verdict
from narrows.model.inventory import PciDevice
from narrows.parsers.load import load_inputs
from narrows.reports.html.diagram.layout import lay_out
from narrows.reports.html.diagram.topology import find_topology
from support.places import SAMPLES
from support.reports import big_server, small_vm


def diagram_of(run):
    return lay_out(find_topology(diagnose(run)))


def limits(diagram):
    return [label.link for label in diagram.labels if label.link.is_limit]


@pytest.mark.parametrize(("sockets", "cards"), [(1, 1), (2, 3), (3, 6), (4, 8), (8, 8), (2, 18)])
def test_nothing_overlaps_or_leaves_the_page_and_the_limit_stays(sockets, cards):
    diagram = diagram_of(big_server(sockets, cards, cpus=8 * sockets, rings=2, seconds=24))
    areas = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in diagram.boxes]
    for label in diagram.labels:
        left = label.x - label.width / 2 * label.centred
        areas.append((left, label.y - 9, left + label.width - 6, label.y + 14))
    for left, top, right, bottom in areas:
        assert 0 <= left < right <= diagram.width
        assert 0 <= top < bottom <= diagram.height
    for a, b in combinations(areas, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    assert [link.name for link in limits(diagram)] == ["PCIe Gen3 x4"]


def test_four_sockets_show_every_link_card_and_port():
    topology = find_topology(diagnose(big_server(seconds=24)))
    assert set(topology.between) == set(combinations(range(4), 2))
    assert all(link.figures.endswith("of 23.4 GB/s") for link in topology.between.values())
    memory, root = topology.sockets[3].children
    (switch,) = root.children
    assert memory.detail == "6 of 6 channels filled"
    assert switch.title == "Switch 5b:00.0"
    ports = [[port.title for port in card.children] for card in switch.children]
    assert ports == [["ens7f0", "ens7f1"], ["ens8f0", "ens8f1"]]


def test_a_small_vm_marks_its_cpu_and_its_unmeasured_memory():
    (socket,) = find_topology(diagnose(small_vm())).sockets.values()
    memory, port = socket.children
    assert socket.limit == "thread"
    assert not memory.measured
    assert (port.link.figures, port.link.utilization) == ("2 Gbit/s in", None)


def test_a_limit_outside_the_hardware_gets_a_box_of_its_own():
    diagnosis = replace(diagnose(small_vm()), verdict=Verdict("loss", "the path", "high", ""))
    boxes = lay_out(find_topology(diagnosis)).boxes
    assert [box.node.title for box in boxes if box.node.limit] == ["the path"]


@pytest.mark.parametrize(
    ("case", "names"),
    [("hypertransport-link-full", ["HT 0→1"]), ("two-dual-port-gen1-cards", ["PCIe Gen1 x8"] * 2)],
)
def test_field_cases_mark_the_full_links(case, names):
    diagram = diagram_of(load_inputs([str(SAMPLES / "field" / case)]))
    assert [link.name for link in limits(diagram)] == names


def test_a_loop_in_the_pci_tree_ends():
    diagnosis = diagnose(small_vm())
    inventory = diagnosis.run.inventory
    inventory.nics["eth0"] = replace(inventory.nics["eth0"], virtual=False, pci="0000:01:00.0")
    inventory.pci["0000:01:00.0"] = PciDevice(parent="0000:01:00.0")
    assert "Card 01:00" in [box.node.title for box in lay_out(find_topology(diagnosis)).boxes]
