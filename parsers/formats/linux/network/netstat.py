"""`netstat -s`: the protocol counters that bear on a limit, back under the kernel's names."""

import re

from narrows.parsers.document import Document
from narrows.parsers.formats.linux.common import COUNT, Snapshots, linux_format
from narrows.parsers.formats.linux.protocols import GROUPS, add_counter
from narrows.parsers.reading import Reading

_COMMAND = "netstat -s"
# Old versions have "send out" and "retransmited".
_PHRASES = {
    "Ip": {
        "total packets received": "InReceives",
        "forwarded": "ForwDatagrams",
        "incoming packets discarded": "InDiscards",
        "outgoing packets dropped": "OutDiscards",
    },
    "Tcp": {
        "active connections? openings": "ActiveOpens",
        "passive connection openings": "PassiveOpens",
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


def _parse(document: Document) -> Reading:
    snapshots = Snapshots(document)
    group = ""
    for line in map(str.strip, snapshots.lines()):
        if match := _GROUP.fullmatch(line):
            group = match[1] if re.fullmatch(GROUPS, match[1]) else ""
        elif group and (match := _NAMED.fullmatch(line)):
            add_counter(snapshots, f"{group}.{match[1]}", float(match[2]))
        elif match := _PHRASE.fullmatch(line):
            for phrase, name in _PHRASES.get(group, {}).items():
                if re.fullmatch(phrase, match[2]):
                    add_counter(snapshots, f"{group}.{name}", float(match[1]))
    return snapshots.finish(_COMMAND)


FORMAT = linux_format(
    "netstat -s",
    _COMMAND,
    r"Tcp:\s+\d+ active connection|Udp:\s+\d+ packets received|Ip:\s+Forwarding: \d",
    _parse,
)
