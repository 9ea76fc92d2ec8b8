import re
import textwrap

import pytest

from narrows.model.errors import InputError
from narrows.parsers.load import load_inputs
from support.ingest import (
    NOON,
    date,
    figures,
    interrupts,
    load_text,
    mpstat,
    ring_rates,
    skipped,
    stats,
    transcript,
)
from support.places import SAMPLES

RATES = ("timed", [1000, 3000])
TOTALS = ("untimed", [10000, 30000])


def test_a_transcript_gives_rates_on_one_timeline(tmp_path):
    run = load_text(tmp_path, transcript())
    assert ring_rates(run) == RATES
    assert run.tables["irq.count"].mean()["41/1"] == 300
    assert list(run.frame("cpu.user").index) == [5, 10]
    assert (run.started, run.span, run.inventory.hostname) == (NOON, (0, 10), "db1")
    assert (run.inventory.irqs["41"].device, run.inventory.irqs["41"].ring) == ("eth0", 1)
    assert (run.warnings, run.provenance) == ([], "recorded")


@pytest.mark.parametrize(
    "prompt",
    [
        "root@db1:~# ",
        "root@db1:~#",
        "me@db1:/var/tmp$ sudo ",
        "me@db1 ~ % ",
        "me@db1:~> sudo -u root /usr/sbin/",
        "(venv) [me@db1 src]$ LC_ALL=C ",
        "[12:00:01] root@db1 [ ~ ]# ",
        "db1:~ # ",
        "db1# ",
        "-bash-4.2$ ",
        "# ",
        "$ ",
        "% ",
        "+ ",
        "❯ ",
        "➜  ~ ",
        "└─$ ",
        "### ",
        "$ ssh -p 22 root@db1 ",
        "# ip netns exec blue ",
        " ~]# ",
        "λ ",
        "db1 /var/tmp » ",
        "(prod) ops@db1 ⎈ main > ",
        "$ docker exec -it -u root web ",
        "$ docker compose exec web ",
        "$ kubectl -n prod exec web-0 -c app -- ",
        "$ oc debug node/db1 -- chroot /host ",
        "$ sudo nsenter -t 100 -n ",
        "$ numactl -N 0 -m 0 ",
        "$ some-runner --on db1 -- ",
    ],
)
def test_prompts(tmp_path, prompt):
    assert figures(load_text(tmp_path, transcript(prompt))) == figures(
        load_text(tmp_path, transcript())
    )


def quoted(text, mark):
    return "".join(mark + line for line in text.splitlines(keepends=True))


def coloured(text):
    prompt = "\x1b[?2004h\x1b]0;root@db1\x07\x1b[01;32m[root@db1\x1b[00m ~]# "
    return text.replace("[root@db1 ~]# ", prompt).replace(
        "eth0\n", "ethh\b\x1b[K0\r\n\x1b[?2004l\r"
    )


ARRIVALS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be without a mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "latin-1": lambda text: ("Grüße\n" + text).encode("latin-1"),
    "colours and editing": coloured,
    "quoted": lambda text: "On Tuesday you wrote:\n" + quoted(text, "> ") + "\nThanks\n",
    "quoted twice": lambda text: quoted(text, ">> "),
    "session log": lambda text: quoted(text, "[2026-03-03 12:00:00.123] "),
    "fenced": lambda text: f"It is slow:\n```console\n{text}```\nAny idea? eth9 is idle.\n",
    "jira": lambda text: f"{{noformat}}\n{text}{{noformat}}\n",
    "indented": lambda text: textwrap.indent(text, "    "),
    "hard spaces": lambda text: text.replace("  ", "\u00a0 "),
    "ends in nuls": lambda text: text + "\0" * 300,
}


