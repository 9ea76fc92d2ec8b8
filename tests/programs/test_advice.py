"""The verdict and the first fix for a known program. Runs are simulated."""

import re

import pytest

import narrows
from narrows.analyzers.graph.signs import COSTS
from narrows.analyzers.programs import PROGRAMS
from narrows.model.inventory import Process, Thread
from narrows.model.profile import Hotspot, Profile
from narrows.model.run_secrets import mask_run
from narrows.model.software import Software, Statement
from narrows.redaction.redactor import Redactor
from support.advice import ids
from support.hops import hop
from support.hosts import diagnosed, everywhere, server
from support.places import FIXTURES
from support.programs import programs, requests, waiting

CLIENT, APP, BACKEND = 1000, 1001, 1002
RATE, MIB = 400, 2**20
FULL_CPUS = {"user": everywhere(0.99)}
WORKERS, CONNECTIONS = {"unread": 60}, {}


def serving(kinds, settings=None, *parts, used=0.1, first=None, last=None, name="app", **fields):
    """wrk calls a program of these kinds, which calls a backend if `last` describes that hop."""
    host = server()
    series = programs(
        host,
        ("wrk", 0.02, Process(in_load=True, calls=[APP])),
        (name, used, Process(calls=[BACKEND] if last else [])),
        ("backend", 0.01, Process() if last else None),
    )
    if "threads" in fields:
        count = fields.pop("threads")
        for tid in (APP, *range(2000, 1999 + count)):
            host.threads[str(tid)] = Thread(name, APP, name, serves_network=True)
            series["thread.cpu"][tid] = used / count
    statements = fields.pop("statements", [])
    host.software[str(APP)] = Software(kinds.split(), {}, settings or {}, statements)
    hops = [hop(host, CLIENT, APP, rate=RATE, in_flight=64, **(first or {}))]
    hops += [hop(host, APP, BACKEND, rate=RATE, in_flight=last)] if last else []
    return diagnosed(host, series, *hops, *parts, load=requests(RATE, in_flight=64), **fields)


def counts(**figures):
    """As counts(gc_stopped={"full": 0.5}, gc_cpu=1.2)."""
    return {
        name.replace("_", ".", 1): {f"{APP}/{part}": n for part, n in value.items()}
        if isinstance(value, dict)
        else {APP: value}
        for name, value in figures.items()
    }


def profile(*rows):
    spots = [Hotspot(name, share, False, module=module, pid=APP) for name, module, share in rows]
    return Profile(hotspots=spots, complete=True)


def first_steps(result):
    return " ".join(result.findings[0].steps)


@pytest.mark.parametrize(
    ("kinds", "settings", "first", "cap", "said"),
    [
        ("haproxy", {"maxconn": "4096", "server maxconn": "4"}, CONNECTIONS, 4, "`server` line"),
        ("haproxy", {"maxconn": "4", "server maxconn": "100"}, WORKERS, 4, "frontend"),
        ("jvm", {"executor threads": "64"}, CONNECTIONS, 4, "connection pool"),
        ("jvm", {"executor threads": "4"}, CONNECTIONS, 4, "executor"),
        ("tomcat hikari jvm", {"tomcat threads": "200"}, CONNECTIONS, 10, "HikariCP"),
        ("tomcat hikari jvm", {"tomcat threads": "4"}, WORKERS, 4, "maxThreads"),
        ("netty jvm", {"netty threads": "4"}, WORKERS, 4, "blocks Netty's event loop"),
        ("php-fpm", {"pm.max_children": "4, 50"}, WORKERS, 4, "pm.max_children"),
        ("php-fpm", {"pm.max_children": "50"}, WORKERS, 4, "worker threads or processes"),
        ("node", {"UV_THREADPOOL_SIZE": "4"}, CONNECTIONS, 4, "worker threads or|connection pool"),
        ("uvicorn cpython", {}, {"unread": 63}, 1, "async def"),
        ("uvicorn cpython", {}, CONNECTIONS, 12, "set_default_executor"),
        ("gunicorn cpython", {"--worker-class": "sync", "--threads": "1"}, WORKERS, 1, "--threads"),
    ],
)
def test_a_cap_is_held_by_the_setting_that_has_its_size(kinds, settings, first, cap, said):
    result = serving(kinds, settings, first=first, last=cap)
    assert result.verdict.kind == "pool"
    assert re.search(said, first_steps(result))


