"""From a capture to a Run: values, long runs, several hosts, following, and bad content."""

import contextlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrows.collectors.journal import Journal
from narrows.collectors.kernel import socket_diagnosis
from narrows.collectors.series import Reading, Series, pack_cells, parsed
from narrows.model.capture.private_file import create_private
from narrows.model.capture.reader import CaptureReader
from narrows.model.capture.records import JSON, TEXT, Record, host_record
from narrows.model.capture.writer import CaptureWriter
from narrows.model.errors import InputError
from narrows.parsers.capture import Follower, builder, read_capture, store, texts
from narrows.parsers.capture.host_facts import read_inventory
from narrows.parsers.capture.hosts import run_from
from support.made_up_host import FRAME_BYTES, LINE_RATE, MadeUpHost
from support.recordings import STARTED, record_made_up, records_of, write_records

PACKETS = 0.995 * LINE_RATE / 8 / (FRAME_BYTES + 24)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    return record_made_up(folder / "run", MadeUpHost(folder / "host"), 16, labels={"k": "v"})


@pytest.mark.parametrize(
    ("metric", "instance", "expected"),
    [
        ("cpu.user", "3", 0.2),
        ("cpu.softirq", "0", 0.15),
        ("cpu.idle", "0", 0.55),
        ("cpu.scheduled", "1", 0.45),
        ("irq.count", "26/2", 8000),
        ("softirq.count", "NET_RX/1", 9000),
        ("softnet.processed", "2", 40_000),
        ("nic.rx_bytes", "eth0", PACKETS * FRAME_BYTES),
        ("ring.rx_packets", "eth0/1", PACKETS / 2),
        ("nic.counter", "eth0/ch1_poll", PACKETS / 20),
        ("flow.count", "all", 64),
        ("thread.cpu", "1001", 0.3),
        ("thread.user", "1001", 0.2),
        ("thread.wait", "1001", 0.006),
        ("thread.last_cpu", "1001", 1),
    ],
)
def test_rates(capture, metric, instance, expected):
    assert read_capture(capture).tables[metric].mean()[instance] == pytest.approx(expected, 0.005)


def test_the_inventory_joins_ring_interrupt_card_and_node(capture):
    run = read_capture(capture)
    irq, nic = run.inventory.irqs["27"], run.inventory.nics["eth1"]
    assert (irq.device, irq.ring, irq.affinity) == ("eth1", 1, [3])
    assert (nic.speed, nic.node, nic.virtual) == (LINE_RATE, 1, False)
    assert run.inventory.pci[run.inventory.pci[nic.pci].parent].role == "root-port"
    assert run.inventory.cpus[3].node == 1
    assert run.inventory.threads["1001"].name == "worker 1001"
    assert (run.provenance, run.started, run.labels) == ("simulated", STARTED, {"k": "v"})


def test_an_interrupt_that_moves_is_followed(tmp_path):
    host = MadeUpHost(tmp_path / "host")
    events = {3: lambda _: host.irq_cpu.put(0, 2)}
    counts = read_capture(record_made_up(tmp_path / "run", host, 5, events)).frame("irq.count")
    assert counts["24/0"].round(-1).tolist() == [8000, 8000, 8000, 0, 0]
    assert counts["24/2"].round(-1).tolist() == [0, 0, 0, 8000, 8000]


def test_a_very_short_last_interval_joins_the_one_before(tmp_path):
    run = read_capture(record_made_up(tmp_path / "run", MadeUpHost(tmp_path / "host"), 3.004))
    for metric in ("cpu.user", "ring.rx_packets", "thread.cpu"):
        assert run.tables[metric].seconds == pytest.approx([1, 1, 1.004])
    assert run.warnings == []


