"""narrows bundle: write the collector as one file."""

import argparse
import shlex
import sys

from narrows.collectors.bundle import python_bundle
from narrows.collectors.native import native_script
from narrows.output import write_whole

_EXECUTABLE = 0o777


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="default: narrows-collect.pyz, or narrows-collect-OS.sh",
    )
    parser.add_argument(
        "--os",
        choices=("linux", "aix", "solaris"),
        default="linux",
        help="linux needs Python 3.9; the others are shell scripts around the system's own tools",
    )
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def run(args: argparse.Namespace) -> int:
    if args.os == "linux":
        path, content = args.output or "narrows-collect.pyz", python_bundle()
        usage = f"python3 {shlex.quote(path)} record -d 60"
    else:
        path, content = args.output or f"narrows-collect-{args.os}.sh", native_script(args.os)
        usage = f"sh {shlex.quote(path)} -d 60"
    write_whole(path, content, args.force, _EXECUTABLE)
    print(f"Wrote {path}. On the host to measure, while it is under load: {usage}", file=sys.stderr)
    return 0
