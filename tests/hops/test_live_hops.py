"""The real recorder times real calls, and agrees with what the client saw. See cases.sh."""

import json
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from statistics import mean

import pytest

import narrows as api
from support.parallel import at_once
from support.places import in_process, needs_lab
from support.recordings import records_of
from support.talker import DELAY, REPLY, REQUEST

pytestmark = [
    pytest.mark.live,
    pytest.mark.quiet,
    needs_lab,
    pytest.mark.skipif(not all(map(shutil.which, ("nft", "openssl"))), reason="needs nft, openssl"),
]

ISOLATED = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
TIMED = {
    "ipv6": "[::1]:8000",
    "tls": "127.0.0.1:8000",
    "short": "127.0.0.1:8000",
    "short_tls": "127.0.0.1:8000",
    "time_wait": "127.0.0.1:8000",
    "namespace": "10.77.0.2:8000",
    "nat": "10.77.0.2:8000",
    "other_host": "10.77.0.2:8000",
    "no_root": "127.0.0.1:8000",
    "no_root_short": "127.0.0.1:8000",
}
UNAIDED = {
    "unaided": {"client": "generator", "front": "server", "back": "server"},
    "remote_clients": {"front": "server"},
}
UNTIMED = {"pipelined": "pipelining", "no_root_pipelined": "pipelining", "unix": "Unix socket"}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Gives a case's folder."""
    root = tmp_path_factory.mktemp("hops")

    def record(case):
        (root / case).mkdir()
        script = ["bash", Path(__file__).with_name("cases.sh"), sys.executable, case]
        subprocess.run([*ISOLATED, *script], cwd=root / case, check=True, timeout=120)
        return root / case

    futures = at_once(record, [*TIMED, *UNTIMED, "two_tiers", *UNAIDED, "watched"])
    return lambda case: futures[case].result()


@cache
def last_seconds(folder):
    """The diagnosis of the load's end, and the times of the calls that the client made in it."""
    run, calls = api.load(folder / "run.narrows"), json.loads((folder / "seen.json").read_text())
    end = calls[-1][0] - 0.6
    result = api.diagnose(run, window=(end - 2.5 - run.started, end - run.started))
    return result, [seconds for at, seconds in calls if end - 2.5 < at <= end]


@pytest.mark.parametrize(("case", "address"), TIMED.items())
def test_a_hop_agrees_with_its_client(recorded, case, address):
    result, seen = last_seconds(recorded(case))
    (hop,), by_sockets = result.hops, case.startswith("no_root")
    callee = None if case == "other_host" else "program:front"
    assert (hop.caller, hop.callee, hop.address) == ("program:client", callee, address)
    assert hop.rate == pytest.approx(len(seen) / 2.5, rel=0.15)
    # The client's own time includes its wait for a CPU. Without root, a few looks give the mean.
    least, most = (0.6, 1.4) if by_sockets else (1, 1.1)
    assert least * DELAY < hop.latency["mean"] < most * mean(seen)
    assert hop.opened == pytest.approx(hop.rate if "short" in case else 0, rel=0.15)
    assert ("p99" in hop.latency) == (not by_sockets)


@pytest.mark.parametrize("case", TIMED)
def test_the_work_of_an_unknown_load_tool_is_its_calls(recorded, case):
    result, _ = last_seconds(recorded(case))
    assert (result.work.rate, result.work.unit) == (result.hops[0].rate, "request/s")


@pytest.mark.parametrize(("case", "why"), UNTIMED.items())
def test_calls_that_cannot_be_told_apart_get_a_reason_and_no_figure(recorded, case, why):
    (hop,) = last_seconds(recorded(case))[0].hops
    assert why in hop.untimed
    assert (hop.rate, hop.in_flight, hop.latency, hop.connections) == (None, None, {}, 4)


def test_a_user_without_root_is_told_what_is_missing(recorded):
    lacks = api.load(recorded("no_root") / "run.narrows").not_measured
    assert any("percentiles" in lack.what and "CAP_NET_RAW" in lack.how for lack in lacks)


def test_a_request_is_split_between_two_tiers(recorded):
    result, seen = last_seconds(recorded("two_tiers"))
    assert [hop.callee for hop in result.hops] == ["program:front", "program:back"]
    assert result.hops[1].per_operation == pytest.approx(1, rel=0.1)
    for name in ("front", "back"):
        own = sum(part.seconds for part in result.time_per_operation if part.program == name)
        assert 0.9 * DELAY < own < 1.1 * mean(seen) - DELAY


@pytest.mark.parametrize(("case", "roles"), UNAIDED.items())
def test_busy_servers_are_found_with_no_load_command(recorded, case, roles):
    result = api.diagnose(recorded(case) / "run.narrows")
    assert {program.name: program.role for program in result.programs} == roles
    assert result.work.source == f"calls to {result.hops[0].address}"
    tiers = list(roles.values()).count("server")
    assert result.work.rate == pytest.approx(4 / (tiers * DELAY), rel=0.3)


def test_watch_finds_them_too(recorded):
    lines = (recorded("watched") / "watch.txt").read_text().splitlines()
    *_, first, second = (line.split() for line in lines if line)
    assert (first[1:3], second[1:3]) == (["client", "front"], ["front", "back"])
    assert float(first[5]) > float(second[5]) >= 1000 * DELAY


def test_no_payload_is_stored(recorded):
    stored = b"".join(record.data for record in records_of(recorded("two_tiers") / "run.narrows"))
    assert b"hop" in stored
    assert REQUEST[:8] not in stored and REPLY[:8] not in stored


@pytest.mark.parametrize(("case", "private"), [("other_host", "10.77.0"), ("unix", "acme")])
def test_redaction_hides_a_hops_address_and_keeps_its_figures(recorded, case, private):
    capture, copy = recorded(case) / "run.narrows", recorded(case) / "copy.narrows"
    assert in_process("redact", capture, "-o", copy).returncode == 0
    assert not any(private.encode() in record.data for record in records_of(copy))
    (before,), (after,) = (api.diagnose(path).hops for path in (capture, copy))
    assert private in before.address
    assert (after.rate, after.latency, after.untimed) == (
        before.rate,
        before.latency,
        before.untimed,
    )
