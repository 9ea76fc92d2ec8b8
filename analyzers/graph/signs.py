"""Sort a profile's stacks under the costs that any known program has signs for."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import zip_longest

from narrows.analyzers.programs import PROGRAMS
from narrows.analyzers.programs.costs import COMMON, ENCRYPTION, HANDSHAKES, Cost, Sign
from narrows.analyzers.programs.libraries import INTERPRETERS
from narrows.model.profile import KERNEL, UNNAMED, Hotspot

_SIGNS = [sign for program in PROGRAMS for sign in program.signs]
COSTS = list(dict.fromkeys([*COMMON, *(sign.cost for sign in _SIGNS)]))
LOCKING = re.compile("|".join(program.locking for program in PROGRAMS if program.locking))
_CRYPTOGRAPHY = re.compile(r"lib(crypto|ssl|gnutls|nettle|hogweed|freebl\w*|gmp)[.-]")
_NAMED_IN_HANDSHAKES = 0.02  # of its unnamed code; long connections show a hundredth of that
_PRESENT = 0.01  # of a program's time; less is a library that was only loaded


def user_costs(stacks: list[Hotspot]) -> defaultdict[Cost, list[Hotspot]]:
    found: defaultdict[Cost, list[Hotspot]] = defaultdict(list)
    unplaced, beside = [], _signs_beside(stacks)
    for spot in stacks:
        if spot.kernel and not spot.caller_modules:  # its kernel frames cannot be told apart
            continue
        named = _costs_named((spot.symbol, *spot.callers), (spot.module, *spot.caller_modules)) or {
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


@lru_cache(maxsize=2**14)  # each phase, host and point has much the same stacks
def _costs_named(symbols: tuple[str, ...], modules: tuple[str, ...]) -> frozenset[Cost]:
    frames = zip_longest(symbols, modules, fillvalue="")
    texts = (text for frame in frames if frame[1] != KERNEL for text in frame)
    return frozenset(sign.cost for text in texts for sign in signs_in(text) if not sign.beside)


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


@lru_cache(maxsize=2**16)
def signs_in(text: str) -> tuple[Sign, ...]:
    return tuple(sign for sign in _SIGNS if re.search(sign.pattern, text))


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
