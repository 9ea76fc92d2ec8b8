"""No row of figures vanishes: each is used, known to be irrelevant, or named in a warning."""

import random

import pytest

from support.ingest import date, interrupts, load_text, mpstat, sample_files
from support.oddities import FOREIGN_TABLE, INJURIES, ODDITIES, outcome, rows_in
from support.places import FIXTURES

HEAD_LINES = 80
FOLDERS = ["aix", "counters", "hardware", "linux", "loads", "programs", "solaris"]
FILES = [
    path
    for path in sample_files(*(FIXTURES / name for name in FOLDERS))
    if path.suffix in (".txt", ".log", ".csv", ".nmon")
    and ".after" not in path.name
    and "crosscheck" not in path.parts
]
# These leave every line as it was. Which of the others a format bears is up to its columns.
HARMLESS = ["padded", "coloured", "indented", "fenced", "hard spaces", "from Windows"]


def with_oddities(text, names):
    for name in (name for name in ODDITIES if name in names):
        text = ODDITIES[name](text)
    return text


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_under_combined_damage(path, tmp_path):
    chance = random.Random(path.name)
    lines = path.read_text().splitlines()[:HEAD_LINES]

    def read(lines, oddities=()):
        return outcome(with_oddities("\n".join([*lines, ""]), oddities), tmp_path)

    clean, pair = read(lines), chance.sample(list(ODDITIES), 2)
    if read(lines, pair) != clean:
        assert any(read(lines, [one]) != clean for one in pair), f"{pair} are read only alone"
    if clean is None or not (rows := rows_in(lines)):
        return
    at, injury = chance.choice(rows), chance.choice(list(INJURIES.values()))
    hurt = [*lines[:at], injury(lines[at], chance), *lines[at + 1 :]]
    found = read(hurt, chance.sample(HARMLESS, 2))
    if found and found[0] != clean[0] and found[1] <= clean[1]:
        lost = (read(lines[:at] + lines[at + 1 :]), read(lines[:at]))
        assert found[0] not in [one[0] for one in lost if one], f"{hurt[at]!r} vanished"


@pytest.mark.parametrize(
    "name", ["loads/wrk.txt", "loads/fio-randrw.txt", "counters/pcm.txt", "linux/recorded/top.txt"]
)
def test_a_table_of_no_known_format_is_named(name, tmp_path):
    run = load_text(tmp_path, (FIXTURES / name).read_text() + FOREIGN_TABLE)
    (warning,) = (one for one in run.warnings if one.startswith("Left out"))
    assert "2 rows" in warning
    assert "north 1207 3391 17" in warning


def test_a_torn_row_is_quoted_and_the_rest_is_used(tmp_path):
    run = load_text(tmp_path, mpstat().replace("12:00:05  1  50.00  0.00", "12:00:05  1  50.00"))
    assert run.tables["cpu.user"].mean()["1"] == 0.5
    assert any("a row" in one and "'12:00:05 1 50.00" in one for one in run.warnings)


def test_damage_is_named_after_many_sound_rounds_of_a_loop(tmp_path):
    rounds = [f"$ date\n{date(at)}$ cat /proc/interrupts\n{interrupts(at)}" for at in range(150)]
    run = load_text(tmp_path, "".join(rounds) + "north 1207 3391 17\n")
    assert any("north 1207 3391 17" in one for one in run.warnings)


def test_a_row_that_is_dropped_for_its_digits_is_named_after_a_sound_output(tmp_path):
    def screen(*names):
        rows = (f" 412 be/3 root 0.00 B/s 12.11 K/s 0.00 % 97.12 % {name}\n" for name in names)
        return "$ iotop -bo -n 1\n" + "".join(rows)

    run = load_text(tmp_path, screen("java1", "java2") + screen("java1", "java1"))
    assert any("Left out a row" in one for one in run.warnings)


@pytest.mark.parametrize("name", ["iperf3-bidir.txt", "iperf3-server-tcp.txt", "vegeta.txt"])
def test_a_result_that_mail_wrapped_and_quoted_is_read_whole(name, tmp_path):
    text = (FIXTURES / "loads" / name).read_text()
    assert outcome(with_oddities(text, ["wrapped", "quoted"]), tmp_path) == outcome(text, tmp_path)


@pytest.mark.parametrize("arrow", ["<-- busy", "<<< 100%!", "← here"])
def test_a_row_that_somebody_points_at_is_read(arrow, tmp_path):
    pointed = mpstat().replace("50.00\n", f"50.00   {arrow}\n", 2)
    assert outcome(pointed, tmp_path) == outcome(mpstat(), tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "CPU %usr %nice %sys %iowait %irq %soft %idle\nall 5.00 0.00 0.00 0.00 0.00 75.00 20.00\n",
        " 2  0  100 4000  20 7000    0    0 150     0 500 250  5 15 20 60\n" * 3,
    ],
    ids=["mpstat without its times", "vmstat without its heading or steal"],
)
def test_tables_that_people_trimmed(text, tmp_path):
    assert load_text(tmp_path, text).tables["cpu.user"].mean()["all"] == pytest.approx(0.05)
