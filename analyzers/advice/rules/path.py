"""Shapers, pause frames, bonds and losses: limits between the socket and the peer."""

import math

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import spreading
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.settings import Change, change
from narrows.analyzers.graph.view import under
from narrows.analyzers.phrases import listed
from narrows.analyzers.solve.headroom import MARGIN, REMOVED, UNKNOWN, Span
from narrows.analyzers.thresholds import DROPS_CERTAIN
from narrows.model.inventory import Qdisc
from narrows.model.units import percent, quantity

SUBJECT, PLACE = "The path", 90

_BLIND_REACH = 4
# The parameters that grow with the rate, and those that stay.
_SHAPERS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "tbf": (("rate", "burst", "limit"), ()),
    "htb": (("rate", "ceil", "burst", "cburst"), ("quantum", "prio")),
}
_RATES = ("rate", "ceil", "peakrate")
_FRAMING = ("overhead", "mpu")
# These choose a member by its load, or take each in turn, and pay no heed to the hash policy.
_UNHASHED = ("balance-alb", "balance-tlb", "balance-rr", "broadcast")
_LOSS_BASED = ("cubic", "reno", "bic", "htcp")
_CONGESTION = "net.ipv4.tcp_congestion_control"
_RETRANSMITS = "Retransmits, in `ss -ti` or `nstat TcpRetransSegs`."


def _shaping(qdisc: Qdisc, times: int) -> str | None:
    """All of its parameters at a multiple of its rate, since a change resets any left out."""
    options = {"rate": qdisc.rate or 0, **qdisc.options}
    scaled, kept = _SHAPERS.get(qdisc.kind, ((), ()))
    if "peakrate" in options:
        scaled, kept = (*scaled, "peakrate"), (*kept, "mtu")
    if not scaled or any(key not in options for key in (*scaled, *kept)):
        return None
    words = [f"{key} {options[key] * times:.0f}{'bit' * (key in _RATES)}" for key in scaled]
    words += [f"{key} {options[key]:.0f}" for key in kept]
    words += [f"{key} {options[key]:.0f}" for key in _FRAMING if options.get(key)]
    return " ".join(words + ["linklayer atm"] * bool(options.get("atm")))


@rule(
    "qdisc-rate",
    "Raise the shaper's rate",
    limits=("rate-limit",),
    trigger="A qdisc's rate is the limit.",
    threshold=f"The new rate is {MARGIN} times the next limit, to leave room for bursts.",
    why="The qdisc holds packets back to keep to its rate.",
    risk="Someone set that rate, perhaps to protect other traffic or a contract.",
    watch="Overlimits and backlog, in `tc -s qdisc`.",
)
def qdisc_rate(case: Case) -> Fix | None:
    qdisc = case.inventory.qdiscs.get(case.subject.qdisc or "")
    if qdisc is None:
        return None
    times = math.ceil(MARGIN * (case.reach or _BLIND_REACH))
    rate = quantity(qdisc.rate, "bit/s") if qdisc.rate else "its rate"
    fix = Fix(
        f"The {qdisc.kind} qdisc on {qdisc.nic} holds it to {rate}.",
        relief=Span(0.95 * times, times),
        assumes="Nothing further along the path shapes the traffic.",
        nics=(qdisc.nic,),
    )
    old, new = _shaping(qdisc, 1), _shaping(qdisc, times)
    if old and new:
        fix.changes = [change(qdisc.kind, qdisc.nic, qdisc.handle, old=old, new=new)]
    else:
        fix.steps = [
            f"Read its parameters with `tc -d qdisc show` and `tc class show`, and raise the rate "
            f"(for htb, the class's ceil) {times} times with `tc ... change`."
        ]
    return fix


@rule(
    "cloud-allowance",
    "Stay within the instance's network allowance, or raise it",
    limits=("rate-limit",),
    trigger="The provider's counters show packets held back by an allowance.",
    threshold="Any: the counter moves only when the provider queues or drops.",
    why="The provider shapes traffic outside the guest, over spans far shorter than a second.",
    risk="A larger instance costs more.",
    watch="The allowance_exceeded counters, in `ethtool -S`.",
    standing=True,
)
def allowance(case: Case) -> Fix | None:
    counts = case.counts("nic.allowance_exceeded")
    if case.subject.variant == "qdisc" or not counts.max() > 0:
        return None
    held = case.amount("nic.allowance_exceeded", float(counts.max()), "packets")
    steps = [
        "If the mean rate is below the allowance, pace the bursts, and use every queue offered.",
        "Otherwise choose an instance type with a larger allowance.",
    ]
    return Fix(f"The allowance {counts.idxmax()} held back {held}.", steps=steps)


