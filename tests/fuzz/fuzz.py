"""Coverage-guided fuzzing of the parsers and the capture reader. Needs `pip install atheris`.

    python tests/fuzz/fuzz.py text|capture|files FOLDER [SEEDS...] [-max_total_time=300]

It goes on past a fault, and leaves an input and a traceback for each distinct one in FOLDER/faults.
"""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import random
import shutil
import sys
import tempfile
import time
import traceback
import zlib
from pathlib import Path

import atheris
from rich.console import Console

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

with atheris.instrument_imports(include=["narrows.parsers", "narrows.model.capture"]):
    from narrows.analyzers.diagnose import diagnose
    from narrows.model.capture.reader import CaptureReader, is_capture
    from narrows.model.capture.records import Record
    from narrows.model.errors import NarrowsError
    from narrows.parsers.assembly.facts import FILE_NAME as FACTS_NAME
    from narrows.parsers.assembly.recognise import read_part
    from narrows.parsers.capture.hosts import run_from
    from narrows.parsers.files import decoding
    from narrows.parsers.files.naming import Hint
    from narrows.parsers.formats.registry import all_formats
    from narrows.parsers.transcript import split_outputs
    from narrows.reports.json_output import diagnosis_json
    from narrows.reports.script import render_script
    from narrows.reports.terminal import print_diagnosis

    all_formats()

from support.ingest import (
    DAMAGES,
    faults_raised,
    run_or_clear_error,
    sample_files,
    stats,
    transcript,
    write,
)
from support.places import FIXTURES, SAMPLES, narrows

TEXT_BYTES = 6000
SLOW_SECONDS = 5
# Parsing is quick and pandas is not, so only some inputs go on to be merged and diagnosed.
ALL_THE_WAY = 6
BETWEEN_RECORDS = b"\n--record--\n"


def examples():
    more = [Path(word) for word in sys.argv[3:] if not word.startswith("-")]
    return (path.read_bytes() for path in sample_files(FIXTURES, SAMPLES / "transcripts", *more))


def explain(run):
    diagnosis = diagnose(run)
    json.dumps(diagnosis_json(diagnosis), allow_nan=False)
    print_diagnosis(diagnosis, Console(file=io.StringIO()), True)
    render_script(diagnosis)


def text_target(data, folder):
    with faults_raised():
        for part in split_outputs("f", decoding.clean(decoding.decode(data), "f"), Hint(), {}):
            list(read_part(part))
    if zlib.crc32(data) % ALL_THE_WAY == 0:
        (folder / "input").write_bytes(data)
        if run := run_or_clear_error(folder / "input"):
            explain(run)


def text_seeds(_):
    return (data[:TEXT_BYTES] for data in examples() if not is_capture(data))


def capture_target(data, _):
    """A whole file tests the container. Loose records get past its checksums to the decoder."""
    reader = CaptureReader("f")
    records = [*reader.feed(data), *reader.finish()] if is_capture(data) else loose_records(data)
    run = run_from(reader, records)
    if run.tables and zlib.crc32(data) % ALL_THE_WAY == 0:
        explain(run)


def loose_records(data):
    for number, piece in enumerate(data.split(BETWEEN_RECORDS)):
        head, _, content = piece.partition(b"\n")
        kind, _, stream = head.decode(errors="replace").partition(" ")
        yield Record(kind, stream, number / 10, content)


def capture_seeds(_):
    for data in filter(is_capture, examples()):
        reader = CaptureReader("f")
        records = [*reader.feed(data), *reader.finish()][:40]
        yield data[:40_000]
        yield BETWEEN_RECORDS.join(
            f"{one.kind} {one.stream}\n".encode() + one.data for one in records
        )


def files_target(data, folder):
    """Archives, exported tables and facts: what only the whole loader reads."""
    name = FACTS_NAME if data.startswith(b"#") else "input"
    with tempfile.TemporaryDirectory(dir=folder) as inner:
        run_or_clear_error(write(Path(inner), {name: data, "ethtool-S-eth0": stats(0)}))


def files_seeds(folder):
    text = transcript().encode()
    yield from (packer.compress(text) for packer in (gzip, bz2, lzma))
    inner = write(
        folder / "seed", {"a/sos_commands/networking/ethtool_-S_eth0": stats(0), "b": text}
    )
    for kind in ("zip", "tar", "gztar"):
        yield Path(shutil.make_archive(folder / "archive", kind, inner)).read_bytes()
    for name in ("table.csv", "table.parquet"):
        narrows("export", inner / "b", "--force", "-o", folder / name)
        yield (folder / name).read_bytes()
    for path in SAMPLES.rglob(FACTS_NAME):
        yield b"#\n" + path.read_bytes()


def mutate(data, most, seed):
    chance = random.Random(seed)
    if chance.random() < 0.5:
        return atheris.Mutate(data, most)
    if BETWEEN_RECORDS not in data:
        return chance.choice(DAMAGES)(data, chance)[:most]
    records = data.split(BETWEEN_RECORDS)
    index = chance.randrange(len(records))
    records[index] = chance.choice(DAMAGES)(records[index], chance)
    return BETWEEN_RECORDS.join(records)[:most]


def keep(folder, name, data, account):
    if not (folder / f"{name}.txt").exists():
        (folder / f"{name}.txt").write_text(account)
        (folder / f"{name}.input").write_bytes(data)


def place_of(error):
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
    return f"{Path(ours.filename).stem}-{ours.lineno}"


def main():
    kind, folder, *rest = sys.argv[1:]
    target, seeds = {
        "text": (text_target, text_seeds),
        "capture": (capture_target, capture_seeds),
        "files": (files_target, files_seeds),
    }[kind]
    folder = Path(folder)
    corpus, faults = folder / "corpus", folder / "faults"
    for made in (corpus, faults):
        made.mkdir(parents=True, exist_ok=True)
    for seed in seeds(folder):
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    def try_one(data):
        started = time.process_time()
        try:
            target(data, folder)
        except NarrowsError:
            pass
        except Exception as error:
            keep(faults, place_of(error), data, traceback.format_exc())
        if (seconds := time.process_time() - started) > SLOW_SECONDS:
            keep(faults, f"slow-{zlib.crc32(data)}", data, f"{seconds:.0f} s of CPU\n")

    options = [word for word in rest if word.startswith("-")]
    arguments = [sys.argv[0], str(corpus), f"-artifact_prefix={faults}/", "-timeout=60", *options]
    atheris.Setup(arguments, try_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
