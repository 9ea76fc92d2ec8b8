"""fio's --output-format=json, from version 2 on."""

from collections import Counter

from narrows.parsers.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import amount
from narrows.parsers.formats.loads.common import Json, part, parts, sum_of, times, value_of
from narrows.parsers.formats.loads.fio_jobs import (
    DIRECTIONS,
    Job,
    Transfer,
    command_options,
    results_of,
)
from narrows.parsers.reading import Format, Reading


def recognises(document: Document) -> bool:
    return '"fio version"' in document.text


def parse(document: Document) -> Reading:
    reports = [item for item in common.json_objects(document.text) if "fio version" in item]
    # --status-interval prints the totals so far again and again; the last covers the run.
    report = reports[-1] if reports else {}
    entries = parts(report, "jobs") or parts(report, "client_stats")
    entries = [entry for entry in entries if entry.get("jobname") != "All clients"]
    shared = command_options(document.command) | part(report, "global options")
    names = Counter(str(entry.get("jobname")) for entry in entries)
    jobs = [_job(entry, shared, names[str(entry.get("jobname"))] == 1) for entry in entries]
    return common.reading_of(document, "fio", results_of(jobs))


def _job(entry: Json, shared: Json, alone: bool) -> Job:
    options = {key: str(value) for key, value in (shared | part(entry, "job options")).items()}
    return Job(
        group=int(value_of(entry, "groupid") or 0),
        # With group_reporting, one entry stands for all of numjobs.
        copies=int(amount(options.get("numjobs"), 1024) or 1) if alone else 1,
        cpu=times(sum_of(value_of(entry, key) for key in ("usr_cpu", "sys_cpu")), 0.01),
        failed=bool(entry.get("error")),
        options=options,
        transfers=[
            transfer
            for name, direction in (*zip(DIRECTIONS, DIRECTIONS, strict=True), ("mixed", "read"))
            if (transfer := _transfer(direction, part(entry, name)))
            and (name != "mixed" or not part(entry, "read"))
        ],
    )


def _transfer(direction: str, figures: Json) -> Transfer | None:
    rate = value_of(figures, "bw_bytes") or times(value_of(figures, "bw"), 1024)
    if not rate:
        return None
    suffix, unit = ("_ns", 1e-9) if "clat_ns" in figures else ("", 1e-6)
    whole, completion = part(figures, "lat" + suffix), part(figures, "clat" + suffix)
    percentiles = part(whole, "percentile") or part(completion, "percentile")
    p99 = value_of(percentiles, "99.000000") or value_of(percentiles, "99.00")
    return Transfer(
        direction,
        rate,
        value_of(figures, "iops"),
        times(value_of(figures, "runtime"), 1e-3),
        times(value_of(whole, "mean") or value_of(completion, "mean") or None, unit),
        times(p99, unit),
    )


FORMAT = Format("fio JSON", common.FAMILY, "fio --output-format=json JOB", recognises, parse)
