"""Sort a profile's stacks under the costs that any known program has signs for."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from narrows.analyzers.programs import PROGRAMS
from narrows.analyzers.programs.costs import COMMON, ENCRYPTION, HANDSHAKES, Cost, Sign
from narrows.analyzers.programs.libraries import INTERPRETERS
from narrows.model.profile import KERNEL, UNNAMED, Hotspot

_SIGNS = [sign for program in PROGRAMS for sign in program.signs]
# RE2 has no negative lookarounds, and without them it only lets more through.
_ANY_SIGN = re.sub(r"\(\?<?!(?:[^()]|\([^()]*\))*\)", "", "|".join(sign.pattern for sign in _SIGNS))
_MOST_KNOWN = 2**16
_known: dict[str, tuple[Sign, ...]] = {}  # each phase, host and point has much the same names
COSTS = list(dict.fromkeys([*COMMON, *(sign.cost for sign in _SIGNS)]))
LOCKING = re.compile("|".join(program.locking for program in PROGRAMS if program.locking))
_CRYPTOGRAPHY = re.compile(r"lib(crypto|ssl|gnutls|nettle|hogweed|freebl\w*|gmp)[.-]")
_NAMED_IN_HANDSHAKES = 0.02  # of its unnamed code; long connections show a hundredth of that
_PRESENT = 0.01  # of a program's time; less is a library that was only loaded


def user_costs(stacks: list[Hotspot]) -> defaultdict[Cost, list[Hotspot]]:
    found: defaultdict[Cost, list[Hotspot]] = defaultdict(list)
    unplaced, beside = [], _signs_beside(stacks)
    texts = {text for spot in stacks for text in (spot.symbol, spot.module)}
    texts.update(*(spot.callers for spot in stacks), *(spot.caller_modules for spot in stacks))
    _rule_out(texts)
    signed = set(filter(signs_in, texts))
    for spot in stacks if signed or any(map(_CRYPTOGRAPHY.match, texts)) else ():
        if spot.kernel and not spot.caller_modules:  # its kernel frames cannot be told apart
            continue
        named = _costs_named(spot, signed) or {
            sign.cost for sign in signs_in(spot.module) if (spot.program, sign) in beside
        }
        if named:
            found[min(named, key=COSTS.index)].append(spot)
        elif _CRYPTOGRAPHY.match(spot.module):
            unplaced.append(spot)
    # Stripped, such a library still names its big-number functions, but not its cipher's loops.
    shaking, encrypting = (share_of(found[cost]) for cost in (HANDSHAKES, ENCRYPTION))
    unnamed = share_of([spot for spot in unplaced if spot.symbol == UNNAMED])
    shakes = shaking > max(encrypting, _NAMED_IN_HANDSHAKES * unnamed)
    found[HANDSHAKES if shakes else ENCRYPTION] += unplaced
    return found


def _costs_named(spot: Hotspot, signed: set[str]) -> set[Cost]:
    modules = (spot.module, *spot.caller_modules)
    texts = signed.intersection(symbols := (spot.symbol, *spot.callers))
    if texts and KERNEL in modules:
        frames = zip_longest(symbols, modules)
        texts = texts.intersection(symbol for symbol, module in frames if module != KERNEL)
    texts |= signed.intersection(modules) - {KERNEL}
    return {sign.cost for text in texts for sign in signs_in(text) if not sign.beside}


def share_of(stacks: list[Hotspot]) -> float:
    return sum(spot.share for spot in stacks)


def _signs_beside(stacks: list[Hotspot]) -> set[tuple[str, Sign]]:
    """Each program, with the signs whose condition it meets."""
    shares: defaultdict[tuple[str, Sign], float] = defaultdict(float)
    whole: defaultdict[str, float] = defaultdict(float)
    for spot in stacks:
        whole[spot.program] += spot.share
        for sign in _conditions_in(spot.module):
            shares[spot.program, sign] += spot.share
    return {pair for pair, share in shares.items() if share >= _PRESENT * whole[pair[0]]}


def signs_in(text: str) -> tuple[Sign, ...]:
    if (found := _known.get(text)) is None:
        found = _known[text] = tuple(sign for sign in _SIGNS if re.search(sign.pattern, text))
    return found


def _rule_out(texts: set[str]) -> None:
    """A profile has thousands of names, and RE2 finds at once the many that show no sign."""
    if len(_known) > _MOST_KNOWN:
        _known.clear()
    if new := list(filter(str.isascii, texts.difference(_known))):
        hits = pc.match_substring_regex(pa.array(new), _ANY_SIGN).to_pylist()
        _known.update((text, ()) for text, hit in zip(new, hits, strict=True) if not hit)


@lru_cache(maxsize=2**16)
def is_locking(symbol: str) -> bool:
    return bool(LOCKING.search(symbol))


def is_interpreter(symbol: str) -> bool:
    return bool(re.match(INTERPRETERS, symbol))


@lru_cache(maxsize=2**10)
def _conditions_in(module: str) -> tuple[Sign, ...]:
    return tuple(sign for sign in _SIGNS if sign.beside and re.search(sign.beside, module))


def meaning(text: str) -> tuple[object, ...]:
    """All that a diagnosis can depend on in this symbol or module of user code."""
    costs = {sign.cost for sign in signs_in(text)}
    kinds = is_locking(text), is_interpreter(text), bool(_CRYPTOGRAPHY.match(text))
    return costs, _conditions_in(text), *kinds
