"""narrows redact: a copy of a capture that can leave the site."""

import argparse
import os
import sys
from pathlib import Path

from narrows.model.capture.reader import is_capture
from narrows.model.capture.records import json_record
from narrows.model.capture.writer import CaptureWriter
from narrows.model.errors import InputError, UsageError
from narrows.output import check_output, whole_file
from narrows.progress import progress
from narrows.redaction.capture import CaptureRedaction

_HEAD_BYTES = 4096
_NOUNS = {
    "host": "host names",
    "domain": "domains",
    "address": "addresses",
    "mac": "MACs",
    "serial": "serial numbers",
    "id": "unique ids",
    "user": "user names",
    "secret": "passwords",
    "arg": "command arguments",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a capture from `narrows record`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="the copy")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def run(args: argparse.Namespace) -> int:
    _check(args.input, args.output, args.force)
    with progress("Finding names") as step:
        redaction = CaptureRedaction(args.input)
        reader, redactor = redaction.reader, redaction.redactor
        step("Writing the copy")
        note = reader.note and redactor.text(reader.note)
        with (
            whole_file(args.output, args.force, mode=0o600) as draft,
            CaptureWriter(os.dup(draft.fileno()), reader.provenance, note) as writer,
        ):
            for record in redaction.records():
                writer.append(record)
            # The copy is whole, so it has to carry the word that its source was not.
            for warning in reader.warnings():
                lack = {"what": "part of the run", "why": warning, "how": "Record it again."}
                writer.append(json_record("not_measured", 0.0, lack))
    for warning in reader.warnings():
        print(f"narrows: warning: {warning}", file=sys.stderr)
    for name in sorted(redaction.spared):
        print(
            f"narrows: warning: {name!r} stays in the load's output, where it is also one of the "
            "tool's own words.",
            file=sys.stderr,
        )
    counts = redactor.aliases.counts
    replaced = ", ".join(
        f"{noun} ({counts[kind]})" for kind, noun in _NOUNS.items() if kind in counts
    )
    print(f"Wrote {args.output}. Replaced: {replaced or 'nothing'}.", file=sys.stderr)
    return 0


def _check(source: Path, target: Path, force: bool) -> None:
    cure = "For a sweep or another tool's output, use `narrows report --redact`."
    if source.is_dir():
        raise InputError(str(source), "this is a folder, not a capture", cure)
    if source.exists() and not source.is_file():
        raise InputError(str(source), "this is a device or a pipe", "Save the capture to a file.")
    with source.open("rb") as file:
        if not is_capture(file.read(_HEAD_BYTES)):
            raise InputError(str(source), "this is not a capture from `narrows record`", cure)
    if target.exists() and source.samefile(target):
        raise UsageError(str(target), "this is the input", "Give the copy another name.")
    check_output(target, force)
