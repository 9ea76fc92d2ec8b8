import re
from datetime import UTC, datetime

import pytest
from pandas.testing import assert_frame_equal

from narrows.model.errors import InputError
from narrows.parsers.merge import merge_readings
from support.linux import read, read_text, samples, series, text_of
from support.readings import each

MPSTAT = text_of("simulated/mpstat-midnight.txt")
NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC).timestamp()


def test_commas_translated_labels_and_midnight():
    reading = read_text(MPSTAT)
    times = [(one.end - NEW_YEAR, one.seconds) for one in samples(reading, "cpu.idle")]
    assert times == [(-1, 2), (1, 2)]
    assert series(reading, "cpu.user", "all") == pytest.approx([0.15, 0.15])
    assert series(reading, "cpu.softirq", "1") == pytest.approx([1.0, 0.9])
    assert (reading.inventory.hostname, reading.inventory.cpu_count) == ("web1", 2)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (r"11:59:\1 PM", "12:00:01 AM"),
        (r"11:59:\1 PM IST", "12:00:01 AM IST"),
        (r"23.59.\1", "00.00.01"),
        (r"23시 59분 \1초", "00시 00분 01초"),
    ],
)
def test_other_clocks(before, after):
    text = re.sub(r"23:59:(\d\d)", before, MPSTAT).replace("00:00:01", after)
    assert each(read_text(text).samples) == each(read_text(MPSTAT).samples)


def test_a_date_that_could_be_two_days_is_not_guessed():
    reading = read_text(MPSTAT.replace("31.12.2025", "03/04/26"))
    assert reading.clock == "time-of-day"
    assert [one.end for one in samples(reading, "cpu.idle")] == [86399, 86401]


def test_averages_stand_in_only_when_they_are_all_there_is():
    reading = read_text(MPSTAT[MPSTAT.index("Durchschn") :])
    assert series(reading, "cpu.softirq", "1") == pytest.approx([0.95])


def test_mpstat_with_no_interval_is_since_boot():
    assert {one.basis for one in each(read("recorded/mpstat-boot.txt").samples)} == {"since-boot"}


def test_mpstat_with_interrupts():
    reading = read("recorded/mpstat.txt")
    assert len(series(reading, "cpu.idle", "all")) == 2
    assert len(series(reading, "irq.count", "LOC/1")) == 2
    assert len(series(reading, "softirq.count", "NET_RX/0")) == 2


def test_a_daily_file():
    reading = read("simulated/sar-daily.txt")
    assert [one.seconds for one in samples(reading, "cpu.idle")] == [600, 600, 600]
    assert samples(reading, "cpu.softirq") == []
    assert series(reading, "net.counter", "Tcp.RetransSegs") == [12, 14]
    assert series(reading, "nic.rx_bytes", "eth0")[0] == 1201652 * 1024
    assert reading.inventory.nics["eth0"].speed == 10e9


def test_a_report_follows_the_first_across_midnight_in_a_daily_file():
    text = text_of("simulated/sar-daily.txt").partition("12:31:10")[0]
    text = text.replace(" AM", " pm").replace(" PM", " am")
    reading = read_text(text)
    ends = [[one.end for one in samples(reading, name)] for name in ("cpu.idle", "nic.rx_bytes")]
    assert ends[0] == ends[1] == [ends[0][0], ends[0][0] + 600]


@pytest.mark.parametrize("metric", ["cpu.softirq", "cpu.idle", "nic.tx_bytes"])
def test_sar_and_sadf_agree(metric):
    assert samples(read("recorded/sar.txt"), metric) == samples(read("recorded/sadf.txt"), metric)


@pytest.mark.parametrize("name", ["sadf-p.txt", "sadf.json"])
def test_sadfs_other_forms_agree(name):
    ours, theirs = (merge_readings([read(f"recorded/{file}")]) for file in (name, "sadf.txt"))
    for metric in ("cpu.softirq", "cpu.user", "nic.tx_bytes"):
        assert_frame_equal(ours.tables[metric].values, theirs.tables[metric].values)
    assert ours.started == theirs.started


def test_json_of_mpstat_and_iostat():
    assert len(series(read("recorded/mpstat.json"), "cpu.idle", "1")) == 2
    bases = [
        one.basis for one in each(read("recorded/iostat.json").samples) if one.metric == "disk.busy"
    ]
    assert bases == ["since-boot", "timed"]


def test_json_that_was_interrupted():
    text = text_of("recorded/mpstat.json")
    reading = read_text(text[: text.rindex("idle")])
    assert (len(series(reading, "cpu.idle", "1")), reading.unread_count) == (1, 3)


@pytest.mark.parametrize("breaks", ["", "\n"])
def test_json_in_another_layout(breaks):
    text = text_of("recorded/sadf.json")
    other = text.replace("\n", "").replace(", ", f",{breaks}").replace('": ', '":')
    assert read_text(other).samples == read_text(text).samples


