"""The generic profile's commands, as Snakemake reads and calls them, against a mock of PBS."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.profiles import ProfileConfigFileParser

pytestmark = pytest.mark.slow

PROFILE = Path(__file__).parents[2] / "profiles" / "generic" / "config.yaml"
LISTING = """Job ID   Name  User  Time Use S Queue
-------- ----- ----- -------- - -----
7.server C     C     00:00:01 {} batch   """


def command(name):
    with PROFILE.open() as file:
        return ProfileConfigFileParser().parse(file)[f"cluster-generic-{name}-cmd"]


def status(folder):
    words = f"{command('status')} '7.server'"
    environment = {"PATH": str(folder)}
    for program in ("sh", "grep"):
        (folder / program).symlink_to(shutil.which(program))
    return subprocess.run(words, shell=True, env=environment, capture_output=True, text=True)


# qstat exits with PBS's error number, of which a shell sees the last byte.
@pytest.mark.parametrize(
    ("error", "output", "expected"),
    [
        *((0, LISTING.format(state), "running") for state in "QRHE"),
        (0, LISTING.format("C"), "success"),
        (15001, "qstat: Unknown Job Id 7.server", "success"),
        (15139, "qstat: 7.server Job has finished, use -x or -H", "success"),
        (-1, "qstat: cannot connect to server", "running"),
        (1, "qstat: illegally formed job identifier", "running"),
        (15007, "qstat: Unauthorized Request", "running"),
        (15034, "qstat: No server to connect to", "running"),
    ],
)
def test_only_a_job_that_pbs_says_has_ended_is_a_success(tmp_path, error, output, expected):
    script = f"#!/bin/sh\n[ $1 = 7.server ] || exit 127\necho '{output}'\nexit {error % 256}"
    (tmp_path / "qstat").write_text(script)
    (tmp_path / "qstat").chmod(0o755)
    done = status(tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{expected}\n")
    assert (output in done.stderr) == (error != 0 and expected == "running")


@pytest.mark.parametrize(("gpu", "asked"), [(0, ""), (1, ":ngpus=1")])
def test_only_a_job_that_needs_a_gpu_asks_for_one(gpu, asked):
    resources = SimpleNamespace(gpu=gpu, mem_mb=8000, runtime=60)
    words = command("submit").format(threads=2, resources=resources)
    said = subprocess.check_output(f"echo {words}", shell=True, text=True)
    assert f" -l select=1:ncpus=2:mem=8000mb{asked} -l walltime=00:60:00" in said


def test_a_missing_qstat_stops_the_run_rather_than_stall_it(tmp_path):
    done = status(tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "qstat" in done.stderr


def start_on_pbs(study, *words, **scripts):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    for name, script in scripts.items():
        (study.path / name).write_text(f"#!/bin/sh\n{script}")
        (study.path / name).chmod(0o755)
    study.environment["PATH"] = f"{study.path}:/usr/bin:/bin"
    study.command = [sys.executable, "-m", "itemcast", "study", "--profile", PROFILE.parent]
    return study.start("results/calibration/test1/theta_-1.csv", *words)


def test_ctrl_c_lets_a_slow_cancellation_end_but_waits_for_no_status_check(empty):
    scripts = {"qsub": "echo 7.server", "qstat": "exit 0", "qdel": "sleep 1; echo $1 > ended"}
    process = start_on_pbs(empty, "--seconds-between-status-checks", "3600", **scripts)
    log = empty.path / "logs/study.log"
    try:
        while not (log.exists() and "7.server" in log.read_text()):
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.1)
        time.sleep(1)
        os.killpg(process.pid, signal.SIGINT)
        process.communicate(timeout=60)
    finally:
        process.kill()
    assert process.returncode == 130
    assert (empty.path / "ended").read_text() == "7.server\n"


def test_a_job_that_pbs_ended_without_its_files_is_named_with_its_cause(empty):
    qsub = "echo 'out of memory' > logs/calibrate/test1/theta_-1.log; echo 7.server"
    quickly = ["--seconds-between-status-checks", "1", "--latency-wait", "0", "--retries", "0"]
    process = start_on_pbs(
        empty, *quickly, qsub=f"mkdir -p logs/calibrate/test1; {qsub}", qstat="exit 153"
    )
    *_, job, cause, _ = process.communicate(timeout=120)[0].splitlines()
    assert (process.returncode, cause.strip()) == (1, "out of memory")
    assert "logs/calibrate/test1/theta_-1.log" in job
