"""PMUs that count only some events, and events that mean less than their names say."""

import json

import pytest

import narrows
from narrows.collectors.counters.host import read_host
from narrows.collectors.counters.plan import PIPELINE, make_plan
from narrows.collectors.counters.tables import generation_of
from narrows.model.run import Run
from narrows.parsers.capture.counters import read_counters
from support.counters import Tree, means, parsed
from support.hosts import diagnosed, everywhere, server
from support.memory import analysed, perf_paste
from support.places import FIXTURES

HARDWARE = FIXTURES / "hardware"


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """The Run from a generation's real plan, given each event's billions a second, or None."""

    def record(key, counts, **host):
        Tree(tmp_path, monkeypatch, key)
        host = read_host()._replace(**{"virtual": False, **host})
        planned = make_plan(host, generation_of(host)).counters
        chosen = [one.event for one in planned if one.job == PIPELINE]
        events = {
            f"e{n}": {"topic": one.topic, "role": one.role, "weight": one.weight, "instances": {}}
            for n, one in enumerate(chosen)
        }
        plan = {"stream": "s", "tool": "perf stat", "interval": 1, "summed": True, "events": events}
        values = [counts.get(one.name, 0) for one in chosen]
        cells = ["<not supported>" if one is None else f"{one * 1e9:.0f}" for one in values]
        rows = "".join(
            f"{second}.000000000;{cell};;e{n};1000000000;100.00;;\n"
            for second in (1, 2)
            for n, cell in enumerate(cells)
        )
        run = Run()
        stored = {"counters.plan": [(0.0, json.dumps(plan).encode())], "s": [(2.0, rows.encode())]}
        read_counters(stored, run)
        return run

    return record


def unmeasured(run):
    return " ".join(gap.what for gap in run.not_measured)


ICE_LAKE = {
    "TOPDOWN.SLOTS_P": 10,
    "TOPDOWN.BACKEND_BOUND_SLOTS": 7,
    "UOPS_RETIRED.SLOTS": 2,
    "IDQ_UOPS_NOT_DELIVERED.CORE": 0.8,
    "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE": 0.1,
    "CYCLE_ACTIVITY.STALLS_MEM_ANY": 0.02,
    "CYCLE_ACTIVITY.STALLS_TOTAL": 0.14,
    "EXE_ACTIVITY.BOUND_ON_STORES": 1.2,
    "EXE_ACTIVITY.1_PORTS_UTIL": 0.1,
    "EXE_ACTIVITY.2_PORTS_UTIL": 0.3,
}


@pytest.mark.parametrize(
    "counts",
    [
        {"TOPDOWN.SLOTS_P": 10},
        ICE_LAKE | {"TOPDOWN.BACKEND_BOUND_SLOTS": 0},
        ICE_LAKE | {"UOPS_RETIRED.SLOTS": None},
        ICE_LAKE | {"TOPDOWN.SLOTS_P": 2},
    ],
    ids=["slots alone", "one filtered", "one refused", "parts beyond the whole"],
)
def test_a_guest_that_counts_some_events_gets_no_split(recorded, counts):
    run = recorded("ice-lake", counts)
    assert "core.topdown" not in run.tables
    assert "top-down" in unmeasured(run)


def test_a_filtered_stall_event_costs_only_the_second_level(recorded):
    run = recorded("ice-lake", ICE_LAKE | {"EXE_ACTIVITY.BOUND_ON_STORES": 0})
    shares = means(run, "core.topdown")
    assert shares["back_end"] == pytest.approx(0.7)
    assert "memory" not in shares
    assert "second level" in unmeasured(run)


def test_zeros_in_a_paste_are_no_shares(tmp_path):
    counts = {"slots": 5e11, "topdown-retiring": 0, "topdown-fe-bound": 0, "topdown-be-bound": 0}
    result = analysed(tmp_path, perf_paste(counts, cpi=0.5))
    assert result.top_down is None
    assert "top-down was not measured" in " ".join(result.warnings)


def test_a_part_that_rounds_to_zero_is_believed_when_the_rest_adds_up():
    counts = {"slots": 100, "topdown-retiring": 10, "topdown-fe-bound": 0, "topdown-be-bound": 90}
    run = parsed(perf_paste({"topdown-bad-spec": 0} | {k: n * 1e9 for k, n in counts.items()}))
    assert means(run, "core.topdown")["back_end"] == pytest.approx(0.9)


def test_stores_are_waits_for_memory(recorded):
    shares = means(recorded("ice-lake", ICE_LAKE), "core.topdown")
    assert shares["memory"] == pytest.approx(0.7 * 1.22 / (0.14 + 1.2 + 0.1 + 0.2 * 0.3))


def test_a_skylake_guest_needs_no_event_of_both_threads(recorded):
    counts = {
        "CPU_CLK_UNHALTED.THREAD_P_ANY": None,
        "INT_MISC.RECOVERY_CYCLES_ANY": None,
        "CPU_CLK_UNHALTED.THREAD_P": 2,
        "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE": 0.005,
        "CPU_CLK_UNHALTED.REF_XCLK": 0.02,
        "UOPS_ISSUED.ANY": 2.3,
        "INT_MISC.RECOVERY_CYCLES": 0.05,
        "UOPS_RETIRED.RETIRE_SLOTS": 2,
        "IDQ_UOPS_NOT_DELIVERED.CORE": 0.5,
    }
    split = {"retiring": 0.4, "bad_speculation": 0.1, "front_end": 0.1, "back_end": 0.4}
    assert means(recorded("skylake", counts, virtual=True), "core.topdown") == pytest.approx(split)


