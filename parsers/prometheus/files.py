"""Read `promtool tsdb dump`, and scrapes in the text or the OpenMetrics format.

Arrow cuts the lines, and the Prometheus project's parser reads each series' labels once.
"""

import codecs
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from prometheus_client.parser import parse_labels

from narrows.model.errors import InputError, UsageError
from narrows.model.run import Run
from narrows.parsers.files import limits
from narrows.parsers.prometheus.mapping import PROCESS_START, SCRAPE_TIME, is_read
from narrows.parsers.prometheus.selection import MILLISECONDS_FROM, Selection, shown_time
from narrows.parsers.prometheus.series import Floats, Labels, Series, ordered
from narrows.parsers.prometheus.stretch import run_of
from narrows.parsers.prometheus.work import GIVEN
from narrows.parsers.text.cells import Places, changes, spans, turns
from narrows.parsers.text.clock import timestamp
from narrows.parsers.text.stamps import seconds_of

_BLOCK = 2**19  # bytes
_NAME = re.compile(r'[A-Za-z_:][\w:]*(?=\{|$)|\{(?:.*[ ,])?__name__="([\w:]+)"')
_PAIR = re.compile(r',?(?:[^",]++|"(?:[^"\\]++|\\.)*+"?)++|,$')
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_EXEMPLAR = re.compile(rb" (?<=\d )# \{.*\} \S+( \S+)?$", re.MULTILINE)
_DATE_LINE = r"^(\d|[A-Z][a-z][a-z],? )"
_DATE, _UNUSED = "date", -1


