"""What is abnormal in the series of interfaces, queues and protocols."""

from dataclasses import replace

from narrows.model.metrics.metric import Abnormal, Concern

_RECEIVED, _SENT = "nic.rx_packets", "nic.tx_packets"
_COUNTER = r"(?P<name>[^/]+)/(?P<part>%s)"
_ON_PURPOSE = "xdp|cache|fdir|filter|vlan|steer|csum(?!.*err)"
_NO_ROOM = Concern(
    "dropped-packets",
    "The host did not take them in time: check the ring's size, the CPU that serves it, and that "
    "CPU's idle states.",
    ("facts.rings", "cpu.idle", "idle.time"),
    "ring-overflow",
    is_distress=True,
)
_INTELS_WAITS = "rx_no_buffer_count"
_WAITED = Concern(
    "waited-for-ring",
    "They waited in the card for room in the ring. Only those that it also missed were lost.",
    ("facts.rings", "cpu.idle"),
)
_DROPPED = Concern(
    _NO_ROOM.id,
    "A full ring or backlog does that, and so do frames of a protocol or VLAN that the host does "
    "not use. The driver's counters tell which.",
    ("nic.counter", "cpu.idle", "softnet.dropped"),
    "ring-overflow",
    is_distress=True,
)
_BACKLOG = Concern(
    "backlog-drops",
    "A CPU was handed packets faster than it took them.",
    ("cpu.idle", "irq.count"),
    "ring-overflow",
)
_SQUEEZED = Concern(
    "squeezed",
    "That loses nothing by itself, but says that the CPU is often behind with its packets.",
    ("cpu.idle", "nic.counter"),
    "irq-cpu",
)
_DAMAGE = Concern(
    "damaged-packets",
    "That points to the cable, the optic or the switch port, or to ends that disagree on duplex "
    "or MTU.",
    ("facts.port", "nic.counter"),
    is_distress=True,
)
_UNSENT = Concern(
    "unsent-packets",
    "The host offered more than its queue or its link would take.",
    ("qdisc.drops", "nic.rx_bytes", "facts.port"),
    "rate-limit",
    is_distress=True,
)
_PAUSED = Concern(
    "paused",
    "The switch or the peer cannot keep up, and holds back all of this port's traffic.",
    ("nic.rx_bytes",),
    "flow-control",
)
_PAUSING = Concern(
    "pausing",
    "Its own buffer filled, because the host or its PCIe link took packets too slowly.",
    ("cpu.idle", "facts.pci", "facts.rings"),
    "flow-control",
)
_BUS = Concern("pcie-stalls", "Its PCIe link may be full.", ("facts.pci", "nic.rx_bytes"), "pcie")
_ALLOWANCE = Concern(
    "allowance",
    "The instance is at a limit that its provider sets.",
    ("nic.rx_bytes",),
    "rate-limit",
)
_DRIVER = Concern(
    "driver-counter",
    "By its name that counts a fault. The driver's documentation says which.",
    ("nic.counter", "cpu.idle"),
)
_HANG = Concern(
    "send-hang",
    "Its send queue hung, and traffic stopped until the driver reset it.",
    ("facts.driver",),
)
_FABRIC = Concern(
    "rdma-trouble",
    "RDMA slows sharply on a fabric that loses packets or is congested.",
    ("nic.counter",),
)
_LOSS = Concern(
    "retransmits", "Packets are being lost on the path.", ("flow.rtt", "nic.counter"), "loss"
)
_TIMEOUTS = Concern(_LOSS.id, _LOSS.suggests, _LOSS.settled_by, "loss", is_distress=True)
_LISTENER = Concern(
    "listen-drops",
    "The server accepts connections more slowly than they come, or its backlog is too short.",
    ("listener.queue", "thread.cpu"),
    "connections",
    is_distress=True,
)
_REFUSED = Concern(
    "failed-connects", "The far end refused them, or did not answer.", is_distress=True
)
_UNREAD = Concern(
    "socket-drops",
    "The program reads too slowly, or its socket's buffer is too small for a burst.",
    ("thread.cpu", "cpu.idle"),
    "socket-buffer",
)
_NO_SEND_ROOM = Concern(
    "send-buffer", "The program sends faster than the link takes.", ("nic.rx_bytes",), None, True
)
_FRAGMENTS = Concern("fragments", "One lost fragment loses its whole datagram.", ("facts.port",))
_UDP_MEMORY = Concern(
    "udp-memory",
    "All UDP sockets together met net.ipv4.udp_mem, or a cgroup's limit, so larger socket buffers "
    "will not help. Raise that limit, and see whether the program reads fast enough.",
    ("thread.cpu",),
)
_TCP_MEMORY = Concern(
    "tcp-memory",
    "All TCP sockets together neared net.ipv4.tcp_mem, or too many were orphaned. Look for sockets "
    "with unread data before raising it.",
    ("thread.cpu",),
)
_CHECKSUMS = Concern(
    "bad-checksums",
    "The sender, a tunnel or a checksum offload gets them wrong. Try with that offload off.",
    ("nic.counter",),
)
_NO_LISTENER = Concern("no-listener", "The program was not running, or the port is the wrong one.")


