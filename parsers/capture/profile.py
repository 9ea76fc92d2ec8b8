"""The stacks that the recorder kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from narrows.model.profile import ALL_USER_CODE, KERNEL, UNNAMED, Profile
from narrows.model.run import NotMeasured, Run
from narrows.parsers.capture.launch import Launch, text_of
from narrows.parsers.formats.stacks import Names, Stack, frame_of, hotspots_of, tidied

# perf takes a moment to start, so a complete profile is a little short of the expected samples.
_SURELY_SKIPPED = 0.8

Row = tuple[Stack, int | None, int]  # with its second, and its count


def read_profile(launch: Launch, run: Run) -> None:
    lines = text_of(launch.records).split("\n")
    rows = list(_whole_stacks(lines) if launch.plan.get("user_stacks") else _kernel_stacks(lines))
    kernel = {symbols[0] for (symbols, modules, _, _), _, _ in rows if modules[0] == KERNEL}
    if kernel == {UNNAMED}:
        how = "Run as root, with kernel.kptr_restrict below 2."
        run.not_measured.append(NotMeasured("the kernel profile", "its symbols are hidden", how))
        # Idle time cannot be told from work without them, except by its task.
        rows = [(stack, second, count) for stack, second, count in rows if stack[-1]]
    moments: defaultdict[Stack, list[tuple[int | None, int]]] = defaultdict(list)
    for stack, second, count in rows:
        moments[stack].append((second, count))
    counts = Counter({stack: sum(count for _, count in own) for stack, own in moments.items()})
    if not (samples := counts.total()):
        return
    # A halted CPU counts no cycles, and some kernels skip the clock's samples while idle.
    seconds = launch.records[-1][0] - launch.at
    expected = float(launch.plan["samples_per_second"]) * seconds
    whole = expected if samples < _SURELY_SKIPPED * expected else samples
    spots = hotspots_of(+counts, whole)
    # In a time namespace, perf's clock is not the recorder's.
    if all(second is not None and 0 <= second <= seconds for _, second, _ in rows):
        for stack, spot in spots.items():
            for second, count in moments[stack]:
                at = round(launch.at + (second or 0))
                spot.by_second[at] = spot.by_second.get(at, 0.0) + count / whole
    taken = sum(int(line[2:]) for line in lines if line.startswith("#\t")) or samples
    run.profile = Profile("perf events", taken, list(spots.values()), complete=True)


def _whole_stacks(lines: list[str]) -> Iterator[Row]:
    """See narrows.collectors.profile.rows for the layout."""
    late_names: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for line in lines:
        if line.startswith("=\t"):
            _, pid, address, name = line.split("\t")
            late_names[pid][address] = name
    stacks: dict[str, Stack] = {}
    for line in lines:
        if line[:1].isdecimal():
            count, second, rest = line.split("\t", 2)
            if rest not in stacks:
                pid, program, *cells = rest.split("\t")
                cells[::2] = map(late_names[pid].get, cells[::2], cells[::2])
                stacks[rest] = (*_frames(*cells), program, int(pid))
            yield stacks[rest], int(second) if second else None, int(count)


@lru_cache(maxsize=2**12)  # a server's processes, and its hosts, run the same code
def _frames(*cells: str) -> tuple[Names, Names]:
    return tidied(map(frame_of, cells[::2], cells[1::2]))


def _kernel_stacks(lines: list[str]) -> Iterator[Row]:
    """Earlier releases kept a count and the kernel's frames, with all user code as one."""
    for count, _, names in (line.partition(" ") for line in lines):
        if count.isdecimal() and names:
            module = "" if names == ALL_USER_CODE else KERNEL
            symbols = tuple(names.split(";"))
            yield (symbols, (module,) * len(symbols), "", None), None, int(count)
