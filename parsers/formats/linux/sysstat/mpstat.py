"""mpstat: CPU times, and with -I or -A, interrupts and softirqs by CPU."""

import re

from narrows.model.inventory import Cpu
from narrows.parsers.document import Document
from narrows.parsers.formats.linux.common import integer, linux_format, unusable
from narrows.parsers.formats.linux.sysstat.columns import record_reports
from narrows.parsers.formats.linux.sysstat.tables import Report, reports
from narrows.parsers.reading import Reading

_COMMAND = "mpstat -P ALL 2 5"
# sar has the same columns in another order: %steal comes straight after %iowait.
HEADING = re.compile(
    r"CPU[ \t]+(?:(?:(?:CORE|SOCK|NODE)[ \t]+)*%use?r[ \t]+%nice[ \t]+%sys(?:tem)?[ \t]+%iowait"
    r"[ \t]+%irq|(?:intr|HI|\d+|NMI)/s)"
)


def is_mpstat(columns: tuple[str, ...]) -> bool:
    return bool(HEADING.match(" ".join(columns)))


def _parse(document: Document) -> Reading:
    reading = Reading()
    found = list(reports(document, reading, is_mpstat))
    record_reports(reading, found, document.name)
    for report in found:
        if "SOCK" in report.columns:
            _note_topology(reading, report)
    if not reading.samples and not reading.warnings:
        raise unusable(document, "it has mpstat's heading but no whole row", _COMMAND)
    return reading


def _note_topology(reading: Reading, report: Report) -> None:
    """With -T the row for all CPUs leaves three cells blank, so only the others are whole."""
    for cells in report.rows:
        row = dict(zip(report.columns, map(integer, cells), strict=False))
        if len(cells) == len(report.columns) and (cpu := row["CPU"]) is not None:
            reading.inventory.cpus[cpu] = Cpu(row["SOCK"], row.get("CORE"), row.get("NODE"))


FORMAT = linux_format("mpstat", _COMMAND, lambda doc: bool(HEADING.search(doc.text)), _parse)
