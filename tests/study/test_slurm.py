"""The cluster profiles, on the real Slurm that `.ci/slurm start` runs on loopback."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("ITEMCAST_SLURM"), reason="ITEMCAST_SLURM does not say that Slurm is up"
)

PROFILES = Path(__file__).parents[2] / "profiles"
# This Slurm has no accounting database, and nobody else to be polite to.
ON_LOOPBACK = [
    *("--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
]


def jobs_of(study):
    """The id, state and comment of each job that was submitted from this study's directory."""
    listing = subprocess.check_output(
        ["squeue", "--noheader", "--states=all", "--format=%Z|%i|%T|%k"], text=True
    )
    rows = [line.split("|") for line in listing.splitlines()]
    return [job for directory, *job in rows if directory == str(study.path)]


def cancel_a_search_midway(study, process):
    """Returns the cancelled job's comment, which names its rule and wildcards."""
    while process.poll() is None:
        started = {log.parts[-3] for log in study.path.glob("logs/search/*/*/*.log")}
        for number, state, comment in jobs_of(study) if started else []:
            if state == "RUNNING" and any(f"search_wildcards_{m}" in comment for m in started):
                subprocess.run(["scancel", number], check=True)
                return comment
        time.sleep(0.2)
    pytest.fail("no search ran on Slurm")


def test_slurm_retries_a_cancelled_job_and_gives_the_local_bytes(finished, empty, tmp_path):
    log = tmp_path / "snakemake.log"
    with log.open("w") as output:
        words = ["results/table1.csv", "--profile", PROFILES / "slurm", *ON_LOOPBACK]
        process = empty.start(*words, output=output)
        try:
            cancelled = cancel_a_search_midway(empty, process)
            done = {file: file.stat().st_mtime_ns for file in empty.results.glob("pools/*")}
            assert process.wait(timeout=600) == 0, log.read_text()
        finally:
            process.terminate()

    jobs = jobs_of(empty)
    attempts = [state for _, state, comment in jobs if comment == cancelled]
    assert sorted(attempts) == ["CANCELLED", "COMPLETED"]
    assert len(jobs) == 7, "four groups of short jobs, two searches and one retry"
    assert done == {file: file.stat().st_mtime_ns for file in done}
    tables = empty.tables()
    assert "formulas/relative/theta_all.json" in tables
    assert tables.items() <= finished.tables().items()


def test_the_generic_profile_needs_only_a_schedulers_commands(finished, empty):
    table = "calibration/test1/theta_-1.csv"
    empty.run(
        *(f"results/{table}", "--profile", PROFILES / "generic"),
        "--cluster-generic-submit-cmd",
        "sbatch --parsable -c {threads} --mem {resources.mem_mb} -t {resources.runtime}",
        "--cluster-generic-status-cmd",
        """sh -c 'squeue -h -j "$0" | grep -q . && echo running || echo success'""",
        *("--cluster-generic-cancel-cmd", "scancel", "--seconds-between-status-checks", "1"),
    )
    assert len(jobs_of(empty)) == 1
    assert (empty.results / table).read_bytes() == (finished.results / table).read_bytes()


def test_ctrl_c_cancels_the_jobs_without_waiting_for_a_status_check(empty):
    empty.command = [sys.executable, "-m", "itemcast", "study"]
    empty.configure(calibration={"examinees": 100_000_000})
    never = ["--slurm-init-seconds-before-status-checks", "3600"]
    words = ["results/calibration/test1/theta_-1.csv", "--profile", PROFILES / "slurm"]
    process = empty.start(*words, *ON_LOOPBACK, *never)
    try:
        while not any(empty.path.glob("logs/calibrate/*/*.log")):
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 130
    assert {state for _, state, _ in jobs_of(empty)} <= {"CANCELLED", "COMPLETING", "COMPLETED"}
