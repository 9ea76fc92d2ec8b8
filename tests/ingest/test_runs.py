"""Several runs in one input: where they part, and how they are shown."""

import json

import pytest

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.registry import formats_of
from support import places
from support.ingest import date, load_text, ring_rates, stats, write
from support.pastes import (
    COOL,
    FAST,
    HOT,
    SLOW,
    cpus,
    diagnosed,
    disks,
    fio,
    gigabits,
    iperf,
    profile,
    softirqs,
    top,
    traffic,
    wrk,
)


def names(result):
    return [one.run.name for one in result.runs]


def typed(rate, counters):
    return f"$ iperf3 -c 10.0.0.2\n{iperf(rate)}$ mpstat -P ALL 5 2\n{counters}"


TWO_RUNS = {
    "folders": (
        {"a/iperf.txt": iperf(3), "a/cpu.txt": HOT, "b/iperf.txt": iperf(9), "b/cpu.txt": COOL},
        ["a", "b"],
    ),
    "names": (
        {
            "iperf-1q.txt": iperf(3),
            "mpstat-1q.txt": HOT,
            "iperf-8q.txt": iperf(9),
            "mpstat-8q.txt": COOL,
        },
        ["1q", "8q"],
    ),
    "numbers": (
        {"iperf1.log": iperf(3), "mpstat1.log": HOT, "iperf2x.log": iperf(9), "mpstat2x.log": COOL},
        None,
    ),
    "one unnamed": (
        {
            "iperf.txt": iperf(3),
            "mpstat.txt": HOT,
            "iperf_rss.txt": iperf(9),
            "mpstat_rss.txt": COOL,
        },
        None,
    ),
    "a folder for each tool": (
        {"net/old.txt": iperf(3), "cpu/old.txt": HOT, "net/rss.txt": iperf(9), "cpu/rss.txt": COOL},
        ["old", "rss"],
    ),
    "before and after": ({"before.txt": SLOW, "after.txt": FAST}, ["before", "after"]),
    "titles": (f"Kernel 5.4:\n\n{SLOW}\nKernel 6.1:\n\n{FAST}", ["Kernel 5.4", "Kernel 6.1"]),
    "headings": (f"### Stock\n```\n{SLOW}```\n### Patched\n```\n{FAST}```\n", ["Stock", "Patched"]),
    "another order": (f"Run 1\n{iperf(3)}{HOT}\nRun 2\n{COOL}{iperf(9)}", ["Run 1", "Run 2"]),
    "no word between": (SLOW + FAST, None),
    "counters first": (HOT + iperf(3) + COOL + iperf(9), None),
    "prompts": (typed(3, HOT) + typed(9, COOL), None),
    "a comment": (
        f"$ # one queue\n{typed(3, HOT)}$ # eight queues\n{typed(9, COOL)}",
        ["one queue", "eight queues"],
    ),
    "an echo": (
        "".join(
            f'$ echo "== {name} =="\n== {name} ==\n{run}'
            for name, run in (("old", typed(3, HOT)), ("new", typed(9, COOL)))
        ),
        ["old", "new"],
    ),
    "grouped by tool": (
        iperf(3) + iperf(9) + traffic(3.1) + HOT + traffic(9.3, at=120) + COOL,
        None,
    ),
    "two machines": (
        {"a.txt": iperf(3) + cpus(100, host="old"), "b.txt": iperf(9) + cpus(40, host="new")},
        ["a", "b"],
    ),
}


@pytest.mark.parametrize("layout", TWO_RUNS)
def test_each_rate_stands_beside_its_own_counters(tmp_path, layout):
    content, expected = TWO_RUNS[layout]
    result = diagnosed(tmp_path, content)
    assert (gigabits(result), softirqs(result)) == ([3, 9], [1, 0.4])
    assert expected in (None, names(result))
    assert len(set(names(result))) == 2
    assert (result.verdict.kind, result.work.rate) == ("irq-cpu", 3e9)


@pytest.mark.parametrize("joint", ["", "\n", "\nAnd on the array:\n\n"])
def test_each_rate_stands_beside_its_own_profile(tmp_path, joint):
    result = diagnosed(
        tmp_path, fio(900) + profile("copy_page") + joint + fio(200) + profile("osq_lock")
    )
    found = [(one.work.rate, one.run.profile.hotspots[0].symbol) for one in result.runs]
    assert found == [(9e5, "copy_page"), (2e5, "osq_lock")]


