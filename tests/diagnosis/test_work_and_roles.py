"""The load's own work, whose it is, and the rules that choose between causes."""

import numpy as np
import pytest

from narrows.analyzers.diagnose import diagnose
from narrows.model.inventory import Cgroup, Process, Qdisc
from narrows.model.table import Window
from narrows.model.under_test import is_named
from narrows.model.workload import Load
from support.hosts import diagnosed, everywhere, server, traffic
from support.programs import client_and_server, programs, requests
from support.runs import cpu_series, steady_run

ONE_FULL = {"user": {0: 1.0}}


def roles(result):
    return {program.name: program.role for program in result.programs}


def test_failures_are_not_work_and_outrank_the_cpu_that_they_fill():
    host, load = server(), requests(80_000, succeeded_per_second=1000, loss=0.9875)
    result = diagnosed(host, client_and_server(host, 0.3, 1.0), cpu=ONE_FULL, load=load)
    assert (result.work.rate, result.work.unit) == (pytest.approx(1000), "request/s")
    assert (result.verdict.kind, result.verdict.invalidates) == ("errors", True)
    assert result.findings[0].id == "find-errors"


def test_timeouts_behind_a_full_thread_are_explained_by_it():
    host, load = server(), requests(100, loss=0.3, timeouts=0.3)
    result = diagnosed(host, client_and_server(host, 0.1, 1.0), cpu=ONE_FULL, load=load)
    assert result.verdict.kind == "thread"
    assert any("timing out" in warning for warning in result.warnings)


def test_a_full_generator_invalidates_the_run_and_gets_the_advice():
    host = server()
    result = diagnosed(host, client_and_server(host, 1.0, 0.2), cpu=ONE_FULL, load=requests(9000))
    assert (result.verdict.kind, result.verdict.role) == ("thread", "generator")
    assert result.verdict.summary.startswith("The benchmark is not valid")
    assert "`-t2`" in result.findings[0].steps[0]


def test_a_server_behind_a_proxy_is_under_test_and_a_neighbour_is_not():
    host = server()
    series = programs(
        host,
        ("wrk", 0.2, Process(in_load=True, calls=[1001])),
        ("haproxy", 0.3, Process(calls=[1002])),
        ("gunicorn", 1.0, Process()),
        ("mysqld", 1.0, None),
    )
    result = diagnosed(host, series, cpu={"user": {0: 1.0, 1: 1.0}}, load=requests(500))
    servers = dict.fromkeys(("haproxy", "gunicorn"), "server")
    assert roles(result) == {"wrk": "generator", **servers, "mysqld": "other"}
    assert (result.verdict.resource.id, result.verdict.confidence) == ("thread:gunicorn", "high")
    assert "--workers 2" in result.findings[0].steps[0]


def test_under_test_overrides_the_guess_and_a_wrong_name_is_ignored_with_a_warning():
    host = server()
    series = programs(host, ("nginx", 0.1, None), ("encoder", 1.0, None))
    host.threads["1001"].serves_network = False
    parts = host, series, traffic(1e9)
    named = diagnosed(*parts, cpu=ONE_FULL, under_test=["encoder"])
    assert roles(named) == {"encoder": "server", "nginx": "other"}
    assert (named.verdict.kind, named.verdict.confidence) == ("thread", "high")
    mistyped = diagnosed(*parts, cpu=ONE_FULL, under_test=["encodr"])
    assert roles(mistyped)["nginx"] == "server"
    assert "encodr names no program" in mistyped.warnings[-1]


@pytest.mark.parametrize(
    ("wanted", "matches"),
    [
        *[(name, True) for name in ("7", "a-very-long-server-name", "/opt/a-very-long-server")],
        *[(name, True) for name in ("web.service", "/system.slice", "/sys/fs/cgroup/system.slice")],
        *[
            (name, False)
            for name in ("8", "a-very", "eb.service", "/", "/sys/fs/cgroup/user.slice")
        ],
    ],
)
def test_what_under_test_names(wanted, matches):
    assert is_named(wanted, 7, "a-very-long-ser", ["/system.slice/web.service"]) == matches


