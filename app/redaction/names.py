"""Names of programs, devices, paths and functions: the common ones stay, and the rest go."""

import re
from collections.abc import Callable

from narrows.analyzers.graph import signs
from narrows.analyzers.programs import is_launcher, known, runs_anything
from narrows.model.devices import device_kind, is_port_name
from narrows.model.inventory import Nic
from narrows.model.profile import ALL_USER_CODE, JIT, KERNEL, UNNAMED
from narrows.redaction import vocabulary
from narrows.redaction.aliases import Aliases

# The names that a kernel gives to interfaces and disks by itself.
DEVICE = re.compile(
    r"lo|unnamed|(?:eth|em|ib|bond|team|br|virbr|docker|veth|vlan|vxlan|tun|tap|wg|wlan|net|ent?"
    r"|aggr|nxge|ixgbe|i40e|igb|e1000g|bge|bnx|vnet|vnic|md|dm-|loop|zram|mmcblk|hdisk|virtio)\d{1,4}"
    r"|(?:en|ib|wl)(?:[PposfdvibXn]{1,2}\d{1,8}){1,6}|p\d{1,2}p\d{1,2}"
    r"|(?:s|v|xv|h)d[a-z]{1,2}\d{0,2}|nvme\d{1,3}(?:[cnpq]\d{1,3}){0,3}"
)
_DEVICE_PREFIXES = {
    "bond": "bond_", "team": "team_", "macvlan": "macvlan_", "bridge": "br-", "tunnel": "tun-",
    "veth": "veth-", "tap": "tap-", "mirror": "ifb-",
}  # fmt: skip
KERNEL_THREAD = re.compile(
    r"(?:ksoftirqd|kworker|napi|backlog_napi|irq|migration|jbd2|xfsaild|rcu\w|cpuhp)/"
    r"|(?:kswapd|kcompactd)\d+$|(?:khugepaged|kthreadd|rcu_(?:sched|preempt))$"
)
_WRAPPER = "[ak]sh|su|env|taskset|numactl|nice|chrt|timeout|nsenter|stdbuf|ip"
# Common enough to say nothing about a site, though narrows has no advice for them.
_EVERYDAY_PROGRAM = re.compile(
    r"narrows|perf|pcm(?:-memory|-iio)?|swapper|systemd(?:-journal)?|sshd|irqbalance|containerd|kubelet"
    r"|iperf|netperf|netserver|sockperf|uperf|NPtcp|ib_(?:write|read|send|atomic)_(?:bw|lat)"
    r"|curl|dd|tar|rsync|stress(?:-ng)?|cc|gcc|g\+\+|cc1|cc1plus|clang|rustc|go|as|ld|mongod"
    rf"|sleep|true|{_WRAPPER}"
)
_STANDARD_PART = re.compile(
    r"|\.\.?|sys|fs|proc|dev|cgroup|unified|(?:cpu,)?cpu(?:acct|set)?|memory|docker|burstable|besteffort"
    r"|kubepods(?:(?:-burstable|-besteffort)?\.slice)?|(?:system|user|machine)\.slice|init\.scope"
    r"|memory\.(?:max|high|limit_in_bytes)|cpu\.(?:max|cfs_quota_us|cfs_period_us)"
)
# What says which runtime or what kind of unit it is.
_UNIT = re.compile(
    r"((?:docker|cri-containerd|crio|libpod|kubepods(?:-burstable|-besteffort)?)-|pod(?=[0-9a-f]{8})|)"
    r"(.*?)(\.(?:slice|service|scope)|)",
    re.S,
)
_SYSTEM_LIBRARY = re.compile(r"lib(?:c|m|pthread|stdc\+\+|jvm)\.so[.\d]*|\[?vdso\]?")
_NAME_LENGTH = 15  # the kernel cuts a process's name to this


def is_common_program(name: str) -> bool:
    return bool(_EVERYDAY_PROGRAM.fullmatch(name)) or _is_advised(name)


