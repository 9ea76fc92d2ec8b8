"""Find identifiers in text, and give each its stand-in."""

import ipaddress
import re
from collections import Counter
from collections.abc import Container

_BEFORE, _AFTER = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"
_HEX = "[0-9a-f]"
_SHAPES = re.compile(
    rf"(?P<mac>{_BEFORE}(?:{_HEX}{{2}}(?:(?::{_HEX}{{2}}){{19}}|(?::{_HEX}{{2}}){{5}}"
    rf"|(?:-{_HEX}{{2}}){{5}})|{_HEX}{{4}}(?:\.{_HEX}{{4}}){{2}}){_AFTER}(?!:{_HEX}{{2}}:))"
    rf"|(?P<named_for_mac>(?<=enx){_HEX}{{12}}|(?<=wlx){_HEX}{{12}})"
    rf"|(?P<id>{_BEFORE}(?:{_HEX}{{8}}(?:[-_]{_HEX}{{4}}){{3}}[-_]{_HEX}{{12}}|{_HEX}{{32,64}}){_AFTER}"
    rf"|(?<=pod){_HEX}{{8}}(?:[-_]{_HEX}{{4}}){{3}}[-_]{_HEX}{{12}})"
    rf"|(?P<ipv4>(?<!\d)(?<!\d\.)\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?!\d))"
    rf"|(?P<ipv6>{_BEFORE}(?:{_HEX}{{0,4}}:){{2,8}}{_HEX}{{0,4}}{_AFTER}(?!\.\d))",
    re.IGNORECASE,
)
_DOMAIN = (
    r"(?:[a-z0-9][a-z0-9-]{0,62}\.){1,8}"
    r"(?:com|net|org|edu|gov|mil|io|cloud|local|localdomain|lan|internal|intra|corp|example|test"
    r"|au|br|ca|ch|cn|de|es|eu|fr|it|jp|kr|nl|ru|se|tw|uk|us)"
)
# What the words around a name say about it.
_MENTIONS = tuple(
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in (
        ("host", rf"(?<![\w.-])({_DOMAIN})(?![\w-]|\.\w)"),
        ("host", r"(?:connecting to(?: host)?|remote host) ([\w.-]+)(?=[, ])"),
        ("host", r"\bLinux ([\w.-]+) \d+\.\d+"),
        ("host", r"\bhost(?:name)?(?:\"\s*:\s*\"|=)([\w.-]+)"),
        ("host", r"://(?:[^\s/@]{1,256}@)?([\w.-]+)"),
        ("host", r"(?<=\w)@(?!pci:)([a-z][\w.-]*\w)(?=[:\s]|$)(?<!\.service)(?<!\.scope)"),
        (
            "user",
            r"(?<![\w./-])([a-z_][\w.-]{0,31})@(?!pci:)[a-z\[\d][\w.:\]-]*(?<!\.service)(?=\s|$)",
        ),
        ("user", r"/(?:home|Users)/([\w.-]+)"),
        ("user", r"\b(?:user(?:name)?|login)(?:\"\s*:\s*\"|=|: )([\w.-]+)"),
        ("user", r"://([\w.-]{1,64})(?::[^\s/@]{1,128})?@"),
        ("secret", r"://[^\s/@:]{1,128}:([^\s/@]{1,128})@"),
        (
            "serial",
            r"\b(?:serial(?:[ _-]?(?:number|no\.?|num))?|asset tag|S/N)"
            r"\"?\s*[:=]\s*\"?([\w.-]*\d[\w.-]*)",
        ),
    )
)
# These name nobody, and are everyday words in the analysis.
_ANONYMOUS = {"root", "nobody", "localhost", "localhost.localdomain", "unknown", "none", "all"}
# Reserved for benchmarks (RFC 2544) and for documentation (RFC 3849).
_IPV4_STAND_INS = ipaddress.IPv4Network("198.18.0.0/15")
_IPV6_STAND_INS = ipaddress.IPv6Network("2001:db8::/32")


