"""The generic profile's commands, as Snakemake reads and calls them, against a mock of PBS."""

import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.profiles import ProfileConfigFileParser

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
