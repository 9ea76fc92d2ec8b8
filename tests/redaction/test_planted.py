"""Plant random names and secrets in every field of free text, and find none of them afterwards."""

import dataclasses
import json
import random
import re
import string
import types
import typing

import pytest

from narrows import diagnose
from narrows.cli import main
from narrows.model.capture.private_file import create_private
from narrows.model.capture.reader import CaptureReader
from narrows.model.capture.records import JSON, TEXT, Record, host_record, json_record
from narrows.model.capture.writer import CaptureWriter
from narrows.model.run import Run
from narrows.redaction.redactor import Redactor
from support.made_up_host import MadeUpHost
from support.places import FIXTURES, SAMPLES
from support.recordings import record_made_up
from support.redaction import pdf_text, unpacked

WRK = (FIXTURES / "loads" / "wrk-errors.txt").read_text()
FORMS = (
    "{}", "{}.{}.co.za", "{}.prod.svc", "{}@{}.ai", "/export/{}/{}", "C:\\Users\\{}", "Bearer {}",
    "https://{}:{}@{}/x", "api_key={}", "{}-{}", "{}_{}", "é{}", "'{} {}'",
)  # fmt: skip


class Planter:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.planted = []

    def word(self):
        letters = self.random.choice([string.ascii_lowercase, string.ascii_letters, "abcdef0123"])
        self.planted.append("q" + "".join(self.random.choices(letters, k=8)))
        return self.planted[-1]

    def address(self):
        parts = [self.random.randint(11, 99) for _ in range(4)]
        forms = ("{}.{}.{}.{}", "{}-{}-{}-{}", "0{}.0{}.0{}.0{}", "2a{}:{}{}::{}")
        self.planted.append(self.random.choice(forms).format(*parts))
        return self.planted[-1]

    def text(self):
        if self.random.random() < 0.2:
            return f"ip-{self.address()}.5201"
        form = self.random.choice(FORMS)
        return form.format(*(self.word() for _ in range(form.count("{}"))))

    def found_in(self, text):
        text = text.lower()
        return [word for word in self.planted if word.lower() in text]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return record_made_up(folder / "run.narrows", MadeUpHost(folder / "host"), 10)


def planted_host(source, plant, host):
    """The made-up host's records, with a name wherever a site or its user can put one."""
    word, text = plant.word, plant.text
    nic, server, unit = word(), word(), f"/system.slice/{word()}.service"
    for record in CaptureReader("source").read(source):
        if record.kind != JSON:
            yield record._replace(host=host)
            continue
        value = json.loads(record.data.decode().replace("eth0", nic))
        if record.stream == "start":
            value |= {"labels": {word(): text(), "api_key": word()}, word(): {word(): [text()]}}
            value |= {"under_test": [server, unit, word()], "metric": f"{word()} (\\d+)"}
        elif record.stream.endswith("inventory"):
            value |= {"hostname": f"{word()}.{word()}.gov.sg", "kernel": f"6.1.0-{word()}"}
            value["settings"] |= {word(): text(), "kernel.domainname": word(), "governor": text()}
            value["settings"]["cmdline"] = f"root={text()} iommu=pt isolcpus={word()}"
            value["nics"][nic] |= {"addresses": [plant.address()], "attributes": {word(): text()}}
            value["irqs"]["999"] = {"name": text()}
        yield json_record(record.stream, record.at, value, host)
    script = f"{word()}={word()} ./{word()} --{word()} {word()}; wrk -H {word()} http://{word()}/"
    process = {"name": server, "cgroups": [unit], word(): text()}
    mark = {"sign": "rival", "pid": 8, "start": 0.1, "end": 0.2, "seconds": 0.1}
    notes = {
        "threads": {"7": {"name": word(), "process": server, "pid": 7, "cgroup": unit}},
        "programs": {"7": process, "8": {"name": f"puma {word()}"}},
        "cgroups": {unit: {"directory": f"/sys/fs/cgroup{unit}"}},
        "stalls": {
            "watched": [0, 1],
            "marks": [mark | {"cgroup": f"/{word()}", word(): text()}],
            "processes": {"8": {"name": word(), "cgroup": unit, "weight_file": f"/{word()}"}},
        },
        "hop_packets": {"hop": word(), "within": {word(): 1}, "sample": [1.0, text()]},
        "locks": {"7": f"/srv/{word()}/{word()}.lock"},
        "flows": {"9": {"local": f"{plant.address()}:80", "remote": f"{word()}:5000"}},
        "not_measured": {"what": text(), "why": text(), "how": text()},
        "load": {"command": [f"/u/{word()}/sh", "-c", script, text()], "at": 0.0},
        word(): {"new": text(), word(): text()},
    }
    for stream, value in notes.items():
        yield json_record(stream, 0.0, value, host)
    plan = {"stream": "counters.profile", "tool": "perf record", "user_stacks": True}
    plan |= {"samples_per_second": 10, "title": text()}
    frames = [
        f"{word()}::{word()}",
        f"lib{word()}.so",
        f"deflate_{word()}",
        server,
        "0x1f",
        "[JIT]",
    ]
    texts = {
        "load.stdout": WRK.replace("127.0.0.1", word()) + text() + "\n" + text(),
        "load.stderr": "\n".join(text() for _ in range(20)),
        "counters.plan": json.dumps(plan) + "\n",
        "counters.profile": "\t".join(["100", "1", "7", server, *frames])
        + f"\n=\t7\t0x1f\t{word()}\n5\t1\t7\t{word()}\tbpf_prog_1f_{word()}\t[{word()}]\n",
        "counters.pcm.1": f"{text()}\n",
        f"logs.{word()}": text(),
    }
    for stream, content in texts.items():
        yield Record(TEXT, stream, 0.0 if "plan" in stream else 9.0, content.encode(), host)
    yield host_record(host, f"{word()}@{word()}", 0.0, f"ssh: {text()} {text()}")


