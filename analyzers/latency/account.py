"""The account of a run's latency: its figures, and each cause's share of the tail."""

from dataclasses import dataclass, field

from narrows.analyzers.diagnosis import Hop, Latency, TailCause
from narrows.analyzers.graph.hops import turns_of
from narrows.analyzers.graph.hosts import Host
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.work import clients_are_idle, offered_is_met
from narrows.analyzers.latency import forecast, shares
from narrows.analyzers.latency.calls import RANKS, Calls
from narrows.analyzers.latency.moments import Moments
from narrows.analyzers.latency.queues import rank_of_calls
from narrows.analyzers.latency.suspect import Suspect
from narrows.analyzers.latency.tail import Tail
from narrows.analyzers.thresholds import FAR_WORSE, MOST, NOTICEABLE_DELAY
from narrows.model.errors import UsageError
from narrows.model.hops import Turns
from narrows.model.latency_bound import STATISTICS
from narrows.model.table import Window
from narrows.model.units import duration, number

_FEWEST_CALLS = 20
_LEAST_SHARE = 0.05  # of the excess; a smaller one is within the error of the marks' times
_ONE_CALL_EACH = 1.5  # calls for each operation, up to which a call's time is the operation's


@dataclass
class Account:
    latency: Latency
    tail: Tail | None = None
    suspects: list[Suspect] = field(default_factory=list)  # as `latency.tail`, the largest first
    warnings: list[str] = field(default_factory=list)
    of_every_call: bool = False  # even a quick call misses the bound, so all of its time counts

    def add(self, suspect: Suspect, moments: Moments, after: float, halved: bool = False) -> None:
        self.suspects.append(suspect)
        self.latency.tail.append(
            TailCause(
                suspect.kind,
                suspect.sign,
                suspect.holdup.name,
                suspect.program.name if suspect.program else None,
                suspect.share,
                forecast.around(after, self.latency.value),
                moments.windows(),
                suspect.other,
                suspect.host.name,
                remains=halved or suspect.queue is not None,
            )
        )


def account_of(hosts: shares.Rated) -> Account | None:
    """The first host is the one where the load was started. None if no latency was measured."""
    system = hosts[0][0].system
    calls, hop, source = _timed_calls([host for host, _ in hosts])
    each = _calls_of_an_operation(system, calls, hop) if calls and hop else 1.0
    figures = _figures(system, calls, each)
    if (statistic := _statistic(system, figures)) is None:
        return None
    bound = system.view.run.max_latency
    latency = Latency(figures, statistic, bound.seconds if bound else None, source)
    account = Account(latency, warnings=_fell_behind(system, latency))
    if calls is None:
        _by_length(account, hosts)
        return account
    latency.calls = Turns(calls.starts, calls.seconds, calls.weights)
    latency.of_single_calls = each > _ONE_CALL_EACH and statistic not in system.work.latency
    each = 1.0 if latency.of_single_calls else each
    rank = rank_of_calls(RANKS[statistic], each)
    calls = _with_hidden_calls(system, calls, rank, account)
    tail = Tail(_watched(calls, hosts), rank)
    if bound and latency.value - tail.quick < MOST * (latency.value - bound.seconds):
        _of_every_call(account, hosts)
    else:
        overhead = _overhead(latency, calls, each) if hop and not latency.of_single_calls else 0.0
        # A request that is lost on its way is slow only as the load tool sees it.
        if tail.value + overhead < MOST * latency.value:
            _by_length(account, hosts, tail.value + overhead)
        if not account.suspects:
            _by_time(account, tail, hosts, overhead)
    return account


def _calls_of_an_operation(system: System, calls: Calls, hop: Hop) -> float:
    """A tool's rate is of its whole run, which a few late replies make longer than the window."""
    work, each = system.work, hop.per_operation or 1.0
    operations = (work.rate or 0.0) * (work.seconds or 0.0)
    return max(min(each, calls.count / operations) if operations else each, 1.0)


def _overhead(latency: Latency, calls: Calls, each: float) -> float:
    """An operation's time beyond one call's: its other calls, the network and the load tool."""
    usual = calls.quantile(0.5)
    return max(latency.figures.get("p50") or usual * each, usual) - usual


def _by_length(account: Account, hosts: shares.Rated, least: float = 0.0) -> None:
    """`least` is what the percentile is known to be without these causes."""
    latency = account.latency
    excess = latency.value - (latency.figures.get("p50") or min(latency.figures.values()))
    found = shares.by_length(hosts, excess, RANKS[latency.statistic]) if excess > 0 else []
    for one in _largest(found):
        account.add(one, one.moments, max(latency.value - one.share * excess, least))


def _of_every_call(account: Account, hosts: shares.Rated) -> None:
    """The forecast is for half of each cause's time."""
    account.of_every_call = True
    for one in _largest(shares.of_every_call(hosts)):
        account.add(one, one.moments, account.latency.value * (1 - one.share / 2), halved=True)


