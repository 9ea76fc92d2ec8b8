import subprocess
import sys

import pytest

import narrows
from support.places import SAMPLES

CARD = SAMPLES / "transcripts" / "card-trained-at-x2.txt"


def test_the_three_steps(tmp_path):
    run = narrows.load(CARD)
    assert run.frame("nic.rx_bytes")["ens1f0"].iloc[-1] == pytest.approx(12.9e9 / 8, rel=0.01)
    assert "nic.rx_bytes" in set(narrows.tidy(run)["metric"])
    diagnosis = narrows.diagnose(run, target="20Gbit/s")
    assert (diagnosis.verdict.kind, diagnosis.capacity.answer) == ("pcie", "no")
    narrows.report(diagnosis, tmp_path / "report.html", customer="Example Ltd")
    assert "Example Ltd" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_errors_have_one_base_class(tmp_path):
    with pytest.raises(narrows.NarrowsError, match="absent"):
        narrows.load([tmp_path / "absent"])


@pytest.mark.parametrize("words", [["--help"], ["record", "--help"], ["sweep", "--help"]])
def test_light_commands_import_no_pandas(words):
    command = [sys.executable, "-X", "importtime", "-m", "narrows", *words]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "narrows.cli" in imports
    assert "pandas" not in imports
    assert "numpy" not in imports
