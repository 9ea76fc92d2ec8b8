"""Pastes that invite a false figure: stacked devices, pauses, and counters that wrapped."""

import pytest

from narrows import diagnose
from narrows.model.errors import InputError
from narrows.model.inventory import Inventory
from support.hosts import steady_run
from support.pastes import NIC_COLUMNS, clock, diagnosed, each_run, top

KIB = 8 * 1024
VMSTAT = " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"
DSTAT = (
    "-----cpu0-usage----------cpu1-usage---- --dsk/sda-----dsk/sdb-----dsk/md0----dsk/total-\n"
    "usr sys idl wai stl:usr sys idl wai stl| read  writ: read  writ: read  writ: read  writ\n"
)
DSTAT_ROW = (
    " 10   5  85   0   0: 30   5  65   0   0|"
    + ":".join(f"{size:4}M    0 " for size in (50, 50, 100, 100))
    + "\n"
)


def report(read, wait=0.5, queue=0.2):
    """One of iostat's, from the KiB a second of each device."""
    rows = (
        f"{name} {size / 128:.2f} 0.00 {size:.2f} 0.00 {wait:.2f} 0.00 {queue:.2f} 30.00\n"
        for name, size in read.items()
    )
    return f"Device r/s w/s rkB/s wkB/s r_await w_await aqu-sz %util\n{''.join(rows)}\n"


def ports(received, seconds=range(1, 5)):
    rows = (
        f"{clock(at)} {name} {size / 1.45:.2f} 900.00 {size:.2f} 60.00 0.00 0.00 0.00 0.00\n"
        for at in seconds
        for name, size in received.items()
    )
    return f"{clock(seconds[0] - 1)} {NIC_COLUMNS}\n{''.join(rows)}"


def vmstat(r=1, si=0, so=0, bi=40000, us=20, sy=4):
    return f"{r} 0 3000 90000 2100 50000 {si} {so} {bi} 0 4000 2000 {us} {sy} {100 - us - sy} 0 0\n"


def rates(result):
    return [pytest.approx(one.throughput.value / KIB, rel=0.01) for one in each_run(result)]


@pytest.mark.parametrize(
    ("read", "total"),
    [
        ({"sda": 90000, "vg0-data": 80000, "vg0-log": 10000}, 90000),
        ({"sdb": 50000, "sdc": 50000, "mpatha": 100000, "oradata01": 100000}, 100000),
        ({"sdf": 40000, "sdg": 40000, "emcpowera": 80000}, 80000),
        ({"nvme0n1": 90000, "luks-3f2a9c1e": 90000, "rhel-root": 90000}, 90000),
        ({"dev8-0": 40000, "dev8-16": 40000, "dev9-0": 80000, "dev253-0": 80000}, 80000),
        ({"dev252-0": 40000, "dev253-0": 30000, "dev253-1": 10000}, 40000),
        ({"sdaa": 50000, "sdaa1": 50000, "cciss/c0d0": 9000, "cciss/c0d0p1": 9000}, 59000),
        ({"sda": 50000, "sdb": 50000, "nvme0n1": 100000}, 200000),
        ({"sda": 90, "scinia": 500000, "scinib": 500000}, 1000000),
        ({"ssd1": 50000, "ssd10": 50000}, 100000),
    ],
)
def test_bytes_count_once_whatever_a_volume_is_called(tmp_path, read, total):
    assert rates(diagnosed(tmp_path, report(read) * 3)) == [total]


@pytest.mark.parametrize("upper", ["aggr0", "vnic1", "ppp0", "ovn-k8s-mp0"])
def test_a_device_over_a_port_is_not_added_to_it(tmp_path, upper):
    assert rates(diagnosed(tmp_path, ports({"net0": 50000, upper: 48000}))) == [50000]


def stamped(read, at):
    return "".join(f"03/03/2026 {clock(at + 2 * n)}\n{report({'sda': read})}" for n in range(4))


def test_a_table_from_two_times_is_two_runs(tmp_path):
    result = diagnosed(tmp_path, stamped(150000, 0) + stamped(20000, 7200))
    assert rates(result) == [150000, 20000]


def test_screens_of_top_from_two_times_are_not_averaged(tmp_path):
    result = diagnosed(tmp_path, top(96) + "\n" + top(8, at=1500))
    shares = [one.run.tables["thread.cpu"].mean()["14"] for one in result.runs]
    assert shares == pytest.approx([0.96, 0.08])


def test_the_row_after_a_cut_does_not_stand_for_all_that_was_cut(tmp_path):
    later = ports({"eth0": 30000}, range(400, 404)).partition("\n")[2]
    table = diagnosed(tmp_path, ports({"eth0": 90000}) + later).run.tables["nic.rx_bytes"]
    assert list(table.seconds) == [1] * 8


def test_a_sampler_that_began_again_gives_its_means_since_boot_again(tmp_path):
    def started(at):
        rows = [vmstat(us=1), *[vmstat(us=90)] * 4]
        return "".join(f"{row[:-1]} 2026-03-03 {clock(at + n)}\n" for n, row in enumerate(rows))

    text = "".join(VMSTAT.replace("\n", " UTC\n") + started(at) for at in (0, 240))
    assert diagnosed(tmp_path, text).run.tables["cpu.user"].mean()["all"] == pytest.approx(0.9)


