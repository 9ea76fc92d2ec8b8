"""The command line. Only the chosen command's module is imported, so --help is quick."""

import argparse
import gc
import importlib
import os
import signal
import sys

from narrows.model.errors import NarrowsError
from narrows.model.version import VERSION

# Name, module under narrows.commands, and summary.
COMMANDS = (
    ("demo", "demo", "record a local load, diagnose it and write both reports"),
    ("doctor", "doctor", "say what can be measured here, what cannot, and the cure"),
    ("calibrate", "calibrate", "measure this host's memory, and check its hardware counters"),
    ("record", "record", "sample this host, or several, while a load runs"),
    ("watch", "watch", "show live tables, or replay a capture"),
    ("analyze", "analyze", "name the resource that limited a run"),
    ("report", "report", "write the HTML or PDF tuning report"),
    ("compare", "compare", "say what changed between two runs or two sweeps"),
    ("sweep", "sweep", "run a load over parameters, with a capture for each point"),
    ("probe", "probe", "prove the limit by experiment, also with no hardware counters"),
    ("try", "try_fix", "apply a fix, measure its gain, and undo it"),
    ("tune", "tune", "apply fix after fix, and keep those that the load proves"),
    ("export", "export", "write every series as CSV or Parquet"),
    ("redact", "redact", "replace names and addresses in a capture"),
    ("bundle", "bundle", "write the collector as one file"),
)
BAD_USAGE = 2
_READERS = ("watch", "analyze", "report", "compare", "export", "redact")  # which run no load


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="narrows",
        description="Name the resource that limited a load run, and what to change.",
        epilog="Start with `narrows demo`. `narrows COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"narrows {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module_name, summary in COMMANDS:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"narrows.commands.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # Everything after "--" is the load's own command line, whatever it looks like.
    split = words.index("--") if "--" in words else len(words)
    parser = _parser(words[0] if words else None)
    args = parser.parse_args(words[:split] or ["--help"])
    if split < len(words) and not hasattr(args, "load"):
        args = parser.parse_args(words)
    elif hasattr(args, "load"):
        args.load = words[split + 1 :]
    try:
        status = int(args.run(args))
        sys.stdout.flush()
        return status
    except NarrowsError as error:
        print(f"narrows: {error}", file=sys.stderr)
        return BAD_USAGE
    except MemoryError:
        subject = ", ".join(getattr(args, "inputs", words[:1]))
        cure = "Free some, or pass only the part that covers the run."
        print(f"narrows: {NarrowsError(subject, 'the memory ran out', cure)}", file=sys.stderr)
        return BAD_USAGE
    except BrokenPipeError:
        # Or Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        subject = error.filename or "system error"
        cure = "Check the path, its permissions and the free space."
        print(f"narrows: {subject}: {error.strerror or error}. {cure}", file=sys.stderr)
        return BAD_USAGE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def program() -> int:
    """`main`, for a process of its own."""
    # Importing pandas makes many objects and no garbage: searching them, then and again at exit,
    # is a fifth of a short analysis.
    gc.set_threshold(50_000)
    # NumPy starts a spinning thread for each CPU. A load must not inherit this setting.
    if sys.argv[1:2] and sys.argv[1] in _READERS:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        return main()
    finally:
        gc.freeze()