def test_sizes_for_people():
    assert series(read("recorded/sar-h.txt"), "nic.tx_bytes", "lab0") == [57.0 * 2**20]
    assert len(series(read("recorded/iostat-h.txt"), "disk.read_bytes", "vda")) == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda line: line.replace(".", ","),
        lambda line: line.replace(";", ",") + ",,,",
        lambda line: ",".join(f'"{cell}"' for cell in line.replace(".", ",").split(";")),
        lambda line: re.sub(r"\.00\b", "", line).replace(";", "\t"),
    ],
)
def test_sadf_saved_again(save):
    text = text_of("recorded/sadf.txt")
    saved = "".join(save(line) + "\n" for line in text.splitlines())
    assert each(read_text(saved).samples) == each(read_text(text).samples)


def test_sadf_says_when_it_leaves_rows_out():
    text = text_of("recorded/sadf.txt")
    assert read_text(text).warnings == []
    assert read_text(text.replace("78.39", "78.39,note")).unread_count == 1


def test_sadf_of_two_hosts_is_refused():
    with pytest.raises(InputError, match="several hosts"):
        read_text(text_of("recorded/sadf.txt").replace("\nlab;", "\nother;", 1))


def test_iostats_first_report_is_since_boot_unless_it_was_skipped():
    def bases(**fields):
        reading = read("recorded/iostat.txt", **fields)
        return [one.basis for one in each(reading.samples) if one.metric == "disk.busy"]

    assert bases() == ["since-boot", "timed", "timed"]
    assert bases(command=("iostat", "-xty", "1", "3")) == ["timed"] * 3


def test_iostat_without_times():
    report = "Device r/s rMB/s r_await w/s w_await %util\nsda 30,00 2,00 1,00 10,00 5,00 99,50\n\n"
    reading = read_text(
        f"Linux 5.4.0 (db) 03/20/2026\n{report * 2}", command=("iostat", "-xm", "5")
    )
    (latency,) = samples(reading, "disk.latency")
    assert (latency.seconds, latency.values["sda"]) == pytest.approx((5, 0.002))
    assert series(reading, "disk.read_bytes", "sda") == [2 * 2**20]


def test_a_disk_that_z_leaves_out_was_idle():
    reports = ("sda 9 100.00\n", "", "sdb 1 2.00\n", "sdb 1 2.00\n")
    reading = read_text("".join(f"Device r/s %util\n{rows}\n" for rows in reports))
    assert series(reading, "disk.busy", "sda") == [1, 0, 0]


def test_unix_times():
    text = re.sub(r"23:59:5(\d)", r"176722559\1", MPSTAT).replace("00:00:01", "1767225601")
    assert each(read_text(text.replace("31.12.2025", "03/04/26")).samples) == each(
        read_text(MPSTAT).samples
    )


def test_threads():
    reading = read("recorded/pidstat.txt")
    assert series(reading, "thread.cpu", "15765") == pytest.approx([0.06, 0.06, 0.07])
    thread = reading.inventory.threads["15765"]
    assert (thread.name, thread.pid, thread.process) == ("iperf3", 15765, "iperf3")
    assert series(read("recorded/pidstat-h.txt"), "thread.cpu", "15765") == pytest.approx([0.21])


def test_a_thread_that_ran_once_was_idle_the_rest_of_the_time():
    row = "05:34:35  0  -  77  90.00  0.00  0.00  0.00  90.00  0  |__gc worker\n05:34:36 "
    reading = read_text(text_of("recorded/pidstat.txt").replace("05:34:36 ", row, 1))
    assert series(reading, "thread.cpu", "77") == pytest.approx([0.9, 0])
    assert reading.inventory.threads["77"].name == "gc worker"


def test_a_process_is_not_taken_for_a_thread():
    reading = read_text(
        "10:00:00 UID PID %usr %system %CPU Command\n10:00:01 0 7 99.0 1.0 100.0 db\n"
    )
    assert each(reading.samples) == []
    assert "pidstat -t" in reading.warnings[0]


@pytest.mark.parametrize("clock", [r"05:\1 PM", r"5:\1pm", r"下午05:\1", r"2026-03-03 17:\1 UTC"])
def test_top_with_another_clock_in_its_title(clock):
    text = text_of("recorded/top.txt")
    reading = read_text(re.sub(r"(?<=top - )05:(\S+)", clock, text))
    assert series(reading, "cpu.idle", "all") == series(read_text(text), "cpu.idle", "all")
    assert samples(reading, "cpu.idle")[0].end == 17 * 3600 + 34 * 60 + 35


def test_top_says_that_screens_without_titles_are_lost():
    reading = read_text(re.sub(r"top - .*\n", "", text_of("recorded/top.txt")))
    assert "only one of top's 4 screens" in reading.warnings[0]


def test_top_skips_its_first_screen():
    text = text_of("recorded/top.txt")
    reading = read_text(text)
    assert series(reading, "cpu.idle", "all")[0] == pytest.approx(0.755)
    assert len(series(reading, "thread.cpu", "15765")) == 3
    assert samples(read_text(text.replace("Threads:", "Tasks:")), "thread.cpu") == []
