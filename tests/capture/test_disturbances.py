"""Whatever happens to the host during a run becomes a gap and a warning, never a spike."""

import numpy as np
import pytest

import narrows
from narrows.parsers.capture import read_capture
from support.made_up_host import FRAME_BYTES, LINE_RATE, MadeUpHost
from support.recordings import record_made_up

PACKETS = 0.995 * LINE_RATE / 8 / (FRAME_BYTES + 24)
BOTH_PORTS_BITS = (0.995 + 0.6) * LINE_RATE


@pytest.fixture
def host(tmp_path):
    return MadeUpHost(tmp_path / "host")


@pytest.fixture
def disturbed(tmp_path, host):
    """Records 12 s, and checks that the full NIC has no spike and is still the verdict."""

    def run(events, **options):
        path = record_made_up(tmp_path / "run", host, 12, events, **options)
        found = read_capture(path)
        assert np.nanmax(found.frame("nic.rx_packets")) == pytest.approx(PACKETS, rel=0.01)
        assert np.nanmax(found.frame("cpu.user")) < 0.25
        diagnosis = narrows.diagnose(path)
        assert diagnosis.verdict.kind == "line-rate"
        assert diagnosis.throughput.value < BOTH_PORTS_BITS
        return found

    return run


def gaps(run, metric, instance):
    column = run.frame(metric)[instance]
    return [round(end) for end in column.index[column.isna()]]


def warned(run, words):
    return any(words in warning for warning in run.warnings)


def test_a_calm_run_has_nothing_to_report(disturbed):
    run = disturbed({})
    assert (run.warnings, run.changes, run.not_measured) == ([], [], [])


def test_a_reset_counter(disturbed, host):
    def reset(_):
        host.nics["eth0"].link[:] = 0
        host.nics["eth0"].set_rings(2)

    run = disturbed({5: reset})
    assert gaps(run, "nic.rx_bytes", "eth0") == gaps(run, "ring.rx_bytes", "eth0/1") == [5]
    assert gaps(run, "nic.rx_bytes", "eth1") == []
    assert len(run.warnings) == 1
    assert warned(run, "reset or wrapped (nic.rx_bytes eth0")


def test_a_32_bit_counter_that_wraps(disturbed, host):
    host.softnet[1] = 2**32 - 100_000
    host.publish()
    run = disturbed({})
    assert gaps(run, "softnet.processed", "1") == [3]
    assert run.frame("softnet.processed")["1"].max() == pytest.approx(40_000, rel=1e-3)
    assert warned(run, "softnet.processed 1")


@pytest.mark.parametrize("leap", [10**11 * 5, 2**62])
def test_a_counter_that_leaps_past_the_wire(disturbed, host, leap):
    def jump(_):
        host.nics["eth0"].link[0] += leap
        host.nics["eth0"].show()

    run = disturbed({5: jump})
    assert gaps(run, "nic.rx_bytes", "eth0") == [5]
    assert warned(run, "leapt")


def test_a_long_wait_for_a_cpu_is_put_where_it_was_spent(disturbed, host):
    def gets_a_cpu(_):
        host.long_waits[1001] = 3_500_000_000

    run = disturbed({8: gets_a_cpu})
    waits = run.frame("thread.wait")["1001"].rename(round)
    assert waits.loc[4:9].tolist() == pytest.approx([0, 0.5, 1, 1, 1, 0], abs=0.03)
    assert not warned(run, "leapt")


def test_steal_time_that_leaps(disturbed, host):
    def migrate(_):
        host.ticks[2, 7] += 10**9

    run = disturbed({5: migrate})
    assert gaps(run, "cpu.steal", "2") == [5]
    assert run.frame("cpu.steal").max().max() == 0


def test_a_renamed_interface(disturbed, host):
    run = disturbed({5: lambda _: host.nics.update(wan=host.nics.pop("eth1"))})
    assert gaps(run, "nic.rx_bytes", "eth1") == [5, 6, 7, 8, 9, 10, 11, 12]
    assert gaps(run, "nic.rx_bytes", "wan") == [1, 2, 3, 4, 5]
    assert run.tables["ring.rx_bytes"].mean()["wan/0"] > 0
    assert run.changes == ["interface eth1 went away", "interface wan appeared"]
    assert warned(run, "eth1, wan was added, renamed or removed")


