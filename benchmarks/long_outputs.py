"""Simulated output of every tool that can print for hours, at any size.

A tool is a heading and a round, which is repeated. In a round, a field is replaced by:

    {r40}   a random figure below 40        {c900}  a counter that grows by up to 900
    {p40}   as r40, for a share of 100      {rest}  what the shares before it leave of 100
    {t}     the round's number              {unix}, {clock}, {start}, {day}  its time
"""

import string
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

_START = 1_772_500_000
_ROUNDS_AT_ONCE = 64


class Tool(NamedTuple):
    round: str
    heading: str = ""
    delimiter: str = r"\s+"
    joint: str = ""  # between two rounds
    ending: str = ""  # with the number of rounds at @


def each(line: str, names: Iterable[object] | int) -> str:
    """The line once for each name, which stands at @."""
    names = range(names) if isinstance(names, int) else names
    return "".join(line.replace("@", str(name)) for name in names)


def _times(number: int) -> dict[str, object]:
    now, before = (datetime.fromtimestamp(_START + number - back, UTC) for back in (0, 1))
    clocks = {"clock": f"{now:%T}", "start": f"{before:%T}", "day": f"{now:%F}"}
    numbers = {"t": number, "last": number - 1, "unix": _START + number}
    return {"nmon_day": f"{now:%d-%b-%Y}".upper(), **numbers, **clocks}


def _rounds(template: str) -> Iterator[str]:
    parts = list(string.Formatter().parse(template))
    layout = "".join(
        text.replace("%", "%%") + (f"%{spec or 'd'}" if name else "")
        for text, name, spec, _ in parts
    )
    names = [name for _, name, _, _ in parts if name]
    tops = np.array([int(name[1:]) if name[1:].isdecimal() else 0 for name in names])
    grows, shares = (np.array([name[0] == kind for name in names]) & (tops > 0) for kind in "cp")
    rests = np.flatnonzero([name == "rest" for name in names])
    timed = [
        (place, name) for place, name in enumerate(names) if not tops[place] and name != "rest"
    ]
    random, totals, number = np.random.default_rng(1), np.zeros(len(names)), 0
    while True:
        for row in random.random((_ROUNDS_AT_ONCE, len(names))) * tops:
            totals += row
            row[rests] = 100 - np.diff((row * shares).cumsum()[rests], prepend=0)
            values, number = np.where(grows, totals, row).tolist(), number + 1
            times = _times(number) if timed else {}
            for place, name in timed:
                values[place] = times[name]
            yield layout % tuple(values)


def write(tool: Tool, path: Path, size: int) -> None:
    with path.open("w") as file:
        size -= file.write(tool.heading)
        for number, text in enumerate(_rounds(tool.round), 1):
            if (size := size - file.write(tool.joint * (number > 1) + text)) <= 0:
                file.write(tool.ending.replace("@", str(number)))
                return


def _dated(body: str) -> Tool:
    return Tool("{day:s} {clock:s}\n" + body)


def _fields(names: str, figure: str) -> str:
    return each(f', "@": {figure}', names.split())


def _sysstat_json(stamp: str, **lists: Iterable[str]) -> Tool:
    rows = {
        name: ",\n".join(6 * "\t" + "{{" + row + "}}" for row in own) for name, own in lists.items()
    }
    body = (
        f',\n\t\t\t\t\t"{name.replace("_", "-")}": [\n{own}\n\t\t\t\t\t]'
        for name, own in rows.items()
    )
    return Tool(
        '\t\t\t\t{{\n\t\t\t\t\t"timestamp": ' + stamp + "".join(body) + "\n\t\t\t\t}}",
        '{"sysstat": {\n\t"hosts": [\n\t\t{\n\t\t\t"nodename": "lab",\n'
        '\t\t\t"number-of-cpus": 64,\n\t\t\t"date": "2026-03-03",\n\t\t\t"statistics": [\n',
        ",",
        ",\n",
        "\n\t\t\t]\n\t\t}\n\t]\n}}\n",
    )


