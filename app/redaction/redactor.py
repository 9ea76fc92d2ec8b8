"""Redact any structure: a Run, a Sweep, or the JSON of a capture's record.

A field that no rule here names keeps only figures and the words that narrows knows.
"""

import copy
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import PurePath
from typing import Any, TypeVar, cast

import pandas as pd

from narrows.analyzers.graph.kernel_code import category_of
from narrows.analyzers.studies.sweep.curves import counts_workers
from narrows.collectors.inventory.system import TUNING_PARAMETER
from narrows.collectors.programs.settings import harmless
from narrows.model.profile import KERNEL, Hotspot
from narrows.redaction import vocabulary
from narrows.redaction.aliases import Aliases
from narrows.redaction.command_line import SECRET, Arguments, is_plain
from narrows.redaction.names import KERNEL_THREAD, Names
from narrows.redaction.wording import Wording

Value = TypeVar("Value")
Rule = Callable[[str], str]

REMOVED = "(removed by redaction)"
_WORDLESS = frozenset((int, float, bool, type(None)))
_COLLECTIONS = (list, tuple, set, frozenset)
# How text is treated, by where it stands. The first match wins, and the default is "term".
_PLACES = {
    "removed": r"note|provenance_note|load\.output|load\.metric_remarks|(?:start\.)?metric",
    "host": r"host(?:name)?|host\.name|load\.peer",
    "file": r"inputs\.name|capture",
    "program": r"(?:threads|processes|programs)\.[^.]*\.(?:name|process)"
    r"|experiments\.(?:program|spares)",
    "under_test": r"under_test",
    "own_setting": r"software\.[^.]*\.(?:settings|versions)\.[^.]*|login\.figures\.[^.]*",
    "identifier": r"attributes\.[^.]*(?:serial|uuid|wwn|asset|addr|alias|descr)[^.]*",
    "version": r"inventory\.kernel|attributes\.[^.]*version|start\.narrows",
    "hardware": r"inventory\.(?:cpu_model|architecture|pci\.[^.]*\.description|disks\.[^.]*\.model)"
    r"|(?:nics|pci)\.[^.]*\.driver|(?:dimms|slots)\.(?:locator|bank|type)|locks\.(?:name|caller)"
    r"|settings\.mitigation_[^.]*|nics\.[^.]*\.fixed_features|layout\.(?:fields|levels)",
    "machine": r"irqs\.[^.]*\.name|layout\.keys|counters\..*|settings\.[^.]*",
    "sentence": r"warnings?|changes|failures?|skipped|source|seen_in_part\.[^.]*"
    r"|not_measured\.(?:what|why|how)",
    "any_name": r"name",
}
# These give names their stand-ins, so a first pass applies them to find those names.
_NAMING = ("host", "file", "program", "identifier")
_PRIVATE_SETTING = re.compile(r"name$|key|secret|passw|uuid|_id$")


