"""Applying and putting back, on the affinity of a process that the test owns."""

import json
import os
import subprocess

import pytest

from narrows.analyzers.advice.settings import Setting, change
from narrows.collectors import leftovers
from narrows.model.errors import InputError, UsageError
from narrows.model.inventory import Flow, Inventory, Nic
from narrows.model.units import ranges
from narrows.trial import host, journal
from narrows.trial.applying import applied
from narrows.trial.connection import carrying_the_user
from narrows.trial.restoring import Restoration, recover
from support.places import in_process, narrows

ALLOWED = os.sched_getaffinity(0)
FIRST = min(ALLOWED)
NO_SUCH_CPU = 8000

pytestmark = pytest.mark.skipif(len(ALLOWED) < 2, reason="needs two CPUs")


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("NARROWS_JOURNAL_DIR", str(tmp_path))
    with journal.locked():
        pass


@pytest.fixture
def child():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


def pin(process, cpu=FIRST):
    return change("affinity", process.pid, old=ranges(ALLOWED), new=cpu)


def strand(process, path=None):
    """What a killed trial leaves."""
    path = path or journal.own_path()
    journal.save(path, [journal.Entry.of(pin(process).undo)])
    host.write(pin(process).wanted)
    return path


def edit(path, **fields):
    content = json.loads(path.read_text())
    content["restore"][0].update(fields)
    path.write_text(json.dumps(content))


def test_the_journal_is_private_and_exists_only_while_the_change_does(child):
    with pytest.raises(KeyboardInterrupt), applied([pin(child)]):
        assert os.sched_getaffinity(child.pid) == {FIRST}
        assert journal.own_path().stat().st_mode & 0o777 == 0o600
        raise KeyboardInterrupt
    assert os.sched_getaffinity(child.pid) == ALLOWED
    assert not leftovers.journals()


def test_a_refused_change_puts_back_those_before_it(child):
    with pytest.raises(host.SettingError), applied([pin(child), pin(child, NO_SUCH_CPU)]):
        pytest.fail("the load must not run")
    assert os.sched_getaffinity(child.pid) == ALLOWED
    assert not leftovers.journals()


def test_nothing_is_applied_without_its_undo(child):
    blind = change("affinity", child.pid, old=None, new=FIRST)
    with pytest.raises(host.SettingError), applied([blind]):
        pass
    assert os.sched_getaffinity(child.pid) == ALLOWED


def test_restore_puts_back_what_a_kill_left(child):
    strand(child)
    done = narrows("try", "--restore")
    assert (done.returncode, "Put back" in done.stderr) == (0, True)
    assert os.sched_getaffinity(child.pid) == ALLOWED
    assert not leftovers.journals()


def test_a_reused_thread_id_is_left_alone(child):
    edit(strand(child), birth="1")
    assert recover() == (Restoration(), [])
    assert os.sched_getaffinity(child.pid) == {FIRST}


def test_a_journal_from_before_a_reboot_is_dropped(child, monkeypatch):
    strand(child)
    monkeypatch.setattr(journal, "boot_id", lambda: "another")
    assert recover() == (Restoration(), [])
    assert not leftovers.journals()


def test_another_namespaces_interfaces_are_left_for_that_namespace(child):
    path = strand(child, journal.folder() / "try-elsewhere.json")
    theirs = journal.Entry(Setting("mtu", ("absent0",), "1500"), None)
    journal.save(path, [theirs, *journal.load(path)])
    assert recover() == (Restoration([pin(child).undo]), [path])
    assert journal.load(path) == [theirs]


def test_what_cannot_be_put_back_stays_in_the_journal(child):
    path = strand(child)
    edit(path, value=str(NO_SUCH_CPU))
    with pytest.raises(host.SettingError, match="could not be put back"):
        recover()
    assert path.exists()


@pytest.mark.parametrize(
    "fields",
    [{"form": "shell"}, {"value": "0; true"}, {"place": "1"}, {"place": [1]}, {"command": "true"}],
)
def test_a_journal_that_holds_anything_else_is_refused(child, fields):
    edit(strand(child), **fields)
    with pytest.raises(InputError, match="damaged"):
        recover()
    assert os.sched_getaffinity(child.pid) == {FIRST}


def test_a_journal_that_others_can_write_is_refused(child):
    strand(child).chmod(0o666)
    with pytest.raises(InputError, match="can write"):
        recover()


def test_one_trial_at_a_time(monkeypatch):
    monkeypatch.setattr(journal, "PATIENCE_SECONDS", 0.0)
    with journal.locked(), pytest.raises(UsageError, match="another trial"), journal.locked():
        pass


def test_the_users_connection_is_traced_to_the_ports_beneath(monkeypatch):
    nics = {
        "bond0": Nic(addresses=["192.0.2.5/24"], lower=["a", "b"]),
        "admin": Nic(addresses=["2001:db8::5"]),
        "data": Nic(addresses=["192.0.2.50/24"]),
    }
    monkeypatch.setenv("SSH_CONNECTION", "192.0.2.9 40000 192.0.2.5 22")
    inventory = Inventory(nics=nics, flows={"f": Flow(local="[2001:db8::5]:22")})
    assert carrying_the_user(inventory) == {"bond0", "a", "b", "admin"}


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("rps", "a load after --"),
        ("rsp -- true", "Did you mean rps?"),
        ("0 -- true", "no such finding"),
        ("1 --repeat 0 -- true", "out of range"),
        ("--restore rps", "nothing else"),
        ("1 -- no-such-load", "not found"),
    ],
)
def test_bad_usage(words, says):
    done = in_process("try", *words.split())
    assert (done.returncode, says in done.stderr) == (2, True), done.stderr


def test_doctor_and_record_name_a_journal_that_is_left(child, tmp_path):
    path = strand(child)
    with journal.locked():
        assert leftovers.warnings() == []
    assert "try --restore" in " ".join(narrows("doctor").stdout.split())
    assert str(path) in narrows("record", "-o", tmp_path / "r.narrows", "--", "true").stderr


def test_the_journals_folder_is_the_same_under_any_home(monkeypatch):
    monkeypatch.delenv("NARROWS_JOURNAL_DIR")
    usual = leftovers.folder()
    for name in ("HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "TMPDIR"):
        monkeypatch.setenv(name, "/elsewhere")
    assert leftovers.folder() == usual
