"""Setting the bulk of a long output aside, and reading it by columns, changes no figure."""

import io
import re
from io import BytesIO
from itertools import islice

import numpy as np
import pandas as pd
import pytest

import narrows
from benchmarks.long_outputs import TOOLS, Tool, write
from benchmarks.long_outputs.writing import rounds_in
from narrows.parsers.formats import document
from narrows.parsers.formats.stacks import MOST_STACKS
from narrows.parsers.text import folding
from narrows.parsers.text.cells import Cells
from narrows.parsers.transcript import undressing
from support.ingest import figures


@pytest.mark.parametrize("name", TOOLS)
def test_a_long_output_gives_what_its_whole_text_gives(name, tmp_path, monkeypatch):
    write(TOOLS[name], path := tmp_path / "long.txt", 140_000)
    whole = narrows.load(path)
    monkeypatch.setattr(folding, "LONG", 1000)
    monkeypatch.setattr(folding, "_STRETCH", 20_000)
    monkeypatch.setattr(folding, "_SHORTEST_STRETCH", 20_000)
    monkeypatch.setattr(folding, "unfolded", None)  # reading it all again is right, but slow
    folded = narrows.load(path)
    assert whole.tables or whole.load or whole.profile.hotspots
    assert (folded.tables.keys(), folded.profile) == (whole.tables.keys(), whole.profile)
    assert folded.load == whole.load
    for metric in whole.tables:
        pd.testing.assert_frame_equal(folded.frame(metric), whole.frame(metric))


DATE = "{day:s} {clock:s}\n"


def looped(path, rounds, *outputs, typed=""):
    """Each output is a simulated tool's name, or else text."""
    parts = (TOOLS[one].round.removeprefix(DATE) if one in TOOLS else one for one in outputs)
    prompt = f"$ while true; do date '+%F %T'; {typed}; sleep 1; done\n" if typed else ""
    write(Tool(DATE + "".join(parts), prompt), path, 800_000)
    text = path.read_text()
    dates = [one.start() for one in re.finditer(r"(?m)^2026-", text)]
    path.write_text(text[: dates[rounds]] if rounds else text)
    return narrows.load(path), rounds or len(dates)


@pytest.mark.parametrize("rounds", [3, 7, 50, None])
@pytest.mark.parametrize(
    "outputs",
    [
        ("uptime", "/proc/net/dev", "pressure", "/proc/meminfo"),
        ("== /proc/meminfo ==\n", "/proc/meminfo", "--- ss -s ---\n", "ss -s", "/proc/net/dev"),
        ("/proc/softirqs", "/proc/diskstats", "softnet_stat", "/proc/meminfo", "/proc/net/dev"),
    ],
)
def test_each_tool_of_a_loop_has_every_round_and_its_time(outputs, rounds, tmp_path):
    run, rounds = looped(tmp_path / "loop.txt", rounds, *outputs)
    for metric in ("nic.rx_packets", "ram.available"):
        assert (run.tables[metric].basis, len(run.frame(metric))) == ("timed", rounds - 1)
    assert ("disk.reads" in run.tables) == ("/proc/diskstats" in outputs)


@pytest.mark.parametrize("rounds", [3, 7, 50, None])
def test_no_tool_of_a_loop_takes_the_lines_of_another(rounds, tmp_path):
    counters = "NIC statistics:\n     rx_packets: {t}%s\n     tx_packets: {t}\n"
    outputs = counters % "00", counters % "000", "ss -s"
    typed = "ethtool -S eth0; ethtool -S eth1; ss -s"
    run, _ = looped(tmp_path / "loop.txt", rounds, *outputs, typed=typed)
    assert run.frame("nic.rx_packets").mean().to_dict() == {"eth0": 100, "eth1": 1000}
    assert "nic.counter" not in run.tables


