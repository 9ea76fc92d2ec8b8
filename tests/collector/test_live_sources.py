"""The sources against this kernel, checked against what the test itself did."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from narrows.collectors.host import Host
from narrows.collectors.journal import Journal
from narrows.collectors.recorder import Options, record
from narrows.collectors.sampler import Sampler
from narrows.collectors.sources.proc_files import Interfaces
from narrows.collectors.sources.sockets import TcpSockets
from narrows.parsers.capture import read_capture
from support.places import NARROWS

pytestmark = pytest.mark.live


def total(run, metric, instance):
    table = run.tables[metric]
    return (table.values[instance].fillna(0) * table.seconds).sum()


@pytest.mark.light
def test_connections_and_udp_drops(tmp_path):
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        small, sender = (stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in "ab")
        small.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        small.bind(("127.0.0.1", 0))
        names = {"udp": "udp {}:{}".format(*small.getsockname())}

        def traffic():
            client = stack.enter_context(socket.create_connection(server.getsockname()))
            stack.enter_context(server.accept()[0])
            client.sendall(bytes(20_000))
            names["tcp"] = "{}:{} > {}:{}".format(*client.getsockname(), *server.getsockname())
            for _ in range(100):
                sender.sendto(bytes(1000), small.getsockname())

        record(Options(tmp_path / "run", interval=0.2, duration=0.6, on_start=traffic))
    run = read_capture(tmp_path / "run")
    assert total(run, "flow.sent_bytes", names["tcp"]) == pytest.approx(20_000, abs=2)
    assert 90 < total(run, "flow.drops", names["udp"]) < 100
    assert run.frame("flow.receive_buffer")[names["udp"]].iloc[-1] == 8192
    assert total(run, "net.counter", "Udp.RcvbufErrors") > 90
    assert run.inventory.flows[names["tcp"]].congestion


@pytest.mark.parametrize(("connections", "listed_at"), [(32, [0, 50]), (33, [0, 10, 40, 50])])
def test_connections_are_listed_again_only_to_rank_them_or_find_one(connections, listed_at):
    opened, ticks = [b"0"], []
    with socket.create_server(("127.0.0.1", 0)) as server, contextlib.ExitStack() as stack:
        for _ in range(connections):
            stack.enter_context(socket.create_connection(server.getsockname()))
        protocols = SimpleNamespace(connections_at=lambda _: opened)
        source = TcpSockets(Host(), Journal(None), protocols)
        stack.callback(source.close)
        port = server.getsockname()[1].to_bytes(2, "big")
        clients = [message for message in source._kernel.all_tcp() if message[6:8] == port]
        source._kernel.all_tcp = lambda: (ticks.append(tick), iter(clients))[1]
        for tick in range(0, 70, 10):
            opened = [b"1"] if tick >= 50 else opened
            source.sample(tick)
    assert ticks == listed_at


def test_a_busy_thread_is_found_among_idle_ones_in_the_load_and_outside_it(tmp_path):
    program = """
import ctypes, os, socket, sys, threading, time
listening = socket.create_server(("127.0.0.1", 0))
for _ in range(20):
    threading.Thread(target=time.sleep, args=(99,), daemon=True).start()
def spin():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    ctypes.CDLL(None).prctl(15, b"a) (spinner")
    print(threading.get_native_id(), flush=True)
    until = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < until:
        pass
