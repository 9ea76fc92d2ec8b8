"""Every row of fixtures/pastes/EXPECTED.tsv, held to its whole right answer."""

import csv
import re

import pytest

import narrows
from support.pastes import screen
from support.places import FIXTURES

PASTES = FIXTURES / "pastes"
with (PASTES / "EXPECTED.tsv").open(encoding="utf-8") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
ANSWERS = {}


def answers(*names):
    def register(check):
        ANSWERS.update(dict.fromkeys(names, check))
        return check

    return register


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_the_right_answer(row):
    result = narrows.diagnose(PASTES / row["file"])
    recorded = row["origin"].startswith("recorded")
    assert result.run.provenance == ("recorded" if recorded else "reconstructed")
    ANSWERS[row["file"].removesuffix(".txt")](result)


def near(value):
    return pytest.approx(value, rel=0.01)


def mean(result, metric):
    return result.run.tables[metric].mean()


def asked(result):
    return "\n".join(result.ask_for)


def asks_about_the_network(result):
    return bool(re.search(r"ethtool|/proc/net|/proc/interrupts", asked(result)))


def judged(result):
    return result.verdict.kind, result.verdict.confidence


@answers("one-top-screen")
def _(result):
    assert judged(result) == ("irq-cpu", "low")
    assert re.search(r"ksoftirqd/0.{0,60}93%|93%.{0,60}ksoftirqd/0", screen(result))


@answers("lock-not-named")
def _(result):
    assert result.verdict.kind == "lock"
    assert "mutex_spin_on_owner (18%)" in screen(result)
    assert "nf_ct_iterate_cleanup (23%)" in screen(result)
    assert "SO_REUSEPORT" not in str(narrows.to_json(result))


@answers("mpstat-wrapped-by-mail")
def _(result):
    assert result.verdict.kind == "irq-cpu"
    assert len(result.verdict.subject.cpus) == (mean(result, "cpu.softirq") > 0.99).sum() == 16


@answers("two-runs-in-one-paste")
def _(result):
    moved = [
        next(one.used for one in run.resources if one.kind == "memory" and one.subject.socket == 0)
        for run in result.runs
    ]
    assert moved == near([47.3e9, 52.5e9])
    assert all("dmidecode" in run.ask_for[0] for run in result.runs)


@answers("two-runs-in-a-folder")
def _(result):
    fast, slow = result.runs
    assert [fast.work.rate, slow.work.rate] == near([6.64e6, 1.66e6])
    hottest = slow.run.profile.hotspots[0]
    assert (slow.verdict.kind, hottest.symbol, hottest.share) == ("lock", "osq_lock", near(0.83))
    assert "osq_lock" in screen(slow)
    assert "osq_lock" not in screen(fast)


@answers("deep-disk-queue")
def _(result):
    assert (result.verdict.kind, result.runs) == ("disk", [])
    assert (result.work.rate, result.work.unit) == (501.81, "transaction/s")
    assert "64 requests in flight" in screen(result)
    assert mean(result, "cpu.iowait")["all"] == pytest.approx(0.66, abs=0.03)


@answers("generator-and-router")
def _(result):
    assert (result.verdict.kind, result.verdict.host) == ("irq-cpu", "router1")
    assert [host.verdict.host for host in result.hosts] == ["gen1", "router1"]
    assert "no sign of a limit" in screen(result)
    assert result.next is None or result.next.host != "gen1"


@answers("wrk-connect-errors")
def _(result):
    assert (result.verdict.kind, result.work.rate) == ("connections", near(20260))
    assert re.search(r"6,980 of 8,000.*1,024", screen(result))


@answers("listen-overflow")
def _(result):
    assert result.verdict.kind == "connections"
    assert re.search(r"221 .* 11 against a limit of 10", screen(result))


@answers("iostat-one-block")
def _(result):
    assert "disk" not in {run.verdict.kind for run in result.runs}
    assert {run.run.tables["disk.reads"].basis for run in result.runs} == {"timed"}
    assert sorted(mean(run, "disk.reads").max() for run in result.runs) == near([4380, 13526])


@answers("busy-disk-empty-queue")
def _(result):
    assert result.verdict.kind != "disk"
    assert [mean(result, f"disk.{name}").max() for name in ("busy", "queue")] == near([1, 0.43])


@answers("rdma-behind-x8")
def _(result):
    assert (result.work.rate, result.run.load.direction) == (near(98e9), "both")
    finding = result.findings[0]
    assert finding.id == "pcie-downgraded"
    assert re.search(r"x8.*x16", finding.measured)


@answers("top-reclaim-no-swap")
def _(result):
    assert result.verdict.kind == "memory-capacity"
    assert result.run.inventory.memory_bytes == near(88364 * 2**20)
    assert re.search(r"549 MiB.*kswapd.* 99%", screen(result))


@answers("sysbench-spinning")
def _(result):
    assert (result.work.rate, result.work.unit) == (3462.61, "transaction/s")
    assert "21% in log_write_up_to" in screen(result)
    assert "mpstat" in asked(result)
    assert "cpu.stat" in asked(result)


@answers("perf-stat-backend-bound")
def _(result):
    assert result.efficiency.cpi == near(21.9)
    assert "84% back-end bound" in screen(result)
    assert not asks_about_the_network(result)


@answers("interrupts-all-on-cpu0")
def _(result):
    assert any(one.since_boot and "CPU 0" in one.measured for one in result.findings)
    assert "CPU 0" in screen(result)


