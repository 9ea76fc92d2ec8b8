"""AIX: what limits small-packet loads on 10 GbE adapters."""

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import spreading
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.settings import change
from narrows.analyzers.phrases import listed
from narrows.analyzers.solve.headroom import UNKNOWN, Span
from narrows.analyzers.stations import kinds_with
from narrows.analyzers.stations.kind import Trait
from narrows.model.units import number, ranges

SUBJECT, PLACE = "AIX", 40

_PACKET_KINDS = kinds_with(Trait.KERNEL)
_HIGH_PACKET_RATE = 500_000
_BUSY = "Away from the limit, only at the packet rate of `aix-second-adapter`."
_PACKETS = "Packets a second, in `netstat` or nmon."


def _packet_bound(case: Case) -> bool:
    rate = case.diagnosis.efficiency.packets_per_second or 0
    return case.limit is not None or rate >= _HIGH_PACKET_RATE


@rule(
    "aix-queues",
    "Give the adapter its most receive and transmit queues",
    limits=_PACKET_KINDS,
    trigger="An adapter is not known to have as many queues as it allows.",
    threshold=_BUSY,
    why="Each receive queue is one interrupt, and so one CPU's worth of packets.",
    risk="A reboot. More queues spin more on locks without krlock_enable.",
    watch="Packets by queue, in `entstat -d`.",
    system="aix",
    standing=True,
)
def queues(case: Case) -> Fix | None:
    fix = Fix("")
    for name in case.nics if _packet_bound(case) else ():
        nic = case.view.nic(name)
        for way in ("rx", "tx"):
            attribute = f"{way}_que_num" if f"{way}_que_num" in nic.attributes else f"queues_{way}"
            now, most = nic.channels.get(way), nic.max_channels.get(way)
            if most is None:
                fix.steps.append(
                    f"Read the range with `lsattr -Rl {name} -a {attribute}`, and set its top with "
                    "`chdev -P`."
                )
            elif (now or 0) < most:
                fix.changes.append(change("chdev", name, attribute, old=now, new=most))
                if way == "rx" and now and case.kind == "irq-cpu":
                    fix.relief = spreading(case.flows, now, most)
        fix.measured += f"{name} has {case.ring_count(name) or 'an unknown number of'} queues. "
    fix.measured = fix.measured.strip()
    return fix if fix.changes or fix.steps else None


@rule(
    "aix-bind-interrupts",
    "Bind each queue's interrupt to a core's first SMT thread, never CPU 0",
    limits=_PACKET_KINDS,
    trigger="An adapter's queue interrupts are not known to be bound.",
    threshold=_BUSY,
    why="Each queue then keeps one core's cache. A binding to CPU 0 cannot be removed by command.",
    risk="A bound interrupt cannot leave a busy CPU. Its number changes with the adapter's set-up.",
    watch="Interrupts by CPU, in `mpstat`.",
    lasts="Bindings end at a reboot: run the commands from /etc/inittab.",
    system="aix",
    standing=True,
)
def bind_interrupts(case: Case) -> Fix | None:
    irqs = {
        int(level): irq
        for level, irq in case.inventory.irqs.items()
        if irq.device in case.nics and irq.ring is not None and level.isdecimal()
    }
    loose = sorted(level for level, irq in irqs.items() if not irq.affinity)
    if not _packet_bound(case) or (irqs and not loose):
        return None
    taken = {0, *(cpu for irq in irqs.values() for cpu in irq.affinity)}
    known = [cpu for cpu in case.all_cpus if case.cpu(cpu).core is not None]
    cores = [cpu for cpu in case.cores(known) if cpu not in taken]
    if not loose or not cores:
        step = (
            "Take the interrupt numbers from `entstat -d` and each core's first CPU from `smtctl`, "
            "and pair them with `bindintcpu`."
        )
        return Fix("The input does not give both the interrupts and the cores.", steps=[step])
    return Fix(
        f"Interrupts {ranges(loose)} are not known to be bound.",
        shell=[
            (f"bindintcpu {level} {cores[index % len(cores)]}", f"bindintcpu -u {level}")
            for index, level in enumerate(loose)
        ],
    )


def _tunable(case: Case, tool: str, name: str, wanted: int) -> Fix | None:
    now = next(iter(case.sysctl(name)), None)
    if not _packet_bound(case) or (now is not None and bool(now) == bool(wanted)):
        return None
    measured = f"{name} was not read." if now is None else f"{name} is {now}."
    return Fix(measured, [change(tool, name, old=now, new=wanted)])


@rule(
    "aix-krlock",
    "Turn on krlock_enable",
    limits=_PACKET_KINDS,
    trigger="krlock_enable is not known to be on.",
    threshold=_BUSY,
    why="It limits spinning on contended kernel locks, which grows with the number of queues.",
    risk="It cannot be on with fast_locks. It has no effect before AIX 7.2 TL3 SP3.",
    watch="System time.",
    system="aix",
    standing=True,
)
def krlock(case: Case) -> Fix | None:
    return _tunable(case, "schedo", "krlock_enable", 1)


