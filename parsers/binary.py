"""Files that are not text: read sysstat's through sadf, and say what the others need."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from narrows.model.errors import InputError
from narrows.parsers import limits
from narrows.parsers.containers import PlainFile

_SADF_SECONDS = 600
# CPUs, switches, run queue, disks, interfaces and protocols. Asking for what is absent is harmless.
_ACTIVITIES = ("-A",)
_UNPACK = "Unpack it first, or send it as tar or zip."
_FOREIGN = (
    (b"PERFILE2", "perf's binary data", "Pass the output of `perf report --stdio --no-children`."),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", _UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (b"Rar!", "a RAR archive", _UNPACK),
    (b"\x1f\x9d", "compressed with compress(1)", _UNPACK),
    (b"%PDF", "a PDF", "Pass the tools' own output as text."),
    (b"\x89PNG", "a picture", "Pass the text, not a screenshot."),
    (b"\xff\xd8\xff", "a picture", "Pass the text, not a screenshot."),
    (b"\xd0\xcf\x11\xe0", "an office document", "Save it as CSV or as plain text."),
    (b"\xd4\xc3\xb2\xa1", "a packet capture", "Record the run with `narrows record`."),
    (b"\x0a\x0d\x0d\x0a", "a packet capture", "Record the run with `narrows record`."),
)


def foreign(name: str, head: bytes) -> InputError | None:
    known = (
        InputError(name, f"it is {what}", cure) for m, what, cure in _FOREIGN if head.startswith(m)
    )
    return next(known, None)


def is_sa_file(head: bytes) -> bool:
    return head[:2] in (b"\x96\xd5", b"\xd5\x96")


@contextmanager
def on_disk(found: PlainFile) -> Iterator[Path]:
    """A path to the file, for readers that need one."""
    if found.path:
        yield found.path
        return
    with tempfile.NamedTemporaryFile(prefix="narrows-") as copy:
        found.file.seek(0)
        shutil.copyfileobj(found.file, copy)
        copy.flush()
        yield Path(copy.name)


def sa_as_text(found: PlainFile) -> bytes:
    """What `sadf -d` prints for a binary activity file, converted first if it is an old one."""
    cure = "Run `sadf -d FILE -- -A` on the host that wrote it, and pass that output."
    sadf = shutil.which("sadf")
    if sadf is None:
        cause = "it is sysstat's binary file, and sadf is not installed"
        raise InputError(found.name, cause, f"Install sysstat, or r{cure[1:]}")
    with on_disk(found) as path, tempfile.TemporaryDirectory(prefix="narrows-") as folder:
        text, converted = Path(folder, "text"), Path(folder, "converted")
        complaint = _sadf([sadf, "-d", str(path.absolute()), "--", *_ACTIVITIES], text)
        if not text.stat().st_size and not _sadf([sadf, "-c", str(path.absolute())], converted):
            complaint = _sadf([sadf, "-d", str(converted), "--", *_ACTIVITIES], text)
        if not text.stat().st_size:
            complaint = complaint.replace(str(path.absolute()), "") or "it holds under two samples"
            raise InputError(found.name, f"sadf could not read it: {complaint}", cure)
        if text.stat().st_size > limits.TEXT_BYTES:
            raise limits.too_large(found.name, "what sadf prints for it", limits.TEXT_BYTES)
        return text.read_bytes()


def _sadf(command: list[str], output: Path) -> str:
    """Its complaint, or nothing if it succeeded."""
    with output.open("wb") as file:
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.PIPE,
                env={"LC_ALL": "C", "PATH": os.environ.get("PATH", "")},
                timeout=_SADF_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            file.truncate(0)
            return f"it had not finished after {_SADF_SECONDS} seconds"
    complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return (complaint or f"it ended with status {done.returncode}") if done.returncode else ""
