"""Score `narrows probe` on live loads. It needs root, gcc, wrk and a quiet machine.

    python benchmarks/probe_score.py jobs [NAME...]   what it says of five jobs' use of memory
    python benchmarks/probe_score.py chains 0-7       predicted against measured gains
    python benchmarks/probe_score.py null 0-19        effects reported where there are none

With --keep, a probe that is already in that folder is scored and not run again.
"""

import argparse
import json
import math
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean

import narrows

SOURCES = Path(__file__).resolve().parent.parent / "lab" / "probe"
# For each way of lab/probe/access.c: about a second's steps, its megabytes, and the right answer.
JOBS = {
    "compute": (300, 1, "computing"),
    "hash": (700, 256, "computing"),
    "stream": (600, 256, "bandwidth"),
    "cache": (30, 2, "cache"),
    "latency": (4, 256, "latency"),
}
JOB_SECONDS = 3.0
NAMES = ("front", "middle", "back")


def build(folder):
    for name in ("access", "tier"):
        if not (folder / name).exists():
            source = SOURCES / f"{name}.c"
            subprocess.run(["gcc", "-O2", "-g", "-o", folder / name, source], check=True)
    for name in NAMES:
        shutil.copy(folder / "tier", folder / name)


def probe(folder, load):
    began = time.monotonic()
    command = [sys.executable, "-m", "narrows", "probe", "--yes", "-o", folder, "--", *load]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        shutil.rmtree(folder)
        sys.exit(done.stderr)
    (folder / "seconds").write_text(str(time.monotonic() - began))


def result(folder):
    """The JSON, and how many times the load's own length the probe took."""
    diagnosis = narrows.diagnose(folder)
    length = float((folder / "seconds").read_text()) / diagnosis.run.load_window.seconds
    return narrows.to_json(diagnosis), length


def effects(found):
    return ", ".join(
        f"{one['kind']} " + (f"{one['effect']['value']:.2f}" if one["effect"] else "not made")
        for one in found["experiments"]
    )


def job(folder, name):
    """The words of a load, with its steps scaled to this machine."""
    steps, megabytes, _ = JOBS[name]
    began = time.monotonic()
    subprocess.run([folder / "access", name, str(steps), str(megabytes)], capture_output=True)
    steps *= JOB_SECONDS / (time.monotonic() - began)
    return [folder / "access", name, f"{steps:.1f}", str(megabytes)]


def jobs(folder, names):
    for name in names or JOBS:
        if not (kept := folder / f"job-{name}").exists():
            probe(kept, job(folder, name))
        found, length = result(kept)
        mark = "right" if found["busy_with"] == JOBS[name][2] else "WRONG"
        print(f"{name:8} {mark} {found['busy_with']}: {effects(found)}; {length:.1f} lengths")


def null(folder, numbers):
    """Even numbers press on a job that only computes. Odd ones pause a tier that mostly polls."""
    false = tried = 0
    for number in numbers:
        if not (kept := folder / f"null-{number}").exists() and number % 2:
            with chain(folder, {"front": ("poll", 50), "back": ("sleep", 1000)}) as load:
                probe(kept, [*load, "-d3s"])
        elif not kept.exists():
            probe(kept, job(folder, "compute"))
        found, length = result(kept)
        # A pause does slow the job.
        felt = ("pause", "access")
        seen = [
            one["effect"] for one in found["experiments"] if (one["kind"], one["program"]) != felt
        ]
        tried += any(seen)
        false += any(not one["low"] <= 1 <= one["high"] for one in seen if one)
        print(f"{number:3} {effects(found)}; {length:.1f} lengths")
    print(
        f"An effect was reported in {false} of {len(numbers)} probes; {tried} made an experiment."
    )


def draw(seed):
    """Each tier's way of taking time, and its microseconds."""
    dice = random.Random(seed)
    count, slowest = 2 + seed % 2, dice.uniform(1500, 3000)
    times = [slowest, *(slowest * dice.uniform(0.25, 0.8) for _ in range(count - 1))]
    dice.shuffle(times)
    return {
        name: (dice.choice(("compute", "compute", "sleep")), took)
        for name, took in zip(NAMES, times, strict=False)
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def chain(folder, tiers):
    """Yields the words of a load, less its length."""
    with ExitStack() as stack:
        port = 0
        for name, (way, took) in reversed(tiers.items()):
            onward, port = port, free_port()
            words = [folder / name, str(port), str(onward), way, f"{took:.0f}"]
            stack.callback(stack.enter_context(subprocess.Popen(words)).kill)
            time.sleep(0.1)
        yield ["wrk", "-t1", "-c32", f"http://127.0.0.1:{port}/"]


def rate(folder, tiers):
    with chain(folder, tiers) as load:
        said = subprocess.run([*load, "-d2s"], capture_output=True, text=True, check=True).stdout
    return float(re.search(r"Requests/sec: *([\d.]+)", said)[1])


def measure_gains(folder, tiers, speedups):
    before, gains = rate(folder, tiers), []
    for one in speedups:
        way, took = tiers[one["program"]]
        gains.append(rate(folder, tiers | {one["program"]: (way, took / one["times"])}) / before)
    return gains


def chains(folder, seeds):
    errors = {}
    for seed in seeds:
        tiers = draw(seed)
        if not (kept := folder / f"chain-{seed}").exists():
            with chain(folder, tiers) as load:
                probe(kept, [*load, "-d5s"])
            gains = measure_gains(folder, tiers, result(kept)[0]["speedups"])
            (kept / "gains").write_text(json.dumps(gains))
        found, length = result(kept)
        shown = ", ".join(f"{way} {took:.0f} us" for way, took in tiers.values())
        print(f"{seed:3} {shown}; {length:.1f} lengths")
        computing = sum(way == "compute" for way, _ in tiers.values())
        ways = "a CPU each" if computing <= len(os.sched_getaffinity(0)) else "shared CPUs"
        if not found["speedups"]:
            print("      no gain was predicted")
        gains = json.loads((kept / "gains").read_text())
        for one, measured in zip(found["speedups"], gains, strict=True):
            predicted = one["gain"]["value"]
            for group in (ways, "all"):
                errors.setdefault(group, []).append(predicted / measured - 1)
            faster = f"{one['program']} {one['times']:.2f} times as fast"
            print(f"      {faster}: predicted {predicted:.2f}, measured {measured:.2f}")
    for ways, own in errors.items():
        spread = math.sqrt(fmean(error**2 for error in own))
        print(f"{ways}: root-mean-square error {spread:.1%} over {len(own)} gains")


def numbers_in(words):
    spans = ([int(end) for end in word.split("-")] for word in words)
    return [number for span in spans for number in range(span[0], span[-1] + 1)]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=("jobs", "chains", "null"))
    parser.add_argument("which", nargs="*")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        build(folder)
        if args.what == "jobs":
            jobs(folder, args.which)
        elif args.what == "chains":
            chains(folder, numbers_in(args.which or ["0-7"]))
        else:
            null(folder, numbers_in(args.which or ["0-19"]))


if __name__ == "__main__":
    main()
