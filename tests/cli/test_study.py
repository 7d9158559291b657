import re
import subprocess
import sys
from pathlib import Path

import pytest

from itemcast.cli.study import write_starter_files

SHIPPED = Path(__file__).parents[2] / "config.yaml"


def test_a_new_directory_gets_the_files_that_users_edit(tmp_path):
    write_starter_files(tmp_path / "new")
    assert (tmp_path / "new/config.yaml").read_text() == SHIPPED.read_text()
    assert "executor: slurm" in (tmp_path / "new/profiles/slurm/config.yaml").read_text()


def test_no_file_is_replaced(tmp_path):
    for name in ("profiles/slurm/config.yaml", "config.yaml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
        write_starter_files(tmp_path)
        assert (tmp_path / name).read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("cores", [[], ["--cores", "1"]])
def test_options_and_targets_reach_snakemake_with_nothing_on_path(tmp_path, monkeypatch, cores):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    command = [Path(sys.executable).with_name("itemcast"), "study", "results/pools/test1.csv"]
    options = ["--directory", "my study", *cores, "--config", "generator={items: 123}"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    file = tmp_path / "my study/results/pools/test1.csv"
    pool = file.read_text().splitlines()
    assert (pool[0], len(pool)) == ("id,a,b,c", 124)

    assert done.stdout == f"Result: {file}\n"
    assert re.search(r"edit it to change the study.\n1/1 jobs \[[\d:]+\]\n\Z", done.stderr)
    assert "localrule pool:" in (tmp_path / "my study/logs/study.log").read_text()


def study(folder, *words):
    command = [sys.executable, "-m", "itemcast", "study", "results/pools/test1.csv", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
def test_a_dry_run_shows_snakemakes_plan_and_no_results(tmp_path):
    done = study(tmp_path, "--dry-run")
    assert "rule pool:" in done.stdout
    assert "Result" not in done.stdout
    assert not (tmp_path / "logs").exists()


@pytest.mark.slow
def test_an_option_that_runs_no_job_shows_snakemakes_messages_and_keeps_no_log(tmp_path):
    done = study(tmp_path, "--summary")
    assert "results/pools/test1.csv" in done.stdout
    assert "DAG" in done.stderr
    assert not (tmp_path / "logs").exists()


@pytest.mark.slow
def test_a_quiet_run_still_gives_a_failed_jobs_cause_and_nothing_else(tmp_path):
    (tmp_path / "config.yaml").write_text("text: {items: items.csv, encoder: empty}")
    (tmp_path / "empty").mkdir()
    done = study(tmp_path, "results/text/fetched/_fit.txt", "--quiet")
    _, job, cause, log = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert "logs/text_fetch/_fit.log" in job
    assert "model.safetensors" in cause
    assert log.endswith("logs/study.log")


@pytest.mark.slow
def test_a_log_that_cannot_be_written_leaves_the_messages_on_the_terminal(tmp_path):
    (tmp_path / "logs/study.log").mkdir(parents=True)
    done = study(tmp_path)
    assert done.returncode == 0
    assert "logs/study.log" in done.stderr
    assert "localrule pool:" in done.stderr
