import pytest

from narrows.parsers.merge import merge_readings
from support.linux import read, read_text, text_of, totals

RINGS = "".join(f"     rx_queue_{ring}_packets: {100 + ring}\n" for ring in range(3))


def port(name):
    return read(f"simulated/{name}.txt", device="ens1f0").inventory.nics["ens1f0"]


def test_speed_is_the_ports_own_and_not_its_partners():
    assert (port("ethtool").speed, port("ethtool").max_speed) == (10e9, 25e9)


@pytest.mark.parametrize("speed", ["Unknown!", "65535Mb/s", "4294967295Mb/s"])
def test_an_unknown_speed_is_none(speed):
    text = text_of("simulated/ethtool.txt").replace("10000Mb/s", speed)
    assert read_text(text).inventory.nics["ens1f0"].speed is None


def test_settings():
    assert port("ethtool-g").ring_sizes == {"rx": 512, "tx": 1024}
    assert port("ethtool-g").max_ring_sizes == {"rx": 8192, "tx": 4096}
    assert port("ethtool-a").pause == {"autoneg": True, "rx": True, "tx": False}
    assert port("ethtool-x").rss_table == [0, 1] * 64
    assert port("ethtool-n").rss_fields == {"udp4": "sd", "tcp4": "sdfn"}
    assert port("ethtool-c").coalescing == {
        "adaptive-rx": 1,
        "adaptive-tx": 0,
        "rx-usecs": 50,
        "rx-frames": 128,
        "tx-usecs": 16,
        "rx-frames-low": 4,
    }


def test_a_real_veth():
    names = ("ethtool", "ethtool-i", "ethtool-k", "ethtool-l")
    run = merge_readings([read(f"recorded/{name}.txt", device="lab0") for name in names])
    nic = run.inventory.nics["lab0"]
    assert (nic.driver, nic.virtual, nic.pci) == ("veth", True, None)
    assert nic.channels == {"rx": 1, "tx": 1}
    assert nic.features["tcp-segmentation-offload"]
    assert "large-receive-offload" in nic.fixed_features


def test_several_ports_in_one_file():
    text = text_of("simulated/ethtool-g.txt")
    nics = read_text(text + text.replace("ens1f0", "ens2").replace("512", "256")).inventory.nics
    assert {name: nic.ring_sizes["rx"] for name, nic in nics.items()} == {
        "ens1f0": 512,
        "ens2": 256,
    }


def test_part_of_an_indirection_table_is_not_the_table():
    text = "".join(text_of("simulated/ethtool-x.txt").splitlines(keepends=True)[:4])
    assert read_text(text).inventory.nics["ens1f0"].rss_table == []


def test_statistics():
    reading = read("simulated/ethtool-S-mlx5.txt", device="e")
    assert totals(reading, "ring.rx_packets") == {"e/0": 1000, "e/1": 2000}
    assert totals(reading, "nic.rx_drops") == {"e": 211}
    assert totals(reading, "nic.rx_paused_time") == {"e": 0.25}
    assert totals(reading, "nic.counter") == {"e/rx_prio0_packets": 3211}


def test_the_driver_of_the_same_port_decides_what_a_drop_means():
    reading = read_text("NIC statistics:\n rx_dropped: 4\n", device="e", driver="ice")
    assert totals(reading, "nic.rx_ring_drops") == {"e": 4}


@pytest.mark.parametrize("title", ["NIC statistics:\n", ""])
def test_a_loop_with_dates_gives_rates(title):
    later = RINGS.replace(": 1", ": 11")
    text = f"2026-03-03 10:00:00\n{title}{RINGS}2026-03-03 10:00:10\n{title}{later}"
    run = merge_readings([read_text(text, device="e")])
    assert run.tables["nic.rx_packets"].mean().to_dict() == {"e": 300}


@pytest.mark.parametrize("missing", [2, 8, 20])
def test_a_cut_list_gives_no_short_total(missing):
    reading = read_text(f"NIC statistics:\n{RINGS}"[:-missing], device="e")
    assert totals(reading, "ring.rx_packets") == {"e/0": 100, "e/1": 101}
    assert totals(reading, "nic.rx_packets") == {}
