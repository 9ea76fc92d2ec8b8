"""free, in any of its units and layouts."""

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.linux.memory.capacity import KIB, memory_levels
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds, starting
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Figures

_HEADING = r"total[ \t]+used[ \t]+free[ \t]+shared"
_MEMORY_ROW = r"Mem:(?:[ \t]+[\d.,]+[BKMGT]?i?){6,7}[ \t]*$"
_USUAL_COLUMNS = ["total", "used", "free", "shared", "buff/cache", "available"]
_CACHES = ("buff/cache", "buffers", "cache", "cached")
_UNITS = {"b": 1, "k": KIB, "m": KIB**2, "g": KIB**3, "--bytes": 1}
_UNITS |= {"--kibi": KIB, "--mebi": KIB**2, "--gibi": KIB**3}
_UNITS |= {"--kilo": 10**3, "--mega": 10**6, "--giga": 10**9}
# Without the command, the unit is the smallest that gives the host at least this much memory.
_LEAST_MEMORY = 400 * KIB**2
_MOST_MEMORY = KIB * _LEAST_MEMORY


def _stated_unit(command: tuple[str, ...]) -> int | None:
    if command[:1] != ("free",):
        return None
    flags = [f for word in command[1:] for f in ([word] if word[1:2] == "-" else list(word[1:]))]
    return next((_UNITS[flag] for flag in flags if flag in _UNITS), KIB)


def _guessed_unit(total: float) -> int:
    """Kibibytes are the default, so they are taken for hosts of up to 400 TiB."""
    if total >= _MOST_MEMORY:
        return 1
    return next((unit for unit in (KIB, KIB**2) if total * unit >= _LEAST_MEMORY), KIB**3)


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document.edited(r"(?<=\d[KMGTP])i\b", ""), reading)
    columns, unit = _USUAL_COLUMNS, _stated_unit(document.command)
    for layout in read_rounds(document, reading, cells, starting(f"(?:{_HEADING}|Mem: |Swap: )")):
        sizes: dict[str, Figures] = {}
        for line, (label, *words) in enumerate(layout.words):
            names = columns if label == "Mem:" else ["swap", "swap_used", "swap_free"]
            if not label.endswith(":"):
                columns = [label, *words]
            elif len(words) == len(names) and (unit or label == "Mem:"):
                unit = unit or _guessed_unit(cells.figures(layout.codes(line, 1))[0, 0])
                values = cells.figures(layout.codes(line, range(1, len(words) + 1)), unit)
                sizes |= dict(zip(names, values.T[:, :, None], strict=True))
        if caches := [sizes[name] for name in _CACHES if name in sizes]:
            sizes["cache"] = np.sum(caches, axis=0)
        for metric, level in memory_levels(sizes, reading.inventory).items():
            layout.add(metric, [ALL], level)
    return reading


FORMAT = linux_format("free", "free -k", f"{_HEADING}|{_MEMORY_ROW}", _parse, unfolds=True)
SIGNS = Signs("free", "instant", openings=(Opening(r"total +used +free", "hint"),))
