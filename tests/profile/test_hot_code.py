"""What the diagnosis makes of a profile."""

from dataclasses import replace

import pytest

import narrows
from narrows.analyzers.graph.profile import locking_share
from narrows.analyzers.graph.signs import user_costs
from narrows.analyzers.programs.costs import HANDSHAKES, PATTERNS, REFLECTION, SERIALISING
from narrows.model.profile import Hotspot, Profile
from narrows.model.table import Window
from support.advice import advised, finding, ids
from support.hosts import add_threads, diagnosed, server, traffic
from support.places import FIXTURES


def user(share, symbol, module="app", *callers, **more):
    return Hotspot(symbol, share, False, callers, module, (module,) * len(callers), **more)


def one_full_thread(*spots):
    host = server()
    fields = {"pid": 1000, "process": "nginx", "serves_network": True}
    threads = add_threads(host, ("worker-1", 1.0, 0.0, fields))
    profile = Profile(hotspots=list(spots), complete=True)
    return diagnosed(host, traffic(1e9), threads, cpu={"user": {0: 1.0}}, profile=profile)


ZLIB = user(0.1, "[unknown]", "libz.so.1", program="worker-1", pid=1000)
BACKUP = user(0.3, "memcpy", "libc.so.6", program="backup", pid=7)


def test_the_limiting_program_comes_first_and_only_its_costs_become_advice():
    result = one_full_thread(BACKUP, ZLIB, Hotspot("intel_idle", 0.6))
    first, second = result.hotspots
    assert (first.program, first.symbol, first.module) == ("nginx", "[libz.so.1]", "libz.so.1")
    assert (first.share, first.program_share) == pytest.approx((0.25, 1.0))
    assert ("debug symbols" in first.hint, second.hint) == (True, "")
    assert any("libz.so.1" in line for line in result.verdict.evidence)
    assert "100% of nginx's CPU time" in finding(result, "hot-compression").measured
    assert "hot-copying" not in ids(result)


def test_a_runtime_without_a_map_is_described_in_words_and_told_how_to_write_one():
    run = one_full_thread(replace(ZLIB, module="JIT")).run
    result = narrows.diagnose(run)
    assert any("unnamed code that was compiled at run time" in x for x in result.verdict.evidence)
    assert "-XX:+DumpPerfMapAtExit" in result.hotspots[0].hint


@pytest.mark.parametrize(
    ("symbol", "cost"),
    [
        ("java.util.regex.Pattern.sequence", PATTERNS),
        ("Ljava/util/regex/Pattern;::compile", PATTERNS),
        ("java.util.regex.Pattern$Curly.match0", None),
        ("java.util.regex.Pattern.lambda$Range$10", None),
        ("java.util.regex.Pattern.matcher", None),
        (
            "com.fasterxml.jackson.databind.introspect.POJOPropertiesCollector.collectAll",
            REFLECTION,
        ),
        ("com.fasterxml.jackson.databind.introspect.AnnotatedMethod.callOnWith", SERIALISING),
        ("com.fasterxml.jackson.databind.ser.BeanSerializer.serialize", SERIALISING),
    ],
)
def test_javas_setting_up_is_told_from_its_use_with_no_callers(symbol, cost):
    found = [one for one, spots in user_costs([user(1.0, symbol, "JIT")]).items() if spots]
    assert found == [cost] * bool(cost)


def test_a_window_has_its_own_hot_code():
    early = replace(ZLIB, by_second={1: 0.1})
    late = replace(ZLIB, symbol="inflate", by_second={6: 0.1})
    run = one_full_thread(early, late).run
    spots = narrows.diagnose(run, window=Window(5, 9)).hotspots
    assert [(spot.symbol, spot.share) for spot in spots] == [("inflate", 1.0)]


