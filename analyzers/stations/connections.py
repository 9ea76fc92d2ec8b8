"""connections: a listen queue, local ports, descriptors or conntrack run out."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.flows import tcp_counter
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import DROPS_CERTAIN, FULL, MOST
from narrows.model.units import number, percent, quantity

KINDS = (
    StationKind(
        "connections",
        "Connections",
        "opening connections",
        "Each new connection needs a place in a queue or a table of fixed size. When none is "
        "free, it is refused or has to try again.",
        (Trait.NETWORK, Trait.SOFTWARE, Trait.FIRM),
        (WrongFix("More workers or CPUs", "The work that is turned away never reaches them."),),
        "waits for",
        inflates=(Trait.FULL_CPU,),  # searching for a port, or refusing and retrying, fills a CPU
        settled_by=("listener.queue", "net.counter"),
        seen_in=("nic",),
    ),
)
HOLDUPS = (
    Holdup(
        "syn",
        "connections",
        "dropped SYN",
        "the accept queue of {program} was full, so they had to connect again",
        stops_all=False,
        usual_fixes=True,
    ),
)
_TIME_WAIT_SECONDS = 60.0
_USED_UP = 0.98  # a table this full is refusing entries between two looks


def examine(system: System, survey: Survey) -> None:
    _listen_queue(system, survey)
    _ports(system, survey)
    _descriptors(system, survey)
    _conntrack(system, survey)
    if "TcpExt.ListenOverflows" in system.view.amounts("net.counter").index:
        survey.clear("connections", "No listen queue overflowed enough to matter.")


def _failing(system: System) -> bool:
    return (system.work.failed or 0) >= DROPS_CERTAIN


def _failures(system: System) -> list[Evidence]:
    """Work that the load saw fail, which bears out a table that was found full."""
    failed = system.work.failed or 0
    said = f"{percent(failed)} of the work failed."
    return [Evidence("queue", said, "load.operations", failed)] if _failing(system) else []


def _add(survey: Survey, variant: str, where: str, sign: str, **figures: float | None) -> Station:
    used, ceiling = figures.get("used"), figures.get("ceiling")
    basis = "the configured limit" if ceiling else "bursts overflow a queue at any mean rate"
    station = Station("connections", where, used, ceiling, "connections", basis)
    station.subject, station.signs, station.scales = Subject(variant=variant), [sign], False
    return survey.add(variant, station)


def fullest_listener(view: View) -> tuple[str, float, float] | None:
    """Its address, its queue's length and its limit."""
    queues, limits = view.any_basis("listener.queue"), view.any_basis("listener.backlog")
    if queues.empty or (shares := ((queues + 1) / (limits + 1)).dropna()).empty:
        return None
    name = str(shares.idxmax())
    return name, float(queues[name]), float(limits[name])


def _listen_queue(system: System, survey: Survey) -> None:
    view, work = system.view, system.work
    accepts, syns = (
        tcp_counter(view, f"TcpExt.{n}") for n in ("ListenOverflows", "TCPReqQFullDrop")
    )
    dropped, opened = accepts + syns, tcp_counter(view, "Tcp.PassiveOpens")
    listener = fullest_listener(view)
    # One look at a queue says something of a run only beside other figures from that run.
    during_run = any(table.basis != "since-boot" for table in view.run.tables.values())
    over = during_run and listener is not None and listener[1] > listener[2]
    # A load that only opens its connections at the start loses a moment, and no throughput.
    matters = not work.counts_operations or dropped >= DROPS_CERTAIN * (work.rate or 0)
    if not over and (dropped < max(DROPS_CERTAIN * opened, 1) or not matters):
        return
    where = f"the listen queue of {listener[0]}" if listener else "a listen queue"
    unit = "a second" if view.basis("net.counter") == "timed" else "in the run"
    evidence: Lines = []
    if dropped:
        accepted = f", and {number(opened)} were accepted" if opened else ""
        said = f"{quantity(dropped, 'connections')} {unit} found it full{accepted}."
        evidence.append(Evidence("set ceiling", said, "net.counter", dropped))
    if listener:
        held = f"It held {number(listener[1])} against a limit of {number(listener[2])}."
        said = held if listener[1] else f"Its limit is {number(listener[2])}."
        evidence.append(Evidence("queue", said, "listener.queue", *listener[1:], "sampled"))
    evidence.append("A client whose connection is dropped waits a second before it tries again.")
    sign = f"{quantity(dropped, 'overflows')} {unit}" if dropped else "over its limit"
    station = _add(survey, "syn" if syns > accepts else "listen", where, sign, used=dropped)
    # A server with no CPU to spare accepts slowly, and its queue is then only a symptom.
    if system.cpu_bound is not False:
        evidence.append(doubt("A server that is short of CPU time would overflow it too."))
    elif work.unit == "bit/s":
        evidence.append(doubt("The connections that did open may carry all that they could."))
    saturation = Saturation.FULL if dropped and not system.cpu_bound else Saturation.NEAR
    summary = f"New connections overflow {where}, and are dropped."
    survey.report(saturation, station, summary, evidence)


