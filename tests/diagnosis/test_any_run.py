"""Whatever mix of series arrives, the answer is a well-formed diagnosis."""

import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from narrows.analyzers.diagnose import diagnose
from narrows.model.inventory import Cgroup, Flow, Inventory, Qdisc, Thread
from narrows.model.metrics import METRICS
from narrows.reports.json_output import diagnosis_json
from narrows.reports.terminal import print_diagnosis
from support.hosts import server
from support.runs import steady_run

COUNTERS = ["Tcp.OutSegs", "Tcp.RetransSegs", "Udp.RcvbufErrors", "TcpExt.TCPOFOQueue"]
INSTANCES = {
    "nic": ["eth0"],
    "ring": ["eth0/0", "eth0/1"],
    "irq": ["9/0", "9/all"],
    "net": COUNTERS,
    "pressure": ["some"],
    "link": ["0/0", "all/1"],
    "memory": ["0/0", "0/all", "all/all"],
    "pcie": ["socket0"],
}


@st.composite
def series(draw):
    families = draw(st.sets(st.sampled_from(sorted({name.split(".")[0] for name in METRICS}))))
    dice = draw(st.randoms(use_true_random=True))
    found = {}
    for name, metric in METRICS.items():
        family = name.split(".")[0]
        if family in families and dice.random() < 0.8:
            values = [0, 0.3, 0.97] if metric.unit == "share" else [0, 0.001, 1, 3e3, 3e9]
            keys = INSTANCES.get(family, ["0", "1", "all"])
            found[name] = {key: dice.choice(values) for key in keys if dice.random() < 0.8}
    return {name: instances for name, instances in found.items() if instances}


def described():
    host = server()
    host.threads["0"] = Thread("app", in_load=True, affinity=[0], cgroup="0")
    host.threads["1"] = Thread("other", serves_network=False)
    host.cgroups["0"] = Cgroup(2, quota=0.05, period=0.1)
    host.qdiscs["0"] = Qdisc("eth0", "tbf", "1:", rate=1e9)
    host.flows["0"] = Flow()
    host.memory_speed = 3200
    return host


@settings(max_examples=80)
@given(series(), st.sampled_from([described, Inventory]), st.sampled_from(["timed", "untimed"]))
def test_the_result_is_valid_json_and_prints(found, inventory, basis):
    result = diagnose(steady_run(found, inventory(), seconds=4, basis=basis))
    text = json.dumps(diagnosis_json(result), allow_nan=False)
    assert "nan%" not in text
    assert result.verdict.summary.endswith(".")
    print_diagnosis(result, Console(file=io.StringIO()), everything=True)


@given(series())
def test_totals_since_boot_never_give_a_verdict(found):
    result = diagnose(steady_run(found, described(), basis="since-boot"))
    assert result.verdict.kind == "unknown"
    assert result.ask_for