def test_a_name_that_passes_to_a_busier_interface(disturbed, host):
    def shuffle(_):
        host.nics.update(old=host.nics.pop("eth1"))
        host.nics.update(eth1=host.nics.pop("eth0"))

    assert gaps(disturbed({12: shuffle}), "nic.rx_packets", "eth1") == [12]


def test_a_removed_interface(disturbed, host):
    run = disturbed({9: lambda _: host.nics.pop("eth1")})
    assert gaps(run, "nic.rx_bytes", "eth1") == [9, 10, 11, 12]
    assert gaps(run, "ring.rx_bytes", "eth1/0") == [9, 10, 11, 12]
    assert gaps(run, "nic.rx_bytes", "eth0") == []


def test_more_rings(disturbed, host):
    run = disturbed({5: lambda _: host.nics["eth0"].set_rings(4)})
    rings = run.frame("ring.rx_packets")
    assert gaps(run, "ring.rx_packets", "eth0/0") == [5]
    assert gaps(run, "ring.rx_packets", "eth0/3") == [1, 2, 3, 4, 5]
    assert rings["eth0/0"].iloc[[0, -1]].tolist() == pytest.approx([PACKETS / 2, PACKETS / 4], 1e-3)


def test_a_cpu_that_goes_offline_and_returns(disturbed, host):
    run = disturbed({4: lambda _: host.online.remove(1), 8: lambda _: host.online.insert(1, 1)})
    for metric in ("cpu.idle", "cpu.scheduled", "softnet.processed"):
        assert gaps(run, metric, "1") == [4, 5, 6, 7, 8]
        assert gaps(run, metric, "2") == []
    assert warned(run, "CPU 1 was offline")


@pytest.mark.parametrize("step", [3600, -3600])
def test_a_step_of_the_wall_clock(disturbed, step):
    run = disturbed({5: lambda script: setattr(script, "wall_step", step)})
    assert run.span.seconds == pytest.approx(12)
    assert warned(run, f"stepped by {step:+}.0 s")


def test_a_paused_recorder(disturbed):
    run = disturbed({3: lambda script: script.pass_time(4)})
    assert run.tables["nic.rx_bytes"].seconds.round().tolist() == [1, 1, 5, 1, 1, 1, 1, 1]
    assert warned(run, "paused or starved for 4.0 s")
    assert warned(run, "4 were skipped")


def test_a_pause_between_a_read_and_its_time_stamp(disturbed, host):
    def pause_after_next_read(script):
        def reread(path):
            del host.reread
            data = host.reread(path)
            script.pass_time(3)
            return data

        host.reread = reread

    disturbed({3: pause_after_next_read})


def test_a_card_that_reports_once_a_second_is_smoothed(tmp_path):
    host = MadeUpHost(tmp_path / "host")
    nic = host.nics["eth0"]
    nic.driver, nic.stale = "bnxt_en", True
    events = dict.fromkeys((1, 2, 3), lambda _: nic.show())
    run = read_capture(record_made_up(tmp_path / "run", host, 3, events, interval=0.25))
    assert run.frame("nic.rx_packets")["eth0"].tolist() == pytest.approx([PACKETS] * 12, rel=1e-3)


def test_a_source_that_is_missing_is_listed_with_its_cure(tmp_path, host):
    (tmp_path / "host/proc/pressure/io").unlink()
    run = read_capture(record_made_up(tmp_path / "run", host, 3))
    ((what, how),) = [(lack.what, lack.how) for lack in run.not_measured]
    assert what == "Pressure stalls"
    assert "psi=1" in how
    assert "pressure.cpu" not in run.tables
    assert len(run.frame("cpu.user")) == 3


def test_a_file_in_an_unknown_form_costs_only_its_own_series(tmp_path, host):
    host.put("/proc/net/snmp", "Tcp: CurrEstab\nTcp: many")
    run = read_capture(record_made_up(tmp_path / "run", host, 3))
    assert [lack.what for lack in run.not_measured] == ["Some protocols counters"]
    assert len(run.frame("cpu.user")) == 3