class ExpositionFiles:
    """All the files of one input. Their series join by their labels."""

    def __init__(self, selection: Selection) -> None:
        self.names: list[str] = []
        self._selection = selection
        self._work = selection.work_counter
        self._numbers: dict[str, int] = {_DATE: 0}  # by the text before a sample's value
        self._keys: list[tuple[str, Labels]] = [(_DATE, {})]
        self._pieces: dict[tuple[int, str | None], list[tuple[Floats, Floats]]] = defaultdict(list)
        # Samples with no time or no target, as an exporter itself gives them, and their scrapes.
        self._loose: list[tuple[Places, Floats, Floats, Places]] = []
        self._folders: list[str] = []  # of each scrape
        self._damaged = 0

    def read(self, name: str, file: IO[bytes], head: bytes) -> None:
        blocks = [self._samples(name, block) for block in _blocks(name, file, head)]
        self.names.append(name)
        if not blocks:
            return
        keys, values, times = map(np.concatenate, zip(*blocks, strict=True))
        del blocks
        labelled = np.array(["instance" in labels for _, labels in self._keys])[keys]
        stored = labelled & ~np.isnan(times)
        self._store(keys[stored], values[stored], times[stored], None)
        keys, values, times = keys[~stored], values[~stored], times[~stored]
        if len(keys):
            starts = turns(keys, keys == self._numbers[_DATE])
            self._loose.append((keys, values, times, len(self._folders) + starts.cumsum() - 1))
            self._folders += [PurePosixPath(name).parent.name] * int(starts.sum())

    def run(self, elapsed: float | None) -> Run:
        subject, selection = ", ".join(self.names[:2]), self._selection
        if selection.work and not self._work:
            raise UsageError("--work", "only a server can run a query", "Name a counter instead.")
        dated = not self._loose or self._place_scrapes(subject, elapsed)
        found = [one for one in self._series() if len(one.times)]
        if not found:
            cure = "docs/guide/service.md lists the exporters. Check --select too."
            raise InputError(subject, "it holds no series that narrows uses", cure)
        chosen = [cut for one in found if len((cut := _within(one, selection)).times)]
        if not chosen:
            first, last = min(s.times[0] for s in found), max(s.times[-1] for s in found)
            cure = f"Its samples run from {shown_time(first)} to {shown_time(last)}."
            raise InputError(subject, "it holds no sample between --from and --to", cure)
        run = run_of(subject, chosen, selection)
        for host in (run, *run.peers):
            host.started = host.started if dated else None
            if self._damaged:
                host.warn(f"Left out {self._damaged:,} damaged samples of {subject}.")
        return run

    def _samples(self, name: str, block: bytes) -> tuple[Places, Floats, Floats]:
        """Each used line's series, value and time. A line that gives the date is a series too."""
        starts, named, valued, ends = _cut(block)
        texts = spans(block, starts, named).dictionary_encode()
        numbers = np.array([self._number(name, text) for text in texts.dictionary.to_pylist()], int)
        keys = numbers[_of_spans(texts.indices, np.int32)]
        used = keys != _UNUSED
        stamped, (figures, times) = used & (valued < ends), np.full((2, len(keys)), np.nan)
        values = spans(block, np.minimum(named + 1, valued)[used], valued[used])
        figures[used] = _floats(values)
        times[stamped] = _floats(spans(block, valued[stamped] + 1, ends[stamped]))
        unread = values.take(2 * np.flatnonzero(np.isnan(figures[used]))).to_pylist()
        self._damaged += sum(word not in ("NaN", "+Inf", "-Inf") for word in unread)
        if not used.any() or np.isnan(times[used]).any():
            others = np.flatnonzero(~used)
            lines = spans(block, starts[others], ends[others]).drop_null()
            dates = np.asarray(pc.match_substring_regex(lines, _DATE_LINE), bool)
            figures[others[dates]] = seconds_of(lines.filter(dates), timestamp)
            dated = ~used & ~np.isnan(figures)
            keys[dated], used[dated] = self._numbers[_DATE], True
        times = np.where(times > MILLISECONDS_FROM, times / 1000, times)
        return keys[used].astype(np.int32), figures[used], times[used]

    def _number(self, subject: str, text: str) -> int:
        if text not in self._numbers:
            key = self._wanted_key(text)
            self._numbers[text] = _UNUSED if key is None else len(self._keys)
            self._keys += [key] if key else []
            if len(self._keys) > limits.EXPORTED_SERIES:
                raise limits.too_wide(subject, "series", len(self._keys), limits.EXPORTED_SERIES)
        return self._numbers[text]

    def _wanted_key(self, text: str) -> tuple[str, Labels] | None:
        found = _NAME.match(text)
        name = (found[1] or found[0]) if found else ""
        is_work = self._work is not None and name == self._work[0]
        if not (is_read(name) or is_work or name in (SCRAPE_TIME, PROCESS_START)):
            return None
        try:
            return name, _labels(text[text.index("{") + 1 : -1]) if "{" in text else {}
        except ValueError:
            self._damaged += 1
            return None

    def _store(self, keys: Places, values: Floats, times: Floats, target: str | None) -> None:
        if np.count_nonzero(changes(keys)) > len(self._keys):  # the series take turns
            order = np.argsort(keys.astype(np.min_scalar_type(len(self._keys))), kind="stable")
            keys, times, values = keys[order], times[order], values[order]
        for start, end in pairwise([*np.flatnonzero(changes(keys)).tolist(), len(keys)]):
            self._pieces[int(keys[start]), target].append((times[start:end], values[start:end]))

    def _place_scrapes(self, subject: str, elapsed: float | None) -> bool:
        """Give each scrape its target and its time. False where only --elapsed gave the time."""
        keys, values, times, scrapes = map(np.concatenate, zip(*self._loose, strict=True))

        def in_each(name: str, figures: Floats = values) -> "pd.Series[float]":
            rows = np.array([own == name for own, _ in self._keys])[keys]
            found = np.full(len(self._folders), np.nan)
            found[scrapes[rows]] = figures[rows]
            return pd.Series(found)

        # A scrape with no time of its own was taken in the same round as the one before it.
        clock = in_each(SCRAPE_TIME).fillna(in_each(_DATE)).ffill().fillna(0).to_numpy()
        times, dated = np.where(np.isnan(times), clock[scrapes], times), True
        names = self._targets(in_each("node_uname_info", keys), in_each(PROCESS_START))
        numbers, targets = pd.factorize(np.array(names, object))
        for number, target in enumerate(targets):
            own = numbers[scrapes] == number
            moments, count = times[own], int((numbers == number).sum())
            if count > 1 and not np.ptp(moments):
                places = np.unique(scrapes[own], return_inverse=True)[1]
                moments, dated = _needed(subject, elapsed) * places / (count - 1), False
            self._store(keys[own], values[own], moments, target)
        return dated

    def _targets(self, unames: "pd.Series[float]", starts: "pd.Series[float]") -> list[str]:
        """Another exporter is on the host of the node_exporter whose scrapes lie beside its own."""
        hosts = [self._keys[key][1].get("nodename") for key in unames.fillna(0).astype(int)]
        beside = {folder: host for folder, host in zip(self._folders, hosts, strict=True) if host}
        return [
            f"{host}:0" if host else f"{beside.get(folder, folder)}:{start}"
            for host, folder, start in zip(hosts, self._folders, starts.fillna(1), strict=True)
        ]

    def _series(self) -> Iterator[Series]:
        joined: dict[tuple[str, frozenset[tuple[str, str]]], list[tuple[Floats, Floats]]] = {}
        for (key, target), pieces in self._pieces.items():
            name, labels = self._keys[key]
            labels = {"instance": target, **labels} if target else labels
            joined.setdefault((name, frozenset(labels.items())), []).extend(pieces)
        for (name, pairs), pieces in joined.items():
            series = ordered(name, dict(pairs), *map(np.concatenate, zip(*pieces, strict=True)))
            work, labels = self._work, series.labels
            if work and name == work[0] and all(one.matches(labels) for one in work[1]):
                yield replace(series, name=GIVEN)
            if is_read(name) and all(one.matches(labels) for one in self._selection.matchers):
                yield series


