"""Waits that an application's code does not show: for a name, for its log, or for a standby."""

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import saving
from narrows.analyzers.advice.knobs import own_words
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.solve.headroom import Span
from narrows.model.units import percent

SUBJECT, PLACE = "Hidden waits", 3
_NOTABLE = 0.2  # of the time for which a program has a call in hand
_SAVED_BY_A_CACHE = Span(0.8, 1.0)


@rule(
    "cache-lookups",
    "Stop looking a name up in DNS for each request",
    limits=("dependency", "round-trip", "pool"),
    trigger="A program spends much of each request's time waiting for a name server.",
    threshold=f"{percent(_NOTABLE)} of that time.",
    why="The C library caches no answers, so each new connection by name asks the name server.",
    risk="A cached address can be out of date.",
    watch="The calls in flight to port 53, in `narrows watch hops`.",
    lasts="Put it in the configuration of the application or the host.",
    system=None,
)
def cache_lookups(case: Case) -> Fix | None:
    for tier in case.system.tiers:
        served = tier.owed - tier.queued
        for hop in (one for one in tier.outbound if one.looks_up and served > 0):
            if (share := min((hop.in_flight or 0) / served, 1.0)) >= _NOTABLE:
                return Fix(
                    f"{tier.name} waited for the name server at {hop.address} for "
                    f"{percent(share)} of the time that it worked on a request.",
                    steps=[
                        f"Have {tier.name} keep its connections open, or cache the address. A "
                        "caching resolver on this host, or a line in /etc/hosts, does it too.",
                        "In /etc/resolv.conf, check that the first name server answers, and that "
                        "`search` and `ndots` do not turn one lookup into several.",
                    ],
                    relief=saving(Span(*(part * share for part in _SAVED_BY_A_CACHE))),
                    avoids_work=True,
                    also=("round-trip", "pool"),
                    assumes="Nearly all lookups are then answered from the cache.",
                )
    return None


@rule(
    "drain-output",
    "Write less to the log, or read it faster",
    limits=("dependency",),
    variant="output",
    trigger="A server is blocked writing to a full pipe, a terminal or a journal.",
    why="A pipe holds 64 KiB. Once it is full, the writer goes no faster than its reader.",
    risk="Lines that are dropped or still buffered are missing after a crash.",
    watch="The threads waiting to write output, in `narrows watch waits`.",
    lasts="Put it in the configuration of the application, or of whatever collects its log.",
    system=None,
)
def drain_output(case: Case) -> Fix | None:
    steps = [
        "Log fewer lines for each request, or have the log's reader forward them in batches.",
        "If lines may be dropped, do not wait for it: use an asynchronous logger or, for a "
        "container, `--log-opt mode=non-blocking`.",
    ]
    return Fix(case.evidence, steps=steps, avoids_work=True)


@rule(
    "standby-commits",
    "Wait for the standby less often, or bring it closer",
    limits=("dependency",),
    variant="standby",
    trigger="A database's sessions wait for a synchronous standby to confirm their commits.",
    why="Each commit takes a round trip to the standby, and a flush of the standby's disk.",
    risk="Without that wait, a failover can lose the latest commits.",
    watch="The sessions in each state, in the report's section on the database.",
    lasts="Put it in the database's configuration.",
    system=None,
)
def standby_commits(case: Case) -> Fix | None:
    batch = "Batch several changes in each transaction, or use a standby that is closer."
    return Fix(case.evidence, steps=[batch, *own_words(case.insides, Lever.SKIP_STANDBY)])
