"""vegeta's report, as text or JSON."""

import re

from narrows.model.units import number
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import go_options_of
from narrows.parsers.formats.loads.common import Json, Result, part, ratio, times, value_of
from narrows.parsers.formats.signs import Opening, Signs

_ROW = re.compile(
    r"^[ \t]*(Requests|Duration|Latencies|Bytes In|Success)\s+\[([\w, ]+)\]\s+(\d.*)", re.M
)
_TOTAL = re.compile(r"Requests\s+\[total")
_STATUSES = re.compile(r"Status Codes\s+\[code:count\](.*)")
_LATE = re.compile(r"timeout|deadline exceeded", re.I)
_DEFAULT_RATE = "50"
_KEPT_PACE = 0.98


def recognises(document: Document) -> bool:
    text = document.text
    return ("[total" in text and bool(_TOTAL.search(text))) or _is_json(text)


def _is_json(text: str) -> bool:
    return '"latencies"' in text and '"status_codes"' in text


def _results(document: Document) -> common.Results:
    if _is_json(document.text):
        reports = list(common.json_objects(document, "latencies"))
    else:
        reports = [_as_json(text) for text in common.split_runs(document.text, _TOTAL.pattern)]
    if (options := go_options_of(document.command, "vegeta", "report")) and options.has("every"):
        reports = reports[-1:]  # each repeats the run so far
    return (_result(one, document) for one in reports)


def _as_json(text: str) -> Json:
    """Under the names that -type=json gives them, and like it with times in nanoseconds."""
    rows = {
        label: dict(zip(names.split(", "), re.split(r", +", cells.strip()), strict=False))
        for label, names, cells in _ROW.findall(text)
    }
    lengths, latencies = (
        {name: times(common.seconds_of(cell), 1e9) for name, cell in part(rows, label).items()}
        for label in ("Duration", "Latencies")
    )
    statuses = _STATUSES.search(text)
    return {
        **part(rows, "Requests"),
        "requests": part(rows, "Requests").get("total"),
        "duration": lengths.get("attack") or lengths.get("total"),
        "wait": lengths.get("wait"),
        "latencies": {name + "th" * name.isdigit(): one for name, one in latencies.items()},
        "bytes_in": part(rows, "Bytes In"),
        "success": common.find(r"^#%", part(rows, "Success").get("ratio", ""), 0.01),
        "status_codes": dict(re.findall(r"(\d+):(\d+)", statuses[1])) if statuses else {},
        "errors": text.partition("Error Set:")[2].strip().partition("\n\n")[0].splitlines(),
    }


def _result(report: Json, document: Document) -> Result | None:
    count, latencies = value_of(report, "requests"), part(report, "latencies")
    attack = times(value_of(report, "duration"), 1e-9)
    seconds = attack and attack + (value_of(report, "wait") or 0.0) * 1e-9
    sent = ratio(count, attack) or value_of(report, "rate")
    if not count or not sent:
        return None
    load = common.http_load(
        tool="vegeta",
        seconds=seconds,
        operations_per_second=ratio(count, seconds) or sent,
        message_bytes=value_of(part(report, "bytes_in"), "mean"),
        latency=times(value_of(latencies, "mean"), 1e-9) or None,
    )
    common.set_percentiles(load, lambda rank: value_of(latencies, f"{rank}th"), 1e-9)
    load.bits_per_second = times(times(load.message_bytes, 8), load.operations_per_second)
    if (success := value_of(report, "success")) is not None:
        common.count_failures(load, 1, max(1 - success, 0))
    # Status 0 stands for no answer. The errors are listed once each, without their counts.
    unanswered = value_of(part(report, "status_codes"), "0") or 0.0
    errors = report["errors"] if isinstance(report.get("errors"), list) else []
    if unanswered and errors and all(_LATE.search(str(error)) for error in errors):
        load.timeouts = min(unanswered / count, 1.0)
    return Result(load, warnings=set_pace(load, count, sent, document.command))


def set_pace(load: Load, count: float, sent: float, command: tuple[str, ...]) -> list[str]:
    """`sent` is the requests that vegeta began each second. Gives a warning if it fell behind."""
    load.sent_per_second = sent
    if options := go_options_of(command, "vegeta", "attack"):
        requests, _, period = (options.get("rate") or _DEFAULT_RATE).partition("/")
        length = common.seconds_of(period if period[:1].isdigit() else f"1{period or 's'}")
        offered = ratio(common.find("^#$", requests), length) or None
        load.in_flight = options.number("max-workers")
    else:
        offered = _round_rate(count, sent)
    load.offered_operations_per_second = offered
    if not offered or sent >= _KEPT_PACE * offered:
        return []
    under_way = sent * (load.latency or 0.0)
    why = f"with about {number(round(under_way))} in flight" if under_way >= 0.5 else "none waiting"
    if load.in_flight and under_way >= _KEPT_PACE**2 * load.in_flight:
        why += ", which is its -max-workers"
    return [
        f"the generator did not keep its rate: vegeta sent {sent:,.0f} requests a second of the "
        f"{offered:,.0f} asked for, {why}"
    ]


def _round_rate(count: float, sent: float) -> float | None:
    """A round rate for a whole number of seconds, to the request, comes only from a pacer."""
    rate = float(f"{sent * (count - 1) / count:.2g}")
    seconds = round(count / sent)
    return rate if seconds and abs(rate * seconds - count) <= 1 else None


SIGNS = Signs("vegeta", openings=(Opening(_TOTAL.pattern, "result"),))
FORMAT = common.load_format("vegeta", "vegeta attack -rate N | vegeta report", recognises, _results)
