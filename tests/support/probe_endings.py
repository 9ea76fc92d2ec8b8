"""Ends a real probe at each stage, and prints what is then paused, confined or left, as JSON.

It disturbs only its own child, a server that sleeps and keeps starting threads.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from narrows.analyzers.studies.probing.choice import Plan
from narrows.model.experiments import Experiment
from narrows.probing import disturber, neighbours, probe
from narrows.trial import runs, session, tasks

SERVER = """
import threading, time
while True:
    threading.Thread(target=time.sleep, args=(2,)).start()
    time.sleep(0.03)
"""
CASES = [
    *(("SIGKILL", stage) for stage in ("baseline", "asking", "pressing")),
    *(
        (ending, stage)
        for ending in ("SIGINT", "SIGKILL", "group killed", "guardian killed too")
        for stage in ("paused", "confined")
    ),
]
_CALLS = {
    "baseline": (runs, "record"),
    "asking": (probe, "_permitted"),
    "pressing": (neighbours, "together"),
}
CPUS = sorted(os.sched_getaffinity(0))


def disturbed(pid):
    found = set()
    for thread in tasks.threads(pid):
        with suppress(ProcessLookupError):
            found |= {"paused"} if (task := tasks.read(thread)) and task.state == "T" else set()
            found |= {"confined"} if sorted(os.sched_getaffinity(thread)) != CPUS else set()
    return sorted(found)


def end(ending):
    if ending == "guardian killed too":
        for pid, task in tasks.processes().items():
            if task.parent == os.getpid() and task.group == pid:
                os.kill(pid, signal.SIGKILL)
    if ending == "group killed":
        os.killpg(0, signal.SIGKILL)
    os.kill(os.getpid(), getattr(signal, ending, signal.SIGKILL))


def probe_until(ending, stage, server):
    """In a child process."""
    os.setsid()

    def after(owner, name, is_there=lambda: True):
        def call_and_end(*arguments):
            setattr(owner, name, original)
            result = original(*arguments)
            if is_there():
                print(f"reached {stage}", file=sys.stderr, flush=True)
                end(ending)
            else:
                setattr(owner, name, call_and_end)
            return result

        original = getattr(owner, name)
        setattr(owner, name, call_and_end)

    def choose(baseline, _):
        name = next(one.name for one in baseline.programs if str(server) in one.processes)
        kind = {"confined": "cpus", "pressing": "memory"}.get(stage, "pause")
        return Plan([Experiment(kind, name, 0.4)], 0.02, CPUS[:1], CPUS[-1:], CPUS[0])

    probe.choose, probe._SHORTEST_LOAD, probe._TIMES_THE_LOAD = choose, 0, 1000
    if stage in ("paused", "confined"):
        after(disturber.time, "sleep", lambda: disturbed(server) == [stage])
    else:
        after(*_CALLS[stage])
    options = {"yes": True, "output": None, "json": True, "metric": None, "max_latency": None}
    args = argparse.Namespace(load=["sleep", "0.4"], under_test=[str(server)], **options)
    probe.probe(args, time.monotonic())


def outcome(ending, stage, server):
    """The pipe closes when the probe and all that it started have ended."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.dup2(writer, 1)
            os.dup2(writer, 2)
            probe_until(ending, stage, server)
        except Exception as error:
            print(repr(error), flush=True)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        said = pipe.read()
    os.waitpid(child, 0)
    stranded = disturbed(server)
    if ending == "guardian killed too":
        session.restore_only("try")
    return {"said": said, "stranded": stranded, "left": disturbed(server)}


if __name__ == "__main__":
    with subprocess.Popen([sys.executable, "-Sc", SERVER]) as process:
        try:
            print(json.dumps({", ".join(case): outcome(*case, process.pid) for case in CASES}))
        finally:
            process.kill()
