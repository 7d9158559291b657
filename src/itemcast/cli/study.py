"""`itemcast study`: run the workflow that the package carries."""

import argparse
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

from itemcast.cli.study_results import result_lines
from itemcast.errors import ItemcastError
from itemcast.files import write_together

# In an editable install this is a link, which leads to the workflow in the checkout.
WORKFLOW = (Path(__file__).parents[1] / "study" / "Snakefile").resolve().parent
STARTER_FILES = (
    "config.yaml",
    "configs/large.yaml",
    "profiles/slurm/config.yaml",
    "profiles/generic/config.yaml",
)
LOG = "logs/study.log"

# Snakemake's options, by their names in its parser.
_SHOW_SNAKEMAKE = (
    *("dryrun", "touch", "verbose", "printshellcmds", "debug", "debug_dag", "logger"),
    "immediate_submit",
)
_LEAVE_TARGETS_UNBUILT = ("dryrun", "touch", "until", "omit_from", "batch", "immediate_submit")


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "study",
        help="run the study of formulas for k, and write its report",
        usage="itemcast study [--directory DIR] [Snakemake's options and targets]",
        description="Run the study of formulas for k, and write DIR/results/report.html. "
        f"It shows a progress bar and then Table 1, and keeps the rest in DIR/{LOG}. "
        "The first run on a machine also sets up PySR, which takes a few minutes.",
        epilog="Everything else goes to Snakemake: --cores 2 limits the cores, --dry-run shows "
        "the plan, --printshellcmds shows Snakemake's messages in place of the bar, --profile "
        "DIR/profiles/slurm uses a cluster, and a target such as results/table1.csv builds only "
        "that file.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "-d",
        "--directory",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="holds config.yaml, which is written if missing, and the results (default: here)",
    )
    parser.set_defaults(run=run, passed_on=[])


def run(arguments: argparse.Namespace) -> None:
    if sys.platform == "win32":
        raise ItemcastError("the study needs Linux or macOS. On Windows, run it inside WSL.")
    from itemcast.cli.study_progress import RunWatcher

    directory = arguments.directory.expanduser().absolute()
    words = [
        *("--snakefile", str(WORKFLOW / "Snakefile")),
        *("--workflow-profile", str(WORKFLOW / "profiles" / "default")),
        *("--directory", str(directory)),
        *arguments.passed_on,
    ]
    parser, options = _parse(words, directory)

    watcher = RunWatcher(
        directory / LOG, take_over=not _any_set(options, _SHOW_SNAKEMAKE), bar=not options.quiet
    )
    with watcher.watching():
        succeeded = _run_snakemake(options, parser)
    if not succeeded and watcher.took_over:
        lines = ["the study failed.", watcher.failures.explanation(), f"Log: {watcher.log}"]
        raise ItemcastError("\n".join(filter(None, lines)))
    if not succeeded:
        sys.exit(1)
    if watcher.started and not _any_set(options, _LEAVE_TARGETS_UNBUILT):
        for line in result_lines(directory, options.targets):
            print(line)


def _any_set(options: argparse.Namespace, names: tuple[str, ...]) -> bool:
    return any(getattr(options, name) for name in names)


def _parse(words: list[str], directory: Path) -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    """Snakemake's parser and options. A profile may be a starter file, so those come first."""
    from snakemake.cli import get_argument_parser, parse_args

    with _plain_usage_errors():
        given = get_argument_parser().parse_args(words)
    if not (given.cores or given.jobs or given.profile or given.executor):
        words = ["--cores", "all", *words]
    write_starter_files(directory)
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


def _run_snakemake(options: argparse.Namespace, parser: argparse.ArgumentParser) -> bool:
    """Whether it succeeded. On Ctrl-C it cancels its jobs, but then ends as if one had failed."""
    from snakemake.cli import args_to_api
    from snakemake.exceptions import print_exception
    from snakemake.shell import shell

    interrupted = False

    def note_and_raise(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        # A job that is about to start has missed the signal, and would run to its end.
        shell.prefix("exit 1; ")
        _stop_waiting_for_daemons()
        raise KeyboardInterrupt

    earlier = signal.getsignal(signal.SIGINT)
    if earlier is signal.default_int_handler:
        signal.signal(signal.SIGINT, note_and_raise)
    try:
        return args_to_api(options, parser)
    except Exception as error:
        print_exception(error)
        return False
    finally:
        signal.signal(signal.SIGINT, earlier)
        if interrupted:
            _cancel_timers()
            raise KeyboardInterrupt


def _stop_waiting_for_daemons() -> None:
    """Having cancelled a cluster's jobs, Snakemake would wait out its pause between checks."""
    for thread in threading.enumerate():
        if thread.daemon:
            thread.join = lambda timeout=None: None  # type: ignore[method-assign]


def _cancel_timers() -> None:
    """Python would wait out the scheduler's timers, for up to a second, before it exits."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def write_starter_files(directory: Path) -> None:
    """Give a directory without a config.yaml the files that users edit, replacing none."""
    if os.path.lexists(directory / "config.yaml"):
        return
    missing = [name for name in STARTER_FILES if not os.path.lexists(directory / name)]
    write_together({directory / name: (WORKFLOW / name).read_bytes() for name in missing})
    print(f"Wrote {directory / 'config.yaml'}: edit it to change the study.", file=sys.stderr)