threading.Thread(target=spin).start()
"""
    with subprocess.Popen([sys.executable, "-c", program, "60"], stdout=subprocess.PIPE) as server:
        outside = server.stdout.readline().strip().decode()
        load = [sys.executable, "-c", program, "2"]
        record(Options(tmp_path / "run", load, interval=0.5, pass_output=False))
        server.kill()
    run = read_capture(tmp_path / "run")
    for tid, in_load in ((outside, False), (run.load.output.strip(), True)):
        thread = run.inventory.threads[tid]
        assert (thread.name, thread.in_load, thread.serves_network) == (
            "a) (spinner",
            in_load,
            True,
        )
        assert thread.affinity == [min(os.sched_getaffinity(0))]
        running_or_waiting = run.frame("thread.cpu")[tid] + run.frame("thread.wait")[tid]
        assert running_or_waiting.max() > 0.7
    assert sum(thread.pid == server.pid for thread in run.inventory.threads.values()) == 1


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ethtool"), reason="needs root, ethtool")
@pytest.mark.light
def test_interfaces_that_change_during_a_run_and_shapers(tmp_path):
    script = """
        mount -t sysfs sysfs /sys
        ip link add a0 numrxqueues 4 numtxqueues 4 type veth peer name b0
        ip link add c0 type veth peer name d0
        ethtool -L a0 rx 2; ethtool -K a0 tso off
        for nic in a0 b0 c0; do ip link set $nic up; done
        tc qdisc add dev a0 root handle 1: tbf rate 40gbit burst 1m latency 20ms
        tc qdisc add dev b0 root handle 2: htb
        tc class add dev b0 parent 2: classid 2:a htb rate 5mbit ceil 8mbit
        exec "$@"
    """
    load = "sleep 0.5; ethtool -L a0 rx 4; ip link del c0; ip link set a0 mtu 9000; sleep 0.7"
    command = [*NARROWS, "record", "-i", "0.1", "-o", tmp_path / "run", "--", "sh", "-c", load]
    subprocess.run(["unshare", "--net", "--mount", "sh", "-ec", script, "sh", *command], check=True)
    run = read_capture(tmp_path / "run")
    nic, shaper = run.inventory.nics["a0"], run.inventory.qdiscs["a0/1:"]
    assert (nic.driver, nic.virtual, nic.mtu, nic.channels["rx"]) == ("veth", True, 1500, 2)
    assert not nic.features["tcp-segmentation-offload"]
    assert (shaper.kind, shaper.rate) == ("tbf", 40e9)
    assert shaper.options["latency"] == pytest.approx(0.02, rel=0.01)
    assert run.inventory.qdiscs["b0/2:a"].rate == 8e6
    assert {"a0: MTU went from 1500 to 9000", "a0: channels rx went from 2 to 4"} <= {*run.changes}
    assert run.frame("ring.rx_packets")["a0/3"].isna().iloc[[0, -1]].tolist() == [True, False]
    assert run.frame("nic.rx_bytes")["c0"].isna().iloc[-1]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.light
def test_drops_after_a_quiet_spell_are_seen_at_once_though_no_packet_leaves(tmp_path):
    script = 'ip link set lo up; tc qdisc add dev lo root handle 1: pfifo limit 0; exec "$@"'
    load = """import socket, time
time.sleep(1)
for _ in range(50): socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", 9))
time.sleep(0.5)"""
    record = [*NARROWS, "record", "-i", "0.1", "-o", tmp_path / "run", "--", sys.executable, "-c"]
    subprocess.run(["unshare", "--net", "sh", "-ec", script, "sh", *record, load], check=True)
    drops = read_capture(tmp_path / "run").frame("qdisc.drops")["lo/1:"]
    assert drops.iloc[0] == drops.iloc[-1] == 0 < drops.max()


@pytest.mark.parametrize("what", ["Softirqs", "Qdiscs"])
@pytest.mark.light
def test_a_source_that_hangs_delays_no_other(what):
    host, journal, release = Host(), Journal(None), threading.Event()
    sampler = Sampler(host, journal, Options(interval=2))
    stuck = next(source for source in sampler.sources if type(source).__name__ == what)
    stuck.sample = lambda tick: release.wait(60)
    disks = next(source for source in sampler.sources if source.what == "Block devices")
    for tick in range(3):
        sampler.sample(tick)
        sampler.wait(1)
        assert sampler.source(Interfaces).files_at(tick)
        assert disks.files_at(tick)
    assert sampler.missed[stuck.what] == 2
    release.set()
    sampler.wait(60)
    sampler.close()
    host.close()


def test_a_source_that_proves_slow_moves_to_its_own_thread():
    host, threads, shared = Host(), [], []
    sampler = Sampler(host, Journal(None), Options(interval=0.2))
    sampler.sources[0].sample = lambda _: (threads.append(threading.get_ident()), time.sleep(0.06))
    sampler.sources[1].sample = lambda _: shared.append(threading.get_ident())
    for tick in range(2):
        sampler.sample(tick)
        sampler.wait(60)
    sampler.close()
    host.close()
    assert threads[0] == shared[0] != threads[1] != shared[1]