@rule(
    "aix-delayed-ack",
    "Set tcp_nodelayack to 0",
    limits=_PACKET_KINDS,
    trigger="tcp_nodelayack is not known to be 0.",
    threshold=_BUSY,
    why="At 1, every segment gets an empty acknowledgement that the reply could have carried.",
    risk="A peer that waits for the acknowledgement before it sends more can stall for 200 ms.",
    watch=_PACKETS,
    system="aix",
    standing=True,
)
def delayed_ack(case: Case) -> Fix | None:
    return _tunable(case, "no", "tcp_nodelayack", 0)


@rule(
    "aix-etherchannel-hash",
    "Hash the EtherChannel on source and destination ports",
    limits=(*_PACKET_KINDS, "line-rate"),
    trigger="An EtherChannel does not hash on both ports.",
    why="The default hash keeps all traffic for one peer on one adapter.",
    risk="A reboot. The switch hashes what arrives, by its own setting.",
    watch="Packets by member, in `entstat -d`.",
    system="aix",
    standing=True,
)
def etherchannel_hash(case: Case) -> Fix | None:
    bonds = {
        name: nic
        for name, nic in case.inventory.nics.items()
        if (nic.bond_mode or nic.bond_hash) and nic.bond_hash != "src_dst_port"
    }
    if not bonds:
        return None
    members = max(len(nic.lower) for nic in bonds.values())
    full = case.subject.variant == "bond-member" and case.subject.direction != "rx" and members
    return Fix(
        " ".join(
            f"{key} has hash_mode {nic.bond_hash or 'unknown'}." for key, nic in bonds.items()
        ),
        [
            change("chdev", name, "hash_mode", old=nic.bond_hash, new="src_dst_port")
            for name, nic in bonds.items()
        ],
        ["Use mode 8023ad, on the switch as well."],
        relief=spreading(case.flows, 1, members) if full else UNKNOWN,
    )


@rule(
    "aix-second-adapter",
    "Add a second adapter, in an EtherChannel hashed on ports",
    limits=("cpu", "irq-cpu"),
    trigger="One adapter carries a high packet rate with all of its queues.",
    threshold=f"{_HIGH_PACKET_RATE:,} packets a second, well before a 10 GbE adapter's published "
    "2 to 3 million.",
    why="With small packets the limit is the packet rate of each queue, far below the bit rate.",
    risk="It needs a slot, and 802.3ad on the switch.",
    watch=_PACKETS,
    system="aix",
)
def second_adapter(case: Case) -> Fix | None:
    rate = case.diagnosis.efficiency.packets_per_second or 0
    if len(case.nics) != 1 or rate < _HIGH_PACKET_RATE:
        return None
    nic = case.view.nic(case.nics[0])
    if nic.channels.get("rx", 0) != nic.max_channels.get("rx"):
        return None
    return Fix(
        f"{case.nics[0]} carried {number(rate)} packets a second on {nic.channels['rx']} queues.",
        steps=["Join the two with mode=8023ad and hash_mode=src_dst_port."],
    )


@rule(
    "aix-slot",
    "Put the adapter in a preferred slot of the system node",
    limits=(*_PACKET_KINDS, "pcie", "interconnect"),
    trigger="A physical adapter carries a load that the CPUs or a link limit.",
    why="Packet rate follows memory latency, which is higher from an I/O drawer or a far node.",
    risk="The adapter must be taken out of service.",
    watch=_PACKETS,
    system="aix",
)
def slot(case: Case) -> Fix | None:
    ports = [name for name in case.nics if not case.view.nic(name).virtual]
    if not ports:
        return None
    return Fix(
        f"The slot of {listed(ports)} was not checked.",
        steps=["Compare its location in `lscfg -vl` with the model's slot priorities."],
    )


@rule(
    "aix-entitlement",
    "Raise the partition's entitlement, or uncap it",
    limits=("cpu-quota",),
    variant="partition",
    trigger="The partition's entitlement is the limit.",
    why="The hypervisor stops a capped partition once it has used its share.",
    risk="It takes capacity from other partitions, and may change licence costs.",
    watch="%entc, in `lparstat`.",
    lasts="Change the partition's profile as well.",
    system=None,
)
def entitlement(case: Case) -> Fix | None:
    share = case.inventory.entitlement
    return Fix(
        "The partition used its entitlement" + (f" of {number(share)}." if share else "."),
        steps=["Double it from the HMC, with enough virtual processors to use it."],
        relief=Span(1.6, 2.0),
        assumes="Twice the entitlement, for work that can be divided.",
    )