@pytest.mark.parametrize(("children", "kind"), [(1.0, "thread"), (3.95, "thread"), (7.9, "cpu")])
def test_a_job_counts_its_short_lived_children(children, kind):
    host = server()
    series = programs(host, ("make", 0.0, Process(in_load=True)))
    series["process.children_cpu"] = {1000: children}
    job = {"load": Load(command=["make"], exit_status=0), "load_window": Window(0, 10)}
    result = diagnosed(host, series, cpu={"user": everywhere(children / 8)}, **job)
    assert (result.work.unit, result.work.seconds, result.verdict.kind) == ("job/s", 10, kind)
    if kind == "thread":
        assert f"make -j{2 * round(children)}" in result.findings[0].steps[0]


@pytest.mark.parametrize(("cpu", "status"), [(0.0, 0), (1.0, 130)])
def test_a_command_that_only_waits_or_is_cut_short_is_no_job(cpu, status):
    host = server()
    series = programs(host, ("sleep", cpu, Process(in_load=True)))
    job = {"load": Load(command=["sleep"], exit_status=status), "load_window": Window(0, 10)}
    assert diagnosed(host, series, traffic(1e9), **job).work.unit == "bit/s"


def test_another_programs_busy_disk_does_not_outrank_loss():
    host = server()
    series = client_and_server(host, 0.05, 0.05)
    series["process.read_bytes"] = series["process.write_bytes"] = {1000: 0, 1001: 0}
    disk = {"disk.busy": {"sda": 1}, "disk.queue": {"sda": 32}, "disk.read_bytes": {"sda": 9e8}}
    lossy = {"net.counter": {"Tcp.OutSegs": 8e4, "Tcp.RetransSegs": 2e3}}
    result = diagnosed(host, series, disk, lossy, traffic(1e9, way="tx"), load=requests(100))
    assert (result.verdict.kind, result.verdict.confidence) == ("loss", "high")
    assert "another program's" in {one.kind: one.why for one in result.ruled_out}["disk"]


def test_a_resource_that_comes_and_goes_while_the_work_stays_is_not_its_limit():
    backup = np.array([1.0] * 16 + [0.0] * 4)
    disk = {"disk.busy": {"sda": backup}, "disk.queue": {"sda": 32 * backup}}
    steady = steady_run({**cpu_series(8), **traffic(1e9), **disk}, server(), seconds=20)
    assert diagnose(steady).verdict.kind != "disk"
    held = traffic(1e9 * np.where(backup, 1, 1.25))
    assert (
        diagnose(steady_run({**cpu_series(8), **held, **disk}, server(), seconds=20)).verdict.kind
        == "disk"
    )


def test_unexplained_drops_keep_the_answer_from_being_none():
    result = diagnosed(server(), traffic(1e9), {"nic.rx_errors": {"eth0": 500}})
    assert result.verdict.kind == "unknown"
    assert "damaged" in result.verdict.summary


@pytest.mark.parametrize("left", [0.25, 0.05])
def test_the_phase_where_the_work_fell_leads(left):
    host, share = server(), np.array([1.0] * 10 + [left] * 10)
    series = programs(
        host,
        ("wrk", 0.05, Process(in_load=True, calls=[1001])),
        ("nginx", share, Process()),
        ("batch", 1 - share, None),
    )
    series["thread.wait"][1001] = 1 - share
    host.threads["1001"].affinity = host.threads["1002"].affinity = [0]
    series |= cpu_series(8, **ONE_FULL) | traffic(1e9 * share)
    load = {"load": requests(1000 * share.mean(), seconds=20), "load_window": Window(0, 20)}
    result = diagnose(steady_run(series, host, seconds=20, **load))
    assert [(one.rate, one.verdict.kind) for one in result.phases] == [
        (pytest.approx(1000), "thread"),
        (pytest.approx(1000 * left), "cpu-contention"),
    ]
    assert result.verdict.summary.startswith("At 10 s the work fell from 1,000 requests/s")


@pytest.mark.parametrize(("nice", "gains"), [(19, True), (0, False)])
def test_time_that_would_yield_is_headroom(nice, gains):
    host = server()
    host.qdiscs["eth0/1:"] = Qdisc("eth0", "tbf", "1:", rate=2e8)
    shaped = {"qdisc.bytes": {"eth0/1:": 2e8 / 8}, "qdisc.overlimits": {"eth0/1:": 900}}
    jobs = [("batch", 0.98, None)] * 8
    series = programs(host, ("iperf3", 0.1, Process(in_load=True, calls_out=True)), *jobs)
    for thread in list(host.threads.values())[1:]:
        thread.nice = nice
    load = Load("iperf3", bits_per_second=2e8)
    parts = host, series, shaped, traffic(2e8, way="tx")
    result = diagnosed(*parts, cpu={"user": everywhere(1.0)}, load=load)
    assert (result.findings[0].gain[0] >= 2) == gains
    assert result.ladder[1].throughput[1] <= result.next.at


