"""The diagnosis's own graph: programs from left to right, and under each what it uses."""

from dataclasses import dataclass, field
from typing import NamedTuple

from narrows.analyzers.diagnosis import Diagnosis, Hop, Program, Station
from narrows.analyzers.graph.graph import WORK, reached
from narrows.analyzers.stations import KIND_NAMES
from narrows.model.units import number, percent
from narrows.reports.hop_text import ends, time_and_queue
from narrows.reports.html.diagram.layout import WIDTH
from narrows.reports.html.diagram.parts import is_limit
from narrows.reports.html.wording import shorten

# More than these would leave no room for their names, or would not fit on a page.
MAX_COLUMNS = 3
MAX_PROGRAMS = 6
MAX_UNDER_ONE = 4
MAX_SHARED = 6
MAX_CALLERS = MAX_UNRECORDED = 2  # of one program
# A program that uses less of a CPU, and that nothing calls, is only a wrapper such as a shell.
_WORKING = 0.02
_WIDEST, _GAP, _HEIGHT, _STEP, _INDENT = 270, 58, 38, 19, 22
_LINE, _CALLER_LETTERS = 12, 10
_ROLES = {"generator": "Load generator", "server": "Under test", "other": "Not part of the load"}
_RELATIONS = {"runs on": "runs on", "waits for": "waits for", "feeds": "passes through"}


class Card(NamedTuple):
    x: float
    y: float
    width: float
    title: str
    detail: str
    tone: str  # program, rival, resource or limit
    value: str = ""
    share: float | None = None
    height: float = _HEIGHT


class Note(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str = "start"


@dataclass
class Graph:
    width: float = WIDTH
    height: float = 0
    cards: list[Card] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    arrows: list[tuple[float, float]] = field(default_factory=list)  # their tips; all point right
    notes: list[Note] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)  # the same, for a screen reader


def draw_graph(diagnosis: Diagnosis, resources: list[Station]) -> Graph | None:
    """None where the input names no program."""
    drawing = _Drawing(diagnosis, resources)
    return drawing.draw() if drawing.columns else None


def _columns(diagnosis: Diagnosis) -> list[list[Program]]:
    """Each program stands one column to the right of the first that calls it."""
    limit = diagnosis.verdict.resource
    called = {callee for program in diagnosis.programs for callee in program.calls}
    vital = {*called, *(limit.programs if limit else ())}
    path = [
        one
        for one in diagnosis.programs
        if one.role != "other"
        and (one.cpu >= _WORKING or one.id in vital or one.calls or one.calls_out or _waits(one))
    ]
    path.sort(key=lambda one: (not (limit and one.id in limit.programs), one.id not in vital))
    depths, queue = {WORK: 0}, [WORK]
    for node in queue:
        for source, relation, target in diagnosis.edges:
            if source == node and relation == "feeds" and target not in depths:
                depths[target] = depths[node] + 1
                queue.append(target)
    columns: dict[int, list[Program]] = {}
    for program in sorted(path[:MAX_PROGRAMS], key=lambda one: depths.get(one.id, 1)):
        columns.setdefault(min(depths.get(program.id, 1), MAX_COLUMNS), []).append(program)
    return [columns[depth] for depth in sorted(columns)]


def _waits(program: Program) -> bool:
    """A shell that only waits for its children is no step of the path."""
    own = (threads for cause, threads in program.waits.items() if cause not in ("child", "idle"))
    return sum(own) >= _WORKING and program.role != "generator"


