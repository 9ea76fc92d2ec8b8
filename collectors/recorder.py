"""Record this host into a capture, while a load runs or for a time."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys

from narrows.collectors import counters
from narrows.collectors.host import Host
from narrows.collectors.load import check_runnable
from narrows.collectors.options import STDOUT, Options, Outcome
from narrows.collectors.recording import Recording
from narrows.collectors.stopping import Stopping
from narrows.model.capture.private_file import create_private
from narrows.model.capture.writer import CaptureWriter
from narrows.model.errors import UsageError

__all__ = ["Options", "Outcome", "record"]


def record(
    options: Options, writer: CaptureWriter | None = None, host: Host | None = None
) -> Outcome:
    """Given a `writer`, append to it and leave it open. Signals are handled on the main thread."""
    require_linux()
    if options.load:
        check_runnable(options.load)
    backends = counters.open_backends(options.counters or _default_counters(), options.interval)
    with contextlib.ExitStack() as stack:
        stopping = stack.enter_context(Stopping(options.stop, options.stop_on_stdin_close))
        host = host or stack.enter_context(contextlib.closing(Host()))
        own_writer = writer is None
        capture = writer or open_capture(options)
        try:
            outcome = Recording(options, host, capture, backends, stopping).run()
        except UsageError:  # the load could not start, so there is nothing to keep
            if own_writer:
                discard_capture(options)
            raise
        finally:
            if own_writer:
                with contextlib.suppress(OSError):
                    capture.close()
    outcome.failure = capture.failure
    return outcome


def require_linux() -> None:
    if not sys.platform.startswith("linux"):
        cure = "For AIX or Solaris, run the script that `narrows bundle --os` writes."
        raise UsageError(sys.platform, "narrows samples only Linux hosts", cure)


def _default_counters() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    counters.add_arguments(parser)
    return parser.parse_args([])


def open_capture(options: Options) -> CaptureWriter:
    if options.output != STDOUT:
        descriptor = create_private(options.output, options.force)
    elif os.isatty(1):
        raise UsageError("-o -", "a capture is not text", "Redirect it to a file or a pipe.")
    else:
        descriptor = os.dup(1)
    try:
        return CaptureWriter(descriptor)
    except OSError as error:
        os.close(descriptor)
        discard_capture(options)
        cause = f"cannot write the capture ({error.strerror})"
        cure = "Free some space, or give -o a path on another disk."
        raise UsageError(os.fspath(options.output), cause, cure) from None


def discard_capture(options: Options) -> None:
    if options.output != STDOUT:
        with contextlib.suppress(OSError):
            os.unlink(options.output)