@pytest.mark.parametrize("form", ARRIVALS)
def test_text_as_it_really_arrives(tmp_path, form):
    arrived = load_text(tmp_path, ARRIVALS[form](transcript()))
    assert figures(arrived) == figures(load_text(tmp_path, transcript()))
    assert arrived.warnings == []


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
@pytest.mark.parametrize("escape", ["\x1b", "^["])
@pytest.mark.parametrize("greeting", ["Hi\n", "Hey\n", "Grüße\n", "Grüßle\n"])
def test_a_colour_for_every_figure(tmp_path, greeting, escape, encoding):
    """Both an odd and an even length, since only an even one could be taken for UTF-16."""
    text = greeting + re.sub(r"\d+", rf"{escape}[34;1m\g<0>{escape}[0m", transcript())
    arrived = load_text(tmp_path, text.encode(encoding))
    assert figures(arrived) == figures(load_text(tmp_path, transcript()))


def headless(text):
    return text.partition("\n")[2]


S0, S5, S10 = stats(0), stats(5), stats(10)
DATED = {
    "dates after": f"$ ethtool -S eth0\n{S0}$ date\n{date(0)}"
    f"$ ethtool -S eth0\n{S10}$ date\n{date(10)}",
    "dates outside": f"$ date\n{date(0)}$ ethtool -S eth0\n{S0}"
    f"$ ethtool -S eth0\n{S10}$ date\n{date(10)}",
    "one line": "$ date; ethtool -S eth0; sleep 3; date && ethtool -S eth0\n"
    f"{date(0)}{S0}{date(10)}{S10}",
    "epoch": f"$ date +%s; ethtool -S eth0\n{NOON}\n{S0}"
    f"$ date +%s; ethtool -S eth0\n{NOON + 10}\n{S10}",
    "across midnight": f"$ date +%T; ethtool -S eth0\n23:59:55\n{S0}"
    f"$ date +%T; ethtool -S eth0\n00:00:05\n{S10}",
    "while": "$ while true; do date; ethtool -S eth0; sleep 5; done\n"
    f"{date(0)}{S0}{date(5)}{S5}{date(10)}{S10}^C\n",
    "loop over lines": "$ for i in 1 2\n> do\n> date\n> ethtool -S eth0\n> sleep 10\n> done\n"
    f"{date(0)}{S0}{date(10)}{S10}",
    "variable": f"$ IF=eth0\n$ date; ethtool -S $IF\n{date(0)}{S0}"
    f'$ date; ethtool -S "${{IF}}"\n{date(10)}{S10}',
    "piped": "$ date; ethtool -S eth0 | grep rx_; sleep 10; date; ethtool -S eth0 | grep rx_\n"
    f"{date(0)}{headless(S0)}{date(10)}{headless(S10)}",
    "sh -c": "$ sudo sh -c 'date; ethtool -S eth0; sleep 10; date; ethtool -S eth0'\n"
    f"[sudo] password for me:\n{date(0)}{S0}{date(10)}{S10}",
    "a script": f"$ ./collect.sh eth0\n{date(0)}{S0}{date(10)}{S10}",
    "a file shown": f"$ cat eth0.log\n{date(0)}{S0}{date(10)}{S10}",
    "no prompts": f"eth0 before\n{date(0)}{S0}\n{date(10)}eth0 after\n{S10}",
    "watch": "".join(
        f"Every 10.0s: ethtool -S eth0          db1: {date(n).replace(' UTC', '')}\n{stats(n)}"
        for n in (0, 10)
    ),
    "saved and shown": f"$ date; ethtool -S eth0 > a\n{date(0)}$ date; ethtool -S eth0 > b\n"
    f"{date(10)}$ cat b\n{S10}$ cat a\n{S0}",
    "ansible": "".join(
        f'$ ansible db1 -m shell -a "date; ethtool -S eth0"\ndb1 | CHANGED | rc=0 >>\n'
        f"{date(n)}{stats(n)}"
        for n in (0, 10)
    ),
    "a container's shell": "$ docker exec web sh -c 'date; ethtool -S eth0; sleep 10; date; "
    f"ethtool -S eth0'\n{date(0)}{S0}{date(10)}{S10}",
    "prose between": "".join(
        f"It was then\n\n{date(n)}\nand the counters of eth0 stood like this:\n\n{stats(n)}\n"
        for n in (0, 10)
    ),
    "a time in a sentence": "".join(
        f"This is eth0 at 12:00:{n:02}:\n\n{stats(n)}\n" for n in (0, 10)
    ),
    "backticks": "".join(
        f"`me@db1:~$ date; ethtool -S eth0\n{date(n)}{stats(n)}`\n\n" for n in (0, 10)
    ),
    "headings": f"=== date ===\n{date(0)}=== ethtool -S eth0 ===\n{S0}"
    f"=== date ===\n{date(10)}=== ethtool -S eth0 ===\n{S10}",
}


