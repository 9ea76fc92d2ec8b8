"""Join the diagnoses of hosts that took part in one run, and name the host that limited it."""

from dataclasses import dataclass, replace

from narrows.analyzers.diagnosis import Diagnosis, Finding, NextLimit, Rung, Verdict
from narrows.analyzers.throughput import offered_is_met
from narrows.model.units import percent

# A host with less than this share of the busiest host's traffic only watched, or gave the orders.
BYSTANDER_SHARE = 0.02
# Hosts that carry this share of the traffic between them decide the whole run's rate.
WHOLE_SHARE = 0.85
# A fixed ceiling that is full explains the rate exactly. A full CPU may only be polling.
_FIXED_CEILINGS = ("rate-limit", "line-rate", "pcie")
_NO_LIMIT = ("none", "unknown")
_TRUST = {"low": 0, "medium": 1, "high": 2}


@dataclass
class _Host:
    name: str
    diagnosis: Diagnosis
    share: float | None  # of the busiest host's traffic
    runs_load: bool

    @property
    def verdict(self) -> Verdict:
        return self.diagnosis.verdict

    @property
    def takes_part(self) -> bool:
        return self.share is None or self.share >= BYSTANDER_SHARE

    @property
    def carries_all(self) -> bool:
        return self.share is None or self.share >= WHOLE_SHARE

    @property
    def points_away(self) -> bool:
        """A closed window, pause frames and lost packets are what a slow partner looks like."""
        kind, variant = self.verdict.kind, self.verdict.subject.variant
        return kind in ("flow-control", "loss") or variant == "peer-window"


def combine(diagnoses: list[Diagnosis]) -> Diagnosis:
    """The first diagnosis is that of the host where the load was started."""
    hosts = _hosts(diagnoses)
    limiting = _limiting(hosts)
    others = [host for host in hosts if host is not limiting]
    main, own = diagnoses[0], limiting.diagnosis
    told = main.run.load is not None and main.throughput.value is not None
    throughput = (main if told else system_under_test(diagnoses)).throughput
    scale = _quotient(throughput.value, own.throughput.value)
    next_limit = _next_limit(hosts, throughput.value, limiting)
    headroom = _quotient(next_limit.at if next_limit else None, throughput.value)
    elsewhere = next_limit is not None and not next_limit.where.startswith(f"{limiting.name}:")
    resources = [
        replace(resource, host=host.name) for host in hosts for resource in host.diagnosis.resources
    ]
    return replace(
        own,
        run=replace(
            own.run,
            load=main.run.load,
            labels={**main.run.labels, **own.run.labels},
            inputs=main.run.inputs,
            peers=[host.diagnosis.run for host in others],
        ),
        throughput=throughput,
        verdict=_verdict(limiting, others),
        next=next_limit,
        resources=sorted(resources, key=lambda resource: -(resource.utilization or 0)),
        findings=_findings(limiting, others, headroom if elsewhere else None),
        # One host's ladder knows nothing of the limits that wait on the others.
        ladder=[]
        if elsewhere or scale is None or not limiting.carries_all
        else _ladder(own, scale),
        capacity=_capacity(hosts, limiting).capacity,
        warnings=_warnings(hosts),
        hosts=[replace(h.diagnosis, verdict=replace(h.verdict, host=h.name)) for h in hosts],
    )


def system_under_test(diagnoses: list[Diagnosis]) -> Diagnosis:
    """The first host that carries all the traffic. Tables of several runs show its CPU figures."""
    return next(host for host in _hosts(diagnoses) if host.carries_all).diagnosis


def measured(diagnosis: Diagnosis) -> Diagnosis:
    """The same host's view in every run, wherever the limit lies."""
    return system_under_test(diagnosis.hosts) if diagnosis.hosts else diagnosis


