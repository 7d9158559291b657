"""A bank as a design reads it, and the design with what the bank's own file states."""

from collections.abc import Iterable
from dataclasses import replace

from itemcast.bank.model import Bank
from itemcast.bank.options import ReadingOptions
from itemcast.bank.read import amend, read_bank
from itemcast.bank.reliability import LOWEST_RELIABILITY, reliability
from itemcast.decoding import text_in
from itemcast.design.load import DesignSource, StatedSettings, with_defaults
from itemcast.design.model import Design
from itemcast.design.overrides import Layer
from itemcast.errors import ItemcastError
from itemcast.tables import Source

READING = ("columns", "model", "offsets", "skip_unusable", "encoding")
"""The settings, besides `scale`, that say how to read a bank's file."""


def load_test(source: Source | Bank, design: DesignSource, keywords: Layer) -> tuple[Bank, Design]:
    """The bank and the design that a caller means. `keywords` override `design`."""
    design = with_caps_of(source, StatedSettings.of(design, keywords).design())
    with text_in(design.encoding):
        bank = amend(open_bank(source, design), attributes=design.attributes)
    design = with_population_of(bank, design).replace(scale=bank.scale)
    refuse_unreliable(bank, design)
    return bank, design


def refuse_unreliable(bank: Bank, design: Design) -> None:
    """A bank that can't measure its normal population is likely on another scale than it."""
    options = ReadingOptions.of(design.columns, None, None, False)
    answers = {*options.columns, *(bank.options or options).columns}
    population = design.population
    mean, sd = population.normal
    if not population.is_normal or sd == 0 or answers & {"reliability", "checks"}:
        return
    if (found := reliability(bank, mean, sd)) < LOWEST_RELIABILITY:
        raise ItemcastError(
            f"all the items of {bank.source} together have a reliability of at most {found:.2f} "
            f"for abilities with mean {mean:g} and SD {sd:g} on the θ scale, while their "
            f"locations run from {bank.b.min():.3g} to {bank.b.max():.3g}. Put the parameters in "
            "logits, or correct `population_mean` and `population_sd`. Only if both are right, "
            f"give {options.suggest_columns({'reliability': 'low'})}."
        )


def open_bank(source: Source | Bank, design: Design, also_exclude: Iterable[str] = ()) -> Bank:
    """Less the design's exclusions, and without its attributes."""
    reading, exclude = design.model_dump(include={*READING}), (*design.exclude, *also_exclude)
    if isinstance(source, Source):
        return read_bank(
            source,
            design.scale,
            exclude=exclude,
            pool=design.pool,
            cap_column=design.cap_column,
            **reading,
        )
    if not isinstance(source, Bank):
        raise ItemcastError(f"the bank is a {type(source).__name__}: give a path or a DataFrame")
    if design.scale not in (None, source.scale):
        raise ItemcastError(
            f"{source.source} was read with `scale` {source.scale:g}, not {design.scale:g}"
        )
    if not ReadingOptions.of(**reading).agree_with(source.options or ReadingOptions()):
        raise ItemcastError(
            f"{source.source} was read with other `columns`, `model` or `offsets`: "
            "give these to read_bank"
        )
    if design.cap_column is not None:
        options = replace(source.options or ReadingOptions(), cap_column=design.cap_column)
        source = replace(source, options=options)
    return amend(amend(source, exclude=exclude), pool=design.pool)


def with_caps_of(source: Source | Bank, design: Design) -> Design:
    """The column of caps that a `Bank` was read with, unless the user names another, or none."""
    column = isinstance(source, Bank) and source.options and source.options.cap_column
    return with_defaults(design, cap_column=column) if column else design


def with_population_of(bank: Bank, design: Design) -> Design:
    """The group that a bank's file states is the population, unless the user gives another."""
    if bank.population is None:
        return design
    mean, sd = bank.population
    return with_defaults(design, population_mean=mean, population_sd=sd)