@lru_cache(maxsize=256)
def _labels(text: str) -> Labels:
    """A target's series have few different sets, and all targets' have few different pairs."""
    pairs = _PAIR.findall(text := text.strip())
    found = [label for pair in pairs for label in _label(pair)]
    if "".join(pairs) != text or len(dict(found)) < len(found):
        raise ValueError(text)
    return {key: value for key, value in found if value and key != "__name__"}


@lru_cache(maxsize=2**12)
def _label(pair: str) -> list[tuple[str, str]]:
    return list(parse_labels(pair).items())


def _blocks(name: str, file: IO[bytes], head: bytes) -> Iterator[bytes]:
    """Whole lines, as UTF-8. A last one with no end may be cut short."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        file = io.BytesIO(file.read().decode("utf-16", "replace").encode())
    while block := file.read(_BLOCK) + (rest := file.readline(limits.LINE_BYTES)):
        if len(rest) == limits.LINE_BYTES:
            raise limits.too_large(name, "one of its lines", limits.LINE_BYTES)
        block = block if block.isascii() else block.decode("utf-8-sig", "replace").encode()
        exemplars = b"#" in block and b"# {" in block
        yield _EXEMPLAR.sub(b"", block.replace(b"\r", b"")) if exemplars else block


def _cut(block: bytes) -> tuple[Places, Places, Places, Places]:
    """Where each line starts, and where its series, its value and its time end.

    Labels may hold blanks, and the time may be missing.
    """
    characters = np.frombuffer(block, np.uint8)
    gaps = np.append([-1, -1], np.flatnonzero(characters <= ord(" ")))
    breaks = np.flatnonzero(characters[gaps[2:]] == ord("\n")) + 2
    starts = np.append(0, gaps[breaks] + 1)[:-1]
    # The gap at which a line's last word ends.
    if (trailed := gaps[breaks] - gaps[breaks - 1] <= 1).any():
        after_word = np.maximum.accumulate(np.arange(len(gaps)) * (np.diff(gaps, prepend=-1) > 1))
        breaks[trailed] = after_word[breaks[trailed]]
    final = np.maximum(breaks, 2)
    ends, last, before = np.maximum(gaps[final], starts), gaps[final - 1], gaps[final - 2]
    stamped = (before >= starts) & (characters[last - 1] != ord("}"))
    named = np.where(stamped, before, np.where(last >= starts, last, ends))
    return starts, named, np.where(stamped, last, ends), ends


def _floats(words: Any) -> Floats:
    """NaN for a word that is no number."""
    try:
        figures = words.cast(pa.float64())
    except pa.ArrowInvalid:
        figures = pc.if_else(pc.match_substring_regex(words, _NUMBER), words, "nan")
        figures = figures.cast(pa.float64())
    return _of_spans(figures, np.float64)


def _of_spans(results: Any, kind: type[np.number[Any]]) -> NDArray[Any]:
    """Without the nulls between them."""
    return np.frombuffer(results.buffers()[1], kind, len(results))[::2]


def _needed(subject: str, elapsed: float | None) -> float:
    if not elapsed:
        cure = "Print `date +%s` before each, or give the first to the last as --elapsed SECONDS."
        raise InputError(subject, "nothing shows when its scrapes were taken", cure)
    return elapsed


def _within(series: Series, selection: Selection) -> Series:
    first = series.times.searchsorted(selection.start or -np.inf)
    inside = slice(first, series.times.searchsorted(selection.end or np.inf, "right"))
    return Series(series.name, series.labels, series.times[inside], series.values[inside])