@pytest.mark.parametrize(("reply_bytes", "advised"), [(1100, False), (1_000_000, True)])
def test_the_mtu_is_advised_only_for_replies_of_many_packets(reply_bytes, advised):
    host = server()
    sent = traffic(8e9, size=min(reply_bytes, 1514), way="tx")
    load = requests(1e9 / reply_bytes)
    result = diagnosed(host, sent, cpu={"system": everywhere(0.99)}, load=load)
    assert ("mtu" in [finding.id for finding in result.findings]) == advised


@pytest.mark.parametrize(("nice", "spare_is_seen"), [(19, True), (0, False)])
def test_threads_that_queue_on_their_one_cpu_are_found_beside_busy_neighbours(nice, spare_is_seen):
    host, own = server(), ("tally", 0.49, Process(in_load=True))
    series = programs(host, own, own, *[("batch", 0.99, None)] * 7)
    for pid, thread in host.threads.items():
        thread.affinity, thread.nice = ([0], 0) if thread.in_load else ([int(pid) - 1001], nice)
        series["thread.wait"][int(pid)] = 0.5 * thread.in_load
    load = requests(1000, tool="tally", protocol=None)
    times = {"user": everywhere(1.0)}
    if nice:
        times = {"user": {0: 1.0}, "nice": everywhere(1.0) | {0: 0.0}}
    result = diagnosed(host, series, cpu=times, load=load)
    assert (result.verdict.kind, result.verdict.where) == ("cpu", "CPU 0")
    assert ((result.findings[0].gain or [0])[0] > 1.3) == spare_is_seen


@pytest.mark.parametrize(("wait", "kind"), [(0.3, "cpu"), (0.02, "unknown")])
def test_nearly_full_cpus_are_the_limit_only_if_work_queues_for_them(wait, kind):
    host, workers = server(), [("nginx", 0.41, Process())] * 15
    series = programs(host, ("wrk", 0.41, Process(in_load=True, calls=[1001])), *workers)
    series["thread.wait"] = dict.fromkeys(series["thread.wait"], wait)
    result = diagnosed(host, series, cpu={"user": everywhere(0.83)}, load=requests(9000))
    assert result.verdict.kind == kind
    assert result.verdict.confidence != "high"


@pytest.mark.parametrize(("protocol", "role"), [("disk", "other"), ("tcp", "server")])
def test_a_server_that_was_only_busy_meanwhile_is_not_said_to_be_traced(protocol, role):
    host = server()
    series = programs(host, ("fio", 0.02, Process(in_load=True)), ("prometheus", 0.4, Process()))
    result = diagnosed(host, series, load=requests(900, tool="fio", protocol=protocol))
    (found,) = (one for one in result.programs if one.name == "prometheus")
    assert (found.role, found.basis) == (role, "busy")
    said = " ".join(result.assumed)
    assert "connections lead" not in said
    assert ("prometheus" in said) == (role == "server")


def test_a_server_and_a_generator_of_one_name_are_told_apart():
    host = server()
    series = client_and_server(host, 0.2, 1.0, name="wrk")
    said = " ".join(diagnosed(host, series, cpu=ONE_FULL, load=requests(9000)).assumed)
    assert "wrk (process 1001) is taken to be under test" in said
    assert "wrk (process 1000) is taken to be the load generator" in said


def test_another_programs_disk_is_not_the_throughput_of_a_network_load():
    backup = {"disk.read_bytes": {"sda": 1.5e9}}
    load = Load("iperf3", bits_per_second=5e7, peer="10.0.0.2")
    result = diagnosed(server(), traffic(5e7, way="tx"), backup, load=load)
    assert result.work.history.mean() == pytest.approx(5e7)


def test_a_thread_that_never_sleeps_is_the_limit_beside_background_jobs():
    host = server()
    client = ("wrk", 0.72, Process(in_load=True, calls=[1001]))
    series = with_background_jobs(host, client, ("nginx", 0.3, Process()), each=0.87)
    series["thread.wait"][1000] = 0.27
    times = {"user": everywhere(0.13), "nice": everywhere(0.87)}
    verdict = diagnosed(host, series, cpu=times, load=requests(9000, in_flight=1)).verdict
    assert (verdict.kind, verdict.role, verdict.confidence) == ("thread", "generator", "medium")


