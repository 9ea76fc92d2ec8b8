"""The real command, against two limits whose rates do not depend on a quiet machine."""

import json
import os
import shlex
import subprocess

import pytest

from support.places import NARROWS, ROOT, in_process, needs_lab

pytestmark = [pytest.mark.live, pytest.mark.light, needs_lab]
SHOW = "tc -raw qdisc show dev lab0"
TUNE = f"{shlex.join(NARROWS)} tune --yes --include qdisc-rate"


def in_lab(folder, script):
    environment = {**os.environ, "LAB_SECONDS": "2", "NARROWS_JOURNAL_DIR": str(folder / "j")}
    environment["LAB_EXTRA"] = str(ROOT / "lab/seeded/setup.sh")
    environment["LAB_CASE"] = "PROGRAM=iperf CLIENTS=1 SHAPER=40 OFFERED=200"
    whole = f"{SHOW} > before; {script}; {SHOW} > after"
    command = [ROOT / "lab/scenario.sh", "seeded", "broken", "--", "sh", "-c", whole, "sh"]
    options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, timeout=120, check=True, **options)
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    script = f'{TUNE} --max-runs 4 --keep -o out -- "$@"; {SHOW} > kept; sh out/tune.sh undo'
    said = in_lab(folder, f"{script}; {SHOW} > undone; sh out/tune.sh apply")
    return folder, said


def test_a_shaper_is_lifted_and_its_script_undoes_and_applies_it(tuned):
    folder, said = tuned
    before, kept, undone, after = (
        (folder / n).read_text() for n in ("before", "kept", "undone", "after")
    )
    assert before == undone != kept == after, said
    assert "1. Raise the shaper's rate [qdisc-rate] (policy)" in said
    unit = (folder / "out/persist/systemd/narrows-tune.service").read_text()
    assert 'ExecStart=/bin/sh -c "tc qdisc change dev lab0' in unit


def test_the_folder_is_read_again(tuned):
    result = json.loads(in_process("analyze", "--json", tuned[0] / "out").stdout)
    assert (result["applied"], len(result["runs"])) == (True, 4)
    assert result["total"]["low"] > 2