def test_refused_events_of_both_threads_are_listed(recorded):
    counts = {"CPU_CLK_UNHALTED.THREAD_P_ANY": None, "UOPS_RETIRED.RETIRE_SLOTS": 2}
    assert "top-down" in unmeasured(recorded("skylake", counts))


@pytest.mark.parametrize(("fills", "kind"), [(100, "cpu"), (2e6, "interconnect")])
def test_waits_for_the_cache_are_not_taken_for_remote_memory(fills, kind):
    rates = {"cycles": 2e9, "instructions": 5e8, "stall_cycles": 1.3e9}
    rates |= {"local_dram": fills, "remote_dram": fills}
    series = {f"core.{name}": everywhere(rate) for name, rate in rates.items()}
    split = {"retiring": 0.2, "bad_speculation": 0.03, "front_end": 0.07, "back_end": 0.7}
    series["core.topdown"] = split | {"memory": 0.65}
    result = diagnosed(server(), series, cpu={"user": everywhere(0.98)})
    assert result.verdict.kind == kind
    if kind == "cpu":
        assert result.top_down.leading == "caches"
        assert "local-memory" not in {one.id for one in result.findings}


@pytest.mark.parametrize("order", [1, -1])
def test_latency_pairs_the_same_reads(order):
    counts = [
        ("unc_cha_tor_occupancy.ia_miss_drd_local", 1e7 * 180),
        ("unc_cha_tor_inserts.ia_miss_drd", 2e7),
        ("unc_cha_tor_inserts.ia_miss_drd_local", 1e7),
        ("unc_cha_tor_occupancy.ia_miss_drd", 2e7 * 290),
        ("clockticks", 2e9),
    ]
    run = parsed(perf_paste({f"uncore_cha_0/{name}/": rate for name, rate in counts[::order]}))
    assert means(run, "memory.latency") == {"0": pytest.approx(90e-9)}


@pytest.mark.parametrize("label", ["TopdownL1", "TopdownL1 (cpu_core)"])
def test_the_split_under_a_label(label):
    run = parsed((HARDWARE / "perf-stat-topdown-label.txt").read_text().replace("TopdownL1", label))
    assert means(run, "core.topdown")["back_end"] == pytest.approx(0.8)
    assert not run.warnings


def test_three_levels_with_shares_below_zero(tmp_path):
    split = analysed(tmp_path, (HARDWARE / "topdown-three-levels.txt").read_text()).top_down
    assert split.level2["back_end"]["memory"] == pytest.approx(0.734, abs=0.01)
    assert (split.leading, split.memory["dram"]) == ("dram", pytest.approx(0.47))


def test_a_second_bare_perf_stat_is_kept():
    run = parsed((HARDWARE / "two-bare-perf-stats.txt").read_text())
    assert run.frame("core.instructions").sum().sum() == 479_554_401_177 + 599_835_965_997
    assert any("2 separate runs" in warning for warning in run.warnings)


def test_symbols_that_mail_wrapped():
    spots = parsed((HARDWARE / "perf-top-wrapped.txt").read_text()).profile.hotspots
    assert (len(spots), spots[1].share) == (10, pytest.approx(0.3153))
    assert spots[1].symbol.startswith("bpf_prog_")


def test_turbostat_gives_clocks_and_idle_states_though_wrapped():
    run = narrows.load(HARDWARE / "turbostat-sleeping.txt")
    assert means(run, "idle.time")["C3/3"] == pytest.approx(0.4825)
    assert (run.inventory.cpu_hz, means(run, "cpu.temperature")) == (2.1e9, {"all": 42.5})


def test_old_turbostat():
    run = parsed(
        "cor CPU    %c0  GHz  TSC SMI    %c1    %c3    %c6\n"
        "         60.00 1.20 3.39   0   5.00   0.00  35.00\n"
        "  0   0  90.00 1.20 3.39   0  10.00   0.00   0.00\n"
        "  1   1  30.00 1.20 3.39   0   0.00   0.00  70.00\n"
    )
    assert means(run, "cpu.hz") == {"0": 1.2e9, "1": 1.2e9}
    assert means(run, "idle.time")["C6/1"] == pytest.approx(0.7)


def test_pcm_gives_idle_states_and_thermal_headroom():
    run = parsed(
        " Core (SKT) | UTIL | IPC  | CFREQ | TEMP\n"
        "   0    0     0.40   1.00    0.80     2\n"
        "   1    0     0.40   1.00    0.80     9\n"
        " C1 core residency: 10.00 %; C6 core residency: 50.00 %;\n"
    )
    assert means(run, "idle.time") == pytest.approx({"C1/all": 0.1, "C6/all": 0.5})
    assert means(run, "cpu.thermal_headroom") == {"all": 2}
