"""Small made-up outputs with round figures, and ways to load and damage them."""

import logging
import re
from contextlib import contextmanager
from pathlib import Path

from narrows.model.errors import NarrowsError
from narrows.parsers.load import load_inputs

NOON = 1772539200  # 2026-03-03 12:00:00 UTC


def date(second):
    return f"Tue Mar  3 12:{second // 60:02}:{second % 60:02} UTC 2026\n"


def stats(second):
    """`ethtool -S` of a NIC whose two rings take 1,000 and 3,000 packets a second."""
    age = 5000 + second
    return (
        "NIC statistics:\n"
        f"     rx_packets: {4000 * age}\n"
        f"     rx_bytes: {4_000_000 * age}\n"
        f"     rx_queue_0_packets: {1000 * age}\n"
        f"     rx_queue_1_packets: {3000 * age}\n"
    )


def interrupts(second):
    age = 5000 + second
    return (
        "           CPU0       CPU1\n"
        f" 40: {100 * age:10}          0   PCI-MSI 1048576-edge      eth0-TxRx-0\n"
        f" 41:          0 {300 * age:10}   PCI-MSI 1048577-edge      eth0-TxRx-1\n"
        f"LOC: {250 * age:10} {250 * age:10}   Local timer interrupts\n"
    )


def mpstat(host="db1", hour=12, user=50.0, day="2026-03-03"):
    """Ten seconds from the hour."""
    names = "CPU %usr %nice %sys %iowait %irq %soft %steal %guest %gnice %idle"
    text = f"Linux 6.1.0 ({host}) \t{day} \t_x86_64_\t(2 CPU)\n"
    for start in (0, 5):
        text += f"\n{hour:02}:00:{start:02}  {names}\n"
        for cpu in ("all", 0, 1):
            figures = f"{user:.2f}" + "  0.00" * 8 + f"  {100 - user:.2f}"
            text += f"{hour:02}:00:{start + 5:02}  {cpu}  {figures}\n"
    return text


def transcript(prompt="[root@db1 ~]# "):
    return "".join(
        f"{prompt}date\n{date(second)}{prompt}ethtool -S eth0\n{stats(second)}"
        f"{prompt}cat /proc/interrupts\n{interrupts(second)}"
        + (f"{prompt}mpstat -P ALL 5 2\n{mpstat()}" if second == 0 else "")
        for second in (0, 10)
    )


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load_text(folder, content, name="input.txt", **options):
    with faults_raised():
        return load_inputs([write(folder, {name: content}) / name], **options)


def ring_rates(run, nic="eth0"):
    table = run.tables["ring.rx_packets"]
    return table.basis, [table.mean()[f"{nic}/{ring}"] for ring in (0, 1)]


def figures(run):
    return {
        name: (table.basis, table.mean().round(6).to_dict()) for name, table in run.tables.items()
    }


def skipped(run):
    return {Path(entry.name).name: entry.skipped for entry in run.inputs if entry.skipped}


class _Raise(logging.Handler):
    def emit(self, record):
        raise AssertionError(record.getMessage()) from record.exc_info[1]


@contextmanager
def faults_raised():
    """Loading turns a parser's crash into a skipped file. In here it fails the test instead."""
    logger, handler = logging.getLogger("narrows.parsers"), _Raise(logging.ERROR)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def run_or_clear_error(path):
    """The Run, or None after an error that has all three of its parts."""
    try:
        with faults_raised():
            run = load_inputs([path])
    except NarrowsError as error:
        assert error.subject and error.cause and error.cure
        return None
    for name, table in run.tables.items():
        assert len(table.seconds) == len(table.values), name
        assert table.values.columns.is_unique, name
        assert table.values.index.is_monotonic_increasing, name
        assert not (table.seconds <= 0).any(), name
        assert not (table.values.to_numpy() < 0).any(), name
    return run


def sample_files(*folders):
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    return [path for path in paths if path.is_file() and path.suffix not in (".md", ".tsv", ".pyc")]


def _cut(data, chance):
    return data[: chance.randrange(len(data) + 1)]


def _lose_start(data, chance):
    return data[chance.randrange(len(data) // 2 + 1) :]


def _flip_bytes(data, chance):
    changed = bytearray(data)
    for _ in range(chance.choice([1, 5, 40]) if data else 0):
        changed[chance.randrange(len(data))] = chance.choice(b'\n ,;:.-09x"\xff')
    return bytes(changed)


def _disturb_lines(data, chance):
    lines = data.split(b"\n")
    for _ in range(chance.choice([1, 3, 10])):
        lines[chance.randrange(len(lines))] = chance.choice([b"", chance.choice(lines)])
    return b"\n".join(lines)


def _odd_numbers(data, chance):
    odd = [
        b"0",
        b"-1",
        b"",
        b"nan",
        b"inf",
        b"1e999",
        b"9" * 30,
        b"9" * 400,
        b"1,2.3",
        b"null",
        "²".encode(),
    ]
    odd, share = chance.choice(odd), chance.choice([0.01, 0.1, 0.5])
    return re.sub(rb"\d[\d.]*", lambda found: odd if chance.random() < share else found[0], data)


DAMAGES = (_cut, _lose_start, _flip_bytes, _disturb_lines, _odd_numbers)
