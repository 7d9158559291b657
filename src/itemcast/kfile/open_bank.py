"""A bank as a design reads it, with what a k file adds where that can't misread it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from itemcast.bank.checksums import bank_checksum
from itemcast.bank.model import Bank
from itemcast.bank.options import ReadingOptions
from itemcast.bank.read import amend, read_bank
from itemcast.design.model import Design
from itemcast.design.overrides import Layer
from itemcast.errors import ItemcastError, UnknownItemsError
from itemcast.kfile.table import KTable
from itemcast.tables import Source

_OTHER_METRIC = 1.7**0.5
"""Slopes that have typically moved by this factor are nearer the other scale than their own."""


def open_bank(source: Source | Bank, design: Design) -> Bank:
    """Less the design's exclusions, and without its attributes."""
    reading = design.model_dump(include={"columns", "model", "offsets", "skip_unusable"})
    if isinstance(source, Source):
        return read_bank(
            source, design.scale, exclude=design.exclude, cap_column=design.cap_column, **reading
        )
    if not isinstance(source, Bank):
        raise ItemcastError(f"the bank is a {type(source).__name__}: give a path or a DataFrame")
    if design.scale not in (None, source.scale):
        raise ItemcastError(
            f"{source.source} was read with scale {source.scale:g}, not {design.scale:g}"
        )
    if not ReadingOptions.of(**reading).agree_with(source.options or ReadingOptions()):
        raise ItemcastError(
            f"{source.source} was read with other columns, model or offsets: "
            "give these to read_bank"
        )
    if design.cap_column is not None:
        options = replace(source.options or ReadingOptions(), cap_column=design.cap_column)
        source = replace(source, options=options)
    return amend(source, exclude=design.exclude)


def with_caps_of(source: Source | Bank, design: Design) -> Design:
    """The column of caps that a `Bank` was read with, unless the user names another, or none."""
    column = isinstance(source, Bank) and source.options and source.options.cap_column
    return design.implying(cap_column=column) if column else design


def with_population_of(bank: Bank, design: Design) -> Design:
    """The group that a bank's file states is the population, unless the user gives another."""
    if bank.population is None:
        return design
    mean, sd = bank.population
    return design.implying(population_mean=mean, population_sd=sd)


def open_as_recorded(
    source: Source | Bank, design: Design, k: KTable, reading: Layer, retired: Sequence[str]
) -> tuple[Bank, Design]:
    """The bank less those of `retired` that it still has, and the design that read it.

    `reading` is how the k file's own bank was read. That says nothing of another file, so it is
    followed only if it gives the k file's items again.
    """
    scale, reading = reading.get("scale"), {n: v for n, v in reading.items() if n != "scale"}
    if isinstance(source, Bank) or not reading:
        return _open_on_scale(source, design, k, scale, retired), design

    as_before, plain, again, failure = design.implying(**reading), None, None, None
    try:
        again = _open_on_scale(source, as_before, k, scale, retired)
        if not k.changed(again):
            return again, as_before
    except ItemcastError as error:
        failure = error
    with suppress(ItemcastError):
        plain = _open_on_scale(source, design, k, scale, retired)
    if plain is not None and (
        again is None or not k.changed(plain) or bank_checksum(plain) == bank_checksum(again)
    ):
        return plain, design
    settings = ", ".join(f"{name} {value}" for name, value in reading.items())
    if again is None:
        raise ItemcastError(f"{failure} (It was read as {k.name} records, with {settings}.)")
    raise ItemcastError(
        f"{k.name} was made from a bank read with {settings}, but {again.source} has other "
        f"parameters, so it may be laid out another way. Give {' and '.join(reading)} for it."
    )


def _open_on_scale(
    source: Source | Bank, design: Design, k: KTable, scale: float | None, retired: Sequence[str]
) -> Bank:
    """The recorded scale serves only a file that doesn't settle its own."""
    try:
        return _open_without(source, design, k, retired)
    except ItemcastError:
        if scale is None or design.scale is not None or isinstance(source, Bank):
            raise
    bank = _open_without(source, design.replace(scale=scale), k, retired)
    ratio = k.slope_ratio(bank)
    if abs(np.log(ratio)) > np.log(_OTHER_METRIC):
        raise ItemcastError(
            f"{k.name} was made for scale {scale:g}, but the slopes in {bank.source} are about "
            f"{ratio:.2g} times its own, so that file may be on another scale. Give --scale 1.7 "
            "(normal metric) or --scale 1 (logistic metric)."
        )
    return bank


def _open_without(source: Source | Bank, design: Design, k: KTable, retired: Sequence[str]) -> Bank:
    """An item that has a k is never left out: it was put back, or row numbers have moved."""
    if not k.has_ids:
        with suppress(ItemcastError):
            bank = open_bank(source, design)
            return amend(bank, exclude=set(retired).intersection(k.lacking(bank)))
    wanted = set(retired).difference(k.table.ids)
    try:
        return open_bank(source, design.excluding([*design.exclude, *sorted(wanted)]))
    except UnknownItemsError as error:
        present = wanted.difference(error.items)
    return open_bank(source, design.excluding([*design.exclude, *sorted(present)]))
