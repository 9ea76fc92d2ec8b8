"""What a sleeping thread is said to wait for, from made-up files of /proc as x86-64 fills them."""

import os
import sys
from collections import Counter
from types import SimpleNamespace
from unittest import mock

import pytest

from narrows.collectors.host import Host
from narrows.collectors.kernel.blocking import Blocking, Wait
from narrows.collectors.sources.waits import Waits, _Holder

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the calls are x86-64's")

PID = 100
PREAD, SEMOP, FUTEX, GET_EVENTS, SEMTIMEDOP, EPOLL_PWAIT, URING = 17, 65, 202, 208, 220, 281, 426
READ, WRITE = 0, 1
PRIVATE_WAIT, FOREVER, NANOSLEEP = 0x80, 2**64 - 1, 230


@pytest.fixture
def process(tmp_path):
    folder = tmp_path / "proc" / str(PID)
    for name in ("fd", "fdinfo", "task"):
        (folder / name).mkdir(parents=True)
    return folder


@pytest.fixture
def blocking(tmp_path):
    return Blocking(Host(str(tmp_path)))


def asleep(process, tid, call, *arguments, place="0"):
    """With no `call`, its file may not be read."""
    thread = process / "task" / str(tid)
    thread.mkdir(exist_ok=True)
    if call is not None:
        words = [hex(word) for word in (*arguments, *[0] * 8)[:8]]
        (thread / "syscall").write_text(f"{call} {' '.join(words)}\n")
    (thread / "wchan").write_text(place)
    (thread / "stat").write_text(f"{tid} (worker) S 1")
    return PID, tid


def causes_at(process, blocking, addresses, value):
    threads = [
        asleep(process, tid, FUTEX, address, PRIVATE_WAIT, value)
        for tid, address in enumerate(addresses, PID)
    ]
    return [blocking.look(*thread).cause for thread in threads * 2][len(threads) :]


def lacks_of(tmp_path, thread):
    journal = mock.Mock()
    source = Waits(Host(str(tmp_path)), journal, SimpleNamespace(watched=[]), mock.Mock())
    for _ in range(10):
        source._blocking.look(*thread)
    source._note_lacks()
    return [call.args for call in journal.not_measured.call_args_list]


@pytest.mark.parametrize("value", [0xFFFFFFFF, 2], ids=["Rust's park", "musl's condition"])
def test_threads_that_are_parked_on_words_of_their_own_wait_for_no_mutex(process, blocking, value):
    assert causes_at(process, blocking, [0x1000, 0x2000, 0x3000], value) == ["futex"] * 3


@pytest.mark.parametrize("value", [2, 0x80000010], ids=["glibc", "musl"])
def test_threads_that_share_a_taken_word_wait_for_a_mutex(process, blocking, value):
    assert causes_at(process, blocking, [0x1000] * 3, value) == ["mutex"] * 3


@pytest.mark.parametrize("call", [URING, GET_EVENTS])
def test_a_wait_for_a_completion_is_not_called_a_disk(process, blocking, call):
    assert blocking.look(*asleep(process, PID, call, 5)) == Wait("completion")


@pytest.mark.parametrize("call", [SEMOP, SEMTIMEDOP])
def test_a_semaphore_is_no_file_lock(process, blocking, call):
    assert blocking.look(*asleep(process, PID, call, 0)) == Wait("semaphore", 0)


def test_a_system_call_that_may_not_be_read_is_listed_as_not_measured(process, tmp_path):
    ((_, why, cure),) = lacks_of(tmp_path, asleep(process, PID, None, place="futex_wait_queue"))
    assert "may not be read" in why and "ptrace_scope" in cure


def test_a_kernel_that_names_no_places_still_shows_a_disk(process, blocking, tmp_path):
    (process / "fd" / "3").symlink_to("/data/table")
    thread = asleep(process, PID, PREAD, 3)
    assert blocking.look(*thread) == Wait("disk")
    ((_, why, _),) = lacks_of(tmp_path, thread)
    assert "does not say where a thread sleeps" in why


def test_a_runtime_that_polls_a_pipe_waits_for_a_child_and_no_lock(process, blocking):
    (process / "fdinfo" / "4").write_text("tfd:        5 events: 19\ntfd:        6 events: 19\n")
    (process / "fd" / "5").symlink_to("anon_inode:[eventfd]")
    (process / "fd" / "6").symlink_to("pipe:[4711]")
    assert blocking.look(*asleep(process, PID, EPOLL_PWAIT, 4, 0, 128, FOREVER)) == Wait("child")


@pytest.mark.parametrize(
    ("call", "descriptor", "link", "place", "wait"),
    [
        (WRITE, 7, "/run/app/log.fifo", "anon_pipe_write", Wait("output", 7)),
        (WRITE, 1, "pipe:[4711]", "0", Wait("output", 1)),
        (WRITE, 2, "socket:[4711]", "sock_alloc_send_pskb", Wait("output", 2)),
        (WRITE, 7, "socket:[4711]", "sk_stream_wait_memory", Wait("network")),
        (WRITE, 1, "/var/log/app.log", "balance_dirty_pages", Wait("disk")),
        (READ, 0, "pipe:[4711]", "pipe_read", Wait("child")),
    ],
)
def test_a_write_that_waits_for_its_reader(process, blocking, call, descriptor, link, place, wait):
    (process / "fd" / str(descriptor)).symlink_to(link)
    assert blocking.look(*asleep(process, PID, call, descriptor, place=place)) == wait


def mutex_owned_by(process, owner):
    (process / "mem").write_bytes(bytes(0x1008) + owner.to_bytes(4, sys.byteorder))
    return PID, 0x1000


def test_the_holder_of_a_mutex_is_found_by_the_owner_that_it_names(process, blocking):
    asleep(process, 107, NANOSLEEP)
    assert blocking.look_at_holder(*mutex_owned_by(process, 107)) == Wait("timer")
    with pytest.raises(OSError):
        blocking.look_at_holder(*mutex_owned_by(process, 0))


@pytest.mark.parametrize(
    ("cause", "already_seen", "after"),
    [("timer", 0, 750), ("timer", 500, 750), ("timer", 900, 900), ("futex", 0, 0)],
    ids=["missed", "partly seen", "counted once", "an idle pool's holder"],
)
def test_a_holder_at_work_is_counted_however_large_the_crowd(cause, already_seen, after):
    total = Counter({"held": 10**12, cause: already_seen * 10**6})
    whole = total.total()
    _Holder(PID, 0x1000, Counter(), 0.0, 4, Counter({cause: 3})).correct(total, 1.0)
    assert (total[cause], total.total()) == (after * 10**6, whole)
