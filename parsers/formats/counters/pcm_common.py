"""What the five PCM tools share: their banner, their figures and their two-row CSV header."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce

import numpy as np

from narrows.model.counter_roles import LINE
from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.command_line import command_of
from narrows.parsers.formats.counters.metric_names import add_stated
from narrows.parsers.formats.counters.sheet import At, Joining, Sheet, positive, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, labelled_grid
from narrows.parsers.formats.reading import Format, showing
from narrows.parsers.text import delimited, stamps
from narrows.parsers.text.cells import Cells, Figures, Places, latest, replacing
from narrows.parsers.text.clock import day_start, time_of_day
from narrows.parsers.text.numbers import decimal

_OF_THE_SYSTEM = re.compile("^system(?: core c-states)?$", re.I)
_IDLE_STATE = re.compile(r"(C[1-9]\d?)res%")
_BANNER, _HEAD = 60_000, 1_000_000  # characters
_CELLS_AT_ONCE = 2**14
_LINK_SPEED = re.compile(r"^Socket (\d{1,3})\s*$|Max (\w+) link (\d+) speed: ([\d.]+) GB", re.M)


def as_cells(piece: bytes) -> bytes:
    """PCM sets a multiplier apart, as in "228 M", and may leave no blank before the next figure."""
    piece = piece.replace(b"|", b" | ").replace(b"ticks", b" ticks").replace(b"%", b"% ")
    characters = np.frombuffer(piece + b"\n\n", np.uint8).copy()
    gaps = np.flatnonzero((characters[:-3] - ord("0") < 10) & (characters[1:-2] == ord(" "))) + 1
    gaps = gaps[np.isin(characters[gaps + 1], list(b"KMGT%"))]
    gaps = gaps[(characters[gaps + 2] | 32) - ord("a") >= 26]
    characters[gaps], characters[gaps + 1] = characters[gaps + 1], ord(" ")
    return characters.tobytes()


def cells_under(document: Document, heading: re.Pattern[str], notes: Iterable[str] = ()) -> Cells:
    """For a tool whose text and CSV have the same columns. A note in brackets becomes a cell."""
    line = next(filter(heading.search, document.text.split("\n")), "")
    delimiter = None if "|" in line else delimited.delimiter_of(line)
    apart = replacing({f"({note})": (delimiter or " ") + note for note in notes})
    return document.cells(delimiter, edit=apart if delimiter else lambda one: as_cells(apart(one)))


def pcm_format(
    name: str,
    command: str,
    sign: re.Pattern[str] | str,
    sheet_of: Callable[[Document, float | None], Sheet],
    passed_over: str = "",
) -> Format:
    """`sheet_of` is also given the seconds in each sample, where they are known."""
    default = 3.0 if name.startswith("pcm-iio") else 1.0
    recognises = showing(sign, within=_HEAD)
    return sheet_format(
        name, command, recognises, lambda one: sheet_of(one, _delay(one, default)), passed_over
    )


def _stated(pattern: str, text: str) -> float | None:
    match = re.search(pattern, text[:_BANNER])
    return decimal(match[1]) if match else None


def new_sheet(document: Document) -> Sheet:
    """A sheet that knows what the banner says of the host."""
    sheet, head = Sheet(document), document.text[:_BANNER]
    if model := re.search(r'Detected (Intel[^"\n]{1,100}?) *"', head):
        sheet.inventory.cpu_model = model[1]
    sheet.inventory.cpu_hz = _stated(r"Nominal core frequency: (\d+) Hz", head) or None
    if cpus := _stated(r"Number of (?:online )?logical cores: (\d{1,5})", head):
        sheet.inventory.cpu_count = int(cpus)
    socket = "0"
    for number, kind, link, speed in _LINK_SPEED.findall(head):
        socket = number or socket
        if gigabytes := decimal(speed):
            entry = sheet.link(f"{socket}/{link}")
            entry.type, entry.capacity = kind, gigabytes * 1e9
    return sheet


def _delay(document: Document, default: float) -> float | None:
    """The seconds in each sample, if the banner or the command gives them."""
    if stated := _stated(r"(?:Update every|Delay:) (\d+(?:\.\d+)?)", document.text):
        return stated
    options, _, program = command_of(document, "pcm").partition(" -- ")
    _, is_pcm, options = options.partition("pcm")
    if given := re.search(r" (\d+(?:\.\d+)?)(?: |$)", options):
        return float(given[1]) or None
    # With a program and no delay, one sample covers the program's whole run.
    return default if is_pcm and not program else None


def wide_tables(sheet: Sheet, seconds: float | None) -> Iterator[tuple[At, dict[str, Grid]]]:
    """For a CSV with two header rows and an interval in each row: each group of its columns."""
    cells = sheet.document.cells(delimited.delimiter_of(sheet.document.text))
    lines = np.arange(len(cells))
    days, times = (cells.spellings.take(cells.at(lines, place)) for place in (0, 1))
    headings = np.flatnonzero(cells.match(cells.at(lines, 0), "^Date$"))
    clocks = stamps.seconds_of(times, time_of_day)
    above = latest(headings, headings, lines, -1)
    rows = np.flatnonzero((above >= 0) & (clocks >= 0) & (cells.counts >= cells.counts[above]))
    ends = clocks[rows] + stamps.seconds_of(days.take(rows), day_start)
    sheet.reading.clock = "time-of-day" if np.isnan(ends).any() else "wall"
    ends = ends if sheet.reading.clock == "wall" else stamps.past_midnight(clocks[rows])
    intervals = sheet.begin(np.ones(len(rows), bool), *_times(ends, seconds))
    for heading in np.unique(above[rows]):
        titles, names = cells.lines(np.array([max(heading - 1, 0), heading]))
        own = above[rows] == heading
        groups: dict[str, dict[int, str]] = {}
        for place, group in enumerate(delimited.spanned(titles if heading else [], len(names))):
            groups.setdefault(_OF_THE_SYSTEM.sub("System", group), {})[place] = names[place]
        grid = partial(_part, sheet, cells, rows[own])
        yield At(intervals[own]), {group: grid(columns) for group, columns in groups.items()}


def _part(sheet: Sheet, cells: Cells, rows: Places, names: dict[int, str]) -> Grid:
    """Other groups' columns may stand among its own."""
    columns = [names.get(place, "") for place in range(min(names), max(names) + 1)]
    return labelled_grid(sheet.document, sheet.reading, cells, columns, rows, min(names))


