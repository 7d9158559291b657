"""Running Snakemake in this process: its options, its errors, and Ctrl-C."""

import argparse
import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from traceback import walk_stack
from types import FrameType

from snakemake.cli import args_to_api, get_argument_parser, parse_args
from snakemake.exceptions import print_exception
from snakemake.shell import shell
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

from itemcast.errors import ItemcastError

_SECONDS_BETWEEN_LOOKS = 0.1


def with_default_cores(words: list[str]) -> list[str]:
    """Snakemake's arguments, checked, and with all cores unless they say where to run."""
    with _plain_usage_errors():
        given = get_argument_parser().parse_args(words)
    placed = given.cores or given.jobs or given.profile or given.executor
    return words if placed else ["--cores", "all", *words]


def parse_options(words: list[str]) -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    """Snakemake's parser, and its options with those of the profiles that they name."""
    with _plain_usage_errors():
        return parse_args(words)


@contextmanager
def _plain_usage_errors() -> Iterator[None]:
    """No traceback for a wrong option, and no line about which profiles were read if none is."""
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            yield
    except SystemExit:
        sys.stderr.write(said.getvalue())
        raise
    except Exception as error:  # those of Snakemake, its plugins and YAML share no narrower base
        raise ItemcastError(str(error)) from error


def run_snakemake(options: argparse.Namespace, parser: argparse.ArgumentParser) -> bool:
    """Whether it succeeded."""
    with _raising_after_ctrl_c():
        try:
            return args_to_api(options, parser)
        except Exception as error:
            print_exception(error)
            return False


@contextmanager
def _raising_after_ctrl_c() -> Iterator[None]:
    """Snakemake answers Ctrl-C by cancelling its jobs, but then ends as if one had failed."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        # A job that is about to start has missed the signal, and would run to its end.
        shell.prefix("exit 1; ")
        signal.signal(signal.SIGALRM, _leave_once_cancelled)
        signal.setitimer(signal.ITIMER_REAL, _SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_LOOKS)
        raise KeyboardInterrupt

    earlier = signal.getsignal(signal.SIGINT)
    if earlier is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
        if interrupted:
            signal.setitimer(signal.ITIMER_REAL, 0)
            # Python would wait out the scheduler's timers, for up to a second, before it exits.
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.cancel()
            raise KeyboardInterrupt


def _leave_once_cancelled(_: int, frame: FrameType | None) -> None:
    """Having cancelled a cluster's jobs, Snakemake would wait minutes for its next status check."""
    if any(caller.f_code is RemoteExecutor.shutdown.__code__ for caller, _ in walk_stack(frame)):
        raise KeyboardInterrupt