SOUND = report({"sda": 50000})
WRAPPED = {
    "bytes": (SOUND * 3 + report({"sda": 2**53}), "disk.read_bytes", 50000 * 1024),
    "negative": (SOUND * 3 + report({"sda": -2047152}), "disk.read_bytes", 50000 * 1024),
    "await": (SOUND * 3 + report({"sda": 50000}, wait=2**32 / 10), "disk.latency", 0.0005),
    "queue": (SOUND * 3 + report({"sda": 50000}, queue=2**32 / 1000), "disk.queue", 0.2),
    "port": (ports({"eth0": 90000}) + ports({"eth0": 2**54}, [5]), "nic.rx_bytes", 90000 * 1024),
    "dstat": (
        DSTAT + DSTAT_ROW * 4 + DSTAT_ROW.replace("  50M", "-405M"),
        "disk.read_bytes",
        100 * 2**20,
    ),
    "threads": (VMSTAT + vmstat() * 4 + vmstat(r=2**32 - 1), "cpu.runnable", 1),
    "swap": (VMSTAT + vmstat() * 4 + vmstat(si=2**32 - 4), "ram.swap_in", 0),
}


@pytest.mark.parametrize("case", WRAPPED)
def test_a_figure_beyond_all_hardware_is_a_gap_and_a_warning(tmp_path, case):
    text, metric, mean = WRAPPED[case]
    run = diagnosed(tmp_path, text).run
    assert run.tables[metric].mean().max() == pytest.approx(mean)
    assert any("impossible figures" in warning for warning in run.warnings)


@pytest.mark.parametrize(("swapped", "kind"), [(180000, "memory-capacity"), (3000, "cpu")])
def test_swapping_to_compressed_memory_limits_once_it_takes_the_cpus(tmp_path, swapped, kind):
    text = VMSTAT + vmstat(r=6, si=swapped, so=swapped, bi=0, us=12, sy=86) * 8
    assert diagnosed(tmp_path, text).verdict.kind == kind


def test_dstat_is_read_where_the_titles_of_its_devices_touch(tmp_path):
    result = diagnosed(tmp_path, DSTAT + DSTAT_ROW * 4)
    assert rates(result) == [100 * 1024]
    assert dict(result.run.tables["cpu.user"].mean()) == pytest.approx({"0": 0.1, "1": 0.3})


def test_a_figure_before_a_closing_time_is_no_date(tmp_path):
    rows = "".join(f" 95.0   4.0    0.0    1.0 {clock(at)}\n" for at in range(4))
    run = diagnosed(tmp_path, f"%user  %sys  %wait  %idle Time\n{rows}").run
    assert list(run.tables["cpu.user"].values["all"]) == pytest.approx([0.95] * 4)


def test_rows_above_a_repeated_heading_are_read(tmp_path):
    run = diagnosed(tmp_path, vmstat() * 7 + VMSTAT + vmstat() * 21).run
    assert (len(run.tables["cpu.user"].values), run.warnings) == (27, [])


def test_rows_under_a_heading_of_their_own_are_not_given_another(tmp_path):
    heading = " r  b   avm   fre  re  pi  po  fr   sr  cy  in   sy  cs us sy id wa\n"
    row = "14  0 912345 220000   0   0   0   0    0   0 410 9100 830 94  5  1  0\n"
    with pytest.raises(InputError, match="not the output of a tool"):
        diagnosed(tmp_path, heading + row * 5)


def test_results_under_one_prompt_may_have_run_at_once(tmp_path):
    netperf = (
        "MIGRATED TCP STREAM TEST from 0.0.0.0 (0.0.0.0) port 0 AF_INET to peer () port 0 AF_INET\n"
        "Recv   Send    Send\nSocket Socket  Message  Elapsed\n"
        "Size   Size    Size     Time     Throughput\n"
        "bytes  bytes   bytes    secs.    10^6bits/sec\n\n"
        "131072  16384  16384    10.00    3100.00\n"
    )
    result = diagnosed(tmp_path, "$ seq 2 | xargs -P2 -I{} netperf -H peer\n" + netperf * 2)
    assert len(result.runs) == 2
    assert any("--together" in warning for warning in result.runs[0].run.warnings)


@pytest.mark.parametrize("device", ["zram0", "zram3"])
def test_compressed_swap_is_no_disk_whatever_its_number(device):
    swapped = {"ram.swap_in": {"all": 180e6}, "ram.swap_out": {"all": 180e6}}
    cpus = {"cpu.user": {"all": 0.12}, "cpu.system": {"all": 0.86}, "cpu.idle": {"all": 0.02}}
    run = steady_run(swapped | cpus | {"disk.read_bytes": {device: 180e6}}, Inventory(cpu_count=2))
    assert diagnose(run).verdict.kind == "memory-capacity"