_BANNER = "Linux 6.8.0 (lab) \t2026-03-03 \t_x86_64_\t(64 CPU)\n"
_CPUS, _DISKS, _NICS = ["all", *range(64)], [f"nvme{n}n1" for n in range(12)], ["eth0", "eth1"]
_SHARES = "{p40:8.2f}    0.00{p15:8.2f}{p2:8.2f}    0.00"
_CPU_HEADING = each("   CPU@", 64) + "\n"
_NIC_COUNTERS = ["rx_packets", "tx_packets", "rx_bytes", "tx_bytes"]
_NIC_COUNTERS += [
    f"{w}x{n}_{what}" for w in "rt" for n in range(64) for what in ("packets", "bytes")
]
_TCP = "ActiveOpens PassiveOpens AttemptFails EstabResets InSegs OutSegs RetransSegs InErrs OutRsts"
_JSON_CPUS = [
    f'"cpu": "{cpu}"'
    + _fields("usr sys", "{p30:.2f}")
    + _fields("iowait soft", "{p5:.2f}")
    + _fields("nice irq steal guest gnice", "0.00")
    + _fields("idle", "{rest:.2f}")
    for cpu in _CPUS
]
_CPU_STAT = (
    "usage_usec {c900000}\nuser_usec {c700000}\nsystem_usec {c200000}\nnr_periods {c20}\n"
    "nr_throttled {c3}\nthrottled_usec {c90000}\nnr_bursts 0\nburst_usec 0\n"
)
_CGROUP_FILES = [
    *(f"cpu.stat:{line}" for line in _CPU_STAT.splitlines()),
    *("cpu.max:200000 100000", "memory.current:4{r99999999:08d}", "memory.max:536870912"),
    *(f"memory.events:{line}" for line in ("low 0", "high 0", "max {c3}", "oom 0", "oom_kill 0")),
]
_LINUX = {
    "vmstat": Tool(
        "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n"
        " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"
        + 21
        * "{r9:2d}  0      0 8{r9999:06d}  41200 9{r999:05d}    0    0 {r900:5d} {r9000:5d} "
        "{r9000:4d} {r9000:4d} {p40:2.0f} {p20:2.0f} {rest:2.0f}  0  0\n"
    ),
    "mpstat": Tool(
        "\n{start:s} CPU %usr %nice %sys %iowait %irq %soft %steal %guest %gnice %idle\n"
        + each("{clock:s}    @" + _SHARES + "{p5:8.2f}" + 3 * "    0.00" + "{rest:8.2f}\n", _CPUS),
        _BANNER,
    ),
    "sar": Tool(
        "\n{start:s} CPU %user %nice %system %iowait %steal %idle\n"
        + each("{clock:s}    @" + _SHARES + "{rest:8.2f}\n", _CPUS)
        + "\n{start:s} IFACE rxpck/s txpck/s rxkB/s txkB/s rxcmp/s txcmp/s rxmcst/s %ifutil\n"
        + each("{clock:s} @" + 4 * "{r90000:10.2f}" + 4 * "      0.00" + "\n", _NICS),
        _BANNER,
    ),
    "sadf -d": Tool(
        each("lab;1;{day:s} {clock:s} UTC;@;{p40:.2f};0.00;{p9:.2f};0.00;0.00;{rest:.2f}\n", 64),
        "# hostname;interval;timestamp;CPU;%user;%nice;%system;%iowait;%steal;%idle\n",
        ";",
    ),
    "iostat": Tool(
        "\n{day:s} {clock:s}\navg-cpu:  %user   %nice %system %iowait  %steal   %idle\n"
        + f"        {_SHARES}{{rest:8.2f}}\n\n"
        + "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\n"
        + each("@" + 2 * "{r900:9.2f}{r90000:10.2f}{r3:7.2f}" + "{r2:7.2f}{r60:7.2f}\n", _DISKS),
        _BANNER,
    ),
    "pidstat": Tool(
        "\n{start:s} UID TGID TID %usr %system %guest %wait %CPU CPU Command\n"
        "{clock:s}  1000   900     -  300.00   50.00    0.00    0.00  350.00     3  java\n"
        + each(
            "{clock:s}  1000     -   9@{r30:8.2f}{r9:8.2f}    0.00{r2:8.2f}{r40:8.2f}{r64:6d}"
            "  |__worker-@\n",
            range(100, 300),
        ),
        _BANNER,
    ),
    "top": Tool(
        "top - {clock:s} up 3 days,  1 user,  load average: {r9:.2f}, 1.00, 1.00\n"
        "Tasks: 200 total,   2 running, 198 sleeping,   0 stopped,   0 zombie\n"
        "%Cpu(s): {p40:4.1f} us, {p9:4.1f} sy,  0.0 ni, {rest:4.1f} id,  0.0 wa,  0.0 hi,"
        "  0.0 si,  0.0 st\n"
        "MiB Mem :  64000.0 total,  3{r9000:06.1f} free,  10000.0 used,  20000.0 buff/cache\n"
        "MiB Swap:      0.0 total,      0.0 free,      0.0 used.  50000.0 avail Mem\n\n"
        "    PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND\n"
        + each(
            "   9@ app       20   0  912344  5{r9999:04d}  12000 S {r30:5.1f}   0.1"
            "   {c2:d}:{r60:05.2f} worker\n",
            range(100, 300),
        )
        + "\n"
    ),
    "nmon": Tool(
        "ZZZZ,T{t:04d},{clock:s},{nmon_day:s}\n"
        + each(
            "CPU@,T{t:04d},{p40:.1f},{p9:.1f},0.0,{rest:.1f},0.0\n",
            [*(f"{n:03}" for n in range(1, 65)), "_ALL"],
        )
        + "NET,T{t:04d},{r90000:.1f},{r90000:.1f}\n",
        "AAA,progname,nmon\nAAA,host,lab\nAAA,OS,Linux,6.8.0,#1,x86_64\nAAA,interval,1\n"
        + each("CPU@,CPU lab,User%,Sys%,Wait%,Idle%,Steal%\n", (f"{n:03}" for n in range(1, 65)))
        + "CPU_ALL,CPU Total lab,User%,Sys%,Wait%,Idle%,Steal%,Busy,CPUs\n"
        "NET,Network I/O lab,eth0-read-KB/s,eth0-write-KB/s\n",
        ",",
    ),
    "dstat": Tool(
        "{p40:3.0f} {p9:3.0f} {rest:3.0f}   0   0|{r900:4d}k {r900:4d}k|{r90:4d}M {r90:4d}M|"
        "{r9000:4d}  {r9000:4d} \n",
        "--total-cpu-usage-- -dsk/total- -net/total- ---system--\n"
        "usr sys idl wai stl| read  writ| recv  send| int   csw \n",
    ),
    "free": Tool(
        "          total        used        free      shared  buff/cache   available\n"
        "Mem:   64000000    10{r999999:06d}    30{r999999:06d}   1000  20000000  50{r999999:06d}\n"
        "Swap:         0           0           0\n\n"
    ),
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
    "ss": _dated(
        "State Recv-Q Send-Q  Local Address:Port  Peer Address:PortProcess\n"
        + each(
            "ESTAB 0      {r900000:-7d}     10.0.0.1:373@    10.0.0.2:5201\n"
            "\t skmem:(r0,rb131072,t{r90000},tb2036736,f{r4000},w{r900000},o0,bl0,d0) cubic "
            "wscale:10,10 rto:204 rtt:{r4:.3f}/{r1:.3f} mss:1448 pmtu:1500 rcvmss:536 advmss:1448 "
            "cwnd:1{r99:02d} ssthresh:{r300} bytes_sent:{c90000000} bytes_retrans:{c3000} "
            "bytes_acked:{c90000000} segs_out:{c60000} segs_in:{c3000} data_segs_out:{c60000} "
            "send {r900000000}bps lastrcv:{t}000 pacing_rate {r900000000}bps delivery_rate "
            "{r900000000}bps delivered:{c60000} busy:{c999}ms unacked:{r99} retrans:0/{c3} "
            "rcv_space:14480 rcv_ssthresh:64088 notsent:{r900000} minrtt:0.01 snd_wnd:3988480\n",
            range(10, 26),
        )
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
    "mpstat JSON": _sysstat_json('"{clock:s}"', cpu_load=_JSON_CPUS),
    "sadf -j": _sysstat_json(
        '{{"date": "{day:s}", "time": "{clock:s}", "utc": 1, "interval": 1}}',
        cpu_load=_JSON_CPUS[:9],
        disk=(
            f'"disk-device": "{disk}"'
            + _fields("tps rd_sec wr_sec rkB wkB", "{r90000:.2f}")
            + _fields("areq-sz aqu-sz await util-percent", "{r9:.2f}")
            for disk in _DISKS[:4]
        ),
    ),
    "docker stats": Tool(
        "CONTAINER ID   NAME   CPU %   MEM USAGE / LIMIT   MEM %   NET I/O   BLOCK I/O   PIDS\n"
        + each(
            "3fa9c0ffee1@   web@   {r90:.2f}%   {r900:.1f}MiB / 2GiB   9%   0B / 0B  0B / 0B  9\n",
            8,
        )
    ),
    "nfsiostat": Tool(
        "\nnas:/data mounted on /mnt/data:\n\n   ops/s   rpc bklog\n {r900:10.3f}   0.000\n\n"
        + each(
            "@:  ops/s  kB/s  kB/op  retrans  avg RTT (ms)  avg exe (ms)  avg queue (ms)  errors\n"
            "{r900:16.3f}{r90000:16.3f}{r64:16.3f}   0 (0.0%){r2:16.3f}{r3:16.3f}{r1:16.3f}"
            "   0 (0.0%)\n",
            ["read", "write"],
        )
    ),
}
_UNIX = {
    "Solaris mpstat": Tool(
        "CPU minf mjf xcal  intr ithr  csw icsw migr smtx  srw syscl  usr sys  wt idl\n"
        + each(" @" + 11 * " {r900:4d}" + " {p40:4.0f} {p20:3.0f}   0 {rest:3.0f}\n", 64)
    ),
    "AIX mpstat": Tool(
        "cpu  min  maj  mpc  int   cs  ics   rq  mig lpa sysc us sy wa id   pc\n"
        + each(
            " @" + 8 * " {r900:4d}" + " 100 900 {p40:2.0f} {p20:2.0f}  0 {rest:2.0f} 0.25\n", 64
        ),
        "$ mpstat 1\nSystem configuration: lcpu=64 mode=Capped\n",
    ),
    "kstat": Tool(
        each("link:0:net0:@\t{c9000000}\n", ["ipackets64", "obytes64", "opackets64", "rbytes64"])
        + "link:0:net0:snaptime\t{t}.000000001\n\n"
    ),
}
_EVENTS = ["cycles", "instructions", "cycles:k", "dTLB-load-misses"]
_PERF = [f"CPU{cpu},{{r3000000000}},,{event}" for event in _EVENTS for cpu in range(64)]
_PCM_CORE = ["EXEC", "IPC", "FREQ", "AFREQ", "L3MISS", "L2MISS", "C0res%", "TEMP", "INST", "ACYC"]
_PCM_FIGURES = 4 * ",{r2:.2f}" + 2 * ",{r9:.2f}" + ",{r99:.2f},45" + 2 * ",{r3000:.2f}"
_CHANNELS = [f"Ch{n}{way}" for n in range(8) for way in ("Read", "Write")]
_FUNCTIONS = "main;serve;handle_@;parse_{r30};decode_{r40};tcp_sendmsg;copy_{r20}"
_COUNTERS = {
    "perf stat CSV": Tool(each("{t:6d}.001000000,@,100{r9999:07d},100.00,,\n", _PERF), "", ","),
    "perf stat": Tool(
        each(
            "{t:6d}.001000000 @     #  {r3:.2f}  insn per cycle  ({r99:.2f}%)\n",
            (row.replace(",", "      ") for row in _PERF),
        ),
        "#           time CPU                    counts unit events\n",
    ),
    "perf stat JSON": Tool(
        each(
            '{{"interval" : {t}.001000000, @, "event-runtime" : 100{r9999:07d}, '
            '"pcnt-running" : 100.00, "metric-value" : "{r3:.6f}", "metric-unit" : "GHz"}}\n',
            (
                f'"cpu" : "{cpu}", "counter-value" : "{{r3000000000}}.000000", "unit" : "", '
                f'"event" : "{event}"'
                for event in _EVENTS
                for cpu in range(64)
            ),
        ),
        delimiter=",",
    ),
    "perf stat metrics": Tool(
        each("{t:6d}.001000000 S0-D0-C@  2 {p30:9.1f}% {p9:9.1f}% {p20:9.1f}% {rest:9.1f}%\n", 32),
        "#   time core  cpus    retiring    bad speculation    frontend bound    backend bound\n",
    ),
    "toplev": Tool(
        each(
            "{t}.001000000,@,{r40:.1f},% Slots,,,0.0,25.0,,\n",
            (f"C{n},{node}" for n in range(32) for node in ("Frontend_Bound", "Backend_Bound")),
        ),
        "Timestamp,CPUs,Area,Value,Unit,Description,Sample,Stddev,Multiplex,Bottleneck,Idle\n",
        ",",
    ),
    "pcm CSV": Tool(
        "{day:s},{clock:s}.000" + 65 * _PCM_FIGURES + "\n",
        "System,System" + 10 * ",System" + each(10 * ",Core@ (Socket 0)", 64) + "\n"
        "Date,Time" + 65 * each(",@", _PCM_CORE) + "\n",
        ",",
    ),
    "pcm": Tool(
        " Core (SKT) | UTIL | IPC  | CFREQ | L3MISS | L2MISS | L3HIT | L2HIT | TEMP\n\n"
        + each(
            "  @   0   {r1:.2f}   1.{r99:02d}   3.00  {r900:4d} K  {r90:4d} M   0.33   0.20   40\n",
            64,
        )
        + "\n"
    ),
    "pcm-memory CSV": Tool(
        "{day:s},{clock:s}.000" + 32 * ",{r9000:8.2f}" + "\n",
        "," + each(16 * ",SKT@", 2) + "\nDate,Time" + 2 * each(",@", _CHANNELS) + "\n",
        ",",
    ),
    "pcm-memory": Tool(
        "|--   Socket  0   --||--   Socket  1   --|\n"
        + each(
            2 * "|-- Mem Ch  @: Reads (MB/s): {r9000:8.2f} --|"
            + "\n"
            + 2 * "|--            Writes(MB/s): {r9000:8.2f} --|"
            + "\n",
            8,
        )
    ),
    "pcm-numa": Tool(
        "Time elapsed: 1000 ms\n"
        "Core | IPC  | Instructions | Cycles  |  Local DRAM accesses | Remote DRAM Accesses\n"
        + each("  @   0.50   {r2000:4d} M   {r3000:4d} M   {r9000:4d} K   {r900:4d} K\n", 64)
    ),
    "pcm-pcie": Tool(
        "Skt,PCIRdCur,RFO,CRd,DRd,ItoM,PRd,WiL\n" + each("@" + 7 * ",{r9000000}" + "\n", 2),
        "Update every 1 seconds\n",
        ",",
    ),
    "pcm-iio CSV": Tool(
        "Socket,Root Port,Name,Part,IB write,IB read,OB read,OB write\n"
        + each("Socket0,,IIO Stack 2 - PCIe1,Part@" + 4 * ",{r900000000}" + "\n", 8),
        delimiter=",",
    ),
    "turbostat": Tool(
        "Core\tCPU\tAvg_MHz\tBusy%\tBzy_MHz\tTSC_MHz\tIPC\tIRQ\tC1%\tC6%\n"
        + each(
            "@\t@\t{r2000}\t{r70:.2f}\t3{r99:03d}\t2000\t{r2:.2f}\t{r9000}\t{r9:.2f}\t{r20:.2f}\n",
            ["-", *range(64)],
        )
    ),
    "PerfSpect": Tool(
        each("{unix},0,@,,{r3:.4f},{r99:.4f},{r3:.4f},{r9:.4f}\n", 64),
        "TS,SKT,CPU,CID,CPU operating frequency (in GHz),CPU utilization %,CPI,"
        "giga_instructions_per_sec\n",
        ",",
    ),
    "AMD uProf": Tool(
        ",".join(8 * ["{r40:.2f}"]) + "\n",
        "AMDuProfPcm Report\nPackage-0,,,,Package-1,,,\n"
        + ",".join(2 * [each("Mem Ch-@ RdBw (GB/s),Mem Ch-@ WrBw (GB/s),", "AB")[:-1]])
        + "\n",
        ",",
    ),
    "folded stacks": Tool(each(f"server;{_FUNCTIONS} 1{{r99}}\n", 50)),
    "perf script": Tool(
        each(
            "server  900/9@ [00{r9}] {t}.{r999999:06d}:   250000 cycles:\n"
            "\tffffffff81a0{r9999:04d} copy_{r20}+0x1{r9} ([kernel.kallsyms])\n"
            "\tffffffff81b01234 tcp_sendmsg+0x2c ([kernel.kallsyms])\n"
            "\t    55d0c0a1{r99:04d} handle_@+0x40 (/usr/bin/server)\n"
            "\t    55d0c0a01000 serve+0x91 (/usr/bin/server)\n"
            "\t    55d0c0a00100 main+0x20 (/usr/bin/server)\n\n",
            range(10, 50),
        )
    ),
}
_GPUS = {
    "nvidia-smi dmon": Tool(
        "# gpu    pwr  gtemp  mtemp     sm    mem    enc    dec   mclk   pclk\n"
        "# Idx      W      C      C      %      %      %      %    MHz    MHz\n"
        + 5
        * each("    @ {r700:6d} {r80:6d}      - {r99:6d} {r60:6d}      0      0   2619   1980\n", 8)
    ),
    "nvidia-smi CSV": Tool(
        each("{day:s} {clock:s}.00@, @, {r99} %, {r60} %, {r80000} MiB, {r700:.2f} W\n", 8),
        "timestamp, index, utilization.gpu [%], utilization.memory [%], memory.used [MiB], "
        "power.draw [W]\n",
        ",",
    ),
    "dcgmi dmon": Tool(
        each("GPU @     {r1:.3f}   {r1:.3f}   {r1:.3f}   {r900000000}   {r900000000}\n", 8),
        "#Entity   GRACT   SMACT   DRAMA   PCITX   PCIRX\nID\n",
    ),
}
_PROGRAMS = {
    "JVM GC log": Tool(
        "[{t}.100s][info][gc,start    ] GC({t}) Pause Young (Normal) (G1 Evacuation Pause)\n"
        "[{t}.150s][info][gc,phases   ] GC({t})   Evacuate Collection Set: {r40:.1f}ms\n"
        "[{t}.150s][info][gc,heap     ] GC({t}) Eden regions: {r900}->0({r900})\n"
        "[{t}.150s][info][gc          ] GC({t}) Pause Young (Normal) (G1 Evacuation Pause) "
        "1{r900:03d}M->{r900}M(4096M) {r50:.3f}ms\n",
        "[0.010s][info][gc] Using G1\n",
    ),
    "Go gctrace": Tool(
        "gc {t} @{t}.100s 2%: {r1:.3f}+{r9:.1f}+{r1:.3f} ms clock, {r1:.2f}+{r9:.1f}/{r9:.1f}/"
        "{r9:.1f}+{r1:.3f} ms cpu, {r99}->{r99}->{r50} MB, 99 MB goal, 0 MB stacks, 8 P\n"
    ),
    "jstat": Tool(
        "{t:13d}.0   0.00 {r99:6.2f} {r99:6.2f} {r60:6.2f}  97.10  91.00 {c3:6d} {t:6d}.000"
        "     0    0.000 {t:6d}.000\n",
        "Timestamp         S0     S1     E      O      M     CCS    YGC     YGCT    FGC    FGCT"
        "     GCT\n",
    ),
}
_IPERF_SUM = (
    '"start":\t{last}.000177,\n"end":\t{t}.000177,\n"seconds":\t1.0000{r999999999999:012d},\n'
    '"bytes":\t11{r999999:06d},\n"bits_per_second":\t9{r9999999:07d}.{r999999999:09d},\n'
    '"retransmits":\t{r3},\n"omitted":\tfalse,\n"sender":\ttrue'
)
_IPERF_STREAM = '"socket":\t@,\n"snd_cwnd":\t{r3000000},\n"rtt":\t{r900},\n' + _IPERF_SUM
_IPERF_INTERVAL = (
    '{{\n"streams":\t['
    + each("{{\n" + _IPERF_STREAM + "\n}}, ", [5, 7])[:-2]
    + '],\n"sum":\t{{\n'
    + _IPERF_SUM
    + "\n}}\n}}"
)
_IPERF_START = '{"connected": [{"socket": 5}, {"socket": 7}], "test_start": {"protocol": "TCP"}}'
_LOADS = {
    "JMeter samples": Tool(
        50 * "{unix}{r999:03d},{r90},GET /item,200,OK,Users 1-{r50},text,true,,{r9000},120,50,50\n",
        "timeStamp,elapsed,label,responseCode,responseMessage,threadName,dataType,success,"
        "failureMessage,bytes,sentBytes,grpThreads,allThreads\n",
        ",",
    ),
    "vegeta CSV": Tool(
        50 * "{unix}{r999999999:09d},200,{r90000000},0,{r9000},,,,{t},GET,http://lab/,\n", "", ","
    ),
    "vegeta JSON": Tool(
        50 * '{{"attack":"","seq":{t},"code":200,"timestamp":"{day:s}T{clock:s}.{r999999:06d}Z",'
        '"latency":{r90000000},"bytes_out":0,"bytes_in":{r9000},"error":"","body":null}}\n',
        delimiter=",",
    ),
    "Gatling log": Tool(
        50 * "REQUEST\t\titem\t{unix}{r400:03d}\t{unix}5{r99:02d}\tOK\t \n",
        "RUN\tShop\tshop\t1772500000000\t \t3.9.5\n",
        "\t",
    ),
    "iperf3": Tool(
        each(
            "[ @] {last}.00-{t}.00 sec  1{r99:02d} MBytes  9{r99:02d} Mbits/sec  0  3.1 MBytes\n",
            [5, 7],
        )
        + "[SUM] {last}.00-{t}.00 sec  2{r99:02d} MBytes  1.{r99:02d} Gbits/sec  0\n- - - - - -\n",
        "Connecting to host lab, port 5201\n[ ID] Interval  Transfer  Bitrate  Retr  Cwnd\n",
    ),
    "iperf3 JSON": Tool(
        _IPERF_INTERVAL.replace("\n", "\n\t\t\t\t"),
        '{\n\t"start":\t' + _IPERF_START + ',\n\t"intervals":\t[',
        joint=", ",
        ending='],\n"end": {"sum_received": {"end": @, "bytes": 1, "bits_per_second": 95e6}}\n}\n',
    ),
    "iperf3 JSON stream": Tool(
        '{{"event":"interval","data":' + "".join(_IPERF_INTERVAL.split()) + "}}\n",
        '{"event":"start","data":' + _IPERF_START + "}\n",
        ",",
    ),
    "iperf 2": Tool(
        each("[  @] {last}.0000-{t}.0000 sec  1{r99:02d} MBytes   9{r99:02d} Mbits/sec\n", [1, 2])
        + "[SUM] {last}.0000-{t}.0000 sec  2{r99:02d} MBytes  1.{r99:02d} Gbits/sec\n",
        "Client connecting to lab, TCP port 5001\n"
        + each("[  @] local 10.0.0.1 port 3726@ connected with 10.0.0.2 port 5001\n", [1, 2])
        + "[ ID] Interval       Transfer     Bandwidth\n",
        ending="[SUM] 0.0000-@.0000 sec  900 GBytes  1.50 Gbits/sec\n",
    ),
    "iperf 2 CSV": Tool(
        each(
            "20260303{t:06d},10.0.0.1,5223@,10.0.0.2,5001,@,{last}.0-{t}.0,"
            "11{r999999:06d},9{r9999999:07d}\n",
            [1, 2],
        ),
        delimiter=",",
    ),
}
TOOLS = _LINUX | _UNIX | _COUNTERS | _GPUS | _PROGRAMS | _LOADS