@pytest.mark.parametrize("rounds", [3, 7, 50, None])
def test_vmstat_in_a_loop_starts_each_round_with_the_means_since_boot(rounds, tmp_path):
    heading = "".join(TOOLS["vmstat"].round.splitlines(keepends=True)[:2])
    row = " 1  0      0 8000000  41200 900000    0    0     0     0 100 100 %d  0 %d  0  0\n"
    run, _ = looped(tmp_path / "loop.txt", rounds, heading, row % (2, 98), row % (90, 10), "free")
    assert run.frame("cpu.user").to_numpy() == pytest.approx(0.9)


@pytest.mark.parametrize("rounds", [5, None])
def test_the_sockets_of_a_loop_are_counted_round_by_round(rounds, tmp_path):
    run, _ = looped(tmp_path / "loop.txt", rounds, "ss -tan")
    assert set(run.frame("sockets.count")["time-wait"]) == {50}


@pytest.mark.parametrize("rounds", [3, 7, None])
@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(
    ("tool", "command", "metric"),
    [
        ("cpu.stat", "cat cpu.stat", "cgroup.cpu"),
        ("uptime", "uptime", "cpu.load_average"),
        ("conntrack -S", "conntrack -S", "conntrack.failures"),
        ("kubectl top", "kubectl top nodes", "node.use"),
        ("mountstats", "cat /proc/self/mountstats", "mount.retransmits"),
    ],
)
def test_a_loop_of_any_length_is_one_timed_output(tool, command, metric, typed, rounds, tmp_path):
    run, rounds = looped(tmp_path / "loop.txt", rounds, tool, typed=command * typed)
    assert (run.tables[metric].basis, len(run.frame(metric))) == ("timed", rounds - 1)
    assert len(run.inputs) == 1
    assert not any("Left out" in warning for warning in run.warnings)


@pytest.mark.parametrize("rounds", [3, 7, None])
def test_a_torn_row_in_the_middle_of_a_loop_is_named(rounds, tmp_path):
    _, rounds = looped(path := tmp_path / "loop.txt", rounds, "/proc/interrupts")
    lines = path.read_text().splitlines(keepends=True)
    at = len(lines) // rounds * (rounds // 2) + 9
    lines[at] = lines[at][:5] + lines[at][38:]
    path.write_text("".join(lines))
    (warning,) = (one for one in narrows.load(path).warnings if one.startswith("Left out"))
    assert " ".join(lines[at].split()[:3]) in warning


@pytest.mark.parametrize("rounds", [3, 100])
def test_a_dated_loop_of_cpu_stat_gives_a_rate_for_each_round(rounds, tmp_path):
    (path := tmp_path / "loop.txt").write_text(
        "".join(
            f"{1_772_500_000 + 10 * n}\nusage_usec {5_000_000 * n}\nuser_usec {n}\n"
            f"system_usec {n}\nnr_periods {100 * n}\nnr_throttled {n}\nthrottled_usec {n}\n"
            for n in range(1, rounds + 1)
        )
    )
    used = narrows.load(path).frame("cgroup.cpu")
    assert used.to_numpy().ravel() == pytest.approx([0.5] * (rounds - 1))


def test_very_many_stacks_keep_each_functions_share(tmp_path):
    random = np.random.default_rng(1)
    leaves = random.choice(5, 4 * MOST_STACKS, p=[0.6, 0.2, 0.1, 0.05, 0.05])
    weights = random.integers(1, 100, len(leaves))
    pairs = enumerate(zip(leaves, weights, strict=True))
    text = "".join(f"main;step{n};leaf{leaf} {weight}\n" for n, (leaf, weight) in pairs)
    (tmp_path / "stacks.txt").write_text(text)
    spots = narrows.load(tmp_path / "stacks.txt").profile.hotspots
    shares = [sum(one.share for one in spots if one.symbol == f"leaf{n}") for n in range(5)]
    assert len(spots) <= MOST_STACKS
    assert shares == pytest.approx(np.bincount(leaves, weights) / weights.sum(), abs=0.015)


def test_a_long_id_is_one_instance_in_all_stretches():
    cells = Cells([b"1234567 1\n7654321 2\n", b"7654321 3\n1234567 4\n"])
    of_row, firsts = cells.numbered(cells.at(np.arange(4), 0))
    assert (of_row.tolist(), firsts.tolist()) == ([0, 1, 1, 0], [0, 1])


