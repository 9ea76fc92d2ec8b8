"""The heading that /proc/interrupts and /proc/softirqs share."""

import re

SOFTIRQS = r"(?:HI|TIMER|NET_[RT]X|BLOCK|BLOCK_IOPOLL|IRQ_POLL|TASKLET|SCHED|HRTIMER|RCU):"
_HEADING = re.compile(r"(?:\s*CPU[0-9]{1,5})+")


def cpu_heading(line: str) -> list[str]:
    """The CPUs that a heading names, which need not be all of them. Empty for any other line."""
    if not _HEADING.fullmatch(line):
        return []
    return [str(int(cpu)) for cpu in re.findall(r"\d+", line)]
