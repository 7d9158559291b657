"""Time every option, reader and interface, on banks of several sizes. Linux only."""

import argparse
import tempfile
from pathlib import Path

from banks import make_bank
from commands import commands, startup
from comparisons import comparisons
from conditional import conditional
from leaks_and_answers import friends, responses
from lengths import lengths
from library import python, readers
from options import options
from sessions import sessions
from sittings import sittings
from study import study, workflow
from tables import print_machine
from worked_examples import examples

import itemcast

SECTIONS = {
    section.__name__: section
    for section in (
        options,
        readers,
        python,
        sessions,
        commands,
        startup,
        workflow,
        study,
        lengths,
        conditional,
        sittings,
        examples,
        comparisons,
        friends,
        responses,
    )
}


def parse_arguments() -> argparse.Namespace:
    summaries = [f"  {name:13}{section.__doc__}" for name, section in SECTIONS.items()]
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(["sections:", *summaries]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all of them")
    parser.add_argument(
        "--items",
        type=int,
        nargs="+",
        default=[100, 360, 3_600, 36_000],
        metavar="N",
        help="the banks' sizes (default: %(default)s)",
    )
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"{name} is not a section; choose from {', '.join(SECTIONS)}")
    return arguments


def compile_once() -> None:
    """Only the `startup` section should pay for compiling."""
    itemcast.predict(make_bank(360), scale=1.7)


def main() -> None:
    arguments = parse_arguments()
    print_machine()
    compile_once()
    for name in arguments.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            SECTIONS[name](arguments.items, Path(folder))


if __name__ == "__main__":
    main()
