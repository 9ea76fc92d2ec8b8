"""Socket buffers, sized from bandwidth times round-trip time."""

import math
from dataclasses import dataclass

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.settings import change
from narrows.analyzers.advice.traffic import recovering
from narrows.analyzers.solve.headroom import UNKNOWN, Span
from narrows.analyzers.stations.buffers import WINDOW_FILLED
from narrows.analyzers.thresholds import DROPS_SUSPECT
from narrows.model.units import duration, percent, size

SUBJECT, PLACE = "Sockets", 80

# The kernel counts its own overhead in a buffer, up to half, and recovery needs a second window.
_BUFFER_PER_BYTE_IN_FLIGHT = 4
# With no other limit in sight, aim this far above the present rate.
_BLIND_REACH = 8
_LEAST_BUFFER = 4 * 2**20
_MOST_BUFFER = 2**30  # TCP's largest window
_SIZED = (
    f"The new size is {_BUFFER_PER_BYTE_IN_FLIGHT} times bandwidth × RTT at the next limit, since "
    "up to half is overhead and recovery needs a second window."
)
_MEMORY = "Every connection may now take that much memory."
_KEEPS_UP = "Throughput follows the window until the next limit, and the round trip stays as it is."


@dataclass(frozen=True)
class _Window:
    now: float | None
    wanted: int
    measured: str

    @property
    def relief(self) -> Span:
        return (
            Span(WINDOW_FILLED * self.wanted / self.now, self.wanted / self.now)
            if self.now
            else UNKNOWN
        )


def _largest(case: Case, *metrics: str) -> float | None:
    """Over the flows at the limit, from the first of the metrics that has them."""
    for metric in metrics:
        values = case.view.rates(metric)
        if case.subject.flows:
            values = values[values.index.isin(case.subject.flows)]
        if values.max() > 0:
            return float(values.max())
    return None


def _window(case: Case, what: str, metric: str) -> _Window:
    now, rtt = _largest(case, metric), _largest(case, "flow.rtt", "flow.receive_rtt")
    rate = _largest(case, "flow.sent_bytes", "flow.received_bytes")
    in_flight = max(rate * rtt if rate and rtt else 0, (now or 0) / 2)
    needed = _BUFFER_PER_BYTE_IN_FLIGHT * in_flight * (case.reach or _BLIND_REACH)
    wanted = min(2 ** math.ceil(math.log2(max(needed, _LEAST_BUFFER))), _MOST_BUFFER)
    measured = f"{what} was {size(now)}" if now else f"{what} held the sender back"
    return _Window(
        now, wanted, measured + (f", at a round trip of {duration(rtt)}." if rtt else ".")
    )


