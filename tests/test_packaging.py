import os
import subprocess
import sys
import tarfile
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
WORKFLOW = ("Snakefile", "config.yaml", "configs", "envs", "profiles", "report", "workflow")


def build(builder, source, folder):
    (made,) = builder(str(source)).build(directory=str(folder), versions=["standard"])
    return made


def test_the_package_needs_no_symlinks():
    """Git on Windows checks each out as a file that holds the target's name."""
    assert [path for path in (ROOT / "src").rglob("*") if path.is_symlink()] == []


@pytest.mark.slow
def test_the_study_runs_from_a_wheel_that_was_built_from_the_sdist(tmp_path):
    with tarfile.open(build(SdistBuilder, ROOT, tmp_path)) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    installed = tmp_path / "installed"
    with (
        ZipFile(build(WheelBuilder, source, tmp_path)) as wheel,
        ZipFile(build(WheelBuilder, ROOT, tmp_path / "direct")) as direct,
    ):
        assert sorted(wheel.namelist()) == sorted(direct.namelist())
        wheel.extractall(installed)
    for name in WORKFLOW:
        for file in filter(Path.is_file, [ROOT / name, *(ROOT / name).rglob("*")]):
            packed = installed / "itemcast/study" / file.relative_to(ROOT)
            assert packed.read_bytes() == file.read_bytes()

    command = [sys.executable, "-m", "itemcast", "study", "--directory", "new", "--dry-run"]
    environment = {**os.environ, "PYTHONPATH": str(installed)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "results/table1.csv" in done.stdout
