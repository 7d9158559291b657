import logging

from snakemake_interface_logger_plugins.common import LogEvent

from itemcast.cli.study_failures import Failures

TRACEBACK = """Started.
Traceback (most recent call last):
  File "a.py", line 1, in <module>
OSError: the first

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "a.py", line 3, in <module>
    raise
"""


def fail(failures, folder, number, log):
    (folder / f"{number}.log").write_text(log)
    job = {"jobid": number, "rule_name": "search", "log": [f"{number}.log"], "rule_msg": None}
    failures.note_error(logging.makeLogRecord({"event": LogEvent.JOB_ERROR, **job}), "")


def test_each_cause_stands_once_without_its_traceback(tmp_path):
    failures = Failures(tmp_path)
    own = f"{TRACEBACK}itemcast.errors.ItemcastError: too few items\n"
    for number, log in enumerate(["", own, own, f"{TRACEBACK}MemoryError\n", "retried"]):
        fail(failures, tmp_path, number, log)
    failures.note_success(4)
    assert failures.explanation().splitlines() == [
        f"Job search and 1 more (see {tmp_path / '1.log'}):",
        "  too few items",
        f"Job search (see {tmp_path / '3.log'}):",
        "  MemoryError",
    ]


def test_a_job_that_left_no_log_gets_snakemakes_message(tmp_path):
    failures = Failures(tmp_path)
    failures.note_error(logging.makeLogRecord({"msg": "died with SIGKILL"}), "")
    fail(failures, tmp_path, 1, "")
    failures.note_error(logging.makeLogRecord({"msg": "At least one job did not complete"}), "")
    assert failures.explanation() == "Job search:\n  died with SIGKILL"


def test_a_job_that_ended_without_its_files_is_explained_by_its_log(tmp_path):
    failures = Failures(tmp_path)
    (tmp_path / "1.log").write_text(f"{TRACEBACK}MemoryError\n")
    failures.note_start(logging.makeLogRecord({"jobid": 1, "rule_name": "fit", "log": ["1.log"]}))
    assert (len(failures), failures.running_rules) == (0, ["fit"])
    missing = "Job 1  completed successfully, but some output files are missing."
    failures.note_error(logging.makeLogRecord({"msg": missing}), "")
    assert (len(failures), failures.running_rules) == (1, [])
    assert failures.explanation() == f"Job fit (see {tmp_path / '1.log'}):\n  MemoryError"