class Aliases:
    """Stand-ins are numbered as names are met, so they cannot be reversed by guessing."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._shaped: dict[tuple[str, str], str] = {}
        self._networks: dict[int, list[int]] = {}
        self._numbers: Counter[str] = Counter()
        self._pattern: re.Pattern[str] | None = None

    @property
    def counts(self) -> dict[str, int]:
        return dict(self._numbers)

    @property
    def names(self) -> list[str]:
        return list(self._names)

    def learn(self, kind: str, name: str) -> None:
        name = name.strip().lower()
        if not name or name in _ANONYMOUS or name in self._names:
            return
        if _SHAPES.fullmatch(name.strip("[]")) or (kind == "host" and name.isdecimal()):
            return
        # db7 and db7.example.com are one host.
        short = name.partition(".")[0] if kind == "host" else name
        short = name if short in _ANONYMOUS or short.isdecimal() else short
        self._names[name] = self._names[short] = self._names.get(short) or self.next(kind)
        domain = name.removeprefix(short + ".")
        if domain != name and "." in domain and domain not in self._names:
            self._names[domain] = self.next("domain")
        self._pattern = None

    def knows(self, text: str) -> bool:
        """Whether the whole of the text is one identifier, or is too common to be one."""
        key = text.lower()
        return key in self._names or key in _ANONYMOUS or bool(_SHAPES.fullmatch(key))

    def learn_from(self, text: str) -> None:
        for kind, pattern in _MENTIONS:
            for name in pattern.findall(text):
                self.learn(kind, name)

    def next(self, kind: str) -> str:
        self._numbers[kind] += 1
        return f"{kind}-{self._numbers[kind]}"

    def replace(self, text: str, spare: Container[str] = (), shapes: bool = True) -> str:
        """`spare` holds names that mean something else here."""
        if self._pattern is None:
            names = sorted(self._names, key=lambda name: (-len(name), name))
            either = "|".join(map(re.escape, names)) or "(?!)"
            self._pattern = re.compile(
                rf"(?P<name>{_BEFORE}(?:{either}){_AFTER})|{_SHAPES.pattern}", re.IGNORECASE
            )

        def stand_in(found: re.Match[str]) -> str:
            key = found[0].lower()
            if found.lastgroup == "name":
                return found[0] if key in spare else self._names.get(key, "redacted")
            return self._shape(str(found.lastgroup), found[0]) if shapes else found[0]

        return self._pattern.sub(stand_in, text)

    def _shape(self, shape: str, text: str) -> str:
        if shape in ("ipv4", "ipv6"):
            return self._address(text)
        digits = re.sub(r"[^0-9a-f]", "", text.lower())
        if len(set(digits)) == 1:  # the null and broadcast addresses
            return text
        kind = "id" if shape == "id" else "mac"
        if (kind, digits) not in self._shaped:
            self._shaped[kind, digits] = self.next(kind)
        alias = self._shaped[kind, digits]
        if kind == "id":
            return alias
        local = bytes([2]) + int(alias.partition("-")[2]).to_bytes(5)
        return local.hex() if shape == "named_for_mac" else local.hex(":")

    def _address(self, text: str) -> str:
        try:
            address = ipaddress.ip_address(text)
        except ValueError:
            # As in 2001:db8::1: or ::1:5201, where a colon or a port follows.
            head, colon, tail = text.rpartition(":")
            shortened = "::" in head or head.count(":") == 7
            return self._address(head) + colon + tail if shortened else text
        is_mask = address.version == 4 and text.startswith("255.")
        if address.is_loopback or address.is_unspecified or is_mask or not re.search(r"\d", text):
            return text
        key = ("address", str(address))
        if key not in self._shaped:
            self.next("address")
            self._shaped[key] = self._new_address(address)
        return self._shaped[key]

    def _new_address(self, address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> str:
        """Neighbours on a /24 or a /64 stay neighbours."""
        bits, pool = (8, _IPV4_STAND_INS) if address.version == 4 else (64, _IPV6_STAND_INS)
        network = int(address) >> bits
        members = self._networks.setdefault(network, [len(self._networks)])
        members.append(int(address))
        return str(pool.network_address + (members[0] << bits) + (len(members) - 1) % 2**bits)
