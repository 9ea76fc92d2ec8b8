"""`ss -tinm` and `ss -uanm`: each socket's windows, buffers and counters."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.model.inventory import Flow
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances
from narrows.parsers.formats.linux.common import (
    COUNT,
    integer,
    linux_format,
    whole_text,
    without_last_word,
)
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals
from narrows.parsers.text import stamps
from narrows.parsers.text.cells import Figures, Places, changes, flagged, latest, matching, spans
from narrows.parsers.text.clock import time_of_day

# A filter on one state or protocol takes that column away.
_SOCKET = (
    rf"^\s*(?:(?P<protocol>tcp|udp)\s+)?(?:(?P<state>[A-Z][A-Z12-]+)\s+)?(?P<unread>{COUNT})\s+"
    rf"(?P<unacked>{COUNT})\s+(?P<local>\S+:[\w*-]+)\s+(?P<remote>\S+:[\w*-]+)(?:\s|$)"
)
_IN_USE = r"^\s*(?:(?:tcp|udp)\s+)?(?:ESTAB\s|UNCONN\s|\d)"
_SIGN = re.compile(r"skmem:\(r\d|rto:\d.* cwnd:\d")
_MILLISECOND = 1e-3
# ss leaves out a counter that is zero. Each has the one whose presence shows that it would print.
_COUNTERS = {
    "flow.sent_bytes": ("bytes_acked", 1, "segs_out"),
    "flow.received_bytes": ("bytes_received", 1, "segs_out"),
    "flow.sent_segments": ("segs_out", 1, "segs_out"),
    "flow.received_segments": ("segs_in", 1, "segs_out"),
    "flow.retransmits": ("retrans", 1, "cwnd"),
    "flow.out_of_order": ("rcv_ooopack", 1, "snd_wnd"),
    "flow.busy": ("busy", _MILLISECOND, "delivered"),
    "flow.window_limited": ("rwnd_limited", _MILLISECOND, "busy"),
    "flow.buffer_limited": ("sndbuf_limited", _MILLISECOND, "busy"),
    "flow.unsent": ("notsent", 1, "minrtt"),
}
_LEVELS = {
    "flow.rtt": ("rtt", _MILLISECOND),
    "flow.min_rtt": ("minrtt", _MILLISECOND),
    "flow.receive_rtt": ("rcv_rtt", _MILLISECOND),
    "flow.peer_window": ("snd_wnd", 1),
    "flow.own_window": ("rcv_wnd", 1),
    "flow.receive_buffer": ("skmem.rb", 1),
    "flow.send_buffer": ("skmem.tb", 1),
    "flow.drops": ("skmem.d", 1),
}


def _parse(document: Document) -> Reading:
    # A counter that was cut off would read as zero. Those all come before minrtt.
    nearly_whole = "minrtt:" in document.text.rpartition("\n")[2]
    document, reading = without_last_word(document) if nearly_whole else document, Reading()
    document = replace(document, text=whole_text(document, reading, r",d\d+\)$"))
    return _totals(document, reading).recorded()


def _totals(document: Document, reading: Reading) -> Totals:
    """The details join each figure to its name, so these lines have no shapes in common."""
    stretches = (pc.replace_substring(one, "\t", " ") for one in document.lines())
    lines = pa.chunked_array(stretches, pa.string()).combine_chunks()
    is_title, is_detailed = matching(lines, _SOCKET), matching(lines, _SIGN.pattern)
    others = flagged(~is_title & ~is_detailed)
    times = stamps.seconds_of(
        lines.take(others), lambda text: stamps.dated(text) or time_of_day(text)
    )
    totals = Totals(document, reading, (others[~np.isnan(times)], times[~np.isnan(times)]))
    titles, details = flagged(is_title), flagged(is_detailed)
    above = latest(titles, titles, details, -1)
    own = changes(above) & (above >= 0)
    own[own] = matching(lines.take(above[own]), _IN_USE)
    _add_sockets(totals, details[own], lines.take(above[own]), lines.take(details[own]))
    return totals


class _Details:
    """The figures of each socket. One search for colons serves all their names.

    `lines` must start where their buffer does, as those from `take` do.
    """

    def __init__(self, lines: Any) -> None:
        self._lines, self._bounds = lines, np.append(0, np.cumsum(pc.binary_length(lines)))
        self._text = np.frombuffer(lines.buffers()[2] or b"", np.uint8)
        self._colons = flagged(self._text == ord(":"))
        self._last_letters = self._text.take(self._colons - 1)

    def figures(self, name: str) -> Figures:
        if name.startswith("skmem."):
            return _figure(self._lines, rf",{name.removeprefix('skmem.')}(?P<figure>{COUNT})[,)]")
        colons = self._colons[self._last_letters == ord(name[-1])]
        for back, letter in enumerate(reversed(f" {name}".encode()), 1):
            colons = colons[self._text.take(colons - back, mode="clip") == letter]
        rows = self._bounds.searchsorted(colons, "right") - 1
        colons, rows = colons[changes(rows)], rows[changes(rows)]
        rests = spans(self._text, colons + 1, self._bounds[rows + 1])
        skipped = r"(?:\d+/)?" * (name == "retrans")  # it prints outstanding/total
        found = np.full(len(self._lines), np.nan)
        found[rows] = _figure(rests, rf"^{skipped}(?P<figure>{COUNT}(?:[.,]\d+)?)")[::2]
        return found


def _figure(texts: Any, pattern: str) -> Figures:
    found = pc.struct_field(pc.extract_regex(texts, pattern), "figure")
    return np.asarray(pc.replace_substring(found, ",", ".").cast(pa.float64()), float)


def _add_sockets(totals: Totals, lines: Places, titles: Any, details: Any) -> None:
    sockets, figures = pc.extract_regex(titles, _SOCKET), cache(_Details(details).figures)
    udp = matching(sockets.field("protocol"), "udp") | matching(sockets.field("state"), "UNCONN")
    udp |= any(re.fullmatch(r"-[a-su-z]*u[a-su-z]*", word) for word in totals.document.command)
    parts = pc.if_else(udp, "udp", "tcp"), sockets.field("local"), sockets.field("remote")
    keys = pc.binary_join_element_wise(*parts, " ").dictionary_encode()
    flows = Instances(keys.dictionary.to_pylist(), keys.indices.to_numpy())
    for key, row in zip(flows.names, flows.last_rows().tolist(), strict=True):
        protocol, local, remote = key.split(" ")
        congestion = re.search(r"\b([a-z]\w+) (?:wscale|rto):", details[row].as_py())
        pid, mss = re.search(r"pid=(\d+)", titles[row].as_py()), figures("mss")[row]
        totals.reading.inventory.flows[key] = Flow(
            "udp" if protocol == "udp" else "tcp",
            local,
            remote,
            congestion[1] if congestion else None,
            None if np.isnan(mss) else int(mss),
            integer(pid[1]) if pid else None,
        )
    for metric, name in (("flow.receive_queue", "unread"), ("flow.send_queue", "unacked")):
        totals.add(metric, flows, lines, np.asarray(sockets.field(name).cast(pa.float64())))
    for metric, (name, scale, witness) in _COUNTERS.items():
        totals.add(metric, flows, lines, np.fmax(figures(name) * scale, figures(witness) * 0))
    for metric, (name, scale) in _LEVELS.items():
        totals.add(metric, flows, lines, figures(name) * scale)
    segment = np.where(figures("mss") > 0, figures("mss"), np.nan)
    totals.add("flow.cwnd", flows, lines, figures("cwnd") * segment)


FORMAT = linux_format(
    "ss", "ss -tinm", lambda doc: bool(_SIGN.search(doc.text)), _parse, unfolds=True
)
SIGNS = Signs(
    "ss", "instant", openings=(Opening(r"(?:State|Netid|Recv-Q)\s+\w+", "hint", r"^ss (?!-s)"),)
)