def _tcp_buffer(case: Case, window: _Window, letter: str, option: str) -> Fix:
    """Raise whichever ceiling the buffer stands at: autotuning's, or that on the socket option."""
    fix = Fix(window.measured, relief=window.relief, assumes=_KEEPS_UP)
    if case.inventory.os not in (None, "linux"):
        fix.steps = [f"Raise {option}, and the system's limit on it, to {size(window.wanted)}."]
        return fix
    tuned_name, cap_name = f"net.ipv4.tcp_{letter}mem", f"net.core.{letter}mem_max"
    tuned, cap = case.sysctl(tuned_name), case.sysctl(cap_name)
    if window.now and len(tuned) == 3 and not math.isclose(window.now, tuned[2], rel_tol=0.1):
        fix.measured += f" Autotuning would allow {size(tuned[2])}, so the application set it."
        fix.steps = [f"Stop setting {option}, or ask for {size(window.wanted // 2)}."]
        # The kernel doubles what is asked for, after clipping it.
        if cap and math.isclose(window.now, 2 * cap[0], rel_tol=0.1):
            fix.measured += f" {cap_name} clips what it asks for."
            fix.changes = [change("sysctl", cap_name, old=cap[0], new=window.wanted // 2)]
        return fix
    start = tuned[:2] if len(tuned) == 3 else [4096, 131072 if letter == "r" else 16384]
    old = " ".join(map(str, tuned)) or None
    fix.changes = [
        change("sysctl", tuned_name, old=old, new=f"{start[0]} {start[1]} {window.wanted}")
    ]
    return fix


@rule(
    "send-buffer",
    "Raise the TCP send buffer",
    limits=("socket-buffer",),
    trigger="The send buffer is the limit.",
    threshold=_SIZED,
    why="A connection moves at most one buffer in each round trip.",
    risk=_MEMORY,
    watch="Send-Q against tb, in `ss -tim`.",
    system=None,
)
def send_buffer(case: Case) -> Fix | None:
    if case.subject.variant == "peer-buffer":
        step = (
            "On the sender, `ss -tim` shows the send buffer as `tb`. If it is small, stop setting "
            "SO_SNDBUF, or raise `net.ipv4.tcp_wmem`. If not, record the sender too, with `--host`."
        )
        return Fix(case.evidence, steps=[step], title="Raise the TCP send buffer on the sender")
    if case.subject.variant != "send-buffer":
        return None
    return _tcp_buffer(case, _window(case, "The send buffer", "flow.send_buffer"), "w", "SO_SNDBUF")


@rule(
    "receive-buffer",
    "Raise the TCP receive buffer",
    limits=("socket-buffer",),
    variant="receive-window",
    trigger="This host's receive window is the limit.",
    threshold=_SIZED,
    why="The peer can send at most one window in each round trip.",
    risk=_MEMORY,
    watch="rb in `ss -tim` here, and rwnd_limited on the peer.",
    system=None,
)
def receive_buffer(case: Case) -> Fix | None:
    window = _window(case, "The receive buffer", "flow.receive_buffer")
    return _tcp_buffer(case, window, "r", "SO_RCVBUF")


@rule(
    "peer-window",
    "Raise the receive buffer on the peer",
    limits=("socket-buffer",),
    variant="peer-window",
    trigger="The window that the peer offers is the limit.",
    threshold=_SIZED,
    why="This host can send at most one window in each round trip. No setting here changes it.",
    risk=_MEMORY,
    watch="rwnd_limited and snd_wnd, in `ss -ti`.",
    lasts="Put the value in a file under /etc/sysctl.d on the peer.",
    system=None,
)
def peer_window(case: Case) -> Fix | None:
    window = _window(case, "The peer's window", "flow.peer_window")
    steps = [
        "On a Linux peer, note `sysctl net.ipv4.tcp_rmem`, and then run "
        f"`sysctl -w 'net.ipv4.tcp_rmem=4096 131072 {window.wanted}'`.",
        "If it was already that large, the peer's application sets SO_RCVBUF or reads too slowly: "
        "record the peer.",
    ]
    assumes = f"{_KEEPS_UP} The peer reads as fast as the data arrives."
    return Fix(window.measured, steps=steps, relief=window.relief, assumes=assumes)


@rule(
    "udp-buffer",
    "Raise the UDP receive buffer",
    limits=("socket-buffer",),
    trigger="A UDP socket's buffer overflowed.",
    threshold=f"{percent(DROPS_SUSPECT)} of the datagrams: a few are lost at most start-ups.",
    why="A burst that arrives while the reader is not running has to fit in the buffer.",
    risk="More memory for each socket. A reader that is always too slow only falls further behind.",
    watch="RcvbufErrors, in /proc/net/snmp.",
    standing=True,
)
def udp_buffer(case: Case) -> Fix | None:
    dropped = case.count("net.counter", "Udp.RcvbufErrors")
    lost = dropped / (dropped + case.count("net.counter", "Udp.InDatagrams")) if dropped else 0.0
    if case.subject.variant != "udp-receive" and (case.limit or lost < DROPS_SUSPECT):
        return None
    now = _largest(case, "flow.receive_buffer") if case.limit else None
    wanted = max(_LEAST_BUFFER, 4 * int(now or 0))
    fix = Fix(
        (f"UDP sockets dropped {percent(lost)} of the datagrams" if lost else "A socket overflowed")
        + (f", with a buffer of {size(now)}." if now else "."),
        relief=recovering(lost) if 0 < lost < 1 else UNKNOWN,
        ends_drops=True,
        assumes="The reader keeps up on average, and the bursts fit the new buffer.",
    )
    default, cap = (case.sysctl(f"net.core.rmem_{name}") for name in ("default", "max"))
    if default and now == default[0]:
        fix.changes = [change("sysctl", "net.core.rmem_default", old=default[0], new=wanted)]
        fix.steps = ["Restart the receiver: a socket takes the default when it is made."]
        return fix
    fix.steps = [f"Have the receiver ask for {size(wanted)} with SO_RCVBUF (iperf3: -w)."]
    if cap and cap[0] < wanted:
        # Alone it helps only a receiver that already asks for more than it gets.
        fix.supervised = now != 2 * cap[0]
        fix.changes = [change("sysctl", "net.core.rmem_max", old=cap[0], new=wanted)]
    return fix
