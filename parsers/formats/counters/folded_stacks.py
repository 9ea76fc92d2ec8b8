"""Folded stacks, as flame graphs are drawn from: `outer;inner COUNT` on each line."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.model.profile import JIT, KERNEL, UNNAMED, Frame, Profile
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.formats.stacks import Stack, frame_of, hotspots_of, not_time, thinned, tidied
from narrows.parsers.text.cells import Figures

_ROW = re.compile(r"([^\s#;].*[^\s;]) (\d{1,18}(?:\.\d+)?)\s*")
_NUMBER = re.compile(r"[\d\s.,:%-]*")
_MARKED = re.compile(r"(.*)_\[([kji01])\]")
# Without marks, the kernel's frames are those from its entry inwards.
_KERNEL_ENTRY = re.compile(
    r"entry_SYS|do_syscall_64|system_call|asm_(exc|sysvec|common)_|(async_)?page_fault$"
    r"|ret_from_(fork|intr)|apic_timer_interrupt|secondary_start|common_startup|start_secondary"
    r"|start_kernel|cpu_startup_entry|el[01][th]?_|tracesys"
)
# Most tools start a stack with the thread's name, which the kernel keeps to 15 bytes.
_THREAD = re.compile(r"([^(`]{1,15}?)(?:-(\d+|\?)(?:/\d+)?)?")
_FIRST_FUNCTION = re.compile(
    r"_*(start|main|clone3?|libc_start\w*|start_thread|thread_start|root|all)$|.*::|\[|runtime\."
)
_SWITCHES = re.compile(r"_*(schedule|finish_task_switch)")
_MOST = 0.8


def _recognises(document: Document) -> bool:
    lines = document.text[:200_000].split("\n")
    lines = [line for line in lines[:-1] or lines if line.strip() and not line.startswith("#")][:50]
    rows = [row[1].split(";") for line in lines if (row := _ROW.fullmatch(line))]
    # A table with semicolons between its cells also ends in a number, but has others before it.
    stacks = [names for names in rows if not any(map(_NUMBER.fullmatch, names[1:]))]
    return len(stacks) >= _MOST * len(lines) and sum(len(one) > 1 for one in stacks) > len(rows) / 2


def _parse(document: Document) -> Reading:
    reading = Reading()
    stretches = list(_stack_lines(document))
    amounts = np.concatenate(list(map(_counts, stretches)))
    if unread := np.isnan(amounts).sum():
        reading.warnings.append(f"{document.name}: {unread} lines could not be read as stacks.")
    amounts, rows = thinned(np.nan_to_num(amounts)), list[tuple[list[str], float]]()
    for lines in stretches:
        own, amounts = np.split(amounts, [len(lines)])
        stacks = (line.rpartition(" ")[0].split(";") for line in lines.filter(own > 0).to_pylist())
        rows += zip(stacks, own[own > 0].tolist(), strict=True)
    total = sum(weight for _, weight in rows)
    if sum(weight for names, weight in rows if _SWITCHES.match(names[-1])) > _MOST * total:
        reading.warnings.append(not_time(document.name, "threads that are off the CPUs"))
        return reading
    named = sum(weight for names, weight in rows if _thread_of(names[0])) >= _MOST * total
    weights: defaultdict[Stack, float] = defaultdict(float)
    for names, weight in rows:
        thread = _thread_of(names[0]) if named else None
        program, pid = thread.groups() if thread else ("", None)
        frames = tidied(reversed(_frames(names[bool(thread) :])))
        weights[Stack(frames, program, int(pid) if pid and pid != "?" else None)] += weight
    if spots := hotspots_of(weights, total):
        reading.profile = Profile("folded stacks", None, list(spots.values()), complete=True)
    return reading


def _stack_lines(document: Document) -> Iterator[Any]:
    for lines in map(pc.ascii_rtrim_whitespace, document.lines()):
        yield lines.filter(pc.and_not(pc.not_equal(lines, ""), pc.starts_with(lines, "#")))


def _counts(lines: Any) -> Figures:
    """NaN for a line that ends in none."""
    ends = pc.binary_slice(lines.cast(pa.binary()), -24)
    counts = pc.struct_field(pc.extract_regex(ends, r"[^\s;] (?P<n>\d{1,18}(?:\.\d+)?)$"), "n")
    return np.asarray(counts.cast(pa.string()).cast(pa.float64()), float)


@lru_cache(maxsize=2**10)
def _thread_of(first: str) -> re.Match[str] | None:
    return None if _FIRST_FUNCTION.match(first) else _THREAD.fullmatch(first)


def _frames(names: list[str]) -> list[Frame]:
    frames, in_kernel = [], False
    for name in names:
        frame, in_kernel = _frame(name, in_kernel)
        if name != "-":
            frames.append(frame)
    return frames


@lru_cache(maxsize=2**16)
def _frame(name: str, in_kernel: bool) -> tuple[Frame, bool]:
    marked = _MARKED.fullmatch(name)
    name, mark = marked.groups() if marked else (name, "")
    in_kernel = in_kernel or name == "-" or mark == "k" or bool(_KERNEL_ENTRY.match(name))
    module, _, symbol = name.rpartition("`")  # DTrace's form
    if name.startswith("[") and name.endswith("]"):  # a module that had no symbol
        module, symbol = name[1:-1] if name != UNNAMED else "", UNNAMED
    if in_kernel or module in ("unix", "genunix", "kernel"):
        return Frame(frame_of(symbol, "").symbol, KERNEL), in_kernel
    return Frame(symbol, JIT) if mark else frame_of(symbol, module), in_kernel


FORMAT = Format(
    "folded stacks",
    "Profiles",
    "perf script | stackcollapse-perf.pl",
    _recognises,
    _parse,
    unfolds=True,
)