def _ports(system: System, survey: Survey) -> None:
    view = system.view
    bounds = view.inventory.settings.get("net.ipv4.ip_local_port_range", "").split()
    lingering = view.any_basis("sockets.count").get("time-wait")
    if len(bounds) != 2 or not all(map(str.isdecimal, bounds)) or not lingering:
        return
    ports = int(bounds[1]) - int(bounds[0]) + 1
    opens, accepts = (
        view.rate("net.counter", f"Tcp.{way}Opens") or 0.0 for way in ("Active", "Passive")
    )
    # Those used in the last minute are all taken, and only what this host opens takes one.
    span = min(view.window.seconds if view.window else _TIME_WAIT_SECONDS, _TIME_WAIT_SECONDS)
    held = opens * span <= 2 * ports and (accepts * span <= ports or opens >= MOST * accepts)
    steady = opens * _TIME_WAIT_SECONDS >= MOST * ports and span >= _TIME_WAIT_SECONDS
    if lingering < FULL * ports or not held or not (steady or _failing(system)):
        return
    sign = f"{lingering:,.0f} sockets in TIME_WAIT"
    station = _add(
        survey, "ports", "the local ports", sign, used=min(lingering, ports), ceiling=ports
    )
    evidence: Lines = [
        Evidence(
            "ceiling", f"{sign} held the {ports:,} local ports.", "sockets.count", lingering, ports
        ),
        f"Each stays for {_TIME_WAIT_SECONDS:.0f} s, which allows one destination "
        f"{number(ports / _TIME_WAIT_SECONDS)} new connections a second.",
    ]
    summary = "This host has run out of local ports for the connections that it opens."
    survey.report(Saturation.FULL, station, summary, [*evidence, *_failures(system)])


def _descriptors(system: System, survey: Survey) -> None:
    inventory, load = system.view.inventory, system.view.run.load
    for program in system.path:
        for process in filter(None, map(inventory.processes.get, program.processes)):
            limit = process.descriptor_limit
            if limit and process.descriptors >= _USED_UP * limit:
                name, opened = program.name, process.descriptors
                seen = f"{name} had {opened:,} files open, of {limit:,} allowed."
                _out_of_descriptors(system, survey, name, limit, seen).programs = (program.id,)
                return
    allowed = inventory.settings.get("ulimit.nofile", "")
    if load and load.failed_connections and (asked := load.streams):
        seen = f"{load.failed_connections:,} of {asked:,} connections could not be opened"
        if allowed.isdecimal() and int(allowed) <= asked:
            name, seen = load.tool or "the load", f"{seen}, and `ulimit -n` is {int(allowed):,}."
            _out_of_descriptors(system, survey, name, int(allowed), seen)
        elif load.failed_connections >= DROPS_CERTAIN * asked:
            survey.hints.append(f"{seen}.")


def _out_of_descriptors(
    system: System, survey: Survey, name: str, limit: int, seen: str
) -> Station:
    where, sign = f"the descriptors of {name}", "at its limit of open files"
    station = _add(survey, "descriptors", where, sign, used=limit, ceiling=limit)
    load = system.view.run.load
    refused = _failing(system) or bool(load and load.failed_connections)
    # The connections that did open may well fill a CPU, and then more of them would gain nothing.
    saturation = Saturation.FULL if refused or not system.cpu_bound else Saturation.NEAR
    summary = f"{name} has run out of file descriptors, so it can open no more connections."
    evidence = [
        Evidence("set ceiling" if refused else "ceiling", seen, "descriptors", limit, limit)
    ]
    survey.report(saturation, station, summary, evidence)
    return station


def _conntrack(system: System, survey: Survey) -> None:
    tracked = system.view.any_basis("sockets.count").get("tracked", 0.0)
    limit = system.view.inventory.settings.get("net.netfilter.nf_conntrack_max", "")
    if not limit.isdecimal() or not 0 < _USED_UP * int(limit) <= tracked:
        return
    station = _add(
        survey, "conntrack", "the conntrack table", "full", used=tracked, ceiling=int(limit)
    )
    said = f"It held {tracked:,.0f} entries, of {int(limit):,}."
    evidence = [Evidence("ceiling", said, "sockets.count", tracked, int(limit))]
    summary = "The firewall's table of connections is full, so it drops the packets of new ones."
    survey.report(Saturation.FULL, station, summary, [*evidence, *_failures(system)])
