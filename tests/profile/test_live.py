"""The profile of real programs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from narrows import load
from support.counters import needs_perf
from support.places import in_process, narrows

pytestmark = [pytest.mark.live, needs_perf]

# With an argument it runs a copy of the loop as a JIT would, and writes the map only at its end.
SOURCE = r"""
#include <cstdio>
#include <cstring>
#include <ctime>
#include <sys/mman.h>
#include <unistd.h>
namespace shop { template <class T> void total(T n) { for (volatile T i = 0; i < n; i = i + 1); } }
int main(int count, char **) {
    void (*loop)(long) = shop::total<long>;
    if (count > 1) {
        char *page = (char *)mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        loop = (void (*)(long))memcpy(page, (void *)loop, 128);
        __builtin___clear_cache(page, page + 128);
    }
    for (time_t end = time(0) + 3; time(0) < end;) loop(1000000);
    if (count > 1) {
        char name[40];
        sprintf(name, "/tmp/perf-%d.map", getpid());
        fprintf(fopen(name, "w"), "%lx 80 compiled_late\n", (long)loop);
        puts(name);
    }
}
"""
LOAD = """
unshare --mount --pid --fork sh -c 'mount -t tmpfs none box; cp cart box/boxed; box/boxed' &
./bare & ./runtime jit; wait
"""


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_code_in_a_container_stripped_code_and_compiled_code_are_named(tmp_path):
    build = ["g++", "-O1", "-fno-inline", "-fno-stack-protector", "-xc++", "-", "-o", "cart"]
    subprocess.run(build, input=SOURCE, text=True, cwd=tmp_path, check=True)
    prepare = "strip -o bare cart; cp cart runtime; mkdir box"
    subprocess.run(["sh", "-ec", prepare], cwd=tmp_path, check=True)
    done = narrows("record", "-o", "run", "--", "sh", "-c", LOAD, cwd=tmp_path)
    for left in (Path(done.stdout.strip()), *(tmp_path / name for name in ("cart", "bare"))):
        left.unlink()
    spots = json.loads(in_process("analyze", "--json", tmp_path / "run").stdout)["hotspots"]
    hints = {(spot["symbol"], spot["module"]): spot["hint"] for spot in spots}
    assert hints["shop::total<long>", "boxed"] == hints["compiled_late", "JIT"] == ""
    assert "not stripped" in hints["[bare]", "bare"]


GO = """package main
import "time"
//go:noinline
func tally(n int) (sum int) { for i := 0; i < n; i++ { sum += i * i }; return }
func main() { for end := time.Now().Add(1200e6); time.Now().Before(end); { tally(1e6) } }
"""


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_a_stripped_go_program_is_named_from_its_own_table(tmp_path):
    (tmp_path / "shop.go").write_text(GO)
    subprocess.run(["go", "build", "-ldflags=-s -w", "shop.go"], cwd=tmp_path, check=True)
    narrows("record", "-i", "0.3", "-o", "run", "--", "env", "GOMAXPROCS=3", "./shop", cwd=tmp_path)
    run = load(tmp_path / "run")
    hottest = next(spot for spot in run.profile.hotspots if spot.program == "shop")
    assert hottest.symbol == "main.tally"
    assert "runtime.main" in hottest.callers
    (software,) = run.inventory.software.values()
    assert (software.kinds, software.settings) == (["go"], {"GOMAXPROCS": "3"})


JAVA = """
public class Cart {
    static long total(long n) {
        long sum = 0;
        for (long i = 1; i < n; i++) sum += n % i;
        return sum;
    }
    public static void main(String[] args) {
        for (long rounds = 0; total(20000) > 0; rounds++) if (rounds == 500) System.out.println();
    }
}
"""


@pytest.mark.skipif(not shutil.which("javac") or os.geteuid(), reason="needs a JDK, and root")
def test_a_running_jvms_methods_are_named_with_no_flag(tmp_path):
    (tmp_path / "Cart.java").write_text(JAVA)
    subprocess.run(["javac", "Cart.java"], cwd=tmp_path, check=True)
    with subprocess.Popen(["java", "Cart"], cwd=tmp_path, stdout=subprocess.PIPE) as java:
        try:
            java.stdout.readline()
            narrows("record", "--profile", "-o", "run", "--", "sleep", "1.5", cwd=tmp_path)
        finally:
            java.terminate()
    spots = load(tmp_path / "run").profile.hotspots
    assert {"Cart.total", "Cart.main"} & {spot.symbol for spot in spots if spot.pid == java.pid}


def test_no_profile(tmp_path):
    narrows("record", "--no-profile", "-o", tmp_path / "run", "--", "sleep", "0.2")
    assert load(tmp_path / "run").profile is None