def runs_others(name: str) -> bool:
    return bool(re.fullmatch(_WRAPPER, name)) or runs_anything(name) or is_launcher(name)


class Names:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self.programs: dict[str, str] = {}
        self.devices: dict[str, str] = {}

    def device(self, kind: str, name: str) -> str:
        if name not in self.devices:
            # An everyday word cannot be replaced inside other terms without harming them.
            stays = DEVICE.fullmatch(name) or (name.isalpha() and vocabulary.is_known(name))
            alias = name if stays else self._device_alias(kind, name)
            self.devices[name] = alias
            if alias != name:
                self._aliases.names[name] = alias
        return self.devices[name]

    def _device_alias(self, kind: str, name: str) -> str:
        """Where the input does not say what an interface is, the form of its name does."""
        form = device_kind(name, Nic()) if kind == "iface" else None
        parent, _, tag = name.rpartition(".")
        if form == "vlan" and parent:
            return f"{self.device(kind, parent)}.{tag}"
        alias = self._aliases.name(kind, name)
        if form == "port" and not is_port_name(name):
            return f"{alias}x"
        return _DEVICE_PREFIXES.get(form or "", "") + alias

    def program(self, name: str) -> str:
        if name not in self.programs:
            if _EVERYDAY_PROGRAM.fullmatch(name):
                self.programs[name] = name
            elif _is_advised(name):
                self.programs[name] = self.reduced(name, _is_advised)
            else:
                self.programs[name] = self._aliases.name("program", name[:_NAME_LENGTH])
                self._aliases.names.setdefault(name, self.programs[name])
        return self.programs[name]

    def under_test(self, wanted: str) -> str:
        """As the process or the cgroup that it names is replaced."""
        name = wanted.rpartition("/")[2][:_NAME_LENGTH]
        if wanted.isdecimal():
            return wanted
        return self.programs[name] if name and name in self.programs else self.path(wanted)

    def path(self, path: str) -> str:
        return "/".join(map(self._part, path.split("/")))

    def symbol(self, text: str) -> str:
        """A function of user code, or its file. A known cost must stay known."""
        if text in ("", UNNAMED, ALL_USER_CODE, KERNEL, JIT) or _SYSTEM_LIBRARY.fullmatch(text):
            return text
        if text[:_NAME_LENGTH] in self.programs:
            return self.programs[text[:_NAME_LENGTH]]
        if any(meaning := signs.meaning(text)):
            return self.reduced(text, lambda reduced: signs.meaning(reduced) == meaning)
        return self._aliases.word(text, "code")

    def reduced(self, text: str, recognised: Callable[[str], bool]) -> str:
        """Without the words that narrows neither knows nor needs in order to recognise it."""
        for word in reversed(list(vocabulary.WORD.finditer(text))):
            if vocabulary.is_known(word[0]) or (word[0].isdecimal() and len(word[0]) < 4):
                continue
            before, after = text[: word.start()], text[word.end() :]
            text = before + self._needed(before, word[0], after, recognised) + after
        return text

    def _needed(self, before: str, word: str, after: str, recognised: Callable[[str], bool]) -> str:
        if recognised(before + self._aliases.word(word) + after):
            return self._aliases.word(word)
        starts = range(len(word) - 1, -1, -1)
        word = next(word[at:] for at in starts if not at or recognised(before + word[at:] + after))
        ends = range(1, len(word) + 1)
        return next((word[:at] for at in ends if recognised(before + word[:at] + after)), word)

    def _part(self, part: str) -> str:
        unit = _UNIT.fullmatch(part)
        if unit is None or _STANDARD_PART.fullmatch(part):
            return part
        start, name, end = unit.groups()
        common = is_common_program(name)
        return start + (self.program(name) if common else self._aliases.name("path", name)) + end


def _is_advised(name: str) -> bool:
    return bool(known(name) or runs_anything(name) or is_launcher(name))
