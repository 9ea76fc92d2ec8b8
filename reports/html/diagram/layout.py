"""Place a topology: sockets across, their links above, and their devices in columns below."""

from dataclasses import dataclass, field
from typing import NamedTuple

from narrows.reports.html.diagram.parts import Link, Node, Topology
from narrows.reports.html.diagram.topology import SOCKETS_IN_A_ROW

# Pixels. The width is that of the text on A4.
WIDTH = 680
_GAP = 14
_WIDEST_COLUMN = 230
_INDENT = 11
_LABEL_HEIGHT = 36
_PLAIN_WIRE = 12
_BRACKET_HEIGHT = 33
_LINE = 13
_ROW_GAP = 26


class Box(NamedTuple):
    node: Node
    x: float
    y: float
    width: float
    height: float
    is_socket: bool = False


class Wire(NamedTuple):
    path: str
    link: Link | None = None


class Label(NamedTuple):
    link: Link
    x: float
    y: float  # the first line's baseline
    width: float
    centred: bool = False


@dataclass
class Diagram:
    width: float = WIDTH
    height: float = 0
    boxes: list[Box] = field(default_factory=list)
    wires: list[Wire] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


def lay_out(topology: Topology) -> Diagram:
    diagram = Diagram()
    numbers = list(topology.sockets)
    top = 2.0
    for first in range(0, len(numbers), SOCKETS_IN_A_ROW):
        row = numbers[first : first + SOCKETS_IN_A_ROW]
        links = {
            (row.index(near), row.index(far)): link
            for (near, far), link in topology.between.items()
            if near in row
        }
        top = _row(diagram, [topology.sockets[number] for number in row], links, top) + _ROW_GAP
    if topology.elsewhere:
        top = _row(diagram, [topology.elsewhere], {}, top) + _ROW_GAP
    diagram.height = top - _ROW_GAP + 2
    return diagram


def _height(node: Node) -> float:
    return 21 + _LINE * (bool(node.detail) + bool(node.cells) + bool(node.limit))


def _depth(node: Node) -> float:
    return sum(_height(part) + _LABEL_HEIGHT * bool(part.link) for part in node.walk())


def _columns(sockets: list[Node]) -> list[list[list[Node]]]:
    """For each socket, its branches dealt into columns of about equal depth."""
    counts = [1] * len(sockets)
    for _ in range(SOCKETS_IN_A_ROW - len(sockets)):
        crowded = [at for at, node in enumerate(sockets) if len(node.children) > counts[at]]
        if crowded:
            counts[max(crowded, key=lambda at: _depth(sockets[at]) / counts[at])] += 1
    dealt = []
    for socket, count in zip(sockets, counts, strict=True):
        columns: list[list[Node]] = [[] for _ in range(count)]
        for branch in socket.children:
            min(columns, key=lambda column: sum(map(_depth, column))).append(branch)
        dealt.append(columns)
    return dealt


def _row(
    diagram: Diagram, sockets: list[Node], links: dict[tuple[int, int], Link], top: float
) -> float:
    dealt = _columns(sockets)
    count = sum(map(len, dealt))
    pitch = min((WIDTH - 4 + _GAP) // count, _WIDEST_COLUMN + _GAP)
    levels = _levels(list(links))
    top += _BRACKET_HEIGHT * max(levels.values(), default=0) + (14 if links else 0)
    height = max(map(_height, sockets))
    x, bottom = (WIDTH - pitch * count + _GAP) // 2, top + height
    centres = []
    for socket, columns in zip(sockets, dealt, strict=True):
        width = pitch * len(columns) - _GAP
        diagram.boxes.append(Box(socket, x, top, width, height, is_socket=not socket.minor))
        centres.append(x + width / 2)
        for column in columns:
            bottom = max(bottom, _hang(diagram, column, x, top + height, pitch - _GAP))
            x += pitch
    for (near, far), link in links.items():
        # Longer links leave nearer the middle, so that they pass over the shorter ones.
        offset = 4 + 8 * (len(sockets) - 1 - (far - near))
        y = top - _BRACKET_HEIGHT * levels[near, far] + 14
        path = f"M{centres[near] + offset:g} {top:g}V{y:g}H{centres[far] - offset:g}V{top:g}"
        diagram.wires.append(Wire(path, link))
        middle, room = (centres[near] + centres[near + 1]) / 2, centres[near + 1] - centres[near]
        diagram.labels.append(Label(link, middle, y - 18, room - 24, centred=True))
    return bottom


def _levels(pairs: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    levels: dict[tuple[int, int], int] = {}
    for near, far in sorted(pairs, key=lambda pair: (pair[1] - pair[0], pair)):
        crossed = [level for (a, b), level in levels.items() if a < far and near < b]
        levels[near, far] = max(crossed, default=0) + 1
    return levels


def _hang(diagram: Diagram, nodes: list[Node], x: float, top: float, width: float) -> float:
    """Siblings share a trunk on their left. Each has its own wire, with its label beside it."""
    y, trunk = top, x + 5
    if len(nodes) > 1:
        x, width = x + _INDENT, width - _INDENT
    for place, node in enumerate(nodes):
        start = f"M{x + 9:g} {y:g}"
        if place:
            diagram.wires.append(Wire(f"M{trunk:g} {top:g}V{y + 8:g}H{x + 9:g}"))
            y += 8
            start = f"M{x + 9:g} {y:g}"
        if node.link:
            diagram.labels.append(Label(node.link, x + 17, y + 15, width - 12))
        y += _LABEL_HEIGHT if node.link else _PLAIN_WIRE
        diagram.wires.append(Wire(f"{start}V{y:g}", node.link))
        diagram.boxes.append(Box(node, x, y, width, _height(node)))
        y = _hang(diagram, node.children, x, y + _height(node), width)
    return y