def _ignoring_pauses(case: Case, name: str) -> tuple[list[Change], list[str]]:
    pause = case.view.nic(name).pause
    by_priority = under(case.view.any_basis("nic.rx_priority_pause"), name).sum()
    if by_priority or any(case.view.amount(f"rdma.{way}_bytes", name) for way in ("rx", "tx")):
        return [], ["Leave flow control on: it keeps RDMA or storage traffic here from loss."]
    if case.inventory.os not in (None, "linux") or not pause.get("rx", True):
        return [], []
    fixed = case.view.stack.traits(name).pause_autoneg_fixed
    keys = ["autoneg"] * bool(pause.get("autoneg") and not fixed) + ["rx"]
    changes = [change("pause", name, k, old="on" if k in pause else None, new="off") for k in keys]
    return changes, ["If the link negotiates it back on, turn it off at the switch."] * fixed


@rule(
    "fabric-congestion",
    "Find the congested link in the RDMA fabric",
    limits=("flow-control",),
    variant="congestion",
    trigger="The fabric tells an RDMA sender to slow down.",
    why="A switch marks packets when a queue builds, and the sender's card then cuts its rate.",
    risk="None on this host.",
    watch="rp_cnp_handled and port_xmit_wait, under /sys/class/infiniband.",
)
def fabric_congestion(case: Case) -> Fix | None:
    steps = [
        "Read the ECN marks and queue depths of each switch port on the way to the receivers.",
        "Look for several senders into one port, and for a receiver whose PCIe link is full.",
    ]
    return Fix(case.evidence, steps=steps)


@rule(
    "pause-frames",
    "Find why the link partner sends pause frames",
    limits=("flow-control",),
    trigger="A port received pause frames.",
    threshold="Any: each one stops the whole port.",
    why="The switch or the peer is asking this port to wait, because it cannot keep up.",
    risk="Ignoring pauses turns waiting into loss at the partner, and breaks lossless traffic such "
    "as RoCE.",
    watch="Received pause frames in `ethtool -S`, and the partner's drops.",
    system=None,
    standing=True,
)
def pause_frames(case: Case) -> Fix | None:
    for name in case.nics:
        if frames := case.count("nic.rx_pause", name):
            held = case.view.rate("nic.rx_paused_time", name) or 0
            changes, steps = _ignoring_pauses(case, name)
            return Fix(
                f"{name} received {case.amount('nic.rx_pause', frames, 'pause frames')}.",
                changes,
                ["Look at the partner's receive rings, buffers and onward link first.", *steps],
                relief=Span(1.0, 1 / (1 - held)) if 0 < held < 1 else UNKNOWN,
                assumes="At best, the time spent paused is all won back.",
                nics=(name,),
            )
    return None


@rule(
    "bond-hash",
    "Spread flows over the bond's members",
    limits=("line-rate",),
    trigger="One member of a bond is full while another has room.",
    why="The sender's hash keeps each flow on one member. Hashed on addresses, so is each peer.",
    risk="Fragmented datagrams can arrive out of order.",
    watch="Bytes by member.",
)
def bond_hash(case: Case) -> Fix | None:
    if case.subject.variant != "bond-member" or not case.nics:
        return None
    name = case.top_of(case.nics[0])
    bond = case.view.nic(name)
    policy = next(iter((bond.bond_hash or "").split()), None)
    fix = Fix(
        f"{name} has one full member, and hashes on {policy or 'unknown fields'}.", nics=(name,)
    )
    if "backup" in (bond.bond_mode or ""):
        fix.steps = ["An active-backup bond uses one member. Use 802.3ad, on the switch as well."]
    elif bond.bond_mode in _UNHASHED:
        fix.measured = f"{name} has one full member, and {bond.bond_mode} ignores the hash policy."
        fix.steps = [
            "This mode keeps each peer on one member. Spread the load over more peers, or use "
            "802.3ad with layer3+4, on the switch as well."
        ]
        return fix
    elif case.subject.direction == "rx":
        fix.steps = ["The switch chooses the member for what arrives: have it hash on ports."]
    elif case.flows == 1 or (policy or "").endswith("3+4"):
        fix.steps = [f"Use at least {4 * len(bond.lower)} flows."]
    elif case.view.stack.kind(name) == "team":
        fix.steps = [f'Add "l4" to runner.tx_hash in the teamd configuration of {name}.']
    elif case.view.stack.is_guess(name):
        fix.steps = [f"If {name} is a bond in 802.3ad or balance-xor mode, have it hash on ports."]
    else:
        fix.changes = [change("bond-hash", name, old=policy, new="layer3+4")]
    if len(bond.lower) > 1 and case.flows != 1:
        fix.relief = spreading(case.flows, 1, len(bond.lower))
        fix.assumes = "The flows differ in their ports, and the switch spreads them onwards."
    return fix


