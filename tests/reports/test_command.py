import os
import resource

import pytest
from PIL import Image

from narrows.cli import main
from support.places import SAMPLES, narrows
from support.reports import sections_of, text_of

INPUT = str(SAMPLES / "transcripts" / "old-drops-idle-now.txt")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(*words):
    return main(["report", INPUT, *map(str, words)])


@pytest.mark.parametrize("suffix", ["html", "pdf"])
def test_the_same_input_gives_the_same_bytes(tmp_path, suffix):
    for seed in "12":
        variables = {**os.environ, "SOURCE_DATE_EPOCH": "1790000000", "PYTHONHASHSEED": seed}
        done = narrows("report", INPUT, "-o", f"{seed}.{suffix}", env=variables)
        assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / f"1.{suffix}").read_bytes() == (tmp_path / f"2.{suffix}").read_bytes()


def test_a_house_style_with_flags_over_it(tmp_path):
    house = tmp_path / "house"
    (house / "own").mkdir(parents=True)
    Image.new("RGB", (4, 4)).save(house / "logo.png")
    (house / "style.toml").write_text(
        'author = "Example Ltd"\ntitle = "Old"\nlogo = "logo.png"\naccent = "#006644"\n'
        'footer = "Confidential"\ntemplates = "own"\n'
    )
    (house / "own" / "custom.css").write_text("h1 { letter-spacing: 1px }")
    (house / "own" / "report.html").write_text(
        '{% extends "narrows/report.html" %}{% block glossary %}{% endblock %}'
        '{% block appendix %}<h2 id="terms">Terms</h2>{{ style.customer }}{% endblock %}'
    )
    (tmp_path / "notes.md").write_text("Measured *at night*.")
    flags = ["--title", "New", "--customer", "A & B", "--notes", "notes.md"]
    assert report("-o", "r.html", "--style", house / "style.toml", *flags) == 0
    page = (tmp_path / "r.html").read_text()
    assert "New For A & B By Example Ltd" in text_of(page)
    for part in (
        "data:image/png",
        "#006644",
        "letter-spacing",
        "<em>at night</em>",
        "Confidential",
    ):
        assert part in page
    assert sections_of(page)[-1] == "terms"
    assert '<a href="#terms">Terms</a>' in page


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--style", b"author = Example", "not valid TOML"),
        ("--style", b'colour = "red"', "unknown setting 'colour'"),
        ("--style", b"title = 3", "title is not text"),
        ("--style", b'accent = "red;}"', "is not a colour"),
        ("--style", b'paper = "a3"', "Use a4 or letter"),
        ("--logo", b"GIF89a", "not a PNG, JPEG or SVG"),
        ("--logo", b"\x89PNG\r\n\x1a\n cut", "damaged"),
        ("--logo", b"<svg><g></svg>", "damaged"),
        ("--notes", b"\xff\xfe", "not UTF-8"),
        pytest.param("--notes", bytes(3 << 20), "larger than 2 MiB", id="huge"),
        ("--templates", b"", "not a folder"),
    ],
)
def test_a_bad_style_is_refused(tmp_path, capsys, flag, content, message):
    (tmp_path / "given").write_bytes(content)
    assert report("-o", "r.html", flag, "given") == 2
    assert message in capsys.readouterr().err
    assert os.listdir() == ["given"]


@pytest.mark.parametrize("mistake", ["{% block %}", "{{ nothing }}", "{{ 1 / 0 }}"])
def test_a_broken_template_is_named_with_its_line(tmp_path, capsys, mistake):
    (tmp_path / "own" / "sections").mkdir(parents=True)
    (tmp_path / "own" / "sections" / "method.html").write_text("<p>\n" + mistake)
    assert report("-o", "r.html", "--templates", "own") == 2
    assert "method.html, line 2" in capsys.readouterr().err


def test_an_existing_file_needs_force_and_a_suffix_must_be_known(tmp_path, capsys):
    (tmp_path / "r.html").write_text("mine")
    assert report("-o", "r.html") == 2
    assert (tmp_path / "r.html").read_text() == "mine"
    assert report("-o", "r.html", "--force") == 0
    assert report("-o", "r.docx") == 2
    assert ".html or .pdf" in capsys.readouterr().err


def test_a_failed_write_leaves_the_old_report_and_nothing_else(tmp_path):
    (tmp_path / "r.html").write_text("old")

    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = narrows("report", INPUT, "-o", "r.html", "--force", preexec_fn=cap_file_size)
    assert done.returncode == 2
    assert "could not be written" in done.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.html", "old")]
