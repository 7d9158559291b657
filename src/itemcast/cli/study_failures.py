"""Why a run of the study failed, from Snakemake's log records and the jobs' own logs."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

from itemcast.errors import ItemcastError

_MOST_CAUSES, _MOST_LINES = 3, 12
_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)*", re.MULTILINE)
_OWN_ERROR = f"{ItemcastError.__module__}.{ItemcastError.__name__}: "
_LEFT_NO_FILES = re.compile(r"Job (\d+) +completed successfully, but")
"""All that Snakemake knows of a failure under the generic profile."""
_SAYS_NO_CAUSE = ("Exiting because a job execution failed", "At least one job did not complete")


@dataclass
class _Job:
    rule: str
    log: Path | None
    failed: bool = False
    message: str = ""
    """What Snakemake or the scheduler said, which is all there is if the job left no log."""


class Failures:
    """The jobs that have failed, and not succeeded on a retry, and errors outside any job."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._unfinished: dict[int, _Job] = {}
        self._messages: list[str] = []

    def __len__(self) -> int:
        return sum(job.failed for job in list(self._unfinished.values()))

    @property
    def running_rules(self) -> list[str]:
        jobs = list(self._unfinished.values())
        return list(dict.fromkeys(job.rule for job in jobs if not job.failed))

    def note_start(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        self._unfinished[fields["jobid"]] = self._job(fields)

    def note_success(self, number: int) -> None:
        self._unfinished.pop(number, None)

    def note_error(self, record: logging.LogRecord, printed: str) -> None:
        """`printed` is what other programs wrote just before."""
        fields = vars(record)
        self._messages.append(printed)
        if fields.get("event") == LogEvent.JOB_ERROR:
            job = self._unfinished[fields["jobid"]] = self._job(fields)
            job.failed, job.message = True, _joined([*self._messages, fields["rule_msg"] or ""])
            self._messages = []
        elif (ended := _LEFT_NO_FILES.search(record.getMessage())) and (
            failed := self._unfinished.get(int(ended[1]))
        ):
            failed.failed, failed.message = True, record.getMessage()
        elif not any(words in record.getMessage() for words in _SAYS_NO_CAUSE):
            self._messages.append(record.getMessage())

    def explanation(self) -> str:
        """Each different cause once, with the first job that met it."""
        jobs = self._unfinished.values()
        causes = [(job, _cause_in(job.log)) for job in jobs]
        # A failure takes down the rest of its group, which has nothing to say.
        causes = [(job, cause) for job, cause in causes if cause] or [
            (job, job.message) for job in jobs if job.failed
        ]
        by_cause: dict[str, list[_Job]] = {}
        for job, cause in causes:
            by_cause.setdefault(cause, []).append(job)
        parts = [_paragraph(*entry) for entry in list(by_cause.items())[:_MOST_CAUSES]]
        return _joined([*parts, "\n".join(_joined(self._messages).splitlines()[-_MOST_LINES:])])

    def _job(self, fields: dict[str, Any]) -> _Job:
        logs = fields["log"]
        return _Job(fields["rule_name"], self._directory / logs[0] if logs else None)


def _paragraph(cause: str, jobs: list[_Job]) -> str:
    job = jobs[0]
    others = f" and {len(jobs) - 1:,} more" if len(jobs) > 1 else ""
    where = f" (see {job.log})" if job.log and _cause_in(job.log) else ""
    return f"Job {job.rule}{others}{where}:\n{indent(cause, '  ')}"


def _cause_in(log: Path | None) -> str:
    """The last exception in a job's log, less its traceback, or else the log's end."""
    if log is None or not log.is_file():
        return ""
    *before, end = _TRACEBACK.split(log.read_text(errors="replace"))
    lines = end.removeprefix(_OWN_ERROR).strip().splitlines()
    return "\n".join(lines[:_MOST_LINES] if before else lines[-_MOST_LINES:])


def _joined(texts: list[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, texts))))
