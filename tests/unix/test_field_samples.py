"""The reconstructed samples say what they are, and hold the figures that were published."""

import csv

import pytest

from narrows.parsers.load import load_inputs
from support.places import SAMPLES

FIELD = SAMPLES / "field"
FOLDERS = sorted(path.name for path in FIELD.iterdir() if path.is_dir())


def test_every_folder_has_an_expected_answer():
    with (FIELD / "EXPECTED.tsv").open() as file:
        assert sorted(row["folder"] for row in csv.DictReader(file, delimiter="\t")) == FOLDERS


@pytest.mark.parametrize("folder", FOLDERS)
def test_is_labelled_and_wholly_read(folder):
    run = load_inputs([str(FIELD / folder)])
    assert run.provenance == "reconstructed"
    assert all(word in run.provenance_note for word in ("Rebuilt from", "Published:", "Filled in:"))
    assert [entry for entry in run.inputs if entry.skipped] == []


@pytest.mark.parametrize(
    ("folder", "metric", "total"),
    [
        ("hypertransport-link-full", "core.cpi", 11.73),
        ("two-dual-port-gen1-cards", "nic.tx_bytes", 2.87 * 2**30),
        ("shared-pcie-switch-receive", "load.bytes", 13e9 / 8),
        ("niu-interrupts-spread", "irq.time", 6.434),
        ("aix-small-requests-tuned", "nic.rx_packets", 1.4e6),
        ("aix-stretched-interval", "nic.rx_packets", 1.4e6),
    ],
)
def test_holds_the_published_figure(folder, metric, total):
    table = load_inputs([str(FIELD / folder)]).tables[metric]
    assert table.mean().sum() == pytest.approx(total, rel=2e-3)


def test_a_tool_whose_interval_stretched_is_flagged():
    warnings = load_inputs([str(FIELD / "aix-stretched-interval")]).warnings
    assert any("disagree" in warning and "topas" in warning for warning in warnings)