@pytest.mark.parametrize(
    "text",
    [
        f"Idle:\n{top(4)}\nUnder load:\n{top(96, 50)}",
        f"$ top\n{top(4)}$ top\n{top(96, 50)}",
        f"The good host\n```\n{disks(0.2)}```\nand the bad one\n```\n{disks(60)}```\n",
        HOT + COOL,
    ],
)
def test_two_looks_that_differ_are_not_averaged(tmp_path, text):
    assert len(diagnosed(tmp_path, text).runs) == 2


ONE_RUN = {
    "one tool twice": f"$ mpstat -P ALL 5 2\n{HOT}$ mpstat -P ALL 5 2\n{cpus(99, at=30)}",
    "a loop": "$ while true; do mpstat -P ALL 5 2; done\n" + HOT + cpus(100, at=10),
    "tools in turn": f"$ sar -n DEV 5 2\n{traffic(3)}$ mpstat -P ALL 5 2\n{cpus(100, at=40)}",
    "a rotated log": {
        "mpstat.log.1": HOT,
        "mpstat.log": cpus(100, at=20),
        "mpstat.log.0": cpus(100, at=10),
    },
    "titles for each tool": f"CPU:\n{HOT}\nNetwork:\n{traffic(3)}\nClient:\n{iperf(3)}",
    "both ends of a transfer": {
        "client.txt": iperf(3),
        "server.txt": iperf(3, server=True),
        "cpu.txt": HOT,
    },
    "a folder for each tool": {"cpu/mpstat.txt": HOT, "net/sar.txt": traffic(3)},
    "snapshots around it": f"Before:\n{date(0)}{stats(0)}\nDuring:\n{HOT}"
    f"\nAfter:\n{date(10)}{stats(10)}",
}


@pytest.mark.parametrize("layout", ONE_RUN)
def test_one_run_is_not_split(tmp_path, layout):
    result = diagnosed(tmp_path, ONE_RUN[layout])
    assert result.runs == []
    assert result.verdict.kind == ("ring-imbalance" if "snapshots" in layout else "irq-cpu")


@pytest.mark.parametrize(
    "path", sorted((places.FIXTURES / "loads").glob("*.txt")), ids=lambda path: path.stem
)
def test_a_tools_own_words_are_no_titles(tmp_path, path):
    document = Document(path.name, path.read_text())
    loads = [load for one in formats_of(document) for load in one.parse(document).loads]
    run = load_text(tmp_path, f"This is what I get:\n\n{document.text}")
    assert len(run.runs or [run]) == max(sum(load.protocol != "memory" for load in loads), 1)
    assert not [text for text in run.warnings if text.startswith(("Left out", "Skipped"))]


def test_tools_pasted_together_stay_together(tmp_path):
    text = f"Host A:\n{fio(900)}{disks(1)}\nHost B:\n{fio(100)}{disks(60)}"
    runs = [one.run for one in diagnosed(tmp_path, text).runs]
    found = [(run.load.operations_per_second, run.frame("disk.queue").max().max()) for run in runs]
    assert found == [(9e5, 1), (1e5, 60)]


def test_different_tools_hours_apart_are_two_runs(tmp_path):
    result = diagnosed(tmp_path, {"cpu.txt": HOT, "net.txt": traffic(9, at=7777)})
    assert (gigabits(result), softirqs(result)) == ([None, 9], [1, None])


def test_counters_that_fit_either_run_are_given_to_neither(tmp_path):
    result = diagnosed(tmp_path, {"iperf-a.txt": iperf(3), "iperf-b.txt": iperf(9), "cpu.txt": HOT})
    assert sorted(zip(gigabits(result), softirqs(result), strict=True), key=str) == [
        (3, None),
        (9, None),
        (None, 1),
    ]
    assert "which one of the runs" in result.warnings[0]


def test_settings_hold_for_every_run_until_they_are_changed(tmp_path):
    def channels(count):
        counts = "RX: 0\nTX: 0\nOther: 0\nCombined: {}\n"
        return (
            "$ ethtool -l eth0\nChannel parameters for eth0:\n"
            f"Pre-set maximums:\n{counts.format(8)}"
            f"Current hardware settings:\n{counts.format(count)}"
        )

    first = "$ ethtool eth0\nSettings for eth0:\n\tSpeed: 10000Mb/s\n" + channels(1) + typed(3, HOT)
    change = "$ sudo ethtool -L eth0 combined 8\n"
    for read_again, count in (("", None), (channels(8), 8)):
        result = diagnosed(tmp_path, first + change + read_again + typed(9, COOL))
        nics = [one.run.inventory.nics["eth0"] for one in result.runs]
        assert [(nic.speed, nic.channels.get("combined")) for nic in nics] == [
            (1e10, 1),
            (1e10, count),
        ]
        (contrast,) = result.contrasts
        assert (contrast.change, contrast.ratio) == ("ethtool -L eth0 combined 8", 3)


