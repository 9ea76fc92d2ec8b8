"""fio's --output-format=json, from version 2 on."""

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import amount
from narrows.parsers.formats.loads.common import (
    Json,
    part,
    parts,
    ratio,
    sum_of,
    times,
    value_of,
    whole,
)
from narrows.parsers.formats.loads.fio_jobs import (
    DIRECTIONS,
    Job,
    Transfer,
    command_options,
    results_of,
)
from narrows.parsers.formats.reading import showing


def _results(document: Document) -> common.Results:
    # --status-interval prints the totals so far again and again; the last covers the run.
    *_, report = common.json_objects(document, "fio version")
    entries = parts(report, "jobs") or parts(report, "client_stats")
    entries = [entry for entry in entries if entry.get("jobname") != "All clients"]
    shared = command_options(document.command) | part(report, "global options")
    jobs = [_job(entry, shared) for entry in entries]
    return results_of(jobs)


def _job(entry: Json, shared: Json) -> Job:
    options = {key: str(value) for key, value in (shared | part(entry, "job options")).items()}
    sides = [_transfer(direction, part(entry, direction)) for direction in DIRECTIONS]
    # With unified_rw_reporting, reads and writes are not told apart.
    sides = sides if any(sides) else [_transfer("read", part(entry, "mixed"))]
    job = Job(
        group=int(value_of(entry, "groupid") or 0),
        cpu=times(sum_of(value_of(entry, key) for key in ("usr_cpu", "sys_cpu")), 0.01),
        failed=bool(entry.get("error")),
        errors=value_of(entry, "total_err"),
        one_at_a_time=value_of(part(entry, "iodepth_level"), "1") == 100,
        options=options,
        transfers=[side for side in sides if side],
    )
    # With group_reporting, one entry stands for several threads, and adds up their run times.
    asked = int(amount(options.get("numjobs"), 1024) or 1)
    longest = max((side.seconds or 0 for side in job.transfers), default=0)
    threads = whole(ratio(value_of(entry, "job_runtime"), 1e3 * longest))
    job.copies = threads or 1
    if threads not in (1, asked) and (threads or asked > 1):
        job.options = {}  # unlike jobs, or an old version: one job's options may not be the whole's
    return job


def _transfer(direction: str, figures: Json) -> Transfer | None:
    rate = value_of(figures, "bw_bytes") or times(value_of(figures, "bw"), 1024)
    if not rate:
        return None
    suffix, unit = ("_ns", 1e-9) if "clat_ns" in figures else ("", 1e-6)
    total, completion = part(figures, "lat" + suffix), part(figures, "clat" + suffix)
    percentiles = part(total, "percentile") or part(completion, "percentile")
    ranked = {
        rank: value_of(percentiles, f"{rank}.000000") or value_of(percentiles, f"{rank}.00")
        for rank in common.RANKS
    }
    return Transfer(
        direction,
        rate,
        value_of(figures, "iops"),
        times(value_of(figures, "runtime"), 1e-3),
        times(value_of(total, "mean") or value_of(completion, "mean") or None, unit),
        {rank: times(value, unit) for rank, value in ranked.items()},
    )


FORMAT = common.load_format(
    "fio JSON", "fio --output-format=json JOB", showing('"fio version"'), _results
)
