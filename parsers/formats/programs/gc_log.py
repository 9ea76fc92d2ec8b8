"""A JVM's GC log: unified, in the old layout of -XX:+PrintGCDetails, or Elasticsearch's own."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.model.errors import InputError
from narrows.model.quantities import SECONDS_IN, scaled
from narrows.model.software import Software
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import program_format
from narrows.parsers.formats.programs.timeline import MOST_INTERVALS, Numbers, Timeline, numbers
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.clock import timestamp

_COMMAND = "java -Xlog:gc*:file=gc.log ..."
_DATE, _DECIMAL = r"\d{4}-\d\d-\d\dT[\d:.]{12}[-+]\d{4}", r"\d++[.,]\d++"
_UNIFIED_SIGN = r"\] GC\(\d+\) (?:[YyO]: )?(?:Pause |(?:Garbage|Major|Minor) Collection)"
_ENDING = r"Pause .*\dms| Collection \(|\] Allocation Stall"
_OLD_START = r"(?:#\d+: )?\[(?=GC(?: pause| remark| cleanup|--| ?[(\[\d]| +\d)|Full GC)"
_SIZES = re.compile(r"->([\d.,]+)([BKMG])\((?:([\d.,]+)([BKMG])|(\d+)%)\)")
_OLD_SIZES = re.compile(r"(?:OldGen|Tenured|CMS|mode failure\)): \d+K(->\d+K\(\d+K\))")
_MONITOR_SIGN = r"\[gc\](?:\[\w+\])++ (?:duration|overhead, spent) \["
_MONITORED = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)[,.](\d{3})[^\n]{0,300}?\[gc\](?:\[([A-Za-z]+)\])?"
    r"(?:\[\d+\])++ (?:duration|overhead, spent) \[([\d.]+)(ms|s|m|h)\]([^\n]*)"
)
_OLD_POOL = re.compile(r"\[old\] \[\S+?\]->\[([\d.]+)([kmg])b\]/\[([\d.]+)([kmg])b\]")
_COLLECTORS = {
    "ZGC": r"The Z Garbage|Pause Mark Start",
    "Shenandoah": r"Shenandoah|Pause Init Mark",
    "G1": r"\bG1\b|GC pause",
    "CMS": r"ParNew|\bCMS|Concurrent Mark Sweep",
    "Parallel": r"PSYoungGen|Using Parallel",
    "Serial": r"DefNew|Using Serial",
}
_NO_CAUSES = ("Normal", "Mixed", "Concurrent Start", "Prepare Mixed", "young", "mixed")
_CAUSE = re.compile(r"\(([A-Za-z][\w .]{2,50}(?:\(\))?)\)")
_HEAD = 2**16
_SETBACK_SECONDS = 60.0


@dataclass
class _Events:
    """The lines of one kind."""

    starts: Numbers
    seconds: Numbers
    titles: list[str]
    sizes: list[str]


def _parse(document: Document) -> Reading:
    text, reading = "\n" + document.text, Reading()
    unified = re.search(_UNIFIED_SIGN, text[: 4 * _HEAD])
    monitored = re.search(_MONITOR_SIGN, text[: 4 * _HEAD])
    read = _unified if unified else _monitored if monitored else _old
    pauses, cycles, stalls = read(
        _ended(document) if unified else "\n" + document.whole().text, reading
    )
    every = [one for one in (pauses, cycles, stalls) if len(one.starts)]
    if not every:
        cause = "it looks like a GC log, but has no collection with a time stamp"
        raise InputError(document.name, cause, "Log with -Xlog:gc*, or add -XX:+PrintGCTimeStamps.")
    if len(restarts := np.flatnonzero(np.diff(every[0].starts) < -_SETBACK_SECONDS)):
        cause = f"its time goes back after {restarts[0] + 1:,} collections, as if the JVM restarted"
        raise InputError(document.name, cause, "Give the part that belongs to one run of the JVM.")
    software = reading.inventory.software["jvm"] = Software(["jvm"])
    _describe(text[:_HEAD], software)
    if sum(len(one.starts) for one in every) < 2 or not any(one.starts.any() for one in every):
        reading.sample("gc.longest_pause", {"jvm": float(every[0].seconds.max())})
        for _, used, room in _heaps(every[0], software)[-1:]:
            reading.sample("gc.heap_kept", {"jvm": used})
            reading.sample("gc.heap_room", {"jvm": room})
        return reading
    start = min(float(one.starts.min()) for one in every)
    end = max(float((one.starts + one.seconds).max()) for one in every)
    # Between the first pause and the last there is one gap too few, which shows in an excerpt.
    if len(pauses.starts) > 1:
        start -= max(end - start - float(pauses.seconds.sum()), 0.0) / (len(pauses.starts) - 1)
    timeline = Timeline(reading, "jvm", start, max(end, start + 1e-3))
    _add_pauses(timeline, pauses)
    timeline.spans("gc.stalled", stalls.starts, stalls.seconds)
    _add_heap(timeline, cycles if len(cycles.starts) else pauses, software)
    return reading


def _ended(document: Document) -> str:
    """The lines of a unified log that end an event. Most are its details."""
    kept = (own.filter(pc.match_substring_regex(own, _ENDING)) for own in document.lines())
    return "\n".join(["", *pa.chunked_array(kept, pa.string()).to_pylist()])


def _unified(text: str, reading: Reading) -> tuple[_Events, _Events, _Events]:
    """A line is written when its event ends."""
    line = re.search(rf"[^\n]*{_UNIFIED_SIGN}", text[: 4 * _HEAD])
    marks = line[0] if line else ""
    clocks = ((_DATE, "", 1.0), (_DECIMAL, "s", 1.0), (r"\d++", "ms", 1e-3), (r"\d++", "ns", 1e-9))
    known = ((re.search(rf"\[{one[0]}{one[1]}\]", marks), *one) for one in clocks)
    found, stamp, unit, scale = next((one for one in known if one[0]), (None, "", "", 0.0))
    if found is None:
        return _none(), _none(), _none()
    skipped = r"[^[\n]*+\[" * (marks.count("[", 0, found.start()) + 1)
    start = rf"\n{skipped}({stamp}){unit}\](?:\[[^]\n]*+\])*+ "

    def events(pattern: str, sign: str) -> _Events:
        rows = re.findall(start + pattern, text) if sign in text else []
        if not rows:
            return _none()
        stamps, titles, sizes, lengths = map(list, zip(*rows, strict=True))
        seconds = numbers([length or "0" for length in lengths]) / 1e3
        return _Events(_times(stamps, reading) * scale - seconds, seconds, titles, sizes)

    numbered = r"GC\(\d++\) "
    title = r"((?:[^\d\n]|(?<=G)1)++)"
    return (
        events(rf"{numbered}(?:[YyO]: )?Pause {title}(\d++[KMG]-\S++ )?({_DECIMAL})ms", "Pause "),
        events(rf"{numbered}(Garbage|Major) Collection [^\n>]*+(>\S++)()", " Collection ("),
        events(rf"(Allocation Stall) \([^\n]*\)() ({_DECIMAL})ms", "] Allocation Stall"),
    )


def _old(text: str, reading: Reading) -> tuple[_Events, _Events, _Events]:
    """A line is begun when its pause starts. Other options can break it, or put lines inside it."""
    dated = re.search(rf"{_DATE}: (?:{_DECIMAL}: )?{_OLD_START}", text[: 4 * _HEAD])
    stamp = rf"({_DATE}): (?:{_DECIMAL}: )?" if dated else rf"({_DECIMAL}): "
    if not dated and not re.search(stamp + _OLD_START, text[: 4 * _HEAD]):
        stamp = "()"  # as plain -verbose:gc prints it
    body = r"((?:[^\n]*+\n(?!\d|\[(?:Full )?GC)){0,24}?[^\n]*)"
    heap = r"(?:\n(?:  [^\n]*+\n){0,64}?   \[Eden[^\n]* Heap: ([^\n]*+))?"
    title = r"([^[\d,\n]*+(?:1 [^[,\n]*+)?)"
    pause = rf"\n[ \t]*+{stamp}{_OLD_START}{title}{body}, ({_DECIMAL}) secs\]{heap}"
    rows = re.findall(pause, text)
    if not rows:
        return _none(), _none(), _none()
    stamps, titles, bodies, lengths, heaps = map(list, zip(*rows, strict=True))
    sizes = [own or body for own, body in zip(heaps, bodies, strict=True)] if any(heaps) else bodies
    if "mode failure" in text:  # CMS's young pause has become a full one
        titles = [
            f"Full {a}" if "mode failure" in b else a for a, b in zip(titles, bodies, strict=True)
        ]
    return _Events(_times(stamps, reading), numbers(lengths), titles, sizes), _none(), _none()


def _monitored(text: str, reading: Reading) -> tuple[_Events, _Events, _Events]:
    """Elasticsearch logs only slow collections, when they end, and may sum one up again."""
    rows = _MONITORED.findall(text)
    if not (rows := [row for row in rows if row[3]] or rows):
        return _none(), _none(), _none()
    reading.clock = "wall"
    stamps = np.array(["{}T{}.{}".format(*row) for row in rows], "datetime64[ms]")
    seconds = np.array([float(row[4]) * SECONDS_IN[row[5]] for row in rows])
    titles = [{"old": "Full", "young": "Young"}.get(row[3], "") for row in rows]
    pools = (_OLD_POOL.search(row[6]) for row in rows)
    sizes = ["->{}{}({}{})".format(*pool.groups()).upper() if pool else "" for pool in pools]
    return _Events(stamps.astype(float) / 1e3 - seconds, seconds, titles, sizes), _none(), _none()


def _none() -> _Events:
    return _Events(np.empty(0), np.empty(0), [], [])


def _times(stamps: list[str], reading: Reading) -> Numbers:
    if "T" not in stamps[0]:
        return numbers(stamps) if stamps[0] else np.zeros(len(stamps))
    reading.clock = "wall"
    texts = np.array(stamps, dtype="S28").view([("local", "S23"), ("zone", "S5")])
    zones, zone = np.unique(texts["zone"], return_inverse=True)
    offsets = np.array([timestamp(f"1970-01-01 00:00:00 {one.decode()}") for one in zones], float)
    return np.asarray(texts["local"].astype("datetime64[ms]").astype(float) / 1e3 + offsets[zone])


@lru_cache(maxsize=256)
def _kind_and_cause(title: str) -> tuple[str, str]:
    full = title.startswith(("Full", "Degenerated"))
    young = title.startswith(("Young", "GC")) and not re.search("remark|cleanup|CMS", title, re.I)
    causes = [cause for cause in _CAUSE.findall(title) if cause not in _NO_CAUSES]
    cause = causes[0] if causes and (full or young) else ""
    kind = "full" if full else "young" if young else "other"
    return kind, "System.gc()" if cause == "System" else cause  # as Java 6 and 7 call it


def _add_pauses(timeline: Timeline, pauses: _Events) -> None:
    if not pauses.titles:
        return
    kinds, causes = zip(*map(_kind_and_cause, pauses.titles), strict=True)
    starts, seconds = pauses.starts, pauses.seconds
    timeline.spans("runtime.stopped", starts, seconds)
    timeline.spans("gc.stopped", starts, seconds, kinds)
    timeline.spans("gc.cause", starts, seconds, causes)
    timeline.events("gc.collections", starts + seconds, parts=kinds)
    timeline.extreme("gc.longest_pause", starts + seconds, seconds, np.fmax)


def _add_heap(timeline: Timeline, events: _Events, software: Software) -> None:
    if found := _heaps(events, software):
        at, used, rooms = np.array(found).T
        timeline.extreme("gc.heap_kept", at, used, np.fmin)
        timeline.extreme("gc.heap_room", at, rooms, np.fmax)


def _heaps(events: _Events, software: Software) -> list[tuple[float, float, float]]:
    """Full collections show best what is alive, and the old generation how little room is left."""
    full = [row for row, title in enumerate(events.titles) if title.startswith("Full")]
    rows = full or range(len(events.titles))
    most = float(software.settings.get("-Xmx", "0").rstrip("m")) * 2**20
    found = []
    for row in rows[:: max(len(rows) // (4 * MOST_INTERVALS), 1)]:
        text = "-" + events.sizes[row].partition("Metaspace")[0].partition("Perm")[0]
        old = _OLD_SIZES.search(text)
        if sizes := _SIZES.findall(old[1] if old else text):
            kept, kept_unit, room, room_unit, percent = sizes[-1]
            used = scaled(numbers([kept])[0], kept_unit, 1024)
            own = (
                scaled(numbers([room])[0], room_unit, 1024)
                if room
                else used * 100 / max(int(percent), 1)
            )
            found.append(
                (events.starts[row] + events.seconds[row], used, own if old else most or own)
            )
    return found


def _describe(head: str, software: Software) -> None:
    if collector := next(
        (name for name, sign in _COLLECTORS.items() if re.search(sign, head)), None
    ):
        software.settings["collector"] = collector
    if size := re.search(r"Max Capacity: (\d+)([KMG])|MaxHeapSize=(\d+)", head):
        in_bytes = int(size[3]) if size[3] else int(scaled(int(size[1]), size[2], 1024))
        software.settings["-Xmx"] = f"{in_bytes >> 20}m"
    if version := re.search(r"(?:\] Version: |JRE \()(\d+\.\d+\.\d+)", head):
        software.versions["jvm"] = version[1]


FORMAT = program_format(
    "JVM GC log",
    _COMMAND,
    rf"[^\n]{{0,200}}?(?:{_UNIFIED_SIGN}|{_MONITOR_SIGN})"
    rf"|(?:{_DATE}: )?(?:{_DECIMAL}: )?{_OLD_START}",
    _parse,
    unfolds=True,
)