def test_scheduler_time_that_is_credited_late_is_handed_back(tmp_path):
    host = MadeUpHost(tmp_path / "host")
    host.put("/proc/timer_list", "  .nohz_mode      : 0")

    def credit(seconds):
        host.put("/proc/schedstat", f"version 15\ncpu0 0 0 0 0 0 0 {int(seconds * 1e9)} 0 0")

    credit(0)
    run = read_capture(record_made_up(tmp_path / "run", host, 4, {4: lambda _: credit(3.5)}))
    assert run.frame("cpu.scheduled")["0"].tolist() == pytest.approx([0.5, 1, 1, 1], abs=1e-3)


def test_a_long_run_is_averaged_to_fit_and_says_so(capture, monkeypatch):
    whole = read_capture(capture)
    monkeypatch.setattr(store, "MOST_CELLS", 1000)
    monkeypatch.setattr(builder, "_BATCH_ROWS", 80)
    merged = read_capture(capture)
    assert "averaged over 4 s" in merged.warnings[0]
    assert merged.tables["cpu.user"].seconds == pytest.approx([4] * 4)
    for metric in ("cpu.user", "nic.rx_bytes", "irq.count", "thread.cpu", "nic.counter"):
        assert np.allclose(merged.tables[metric].mean(), whole.tables[metric].mean(), rtol=1e-4)


@pytest.mark.parametrize("block", range(1, 8))
def test_any_one_block_can_be_lost(capture, tmp_path, block):
    data = bytearray(capture.read_bytes())
    data[data.index(b"%08d.gz" % block) + 520] ^= 0xFF
    (tmp_path / "run").write_bytes(data)
    run = read_capture(tmp_path / "run")
    assert len(run.warnings) == 1
    assert "damaged" in run.warnings[0]
    assert len(run.frame("ring.rx_packets")) >= 12
    assert run.frame("nic.rx_packets")["eth0"].max() == pytest.approx(PACKETS, rel=1e-3)
    assert (run.inventory.nics["eth0"].speed, run.started) == (LINE_RATE, STARTED)
    assert run.inventory.threads["1000"].name == "worker 1000"


def test_a_capture_with_no_sample_is_explained(capture, tmp_path):
    data = capture.read_bytes()
    (tmp_path / "run").write_bytes(data[: data.index(b"00000002.gz")])
    with pytest.raises(InputError, match="no whole sample"):
        read_capture(tmp_path / "run")


def test_other_hosts_are_put_on_the_first_ones_timeline(capture, tmp_path):
    records = records_of(capture)
    peer = [record._replace(host=1) for record in records if record.at < 9]
    introduction = host_record(1, "client", 2.5, "client dropped out.")
    run = read_capture(write_records(tmp_path / "run", [introduction, *records, *peer]))
    (client,) = run.peers
    assert (client.host, client.started, client.warnings) == (
        "client",
        STARTED,
        ["client dropped out."],
    )
    assert tuple(client.span) == pytest.approx((2.5, 10.5))
    assert tuple(run.span) == pytest.approx((0, 16), abs=1e-6)


def test_a_follower_keeps_only_the_last_seconds(capture):
    follower, data = Follower("live", keep_seconds=5), capture.read_bytes()
    sampled = [follower.feed(data[start : start + 700]) for start in range(0, len(data), 700)]
    run = follower.run()
    assert sum(sampled) == 4
    assert run.tables["cpu.user"].ends.round().tolist()[-5:] == [12, 13, 14, 15, 16]
    assert len(run.frame("cpu.user")) <= 6
    assert run.inventory.threads["1000"].name == "worker 1000"


ODD_VALUES = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        2**70,
        1e308,
        1e-320,
        float("nan"),
        "",
        "x/y",
        "\ud800",
        "0-99999999",
        [],
        [[]],
        {},
    ]
)


def spoil(value, draw):
    if isinstance(value, dict | list) and value and draw(st.integers(0, 5)):
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value[key] = spoil(value[key], draw)
        return value
    return draw(ODD_VALUES)


