"""One host's share of a report: its diagrams, its charts and its hot code."""

from functools import cached_property

from narrows.analyzers.diagnosis import UNNAMED_KINDS, Diagnosis, Hop, HotCode, Inside, Station
from narrows.analyzers.graph.view import View
from narrows.analyzers.stations import kinds_with
from narrows.analyzers.stations.kind import Trait
from narrows.analyzers.thresholds import HALF_A_CPU
from narrows.reports import hop_text
from narrows.reports.bearing import Bearing, main_waste, verdict_is_a_wait
from narrows.reports.html import system
from narrows.reports.html.charts.flame import flame_figure
from narrows.reports.html.charts.network import network_figures
from narrows.reports.html.charts.shapes import Figure
from narrows.reports.html.charts.spread import spread_figures
from narrows.reports.html.charts.time_split import time_split_figure
from narrows.reports.html.charts.timeline import timeline_figures
from narrows.reports.html.charts.top_down import top_down_figure
from narrows.reports.html.diagram.graph import Graph, draw_graph
from narrows.reports.html.diagram.layout import Diagram, lay_out
from narrows.reports.html.diagram.topology import find_topology
from narrows.reports.html.system import Rows
from narrows.reports.insides import figure_rows

# The limits that lie in a part which only the diagram of the hardware shows.
_HARDWARE_KINDS = kinds_with(Trait.LINK, Trait.FABRIC, "flow-control")
_WAITS_FOR_CALLS = {"pool", "dependency"}
_HOT_ROWS, _MEMORY_ROWS, _HOP_ROWS = 8, 4, 10
# No change to a function with less of the busy time could be measured.
_LEAST_HOT = 0.01


class Host:
    """One host's diagnosis. A part is worked out only if a template asks for it."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self.diagnosis = diagnosis
        self.name = diagnosis.verdict.host or diagnosis.run.host or diagnosis.run.inventory.hostname
        self.bearing = Bearing(diagnosis)
        self._view = View(diagnosis.run, diagnosis.window)

    @cached_property
    def graph(self) -> Graph | None:
        resources = self.bearing.resources(self.diagnosis.resources)
        if self.shows_hardware:
            # With the limit in the other diagram, a lone program would add nothing to it.
            alone = not any(one.calls for one in self.diagnosis.programs)
            if alone and self.diagnosis.verdict.kind in _HARDWARE_KINDS:
                return None
            resources = [
                one for one in resources if one.kind not in _HARDWARE_KINDS or one.programs
            ]
        return draw_graph(self.diagnosis, resources)

    @property
    def hops(self) -> list[tuple[str, Hop]]:
        """None of them, where none was timed."""
        hops = self.diagnosis.hops
        shown = hops[:_HOP_ROWS] if any(hop.latency for hop in hops) else []
        return [(" to ".join(hop_text.ends(self.diagnosis, hop)), hop) for hop in shown]

    @property
    def why_untimed(self) -> list[str]:
        return hop_text.why_untimed(self.diagnosis)

    @cached_property
    def diagram(self) -> Diagram | None:
        topology = find_topology(self.diagnosis)
        return lay_out(topology) if topology else None

    @cached_property
    def shows_hardware(self) -> bool:
        """Whether the hardware had a part in the run, and so deserves more than a line."""
        physical = any(nic.pci and not nic.virtual for nic in self._view.inventory.nics.values())
        only_picture = physical or not self.diagnosis.programs
        at_fault = bool(self.bearing.named.intersection(_HARDWARE_KINDS))
        return (at_fault or (self.bearing.moves_packets and only_picture)) and bool(self.diagram)

    @property
    def hardware(self) -> str:
        return system.hardware_line(self.diagnosis, self._view)

    @cached_property
    def figures(self) -> list[Figure]:
        sources = (timeline_figures, spread_figures, network_figures)
        return [figure for source in sources for figure in source(self.diagnosis, self._view)]

    @cached_property
    def main_figures(self) -> list[Figure]:
        """Those that show the limit; where none is named, all that could."""
        if self.diagnosis.verdict.kind in UNNAMED_KINDS:
            telling = (one for one in self.figures if one.remarkable)
            return [one for one in telling if not one.about or self.bearing.on(*one.about)]
        named = self.bearing.named
        about = [one for one in self.figures if not one.about or named.intersection(one.about)]
        # Where one kind of work fills the CPUs, an even spread of it has nothing to add.
        return [one for one in about if one.remarkable] if main_waste(self.diagnosis) else about

    @property
    def other_figures(self) -> list[Figure]:
        """For the appendix. Where hardware had no part, the rest only shows that it had room."""
        rest = [one for one in self.figures if all(one is not main for main in self.main_figures)]
        rest = [one for one in rest if one.remarkable and self.bearing.on(*one.about)]
        return rest if self.shows_hardware else []

    @property
    def time_split(self) -> Figure | None:
        return time_split_figure(self.diagnosis)

    @property
    def leads_with_time(self) -> bool:
        """Page one then shows where the time goes, in place of how full each resource was."""
        return verdict_is_a_wait(self.diagnosis) and self.time_split is not None

    @property
    def hot_code(self) -> list[HotCode]:
        """None where the work waited for a call, or on a nearly idle host with few samples."""
        busy = self.diagnosis.efficiency.busy_cpus
        idle = busy is not None and busy < HALF_A_CPU
        idle = idle and not self.bearing.has_named(Trait.FULL_CPU, "cpu-quota")
        if idle or (verdict_is_a_wait(self.diagnosis) and self.bearing.named <= _WAITS_FOR_CALLS):
            return []
        hot = [one for one in self.diagnosis.hotspots if one.share >= _LEAST_HOT]
        return [one for one in hot if self._has_a_part(one.program)][:_HOT_ROWS]

    def _has_a_part(self, program: str) -> bool:
        """A bystander's code matters only where it takes the CPUs, or the work is the kernel's."""
        own = {one.name for one in self.diagnosis.programs if one.role != "other"}
        anyones = self.bearing.moves_packets or self.bearing.has_named("cpu-contention")
        return anyones or not own or program in own

    @property
    def inside(self) -> Inside | None:
        """Of the program that the limit holds, or of the only one that a paste describes."""
        found, held = self.diagnosis.insides, self.diagnosis.verdict.program
        own = (
            [one for one in found if one.program == held]
            if held
            else found[:1] * (not self.diagnosis.hops)
        )
        shown = (
            one for one in own if one.settings or one.costs or one.monitors or figure_rows(one)
        )
        return next(shown, None)

    @property
    def inside_figures(self) -> Rows:
        return figure_rows(self.inside) if self.inside else []

    @property
    def top_down(self) -> Figure | None:
        return top_down_figure(self.diagnosis)

    @property
    def memory(self) -> list[Station]:
        """Each socket's memory, where its traffic and its ceiling are both known."""
        rated = [
            one for one in self.diagnosis.resources if one.kind == "memory" and one.utilization
        ]
        shown = self.bearing.on("memory") or self.diagnosis.top_down
        return rated[:_MEMORY_ROWS] if shown else []

    @cached_property
    def flame(self) -> Figure | None:
        return flame_figure([one for one in self.diagnosis.stacks if self._has_a_part(one.program)])

    @cached_property
    def system(self) -> Rows:
        return system.host_rows(self._view, self.bearing.moves_packets)

    @cached_property
    def ports(self) -> list[dict[str, str]]:
        return system.port_table(self.diagnosis, self._view) if self.bearing.moves_packets else []
