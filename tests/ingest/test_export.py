import csv
import io

import numpy as np
import pandas as pd
import pytest

from narrows.cli import main
from narrows.model import tidy
from narrows.model.inventory import Inventory, Thread
from narrows.parsers.load import load_inputs
from narrows.reports.export import write_csv
from support.ingest import NOON, figures, load_text, stats, transcript, write
from support.places import in_process
from support.runs import steady_run


@pytest.fixture
def source(tmp_path):
    return write(tmp_path, {"in.txt": transcript()}) / "in.txt"


def as_csv(run):
    file = io.BytesIO()
    write_csv(tidy.blocks(run), file)
    return file.getvalue().decode()


def test_the_command_writes_what_python_gives(source, tmp_path):
    frame = tidy.tidy_frame(load_inputs([source]))
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    assert in_process("export", source, "-o", tmp_path / "x.csv").returncode == 0
    assert main(["export", str(source), "-o", str(tmp_path / "x.parquet")]) == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "x.parquet"), frame)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "x.csv", parse_dates=["time"]), frame)
    row = frame.set_index(["metric", "instance"]).loc["irq.count"].loc["41/1"]
    assert list(row) == [
        pd.Timestamp(NOON + 10, unit="s", tz="UTC"),
        *(10, 10, "db1", "eth0-TxRx-1", 300, "1/s", "timed", "/proc/interrupts", "recorded"),
    ]


def test_no_column_changes_type_after_its_first_rows():
    text = as_csv(steady_run({"cpu.idle": {0: 1}, "nic.rx_bytes": {"eth0": 0.5}}))
    top = pd.read_csv(io.StringIO(text), nrows=3)
    assert top.dtypes.equals(pd.read_csv(io.StringIO(text)).dtypes)
    assert top["instance"][0] == "cpu0"


def test_a_gap_has_no_row_and_totals_are_not_called_rates(tmp_path):
    run = steady_run({"cpu.idle": {0: [1, np.nan, 0]}}, seconds=3)
    assert tidy.tidy_frame(run)["run_seconds"].tolist() == [1, 3]
    totals = tidy.tidy_frame(load_text(tmp_path, stats(0)))
    assert (set(totals["unit"]), set(totals["basis"])) == ({"count", "B"}, {"since-boot"})
    assert totals["run_seconds"].isna().all()


def test_blocks_join_up(monkeypatch):
    run = steady_run({"cpu.idle": {cpu: np.arange(10) + cpu / 10 for cpu in range(3)}})
    whole = as_csv(run)
    monkeypatch.setattr(tidy, "_BLOCK_VALUES", 7)
    assert len(list(tidy.blocks(run))) == 5
    assert as_csv(run) == whole


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@A1", " =1", "a;=1", '",=1', "\t=1", "a\n=1"]
)
def test_text_cannot_become_a_formula(tmp_path, name):
    inventory = Inventory(hostname=name, threads={"7": Thread(name)})
    text = as_csv(steady_run({"thread.cpu": {7: 1}, "disk.busy": {name: 1}}, inventory))
    assert text.count("\n") == 21
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    if name.isprintable():
        assert load_text(tmp_path, text).inventory.threads["7"].name == name


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_an_export_loads_again(source, tmp_path, ending):
    main(["export", str(source), "-o", str(tmp_path / f"x.{ending}")])
    original, again = load_inputs([source]), load_inputs([tmp_path / f"x.{ending}"])
    assert figures(again) == figures(original)
    assert (again.started, again.span) == (original.started, original.span)
    assert "not the host's inventory" in again.warnings[0]
    assert load_inputs([tmp_path]).warnings == []


def test_an_export_loads_after_a_spreadsheet_saved_it(source, tmp_path):
    run = load_inputs([source])
    resaved = tidy.tidy_frame(run).to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    assert figures(load_text(tmp_path, resaved.encode("utf-8-sig"))) == figures(run)


def test_window(source, tmp_path):
    main(["export", str(source), "--window", "5:", "-o", str(tmp_path / "x.csv")])
    assert set(pd.read_csv(tmp_path / "x.csv")["run_seconds"]) == {10}


def test_an_existing_file_needs_force(source, tmp_path, capsys):
    target = write(tmp_path, {"x.csv": "mine"}) / "x.csv"
    assert main(["export", str(source), "-o", str(target)]) == 2
    assert ("--force" in capsys.readouterr().err, target.read_text()) == (True, "mine")
    assert main(["export", str(source), "-o", str(target), "--force"]) == 0
    assert target.read_text().startswith("time,")


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        (transcript(), "x.xlsx", "Use .csv or .parquet"),
        (transcript(), "absent/x.csv", "folder does not exist"),
        ("Settings for eth0:\n\tSpeed: 1000Mb/s\n\tDuplex: Full\n", "x.csv", "no series"),
    ],
    ids=["ending", "folder", "no series"],
)
def test_refusals_leave_no_file(tmp_path, capsys, text, target, message):
    write(tmp_path, {"in": text})
    assert main(["export", str(tmp_path / "in"), "-o", str(tmp_path / target)]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
