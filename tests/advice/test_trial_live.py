"""The real command, against a shaper so slow that a busy machine fills it too."""

import os
import re
import shlex
import subprocess

import pytest

from support.parallel import at_once
from support.places import NARROWS, ROOT, needs_lab

pytestmark = [pytest.mark.live, pytest.mark.light, needs_lab]
SLOW_DOWN = "tc qdisc change dev lab0 root tbf rate 50mbit burst 256k latency 20ms"
SHOW = "tc -raw qdisc show dev lab0"
# A change of the shaper overwrites the limit of a FIFO beneath it.
ADD_CHILD = f"tc qdisc add dev lab0 parent $({SHOW} | cut -d' ' -f3)1 handle 77: pfifo limit 900"
TRY = f"{shlex.join(NARROWS)} try qdisc-rate"


def in_lab(folder, script):
    """The script gets the load as its arguments. The shaper must end as it began."""
    whole = f"{SLOW_DOWN}; {ADD_CHILD}; {SHOW} > before; {script}; echo $? > status; {SHOW} > after"
    environment = {**os.environ, "LAB_SECONDS": "3", "TMPDIR": str(folder)}
    environment["NARROWS_JOURNAL_DIR"] = str(folder / "narrows")
    environment["SSH_CONNECTION"] = "10.77.0.2 40000 10.77.0.1 22"
    command = [ROOT / "lab/scenario.sh", "qdisc-cap", "broken", "--", "sh", "-c", whole, "sh"]
    options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, timeout=120, check=True, **options)
    assert (folder / "before").read_text() == (folder / "after").read_text()
    assert not list((folder / "narrows").iterdir())
    return int((folder / "status").read_text()), done.stdout + done.stderr


def second_run_does(action):
    load = f'[ -e seen ] || {{ : > seen; exec "$@"; }}; {SHOW} > during; {action}'
    return f'{TRY} --yes -- sh -c {shlex.quote(load)} sh "$@"'


def was_changed(folder):
    return (folder / "during").read_text() != (folder / "before").read_text()


def test_a_trial_asks_warns_measures_and_restores(tmp_path):
    status, said = in_lab(tmp_path, f'echo y | {TRY} --repeat 1 -- "$@"')
    assert status == 0, said
    assert "your own connection to this host goes through lab0" in said
    assert float(re.search(r"Measured gain: +([\d.]+)×", said)[1]) > 1
    assert "Predicted gain:" in said


SCRIPTS = {
    "dry": second_run_does("").replace("--yes", "--yes --dry-run"),
    "fails": second_run_does("echo no route >&2; exit 3"),
    "interrupted": second_run_does("kill -INT $PPID; exec sleep 9"),
    "terminated": second_run_does("kill -TERM $PPID; exec sleep 9"),
    # The pipe stays open until the guardian has ended.
    "killed": f"{second_run_does('kill -KILL $PPID')} 2>&1 | cat",
}


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """Each one's folder, exit status and output. None of them measures a gain."""
    folders = {name: tmp_path_factory.mktemp(name) for name in SCRIPTS}
    return at_once(lambda name: (folders[name], *in_lab(folders[name], SCRIPTS[name])), SCRIPTS)


def test_a_dry_run_only_shows_the_commands(trials):
    folder, status, said = trials["dry"].result()
    assert (status, "tc qdisc change dev lab0" in said) == (0, True), said
    assert not (folder / "during").exists()


@pytest.mark.parametrize(
    ("ending", "expected"), [("fails", 2), ("interrupted", 130), ("terminated", 143)]
)
def test_settings_are_put_back_however_the_run_ends(trials, ending, expected):
    folder, status, said = trials[ending].result()
    assert status == expected, said
    assert was_changed(folder)


def test_a_load_that_fails_only_under_the_fix_is_quoted(trials):
    said = trials["fails"].result()[2]
    assert "  no route\n" in said
    assert "only under the change" in said


def test_the_guardian_puts_them_back_after_a_kill(trials):
    folder, _, said = trials["killed"].result()
    assert "its guardian undid that. Every setting is back as it was." in said
    assert not list(folder.glob("narrows-*"))
    assert was_changed(folder)
