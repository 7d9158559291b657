"""A run of the study as one progress bar, with all that Snakemake and its jobs print in a log."""

import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from itemcast.cli.study_failures import Failures
from itemcast.errors import ItemcastError

# Jobs take from a second to minutes, so a forecast of the time left would mislead.
_BAR = "{percentage:3.0f}%|{bar}| {n}/{total} jobs [{elapsed}{postfix}]"
_LINE = "{n}/{total} jobs [{elapsed}{postfix}]"
_LINES_WITHOUT_A_TERMINAL = 10
_ROUTINE = re.compile("Assuming unrestricted shared filesystem|Config file .* is extended by")
"""What Snakemake says before a run has started, whether or not anything is wrong."""


class RunWatcher(logging.Handler):
    """Follows Snakemake's log records, and takes over the output once a run starts.

    Commands that run no jobs, such as --summary and --dag, never say that one has started.
    """

    def __init__(self, log: Path, *, take_over: bool, bar: bool) -> None:
        super().__init__()
        self.log = log
        self.started = False
        self.failures = Failures(log.parents[1])
        self._take_over, self._with_bar = take_over, bar
        self._terminal: TextIO | None = None
        self._bar: _JobBar | None = None
        self._read_up_to = 0
        self._to_undo = ExitStack()

    @property
    def took_over(self) -> bool:
        return self._terminal is not None

    @contextmanager
    def watching(self) -> Iterator[None]:
        # Snakemake removes its logger's handlers as it starts, but leaves the filters.
        logger.addFilter(self._before_writing)
        with self._to_undo:
            self._to_undo.callback(logger.removeFilter, self._before_writing)
            try:
                yield
            except KeyboardInterrupt:
                if self._bar:
                    # Snakemake counts the jobs that Ctrl-C ended as failures.
                    self._bar.describe([])
                raise

    def _before_writing(self, record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) == LogEvent.WORKFLOW_STARTED and not self.started:
            self.started = True
            if self._take_over:
                self._terminal = self._to_undo.enter_context(_output_sent_to(self.log))
                logger.addHandler(self)
        elif self.took_over and record.levelno >= logging.ERROR:
            self.failures.note_error(record, self._printed_since_the_last_record())
        return not (self._take_over and _ROUTINE.match(record.getMessage()))

    def _printed_since_the_last_record(self) -> str:
        """By other programs: a refusal from qsub, for one, is in no record."""
        try:
            with self.log.open(errors="replace") as log:
                log.seek(self._read_up_to)
                return log.read()
        except OSError:
            return ""

    def emit(self, record: logging.LogRecord) -> None:
        self._read_up_to = os.fstat(sys.stderr.fileno()).st_size
        fields: dict[str, Any] = vars(record)
        match fields.get("event"):
            case LogEvent.RUN_INFO if self._terminal and self._with_bar and not self._bar:
                self._bar = _JobBar(fields["stats"]["total"], self._terminal)
                self._to_undo.callback(self._bar.close)
            case LogEvent.JOB_INFO:
                self.failures.note_start(record)
            case LogEvent.JOB_FINISHED:
                self.failures.note_success(fields["job_id"])
        if self._bar:
            failed = [f"{len(self.failures)} failed"] if self.failures else []
            self._bar.describe([*failed, *self.failures.running_rules])
            if fields.get("event") == LogEvent.PROGRESS:
                self._bar.advance(fields["done"], fields["total"])


class _JobBar:
    """On a terminal, a bar whose clock runs during long jobs. Elsewhere, a few plain lines."""

    def __init__(self, total: int, stream: TextIO) -> None:
        self._stream = stream
        self._closed = threading.Event()
        self._lines = 0
        on_terminal = stream.isatty()
        self._bar = tqdm(
            total=total,
            file=stream,
            bar_format=_BAR if on_terminal else _LINE,
            dynamic_ncols=on_terminal,
            delay=0 if on_terminal else float("inf"),
        )
        if on_terminal:
            threading.Thread(target=self._keep_drawing, daemon=True).start()

    def describe(self, words: list[str]) -> None:
        self._bar.set_postfix_str(", ".join(words[:3]), refresh=False)

    def advance(self, done: int, total: int) -> None:
        self._bar.n, self._bar.total = done, total
        lines = _LINES_WITHOUT_A_TERMINAL * done // total
        if lines > self._lines and not self._stream.isatty():
            self._lines = lines
            print(self._bar, file=self._stream, flush=True)

    def close(self) -> None:
        self._closed.set()
        self._bar.close()

    def _keep_drawing(self) -> None:
        while not self._closed.wait(0.25):
            self._bar.refresh()


@contextmanager
def _output_sent_to(path: Path) -> Iterator[TextIO]:
    """Append all output to a file, that of child processes too. Yields what stderr was."""
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            log = stack.enter_context(path.open("a"))
        except OSError as error:
            raise ItemcastError(f"can't write the log {path}: {error.strerror}.") from None
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            earlier = stack.enter_context(
                os.fdopen(os.dup(stream.fileno()), "w", encoding=stream.encoding)
            )
            os.dup2(log.fileno(), stream.fileno())
            stack.callback(os.dup2, earlier.fileno(), stream.fileno())
            stack.callback(stream.flush)
        yield earlier
