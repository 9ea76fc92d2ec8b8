import json

import pytest

from narrows.model.errors import InputError
from narrows.parsers.load import load_inputs
from support.ingest import load_text, ring_rates, stats, transcript, write

FACTS = """
provenance = "reconstructed"
note = "From a talk."
expected_rate = "20 Gbit/s"
cpu_hz = "2.3 GHz"
memory_bytes = "64 GiB"
labels.site = "lab"
settings.net.core.rmem_max = 212992
[cpus.0-1]
socket = 1
[nics.eth0]
speed = "25G"
pci = "3B:00.0"
rps.0 = "0-2,5"
[pci."3b:00.0"]
speed = "8 GT/s"
width = 4
[links."0/1"]
capacity = "4 GB/s"
[[dimms]]
locator = "A1"
size = "16 GiB"
[load]
offered_bits_per_second = 1e9
"""


def with_facts(folder, facts, text=None):
    write(folder, {"f": facts})
    return load_text(folder, text or transcript(), facts=folder / "f")


def test_facts_reach_the_inventory_the_load_and_the_run(tmp_path):
    run = with_facts(tmp_path, FACTS)
    host, nic = run.inventory, run.inventory.nics["eth0"]
    assert (host.cpu_hz, host.memory_bytes, host.cpus[1].socket) == (2.3e9, 2**36, 1)
    assert (nic.speed, nic.pci, nic.rps) == (25e9, "0000:3b:00.0", {0: [0, 1, 2, 5]})
    assert (host.pci[nic.pci].speed, host.pci[nic.pci].width) == (8, 4)
    assert (host.links["0/1"].capacity, host.dimms[0].size) == (4e9, 2**34)
    assert (host.settings["net.core.rmem_max"], host.hostname) == ("212992", "db1")
    assert (run.expected_bits_per_second, run.load.offered_bits_per_second) == (20e9, 1e9)
    assert (run.provenance, run.provenance_note) == ("reconstructed", "From a talk.")
    assert (run.labels, run.inputs[-1].format, run.warnings) == ({"site": "lab"}, "facts", [])


def test_facts_pasted_from_a_web_page(tmp_path):
    run = with_facts(tmp_path, '```toml\r\ncpu_count\u00a0= "16"\r\nos = "Linux"\r\n```\r\n')
    assert (run.inventory.cpu_count, run.inventory.os) == (16, "linux")


def test_json_facts_override_the_input(tmp_path):
    text = "Settings for eth0:\n\tSpeed: 1000Mb/s\n\tDuplex: Full\n"
    run = with_facts(tmp_path, json.dumps({"nics": {"eth0": {"speed": 1e10}}}), text)
    assert run.inventory.nics["eth0"].speed == 1e10


def test_a_folders_own_facts_give_the_time_and_name_the_interface(tmp_path):
    facts = "elapsed = 10\nnics.uplink.mtu = 9000\n"
    write(tmp_path, {"1": stats(0), "2": stats(10), "facts.toml": facts})
    assert ring_rates(load_inputs([tmp_path]), "uplink") == ("timed", [1000, 3000])
    assert ring_rates(load_inputs([tmp_path], elapsed=20), "uplink") == ("timed", [500, 1500])


def test_facts_cannot_make_a_simulation_recorded(tmp_path):
    run = with_facts(tmp_path, 'provenance = "recorded"', "# narrows: simulated\n" + transcript())
    assert run.provenance == "simulated"


def test_facts_about_an_absent_interface_get_a_warning(tmp_path):
    assert "describes eth9" in with_facts(tmp_path, "nics.eth9.mtu = 9000").warnings[0]


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ("nics.eth0.sped = 1e9", "nics.eth0.sped is not a known key. Did you mean speed?"),
        ("zzz = 1", "zzz is not a known key. Use hostname"),
        ("nics.eth0.speed = 10000", "cannot be 10000 bit/s"),
        ('nics.eth0.speed = "10 GHz"', "must be a number in bit/s"),
        ("nics.eth0.speed = nan", "must be a number"),
        ("nics.eth0.virtual = 1", "must be true or false"),
        ("cpu_count = 2.5", "must be a whole number"),
        ("cpu_count = true", "cpu_count"),
        ("cpus.first.socket = 0", "needs numbers such as 0-3,8"),
        ("cpus.0-999999999.socket = 0", "needs numbers"),
        ('os = "windows"', "Use linux, solaris, aix"),
        ("nics = 3", "must be a table"),
        ("elapsed = 0", "cannot be 0 s"),
        ("speed = ", "not valid TOML"),
        ("{,}", "not valid JSON"),
    ],
)
def test_wrong_facts_are_refused(tmp_path, facts, message):
    with pytest.raises(InputError) as caught:
        with_facts(tmp_path, facts)
    assert message in str(caught.value)
