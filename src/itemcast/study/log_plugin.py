"""A Snakemake logger plugin that shows a run as one progress bar, and keeps the rest in a log."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, TextIO

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry
from tqdm import tqdm

from itemcast.study.failures import Failures

PLUGIN = "itemcast"

# Jobs take from a second to minutes, so a forecast of the time left would mislead.
_BAR = "{percentage:3.0f}%|{bar}| {n}/{total} jobs [{elapsed}{postfix}]"
_LINE = "{n}/{total} jobs [{elapsed}{postfix}]"
_LINES_WITHOUT_A_TERMINAL = 10


class RunWatcher:
    """Follows the events of one call of Snakemake, and takes over the output once a run starts.

    Commands that run no jobs, such as a summary or a graph, never report that one has started.
    With `take_over` false, Snakemake prints its own messages and only the start is noted.
    """

    def __init__(self, log: Path, *, take_over: bool, quiet: bool) -> None:
        self.log = log
        self.started = False
        self.failures = Failures(log.parents[1])
        self._take_over, self._quiet = take_over, quiet
        self._held_back: list[str] = []
        self._file: _SharedLog | None = None
        self._bar: _JobBar | None = None
        self._to_undo = ExitStack()

    @property
    def took_over(self) -> bool:
        return self._file is not None

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Offer the plugin to Snakemake, whose options must name it as a logger."""
        self._register()
        with self._to_undo:
            try:
                yield
            except KeyboardInterrupt:
                if self._bar:
                    # Snakemake counts the jobs that Ctrl-C ended as failures.
                    self._bar.describe([])
                raise
        self._show_held_back()

    def _register(self) -> None:
        """Registering it here, and not as an installed package, hides it from plain snakemake."""
        watcher = self

        class LogHandler(LogHandlerBase):
            writes_to_stream = watcher._take_over
            writes_to_file = has_formatter = needs_rulegraph = False
            has_filter = True  # Snakemake's would drop a quiet run's events.

            def emit(self, record: logging.LogRecord) -> None:
                watcher._receive(record, self.format(record))

        registry = LoggerPluginRegistry()
        module = ModuleType(registry.module_prefix + PLUGIN)
        vars(module).update(LogHandler=LogHandler)
        registry.register_plugin(module.__name__, module)

    def _receive(self, record: logging.LogRecord, text: str) -> None:
        """Snakemake calls this on a thread of its own, a moment after each event."""
        event = getattr(record, "event", None)
        self.started = self.started or event == LogEvent.WORKFLOW_STARTED
        if not self._take_over or event == LogEvent.SHELLCMD:
            return
        if event == LogEvent.WORKFLOW_STARTED:
            self._start_log()
        if self._file:
            self.failures.note_output(self._file.append(text))
            self.failures.note(record)
            self._update_bar(vars(record), self._file.terminal)
        elif self.started or record.levelno >= logging.WARNING:
            self._show_held_back()
            print(text, file=sys.stderr)
        elif not self._quiet:
            # Whether this belongs in the log or on the terminal depends on whether a run starts.
            self._held_back.append(text)

    def _start_log(self) -> None:
        try:
            self._file = self._to_undo.enter_context(_output_sent_to(self.log))
        except OSError as error:
            # An exception on this thread would stop the messages, but not the run.
            print(f"Can't write the log {self.log}: {error.strerror}.", file=sys.stderr)
            return
        while self._held_back:
            self._file.append(self._held_back.pop(0))

    def _show_held_back(self) -> None:
        while self._held_back:
            print(self._held_back.pop(0), file=sys.stderr)

    def _update_bar(self, fields: dict[str, Any], terminal: TextIO) -> None:
        if fields.get("event") == LogEvent.RUN_INFO and not (self._quiet or self._bar):
            self._bar = _JobBar(fields["stats"]["total"], terminal)
            self._to_undo.callback(self._bar.close)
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


class _SharedLog:
    """The study's log, to which other programs, such as a scheduler's, also append."""

    def __init__(self, file: BinaryIO, terminal: TextIO) -> None:
        self.terminal = terminal
        self._file = file
        self._end = file.tell()

    def append(self, text: str) -> str:
        """Returns what other programs have written since the last call."""
        try:
            size = self._file.write(f"{text}\n".encode(errors="replace"))
            start, self._end = self._end, self._file.tell()
            others = os.pread(self._file.fileno(), max(self._end - size - start, 0), start)
        except OSError:  # A full disk must not end the reporting of the failures that it causes.
            return ""
        return others.decode(errors="replace")


@contextmanager
def _output_sent_to(path: Path) -> Iterator[_SharedLog]:
    """Append all output to a file, that of child processes too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as log, ExitStack() as stack:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            earlier = stack.enter_context(
                os.fdopen(os.dup(stream.fileno()), "w", encoding=stream.encoding)
            )
            os.dup2(log.fileno(), stream.fileno())
            stack.callback(os.dup2, earlier.fileno(), stream.fileno())
            stack.callback(stream.flush)
        yield _SharedLog(log, terminal=earlier)
