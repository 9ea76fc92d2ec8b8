"""What kstat calls the counters that narrows uses. A new driver is a row here."""

import re

# Each metric takes the first of its statistics that a record has.
Names = dict[str, tuple[str, ...]]

LINK: Names = {
    "nic.rx_bytes": ("rbytes64", "rbytes"),
    "nic.tx_bytes": ("obytes64", "obytes"),
    "nic.rx_packets": ("ipackets64", "ipackets"),
    "nic.tx_packets": ("opackets64", "opackets"),
    "nic.rx_errors": ("ierrors",),
    "nic.tx_errors": ("oerrors",),
    "nic.rx_drops": ("norcvbuf",),
    "nic.tx_drops": ("noxmtbuf",),
}
NARROW = frozenset({"rbytes", "obytes", "ipackets", "opackets"})  # 32 bits, in a LINK record

# In any other record of the driver's own.
DRIVER: Names = {
    "nic.rx_bytes": ("good_octets_recvd",),
    "nic.tx_bytes": ("good_octets_xmitd",),
    "nic.rx_packets": ("good_pkts_recvd",),
    "nic.tx_packets": ("good_pkts_xmitd",),
    "nic.rx_ring_drops": ("recv_no_buffer",),
    "nic.rx_buffer_drops": ("missed_packets", "rxipp_pfifo_over"),
    "nic.rx_pause": ("link_xoff_recvd", "rxmac_pause_frames"),
    "nic.tx_pause": ("link_xoff_xmitd",),
}

_MAC_RX: Names = {
    "ring.rx_packets": ("ipackets",),
    "ring.rx_bytes": ("rbytes",),
    "ring.rx_drops": ("hdrops", "rxsdrops"),
}
_MAC_TX: Names = {"ring.tx_packets": ("opackets",), "ring.tx_bytes": ("obytes",)}

# Records for one ring, best first: the same ring can appear under several.
RINGS: tuple[tuple[re.Pattern[str], Names], ...] = (
    (
        re.compile(r"RDC Channel (\d+) Stats"),
        {
            "ring.rx_packets": ("rdc_packets",),
            "ring.rx_bytes": ("rdc_bytes",),
            "ring.rx_drops": ("rdc_port_drop_pkt", "rdc_wred_drop"),
        },
    ),
    (
        re.compile(r"TDC Channel (\d+) Stats"),
        {
            "ring.tx_packets": ("tdc_packets",),
            "ring.tx_bytes": ("tdc_bytes",),
            "nic.tx_stops": ("tdc_tx_no_desc",),
        },
    ),
    (
        re.compile(r"trqpair_rx_(\d+)"),
        {"ring.rx_packets": ("rx_packets",), "ring.rx_bytes": ("rx_bytes",)},
    ),
    (
        re.compile(r"trqpair_tx_(\d+)"),
        {
            "ring.tx_packets": ("tx_packets",),
            "ring.tx_bytes": ("tx_bytes",),
            "nic.tx_stops": ("tx_err_nodescs",),
        },
    ),
    (re.compile(r"mac_rx_ring(\d+)"), _MAC_RX),
    (re.compile(r"mac_tx_ring(\d+)"), _MAC_TX),
    (re.compile(r"mac_rx_hwlane(\d+)"), _MAC_RX),
    (re.compile(r"mac_tx_hwlane(\d+)"), _MAC_TX | {"nic.tx_stops": ("blockcnt",)}),
)

# ixgbe keeps 16 hardware counter slots in one record, however many rings are in use.
SLOT = re.compile(r"queue_(pkts|bytes)_(recvd|xmitd) \[\s*(\d+)\]")
SLOT_METRICS = {
    ("pkts", "recvd"): "ring.rx_packets",
    ("pkts", "xmitd"): "ring.tx_packets",
    ("bytes", "recvd"): "ring.rx_bytes",
    ("bytes", "xmitd"): "ring.tx_bytes",
}

# cpu:N:sys. Kernel time includes interrupts, as mpstat's does.
CPU: Names = {
    "cpu.user": ("cpu_nsec_user", "cpu_ticks_user"),
    "cpu.system": ("cpu_nsec_kernel", "cpu_ticks_kernel"),
    "cpu.idle": ("cpu_nsec_idle", "cpu_ticks_idle"),
    "cpu.interrupts": ("intr",),
    "cpu.context_switches": ("pswitch",),
    "cpu.migrations": ("cpumigrate",),
    "cpu.cross_calls": ("xcalls",),
    "cpu.mutex_spins": ("mutex_adenters",),
}

# By module and statistic, to Linux's names.
PROTOCOLS = {
    ("tcp", "inSegs"): "Tcp.InSegs",
    ("tcp", "outSegs"): "Tcp.OutSegs",
    ("tcp", "retransSegs"): "Tcp.RetransSegs",
    ("udp", "inDatagrams"): "Udp.InDatagrams",
    ("udp", "outDatagrams"): "Udp.OutDatagrams",
    ("udp", "inErrors"): "Udp.InErrors",
    ("ip", "udpInOverflows"): "Udp.RcvbufErrors",
}
