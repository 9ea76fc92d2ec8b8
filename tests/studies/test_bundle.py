import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from narrows.collectors.bundle import python_bundle
from narrows.collectors.native import native_script
from narrows.model.capture.reader import CaptureReader
from narrows.parsers.load import load_inputs
from support.places import NARROWS, narrows


def interpreter(minor):
    """One on PATH or under pyenv that really starts."""
    name = f"python3.{minor}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for path in [*pyenv.glob(f"versions/3.{minor}.*/bin/{name}"), shutil.which(name)]:
        if path and subprocess.run([path, "-V"], capture_output=True).returncode == 0:
            return path
    pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "narrows-collect.pyz"
    assert narrows("bundle", "-o", path).returncode == 0
    return path


def record(command, capture):
    # With nothing named, a load that only waits has the host's busy servers followed.
    words = ["record", "-i", "0.1", "--under-test", str(os.getpid()), "-o", capture]
    words += ["--", "sh", "-c", "sleep 0.3; exit 3"]
    done = subprocess.run([*command, *words], capture_output=True, text=True, cwd=capture.parent)
    assert done.returncode == 3, done.stderr
    return load_inputs([capture]), counters_written(capture)


def counters_written(capture):
    """Moving or not. A run's tables keep a driver's counter only if traffic happened to move it."""
    records = CaptureReader(capture.name).read(capture)
    layouts = [record.value() for record in records if record.stream == "layout"]
    streams = ("cpus", "system", "scheduled", "nics", "ethtool", "queues", "softnet")
    return {
        (layout["stream"], field)
        for layout in layouts
        if layout["stream"] in streams
        for field in layout["fields"]
    }


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return record(NARROWS, tmp_path_factory.mktemp("installed") / "run.narrows")


@pytest.mark.live
@pytest.mark.parametrize("minor", range(9, 14))
def test_each_python_writes_the_same_capture_with_no_package(bundle, installed, tmp_path, minor):
    installed_run, installed_counters = installed
    run, counters = record([interpreter(minor), "-I", "-S", bundle], tmp_path / "run.narrows")
    assert run.load.exit_status == 3
    assert run.inventory.cpus == installed_run.inventory.cpus
    assert ("nics", "rx_bytes") in counters
    assert counters == installed_counters
    always = ("cpu.", "nic.rx_", "nic.tx_", "softnet.")
    expected = {name for name in installed_run.tables if name.startswith(always)}
    assert "cpu.user" in expected
    assert expected <= set(run.tables)
    assert {gap.what for gap in run.not_measured} == {g.what for g in installed_run.not_measured}
    assert os.listdir(tmp_path) == ["run.narrows"]


def test_every_module_in_it_imports_on_the_oldest_python(bundle):
    names = [n for n in zipfile.ZipFile(bundle).namelist() if n.startswith("narrows/")]
    modules = [n[:-3].replace("/", ".").removesuffix(".__init__") for n in names if n[-3:] == ".py"]
    script = f"import sys; sys.path.insert(0, sys.argv[1]); [__import__(m) for m in {modules}]"
    subprocess.run([interpreter(9), "-I", "-S", "-c", script, bundle], check=True)


def test_it_is_executable_and_the_same_every_time(bundle):
    assert os.access(bundle, os.X_OK)
    assert bundle.read_bytes() == python_bundle()
    assert bundle.read_bytes().startswith(b"#!/usr/bin/env python3\n")


def test_it_replaces_a_file_only_with_force(tmp_path):
    path = tmp_path / "mine"
    path.write_text("precious")
    assert narrows("bundle", "-o", path).returncode == 2
    assert path.read_text() == "precious"
    assert narrows("bundle", "-o", path, "--force").returncode == 0
    assert zipfile.is_zipfile(path)


@pytest.mark.parametrize("system", ["aix", "solaris"])
def test_other_systems_get_a_shell_script(tmp_path, system):
    assert narrows("bundle", "--os", system, cwd=tmp_path).returncode == 0
    script = tmp_path / f"narrows-collect-{system}.sh"
    assert script.read_bytes() == native_script(system)
    subprocess.run(["sh", "-n", script], check=True)
