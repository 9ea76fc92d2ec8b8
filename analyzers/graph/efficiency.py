"""What each byte and packet cost in CPU."""

import pandas as pd

from narrows.analyzers.diagnosis import Efficiency, Work
from narrows.analyzers.graph.traffic import Traffic, distinct
from narrows.analyzers.graph.view import View, by_number
from narrows.analyzers.thresholds import BACKGROUND_PACKETS
from narrows.model.metrics import ALL


def measure_efficiency(view: View, ports: list[Traffic], work: Work) -> Efficiency:
    result = Efficiency()
    counted = distinct(view, [port for port in ports if not port.inferred])
    packets = sum(port.packets or 0 for port in counted)
    if counted:
        result.bits_per_second = sum(port.bytes for port in counted) * 8
    if packets >= 1:
        result.packets_per_second = packets
        if counted[0].packets:
            result.packet_bytes = counted[0].bytes / counted[0].packets
    if (times := view.host_times) is not None:
        result.user_share = times["user"]
        result.system_share = max(times["busy"] - times["user"], 0.0)
        result.busy_cpus = times["busy"] * view.cpu_count if view.cpu_count else None
    cycles = _add_cpi(view, result)
    if cycles is None and result.busy_cpus and (clock := _clock(view)):
        cycles, result.estimated = result.busy_cpus * clock, True
    # Payload where a tool gives it, so that headers do not flatter small packets.
    bits = result.bits_per_second if work.bits_per_second is None else work.bits_per_second
    if cycles and bits:
        result.cycles_per_byte = cycles / (bits / 8)
        result.gbps_per_ghz = bits / cycles
    if cycles and packets >= BACKGROUND_PACKETS:
        result.cycles_per_packet = cycles / packets
    return result


def host_total(values: "pd.Series[float]") -> float | None:
    """The sum over CPUs, or failing that sockets, without counting any level twice."""
    if ALL in values.index:
        return float(values[ALL])
    cpus = by_number(values)
    parts = cpus if len(cpus) else values
    return float(parts.sum()) if len(parts) else None


def ratio_of(view: View, top: str, bottom: str) -> float | None:
    tops, bottoms = view.amounts(top), view.amounts(bottom)
    if tops.empty or bottoms.empty:
        return None
    if not tops.index.equals(bottoms.index) and len(both := tops.index.intersection(bottoms.index)):
        tops, bottoms = tops[both], bottoms[both]
    above, below = host_total(tops), host_total(bottoms)
    comparable = view.basis(top) == view.basis(bottom)
    return above / below if above is not None and below and comparable else None


def _add_cpi(view: View, result: Efficiency) -> float | None:
    """Fill in cycles per instruction, and give the host's cycles a second."""
    result.cpi = ratio_of(view, "core.cycles", "core.instructions")
    result.kernel_cpi = ratio_of(view, "core.kernel_cycles", "core.kernel_instructions")
    stated = view.amounts("core.cpi")
    if result.cpi is None and len(stated):
        result.cpi = float(stated.get(ALL, stated.mean()))
    kernel_cycles = ratio_of(view, "core.kernel_cycles", "core.cycles")
    kernel_work = ratio_of(view, "core.kernel_instructions", "core.instructions")
    if result.cpi and kernel_cycles and kernel_work and max(kernel_cycles, kernel_work) < 1:
        result.user_cpi = result.cpi * (1 - kernel_cycles) / (1 - kernel_work)
    kernel_only = host_total(view.rates("core.kernel_cycles"))
    return host_total(view.rates("core.cycles")) or (None if result.busy_cpus else kernel_only)


def _clock(view: View) -> float | None:
    measured = view.amounts("cpu.hz")
    return float(measured.mean()) if len(measured) else view.inventory.cpu_hz