def _named(least: float, concern: Concern, pattern: str, is_sum: bool = False) -> Abnormal:
    """A driver's own counter, by what its name says."""
    words, instances = "{name} counted {part} for {n} packets", _COUNTER % f"(?i:{pattern})"
    return Abnormal("nic.counter", least, concern, words, _RECEIVED, instances, is_sum=is_sum)


def _protocol(counter: str, least: float, concern: Concern, words: str, of: str) -> Abnormal:
    return Abnormal("net.counter", least, concern, words, f"net.counter:{of}", counter)


def _any_error(protocol: str, counters: str, what: str, of: str) -> Abnormal:
    """A protocol's counter that only its name explains."""
    concern = Concern(
        f"{protocol.lower()}-errors",
        "By its name that counts a fault. `nstat -az` lists the counters that may give its cause.",
        ("net.counter", "nic.counter"),
    )
    words, pattern = f"{protocol} counted {{part}} for {{n}} {what}", rf"(?i:{protocol})(?:Ext)?\."
    instances = f"{pattern}(?P<part>{counters})"
    return Abnormal(
        "net.counter", 0.01, concern, words, f"net.counter:{of}", instances, is_sum=True
    )


def _sockets(state: str, least: float, words: str, suggests: str) -> Abnormal:
    concern = Concern(
        state.replace(" ", "-"), suggests, ("thread.cpu", "net.counter"), "connections"
    )
    return Abnormal("sockets.count", least, concern, f"There were {{n}} {words}", instances=state)


