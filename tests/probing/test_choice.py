"""Which experiments are chosen, and how often chance alone shows an effect."""

import random
from dataclasses import replace
from types import SimpleNamespace

import narrows
from narrows.analyzers.studies.probing.choice import choose
from narrows.analyzers.studies.probing.effects import effect_of
from narrows.model.inventory import Cpu
from narrows.probing import series
from support.places import FIXTURES


def baseline(name):
    return narrows.diagnose(replace(narrows.load(FIXTURES / "probe" / name), probe=None))


def test_a_job_on_every_cpu_is_confined_and_has_neighbours_only_in_its_pauses():
    plan = choose(baseline("false-sharing"), [0, 1])
    assert [one.kind for one in plan.possible] == ["cpus", "cache", "pause"]
    assert (plan.possible[1].program, plan.refilled_from) == ("counters", [0, 1])
    assert (plan.fewer_cpus, plan.neighbours, plan.metered) == ([0], [], [])


def test_neighbours_take_every_other_whole_core():
    found, cpus = baseline("stride"), list(range(16))
    found.run.inventory.cpus = {number: Cpu(socket=0, core=number % 8) for number in cpus}
    for thread in found.run.inventory.threads.values():
        thread.affinity = cpus
    plan = choose(found, cpus)
    assert (plan.neighbours, plan.witness) == ([1, 3, 5, 7], 0)


def test_neighbours_keep_off_the_core_of_a_pinned_thread():
    found = baseline("stride")
    for thread in found.run.inventory.threads.values():
        thread.affinity = [1]
    plan = choose(found, [0, 1])
    assert (plan.neighbours, plan.witness, plan.refilled_from) == ([0], 1, [1])


def test_the_cache_is_not_filled_in_pauses_that_other_programs_work_through():
    found = baseline("stride")
    found.programs.append(replace(found.programs[0], id="program:other", name="other", cpu=0.5))
    plan = choose(found, list(range(4)))
    assert not plan.refilled_from
    assert [one.program for one in plan.possible if one.kind == "cache"] == [None]


def test_a_chain_is_measured_in_slices():
    plan = choose(baseline("chain"), [0, 1])
    assert [hop.callee for hop in plan.metered] == ["program:front"]
    assert [one.spares for one in plan.possible if one.spares] == ["front", "front"]


def test_tiers_that_share_cpus_are_not_paused_for_a_prediction():
    found = baseline("chain")
    next(one for one in found.programs if one.name == "wrk").cpu = 0.4
    (unmade,) = (one for one in choose(found, [0, 1]).experiments if one.spares)
    assert "share CPUs" in unmade.skipped


def runs_made(monkeypatch, seed, seconds, budget):
    """The kinds of the runs of a probe of false sharing, on a clock that only they advance."""
    found, clock, kinds = baseline("false-sharing"), [0.0], []
    usual = found.run.load_window.seconds

    def run(_, arm):
        arm.run_seconds = seconds[arm.kind] * usual
        clock[0] += arm.run_seconds
        arm.rates.append(found.work.rate / seconds[arm.kind])
        kinds.append(arm.kind)

    monkeypatch.setattr(series, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(series, "random", random.Random(seed))
    monkeypatch.setattr(series.Series, "_one_run", run)
    bench = SimpleNamespace(runs=[found], baseline_seconds=usual, cutoff=budget * usual)
    series.Series(bench, SimpleNamespace(plan=choose(found, [0, 1]))).run()
    return kinds


def test_slow_runs_do_not_crowd_out_the_most_telling_experiment(monkeypatch):
    seconds = {"control": 1.8, "cpus": 0.4, "cache": 2.7, "pause": 2.3}
    orders = {tuple(runs_made(monkeypatch, seed, seconds, 8.2)) for seed in range(12)}
    assert len(orders) > 3
    assert all({"control", "cpus"} <= set(order) for order in orders)


def test_time_that_is_too_short_for_an_experiment_goes_to_the_control(monkeypatch):
    seconds = {"control": 1, "cpus": 1.9, "cache": 1.7, "pause": 1.7}
    assert runs_made(monkeypatch, 0, seconds, 7.5)[4:] == ["control"]


def test_chance_shows_an_effect_in_under_one_probe_of_twenty():
    dice = random.Random(0)

    def shows_one(slowed):
        def runs(count):
            return [dice.lognormvariate(0, 0.07) for _ in range(count)]

        controls, (first,) = runs(3), runs(1)
        effects = (
            effect_of([slowed * rate for rate in runs(2)], controls, 3, [*controls, first])
            for _ in range(3)
        )
        return any(not one.low <= 1 <= one.high for one in effects)

    assert sum(shows_one(1.0) for _ in range(400)) < 20
    assert sum(shows_one(0.6) for _ in range(100)) > 95
