"""The first finding for each recorded fault of the lab."""

import pytest

import narrows
from support.places import SAMPLES

# The finding, and whether it is a setting that `try` can apply.
FIRST = {
    "app-thread": ("more-workers", False),
    "cgroup-throttle": ("cgroup-quota", True),
    "cpu-hog": ("move-thread", True),
    "softirq-one-cpu": ("rps", True),
    "one-ring": ("rps", True),
    "offloads-off": ("tso", True),
    "small-mtu": ("tso", True),
    "tcp-rwnd": ("peer-window", False),
    "tcp-sndbuf": ("send-buffer", True),
    "packet-loss": ("find-loss", False),
    "udp-rcvbuf": ("udp-buffer", False),
    "qdisc-cap": ("qdisc-rate", True),
}


@pytest.mark.parametrize("scenario", FIRST)
def test_the_first_finding(scenario):
    first = narrows.diagnose(SAMPLES / "lab" / f"{scenario}-broken.narrows").findings[0]
    assert (first.id, first.reversible) == FIRST[scenario]


def test_a_paced_load_needs_no_fix():
    findings = narrows.diagnose(SAMPLES / "lab" / "paced-broken.narrows").findings
    assert not any(finding.helps_now for finding in findings)