def test_runs_are_compared_only_where_they_differ_in_one_thing(tmp_path):
    text = wrk(1000, 10) + wrk(4000, 100) + "$ sysctl -w a.b=1\n$ ulimit -n 9000\n" + wrk(5000, 500)
    result = diagnosed(tmp_path, text)
    assert [one.work.rate for one in result.runs] == [1000, 4000, 5000]
    assert [(one.change, one.ratio) for one in result.contrasts] == [("streams from 10 to 100", 4)]


def snapshot(second):
    return f"$ date; ethtool -S eth0\n{date(second)}{stats(second)}"


@pytest.mark.parametrize("between", [snapshot(10), snapshot(10) + snapshot(100)])
def test_each_run_gets_the_snapshots_around_it(tmp_path, between):
    first, second = (f"$ wrk -c{n} http://10.0.0.2/\n{wrk(4000, n)}" for n in (10, 20))
    end = 20 if between == snapshot(10) else 110
    result = diagnosed(tmp_path, snapshot(0) + first + between + second + snapshot(end))
    assert [(ring_rates(one.run), one.run.span) for one in result.runs] == [
        (("timed", [1000, 3000]), (0, 10))
    ] * 2
    assert names(result) == ["-c10", "-c20"]


@pytest.mark.parametrize(
    "form", ["{run}/eth0-{end}.txt", "eth0_{run}_{end}.txt", "{run}/{second}.txt"]
)
def test_pairs_of_snapshots_in_files(tmp_path, form):
    files = {
        form.format(run=run, end=end, second=second): date(second) + stats(second)
        for run, start in (("old", 0), ("rss", 100))
        for end, second in (("before", start), ("after", start + 10))
    }
    result = diagnosed(tmp_path, files)
    assert [one.run.span for one in result.runs] == [(0, 10)] * 2


def test_snapshots_on_either_side_of_a_change(tmp_path):
    text = snapshot(0) + snapshot(10) + "$ ethtool -K eth0 gro on\n" + snapshot(60) + snapshot(70)
    assert [one.run.span for one in diagnosed(tmp_path, text).runs] == [(0, 10)] * 2


def test_the_same_settings_in_each_runs_folder_are_each_runs(tmp_path):
    link = "Settings for eth0:\n\tSpeed: 10000Mb/s\n"
    result = diagnosed(tmp_path, {"a/run": SLOW, "a/link": link, "b/run": FAST, "b/link": link})
    assert [one.run.inventory.nics["eth0"].speed for one in result.runs] == [1e10, 1e10]


def test_a_tool_that_a_script_starts_every_minute_is_one_series(tmp_path):
    result = diagnosed(tmp_path, "".join(cpus(100 * (n > 3), at=60 * n) for n in range(9)))
    assert (result.runs, len(result.run.frame("cpu.idle"))) == ([], 18)


def test_facts_in_a_runs_folder_are_that_runs(tmp_path):
    files = {"a/run.txt": SLOW, "b/run.txt": FAST, "facts.toml": 'cpu_hz = "2 GHz"'}
    result = diagnosed(tmp_path, {**files, "b/facts.toml": 'cpu_hz = "3 GHz"'})
    assert [one.run.inventory.cpu_hz for one in result.runs] == [2e9, 3e9]


def test_the_commands_show_every_run_and_take_one(tmp_path):
    folder = write(tmp_path / "in", {"[red]a.txt": SLOW, "b.txt": FAST})
    lines = places.narrows("analyze", folder).stdout.splitlines()
    assert lines[0] == "The input holds 2 runs."
    assert lines[2].split()[:5] == ["1", "[red]a", "3", "Gbit/s", "irq-cpu"]
    whole = json.loads(places.in_process("analyze", folder, "--json").stdout)
    assert [(run["name"], run["work"]["rate"]) for run in whole["runs"]] == [
        ("[red]a", 3e9),
        ("b", 9e9),
    ]
    one = json.loads(places.in_process("analyze", folder, "--json", "--run", "2").stdout)
    assert (one["runs"], one["verdict"]) == ([], whole["runs"][1]["verdict"])
    refused = places.in_process("analyze", folder, "--run", "c")
    assert (refused.returncode, "1: [red]a; 2: b" in refused.stderr) == (2, True)
