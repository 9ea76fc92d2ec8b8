"""What is known of common commands: how long they take, and how their output begins."""

import re
from dataclasses import dataclass

from narrows.parsers.transcript.shell import Command


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


SILENT = _names("sleep cd export set unset clear wait true : mkdir rm touch")
_INSTANT = (SILENT - {"sleep", "wait"}) | _names(
    "date cat grep egrep zgrep head tail awk sed echo printf ls hostname uname uptime nproc free "
    "ethtool ip tc ss netstat nstat ifconfig sysctl lspci lscpu dmidecode numactl numastat lsblk "
    "kstat kstat2 dladm psrinfo prtdiag prtconf entstat lsattr lsdev smtctl oslevel no ps "
    "schedo bindintcpu ndd mdb"
)
# These take INTERVAL COUNT, and without them print once.
_SAMPLERS = _names(
    "mpstat sar iostat vmstat pidstat lparstat intrstat cpustat busstat dlstat kstat nicstat"
)
_OTHERS = _names(
    "perf pcm pcm.x pcm-memory pcm-iio pcm-pcie pcm-numa pcm-memory.x pcm-iio.x pcm-pcie.x "
    "pcm-numa.x AMDuProfPcm likwid-perfctr turbostat sadf nmon lockstat topas amd64cpi-kernel "
    "amd64htcpu uperf iperf iperf3 iperf2 netperf sockperf NPtcp fio wrk wrk2 stream top"
)
KNOWN = SILENT | _INSTANT | _SAMPLERS | _OTHERS
_SLEEP = re.compile(r"(\d{1,9}(?:\.\d+)?|\.\d+)([smh]?)")


def seconds_taken(command: Command) -> float | None:
    """None if it is not known."""
    words = command.words
    if command.background:
        return 0.0
    if "sleep" in words[:-1]:  # alone, or as the thing that perf or lockstat watches
        found = _SLEEP.fullmatch(words[words.index("sleep") + 1])
        return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1) if found else None
    if command.name in _SAMPLERS and "-f" not in words:
        numbers = re.search(r"(?<!-P)(?: (\d{1,6}))(?: (\d{1,6}))?$", " ".join(words))
        if not numbers:
            return 0.0
        # Whether the first report comes at once differs by tool and system, except for these.
        certain = command.name == "sar" or (command.name == "mpstat" and "-P" in words)
        return float(numbers[1]) * int(numbers[2]) if numbers[2] and certain else None
    return 0.0 if command.name in _INSTANT else None


@dataclass(frozen=True)
class Opening:
    command: str  # a pattern for the command's words
    first_line: str
    snapshot: bool = False  # it prints at once, and seeing the line again means a second run
    telling: bool = True  # the line alone shows that this tool's output starts here


OPENINGS = (
    Opening(r"ethtool .*(-S|--statistics) ", r"NIC statistics:", True),
    Opening(r"ethtool .*(-i|--driver) ", r"driver: \S+\s*$", True),
    Opening(r"ethtool .*(-l|--show-channels) ", r"Channel parameters for ", True),
    Opening(r"ethtool .*(-g|--show-ring) ", r"Ring parameters for ", True),
    Opening(r"ethtool .*(-c|--show-coalesce) ", r"Coalesce parameters for ", True),
    Opening(r"ethtool .*(-a|--show-pause) ", r"Pause parameters for ", True),
    Opening(r"ethtool .*(-k|--show-\w+) ", r"(?:Features|Offload parameters) for ", True),
    Opening(r"ethtool .*(-x|--show-rxfh\S*) ", r"RX flow hash indirection table for ", True),
    Opening(r"ethtool .*rx-flow-hash", r"\w+ over IPV[46] flows use these fields"),
    Opening(r"ethtool \S+$", r"Settings for \S+:", True),
    Opening(r"/proc/(interrupts|softirqs)", r"CPU\d+(?:\s+CPU\d+)*\s*$", True),
    Opening(r"/proc/net/dev", r"Inter-\|\s+Receive", True),
    Opening(r"/proc/net/snmp", r"Ip: Forwarding ", True),
    Opening(r"/proc/net/netstat", r"TcpExt: Syncookies", True),
    Opening(r"softnet_stat", r"[0-9a-f]{8}(?: [0-9a-f]{8}){8,}\s*$"),
    Opening(r"/proc/stat", r"cpu +\d+ \d+ \d+ \d+ ", True),
    Opening(r"/proc/net/bonding", r"Ethernet Channel Bonding Driver", True),
    Opening(r"cpu\.stat", r"(?:usage_usec|nr_periods) \d+"),
    Opening(r"^(mpstat|sar|iostat|pidstat)", r"Linux \d\S* \(\S+\)\s"),
    Opening(r"^lspci", r"(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7] [A-Z]", telling=False),
    Opening(r"^lscpu", r"Architecture: +\S+\s*$"),
    Opening(r"^numactl", r"available: \d+ nodes"),
    Opening(r"^numastat", r"node0(?:\s+node\d+)*\s*$", True),
    Opening(r"^dmidecode", r"# dmidecode \d"),
    Opening(r"^ip .*link", r"\d+: \S+: <", telling=False),
    Opening(r"^tc ", r"qdisc \w+ \w+:", telling=False),
    Opening(r"^ss ", r"(?:State|Netid|Recv-Q)\s+\w+", telling=False),
    Opening(r"^nstat", r"#(?:kernel|\d+\.\d+ sampling)", True),
    Opening(r"^netstat .*s", r"Ip:\s*$", True),
    Opening(r"^entstat", r"ETHERNET STATISTICS \(", telling=False),
    Opening(r"^kstat -p", r"[\w,-]+:\d+:[^:\s]+:\S+\s", telling=False),
    Opening(r"^perf stat", r"Performance counter stats for ", telling=False),
    Opening(r"^iperf3", r"Connecting to host \S+ port"),
    Opening(r"^wrk", r"Running \w+ test @ "),
    Opening(r"^uname", r"(?:Linux|SunOS|AIX) \S+ \d", telling=False),
)
_NOT_SPACE = r"[ \t]*+"


def opening_of(command: Command) -> re.Pattern[str] | None:
    words = " ".join(command.words)
    found = (one.first_line for one in OPENINGS if re.search(one.command, words))
    return next((re.compile(_NOT_SPACE + line) for line in found), None)


TELLING = [opening for opening in OPENINGS if opening.telling]
ANY_TELLING_LINE = re.compile(
    rf"^{_NOT_SPACE}(?:{'|'.join(f'({one.first_line})' for one in TELLING)})", re.MULTILINE
)
