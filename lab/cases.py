"""A folder of cases: NAME.sh for each, and their right answers in answers.tsv.

The table's columns are below. A list is parted by spaces, a pattern is a regular expression that
ignores case, and an empty cell asks for nothing.

    case                  the script's name, without .sh
    kinds                 the right verdicts; "!KIND" allows any other
    program               the names that the verdict's program may start with
    objective             rate, elapsed or latency
    first fix says        patterns, joined by " && ", that the first fix must all match
    first fix never says  a pattern that its title must not match
    fixed is not          the verdicts that are wrong for the fixed run; "-" if there is no such run
    fixed never says      a pattern that the title of the fixed run's first fix must not match
    broken run by         "probe" if only experiments can show the cause; this column is optional
"""

import csv
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from narrows.analyzers.diagnosis import Diagnosis, Finding

LAB = Path(__file__).resolve().parent
STACKS = LAB / "stacks"
FOLDERS = (STACKS, *sorted(LAB.glob("rounds/*/")))
# A case that gives no load command is recorded for as long as a load would have run.
_RECORD = """
capture=$1; shift
if [ $# = 0 ]; then set -- -d "$LAB_SECONDS"; else set -- -- "$@"; fi
exec "$0" -m narrows record -o "$capture" "$@"
"""
_PROBE = 'folder=$1; shift; exec "$0" -m narrows probe --yes -o "$folder" -- "$@"'


@dataclass(frozen=True)
class Case:
    script: Path
    answer: dict[str, str]

    @property
    def name(self) -> str:
        return self.script.stem

    @property
    def variants(self) -> tuple[str, ...]:
        return ("broken",) if self.answer["fixed is not"] == "-" else ("broken", "fixed")

    def capture(self, folder: Path, variant: str) -> Path:
        return folder / f"{self.name}-{variant}.narrows"

    def record(self, folder: Path, variant: str, seconds: int) -> bool:
        """Leaves the capture in `folder`, and beside it what the case printed."""
        capture = self.capture(folder, variant)
        _remove(capture)
        is_probed = variant == "broken" and self.answer.get("broken run by") == "probe"
        wrapper = ["sh", "-c", _PROBE if is_probed else _RECORD, sys.executable, str(capture)]
        environment = os.environ | {"LAB_SECONDS": str(seconds), "LAB_LIB": str(STACKS / "lib")}
        with capture.with_suffix(".txt").open("w") as log:
            command = ["bash", str(self.script), variant, "--", *wrapper]
            status = subprocess.call(command, env=environment, stdout=log, stderr=log)
        if status:
            _remove(capture)
        return capture.exists()

    def mistakes(self, variant: str, diagnosis: "Diagnosis") -> list[str]:
        """The columns of the answer that the diagnosis misses."""
        answer, verdict, fix = self.answer, diagnosis.verdict, first_fix(diagnosis)
        title = fix.title if fix else ""
        if variant == "fixed":
            checks = {
                "fixed is not": verdict.kind not in answer["fixed is not"].split(),
                "fixed never says": not _says(title, answer["fixed never says"]),
            }
        else:
            advice = " ".join([title, fix.measured, *fix.steps, *fix.commands]) if fix else ""
            patterns = filter(None, answer["first fix says"].split(" && "))
            programs = tuple(answer["program"].split()) or ""
            checks = {
                "kinds": _allows(answer["kinds"].split(), verdict.kind),
                "program": (getattr(verdict, "program", None) or "").startswith(programs),
                "objective": answer["objective"] in ("", getattr(verdict, "objective", None)),
                "first fix says": all(_says(advice, pattern) for pattern in patterns),
                "first fix never says": not _says(title, answer["first fix never says"]),
            }
        return [column for column, holds in checks.items() if not holds]


def cases_in(folder: Path = STACKS) -> list[Case]:
    with (folder / "answers.tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        return [Case(folder.resolve() / f"{row['case']}.sh", row) for row in rows]


def first_fix(diagnosis: "Diagnosis") -> "Finding | None":
    return next((one for one in diagnosis.findings if one.helps_now), None)


def _remove(capture: Path) -> None:
    """A probe leaves a folder."""
    shutil.rmtree(capture, ignore_errors=True)
    capture.unlink(missing_ok=True)


def _allows(kinds: list[str], kind: str) -> bool:
    if all(one.startswith("!") for one in kinds):
        return f"!{kind}" not in kinds
    return kind in kinds


def _says(text: str, pattern: str) -> bool:
    return bool(pattern and re.search(pattern, text, re.IGNORECASE))
