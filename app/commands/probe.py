"""narrows probe: prove the limit by experiment."""

import argparse
import time
from pathlib import Path

from narrows.collectors.work_arguments import add_work_arguments
from narrows.model.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "narrows probe [options] -- LOAD..."
    add = parser.add_argument
    add("-y", "--yes", action="store_true", help="do not ask before disturbing the load")
    add("-o", "--output", type=Path, metavar="DIR", help="keep the captures and the results here")
    add("--json", action="store_true", help="print the diagnosis and the experiments as JSON")
    add_work_arguments(parser)
    parser.set_defaults(load=[])


def run(args: argparse.Namespace) -> int:
    if not args.load:
        cure = "For example: narrows probe -- ./job"
        raise UsageError("probe", "it needs a load after --", cure)

    began = time.monotonic()  # the imports count towards its time
    from narrows.probing.probe import probe

    return probe(args, began)