@answers("pod-throttled")
def _(result):
    shares = mean(result, "cgroup.throttled_periods") / mean(result, "cgroup.periods")
    assert sorted(shares.round(2)) == [0.41, 0.55]
    assert "55%" in screen(result)
    assert judged(result) == ("cpu-quota", "low") or "cpu.stat" in asked(result)
    assert (result.warnings, asks_about_the_network(result)) == ([], False)


@answers("pgbench-alone")
def _(result):
    assert (result.verdict.kind, result.work.rate) == ("unknown", near(47.7))
    assert "iostat" in asked(result)
    assert "mpstat" in asked(result)


@answers("wrk2-rate-met")
def _(result):
    assert [run.verdict.kind for run in result.runs] == ["none", "none"]
    assert [run.work.offered for run in result.runs] == [2000, 4000]
    assert [run.work.rate for run in result.runs] == near([2000, 4000])


@answers("udp-probe")
def _(result):
    assert (result.verdict.kind, result.run.load, result.runs) == ("ring-imbalance", None, [])
    assert "1.05 Mbit/s" in result.warnings[0]


@answers(
    "lossy-before",
    "mpstat-after",
    "speed-changed",
    "prompt-watch",
    "prompt-for-multiline",
    "prompt-docker",
    "prompt-prose",
)
def _(result):
    assert (result.verdict.kind, result.work.rate, result.runs) == ("pcie", near(12.9e9), [])
    assert result.run.inventory.nics["ens1f0"].speed == 25e9


@answers("mpstat-P0-3")
def _(result):
    assert result.verdict.confidence == "low"
    assert "4 of 24 CPUs were seen" in screen(result)
    assert not {"cpu", "thread", "irq-cpu"} & {one.kind for one in result.ruled_out}


@answers("ethtool-tail")
def _(result):
    assert (result.verdict.kind, result.work.rate) == ("unknown", None)
    assert "only some of ens1f0's rings" in result.warnings[0]


@answers("two-nics-no-prompt", "one-function-lspci")
def _(result):
    assert (result.verdict.kind, result.work.rate) == ("pcie", near(11.9e9))
    assert result.verdict.subject.nics == ("eth2", "eth3")


@answers("bridge-sar")
def _(result):
    assert result.work.rate == near(500e6)


@answers("bond-vlan-sar")
def _(result):
    assert result.work.rate == near(8e9)


@answers("early-date")
def _(result):
    assert result.work.rate == near(933e6)


@answers("sadf-header-spaces.csv")
def _(result):
    assert (result.verdict.kind, len(narrows.tidy(result.run)), result.warnings) == (
        "irq-cpu",
        204,
        [],
    )


@answers("mpstat-zone-wrapped")
def _(result):
    assert (result.verdict.kind, mean(result, "cpu.softirq")["3"]) == ("unknown", near(0.51))


@answers("two-iperf3-in-turn")
def _(result):
    assert [run.work.rate for run in result.runs] == [44.1e6, 45.2e6]


@answers("ethtool-rates")
def _(result):
    assert (result.verdict.kind, result.work.rate) == ("unknown", near(7.32e6))
    assert re.search(r"page cache 91%.*0.01\d*% of its packets, too few", screen(result))


@answers("array-and-members")
def _(result):
    assert result.throughput.value == near(104.7 * 2**20 * 8)


@answers("ps-row-without-heading")
def _(result):
    assert result.verdict.kind != "disk"
    assert "bcache-register at 88% of one CPU" in screen(result)


@answers("vmstat-and-free")
def _(result):
    assert result.verdict.kind == "memory-capacity"
    assert re.search(r"thrashes.*1.57 GiB.*4.3 MB/s was read back from swap", screen(result))


@answers("vmstat-repeats-heading")
def _(result):
    assert (result.runs, len(result.run.frame("cpu.idle"))) == ([], 69)


@answers("vegeta")
def _(result):
    assert (result.work.rate, result.work.offered, result.work.failed) == (near(1018), 6000, 0)
    assert re.search(r"did not keep its rate.*1,018.*6,000.*29 in flight", screen(result))


@answers("wrk-body-ends-at-close")
def _(result):
    assert (result.verdict.kind, result.work.rate, result.work.failed) == ("unknown", 5256.89, 0)


@answers("wrk-late-answers")
def _(result):
    assert (result.work.rate, result.work.failed) == (7.98, 0)
    assert result.work.latency["mean"] == near(1.25)
    assert "40 of 40 answers came later" in screen(result)


@answers("ab-closed-unanswered")
def _(result):
    assert (result.verdict.kind, result.work.failed) == ("errors", 0.5)


@answers("hey-long-flags")
def _(result):
    assert (result.work.in_flight, result.work.offered) == (8, 160)


@answers("sysbench-fileio")
def _(result):
    assert (result.work.rate, result.work.unit) == (near(10557), "IO/s")


def test_two_counts_without_their_title_are_two_runs():
    result = narrows.diagnose(FIXTURES / "hardware" / "two-bare-perf-stats.txt")
    assert [run.efficiency.cpi for run in result.runs] == near([1.33, 1.04])


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("perf-top-wrapped.txt", r"44% in i40e_clean_rx_irq.*32% in bpf_prog"),
        ("topdown-three-levels.txt", r"73% of their issue slots.*47%, was to DRAM.*data-locality"),
    ],
)
def test_rows_after_an_odd_one_reach_the_screen(name, answer):
    assert re.search(answer, screen(narrows.diagnose(FIXTURES / "hardware" / name)))
