import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

ROOT = Path(__file__).parents[2]
TABLES = [
    *("pools", "calibration", "rounds", "precise", "examples", "searches"),
    *("formulas", "fronts", "predictions", "cells"),
]


def pytest_itemcollected(item):
    """Every test that is given a study's directory runs Snakemake."""
    if {"empty", "finished"} & set(item.fixturenames):
        item.add_marker(pytest.mark.slow)


class StudyDirectory:
    """A working directory that holds the tiny study's config."""

    def __init__(self, path):
        self.path = path
        self.results = path / "results"
        self.environment = dict(os.environ)
        self.command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
        path.mkdir(exist_ok=True)
        shutil.copy(Path(__file__).with_name("tiny.yaml"), path / "config.yaml")

    def configure(self, **changes):
        file = self.path / "config.yaml"
        config = yaml.safe_load(file.read_text())
        update_config(config, changes)
        file.write_text(yaml.safe_dump(config))

    def start(self, *words, output=subprocess.PIPE):
        return subprocess.Popen(
            [*self.command, *words],
            cwd=self.path,
            env=self.environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # If the tests run as a background job, they and their children ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *words, succeeds=True):
        process = self.start(*words, "--cores", "2")
        output, _ = process.communicate()
        assert (process.returncode == 0) == succeeds, output
        return output

    def plan(self, *targets):
        """How many jobs of each rule a run would start."""
        output = self.run(*targets, "--dry-run")
        counts = {rule: int(jobs) for rule, jobs in re.findall(r"^(\w+) +(\d+)$", output, re.M)}
        counts.pop("total", None)
        return counts

    def tables(self):
        """The bytes of every table and formula behind Table 1."""
        files = [file for name in TABLES for file in (self.results / name).rglob("[!.]*.*")]
        return {
            str(file.relative_to(self.results)): file.read_bytes()
            for file in [*files, self.results / "table1.csv"]
        }


@pytest.fixture
def empty(tmp_path):
    return StudyDirectory(tmp_path / "study")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study, run once through real PySR. Tests that change anything use `copy`."""
    study = StudyDirectory(tmp_path_factory.mktemp("finished"))
    study.run()
    return study


@pytest.fixture
def copy(finished, tmp_path):
    return StudyDirectory(shutil.copytree(finished.path, tmp_path / "copy"))


@pytest.fixture
def default_config():
    return yaml.safe_load((ROOT / "config.yaml").read_text())