@settings(max_examples=60)
@given(data=st.data())
def test_records_with_sound_checksums_and_wrong_content_never_crash(capture, data):
    records = [record for record in records_of(capture) if record.at < 5 or record.at > 15.5]
    records = list(dict.fromkeys(records))
    for place in data.draw(
        st.lists(st.integers(0, len(records) - 1), min_size=1, max_size=8, unique=True)
    ):
        record = records[place]
        if record.kind == JSON:
            content = json.dumps(spoil(record.value(), data.draw)).encode()
        else:
            start, junk = (
                data.draw(st.integers(0, 90)),
                data.draw(st.binary(min_size=1, max_size=8)),
            )
            content = record.data[:start] + junk + record.data[start + len(junk) :]
        records[place] = record._replace(data=content)
    with contextlib.suppress(InputError):
        for table in run_from(CaptureReader("run"), records).tables.values():
            values = table.values.to_numpy()
            assert not (np.isinf(values) | (values < 0)).any()
            assert (np.diff(table.ends) > 0).all()


def test_too_much_counter_text_costs_only_its_own_end(capture, tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "MOST_BYTES", 10)
    added = [Record(TEXT, "counters.unknown", float(at), b"123456\n") for at in range(1, 9)]
    run = read_capture(write_records(tmp_path / "run", [*records_of(capture), *added]))
    assert run.warnings == ["Hardware counters after 3 s do not fit in memory."]
    assert len(run.frame("cpu.user")) == 16


def test_a_cpu_with_an_impossible_number_is_left_out_of_the_inventory():
    irqs = {"24": {"name": "eth0-0", "affinity": [-1]}}
    inventory = read_inventory({"cpus": {"-1": {}, "0": {}, "9" * 18: {}}, "irqs": irqs})
    assert (list(inventory.cpus), inventory.irqs["24"].affinity) == ([0], [])


def test_the_counter_tools_series_are_as_simulated_as_their_capture(capture, tmp_path):
    reads = [Record(TEXT, "counters.scheduler", at, b"0 %d 1\n" % at) for at in (1.0, 6.0)]
    run = read_capture(write_records(tmp_path / "run", [*records_of(capture), *reads]))
    assert "cpu.migrations" in run.tables
    assert {table.provenance for table in run.tables.values()} == {"simulated"}


def test_connections_that_come_and_go_at_every_sample_leave_the_lasting_one(tmp_path):
    fields = [*socket_diagnosis.BUFFER_FIELDS, "mss", "cwnd_segments", "sent_bytes"]
    with CaptureWriter(create_private(tmp_path / "run"), "simulated") as writer:
        journal, series = Journal(writer), Series("tcp", parsed, socket_diagnosis.LEVEL_FIELDS)
        for second in range(1, 1200):
            keys = [0, *range(second * 31, second * 31 + 31)]
            cells = pack_cells([1000 * second] * (32 * len(fields)))
            series.add(second, second, Reading(keys, fields, cells))
        series.drain(journal)
    sent = read_capture(tmp_path / "run").frame("flow.sent_bytes")
    assert (len(sent), set(sent["0"])) == (1198, {1000})


def test_a_bad_measurement_costs_only_its_own_record(capture, tmp_path):
    def stalls(start, seconds):
        mark = {"sign": "rival", "pid": 8, "start": start, "end": start + 1, "seconds": seconds}
        processes = {"8": {"name": "\U0001f680 caf\udcc3 \\udcc3"}}  # cut inside a character
        value = {"watched": [start, start + 1], "marks": [mark], "processes": processes}
        return Record(JSON, "stalls", start, json.dumps(value).encode())

    added = [stalls(1, 0.5), stalls(3, "long"), stalls(5, float("nan")), stalls(7, 0.25)]
    run = read_capture(write_records(tmp_path / "run", [*records_of(capture), *added]))
    assert [mark.seconds for mark in run.stalls.marks] == [0.5, 0.25]
    assert run.stalls.watched == [(1, 2), (7, 8)]
    assert run.stalls.processes["8"].name == "\U0001f680 caf? \\udcc3"
    assert "Some of the capture's stalls records could not be used." in run.warnings