def test_lines_that_differ_in_times_figures_and_trailing_commas_have_one_shape():
    first = b"2026/03/03 10:00:01.250,gpu,123456.5,,\n,,\n"
    cells = Cells([first, b"2026/03/03 10:59:02.750,gpu,7\n11:00:00,cpu,8\n"], ",")
    assert (cells.shapes.tolist(), cells.counts.tolist()) == ([0, 0, 1], [3, 3, 3])
    assert cells.figures(cells.at(np.arange(3), 2)).tolist() == [123456.5, 7, 8]


def test_words_stay_one_spelling_where_long_figures_are_not_searched_for_repeats():
    pieces = [f"a,{n}00001.5,{n}00002,7\nb,{n}00003,{n}00004,,\n".encode() for n in (1, 2, 3)]
    cells, lines = Cells(pieces, ","), np.arange(6)
    assert cells.shapes.tolist() == [0, 1] * 3
    assert cells.figures(cells.at(lines, 1))[-2:].tolist() == [300001.5, 300003]
    assert cells.words(cells.at(lines, 3)) == ["7", ""] * 3


def test_a_warning_does_not_have_a_long_output_read_again(tmp_path, monkeypatch):
    write(TOOLS["iperf 2 CSV"], path := tmp_path / "long.txt", 300_000)
    calls, unfolded = [], document.unfolded
    monkeypatch.setattr(document, "unfolded", lambda *own: calls.append(own) or unfolded(*own))
    assert narrows.load(path).warnings
    assert len(calls) == 1


DRESSINGS = {
    "ts": lambda text, clock: f"Mar 03 {clock} {text}".encode(),
    "ts with fractions": lambda text, clock: f"2026-03-03 {clock}.{len(text):06} {text}".encode(),
    "a session log": lambda text, clock: f"[2026-03-03 {clock}] {text}".encode(),
    "colours": lambda text, _: re.sub(r"\d+\.\d+", "\x1b[34;1m\\g<0>\x1b[0m", text).encode(),
}


def rounds_of(name, count):
    return list(islice(rounds_in(TOOLS[name].round.removeprefix(DATE)), count))


