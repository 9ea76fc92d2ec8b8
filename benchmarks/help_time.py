"""`narrows --help` beside a bare Python, alternating."""

import statistics
import subprocess
import sys
import time

ROUNDS = 30
TARGET = 5.0


def seconds(*words: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *words], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> int:
    pairs = [(seconds("-m", "narrows", "--help"), seconds("-c", "pass")) for _ in range(ROUNDS)]
    ours, bare = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(f"--help {ours * 1e3:.0f} ms, bare Python {bare * 1e3:.0f} ms: {ours / bare:.2f}x")
    return 0 if ours / bare <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
