"""`itemcast predict`: exposure parameters from a formula."""

from argparse import Namespace, _SubParsersAction
from pathlib import Path

from itemcast.cli.results import add_report_flag, check_report_flags, finish
from itemcast.errors import ItemcastError
from itemcast.files import refuse_overwriting


def add_parser(commands: _SubParsersAction) -> None:
    parser = commands.add_parser(
        "predict",
        help="predict k with a formula, then set k from there",
        usage="%(prog)s BANK [design] [--formula FILE] [--formula-only] -o K.csv",
        description="Predict Sympson-Hetter parameters with a formula (column k_formula), and "
        "set k from there so that the cap holds (column k).",
        takes_design=True,
        epilog="example: itemcast predict bank.csv --scale 1.7 --length 20 -o k.csv",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="K.csv", help="where to write k"
    )
    parser.add_argument(
        "--formula",
        type=Path,
        metavar="FILE",
        help="a formula from your own study (default: the one that comes with itemcast)",
    )
    parser.add_argument(
        "--formula-only",
        action="store_true",
        help="simulate nothing, and write k_formula with no k; it may break the cap",
    )
    add_report_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from itemcast.cli.design_flags import build_design

    if arguments.formula_only and arguments.report:
        raise ItemcastError("--report needs simulated tests, so it can't go with --formula-only.")
    check_report_flags(arguments)
    design, inputs = build_design(arguments)
    refuse_overwriting([*inputs, arguments.formula], [arguments.output, arguments.report])

    from itemcast import predict, write_table

    if not arguments.formula_only:
        result = predict(arguments.bank, design, formula=arguments.formula, progress=True)
        finish(result, {arguments.output: result.items}, arguments)
        return

    prediction = predict(arguments.bank, design, formula=arguments.formula, formula_only=True)
    write_table(prediction.items, arguments.output)
    controlled = int((prediction.k_formula < 1).sum())
    print(
        f"The formula puts k below 1 for {controlled:,} of {len(prediction.bank):,} items.\n"
        "Nothing was simulated, and these values may break the cap. For a live test, run this\n"
        f"again without --formula-only.\n\nWrote {arguments.output}"
    )
