"""Why a run of the study failed, from Snakemake's log events and the jobs' own logs."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

from itemcast.errors import ItemcastError

_MOST_CAUSES, _MOST_LINES = 3, 12
_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)*", re.MULTILINE)
_OWN_ERROR = f"{ItemcastError.__module__}.{ItemcastError.__name__}: "


@dataclass
class _Job:
    rule: str
    log: Path | None
    outputs: list[str]
    failed: bool = False
    message: str = ""
    """What Snakemake or the scheduler said, which is all there is if the job left no log."""


class Failures:
    """The jobs that have failed, and not succeeded on a retry, and errors outside any job."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._unfinished: dict[int, _Job] = {}
        self._printed = ""
        self._errors: list[tuple[LogEvent | None, str]] = []
        """The event and message of each error that no job has been blamed for."""

    def __len__(self) -> int:
        return sum(job.failed for job in self._unfinished.values())

    @property
    def running_rules(self) -> list[str]:
        return list(dict.fromkeys(job.rule for job in self._unfinished.values() if not job.failed))

    def note_output(self, printed: str) -> None:
        """What other programs wrote: a refusal from qsub, for one, is in no event."""
        self._printed = _last_lines(self._printed, printed)

    def note(self, record: logging.LogRecord) -> None:
        fields, message = vars(record), record.getMessage()
        match fields:
            case {"event": LogEvent.JOB_INFO}:
                self._unfinished[fields["jobid"]] = self._job(fields)
            case {"event": LogEvent.JOB_FINISHED}:
                self._unfinished.pop(fields["job_id"], None)
            case {"event": LogEvent.JOB_ERROR}:
                job = self._unfinished.setdefault(fields["jobid"], self._job(fields))
                said = [*(text for _, text in self._errors), job.message, fields["rule_msg"] or ""]
                job.failed, job.message = True, _last_lines(self._printed, *said)
                self._printed, self._errors = "", []
            case {"event": LogEvent.ERROR} if named := self._jobs_named_in(message):
                # Under the generic profile, missing files are all that is known of a failure.
                for job in named:
                    job.failed, job.message = True, message
            case _ if record.levelno >= logging.ERROR:
                self._errors.append((fields.get("event"), message))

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
        errors = self._errors
        # Snakemake gives up with a plain error and then an exception, and neither has a cause.
        if [event for event, _ in errors[-2:]] == [None, LogEvent.ERROR]:
            errors = errors[:-2]
        if errors or not parts:
            parts.append(_last_lines(self._printed, *(text for _, text in errors)))
        return _joined(parts)

    def _jobs_named_in(self, message: str) -> list[_Job]:
        """An exception's event has no field for its job, so the job is known by its files."""
        jobs = self._unfinished.values()
        return [job for job in jobs if any(path in message for path in job.outputs)]

    def _job(self, fields: dict[str, Any]) -> _Job:
        log = self._directory / fields["log"][0] if fields["log"] else None
        return _Job(fields["rule_name"], log, fields["output"])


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


def _last_lines(*texts: str) -> str:
    return "\n".join(_joined(texts).splitlines()[-_MOST_LINES:])


def _joined(texts: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, texts))))