def _by_time(account: Account, tail: Tail, hosts: shares.Rated, overhead: float) -> None:
    account.tail, value = tail, account.latency.value
    # The calls show only a part of a tail that is mostly the load tool's own queue.
    seen = min(tail.excess / max(value - tail.quick - overhead, 1e-9) / MOST, 1.0)
    for one in _largest(shares.by_time(hosts, tail), seen):
        after = forecast.without(tail, one, overhead) + (1 - seen) * value
        one.share *= seen
        marked = one.metric == "stalls"
        account.add(one, tail.telling(one.moments) if marked else tail.episodes_of(one.held), after)


def _timed_calls(hosts: list[Host]) -> tuple[Calls | None, Hop | None, str]:
    """From the load tool's log, which has them all, or else from the first hop."""
    load = hosts[0].system.view.run.load
    sources: list[tuple[System, Turns | None, Hop | None, str]] = []
    if load:
        sources.append((hosts[0].system, load.turns, None, f"the log of {load.tool or 'the load'}"))
    for system in (host.system for host in hosts):
        for hop in sorted(system.first_hops, key=lambda one: -(one.rate or 0))[:1]:
            name = f"the calls to {system.name_of(hop.target)}"
            sources.append((system, turns_of(system.view, hop), hop, name))
    for system, turns, first, source in sources:
        calls = Calls.of(turns, _window(system)) if turns else None
        if calls and calls.count >= _FEWEST_CALLS:
            return calls, first, source
    return None, None, ""


def _window(system: System) -> Window | None:
    """A load tool's percentiles are of its whole run, and not only of the steady part."""
    return None if system.whole_run else system.view.window


def _figures(system: System, calls: Calls | None, each: float) -> dict[str, float]:
    """The load tool's own, and from the calls those that it left out."""
    stated = system.work.latency
    if calls is None or (each > _ONE_CALL_EACH and stated.keys() - {"mean"}):
        return dict(stated)
    timed = {name: calls.quantile(rank) for name, rank in RANKS.items()}
    return timed | stated if system.whole_run else timed


def _statistic(system: System, figures: dict[str, float]) -> str | None:
    bound = system.view.run.max_latency
    measured = [name for name in STATISTICS if figures.get(name)]
    if bound is None:
        return next(iter(measured), None)
    if not measured or bound.statistic not in (None, *measured):
        cause = (
            f"this run has only {', '.join(measured)}" if measured else "this run has no latency"
        )
        cure = "Include the load tool's output, or record as root, so that calls are timed."
        raise UsageError("--max-latency", cause, cure)
    return bound.statistic or measured[0]


def _watched(calls: Calls, hosts: shares.Rated) -> Calls:
    """Those made while stalls were looked for, unless that leaves out most of them."""
    looked = (host.system.view.run.stalls for host, _ in hosts)
    spans = [span for stalls in looked if stalls for span in stalls.watched]
    if not spans:
        return calls
    first, last = min(span.start for span in spans), max(span.end for span in spans)
    inside = calls.where((calls.starts >= first) & (calls.starts <= last))
    return inside if inside.count >= MOST * calls.count else calls


def _with_hidden_calls(system: System, calls: Calls, rank: float | None, account: Account) -> Calls:
    """A tool with a fixed number of clients sends nothing while they all wait for a stall."""
    load, work, latency = system.view.run.load, system.work, account.latency
    clients, rate = work.in_flight, work.offered or work.rate
    if not (load and load.tool and load.in_flight and clients and rate and work.counts_operations):
        return calls
    whole = calls.with_those_held_back(max(clients / rate, calls.quantile(0.5)))
    stated, true = latency.value, whole.quantile(rank)
    if not is_far_worse(true, calls.quantile(rank)):
        return calls
    if not is_far_worse(true, stated):  # it counts from when each was due, as wrk2 does
        return whole
    latency.corrected = true
    account.warnings.append(
        f"{load.tool} hid the tail: it sent nothing while its clients waited for a stall. With the "
        f"requests that it held back, the {latency.name} is about "
        f"{duration(true)}, and not {duration(stated)}. Use a tool that keeps its pace, such as "
        "vegeta or wrk2."
    )
    return whole


def _fell_behind(system: System, latency: Latency) -> list[str]:
    """A tool that says what it sent has been warned of by its reader."""
    load, work = system.view.run.load, system.work
    if not (load and load.tool and load.sent_per_second is None and work.rate and work.offered):
        return []
    if offered_is_met(work) or work.failed or not clients_are_idle(work):
        return []
    stalled = is_far_worse(latency.value, work.latency["mean"])
    why = "as it skips those due during a stall" if stalled else "though its clients were idle"
    return [
        f"{load.tool} did not keep its rate: it made {number(work.rate)} calls a second of the "
        f"{number(work.offered)} asked for, {why}."
    ]


def is_far_worse(seconds: float, than: float) -> bool:
    return seconds >= max(FAR_WORSE * than, than + NOTICEABLE_DELAY)


def _largest(suspects: list[Suspect], seen: float = 1.0) -> list[Suspect]:
    large = (one for one in suspects if one.share * seen >= _LEAST_SHARE)
    return sorted(large, key=lambda one: -one.share)
