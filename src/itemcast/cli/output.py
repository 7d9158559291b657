"""Standard output that can't be written, whoever prints: a command, argparse or Snakemake."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from itemcast.errors import ItemcastError


@contextmanager
def reporting_failed_output() -> Iterator[None]:
    """Let the command finish its files, and then fail if what it printed was lost."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    output = _Output(sys.stdout or io.StringIO())
    try:
        with redirect_stdout(output):
            yield
    except SystemExit as end:
        if end.code or output.failure is None:
            raise
    if output.failure is not None:
        raise ItemcastError(
            f"can't write to standard output ({output.failure.strerror}). Send it somewhere else. "
            "Any files that you asked for were written."
        )


class _Output:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            # A reader such as `head` may stop early.
            self.failure = None if isinstance(error, BrokenPipeError) else error
            # Python would try what is left in the buffer again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
