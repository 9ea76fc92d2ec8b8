"""Coverage-guided fuzzing of the parsers and the capture reader. Needs `pip install atheris`.

    python tests/fuzz/fuzz.py text|capture FOLDER [SEEDS...] [-max_total_time=300]

It goes on past a fault, and leaves an input and a traceback for each distinct one in FOLDER/faults.
"""

import hashlib
import random
import sys
import time
import traceback
import zlib
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

with atheris.instrument_imports(include=["narrows"]):
    from narrows.analyzers.diagnose import diagnose
    from narrows.model.capture.reader import CaptureReader, is_capture
    from narrows.model.capture.records import Record
    from narrows.model.errors import NarrowsError
    from narrows.parsers import decoding
    from narrows.parsers.capture.hosts import run_from
    from narrows.parsers.naming import Hint
    from narrows.parsers.recognise import read_part
    from narrows.parsers.registry import all_formats
    from narrows.parsers.transcript import split_outputs

    all_formats()

from support.ingest import DAMAGES, faults_raised, run_or_clear_error, sample_files
from support.places import FIXTURES, SAMPLES

TEXT_BYTES = 6000
SLOW_SECONDS = 5
# Parsing is quick and pandas is not, so only some inputs go on to be merged and diagnosed.
ALL_THE_WAY = 6
BETWEEN_RECORDS = b"\n--record--\n"


def text_target(data, folder):
    with faults_raised():
        for part in split_outputs("f", decoding.clean(decoding.decode(data), "f"), Hint()):
            list(read_part(part))
    if zlib.crc32(data) % ALL_THE_WAY == 0:
        (folder / "input").write_bytes(data)
        if run := run_or_clear_error(folder / "input"):
            diagnose(run)


def text_seed(data):
    return None if is_capture(data) else data[:TEXT_BYTES]


def capture_target(data, _):
    """A whole file tests the container. Loose records get past its checksums to the decoder."""
    reader = CaptureReader("f")
    records = [*reader.feed(data), *reader.finish()] if is_capture(data) else loose_records(data)
    run = run_from(reader, records)
    if run.tables and zlib.crc32(data) % ALL_THE_WAY == 0:
        diagnose(run)


def loose_records(data):
    for number, piece in enumerate(data.split(BETWEEN_RECORDS)):
        head, _, content = piece.partition(b"\n")
        kind, _, stream = head.decode(errors="replace").partition(" ")
        yield Record(kind, stream, number / 10, content)


def capture_seed(data):
    if not is_capture(data):
        return None
    reader = CaptureReader("f")
    records = [*reader.feed(data), *reader.finish()][:40]
    return BETWEEN_RECORDS.join(f"{one.kind} {one.stream}\n".encode() + one.data for one in records)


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
    target, seed_of = {"text": (text_target, text_seed), "capture": (capture_target, capture_seed)}[
        kind
    ]
    folder = Path(folder)
    corpus, faults = folder / "corpus", folder / "faults"
    for made in (corpus, faults):
        made.mkdir(parents=True, exist_ok=True)
    more = [Path(word) for word in rest if not word.startswith("-")]
    for path in sample_files(FIXTURES, SAMPLES / "transcripts", *more):
        if seed := seed_of(data := path.read_bytes()):
            for content in {seed, data[:40_000]} if kind == "capture" else {seed}:
                (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)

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