class _Drawing:
    def __init__(self, diagnosis: Diagnosis, resources: list[Station]) -> None:
        self.diagnosis, self.graph = diagnosis, Graph()
        self.columns = _columns(diagnosis)
        self.hops = [hop for hop in diagnosis.hops if hop.latency]
        on_path = reached(diagnosis.edges)
        self.resources = [one for one in resources if one.id in on_path or self._limits(one)]
        self.relations = {(edge.source, edge.target): edge.relation for edge in diagnosis.edges}
        self.drawn = {program.id for column in self.columns for program in column}

    def draw(self) -> Graph:
        count = len(self.columns)
        width = min((WIDTH - 4 - _GAP * (count - 1)) // count, _WIDEST)
        pitch = (WIDTH - 4 - width) / (count - 1) if count > 1 else 0
        places: dict[str, Card] = {}
        top = 2.0 + _LINE * max(len(self._hops_to(column[0])) for column in self.columns)
        for at, column in enumerate(self.columns):
            x, y = 2 + at * pitch if count > 1 else (WIDTH - width) / 2, 2.0
            for program in column:
                hops = self._hops_to(program)
                y = max(y + _LINE * len(hops), top)
                for line, hop in enumerate(hops):
                    self._hop(hop, x, y - 4 - _LINE * line)
                places[program.id] = self._program(program, x, y, width)
                y = self._hang(program, x, y + _HEIGHT, width) + _STEP
            self.graph.height = max(self.graph.height, y - _STEP + 2)
        for source, target in self.relations:
            if source in places and target in places:
                self._call(places[source], places[target])
        self._shared()
        return self.graph

    def _hops_to(self, program: Program) -> list[Hop]:
        return [hop for hop in self.hops if hop.callee == program.id][:MAX_CALLERS]

    def _hop(self, hop: Hop, x: float, y: float) -> None:
        caller, callee = ends(self.diagnosis, hop)
        figures = time_and_queue(hop)
        self.graph.notes.append(Note(x, y, f"from {shorten(caller, _CALLER_LETTERS)}: {figures}"))
        self.graph.sentences.append(f"Calls from {caller} to {callee}: {figures}.")

    def _limits(self, resource: Station) -> bool:
        return is_limit(resource, self.diagnosis.verdict)

    def _owner(self, resource: Station) -> str:
        users = self.drawn.intersection(resource.programs)
        return users.pop() if len(users) == 1 else WORK

    def _used_by(self, owner: str) -> list[Station]:
        """The fullest of each kind."""
        fullest: dict[str, Station] = {}
        for resource in self.resources:
            if self._owner(resource) == owner:
                fullest.setdefault(resource.kind, resource)
        return list(fullest.values())

    def _program(self, program: Program, x: float, y: float, width: float) -> Card:
        tone = "rival" if program.role == "other" else "program"
        used = f"{number(round(program.cpu, 2))} CPU{'s' * (round(program.cpu, 2) != 1)}"
        card = Card(x, y, width, program.name, _ROLES[program.role], tone, used)
        self.graph.cards.append(card)
        self.graph.sentences.append(f"{program.name} ({card.detail.lower()}) uses {used}.")
        return card

    def _resource(self, resource: Station, user: str, x: float, y: float, width: float) -> None:
        share, limiting = resource.utilization, self._limits(resource)
        value = "" if share is None else f"{'≈' * resource.modelled}{percent(share)}"
        detail = resource.signs[0] if share is None and resource.signs else resource.where
        title, tone = KIND_NAMES[resource.kind], "limit" if limiting else "resource"
        self.graph.cards.append(Card(x, y, width, title, detail, tone, value, share))
        state = "is the limit" if limiting else f"is {value or 'partly'} used"
        self.graph.sentences.append(f"{user}: {title}, {detail}, which {state}.")

    def _hang(self, program: Program, x: float, y: float, width: float) -> float:
        top = y
        for resource in self._used_by(program.id)[:MAX_UNDER_ONE]:
            relation = _RELATIONS.get(self.relations.get((program.id, resource.id), ""), "uses")
            relation = "is a" if resource.kind == "dependency" else relation
            y = self._branch(x, top, y, relation)
            self._resource(resource, f"It {relation}", x + _INDENT, y, width - _INDENT)
            y = self._rivals(resource, x + _INDENT, y + _HEIGHT, width - _INDENT)
        leaving = [hop for hop in self.hops if hop.caller == program.id and hop.callee is None]
        for hop in leaving[:MAX_UNRECORDED]:
            y = self._branch(x, top, y, f"calls: {time_and_queue(hop)}")
            card = Card(x + _INDENT, y, width - _INDENT, hop.address, "Not recorded", "rival")
            self.graph.cards.append(card)
            self.graph.sentences.append(f"It calls {hop.address}: {time_and_queue(hop)}.")
            y += _HEIGHT
        return y

    def _branch(self, x: float, top: float, y: float, note: str) -> float:
        """Draw the line to a card that hangs below `y`. Gives that card's top."""
        y += _STEP
        self.graph.lines.append(f"M{x + _INDENT / 2:g} {top:g}V{y + _HEIGHT / 2:g}H{x + _INDENT:g}")
        self.graph.notes.append(Note(x + _INDENT, y - 4, note))
        return y

    def _rivals(self, resource: Station, x: float, y: float, width: float) -> float:
        threads, top = set(resource.subject.rivals), y
        others = [one for one in self.diagnosis.programs if one.id not in self.drawn]
        for rival in [one for one in others if threads.intersection(one.threads)][:2]:
            y = self._branch(x, top, y, "taken by")
            self._program(rival, x + _INDENT, y, width - _INDENT)
            y += _HEIGHT
        return y

    def _call(self, caller: Card, callee: Card) -> None:
        start, (y, end) = caller.x + caller.width, (c.y + _HEIGHT / 2 for c in (caller, callee))
        self.graph.sentences.append(f"{caller.title} sends work to {callee.title}.")
        if 0 < callee.x - start < caller.width:
            middle = (start + callee.x) / 2
            self.graph.lines.append(f"M{start:g} {y:g}H{middle:g}V{end:g}H{callee.x - 5:g}")
            self.graph.arrows.append((callee.x - 1, end))
            if y == end:
                self.graph.notes.append(Note(middle, y - 5, "calls", "middle"))
        elif callee.x == caller.x:
            self.graph.lines.append(f"M{caller.x:g} {y + _LINE:g}h-{_STEP}V{end:g}h{_STEP - 5}")
            self.graph.arrows.append((callee.x - 1, end))

    def _shared(self) -> None:
        shared = self._used_by(WORK)[:MAX_SHARED]
        if not shared:
            return
        graph, across = self.graph, min(max(len(shared), 2), MAX_COLUMNS)
        y, pitch = graph.height + 14, (WIDTH - 4 + 12) / across
        graph.lines.append(f"M2 {y:g}H{WIDTH - 2}")
        graph.notes.append(Note(WIDTH / 2, y + 15, "Shared by the whole run", "middle"))
        left = 2 + max(across - len(shared), 0) * pitch / 2
        for at, resource in enumerate(shared):
            x, top = left + at % across * pitch, y + 22 + at // across * (_HEIGHT + 8)
            self._resource(resource, "The whole run uses", x, top, pitch - 12)
            graph.height = top + _HEIGHT + 2