@pytest.mark.parametrize("form", DATED)
def test_date_lines_give_the_time(tmp_path, form):
    run = load_text(tmp_path, DATED[form])
    assert ring_rates(run) == RATES
    assert run.warnings == []


SLEPT = {
    "one line": f"$ ethtool -S eth0; sleep 10; ethtool -S eth0\n{S0}{S10}",
    "own prompt": f"$ ethtool -S eth0\n{S0}$ sleep 10\n$ ethtool -S eth0\n{S10}",
    "counted loop": f"$ for i in $(seq 3); do ethtool -S eth0; sleep 5; done\n{S0}{S5}{S10}",
    "piped": "$ ethtool -S eth0 | grep rx; sleep 10; ethtool -S eth0 | grep rx\n"
    f"{headless(S0)}{headless(S10)}",
    "a loop over lines": "$ while true\n> do\n>   ethtool -S eth0\n>   sleep 10\n> done\n"
    + S0
    + S10,
    "in words": f"eth0 now:\n{S0}\nand eth0 10 seconds later:\n{S10}",
    "a tool between": f"$ ethtool -S eth0; mpstat -P ALL 5 2; ethtool -S eth0\n{S0}{mpstat()}{S10}",
}


@pytest.mark.parametrize("form", SLEPT)
def test_sleep_gives_the_time_with_a_warning(tmp_path, form):
    run = load_text(tmp_path, SLEPT[form])
    assert ring_rates(run) == RATES
    assert "worked out from the commands" in run.warnings[0]
    assert ring_rates(load_text(tmp_path, SLEPT[form], elapsed=20)) == ("timed", [500, 1500])


UNDATED = {
    "typed twice": f"$ ethtool -S eth0\n{S0}$ ethtool -S eth0\n{S10}",
    "one date": f"$ date\n{date(0)}$ ethtool -S eth0\n{S0}$ ethtool -S eth0\n{S10}",
    "a pause after a tool": f"$ ethtool -S eth0\n{S0}$ mpstat -P ALL 5 2\n{mpstat()}"
    f"$ ethtool -S eth0\n{S10}",
    "a script of unknown length": f"$ date\n{date(0)}$ ./load.sh\n$ ethtool -S eth0\n{S0}"
    f"$ date\n{date(30)}$ ./load.sh\n$ ethtool -S eth0\n{S10}",
    "prose": f"Output of `ethtool -S eth0`:\n\n```\n{S0}```\n"
    f"Later, `ethtool -S eth0`:\n```\n{S10}```\n",
}


@pytest.mark.parametrize("form", UNDATED)
def test_no_time_is_invented(tmp_path, form):
    run = load_text(tmp_path, UNDATED[form])
    assert (ring_rates(run), "--elapsed" in run.warnings[0]) == (TOTALS, True)
    assert ring_rates(load_text(tmp_path, UNDATED[form], elapsed=10)) == RATES


def test_a_loop_over_interfaces_keeps_them_apart(tmp_path):
    line = "$ date; for n in eth0 eth1; do ethtool -S $n; done\n"
    run = load_text(tmp_path, f"{line}{date(0)}{S0}{S0}{line}{date(10)}{S10}{S5}")
    assert ring_rates(run) == RATES
    assert ring_rates(run, "eth1") == ("timed", [500, 1500])


