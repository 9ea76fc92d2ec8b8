"""Folded stacks, as flame graphs are drawn from: `outer;inner COUNT` on each line."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from string import digits
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.model.profile import JIT, KERNEL, UNNAMED, Profile
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.formats.stacks import (
    Stack,
    hotspots_of,
    module_of,
    not_time,
    symbol_of,
    thinned,
    tidied,
)
from narrows.parsers.text.cells import Figures, Mask, Places, forms_of, matching, numbered, tails

_ROW = re.compile(r"([^\s#;].*[^\s;]) (\d{1,18}(?:\.\d+)?)\s*")
_NUMBER = re.compile(r"[\d\s.,:%-]*")
_ENDING = r"^[^\s;] 0{1,18}(\.0+)?$"
_MARKS = tuple(f"_[{letter}]" for letter in "kji01")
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
    stretches = list(map(_rows, document.lines()))
    amounts = np.concatenate([counts for _, counts in stretches])
    if unread := np.isnan(amounts).sum():
        reading.warnings.append(f"{document.name}: {unread} lines could not be read as stacks.")
    kept = (amounts := thinned(np.nan_to_num(amounts))) > 0
    texts = pa.chunked_array([own for own, _ in stretches]).filter(kept).combine_chunks()
    del stretches
    rows, amounts = _Rows(pc.utf8_slice_codeunits(texts, 0, -1)), amounts[kept]
    total = sum(amounts.tolist())
    if amounts[rows.passing(_SWITCHES.match, rows.ends - 1)].sum() > _MOST * total:
        reading.warnings.append(not_time(document.name, "threads that are off the CPUs"))
        return reading
    named = rows.passing(_thread_of, rows.starts)
    named &= amounts[named].sum() >= _MOST * total
    weights: defaultdict[Stack, float] = defaultdict(float)
    for stack, weight in zip(rows.stacks(named), amounts.tolist(), strict=True):
        weights[stack] += weight
    if spots := hotspots_of(weights, total):
        reading.profile = Profile("folded stacks", None, list(spots.values()), complete=True)
    return reading


def _rows(lines: Any) -> tuple[Any, Figures]:
    """Each line up to its count, and that count: NaN if it lacks one, and 0 for a comment."""
    lines = pc.ascii_rtrim_whitespace(lines)
    lengths = np.asarray(pc.binary_length(stems := pc.ascii_rtrim(lines, digits + ".")))
    forms, form_of = forms_of(tails(lines, (lengths - 2).clip(0)))
    sound = matching(forms.view(pa.binary()), _ENDING)[form_of]
    counts = np.full(len(lines), np.nan)
    counts[sound] = tails(lines, lengths).filter(sound).cast(pa.float64())
    counts[np.asarray(pc.starts_with(lines, "#")) | (np.asarray(pc.binary_length(lines)) == 0)] = 0
    return stems, counts


class _Rows:
    """The names in all the stacks, one stack after another. Each different name is judged once."""

    def __init__(self, texts: Any) -> None:
        parts = pc.split_pattern(texts, ";")
        found, bounds = parts.values.dictionary_encode(), parts.offsets.to_numpy()
        self._names, self._codes = found.dictionary.to_pylist(), found.indices.to_numpy()
        self.starts, self.ends = bounds[:-1], bounds[1:]

    def passing(self, test: Callable[[str], object], places: Places) -> Mask:
        numbers, firsts = numbered(codes := self._codes[places])
        passes = [bool(test(self._names[code])) for code in codes[firsts].tolist()]
        return np.array(passes, bool)[numbers]

    def stacks(self, named: Mask) -> Iterator[Stack]:
        """Those that are `named` start with a thread."""
        names, codes, starts = self._names, self._codes, self.starts + named
        entries = (
            np.array(list(map(_enters_kernel, names)), bool).take(codes).cumsum(dtype=np.int32)
        )
        in_kernel = entries > np.append(0, entries)[starts].repeat(self.ends - self.starts)
        kept = np.array([name != "-" for name in names], bool).take(codes)
        kept[self.starts[named]] = False
        numbers, firsts = numbered(keys := (2 * codes + in_kernel)[kept])
        frames = [_frame(names[key // 2], key % 2) for key in keys[firsts].tolist()]
        columns = np.array(frames, object).reshape(-1, 2).T
        symbols, modules = (tuple(own.take(numbers[::-1]).tolist()) for own in columns)
        bounds = (len(numbers) - np.append(0, kept.cumsum()[self.ends - 1])).tolist()
        threads = np.where(named, codes[self.starts], -1).tolist()
        owners = {code: _owner(names[code]) if code >= 0 else ("", None) for code in set(threads)}
        for (end, start), thread in zip(pairwise(bounds), threads, strict=True):
            own = symbols[start:end], modules[start:end]
            if start == end or UNNAMED in own[0]:
                own = tidied(zip(*own, strict=True))
            yield own + owners[thread]


def _thread_of(first: str) -> re.Match[str] | None:
    return None if _FIRST_FUNCTION.match(first) else _THREAD.fullmatch(first)


def _owner(first: str) -> tuple[str, int | None]:
    program, pid = thread.groups() if (thread := _thread_of(first)) else ("", None)
    return program, int(pid) if pid and pid != "?" else None


def _unmarked(name: str) -> tuple[str, str]:
    return (name[:-4], name[-2]) if name.endswith(_MARKS) else (name, "")


def _enters_kernel(name: str) -> bool:
    name, mark = _unmarked(name)
    return name == "-" or mark == "k" or bool(_KERNEL_ENTRY.match(name))


def _frame(name: str, in_kernel: int) -> tuple[str, str]:
    name, mark = _unmarked(name)
    module, _, symbol = name.rpartition("`")  # DTrace's form
    if name.startswith("[") and name.endswith("]"):  # a module that had no symbol
        module, symbol = name[1:-1] if name != UNNAMED else "", UNNAMED
    if in_kernel or module in ("unix", "genunix", "kernel"):
        return symbol_of(symbol), KERNEL
    return (symbol, JIT) if mark else (symbol_of(symbol), module_of(module))


FORMAT = Format(
    "folded stacks",
    "Profiles",
    "perf script | stackcollapse-perf.pl",
    _recognises,
    _parse,
    unfolds=True,
)