def test_a_nearly_full_thread_is_no_lead_where_no_cpu_could_take_another():
    host, workers = server(), [("nginx", 0.8, Process())] * 8
    series = programs(host, ("wrk", 0.6, Process(in_load=True, calls=[1001])), *workers)
    series["thread.wait"] = dict.fromkeys(series["thread.wait"], 0.12)
    result = diagnosed(host, series, cpu={"user": everywhere(0.89)}, load=requests(9000))
    assert result.verdict.kind == "cpu"


def test_a_quotas_pauses_are_not_blamed_on_background_jobs():
    host = server()
    series = with_background_jobs(host, ("tally", 0.48, Process(in_load=True)), each=0.93)
    series["thread.wait"][1000] = 0.52
    host.threads["1000"].cgroup = "/pod"
    host.cgroups["/pod"] = Cgroup(2, quota=0.048, period=0.1)
    counts = {"periods": 10, "throttled_periods": 10, "throttled_time": 0.45}
    throttled = {f"cgroup.{name}": {"/pod": value} for name, value in counts.items()}
    times = {"user": everywhere(0.06), "nice": everywhere(0.93)}
    load = requests(1000, tool="tally", protocol=None)
    result = diagnosed(host, series, throttled, cpu=times, load=load)
    assert (result.verdict.kind, result.next.kind) == ("cpu-quota", "thread")
    assert result.findings[0].gain[0] > 1.5


def with_background_jobs(host, *listed, each):
    series = programs(host, *listed, *[("batch", each, None)] * 8)
    for thread in list(host.threads.values())[len(listed) :]:
        thread.nice = 19
    return series


def test_time_stolen_from_background_jobs_does_not_outrank_loss():
    host = server()
    series = with_background_jobs(host, ("iperf3", 0.05, Process(in_load=True)), each=0.6)
    lossy = {"net.counter": {"Tcp.OutSegs": 8e4, "Tcp.RetransSegs": 2e3}}
    times = {"user": everywhere(0.02), "nice": everywhere(0.6), "steal": everywhere(0.38)}
    load = Load("iperf3", bits_per_second=1e9)
    result = diagnosed(host, series, lossy, traffic(1e9, way="tx"), cpu=times, load=load)
    assert result.verdict.kind == "loss"


@pytest.mark.parametrize(
    ("steal", "kind", "confidence"), [(0.22, "thread", "medium"), (0.5, "cpu-contention", "high")]
)
def test_steal_outranks_a_full_thread_only_where_it_takes_much(steal, kind, confidence):
    host = server()
    series = client_and_server(host, 0.1, 1 - steal)
    times = {"user": {0: 1 - steal}, "steal": {0: steal}}
    host.threads["1001"].affinity = [0]
    result = diagnosed(host, series, cpu=times, load=requests(9000))
    assert (result.verdict.kind, result.verdict.confidence) == (kind, confidence)
    assert result.findings[0].gain[0] > 1.5


def test_background_jobs_that_delay_each_wake_up_are_rivals_after_all():
    host = server()
    series = with_background_jobs(host, ("fio", 0.03, Process(in_load=True)), each=0.98)
    series["thread.wait"][1000] = 0.86
    times = {"user": everywhere(0.01), "nice": everywhere(0.98)}
    load = requests(300, tool="fio", protocol=None)
    verdict = diagnosed(host, series, cpu=times, load=load).verdict
    assert (verdict.kind, verdict.confidence) == ("cpu-contention", "medium")


@pytest.mark.parametrize(("wait", "fix"), [(0.04, "widen-affinity"), (0.0, "more-workers")])
def test_a_build_on_one_cpu_is_serial_only_if_its_jobs_do_not_queue(wait, fix):
    host, child = server(), ("cc1", 0.04, None)
    series = programs(host, ("make", 0.01, Process(in_load=True)), child, child, child)
    series["process.children_cpu"] = {1000: 0.99}
    for pid, thread in host.threads.items():
        thread.pid, thread.in_load, thread.affinity = 1000, True, [0]
        series["thread.wait"][int(pid)] = wait
    job = {"load": Load(command=["make"], exit_status=0), "load_window": Window(0, 10)}
    assert diagnosed(host, series, cpu=ONE_FULL, **job).findings[0].id == fix