@pytest.mark.parametrize(
    ("stack", "cost"),
    [
        (("__memmove_avx_unaligned_erms", "libc.so.6", "fill_window"), "compression"),
        (("ZSTD_compressBlock_fast",), "compression"),
        (("compress/flate.(*compressor).findMatch",), "compression"),
        (("rsaz_1024_mul_avx2",), "handshakes"),
        (("malloc", "libc.so.6", "SSL_do_handshake"), "handshakes"),
        (("aesni_ctr32_encrypt_blocks",), "encryption"),
        (("[unknown]", "libcrypto.so.3"), "encryption"),
        (("_int_malloc",), "allocation"),
        (("runtime.scanobject",), "collection"),
        (("__memcpy_evex_unaligned",), "copying"),
        (("pthread_spin_lock",), "spinning"),
        (("free_list_length",), None),
        (("update_counters",), None),
    ],
)
def test_known_costs(stack, cost):
    result = advised("cpu", profile=Profile(hotspots=[user(0.5, *stack)]))
    assert [name for name in ids(result) if name.startswith("hot-")] == [f"hot-{cost}"] * bool(cost)


def test_a_stripped_crypto_library_is_placed_by_the_few_functions_that_it_names():
    spots = [user(0.85, "[unknown]", "libcrypto.so.3"), user(0.05, "BN_sub", "libcrypto.so.3")]
    assert len(user_costs(spots)[HANDSHAKES]) == 2


def test_locking_counts_the_library_and_the_kernel_beneath_it():
    futex = Hotspot("_raw_spin_lock", 0.2, callers=("futex_wake", "do_syscall_64"), program="a")
    spots = [futex, user(0.1, "pthread_mutex_lock", program="a"), user(0.1, "work", program="a")]
    assert locking_share([*spots, BACKUP], "a") == pytest.approx(0.75)
    assert locking_share(spots, "b") is None


@pytest.mark.parametrize(
    ("caller", "cure"),
    [
        ("inet_csk_accept", "SO_REUSEPORT"),
        ("futex_wake", "mutex"),
        ("nf_conntrack_lock", "notrack"),
        ("rmqueue_bulk", "huge pages"),
        ("some_driver_poll", "its own copy"),
    ],
)
def test_a_locks_cure_is_offered_only_for_that_lock(caller, cure):
    steps = " ".join(finding(advised("lock", variant=caller), "kernel-lock").steps)
    assert cure in steps
    assert ("SO_REUSEPORT" in steps) == (cure == "SO_REUSEPORT")


def test_a_lock_without_callers_names_the_hot_symbols():
    result = narrows.diagnose(narrows.load(FIXTURES / "profile" / "lock-not-named.txt"))
    evidence = " ".join(result.verdict.evidence)
    assert result.verdict.kind == "lock"
    assert "mutex_spin_on_owner (18%)" in evidence
    assert "nf_ct_iterate_cleanup (23%)" in evidence
    assert "SO_REUSEPORT" not in str(result.findings)


def test_a_profile_alone_names_its_hot_code():
    result = narrows.diagnose(narrows.load(FIXTURES / "profile" / "report-excerpt.txt"))
    assert any("21% in log_write_up_to" in line for line in result.verdict.evidence)


@pytest.mark.parametrize(
    ("symbol", "module", "callers", "step"),
    [
        ("org.example.shop.billing.internal.tax.Rates.lookUp", "JIT", (), "with Rates.lookUp,"),
        ("example.org/shop/billing/internal/tax.(*Rates).Find", "app", (), "tax.(*Rates).Find"),
        ("shop::Rates<std::map<std::string, double>>::find_by_region", "app", (), "<std::map>::"),
        ("[unknown]", "app", ("match_route", "main"), "code of app (under match_route)"),
        ("[unknown]", "app", ("start_thread",), "code of app, which"),
        ("Interpreter", "JIT", (), "First see which code"),
    ],
)
def test_where_to_start_is_a_short_name_that_places_the_code(symbol, module, callers, step):
    result = one_full_thread(user(0.5, symbol, module, *callers, program="worker-1", pid=1000))
    assert step in finding(result, "profile-application").steps[0]


@pytest.mark.parametrize(
    ("symbol", "counts"),
    [("x.BCrypt.key", True), ("subcrypt", False), ("é_argon2", True), ("java.util.Arrays", False)],
)
def test_ruling_names_out_at_once_keeps_those_that_show_a_sign(symbol, counts):
    spot = Hotspot("leaf", 1.0, False, (f"{symbol}_unseen", "main"))
    assert any(user_costs([spot]).values()) == counts
