"""`itemcast simulate`: audit a test, with or without exposure parameters."""

from argparse import BooleanOptionalAction, Namespace, _SubParsersAction
from pathlib import Path

from itemcast.cli.results import add_report_flag, check_report_flags, finish
from itemcast.limits import DEFAULT_EXAMINEES, MAX_EXAMINEE_ROWS

_HEADERS = {
    "traces.csv": b"examinee,true_theta,position,id,",
    "per_examinee.csv": b"examinee,true_theta,estimate,se,length,stopped_by",
    "blueprint.csv": b"id,kind,text,least,most,violations,",
}
"""Of the files that only some runs write."""


def add_parser(commands: _SubParsersAction) -> None:
    parser = commands.add_parser(
        "simulate",
        help="measure a test's exposure and accuracy, with or without k",
        usage="%(prog)s BANK [design] [--exposure K.csv] [--examinees N] [--report PAGE.html] "
        "-o DIR",
        description="Simulate a test, and write items.csv and summary.json.",
        takes_design=True,
        epilog="example: itemcast simulate bank.csv --exposure k.csv -o audit",
    )
    flag = parser.add_argument
    flag("-o", "--output", type=Path, required=True, metavar="DIR", help="the results' folder")
    flag(
        "--exposure",
        type=Path,
        metavar="K.csv",
        help="the k to apply, and every setting that you leave out (default: no control)",
    )
    flag(
        "--examinees",
        type=int,
        metavar="N",
        help=f"default: {DEFAULT_EXAMINEES:,}, or fewer with a wider --margin",
    )
    flag(
        "--traces",
        type=int,
        default=0,
        metavar="N",
        help="write this many examinees' tests, step by step, to traces.csv",
    )
    flag(
        "--per-examinee",
        action="store_true",
        help=f"write one row an examinee to per_examinee.csv (at most {MAX_EXAMINEE_ROWS:,})",
    )
    flag(
        "--conditional",
        action=BooleanOptionalAction,
        help="judge the cap at every ability too (default: as k was made)",
    )
    flag(
        "--no-enforce",
        dest="enforce",
        action="store_false",
        help="run the test without its constraints and enemies, and count how often it breaks them",
    )
    add_report_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from itemcast.cli.design_flags import run_on_stored_test

    check_report_flags(arguments)
    items, summary = arguments.output / "items.csv", arguments.output / "summary.json"
    traces, per_examinee, blueprint = optional = [arguments.output / name for name in _HEADERS]
    written = [items, summary, *optional, arguments.report]
    keywords = ("examinees", "traces", "per_examinee", "conditional", "enforce")
    result = run_on_stored_test("simulate", arguments, keywords, [], written)
    outputs = {items: result.items}
    if arguments.traces:
        outputs[traces] = result.traces
    if arguments.per_examinee:
        outputs[per_examinee] = result.per_examinee
    if result.blueprint:
        outputs[blueprint] = result.blueprint.constraints
    finish(result, outputs, arguments, summary)
    for path in optional:
        if path not in outputs and _starts_with(path, _HEADERS[path.name]):
            # An earlier run's file would be taken for this one's.
            path.unlink()


def _starts_with(path: Path, header: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(header)) == header
