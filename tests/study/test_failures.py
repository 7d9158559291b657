import logging

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from itemcast.study.failures import Failures

TRACEBACK = """Started.
Traceback (most recent call last):
  File "a.py", line 1, in <module>
OSError: the first

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "a.py", line 3, in <module>
    raise
"""


@pytest.fixture
def failures(tmp_path):
    return Failures(tmp_path)


def error(message, **fields):
    return logging.makeLogRecord({"msg": message, "levelno": logging.ERROR, **fields})


def job_event(event, number):
    files = {"log": [f"{number}.log"], "output": [f"results/{number}.csv"]}
    job = {"jobid": number, "rule_name": "search", "rule_msg": None, **files}
    return logging.makeLogRecord({"event": event, **job})


def give_up(failures):
    failures.note(error("in any words"))
    failures.note(error("at all", event=LogEvent.ERROR, exception="WorkflowError"))


def test_each_cause_stands_once_without_its_traceback(failures, tmp_path):
    own = f"{TRACEBACK}itemcast.errors.ItemcastError: too few items\n"
    for number, log in enumerate(["", own, own, f"{TRACEBACK}MemoryError\n", "retried"]):
        (tmp_path / f"{number}.log").write_text(log)
        failures.note(job_event(LogEvent.JOB_ERROR, number))
    failures.note(logging.makeLogRecord({"event": LogEvent.JOB_FINISHED, "job_id": 4}))
    give_up(failures)
    assert failures.explanation().splitlines() == [
        f"Job search and 1 more (see {tmp_path / '1.log'}):",
        "  too few items",
        f"Job search (see {tmp_path / '3.log'}):",
        "  MemoryError",
    ]


def test_a_job_that_left_no_log_gets_what_others_said(failures):
    failures.note_output("qsub: no queue\n")
    failures.note(error("died with SIGKILL"))
    failures.note(job_event(LogEvent.JOB_ERROR, 1))
    give_up(failures)
    assert failures.explanation() == "Job search:\n  qsub: no queue\n  died with SIGKILL"


@pytest.mark.parametrize("gives_up", [False, True])
def test_an_error_outside_any_job_is_kept_beside_a_jobs_failure(failures, gives_up):
    failures.note(job_event(LogEvent.JOB_ERROR, 1))
    failures.note(error("no qstat", event=LogEvent.ERROR, exception="WorkflowError"))
    if gives_up:
        give_up(failures)
    assert failures.explanation().splitlines() == ["Job search:", "no qstat"]


def test_a_job_that_ended_without_its_files_is_explained_by_its_log(failures, tmp_path):
    (tmp_path / "1.log").write_text(f"{TRACEBACK}MemoryError\n")
    for number in (1, 2):
        failures.note(job_event(LogEvent.JOB_INFO, number))
    assert (len(failures), failures.running_rules) == (0, ["search"])
    failures.note(error("results/1.csv", event=LogEvent.ERROR, exception="MissingOutputException"))
    assert (len(failures), failures.running_rules) == (1, ["search"])
    assert failures.explanation() == f"Job search (see {tmp_path / '1.log'}):\n  MemoryError"