class Redactor:
    def __init__(self) -> None:
        self.aliases = Aliases()
        self.names = Names(self.aliases)
        self.wording = Wording(self.aliases, self.names)
        self._arguments = Arguments(self.aliases, self.names)
        self._parameters: set[str] = set()
        self._learning = False
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._keys = cache(lambda keys, field: [self._key(key, field) for key in keys])
        self._texts = cache(self._text)
        self._rules: dict[str, Rule] = {
            "removed": lambda text: text and REMOVED,
            "host": self.aliases.host,
            "file": self._file,
            "program": self.program,
            "under_test": self.names.under_test,
            "own_setting": self._own_setting,
            "identifier": partial(self.aliases.name, "serial"),
            "any_name": lambda text: text and self.aliases.word(text),
        }

    def __call__(self, value: Value) -> Value:
        self.learn(value)
        return cast(Value, self.apply(value))

    def learn(self, value: Any, place: str = "") -> None:
        """A name must be known before its first mention is rewritten."""
        self._learning = True
        self.apply(value, place)
        self._learning = False

    def apply(self, value: Any, place: str = "") -> Any:
        try:
            return self._apply(value, place)
        finally:
            self._copies.clear()
            self._keys.cache_clear()
            self._texts.cache_clear()

    def program(self, name: str) -> str:
        if start := KERNEL_THREAD.match(name):
            return name if self._learning else start[0] + self.wording.machine(name[start.end() :])
        return self.names.program(name)

    def _apply(self, value: Any, place: str) -> Any:
        if isinstance(value, str):
            return self._texts(value, place)
        if isinstance(value, dict):
            return self._mapping(value, place)
        if isinstance(value, Hotspot):
            return self._hotspot(value)
        if hasattr(type(value), "__dataclass_fields__"):
            return self._record(value, place)
        if isinstance(value, _COLLECTIONS):
            return self._collection(value, place)
        if isinstance(value, pd.DataFrame):
            kernels = place.endswith("tables.net_counter.values")
            rename = self.wording.hardware if kernels else self._key
            return value if self._learning else value.rename(columns=rename)
        if isinstance(value, PurePath | bytes):
            return self._text(str(value), place)
        return value

    def _text(self, text: str, place: str) -> str:
        rule = _rule_at(place)
        if self._learning and rule not in _NAMING:
            return self.names.path(text) if text.startswith("/") and rule == "term" else text
        return (self._rules.get(rule) or getattr(self.wording, rule))(text)

    def _record(self, value: Any, place: str) -> Any:
        if id(value) not in self._copies:  # a run is among its own `runs`
            made = value if self._learning else copy.copy(value)
            self._copies[id(value)] = (value, made)
            for name in value.__dataclass_fields__:
                if type(part := getattr(value, name)) not in _WORDLESS:
                    part = self._apply(part, f"{place}.{name}")
                    if made is not value:
                        object.__setattr__(made, name, part)
        return self._copies[id(value)][1]

    def _collection(self, items: Any, place: str) -> Any:
        field = place.rpartition(".")[2]
        if field in ("command", "argv") and all(isinstance(word, str) for word in items):
            return self._arguments.replace(items)
        if field in ("parameters", "tied"):
            self._parameters.update(map(str, items))
            return [self._label_name(str(name)) for name in items]
        parts = [item if type(item) in _WORDLESS else self._apply(item, place) for item in items]
        return type(items)(*parts) if hasattr(items, "_fields") else type(items)(parts)

    def _mapping(self, entries: dict[Any, Any], place: str) -> dict[Any, Any]:
        field = place.rpartition(".")[2]
        if field in ("labels", "parameters"):
            return {
                self._label_name(str(name)): self._label(str(name), str(value))
                for name, value in entries.items()
            }
        if field in ("nics", "disks"):
            for name in entries:
                self.names.device("iface" if field == "nics" else "disk", name)
        if place.endswith("inventory.settings"):
            entries = _understood_settings(entries)
        parts = [
            part
            if type(part) in _WORDLESS
            else self._apply(part, f"{place}.{str(key).replace('.', '_')}")
            for key, part in entries.items()
        ]
        return dict(zip(self._keys(tuple(entries), field), parts, strict=True))

    def _key(self, key: Any, field: str = "") -> Any:
        if not isinstance(key, str) or self._learning:
            return key
        kernels = field == "features" or (field == "settings" and key.startswith("mitigation."))
        return self.wording.hardware(key) if kernels else self.wording.machine(key)

    def _label_name(self, name: str) -> str:
        if name in self._parameters and counts_workers(name):
            return self.names.reduced(name, counts_workers)
        return name if self._learning else self.wording.term(name)

    def _label(self, name: str, value: str) -> str:
        """Only a sweep's own settings are figures that narrows reads."""
        if name in self._parameters and is_plain(value) and not SECRET.search(name):
            return value
        if re.fullmatch(r"host(?:name)?|peer|server|client", name, re.IGNORECASE):
            return self.aliases.host(value)
        return self.aliases.name("label", value)

    def _own_setting(self, text: str) -> str:
        """It stays if the recorder would have kept it: an amount, or one of a few words."""
        return text if harmless({"": text}) else self.wording.term(text)

    def _file(self, name: str) -> str:
        alias = self.aliases.name("file", name)
        self.aliases.names.setdefault(PurePath(name).name, alias)
        return alias

    def _hotspot(self, spot: Hotspot) -> Hotspot:
        program = self.program(spot.program)
        if self._learning:
            return spot
        symbols = [self._symbol(*frame, spot.kernel) for frame in reversed(spot.frames)]
        return replace(
            spot,
            symbol=self.kernel_symbol(spot.symbol) if spot.kernel else symbols[0],
            callers=tuple(symbols[1:]),
            module=self.names.symbol(spot.module),
            caller_modules=tuple(map(self.names.symbol, spot.caller_modules)),
            program=program,
        )

    def _symbol(self, symbol: str, module: str, under_kernel: bool) -> str:
        # Some tools do not say where a stack leaves the kernel.
        unsaid = under_kernel and not module and category_of(Hotspot(symbol, 0)) != "other-kernel"
        return (
            self.kernel_symbol(symbol) if module == KERNEL or unsaid else self.names.symbol(symbol)
        )

    def kernel_symbol(self, symbol: str) -> str:
        """The kernel's are public, except that a site names its own BPF programs."""
        if symbol.startswith("bpf_prog_"):
            return f"bpf_prog_{self.aliases.word(symbol)}"
        return symbol


@lru_cache(maxsize=2**14)
def _rule_at(place: str) -> str:
    matching = (
        rule for rule, end in _PLACES.items() if re.search(rf"(?:^|\.|^final_)(?:{end})$", place)
    )
    return next(matching, "term")


def _understood_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """`sysctl -a` and the kernel's command line hold much that narrows never reads."""
    kept = {
        name: value
        for name, value in settings.items()
        if name.startswith("mitigation.")
        or (vocabulary.is_known(name.rpartition(".")[2]) and not _PRIVATE_SETTING.search(name))
    }
    if "cmdline" in kept:
        parameters = str(kept["cmdline"]).partition(" -- ")[0].split()
        kept["cmdline"] = " ".join(filter(TUNING_PARAMETER.match, parameters))
    return kept