def jvm(stopped, kept, **more):
    figures = counts(gc_stopped=stopped, gc_heap_kept=kept * MIB, gc_heap_room=150 * MIB, **more)
    return serving("jvm", {"-Xmx": "150m"}, figures, used=7.8, threads=16, cpu=FULL_CPUS)


def test_a_nearly_full_heap_explains_the_full_cpus():
    result = jvm({"full": 0.6}, 140)
    assert (result.verdict.kind, result.verdict.confidence) == ("gc", "high")
    assert "`-Xmx640m`" in first_steps(result)
    assert "150 MiB now" in first_steps(result)
    assert result.findings[0].least_gain > 1.4
    assert "more-cpus" not in ids(result)


def test_a_collector_that_hardly_pauses_is_seen_by_its_threads():
    assert jvm({"other": 0.001}, 140, gc_cpu=5).verdict.kind == "gc"


def test_no_gain_is_promised_where_the_collector_has_cpus_to_spare():
    figures = counts(gc_stopped={"other": 0.001}, gc_cpu=2.4, gc_heap_room=150 * MIB)
    half_idle = {"user": everywhere(0.5)}
    result = serving("jvm", {"-Xmx": "150m"}, figures, used=4, threads=16, cpu=half_idle)
    fix = result.findings[0]
    assert (result.verdict.kind, fix.id) == ("gc", "hot-collection")
    assert (fix.gain, fix.least_gain) == (None, None)


def test_ordinary_collection_is_a_cost_and_not_the_limit():
    result = jvm({"young": 0.2}, 20)
    assert result.verdict.kind == "cpu"
    assert ids(result).index("hot-collection") < ids(result).index("more-cpus")


def test_explicit_collections_are_not_answered_with_a_larger_heap():
    steps = first_steps(jvm({"full": 0.6}, 20, gc_cause={"System.gc()": 0.6}))
    assert "DisableExplicitGC" in steps
    assert "-Xmx" not in steps


@pytest.mark.parametrize(
    ("kinds", "settings", "threads", "kind", "said"),
    [
        ("gunicorn cpython", {"--workers": "1"}, {"gil": 6}, "thread", "`--workers 2`"),
        ("gunicorn cpython", {"--workers": "1"}, {"gil": 0}, "app-lock", "lock"),
        ("go", {"GOMAXPROCS": "1"}, {}, "thread", "`GOMAXPROCS=2`"),
        ("go", {"GOMAXPROCS": "8"}, {}, "app-lock", "mutex"),
    ],
)
def test_a_runtimes_own_limit_is_told_from_a_lock(kinds, settings, threads, kind, said):
    parts = [waiting(APP, running=1, futex=7), *[counts(runtime_threads=threads)] * bool(threads)]
    result = serving(kinds, settings, *parts, used=1.0, threads=8)
    assert result.verdict.kind == kind
    assert said in first_steps(result)


@pytest.mark.parametrize(
    ("kinds", "settings", "name"),
    [
        ("nginx", {"worker_processes": "auto"}, "nginx"),
        ("go", {"GOMAXPROCS": "8"}, "hey"),
        ("sort", {"--parallel": "2"}, "sort"),
    ],
)
def test_what_is_in_effect_is_not_advised(kinds, settings, name):
    result = serving(kinds, settings, used=1.0, name=name, cpu={"user": {0: 1.0}})
    (workers,) = (one for one in result.findings if one.id == "more-workers")
    assert "already" in workers.steps[0]
    assert workers.gain is None


def test_node_is_named_for_itself_and_not_for_its_thread():
    result = serving("node", used=1.0, name="MainThread", cpu={"user": {0: 1.0}})
    assert result.verdict.program == "node"
    assert "event loop" in first_steps(result)


def postgres(pages, spilled=0, **fields):
    figures = counts(db_touched_bytes=RATE * pages * 8192, db_temp_bytes=RATE * spilled * MIB)
    settings = {"work_mem": "64kB"}
    return serving("postgresql", settings, figures, used=7.8, threads=16, cpu=FULL_CPUS, **fields)


def test_a_scan_is_answered_with_an_index_before_hardware():
    result = postgres(2000, statements=[Statement("select * from orders where customer = ?", 7)])
    assert ids(result)[0] == "hot-scans"
    assert ids(result)[-1] == "more-cpus"
    assert "scans tables" in result.verdict.summary
    assert "customer = ?" in first_steps(result)
    assert "hot-scans" not in ids(postgres(5))