@pytest.mark.parametrize("rounds", [4, 200])
@pytest.mark.parametrize("dressing", DRESSINGS)
@pytest.mark.parametrize("name", ["mpstat", "top", "perf stat"])
def test_what_stands_on_every_line_changes_no_figure(name, dressing, rounds, tmp_path, monkeypatch):
    text = TOOLS[name].heading + "".join(rounds_of(name, rounds // (1 + (name != "mpstat"))))
    lines = (DRESSINGS[dressing](line, "01:06:41") for line in text.splitlines(keepends=True))
    (tmp_path / "dressed.txt").write_bytes(b"".join(lines))
    (tmp_path / "plain.txt").write_text(text)
    monkeypatch.setattr(folding, "unfolded", None)
    dressed, plain = (narrows.load(tmp_path / one) for one in ("dressed.txt", "plain.txt"))
    assert figures(dressed) == figures(plain)


@pytest.mark.parametrize("rounds", [4, 59])
@pytest.mark.parametrize("dressing", ["ts", "ts with fractions"])
def test_the_stamps_of_ts_time_a_loop_even_where_a_second_ends_in_a_round(
    dressing, rounds, tmp_path
):
    with (path := tmp_path / "loop.txt").open("wb") as file:
        for n in range(rounds):
            rows = [f"     rx{ring}_packets: {1000 * n}\n" for ring in range(200)]
            for at, line in enumerate(["NIC statistics:\n", *rows]):
                file.write(DRESSINGS[dressing](line, f"10:{n:02}:{at > 99:02}"))
    rates = narrows.load(path).frame("ring.rx_packets")
    assert rates.shape == (rounds - 1, 200)
    assert rates.to_numpy() == pytest.approx(1000 / 60)


def test_a_long_sampler_keeps_every_time_that_ts_gave_it():
    lines = [TOOLS["AIX mpstat"].heading, *rounds_of("AIX mpstat", 60)]
    text = b"".join(
        DRESSINGS["ts"](line, f"10:00:{max(n - 1, 0):02}")
        for n, own in enumerate(lines)
        for line in own.splitlines(keepends=True)
    )
    plain = undressing.undressed(BytesIO(text), len(text))[0].read()
    assert set(map(int, re.findall(rb"(?m)^10:00:(\d\d)$", plain))) == set(range(60))


@pytest.mark.parametrize("name", ["mpstat", "sar", "pidstat"])
def test_a_tools_own_times_are_told_from_stamps_without_reading_it(name, monkeypatch):
    file = BytesIO(text := (TOOLS[name].heading + "".join(rounds_of(name, 9))).encode())
    monkeypatch.setattr(undressing, "readings_of", None)
    assert undressing.undressed(file, len(text))[0] is file


@pytest.mark.parametrize(("name", "early"), [("memtier", 0), ("redis-benchmark", 1)])
def test_progress_lines_that_overwrite_each_other_are_all_read(name, early, tmp_path):
    text = "".join(rounds_of(name, 4000))
    rates = re.findall(r"(?:rps=|ops, +)([\d.]+)", text)[early:]
    (path := tmp_path / "load.txt").write_bytes(
        (text + TOOLS[name].ending).replace("@", "4000").encode()
    )
    assert narrows.load(path).frame("load.operations")["all"].tolist() == list(map(float, rates))


@pytest.mark.parametrize("rounds", [3, 2000])
@pytest.mark.parametrize("dated", ["", "$ date\nTue Mar  3 12:00:00 UTC 2026\n"])
def test_a_loop_without_dates_is_one_output_that_its_sleep_times(dated, rounds, tmp_path):
    def counters(n):
        """A ring joins halfway."""
        rings = range(8 + (2 * n > rounds))
        return "NIC statistics:\n" + "".join(f"     rx{at}_packets: {500 * n}\n" for at in rings)

    typed = f"{dated}$ while true; do ethtool -S eth0; sleep 5; done\n"
    (path := tmp_path / "loop.txt").write_text(typed + "".join(map(counters, range(rounds))))
    run = narrows.load(path)
    assert run.frame("ring.rx_packets")["eth0/0"].tolist() == [100] * (rounds - 1)
    assert "worked out from the commands" in run.warnings[0]
    assert narrows.load(path, elapsed=rounds - 1).frame("ring.rx_packets").iat[0, 0] == 500


def test_a_listing_in_a_loop_without_dates_is_not_added_up(tmp_path):
    typed = "$ while true; do ss -tan; sleep 5; done\n"
    (path := tmp_path / "loop.txt").write_text(typed + "".join(rounds_of("ss -tan", 4)))
    assert set(narrows.load(path).frame("sockets.count")["time-wait"]) == {50}


@pytest.mark.parametrize("rounds", [700, 1500])
def test_a_long_output_that_mail_wrapped_is_joined(rounds, tmp_path):
    screen = (
        "Core CPU Avg_MHz Busy% Bzy_MHz TSC_MHz IRQ SMI POLL C1 C1E C3 C6 POLL%\n"
        "C1% C1E% C3% C6% CPU%c1 CPU%c3 CPU%c6 CoreTmp\n"
        "3 3 962 51.72 1860 2100 11850 0 32 54 188 9780 0 0.00 0.08 0.14 48.27\n"
        "0.00 28.48 19.80 0.00 42\n"
    )
    (path := tmp_path / "long.txt").write_text(screen * rounds)
    run = narrows.load(path)
    assert run.frame("cpu.temperature")["all"].tolist() == [42] * rounds
    assert run.warnings == []


def test_a_new_line_late_in_a_long_output_keeps_little_around_it_in_sight():
    rows = b"".join(b"%d 1.5 2.5\n" % number for number in range(40_000))
    text = rows + b"a remark\n" + rows
    kept, aside = folding.fold(io.BytesIO(text), len(text), lambda _: 1)
    assert b"a remark\n" in kept
    assert len(kept) < 10_000
    assert b"".join(folding.unfolded(kept.decode(), aside)) == text
