"""narrows analyze: name the resource that limited a run."""

import argparse
import json
import sys

from narrows.inputs import add_input_arguments, add_target_argument, analyse
from narrows.model.errors import UsageError
from narrows.output import check_output, write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add_target_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    parser.add_argument("--all", action="store_true", help="print everything, not one screen")
    parser.add_argument(
        "--script", metavar="FILE", help="write the fixes and their undo, to review"
    )
    parser.add_argument("--force", action="store_true", help="replace the script if it exists")


def run(args: argparse.Namespace) -> int:
    if args.script:
        check_output(args.script, args.force)
    result = analyse(args)

    from narrows.analyzers.diagnosis import Diagnosis
    from narrows.reports.json_output import diagnosis_json
    from narrows.reports.script import render_script
    from narrows.reports.sweep_output import print_sweep, sweep_json
    from narrows.reports.terminal import make_console, print_diagnosis

    if args.script:
        if not isinstance(result, Diagnosis):
            cure = "Name the capture of the one point that you want to fix."
            raise UsageError("--script", "a sweep has different fixes at each point", cure)
        write_whole(args.script, render_script(result), args.force)
        print(f"Wrote {args.script}. Read it before you run it.", file=sys.stderr)
    if args.json:
        document = diagnosis_json(result) if isinstance(result, Diagnosis) else sweep_json(result)
        print(json.dumps(document, indent=2))
    elif isinstance(result, Diagnosis):
        print_diagnosis(result, make_console(), args.all)
    else:
        print_sweep(result, make_console())
    return 0
