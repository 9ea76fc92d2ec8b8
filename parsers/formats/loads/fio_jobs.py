"""Add up fio's jobs into one load, whichever layout they were read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from narrows.model.workload import Load
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import amount, options_of
from narrows.parsers.formats.loads.common import Result, mean_of, ratio, sum_of, times

DIRECTIONS = ("read", "write", "trim")


@dataclass
class Transfer:
    """One direction of one job, or of one group that is reported together."""

    direction: str
    bytes_per_second: float
    operations_per_second: float | None
    seconds: float | None
    latency: float | None = None
    percentiles: dict[int, float | None] = field(default_factory=dict)  # by rank


@dataclass
class Job:
    group: int = 0
    copies: int = 1  # threads reported in this one entry
    cpu: float | None = None  # of one CPU, the mean over those threads
    failed: bool = False
    errors: float | None = None  # that continue_on_error let pass
    one_at_a_time: bool = False  # as a synchronous engine is, whatever iodepth says
    options: Mapping[str, str] = field(default_factory=dict)
    transfers: list[Transfer] = field(default_factory=list)


def command_options(command: Sequence[str]) -> dict[str, str]:
    """The options of a command line that defines one job. With more, they are not told apart."""
    options = options_of(command, "fio")
    if options is None or sum(name == "name" for name, _ in options.pairs) != 1:
        return {}
    return dict(options.pairs)


def results_of(jobs: Sequence[Job]) -> list[Result]:
    """One result for each group: `stonewall` runs groups one after another."""
    groups = sorted({job.group for job in jobs if job.transfers})
    return [_result([job for job in jobs if job.group == group]) for group in groups]


def _result(jobs: list[Job]) -> Result:
    transfers = [transfer for job in jobs for transfer in job.transfers]
    rate = sum(transfer.bytes_per_second for transfer in transfers)
    operations = sum_of(transfer.operations_per_second for transfer in transfers)
    load = Load(
        tool="fio",
        operation="IO",
        protocol="disk",
        seconds=max((t.seconds for t in transfers if t.seconds), default=None),
        bits_per_second=8 * rate,
        offered_bits_per_second=times(_offered(jobs, "rate"), 8),
        operations_per_second=operations,
        offered_operations_per_second=_offered(jobs, "rate_iops"),
        message_bytes=ratio(rate, operations),
        latency=mean_of((t.latency, t.operations_per_second) for t in transfers),
        streams=sum(job.copies for job in jobs),
        local_cpu=sum_of(times(job.cpu, job.copies) for job in jobs),
    )
    # Percentiles do not add, and the worst job's is an upper bound.
    common.set_percentiles(load, lambda rank: max(t.percentiles.get(rank) or 0 for t in transfers))
    if (errors := sum_of(job.errors for job in jobs)) and (done := times(operations, load.seconds)):
        load.loss = errors / (done + errors)
    for direction in DIRECTIONS:
        chosen = [transfer for transfer in transfers if transfer.direction == direction]
        figures = {
            "bytes_per_second": sum_of(t.bytes_per_second for t in chosen),
            "operations_per_second": sum_of(t.operations_per_second for t in chosen),
            "latency": mean_of((t.latency, t.operations_per_second) for t in chosen),
        }
        load.details |= {f"{direction}_{k}": v for k, v in common.known(**figures).items()}
    depths = [times(amount(job.options.get("iodepth"), 1024), job.copies) for job in jobs]
    reached = [job.copies if job.one_at_a_time else n for job, n in zip(jobs, depths, strict=True)]
    load.in_flight = None if None in reached else sum_of(reached)
    load.details |= common.known(queue_depth=sum_of(depths))
    failed = any(job.failed for job in jobs)
    return Result(load, warnings=["a fio job ended with an error"] if failed else [])


def _offered(jobs: list[Job], option: str) -> float | None:
    """The sum of the caps, if every direction of every job has one."""
    total = 0.0
    for job in jobs:
        caps = job.options.get(option, "").split(",")
        for transfer in job.transfers:
            # "read,write,trim": the last value given also serves the directions after it.
            cap = amount(caps[min(DIRECTIONS.index(transfer.direction), len(caps) - 1)], 1024)
            if not cap:
                return None
            total += cap * job.copies
    return total