def test_rows_that_are_all_wanted_get_no_index():
    grouping = profile(("LookupTupleHashEntry", "postgres", 0.3), ("x", "postgres", 0.7))
    spilling = postgres(2000, spilled=4)
    assert "`work_mem = '16MB'`" in first_steps(spilling)
    assert "hot-scans" not in [*ids(spilling), *ids(postgres(2000, profile=grouping))]


@pytest.mark.parametrize(
    ("kinds", "rows", "fix"),
    [
        ("go", [("regexp/syntax.Parse", "app", 0.5)], "hot-patterns"),
        ("sort", [("strcoll_l", "libc.so.6", 0.5)], "hot-collation"),
        ("redis", [("stringmatchlen_impl", "redis-server", 0.5)], "hot-commands"),
        ("php-fpm", [("lex_scan", "php-fpm8.2", 0.5)], "hot-scripts"),
        ("cpython", [("f", "python3.11", 0.8), ("g", "lib.cpython-311.so", 0.05)], "hot-rows"),
        ("cpython", [("f", "python3.11", 0.8)], "profile-application"),
    ],
)
def test_avoidable_work_comes_first(kinds, rows, fix):
    seen = profile(*rows, *((f"part{n}", "app", 0.01) for n in range(20)))
    result = serving(kinds, used=7.8, threads=16, cpu=FULL_CPUS, profile=seen)
    assert ids(result)[0] == fix


def test_without_a_profile_the_first_step_is_to_see_the_code():
    result = serving("cpython", used=7.8, threads=16, cpu=FULL_CPUS)
    assert ids(result)[0] == "profile-application"
    assert "py-spy" in first_steps(result)


def test_a_flat_profile_is_answered_with_cpus():
    flat = profile(*((f"part{n}", "app", 0.05) for n in range(20)))
    assert ids(serving("", used=7.8, threads=16, cpu=FULL_CPUS, profile=flat))[0] == "more-cpus"


def test_a_redacted_run_keeps_its_settings_and_loses_its_tables_names():
    statement = Statement("select * from zxqorders where zxqbuyer = ?", 7)
    hidden = narrows.diagnose(Redactor()(postgres(2000, 4, statements=[statement]).run))
    assert "64 KiB now" in first_steps(hidden)
    assert "zxq" not in str(narrows.to_json(hidden))
    assert "150 MiB now" in first_steps(narrows.diagnose(Redactor()(jvm({"full": 0.6}, 140).run)))


def test_a_jvms_threads_keep_their_names():
    run = jvm({"full": 0.6}, 140).run
    run.inventory.threads["2000"].name = "GC Thread#0"
    mask_run(run)
    assert run.inventory.threads["2000"].name == "GC Thread#0"


def test_every_step_can_be_filled_in_and_every_cost_has_a_rule():
    for known in PROGRAMS:
        for key, knobs in known.knobs.items():
            assert key in COSTS or key.name.isupper()
            for knob in knobs:
                assert knob.step.format(value=1, each=1, mib=1, callee="db").endswith(".")


@pytest.mark.parametrize(
    ("calls", "each", "advised"),
    [(900_000, 12, True), (900_000, 4096, False), (2 * RATE, 12, False)],
)
def test_small_writes_are_waste_unless_they_are_the_replies(calls, each, advised):
    writes = counts(process_writes=calls, process_writes_bytes=calls * each, thread_system=0.8)
    result = serving("", None, writes, used=0.99)
    assert ("hot-small-io" in ids(result)) == advised


def test_a_server_that_starts_a_process_for_each_request():
    result = serving("", None, counts(process_children_cpu=7.0), cpu=FULL_CPUS)
    assert ids(result)[0] == "hot-spawning"


def test_hashing_a_password_for_each_request():
    hashing = profile(("BF_crypt", "libcrypt.so.1", 0.9), ("main", "app", 0.1))
    assert ids(serving("", used=0.99, profile=hashing))[0] == "hot-passwords"


def test_time_with_interrupts_off_is_not_taken_for_a_kernel_lock():
    result = narrows.diagnose(FIXTURES / "profile" / "recorded-pinned-workers.narrows")
    assert (result.verdict.kind, ids(result)[0]) == ("cpu", "widen-affinity")
