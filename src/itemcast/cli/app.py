"""Choosing the command, and turning its errors into one message."""

import argparse
import gc
import io
import sys
from collections.abc import Sequence

from itemcast.cli import calibrate, predict, simulate, study, text
from itemcast.errors import ItemcastError

COMMANDS = (study, calibrate, simulate, predict, text)

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = build_parser()
    arguments, unknown = parser.parse_known_args(argv)
    if "passed_on" in arguments:
        arguments.passed_on = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return arguments.run(arguments) or 0
    except ItemcastError as error:
        print(f"itemcast: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("itemcast: interrupted", file=sys.stderr)
        return _INTERRUPTED
    finally:
        if argv is None:
            # The process is about to end, and a last sweep of numba's objects would delay that.
            gc.freeze()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="itemcast",
        description="Calibrate, audit and predict item exposure in computerized adaptive tests.",
        epilog="Run `itemcast COMMAND --help` for a command's options.",
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(commands)
    return parser


class _PrintVersion(argparse.Action):
    """argparse's own action would need the version, a slow look-up, on every run."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"itemcast {version('itemcast')}")
        parser.exit()