@rule(
    "link-speed",
    "Bring the port up to its full speed",
    limits=("line-rate",),
    trigger="A port runs slower than it can.",
    why="The cable, the optic or the switch port offers less than this port supports.",
    risk="The link drops while it negotiates.",
    watch="Speed, in `ethtool`.",
    system=None,
    standing=True,
    stands_out=("nic.rx_bytes",),
)
def link_speed(case: Case) -> Fix | None:
    for name in case.nics:
        nic = case.view.nic(name)
        if nic.speed and nic.max_speed and nic.speed < nic.max_speed and not nic.virtual:
            times = nic.max_speed / nic.speed
            return Fix(
                f"{name} runs at {quantity(nic.speed, 'bit/s')}, and supports "
                f"{quantity(nic.max_speed, 'bit/s')}.",
                steps=["Check the cable or optic, and the modes that each end advertises."],
                relief=Span(0.95 * times, times),
            )
    return None


@rule(
    "half-duplex",
    "Let both ends of the link negotiate full duplex",
    limits=("line-rate", "loss"),
    trigger="A port runs at half duplex.",
    why="Usually one end is forced and the other negotiates, and frames then collide and are lost.",
    risk="The link drops while it negotiates.",
    watch="Duplex, in `ethtool`.",
    system=None,
    standing=True,
    stands_out=("nic.counter",),
)
def half_duplex(case: Case) -> Fix | None:
    for name in case.nics:
        nic = case.view.nic(name)
        if nic.speed and not nic.virtual and nic.attributes.get("duplex", "").lower() == "half":
            step = "Turn autonegotiation on at both ends, and check the cable."
            return Fix(f"{name} runs at half duplex.", steps=[step])
    return None


@rule(
    "find-loss",
    "Find where the path loses packets",
    limits=("loss",),
    trigger="Loss is the limit, or many segments are sent again.",
    threshold=f"{percent(DROPS_CERTAIN)} of segments: a full, healthy link loses far fewer.",
    why="TCP takes each loss for congestion and slows down, far beyond the share that was lost.",
    risk="None.",
    watch=_RETRANSMITS,
    system=None,
    standing=True,
)
def find_loss(case: Case) -> Fix | None:
    sent = case.count("net.counter", "Tcp.OutSegs")
    share = case.count("net.counter", "Tcp.RetransSegs") / sent if sent > 1000 else 0.0
    late = case.count("net.counter", "TcpExt.TCPDSACKRecvSegs") / max(sent, 1)
    if not case.limit and share - late < DROPS_CERTAIN:
        return None
    return Fix(
        f"{percent(share)} of TCP segments were sent again." if share else case.evidence,
        steps=[
            "Record the peer too, with `narrows record --host`, to see its rings and its firewall.",
            "Read the error and discard counters of each switch port on the way.",
        ],
        relief=REMOVED,
        assumes="The loss is found and stopped.",
    )


@rule(
    "congestion-control",
    "Use a congestion control that tolerates loss",
    limits=("loss",),
    trigger="Loss limits flows that send with a loss-based algorithm.",
    why="BBR paces by measured bandwidth, so stray losses do not halve its rate.",
    risk="It hides the loss and does not cure it, and can crowd out other flows on a shared link.",
    watch=_RETRANSMITS,
)
def congestion_control(case: Case) -> Fix | None:
    sending = case.view.amounts("flow.retransmits")
    flows = [case.inventory.flows.get(str(key)) for key in sending[sending > 0].index]
    used = sorted(
        {str(flow.congestion) for flow in flows if flow and flow.congestion in _LOSS_BASED}
    )
    if not used:
        return None
    default = case.settings.get(_CONGESTION)
    fix = Fix(f"The flows use {listed(used)}.")
    if default is None or default in used:
        fix.changes = [change("sysctl", _CONGESTION, old=default, new="bbr")]
    else:
        fix.steps = [f"The application overrides the default, {default}. Have it ask for bbr."]
    return fix
