"""How each setting read before it was changed, with all that a change of it can drag along."""

import math
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from narrows.analyzers.advice.settings import Setting
from narrows.collectors.inventory.nic_settings import nic_settings
from narrows.collectors.kernel.ethtool import Ethtool
from narrows.trial import host, links, present
from narrows.trial.journal import Entry

Value = str | float
# The kernel keeps these as a time, so they read a little differently each time they are written.
_ROUNDED, _ROUNDING = ("burst", "cburst", "mtu"), 0.02
_DERIVED = ("latency", "fixed_features")


@dataclass
class Readings:
    settings: list[Setting] = field(default_factory=list)
    values: dict[str, Value] = field(default_factory=dict)
    unread: list[Setting] = field(default_factory=list)
    since: int | None = None  # the first change of an affinity, in the ticks of a thread's birth

    def note(self, entries: list[Entry]) -> None:
        """Before they are changed. What has been read before keeps its first reading."""
        # A thread that began during the trial has no earlier state. It is put back as an heir.
        older = [one for one in entries if int(one.birth or 0) < (self.since or math.inf)]
        settings = [one.setting for one in older if one.setting not in self.settings]
        self.since = self.since or next((one.legacy.since for one in entries if one.legacy), None)
        self.settings += settings
        self.values = _read(settings) | self.values
        lasting = (one for one in settings if not one.of_task)  # a thread is unread only once gone
        self.unread += [one for one in lasting if present.read(one) is None]

    def differences(self) -> list[str]:
        """What has gone, such as a thread that ended, is no difference."""
        now = _read(self.settings)
        return [
            f"{name} is {now[name]}, and was {was}"
            for name, was in self.values.items()
            if name in now and not _same(was, now[name])
        ]


def _same(was: Value, now: Value) -> bool:
    if isinstance(was, str) or isinstance(now, str):
        return was == now
    return math.isclose(was, now, rel_tol=_ROUNDING)


def _read(settings: list[Setting]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for setting in settings:
        if setting.form not in present.QDISC_FORMS and (reading := present.read(setting)):
            born = f" (born at tick {birth})" if (birth := host.birth(setting)) else ""
            found[f"{' '.join((setting.form, *setting.place))}{born}"] = reading
    for nic in dict.fromkeys(one.nic for one in settings if one.nic):
        for read in (_qdiscs, _ethtool, _queues):
            with suppress(OSError):
                found |= {f"{name} on {nic}": value for name, value in read(nic).items()}
    return found


def _qdiscs(nic: str) -> dict[str, Value]:
    return {
        f"the {name} of {one.kind} {one.handle}": value if name in _ROUNDED else f"{value:.15g}"
        for one in present.qdiscs(nic)
        for name, value in one.options.items()
        if name not in _DERIVED
    }


def _ethtool(nic: str) -> dict[str, Value]:
    with closing(Ethtool()) as ethtool:
        groups: dict[str, Any] = nic_settings(ethtool, nic)
    found: dict[str, Value] = {}
    for group, values in groups.items():
        if isinstance(values, dict):
            found |= {f"{name} ({group})": str(value) for name, value in values.items()}
        elif group not in _DERIVED:
            found[group] = str(values)
    return found


def _queues(nic: str) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for path in (links.INTERFACES / nic / "queues").glob("*/[rx]ps_*"):
        with suppress(OSError):  # a device with one queue refuses xps_cpus
            found[f"{path.parent.name}/{path.name}"] = path.read_text().strip()
    return found
