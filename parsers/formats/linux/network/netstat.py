"""`netstat -s`: the protocol counters that bear on a limit, back under the kernel's names."""

import re
from collections.abc import Iterator

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.linux.protocols import GROUPS, add_counters
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import Layout, read_repeats
from narrows.parsers.formats.signs import Opening, Signs

# Old versions have "send out" and "retransmited".
_PHRASES = {
    "Ip": {
        "total packets received": "InReceives",
        "forwarded": "ForwDatagrams",
        "incoming packets discarded": "InDiscards",
        "outgoing packets dropped": "OutDiscards",
        "packets reassembled ok": "ReasmOKs",
        "packet reassembl(?:es|ies) failed": "ReasmFails",
    },
    "Tcp": {
        "active connections? openings": "ActiveOpens",
        "passive connection openings": "PassiveOpens",
        "failed connection attempts": "AttemptFails",
        "connections established": "CurrEstab",
        "segments received": "InSegs",
        "segments sen[dt] out": "OutSegs",
        "segments retransmitt?ed": "RetransSegs",
        "bad segments received": "InErrs",
        "resets sent": "OutRsts",
    },
    "Udp": {
        "packets received": "InDatagrams",
        "packets to unknown port received": "NoPorts",
        "packet receive errors": "InErrors",
        "packets sent": "OutDatagrams",
        "receive buffer errors": "RcvbufErrors",
        "send buffer errors": "SndbufErrors",
    },
    "TcpExt": {
        "times the listen queue of a socket overflowed": "ListenOverflows",
        "SYNs to LISTEN sockets (?:dropped|ignored)": "ListenDrops",
        "packets pruned from receive queue because .*": "PruneCalled",
        "fast retransmits": "TCPFastRetrans",
        "other TCP timeouts": "TCPTimeouts",
        "delayed acks sent": "DelayedACKs",
    },
}
_GROUP = re.compile(r"([A-Z]\w+):")
_PHRASE = re.compile(rf"({COUNT}) (.*?)\.?")
_NAMED = re.compile(rf"(\w+): ({COUNT})")
# After grep there are no headings. These phrases belong to one group only.
_UNHEADED = {
    phrase: f"{group}.{name}"
    for group, phrases in _PHRASES.items()
    for phrase, name in phrases.items()
    if re.search(
        "listen|LISTEN|segments|connection|buffer errors|receive errors|pruned|reassembl", phrase
    )
}
_SIGN = (
    r"Tcp:\s+\d+ active connection|Udp:\s+\d+ packets received|Ip:\s+Forwarding: \d"
    rf"|\d+ (?:{'|'.join(_UNHEADED)})\.?[ \t]*$"
)


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading)
    for layout in read_repeats(
        document, reading, cells, rf"{_GROUP.pattern}$|\d+ [a-zA-Z]|(?:TCP\w+|\w+Errors): \d"
    ):
        add_counters(
            layout, {name: layout.figures(line, place) for name, line, place in _counters(layout)}
        )
    return reading


def _counters(layout: Layout) -> Iterator[tuple[str, int, int]]:
    """Each one's name, line and cell."""
    group: str | None = None
    for number, line in enumerate(map(" ".join, layout.words)):
        if match := _GROUP.fullmatch(line):
            group = match[1] if re.fullmatch(GROUPS, match[1]) else ""
        elif match := _NAMED.fullmatch(line):
            if owner := "TcpExt" if group is None and line.startswith("TCP") else group:
                yield f"{owner}.{match[1]}", number, 1
        elif match := _PHRASE.fullmatch(line):
            own = {text: f"{group}.{name}" for text, name in _PHRASES.get(group or "", {}).items()}
            for phrase, name in (own if group is not None else _UNHEADED).items():
                if re.fullmatch(phrase, match[2]):
                    yield name, number, 0


FORMAT = linux_format(
    "netstat -s", "netstat -s", _SIGN, _parse, unfolds=True, passed_over=r"\d+ [A-Za-z]"
)
SIGNS = Signs("netstat", "instant", openings=(Opening(r"Ip:\s*$", "snapshot", r"^netstat .*s"),))