def _times(ends: Figures, seconds: float | None) -> tuple[Figures | None, Figures | float | None]:
    """Each sample's end and length."""
    if not len(steps := np.diff(ends)):
        return ends, seconds
    if steps.min() <= 0:  # the clock was set back, or a spreadsheet dropped the seconds
        return None, seconds
    usual = np.median(steps)
    # A much longer step is a pause between two runs of the tool.
    return ends, np.append(usual, np.where(steps < 2 * usual, steps, usual))


def figures_of(grid: Grid, names: Sequence[str], scale: float) -> Figures:
    """As `signed`, for many columns of a wide table, whose text is quicker read along its rows."""
    places = np.array(list(map(grid.columns.index, names)), np.int32)
    found, step = np.empty((len(names), len(grid))), _CELLS_AT_ONCE // (len(names) + 1) + 1
    for rows in (slice(start, start + step) for start in range(0, len(grid), step)):
        codes = grid.cells.at(grid.lines[rows, None], grid.skips[rows, None] + places)
        found[:, rows] = grid.cells.figures(codes, base=1000).T * scale
    return found


def first_known(*choices: Figures) -> Figures:
    return reduce(lambda known, other: np.where(np.isnan(known), other, known), choices)


def add_core(sheet: Sheet, at: At, grid: Grid) -> None:
    """Add the figures of CPUs, sockets or the whole host, under PCM's names for them."""
    field = grid.signed
    ipc, active = field("IPC"), positive(field("AFREQ"))
    hertz = first_known(positive(field("CFREQ")) * 1e9, active * (sheet.inventory.cpu_hz or np.nan))
    busy = first_known(field("C0res%") / 100, field("UTIL"), field("FREQ") / active)
    unshared = at.only(lambda scope: not scope.startswith("socket"))
    sheet.busy(unshared, busy)
    sheet.add("cpu.hz", unshared, hertz)
    for name in dict.fromkeys(grid.columns):
        if state := _IDLE_STATE.fullmatch(name):
            sheet.add("idle.time", unshared.renamed(f"{state[1]}/".__add__), field(name) / 100)
        elif name.endswith("(%)") and at.of.names == [ALL]:
            add_stated(sheet, at, name, field(name))
    sheet.add("cpu.thermal_headroom", at.named(ALL), field("TEMP"), "least")
    sheet.add("core.cpi", at, 1 / positive(ipc))
    if "ACYC" in grid.columns:
        sheet.total("core.cycles", at, field("ACYC") * 1e6)
        sheet.total("core.instructions", at, field("INST") * 1e6)
    else:
        cycles = np.where(ipc >= 0, hertz * busy, np.nan)
        sheet.add("core.cycles", at.only(str.isdecimal), cycles)
        sheet.add("core.instructions", at.only(str.isdecimal), cycles * ipc)
    sheet.total("core.local_dram", at, field("LMB") * 1e6 / LINE)
    sheet.total("core.remote_dram", at, field("RMB") * 1e6 / LINE)


def add_memory(sheet: Sheet, at: At, grid: Grid) -> None:
    read, written, local = map(grid.signed, ("READ", "WRITE", "LOCAL"))
    channels, sockets = at.renamed(lambda socket: f"{socket}/{ALL}"), at.only(ALL.__ne__)
    sheet.total("memory.read_bytes", channels, read * 1e9)
    sheet.total("memory.write_bytes", channels, written * 1e9)
    for name in dict.fromkeys(grid.columns):
        if tier := re.fullmatch(r"(PMM|HBM)[_ ](?:RD|WR|READ|WRITE)", name):
            add_tier(sheet, sockets, tier[1], grid.signed(name) * 1e9, "total")
    sheet.total("memory.local_bytes", sockets, (read + written) * local * 1e7)
    sheet.total("memory.remote_bytes", sockets, (read + written) * (100 - local) * 1e7)


def add_tier(
    sheet: Sheet, sockets: At, tier: str, values: Figures, joining: Joining = "sum"
) -> None:
    """A host without that kind of memory prints zeros for it."""
    at = sockets.renamed(lambda socket: f"{socket}/{tier}").rows(values > 0)
    sheet.add("memory.tier_bytes", at, values[values > 0], joining)


def add_incoming(sheet: Sheet, links: Sequence[tuple[At, Figures]]) -> None:
    """Payload is counted where it arrives, which names the sender only between two sockets."""
    if {name.partition("/")[0] for at, _ in links for name in at.of.names} == {"0", "1"}:
        for at, amounts in links:
            senders = at.renamed(lambda name: f"{1 - int(name[0])}{name[1:]}")
            sheet.total("link.data_bytes", senders, amounts)
