"""From stored records to a Run."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.collectors.counters.dimms import Dimms
from narrows.model.capture.records import TEXT, Record
from narrows.model.run import Run
from narrows.parsers.capture import counters_perf, read_capture, texts
from narrows.parsers.capture.counters import read_counters
from support.counters import COUNTERS, Memory, Tree, means
from support.runs import steady_run

CHANNEL, LINK = {"0": "0/0"}, {"0": "0/0", "1": "1/0"}
# Each event's role, instances, count in a second, and share of the time.
EVENTS = [
    ("cycles", {}, 2e9, 100),
    ("kernel_cycles", {}, 2.1e9, 60),
    ("dram_reads", CHANNEL, 2e8, 100),
    ("dram_writes", CHANNEL, 1e8, 100),
    ("dram_clock", CHANNEL, 2.4e9, 50),
    ("qpi_data", LINK, 1.2e9, 100),
    ("qpi_other", LINK, 0.3e9, 100),
    ("qpi_clock", LINK, 2e9, 100),
]


def records(ends=(1, 2, 2.5), start=0.3):
    """perf's clock begins `start` seconds into the run, and the recorder polls each second."""
    events = {
        f"e{number}": {"topic": role, "role": role, "instances": instances}
        for number, (role, instances, _, _) in enumerate(EVENTS)
    }
    plan = {"stream": "s", "tool": "perf stat", "interval": 1, "events": events}
    plan |= {"sockets": {"0": 0, "1": 1}, "far_ends": {}}
    rows = []
    for before, end in zip((0, *ends), ends, strict=False):
        text = "".join(
            f"{end:16.9f};CPU{cpu};{rate * (end - before):.0f};;e{number};"
            f"{(end - before) * share * 1e7:.0f};{share}.00;;\n"
            for number, (_, instances, rate, share) in enumerate(EVENTS)
            for cpu in instances or "01"
        )
        rows.append((end + start if end == ends[-1] else end + 1.0, text.encode()))
    return {"counters.plan": [(0.0, json.dumps(plan).encode())], "s": rows}


def read(stored):
    run = Run()
    read_counters(stored, run)
    return run


def test_counts_become_rates_utilizations_and_inventory():
    run = read(records())
    assert means(run, "core.cycles") == means(run, "core.kernel_cycles") == {"0": 2e9, "1": 2e9}
    assert run.tables["core.cycles"].coverage == 1
    assert run.tables["core.kernel_cycles"].coverage == pytest.approx(0.6)
    assert means(run, "link.data_bytes")["1/0"] == pytest.approx(9.6e9)
    assert means(run, "link.utilization")["0/0"] == pytest.approx(0.75)
    link = run.inventory.links["0/0"]
    assert (link.type, link.far_socket, link.capacity) == ("QPI", 1, pytest.approx(16e9))
    assert means(run, "memory.utilization") == {"0/0": pytest.approx(0.5)}
    assert run.inventory.memory_speed == 4800
    assert not run.warnings


def test_rows_are_placed_on_the_runs_clock():
    assert read(records()).tables["core.cycles"].ends == pytest.approx([1.3, 2.3, 2.8])


def test_a_lost_block_makes_no_dip():
    stored = records(ends=(1, 2, 3, 4, 5, 5.5))
    del stored["s"][2]
    run = read(stored)
    assert np.allclose(run.frame("core.kernel_cycles"), 2e9)
    assert np.allclose(run.frame("memory.utilization"), 0.5)


def test_an_interval_split_between_batches_is_joined(monkeypatch):
    monkeypatch.setattr(counters_perf, "_BATCH_BYTES", 200)
    stored = records()
    stored["s"] = [(at, line) for at, data in stored["s"] for line in data.splitlines(True)]
    assert read(stored).frame("link.utilization").equals(read(records()).frame("link.utilization"))


