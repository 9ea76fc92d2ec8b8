"""The folder that `narrows tune -o` leaves: its captures, and an index of the steps."""

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from narrows.analyzers.advice.settings import Change, Setting, ThreadIdentity
from narrows.analyzers.diagnose import diagnose
from narrows.analyzers.diagnosis import Diagnosis, Finding
from narrows.analyzers.studies.statistics import Ratio
from narrows.analyzers.studies.tuning.result import Step, Stop, Tuning
from narrows.model.capture.private_file import invoking_user, refuse_planted_links
from narrows.model.errors import InputError, UsageError
from narrows.model.latency_bound import LatencyBound
from narrows.output import write_whole
from narrows.parsers.load import load_inputs

INDEX = "tune.json"
_VERSION = 1


def prepare(folder: Path) -> None:
    refuse_planted_links(folder)
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        cause = "it exists, and is not an empty folder"
        raise UsageError(str(folder), cause, "Give -o a new folder, so that no result is lost.")
    folder.mkdir(parents=True, exist_ok=True)
    _give_back(folder)


def save(folder: Path, tuning: Tuning) -> None:
    from narrows.reports.tuning_files import tuning_files  # which a report would import in vain

    files = {INDEX: json.dumps(_index(tuning), indent=1), **tuning_files(tuning)}
    for name, content in files.items():
        path = folder / name
        refuse_planted_links(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        # What is copied into /etc must be readable there.
        write_whole(path, content, True, 0o644 if name.startswith("persist/") else None)
        for made in (Path(name), *Path(name).parents):
            _give_back(folder / made)


def _give_back(path: Path) -> None:
    if owner := invoking_user():
        with contextlib.suppress(OSError):
            os.chown(path, *owner, follow_symlinks=False)


def _index(tuning: Tuning) -> dict[str, Any]:
    steps = [
        vars(step)
        | {
            "findings": [asdict(finding) for finding in step.findings],
            "before": list(map(tuning.capture_of, step.before)),
            "after": list(map(tuning.capture_of, step.after)),
            "gain": step.gain and asdict(step.gain),
        }
        for step in tuning.steps
    ]
    return {
        "narrows_tune": _VERSION,
        "captures": tuning.captures,
        "max_latency": tuning.baseline.run.max_latency,
        "steps": steps,
        "last": tuning.last and tuning.capture_of(tuning.last),
        "total": tuning.total and asdict(tuning.total),
        "stop": asdict(tuning.stop),
        "applied": tuning.applied,
        "warnings": tuning.warnings,
    }


def find_tuning(
    inputs: Sequence[str], transform: Callable[[Any], Any] | None = None
) -> Tuning | None:
    """None if the input is anything else. `transform` maps the runs and the stored text.

    The runs are diagnosed afresh. What was decided and measured at the time stays as it was.
    """
    if len(inputs) != 1:
        return None
    given = Path(inputs[0])
    path = given if given.name == INDEX else given / INDEX
    if not os.path.isfile(path):
        return None
    try:
        index = json.loads(path.read_bytes())
        if index["narrows_tune"] != _VERSION:
            raise InputError(str(path), "a later narrows wrote it", "Upgrade narrows.")
        return _read(path.parent, index, transform or (lambda same: same))
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError):
        cure = "Copy the folder again, or name one of its captures."
        raise InputError(str(path), "this index of `narrows tune` is damaged", cure) from None


def _read(folder: Path, index: dict[str, Any], transform: Callable[[Any], Any]) -> Tuning:
    names = [Path(name).name for name in index["captures"]]
    runs = [load_inputs([str(folder / name)], None, None) for name in names]
    told = [index["steps"], index["stop"], index["warnings"]]
    places = [
        [[names.index(n) for n in row.pop(s)] for s in ("before", "after")] for row in told[0]
    ]
    runs, (rows, stop, warnings) = transform((runs, told))
    bound = LatencyBound(*index["max_latency"]) if index.get("max_latency") else None
    diagnoses = [diagnose(run, max_latency=bound) for run in runs]
    tuning = Tuning(diagnoses, names, applied=bool(index["applied"]))
    for row, sides in zip(rows, places, strict=True):
        tuning.steps.append(_step(row, *([tuning.runs[at] for at in side] for side in sides)))
    tuning.last = index["last"] and tuning.runs[names.index(index["last"])]
    tuning.total = index["total"] and Ratio(**index["total"])
    tuning.stop, tuning.warnings = Stop(**stop), warnings
    if not (names and all(step.before and (step.after or not step.kept) for step in tuning.steps)):
        raise ValueError(folder)
    return tuning


def _step(row: dict[str, Any], before: list[Diagnosis], after: list[Diagnosis]) -> Step:
    typed: dict[str, Any] = {
        "findings": list(map(_finding, row["findings"])),
        "predicted": _pair(row["predicted"]),
        "gain": row["gain"] and Ratio(**row["gain"]),
    }
    return Step(before=before, after=after, **row | typed)


def _finding(row: dict[str, Any]) -> Finding:
    changes = []
    for one in row["changes"]:
        wanted = Setting(**one["wanted"] | {"place": tuple(one["wanted"]["place"])})
        thread = ThreadIdentity(**one["thread"]) if one.get("thread") else None
        parts = {"wanted": wanted, "resets": tuple(one["resets"]), "thread": thread}
        changes.append(Change(**one | parts))
    typed: dict[str, Any] = {
        "changes": changes,
        "gain": _pair(row["gain"]),
        "latency": _pair(row.get("latency")),
        "nics": tuple(row["nics"]),
    }
    return Finding(**row | typed)


def _pair(ends: list[float] | None) -> tuple[float, float] | None:
    return (float(ends[0]), float(ends[1])) if ends else None