def planted_capture(source, folder, plant):
    path = folder / f"{plant.word()}.narrows"
    with CaptureWriter(create_private(path), "simulated", plant.text()) as writer:
        for host in (0, 1):
            for record in planted_host(source, plant, host):
                writer.append(record)
    return path


def gist(path):
    found = diagnose(path)
    return (
        (found.verdict.kind, found.verdict.confidence, found.verdict.role),
        (found.work.rate, found.work.failed, found.work.latency),
        [(program.role, program.basis, program.cpu) for program in found.programs],
        [(finding.id.partition("@")[0], finding.gain) for finding in found.findings],
    )


@pytest.mark.parametrize("seed", range(5))
def test_nothing_planted_is_in_the_copy_or_the_report(plain, tmp_path, seed, capsys):
    plant = Planter(seed)
    capture, copy = planted_capture(plain, tmp_path, plant), tmp_path / "copy.narrows"
    assert len(plant.found_in(unpacked(capture))) > 150
    assert main(["redact", str(capture), "-o", str(copy)]) == 0
    assert "diagnosed differently" not in capsys.readouterr().err
    assert plant.found_in(unpacked(copy)) == []
    assert gist(copy) == gist(capture)

    page, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    assert main(["report", str(capture), "--redact", "-o", str(page)]) == 0
    assert plant.found_in(page.read_text()) == []
    if seed == 0:  # laying one out is slow, and its text is the page's
        assert main(["report", str(capture), "--redact", "-o", str(pdf)]) == 0
        assert plant.found_in(pdf_text(pdf)) == []


def test_a_name_is_replaced_in_text_that_was_seen_before_it():
    redactor = Redactor()
    assert redactor.wording.term("cache-read") == "cache-read"
    redactor.names.device("iface", "cache-read")
    assert "cache" not in redactor.wording.term("cache-read")


# Makers and kernels write these, and they are the same at every site.
HARDWARE = {
    "cpu_model", "architecture", "description", "model", "driver", "features", "fixed_features",
    "locator", "type", "locks", "symbol", "callers",
}  # fmt: skip


def filled(kind, plant, within=()):
    """A value of the type, with a planted text in every string that it can hold."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is str:
        return plant.text()
    if dataclasses.is_dataclass(kind) and kind not in within:
        hints = typing.get_type_hints(kind)
        values = {
            name: "" if name in HARDWARE else filled(hint, plant, (*within, kind))
            for name, hint in hints.items()
        }
        return kind(**values)
    if origin in (types.UnionType, typing.Union):
        return filled(arguments[0], plant, within)
    if origin in (list, tuple):
        return origin([filled(arguments[0], plant, within)])
    if origin is dict:
        return {filled(arguments[0], plant, within): filled(arguments[1], plant, within)}
    return None


@pytest.mark.parametrize("seed", range(20))
def test_every_string_that_a_run_can_hold_is_covered(seed):
    plant = Planter(seed)
    run = filled(Run, plant)
    run.peers, run.runs = [filled(Run, plant)], [run]
    assert len(plant.found_in(repr(run))) == len(plant.planted) > 100
    assert plant.found_in(repr(Redactor()(run))) == []


LEAKS = re.compile(r"leak\d|172\D0?29|29\.172|2a02|26f0|fea1|3cfd|11112222", re.IGNORECASE)


def test_a_folder_of_transcripts_and_facts_gives_nothing_away(tmp_path):
    page = tmp_path / "report.html"
    assert main(["report", str(FIXTURES / "redaction"), "--redact", "-o", str(page)]) == 0
    assert LEAKS.findall(page.read_text()) == []
    assert "PCIe" in page.read_text()


@pytest.mark.parametrize("name", ["one-ring-broken", "cgroup-throttle-broken", "cpu-hog-broken"])
def test_a_real_runs_copy_has_the_same_diagnosis(name, tmp_path):
    (capture,) = (SAMPLES / "lab").rglob(f"{name}.narrows")
    assert main(["redact", str(capture), "-o", str(tmp_path / "copy.narrows")]) == 0
    assert gist(tmp_path / "copy.narrows") == gist(capture)