def test_a_long_run_is_thinned_evenly_and_keeps_its_rates(monkeypatch):
    stored, kept = records(ends=range(1, 1001)), texts.Texts("run")
    monkeypatch.setattr(texts, "MOST_BYTES", 400 * len(stored["s"][0][1]))
    for at, data in stored["s"]:
        kept.add(Record(TEXT, "counters.perf.core", at, data))
    cycles = read({**stored, "s": kept.streams["counters.perf.core"]}).frame("core.kernel_cycles")
    assert np.allclose(cycles, 2e9)
    assert sorted({end // 120 for end in cycles.index + 1}) == [0, 4, 8]
    assert "for 2 minutes in every 8" in next(kept.warnings())


def test_a_count_that_was_not_taken_is_a_gap():
    stored = records()
    at, data = stored["s"][1]
    stored["s"][1] = at, data.replace(b"CPU0;300000000;;e6", b"CPU0;<not counted>;;e6")
    assert read(stored).frame("link.total_bytes")["0/0"].isna().tolist() == [False, True, False]


@given(st.sampled_from(["s", "counters.plan"]), st.integers(0, 900), st.binary(max_size=6))
def test_damaged_records_never_raise(stream, position, junk):
    stored = records()
    at, data = stored[stream][0]
    stored[stream][0] = at, data[:position] + junk + data[position + 3 :]
    assert all(len(table.seconds) == len(table.values) for table in read(stored).tables.values())


def test_the_arm_guest_counted_its_emulated_gigahertz():
    run = read_capture(COUNTERS / "arm-guest.narrows")
    for metric in ("core.cycles", "core.instructions"):
        assert means(run, metric) == pytest.approx({"0": 1e9, "1": 1e9}, rel=0.001)
    assert 0.5e9 < means(run, "core.kernel_cycles")["1"] < 0.95e9  # dd ran there
    assert means(run, "event.count") == pytest.approx({"inst_retired/socket0": 2e9}, rel=0.01)


def test_switches_by_cpu_are_spread_over_the_hosts_finer_samples():
    run = steady_run({"cpu.context_switches": {"all": [10, 20, 30, 40]}}, seconds=4)
    reads = [(0, b"0 0 0 1 0 0\n"), (2, b"0 20 2 1 10 0\n"), (3, b"0 50 2 1 10 4\n")]
    read_counters({"counters.scheduler": reads}, run)
    switches = run.frame("cpu.context_switches")
    assert switches["all"].tolist() == [10, 20, 30, 40]
    assert switches["0"].tolist() == pytest.approx([10, 10, 30, np.nan], nan_ok=True)
    assert means(run, "cpu.migrations")["all"] == pytest.approx(2)


def profile(text, seconds):
    plan = {"stream": "p", "tool": "perf record", "samples_per_second": 100}
    return read({"counters.plan": [(0.0, json.dumps(plan).encode())], "p": [(seconds, text)]})


def test_a_profile_keeps_callers_and_counts_unsampled_time_as_idle():
    stack = b"spin;_raw_spin_lock;sch_direct_xmit"
    text = b"50 %s\n25 [user]\n25 %s\n" % (stack, stack)
    spin, user = profile(text, 1.1).profile.hotspots
    assert (spin.share, spin.callers) == (0.75, ("_raw_spin_lock", "sch_direct_xmit"))
    assert (user.share, user.kernel) == (0.25, False)
    assert profile(text, 4).profile.hotspots[0].share == 0.1875


def test_a_profile_without_symbols_is_not_measured():
    run = profile(b"90 [unknown];[unknown]\n10 [user]\n", 1)
    assert run.profile is None
    assert "kptr_restrict" in run.not_measured[0].how


def memory_device(locator, mebibytes, kind=0x1A):
    fields = bytearray(0x28)
    fields[:2] = 17, len(fields)
    struct.pack_into("<H", fields, 0x0C, min(mebibytes, 0x7FFF))
    struct.pack_into("<BBBHHBBxxBIH", fields, 0x10, 1, 2, kind, 0, 3200, 0, 3, 2, mebibytes, 2933)
    return bytes(fields) + locator.encode() + b"\0NODE 1\0SERIAL123\0\0"


def dimms_of(tree, **files):
    for name, content in files.items():
        tree.put(name, content)
    sink = Memory()
    Dimms().start(sink)
    assert b"SERIAL" not in b"".join(data for _, data in sink.records["counters.dimms"])
    return sink.run().inventory.dimms


def test_dimms_from_smbios(tmp_path, monkeypatch):
    slots = [("CPU1_DIMM_A1", 65536), ("CPU1_DIMM_B1", 0), ("CPU2_DIMM_A1", 16384)]
    table = b"\x00\x04\x00\x00\0\0" + b"".join(memory_device(*slot) for slot in slots) + b"\x11\x28"
    dimms = dimms_of(Tree(tmp_path, monkeypatch, "zen2"), **{"firmware/dmi/tables/DMI": table})
    assert [(one.socket, one.channel, one.size >> 30) for one in dimms] == [
        (0, "A", 64),
        (0, "B", 0),
        (1, "A", 16),
    ]
    assert (dimms[0].type, dimms[0].ranks, dimms[0].speed, dimms[0].configured_speed) == (
        "DDR4",
        2,
        3200,
        2933,
    )


def test_dimms_from_edac_when_smbios_is_a_hypervisors(tmp_path, monkeypatch):
    folder = "devices/system/edac/mc/mc3/dimm0"
    files = {
        "firmware/dmi/tables/DMI": memory_device("DIMM 0", 4096, kind=7),
        f"{folder}/dimm_label": "CPU_SrcID#1_MC#1_Chan#2_DIMM#0",
        f"{folder}/size": 32768,
        f"{folder}/dimm_mem_type": "Registered-DDR4",
    }
    (dimm,) = dimms_of(Tree(tmp_path, monkeypatch, "zen2"), **files)
    assert (dimm.socket, dimm.channel, dimm.size >> 30, dimm.type) == (1, "1.2", 32, "DDR4")
