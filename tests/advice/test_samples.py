"""The advice of the published investigations and of the lab, reached from their evidence."""

import shutil
import subprocess
from functools import cache

import pytest

import narrows
from narrows.reports.script import render_script
from support.advice import finding, ids
from support.places import SAMPLES

FIRST = {
    "field/two-dual-port-gen1-cards": "pcie-dual-port",
    "field/shared-pcie-switch-send": "pcie-shared-uplink",
    "field/too-few-msix-vectors": "solaris-msix",
    "field/nxge-uneven-rings": "solaris-hash",
    "field/niu-interrupts-spread": "solaris-processor-set",
    "field/dimms-4-banks-receive": "bank-conflicts",
    "field/all-tx-rings": "fewer-channels",
    "field/one-thread-jumbo-frames": "more-workers",
    "field/interrupt-delay-default": "solaris-blanking",
    "field/tx-ring-lock-400-connections": "send-lock",
    "field/aix-small-requests-untuned": "aix-queues",
    "field/aix-small-requests-tuned": "aix-second-adapter",
    "transcripts/all-interrupts-on-cpu0.txt": "irq-affinity",
    "transcripts/udp-hashed-on-addresses.txt": "rss-fields",
    "transcripts/card-trained-at-x2.txt": "pcie-downgraded",
    "transcripts/dual-port-gen1-card.txt": "pcie-dual-port",
    "transcripts/already-at-line-rate.txt": "faster-port",
}
ALSO = {
    "field/hypertransport-link-full": "zero-copy card-placement bind-threads",
    "field/shared-pcie-switch-send": "pcie-faster-card",
    "field/too-few-msix-vectors": "solaris-soft-rings",
    "field/one-thread-without-offload": "solaris-lso mtu",
    "field/aix-small-requests-untuned": "aix-bind-interrupts aix-krlock aix-delayed-ack "
    "aix-etherchannel-hash aix-slot",
}
NEVER = {
    "field/hypertransport-link-full": "more-cpus",
    "field/one-thread-with-offload": "solaris-lso",
    "field/one-thread-jumbo-frames": "mtu",
    "field/interrupt-delay-shortest": "solaris-blanking",
    "field/dimms-4-banks-send": "bank-conflicts",
    "field/two-tx-rings": "fewer-channels",
    "field/aix-small-requests-tuned": "aix-queues",
    "transcripts/old-drops-idle-now.txt": "larger-ring",
}


@cache
def diagnosed(name):
    return narrows.diagnose(SAMPLES / name)


@pytest.mark.parametrize("name", FIRST)
def test_the_first_finding(name):
    first = diagnosed(name).findings[0]
    assert (first.id, first.helps_now) == (FIRST[name], True)


@pytest.mark.parametrize("name", ALSO)
def test_further_advice(name):
    assert all(finding(diagnosed(name), one).helps_now for one in ALSO[name].split())


@pytest.mark.parametrize("name", NEVER)
def test_advice_that_would_be_wrong(name):
    assert NEVER[name] not in ids(diagnosed(name))


@pytest.mark.parametrize("name", FIRST)
def test_findings_are_whole_and_ranked(name):
    findings = diagnosed(name).findings
    for one in findings:
        assert all([one.measured, one.why, one.persist, one.risk, one.watch, one.assumptions])
        assert one.commands or one.steps
        assert one.gain is None or 1 <= one.gain[0] <= one.gain[1] <= 2 * one.gain[0]
    middles = [round((one.gain[0] * one.gain[1]) ** 0.5, 2) for one in findings if one.gain]
    assert middles == sorted(middles, reverse=True)
    subprocess.run(["sh", "-n"], input=render_script(diagnosed(name)), text=True, check=True)


def test_aix_interrupts_go_to_first_threads_and_never_to_cpu_0():
    diagnosis = diagnosed("field/aix-small-requests-untuned")
    cpus = [int(line.split()[2]) for line in finding(diagnosis, "aix-bind-interrupts").commands]
    assert cpus == [4, 8]


def test_a_solaris_file_is_put_back_whole_even_after_two_applications(tmp_path):
    fix = finding(diagnosed("field/too-few-msix-vectors"), "solaris-msix")
    (system := tmp_path / "system").write_text("* as it was\n")

    def run(command):
        line = command.replace("/etc/system", "system")
        subprocess.run([shutil.which("sh"), "-c", line], cwd=tmp_path, check=True)

    run(fix.commands[0])
    run(fix.commands[0])
    assert "set ddi_msix_alloc_limit=8\n" in system.read_text()
    run(fix.undo[-1])
    assert system.read_text() == "* as it was\n"
