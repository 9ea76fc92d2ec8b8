"""What describes one series."""

from dataclasses import dataclass
from typing import Literal

ALL = "all"


@dataclass(frozen=True)
class Metric:
    name: str
    kind: Literal["count", "level"]
    unit: str
    instance: str
    meaning: str


@dataclass(frozen=True)
class Concern:
    """What an abnormal figure suggests. Several figures may show one concern."""

    id: str
    suggests: str
    settled_by: tuple[str, ...] = ()  # metrics, and facts as "facts.rings", most telling first
    kind: str | None = None  # the verdict that would say the same
    is_distress: bool = False  # while it shows, nobody can say that nothing limited the run
    needs_stalls: bool = False  # it costs nothing while the cores run at full speed


@dataclass(frozen=True)
class Abnormal:
    """How much of a metric is more than a healthy, busy host shows."""

    metric: str
    least: float  # a share of `of` where that is given, and otherwise in the metric's unit
    concern: Concern
    # With no full stop. {name} and {part} are an instance's, and {n} its figure.
    words: str
    of: str | None = None  # what went well: a metric, or METRIC:PATTERN for some of its instances
    instances: str = r"(?P<name>.*)"  # a pattern for those that this is about
    is_part: bool = False  # `of` already includes it, and it means nothing without that
    is_sum: bool = False  # it may count what another counts, and then that one is said
    below: bool = False  # it is abnormal to be under `least`
    timed_only: bool = False  # any host counts it, so only its rate can be abnormal
    less: str = ""  # an instance that counts its harmless part
