"""Simulated output of every tool that can print for hours."""

from .counters import COUNTERS
from .loops import LOOPS
from .programs import PROGRAMS
from .progress import PROGRESS
from .samplers import SAMPLERS
from .servers import SERVERS
from .writing import Tool, write

__all__ = ["TOOLS", "Tool", "write"]

TOOLS = SAMPLERS | LOOPS | COUNTERS | PROGRAMS | PROGRESS | SERVERS