def _quotient(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


def _hosts(diagnoses: list[Diagnosis]) -> list[_Host]:
    load = diagnoses[0].run.load
    # A disk or memory load says nothing through its hosts' network traffic.
    networked = load is None or load.protocol not in ("disk", "memory")
    traffic = [run.efficiency.bits_per_second if networked else None for run in diagnoses]
    most = max(rate or 0 for rate in traffic)
    hosts: list[_Host] = []
    for index, (diagnosis, rate) in enumerate(zip(diagnoses, traffic, strict=True)):
        name = diagnosis.run.host or diagnosis.run.inventory.hostname or f"host {index + 1}"
        if any(host.name == name for host in hosts):
            name = f"{name} ({index + 1})"
        hosts.append(_Host(name, diagnosis, _quotient(rate, most), index == 0))
    return hosts


def _limiting(hosts: list[_Host]) -> _Host:
    active = [host for host in hosts if host.takes_part]
    capped = [host for host in active if host.verdict.kind in _FIXED_CEILINGS]
    all_capped = sum(1 if host.share is None else host.share for host in capped) >= WHOLE_SHARE
    paced = hosts[0].verdict.kind == "none" and offered_is_met(hosts[0].diagnosis.throughput)
    if paced:
        return hosts[0]

    def blame(host: _Host) -> tuple[bool, bool, bool, bool, int, bool]:
        limited = host.verdict.kind not in _NO_LIMIT
        return (
            limited and not host.points_away,
            limited,
            all_capped and host.verdict.kind in _FIXED_CEILINGS,
            # "Nothing limits it" holds only if it holds for every host.
            host.carries_all if limited else host.verdict.kind == "unknown",
            _TRUST[host.verdict.confidence],
            host.carries_all,
        )

    return max(active, key=blame)


def _verdict(limiting: _Host, others: list[_Host]) -> Verdict:
    own = limiting.verdict
    evidence = [*own.evidence, *(_role(host, limiting) for host in others)]
    if own.kind == "none":
        return replace(own, evidence=evidence)
    summary = f"On {limiting.name}: {own.summary}"
    confidence = own.confidence
    limited = own.kind != "unknown"
    if limited and not limiting.carries_all:
        summary += (
            f" {limiting.name} carries {percent(limiting.share or 0)} of the traffic, so this is "
            "the limit of a client, not of the server."
        )
    elif limited and limiting.runs_load and not limiting.points_away and own.kind != "line-rate":
        summary += " This is the host that ran the load generator."
    rivals = [host for host in others if _is_rival(host, limiting)]
    if rivals and confidence == "high":
        confidence = "medium"
    return replace(
        own,
        where=f"{limiting.name}: {own.where}" if own.where else limiting.name,
        confidence=confidence,
        summary=summary,
        evidence=evidence,
        resource=own.resource and replace(own.resource, host=limiting.name),
        host=limiting.name,
    )


def _is_rival(host: _Host, limiting: _Host) -> bool:
    """Whether another host could explain the same rate by itself."""
    limited = host.verdict.kind not in _NO_LIMIT and not host.points_away
    return limited and host.carries_all and limiting.verdict.kind not in _FIXED_CEILINGS


def _role(host: _Host, limiting: _Host) -> str:
    kind = host.verdict.kind
    found = f"{kind} ({host.verdict.where})"
    if not host.takes_part:
        return f"{host.name} carried almost none of the traffic."
    if kind == "none":
        return f"Nothing measured on {host.name} is near its ceiling."
    if kind == "unknown":
        return f"The evidence from {host.name} cannot decide."
    if host.points_away and not limiting.points_away:
        return f"{host.name} shows {found}, which is how a limit at the other end looks from there."
    return f"{host.name} is at a limit too: {found}."


def _next_limit(hosts: list[_Host], rate: float | None, limiting: _Host) -> NextLimit | None:
    """Each host's next limit, moved onto the whole run's throughput. The nearest wins."""
    found = []
    for host in hosts:
        upcoming, own_rate = host.diagnosis.next, host.diagnosis.throughput.value
        if host is not limiting and _is_rival(host, limiting):
            upcoming = NextLimit(host.verdict.kind, host.verdict.where, own_rate)
        if upcoming and (host is limiting or (host.takes_part and host.carries_all)):
            growth = _quotient(upcoming.at, own_rate)
            if growth and not host.carries_all:
                growth = 1 + (growth - 1) * (host.share or 0)
            at = rate * growth if rate and growth else None
            found.append(NextLimit(upcoming.kind, f"{host.name}: {upcoming.where}", at))
    return min(found, key=lambda limit: limit.at or float("inf"), default=None)


def _findings(limiting: _Host, others: list[_Host], headroom: float | None) -> list[Finding]:
    def whole_gain(gain: float) -> float:
        gain = gain if limiting.carries_all else 1 + (gain - 1) * (limiting.share or 0)
        return min(gain, max(headroom, 1)) if headroom else gain

    findings: list[Finding] = []
    for host in (limiting, *(other for other in others if other.takes_part)):
        # A small buffer at the far end is cured there, though the sender is what shows it.
        helps = host is limiting or _is_rival(host, limiting) or limiting.points_away
        for finding in host.diagnosis.findings:
            gain = finding.gain if host is limiting else None
            taken = any(other.id == finding.id for other in findings)
            findings.append(
                replace(
                    finding,
                    id=f"{finding.id}@{host.name}" if taken else finding.id,
                    host=host.name,
                    gain=gain and (whole_gain(gain[0]), whole_gain(gain[1])),
                    helps_now=finding.helps_now and helps,
                    reversible=finding.reversible and host.runs_load,
                )
            )
    return findings


def _ladder(diagnosis: Diagnosis, scale: float) -> list[Rung]:
    return [
        replace(rung, throughput=(rates[0] * scale, rates[1] * scale))
        if (rates := rung.throughput)
        else rung
        for rung in diagnosis.ladder
    ]


def _capacity(hosts: list[_Host], limiting: _Host) -> Diagnosis:
    """A target is within reach only if it is for every host that would carry it."""
    doubt = {"yes": 0, "cannot tell": 1, "no": 2}
    asked = [limiting, *(host for host in hosts if host.carries_all)]
    return max(
        (host.diagnosis for host in asked),
        key=lambda own: doubt[own.capacity.answer] if own.capacity else -1,
    )


def _warnings(hosts: list[_Host]) -> list[str]:
    return [f"{host.name}: {text}" for host in hosts for text in host.diagnosis.warnings]