# Of those with one concern, the first that shows is said.
ABNORMAL = [
    _sockets(
        "time-wait",
        20_000,
        "in TIME-WAIT",
        "Connections are opened for each request. A client has about 28,000 local ports for one "
        "destination, and may run out: reuse them, with keep-alive or a pool.",
    ),
    _sockets(
        "close-wait",
        5,
        "in CLOSE-WAIT",
        "Their peers have closed them, and the program has not: it leaks them, or is stuck.",
    ),
    _sockets("syn-recv", 100, "half open", "A listen queue is full, or SYNs are flooding in."),
    _sockets("syn-sent", 10, "still connecting", "Their peer, or a firewall, drops the attempts."),
    _sockets(
        "with unread data",
        1,
        "with much unread data",
        "The data has arrived, so the network is not at fault: the program reads it too slowly.",
    ),
    _sockets(
        "with unsent data",
        1,
        "with much data not yet acknowledged",
        "The program writes faster than the path, or the peer, takes it.",
    ),
    Abnormal(
        "nic.rx_ring_drops",
        0.001,
        _NO_ROOM,
        "{name} had no buffer for {n} arriving packets",
        _RECEIVED,
    ),
    Abnormal(
        "nic.rx_buffer_drops", 0.001, _NO_ROOM, "{name} missed {n} arriving packets", _RECEIVED
    ),
    Abnormal("nic.rx_missed", 0.001, _NO_ROOM, "{name} missed {n} arriving packets", _RECEIVED),
    Abnormal(
        "ring.rx_drops",
        0.01,
        _NO_ROOM,
        "{name}'s ring {part} dropped {n} packets",
        "ring.rx_packets",
        _COUNTER % ".*",
    ),
    Abnormal("nic.rx_drops", 0.01, _DROPPED, "{name} dropped {n} arriving packets", _RECEIVED),
    Abnormal(
        "softnet.dropped",
        0.001,
        _BACKLOG,
        "CPU {name}'s backlog dropped {n} packets",
        "softnet.processed",
    ),
    Abnormal(
        "nic.rx_errors",
        0.001,
        _DAMAGE,
        "{name} found {n} arriving packets damaged",
        _RECEIVED,
        is_sum=True,
    ),
    Abnormal("nic.tx_errors", 0.001, _DAMAGE, "{name} failed to send {n} packets", _SENT),
    Abnormal("nic.tx_drops", 0.01, _UNSENT, "{name} dropped {n} packets unsent", _SENT),
    Abnormal("qdisc.drops", 0.01, _UNSENT, "The qdisc {name} dropped {n} packets", "qdisc.packets"),
    Abnormal("nic.rx_paused_time", 0.05, _PAUSED, "{name} was held paused {n} of the time"),
    Abnormal("nic.rx_pause", 0.0005, _PAUSED, "{name} was told to pause, for {n} packets", _SENT),
    Abnormal(
        "nic.tx_pause", 0.0005, _PAUSING, "{name} sent pause frames, for {n} packets", _RECEIVED
    ),
    Abnormal(
        "nic.rx_priority_pause",
        0.0005,
        _PAUSED,
        "{name} was told to pause priority {part}, for {n} packets",
        _SENT,
        _COUNTER % ".*",
    ),
    Abnormal(
        "nic.tx_priority_pause",
        0.0005,
        _PAUSING,
        "{name} paused priority {part}, for {n} packets",
        _RECEIVED,
        _COUNTER % ".*",
    ),
    Abnormal(
        "softnet.squeezed",
        0.001,
        _SQUEEZED,
        "CPU {name} ran out of its polling budget after {n} packets",
        "softnet.processed",
        is_part=True,
    ),
    Abnormal("nic.pcie_stalls", 1, _BUS, "{name} reported {n} PCIe stalls"),
    Abnormal(
        "nic.allowance_exceeded",
        0.0005,
        _ALLOWANCE,
        "{name} had {n} packets held to its {part} allowance",
        _RECEIVED,
        _COUNTER % ".*",
    ),
    _named(0.001, _DAMAGE, r".*(?:crc|fcs|align|symbol|jabber|carrier)_?err.*|.*collisions"),
    _named(0.001, _WAITED, _INTELS_WAITS),
    _named(
        0.001,
        _NO_ROOM,
        rf"(?!.*tx|{_INTELS_WAITS}).*(?:no_?(?:buf|desc|dma)|out.of.buf|ring.full|overrun).*",
    ),
    _named(0.001, _NO_ROOM, r"(?!.*tx).*(?:fifo|\boob\b|alloc.*(?:fail|err)).*"),
    Abnormal(
        "nic.counter",
        0.001,
        _HANG,
        "{name} counted {part} {n} times",
        instances=_COUNTER % "tx_timeout(?:_count)?",
    ),
    _named(0.01, _DRIVER, rf"(?!.*(?:{_ON_PURPOSE})).*(?:drop|discard|overflow|timeout).*"),
    _named(0.01, _DRIVER, rf"(?!.*(?:{_ON_PURPOSE})).*(?:(?<![a-z])err|fail).*", is_sum=True),
    Abnormal(
        "rdma.counter",
        10,
        _FABRIC,
        "{name} counted {part} {n} times",
        instances=_COUNTER
        % r".*(?:_err|errors|discards|out_of_|timeout|link_downed|cnp_handled).*",
    ),
    _protocol(
        "TcpExt.TCPTimeouts", 0.01, _TIMEOUTS, "TCP timed out on {n} segments", "Tcp.OutSegs"
    ),
    replace(
        _protocol("Tcp.RetransSegs", 0.02, _LOSS, "TCP sent {n} segments again", "Tcp.OutSegs"),
        less="TcpExt.TCPDSACKRecvSegs",  # those arrived twice, so they were late and not lost
    ),
    _protocol("Tcp.InErrs", 0.001, _DAMAGE, "TCP found {n} segments damaged", "Tcp.InSegs"),
    _protocol(
        "TcpExt.ListenDrops",
        0.001,
        _LISTENER,
        "Listeners dropped {n} new connections",
        "Tcp.PassiveOpens",
    ),
    _protocol(
        "Tcp.AttemptFails",
        0.1,
        _REFUSED,
        "TCP failed in {n} attempts to connect",
        "Tcp.ActiveOpens",
    ),
    _protocol(
        "Udp.RcvbufErrors", 0.001, _UNREAD, "Full sockets dropped {n} datagrams", "Udp.InDatagrams"
    ),
    _protocol(
        "TcpExt.TCPBacklogDrop", 0.001, _UNREAD, "Busy sockets dropped {n} segments", "Tcp.InSegs"
    ),
    _protocol(
        "TcpExt.TCPRcvQDrop", 0.001, _UNREAD, "Full sockets dropped {n} segments", "Tcp.InSegs"
    ),
    _protocol(
        "Udp.SndbufErrors",
        0.01,
        _NO_SEND_ROOM,
        "UDP had no room to send {n} datagrams",
        "Udp.OutDatagrams",
    ),
    _protocol(
        "Ip.ReasmFails", 0.01, _FRAGMENTS, "IP could not reassemble {n} datagrams", "Ip.ReasmOKs"
    ),
    _protocol(
        "Udp.MemErrors",
        0.001,
        _UDP_MEMORY,
        "UDP had no memory for {n} datagrams",
        "Udp.InDatagrams",
    ),
    _protocol(
        "Udp.InCsumErrors",
        0.001,
        _CHECKSUMS,
        "UDP found a bad checksum in {n} datagrams",
        "Udp.InDatagrams",
    ),
    _protocol(
        "Udp.NoPorts", 0.5, _NO_LISTENER, "No socket was open for {n} datagrams", "Udp.InDatagrams"
    ),
    _protocol(
        "TcpExt.PruneCalled",
        0.001,
        _UNREAD,
        "Sockets were over their buffers for {n} segments",
        "Tcp.InSegs",
    ),
    Abnormal(
        "net.counter",
        0.1,
        _TCP_MEMORY,
        "TCP counted {part} {n} times",
        instances=r"TcpExt\.(?P<part>TCPAbortOnMemory|TCPMemoryPressures)",
    ),
    _any_error("UDP", r"(?!Sndbuf)\w*Errors", "datagrams", "Udp.InDatagrams"),
    _any_error(
        "TCP", r"(?!Listen|TCPDefer)\w*(?:Drop|Pruned|Overflow|Errors)", "segments", "Tcp.InSegs"
    ),
    _any_error("IP", r"\w*(?:Errors|Discards|FragFails)", "packets", "Ip.InReceives"),
]
