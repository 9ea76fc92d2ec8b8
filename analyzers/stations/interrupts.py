"""irq-cpu and ring-imbalance: interrupt work fills a few CPUs while others have room."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Basis, Evidence, Lines, doubt
from narrows.analyzers.graph.cpus import busy_history
from narrows.analyzers.graph.rings import RingSpread, ring_spreads
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import largest
from narrows.analyzers.phrases import counted, listed, numbered, other_cpus
from narrows.analyzers.stations.kind import MORE_CPUS, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import (
    FULL,
    INTERRUPT_BOUND,
    INTERRUPT_MAJORITY,
    INTERRUPTS_SPREAD,
    MINOR_TRAFFIC,
    RING_SKEW,
)
from narrows.model.units import percent, quantity

_RINGS = WrongFix(
    "Larger rings",
    "A ring absorbs bursts. Behind a CPU that is always full, a larger one overflows all the same.",
)
_BEHIND_INTERRUPTS = ("thread", "cpu", Trait.DROPS)
KINDS = (
    StationKind(
        "irq-cpu",
        "Interrupt CPU",
        "the CPU that handles interrupts",
        "The kernel processes each packet on the CPU that took its interrupt, so that CPU can "
        "fill while others are idle.",
        (Trait.FULL_CPU, Trait.INTERRUPTS, Trait.KERNEL, Trait.PACKET_PATH),
        (_RINGS, MORE_CPUS),
        explains=_BEHIND_INTERRUPTS,
        settled_by=("cpu.softirq", "irq.count"),
        seen_in=("irq",),
    ),
    StationKind(
        "ring-imbalance",
        "Ring imbalance",
        "uneven packet queues",
        "A port deals its packets into queues, called rings, and one CPU serves each. A few "
        "rings get most of the traffic.",
        (Trait.FULL_CPU, Trait.INTERRUPTS, Trait.KERNEL, Trait.PACKET_PATH),
        (_RINGS, WrongFix("More rings", "The hash does not use the rings that there are.")),
        explains=_BEHIND_INTERRUPTS,
        settled_by=("cpu.softirq", "irq.count"),
        seen_in=("ring",),
    ),
)
_LEAST_WORTH_SHOWING = 0.02


def examine(system: System, survey: Survey) -> None:
    work, inferred = system.interrupt_time
    if work.empty or work.max() < _LEAST_WORTH_SHOWING:
        return
    # A NAPI thread that moves between CPUs is full without filling any of them.
    occupied = system.occupied.reindex(work.index).fillna(work).clip(lower=work)
    hot = [int(cpu) for cpu in work.index[occupied >= FULL] if _owns_cpu(system, cpu, work[cpu])]
    shown = hot or [int(largest(work).index[0])]
    nics = _nics_on(system, shown)
    station = survey.add(
        "cpus",
        Station(
            "irq-cpu",
            numbered("CPU", shown),
            float((occupied if hot else work)[shown].mean()),
            1.0,
            "share",
            "all of the CPU's time",
            Subject(cpus=tuple(shown), nics=tuple(nics), direction="rx"),
            modelled=inferred,
            history=busy_history(system.view, shown) if hot else None,
        ),
    )
    if not hot:
        busiest = f"{percent(work.max())} of {numbered('CPU', shown)}"
        survey.clear("irq-cpu", f"Interrupt work took at most {busiest}.")
        heavy = work[work >= INTERRUPTS_SPREAD]
        if len(heavy) > 1:
            survey.hints.append(
                f"Interrupts are spread over {numbered('CPU', heavy.index)}, at "
                f"{percent(heavy.min())} to {percent(heavy.max())}, which leaves each about "
                f"{percent(1 - heavy.mean())} for other work."
            )
        return
    rest = occupied.drop(hot)
    unseen = (system.view.cpu_count or 0) > len(occupied)
    others = system.filled_by_others(len(rest), rest.mean())
    no_room = rest.empty or system.no_cpu_has_room or (rest.mean() >= FULL and not others)
    if not unseen and (no_room or work.drop(hot).mean() >= INTERRUPTS_SPREAD):
        survey.stations.remove(station)
        survey.clear("irq-cpu", "Interrupt work is heavy, but no CPU has room to take more of it.")
        return
    said = (
        f"{numbered('CPU', hot)} ran at {percent(occupied[hot].mean())}, with "
        f"{percent(work[hot].mean())} in "
        + ("the kernel, and took most of the interrupts." if inferred else "interrupt work.")
    )
    basis: Basis = "inferred" if inferred else "counted"
    evidence: Lines = [Evidence("ceiling", said, "cpu.softirq", station.used, 1.0, basis)]
    if len(rest):
        evidence.append(Evidence("contrast", other_cpus(len(rest), rest.mean()), "cpu.idle"))
    if others:
        evidence.append(doubt(others))
    spreads = ring_spreads(system.view)
    spreads = [each for each in spreads if each.packets >= MINOR_TRAFFIC * spreads[0].packets]
    skewed = next((each for each in spreads if _hash_is_to_blame(system, each, hot)), None)
    if skewed:
        _blame_hash(system, survey, station, skewed, evidence)
        return
    evidence += _placement(system, survey, hot, nics, spreads)
    summary = (
        f"Interrupt work{' for ' + listed(nics) if nics else ''} fills {numbered('CPU', hot)} "
        f"while other CPUs {'do little for the load' if others else 'have room'}."
    )
    survey.report(Saturation.FULL, station, summary, evidence)


def _owns_cpu(system: System, cpu: int, share: float) -> bool:
    if share >= INTERRUPT_BOUND:
        return True
    # A sender runs its own packets' softirq work, which follows it to any CPU.
    sending = not system.ports or system.ports[0].direction == "tx" or system.ports[0].nic == "lo"
    sender = any(
        w.cpu >= FULL and w.home == cpu and not w.serves_interrupts for w in system.workers
    )
    return share >= INTERRUPT_MAJORITY and not (sending and sender)


def _nics_on(system: System, cpus: list[int]) -> list[str]:
    view = system.view
    rows = view.interrupts[view.interrupts["cpu"].isin(cpus)]
    irqs = view.inventory.irqs
    devices = rows["irq"].map(lambda key: irqs[key].device if key in irqs else None)
    counts = rows.groupby(devices)["count"].sum()
    counts = counts[counts.index.isin(list(view.inventory.nics))]
    named = [str(nic) for nic in counts.index[counts >= MINOR_TRAFFIC * counts.max()]]
    busiest = [port.nic for port in system.ports[:1]]
    # A quiet management port can share the CPU with the virtual one that has the load.
    carried = {p.nic for p in system.ports if p.bytes >= MINOR_TRAFFIC * system.ports[0].bytes}
    return [nic for nic in named if nic in carried or not carried] or busiest


def _hash_is_to_blame(system: System, spread: RingSpread, hot: list[int]) -> bool:
    if spread.skew < RING_SKEW:
        return False
    homes = system.view.ring_cpus(spread.nic)
    steered = {cpu for ring in spread.hot for cpu in system.view.nic(spread.nic).rps.get(ring, [])}
    if steered:
        return False
    hot_homes = {homes[ring] for ring in spread.hot if ring in homes}
    other_homes = {cpu for ring, cpu in homes.items() if ring not in spread.hot}
    # An even hash is no cure while every ring is served by the same full CPUs.
    all_on_hot = bool(other_homes) and other_homes <= set(hot)
    return not all_on_hot and (not hot_homes or bool(hot_homes & set(hot)))


def _blame_hash(
    system: System, survey: Survey, station: Station, spread: RingSpread, evidence: Lines
) -> None:
    nic, rings, cpus = spread.nic, numbered("ring", spread.hot), station.subject.cpus
    station.kind, station.id = "ring-imbalance", f"ring-imbalance:{nic}"
    station.where = f"{nic} {rings} on {numbered('CPU', cpus)}"
    station.subject = Subject(cpus=cpus, nics=(nic,), direction="rx", rings=tuple(spread.hot))
    share = percent(spread.shares[spread.hot].sum())
    evidence.insert(
        0, f"Of {nic}'s {len(spread.shares)} receive rings, {rings} took {share} of the packets."
    )
    if dropped := system.view.rate("nic.rx_ring_drops", nic):
        station.signs.append(f"{quantity(dropped, 'packets/s')} dropped at the ring")
        evidence.append(f"The overflowing rings dropped {quantity(dropped, 'packets a second')}.")
    narrow = [name for name, fields in system.view.nic(nic).rss_fields.items() if "f" not in fields]
    if narrow:
        evidence.append(f"The hash for {listed(narrow)} uses addresses only, not ports.")
    summary = (
        f"The receive hash sends most of {nic}'s packets to {rings}, and that fills "
        f"{numbered('CPU', cpus)} while other rings and CPUs have room."
    )
    survey.report(Saturation.FULL, station, summary, evidence)


def _placement(
    system: System, survey: Survey, hot: list[int], nics: list[str], spreads: list[RingSpread]
) -> list[str]:
    lines = []
    for nic in nics[:2]:
        steered = {cpu for cpus in system.view.nic(nic).rps.values() for cpu in cpus}
        homes = system.view.ring_cpus(nic)
        if steered and steered <= set(hot):
            lines.append(f"RPS steers all of {nic}'s packets to {numbered('CPU', steered)}.")
        elif homes:
            lines.append(
                f"The interrupts of {nic}'s {counted(len(homes), 'receive ring')} go to "
                f"{numbered('CPU', homes.values())}."
            )
    if spreads and len(spreads[0].shares) > 1 and spreads[0].skew < RING_SKEW:
        even = f"{spreads[0].nic}'s {len(spreads[0].shares)} rings share the packets evenly"
        survey.clear("ring-imbalance", f"{even}, so the hash is not at fault.")
    return lines