def test_one_cat_of_several_files(tmp_path):
    line = "$ date; cat /proc/interrupts /proc/net/softnet_stat\n"
    zeros = " 00000000" * 9

    def softnet(second):
        return f"{70 * (second + 1):08x}{zeros}\n{90 * (second + 1):08x}{zeros}\n"

    run = load_text(tmp_path, "".join(line + date(s) + interrupts(s) + softnet(s) for s in (0, 10)))
    assert run.tables["softnet.processed"].mean().to_dict() == {"0": 70, "1": 90}
    assert run.tables["irq.count"].mean()["40/0"] == 100


def test_several_tools_pasted_without_prompts(tmp_path):
    text = date(0) + S0 + interrupts(0) + mpstat() + date(10) + S10 + interrupts(10)
    run = load_text(tmp_path, text)
    assert figures(run) == figures(load_text(tmp_path, transcript()))
    assert "taken to be eth0" in run.warnings[0]


def test_a_tool_in_local_time_meets_date_in_another_zone(tmp_path):
    text = transcript().replace(" UTC ", " JST ")
    run = load_text(tmp_path, text)
    assert (run.started, run.span, run.warnings) == (NOON - 9 * 3600, (0, 10), [])


def test_a_failed_command_is_listed_with_its_complaint(tmp_path):
    run = load_text(tmp_path, transcript() + "[root@db1 ~]# pcm\n-bash: pcm: command not found\n")
    assert skipped(run) == {"input.txt (pcm)": "the command failed: -bash: pcm: command not found"}


def test_commands_without_output_are_refused(tmp_path):
    with pytest.raises(InputError, match="commands but none of their output"):
        load_text(tmp_path, "$ date\n$ ethtool -S eth0\n$ mpstat 1 2\n")


@pytest.mark.parametrize(
    "path", sorted((SAMPLES / "transcripts").glob("*.txt")), ids=lambda p: p.stem
)
def test_the_constructed_samples_say_so(path):
    run = load_inputs([path])
    assert run.provenance == "reconstructed"
    assert "made up" in run.provenance_note
    assert {table.provenance for table in run.tables.values()} == {"reconstructed"}
    assert (run.span, skipped(run), run.warnings) == ((0, 10), {}, [])


@pytest.mark.parametrize(
    ("clock", "stamp"), [("date +%T", "10:00:{:02d}"), ("date +%s", "17725000{:02d}")]
)
def test_the_last_round_of_a_dated_loop_stays_whole(clock, stamp, tmp_path):
    """Each line of softnet_stat looks like its first."""
    rounds = (
        f"{stamp.format(10 * n)}\n" + 4 * f"{1000 * n:08x}{10 * ' 00000000'}\n" for n in range(3)
    )
    loop = f"$ while true; do {clock}; cat /proc/net/softnet_stat; sleep 10; done\n"
    run = load_text(tmp_path, loop + "".join(rounds))
    assert run.tables["softnet.processed"].values.to_numpy().tolist() == [[100] * 4] * 2
    assert run.warnings == []


@pytest.mark.parametrize("rounds", [3, 50])
@pytest.mark.parametrize(
    "prompt", ["$ while true; do date +%s; head /sys/fs/cgroup/*/cpu.stat; sleep 10; done\n", ""]
)
def test_a_loop_of_head_over_several_cgroups_keeps_its_times(prompt, rounds, tmp_path):
    def stat(n, group):
        return f"==> /sys/fs/cgroup/g{group}/cpu.stat <==\nusage_usec {n * group * 10**7}\n\n"

    text = "".join(f"{1772500000 + 10 * n}\n{stat(n, 1)}{stat(n, 2)}" for n in range(rounds))
    run = load_text(tmp_path, prompt + text)
    assert run.tables["cgroup.cpu"].values.to_numpy().tolist() == [[1, 2]] * (rounds - 1)
    assert run.warnings == []
