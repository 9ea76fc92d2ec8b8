"""What NIC drivers call their counters and interrupts, for captures and imports alike."""

from narrows.parsers.drivers.counters import CounterPlan, CounterSum, plan_counters
from narrows.parsers.drivers.interrupts import describe_irq, tie_irqs
from narrows.parsers.drivers.table import guess_driver, is_virtual, refresh_seconds

__all__ = [
    "CounterPlan",
    "CounterSum",
    "describe_irq",
    "guess_driver",
    "is_virtual",
    "plan_counters",
    "refresh_seconds",
    "tie_irqs",
]
