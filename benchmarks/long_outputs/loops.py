"""Commands that print once, in a loop with `date`."""

from .writing import Tool, each

DATE = "{day:s} {clock:s}\n"


def _dated(body: str) -> Tool:
    return Tool(DATE + body)


_DISKS, _NICS = [f"nvme{n}n1" for n in range(12)], ["eth0", "eth1"]
_CPU_HEADING = each("   CPU@", 64) + "\n"
_NIC_COUNTERS = ["rx_packets", "tx_packets", "rx_bytes", "tx_bytes"]
_NIC_COUNTERS += [
    f"{w}x{n}_{what}" for w in "rt" for n in range(64) for what in ("packets", "bytes")
]
_TCP = "ActiveOpens PassiveOpens AttemptFails EstabResets InSegs OutSegs RetransSegs InErrs OutRsts"
_SOCKET_HEADING = "State Recv-Q Send-Q  Local Address:Port  Peer Address:PortProcess\n"
_SOCKET = (
    "ESTAB 0      {r900000:-7d}     10.0.0.1:373@    10.0.0.2:5201\n"
    "\t skmem:(r0,rb131072,t{r90000},tb2036736,f{r4000},w{r900000},o0,bl0,d0) cubic "
    "wscale:10,10 rto:204 rtt:{r4:.3f}/{r1:.3f} mss:1448 pmtu:1500 rcvmss:536 advmss:1448 "
    "cwnd:1{r99:02d} ssthresh:{r300} bytes_sent:{c90000000} bytes_retrans:{c3000} "
    "bytes_acked:{c90000000} segs_out:{c60000} segs_in:{c3000} data_segs_out:{c60000} "
    "send {r900000000}bps lastrcv:{t}000 pacing_rate {r900000000}bps delivery_rate "
    "{r900000000}bps delivered:{c60000} busy:{c999}ms unacked:{r99} retrans:0/{c3} "
    "rcv_space:14480 rcv_ssthresh:64088 notsent:{r900000} minrtt:0.01 snd_wnd:3988480\n"
)
_CPU_STAT = (
    "usage_usec {c900000}\nuser_usec {c700000}\nsystem_usec {c200000}\nnr_periods {c20}\n"
    "nr_throttled {c3}\nthrottled_usec {c90000}\nnr_bursts 0\nburst_usec 0\n"
)
_CGROUP_FILES = [
    *(f"cpu.stat:{line}" for line in _CPU_STAT.splitlines()),
    *("cpu.max:200000 100000", "memory.current:4{r99999999:08d}", "memory.max:536870912"),
    *(f"memory.events:{line}" for line in ("low 0", "high 0", "max {c3}", "oom 0", "oom_kill 0")),
]
_MEMORY = "MemFree Buffers Cached Active Inactive AnonPages Mapped Slab SReclaimable SUnreclaim"
_PORT_COUNTERS = [f"port_{way}_{what}" for way in ("rcv", "xmit") for what in ("data", "packets")]
_PORT_FILES = [
    *("rate:100 Gb/sec (4X EDR)", "link_layer:InfiniBand", "counters/symbol_error:0"),
    *(f"counters/{name}:{{c90000000}}" for name in _PORT_COUNTERS),
    *("counters/port_xmit_wait:{c90}", "hw_counters/out_of_buffer:0", "hw_counters/lifespan:12"),
]
LOOPS = {
    "/proc/interrupts": _dated(
        _CPU_HEADING
        + each(" 1@:" + 64 * " {c900:10d}" + "  PCI-MSI 5242@-edge  eth0-TxRx-@\n", range(10, 42))
    ),
    "/proc/softirqs": _dated(
        _CPU_HEADING + each("@:" + 64 * " {c900:10d}" + "\n", ["TIMER", "NET_TX", "NET_RX", "RCU"])
    ),
    "/proc/stat": _dated(
        each("cpu@ {c40} 0 {c9} {c99} {c2} 0 {c3} 0 0 0\n", [" ", *range(64)]) + "ctxt {c90000}\n"
    ),
    "/proc/diskstats": _dated(
        each(" 259 0 @" + 2 * " {c900} 0 {c90000} {c400}" + " 0 {c500} {c900} 0 0 0 0\n", _DISKS)
    ),
    "/proc/net/dev": _dated(
        "Inter-|   Receive                    |  Transmit\n"
        " face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs "
        "drop fifo colls carrier compressed\n"
        + each("  @:" + 2 * " {c90000000} {c90000}    0    0    0     0     0     0" + "\n", _NICS)
    ),
    "/proc/net/snmp": _dated(
        f"Tcp: {_TCP}\nTcp: {{c9}} {{c9}} 0 0 {{c9000}} {{c9000}} {{c2}} 0 0\n"
    ),
    "softnet_stat": _dated(each("{t:08x} 00000000 00000000" + 8 * " 00000000" + "\n", 64)),
    "ethtool -S": _dated("NIC statistics:\n" + each("     @: {c90000}\n", _NIC_COUNTERS)),
    "netstat -s": _dated(
        "Tcp:\n    {c9} active connection openings\n    {c90000} segments received\n"
        "    {c90000} segments sent out\n    {c3} segments retransmitted\n"
        "Udp:\n    {c900} packets received\n    0 packet receive errors\n    {c900} packets sent\n"
    ),
    "nstat": _dated("#kernel\n" + each("Tcp@    {c9000:12d}    0.0\n", _TCP.split())),
    "ip -s link": _dated(
        each(
            "2: @: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc mq state UP qlen 1000\n"
            "    RX:  bytes packets errors dropped  missed   mcast\n"
            "    {c90000000} {c90000}      0       0       0       0\n"
            "    TX:  bytes packets errors dropped carrier collsns\n"
            "    {c90000000} {c90000}      0       0       0       0\n",
            _NICS,
        )
    ),
    "ifconfig": _dated(
        each(
            "@: flags=4163<UP,BROADCAST,RUNNING,MULTICAST>  mtu 1500\n"
            "        inet 192.0.2.10  netmask 255.255.255.0  broadcast 192.0.2.255\n"
            "        ether 02:00:00:00:00:01  txqueuelen 1000  (Ethernet)\n"
            "        RX packets {c90000}  bytes {c90000000} ({c2:.1f} GiB)\n"
            "        RX errors 0  dropped {c2}  overruns 0  frame 0\n"
            "        TX packets {c90000}  bytes {c90000000} ({c2:.1f} GiB)\n"
            "        TX errors 0  dropped 0 overruns 0  carrier 0  collisions 0\n\n",
            _NICS,
        )
    ),
    "ss": _dated(_SOCKET_HEADING + each(_SOCKET, range(10, 26))),
    "ss of 200 sockets": _dated(
        _SOCKET_HEADING + each(_SOCKET.replace("373@", "37@"), range(300, 500))
    ),
    "tc -s qdisc": _dated(
        each(
            "qdisc fq_codel 0: dev eth0 parent :@ limit 10240p flows 1024 quantum 1514 target 5ms "
            "interval 100ms memory_limit 32Mb ecn drop_batch 64 \n"
            " Sent {c90000000} bytes {c90000} pkt (dropped {c2}, overlimits 0 requeues {c9}) \n"
            " backlog {r90000}b {r60}p requeues {c9}\n"
            "  maxpacket 68130 drop_overlimit 0 new_flow_count {c90} ecn_mark 0\n"
            "  new_flows_len 0 old_flows_len {r3}\n",
            range(1, 9),
        )
        + "qdisc tbf 8002: dev eth1 root refcnt 2 rate 500Mbit burst 524250b lat 20ms \n"
        " Sent {c90000000} bytes {c90000} pkt (dropped 0, overlimits {c2000} requeues 0) \n"
        " backlog {r900000}b {r9}p requeues 0\n"
    ),
    "cpu.stat": _dated(_CPU_STAT),
    "cgroup files": _dated(
        each(each("/sys/fs/cgroup/#.slice/@\n", _CGROUP_FILES).replace("#", "@"), ["web", "db"])
    ),
    "/proc/meminfo": _dated(
        "MemTotal:       64000000 kB\nMemAvailable:   50{r999999:06d} kB\n"
        + each("@:        1{r999999:06d} kB\n", _MEMORY.split())
        + "SwapTotal:             0 kB\nSwapFree:              0 kB\nDirty:   {r9000:8d} kB\n"
    ),
    "ss -lnt": _dated(
        "State  Recv-Q Send-Q Local Address:Port  Peer Address:Port Process\n"
        + each("LISTEN {r9:-6d} 511          0.0.0.0:@        0.0.0.0:*\n", [22, 80, 80, 443, 8080])
        + "LISTEN 0      4096            [::]:9100         [::]:*\n"
    ),
    "netstat -i": _dated(
        "Kernel Interface table\n"
        "Iface      MTU    RX-OK RX-ERR RX-DRP RX-OVR    TX-OK TX-ERR TX-DRP TX-OVR Flg\n"
        + each("@      1500" + 2 * " {c90000:8d}      0 {c2:6d} 0     " + " BMRU\n", _NICS)
    ),
    "ss -s": _dated(
        "Total: {r900}\nTCP:   {r900} (estab {r500}, closed {r90}, orphaned {r9}, timewait {r90})"
        "\n\nTransport Total     IP        IPv6\n"
        + each("@\t  {r900:-9d} {r900:-9d} 0        \n", ["RAW", "UDP", "TCP", "INET", "FRAG"])
        + "\n"
    ),
    "sockstat": _dated(
        "sockets: used {r900}\nTCP: inuse {r500} orphan {r9} tw {r9000} alloc {r900} mem {r90}\n"
        "UDP: inuse {r9} mem 2\nUDPLITE: inuse 0\nRAW: inuse 0\nFRAG: inuse 0 memory 0\n"
    ),
    "pressure": _dated(
        each(
            "/proc/pressure/@ avg10={r20:.2f} avg60={r20:.2f} avg300={r9:.2f} total={c90000}\n",
            (f"{file}:{who}" for file in ("cpu", "io", "memory") for who in ("some", "full")),
        )
    ),
    "mountstats": _dated(
        "device proc mounted on /proc with fstype proc\n"
        "device nas:/export mounted on /mnt/data with fstype nfs statvers=1.1\n"
        "\topts:\trw,vers=3,rsize=65536,wsize=65536,proto=tcp,mountaddr=192.0.2.1\n\tage:\t{t}\n"
        "\tbytes:\t{c90000000} {c90000000} 0 0 {c90000000} {c90000000} {c9000} {c9000}\n"
        "\tper-op statistics\n"
        + each(
            "\t@: {c900} {c900} 0 {c9000000} {c90000} {c90} {c900} {c999} 0\n", ["READ", "WRITE"]
        )
        + each("\t@: 0 0 0 0 0 0 0 0 0\n", ["NULL", "SETATTR", "LINK", "MKNOD", "RENAME"])
    ),
    "InfiniBand": _dated(
        each(each("/sys/class/infiniband/#/ports/1/@\n", _PORT_FILES).replace("#", "mlx5_@"), 2)
    ),
    "ss -tan": _dated(
        "State Recv-Q Send-Q Local Address:Port Peer Address:Port\n"
        + each("@ {r9} {r900} 10.0.0.1:80 10.0.0.2:3{r9999:04d}\n", 50 * ["ESTAB", "TIME-WAIT"])
    ),
    "ps": _dated(
        "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND\n"
        + each(
            "app 9@ {r90:.1f} 0.1 912344 5{r9999:04d} ? Ssl 10:00 {c2}:{r60:02d} java -Xmx4g\n", 50
        )
    ),
    "conntrack -S": _dated(
        each(
            "cpu=@   \tfound={c9} invalid={c90} insert=0 insert_failed={c3} drop={c3} "
            "early_drop=0 error=0 search_restart={c90}\n",
            64,
        )
    ),
    "/proc/vmstat": _dated(
        each("nr_@ {r900000}\n", ["free_pages", "dirty", "writeback", "mapped", "anon_pages"])
        + each("pg@ {c9000}\n", ["pgin", "pgout", "fault", "majfault", "free", "activate"])
        + each("pgscan_@ {c900}\npgsteal_@ {c900}\n", ["kswapd", "direct"])
        + "pswpin 0\npswpout 0\nallocstall_normal {c3}\ncompact_stall 0\noom_kill 0\n"
    ),
    "numastat": _dated(
        "                           node0           node1\n"
        + each("@      {c9000:15d} {c9000:15d}\n", ["numa_hit", "numa_miss", "numa_foreign"])
        + each("@      {c9000:15d} {c9000:15d}\n", ["interleave_hit", "local_node", "other_node"])
    ),
    "kubectl top": _dated(
        "NAME      CPU(cores)   CPU%   MEMORY(bytes)   MEMORY%\n"
        + each("node-@   {r4000}m        {r99}%    {r16000}Mi          {r99}%\n", range(10, 30))
    ),
    "nvidia-smi": _dated(
        each(
            "|   @  NVIDIA H100 80GB HBM3      On  |   00000000:1@:00.0 Off |              0 |\n"
            "| N/A   5{r9}C    P0   {r700:3d}W /  700W |  7{r9999:04d}MiB /  81559MiB | {r99:3d}%  "
            "Default |\n|                                     |                       | Disabled |"
            "\n+-------------------------------------+------------------------+----------------+\n",
            8,
        )
    ),
    "uptime": _dated(" {clock:s} up 3 days,  2 users,  load average: {r9:.2f}, {r9:.2f}, 1.00\n"),
}


def _in_turn(commands: str, *tools: str) -> Tool:
    """One loop of several tools, under the command line if there is one."""
    typed = f"$ while true; do date '+%F %T'; {commands}; sleep 1; done\n" if commands else ""
    return Tool(DATE + "".join(LOOPS[one].round.removeprefix(DATE) for one in tools), typed)


LOOPS |= {
    "loop without dates": Tool(
        LOOPS["/proc/interrupts"].round.removeprefix(DATE),
        "$ while true; do cat /proc/interrupts; sleep 1; done\n",
    ),
    "loop of /proc": _in_turn(
        "", "/proc/stat", "/proc/meminfo", "/proc/diskstats", "/proc/net/dev", "pressure", "uptime"
    ),
    "loop of network": _in_turn(
        "ethtool -S eth0; netstat -s; ss -s; ss -lnt; cat /proc/net/softnet_stat",
        *("ethtool -S", "netstat -s", "ss -s", "ss -lnt", "softnet_stat"),
    ),
    "loop of a cgroup": _in_turn(
        "cat cpu.stat; grep . /proc/pressure/*; cat /proc/net/sockstat /proc/net/snmp",
        *("cpu.stat", "pressure", "sockstat", "/proc/net/snmp"),
    ),
}
