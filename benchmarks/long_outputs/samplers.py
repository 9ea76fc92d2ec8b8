"""Tools that print again and again by themselves."""

import re
from collections.abc import Iterable

from .writing import Tool, each, through_ts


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
_JSON_CPUS = [
    f'"cpu": "{cpu}"'
    + _fields("usr sys", "{p30:.2f}")
    + _fields("iowait soft", "{p5:.2f}")
    + _fields("nice irq steal guest gnice", "0.00")
    + _fields("idle", "{rest:.2f}")
    for cpu in _CPUS
]
_SADF_SHARES = ["%user\t{p40:.2f}", "%system\t{p9:.2f}", "%iowait\t0.00", "%idle\t{rest:.2f}"]
_ATOP_TICKS = "{p9} {p40} 0 {rest} 0 0 0 0 0 2596 100 0 0"
_ATOP_ROWS = [
    ("CPU", f"100 16 {_ATOP_TICKS}"),
    *(("cpu", f"100 {cpu} {_ATOP_TICKS}") for cpu in range(16)),
    ("CPL", "16 {r9:.2f} 1.17 0.86 {r90000} {r90000}"),
    *(("DSK", f"{disk} {{r900}}" + 2 * " {r900} {r90000}" + " 0 0 0 1.92") for disk in _DISKS[:4]),
    *(("NET", nic + 2 * " {r9000} {r9000000}" + " 10000 1") for nic in _NICS),
    *(
        ("PRC", f"9{task} (worker) S 100 {{r30}} {{r9}} 0 120 0 0 {{r16}} 0 900 n")
        for task in range(10, 50)
    ),
]
SAMPLERS = {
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
    "sadf -p": Tool(
        each(each("lab\t1\t{day:s} {clock:s} UTC\tcpu#\t@\n", _SADF_SHARES).replace("#", "@"), 16),
        delimiter="\t",
    ),
    "atop": Tool(
        "".join(
            f"{label} lab {{unix}} 2026/03/03 {{clock:s}} 1 {row}\n" for label, row in _ATOP_ROWS
        )
        + "SEP\n"
    ),
    "collectl": Tool(
        "{clock:s} {r99:4d} {r20:3d} {r90000:5d} {r90000:6d}  21G {r900:3d}M   1G {r900:3d}M 167M "
        "184M" + 8 * " {r9000:6d}" + "\n",
        "#         <--------CPU--------><-----------Memory-----------><----------Disks----------->"
        "<----------Network---------->\n#Time     cpu sys inter  ctxsw Free Buff Cach Inac Slab  "
        "Map KBRead  Reads KBWrit Writes   KBIn  PktIn  KBOut  PktOut\n",
    ),
    "pmrep": Tool(
        "{day:s} {clock:s}" + 16 * ",{r400:.3f},{r100:.3f},5{r99:06.3f}" + ",{r9000000:.3f}\n",
        "Time"
        + each(each(',"kernel.percpu.cpu.@-cpu#"', ["user", "sys", "idle"]).replace("#", "@"), 16)
        + ',"network.interface.in.bytes-eth0"\n',
        ",",
    ),
    "BusyBox top": Tool(
        "Mem: 11{r9999:04d}K used, 1{r9999:04d}K free, 412K shrd, 4122K buff, 21223K cached\n"
        "CPU: {p20:3.0f}% usr {p20:3.0f}% sys   0% nic {rest:3.0f}% idle   0% io   0% irq   0% sirq"
        "\nLoad average: {r2:.2f} 1.12 0.61 3/81 {c3}\n"
        "  PID  PPID USER     STAT   VSZ %VSZ %CPU COMMAND\n"
        + each("  9@     1 root     S     {r9000:4d}   1% {r20:3d}% /usr/sbin/dnsmasq\n", 30)
    ),
    "iotop": Tool(
        "Total DISK READ: {r900:12.2f} K/s | Total DISK WRITE: {r900:12.2f} K/s\n"
        "    TID  PRIO  USER     DISK READ  DISK WRITE  SWAPIN      IO    COMMAND\n"
        + each(
            "    9@ be/4 postgres {r900:7.2f} K/s {r900:7.2f} K/s  0.00 % {r99:5.2f} % postgres\n",
            range(10, 30),
        )
    ),
    "ethtool_stats.pl": Tool(
        "\nShow adapter(s) (eth2) statistics (ONLY that changed!)\n"
        + each(
            "Ethtool(eth2    ) stat: {r999:12d} ( {r999:14d}) <= @ /sec\n",
            (f"rx{ring}_{what}" for ring in ["", *range(16)] for what in ("bytes", "packets")),
        )
    ),
    "lparstat": Tool(
        " {p40:4.1f} {p20:5.1f}    0.0 {rest:6.1f} {r2:5.2f} {r99:5.1f} {r99:6.1f} {r9000:5d} "
        "{r9:5d}\n",
        "System configuration: type=Shared mode=Capped smt=4 lcpu=16 mem=8192MB ent=2.00\n\n"
        "%user  %sys  %wait  %idle physc %entc  lbusy  vcsw phint\n",
    ),
    "nicstat": Tool(
        "    Time      Int   rKB/s   wKB/s   rPk/s   wPk/s    rAvs    wAvs %Util    Sat\n"
        + each("{clock:s}     @" + 6 * " {r9000:7.1f}" + " {r60:5.2f}   0.00\n", _NICS)
    ),
    "dlstat": Tool(
        each("           net0    rx      @  {r900:6.2f}K  {r900:6.2f}M\n", 8),
        "$ dlstat show-phys -r -i 1\n           LINK  TYPE  INDEX    IPKTS   RBYTES\n",
    ),
    "intrstat": Tool(
        "\n      device |"
        + each("      cpu@ %tim", 4)
        + "\n-------------+------------------------------------------------------------\n"
        + each("     ixgbe#@ |" + 4 * " {r9000:9d} {r20:4.1f}" + "\n", 4)
    ),
    "cpustat": Tool(
        each("{t:3d}.00{r9} @  tick {r3000000000:10d} {r3000000000:10d}\n", 64),
        "$ cpustat -c pic0=Cycle_cnt,pic1=Instr_cnt,sys 1\n   time cpu event      pic0      pic1\n",
    ),
    "busstat": Tool(
        each("{t:-4d} dram@  mem_reads      {r900000:-9d} mem_writes     {r900000}\n", 4),
        "time dev    event0         pic0      event1         pic1\n",
    ),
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

SAMPLERS |= {f"{name} | ts": through_ts(SAMPLERS[name]) for name in ("mpstat", "pidstat")}
SAMPLERS["mpstat in colour"] = Tool(
    re.sub(r"\{[pr][^}]*\}", "\x1b[34;22m\\g<0>\x1b[0m", SAMPLERS["mpstat"].round), _BANNER
)
