"""Writing a k file: each item's rates and parameters, and the test that they belong to."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from itemcast.bank.model import Bank
from itemcast.bank.pricing import Pricing
from itemcast.blueprint.columns_used import columns_used
from itemcast.cat.content import content_sequence
from itemcast.cat.strata import strata_of
from itemcast.design.caps import K_FILE_COLUMN, item_caps
from itemcast.design.fields import SETTINGS
from itemcast.design.model import Design
from itemcast.design.setting import RUN
from itemcast.design.sources import files_of
from itemcast.kfile.record import (
    BANK_ROW,
    CHECKED,
    CHECKSUM,
    DESIGN,
    FORMAT,
    FORMAT_COLUMN,
    IN_STRATUM,
    LABELS,
    PRICE,
    STRATUM,
    Digest,
    Record,
    as_line,
    checksum_of,
    row_checksums,
)
from itemcast.kfile.table import parameter_columns

_LONGEST_LIST = 1_000
_CHARACTERS_A_LIST = 10_000_000
"""Over all rows, so that the largest bank's k file can still be read."""


def k_file_table(
    rates: pd.DataFrame, bank: Bank, design: Design, conditional: bool, holds: bool | None
) -> pd.DataFrame:
    """A result's `items`. Each row holds the whole design, so any of them may be deleted."""
    table = pd.concat([rates, item_columns(bank, design)], axis=1)
    record = record_of(bank, design, conditional, holds)
    numbers = table[sorted(filter(CHECKED.fullmatch, table.columns))].to_numpy(float)
    # Rows that were verified together share a mark, which a letter keeps text in a spreadsheet.
    mark = "x" + checksum_of(sorted(zip(bank.ids, map(str, numbers.tolist()), strict=True)))[:6]
    texts = zip(bank.ids, table.get(LABELS, [""] * len(bank)), [mark] * len(bank), strict=True)
    checksums = [f"{mark}-{int(each * 1e7):07}" for each in row_checksums(record, texts, numbers)]
    columns: dict[str, Any] = {FORMAT_COLUMN: FORMAT, CHECKSUM: checksums, DESIGN: str(record)}
    return table.assign(**columns)


def item_columns(bank: Bank, design: Design) -> pd.DataFrame:
    """All that the test uses of each item, by which a later change shows."""
    labels = labels_in_use(bank, design, bank.labels)
    columns: dict[str, Any] = {"ties": design.ties, BANK_ROW: np.arange(1, len(bank) + 1)}
    if design.cap_column is not None:
        columns = {K_FILE_COLUMN: item_caps(bank, design), **columns}
    if bank.pricing:
        columns = {PRICE: bank.pricing.prices, **columns}
    if design.selection == "a-stratified":
        columns[STRATUM] = 1 + strata_of(bank, design, content_sequence(bank, design))
        labels[IN_STRATUM] = tuple(map(str, columns[STRATUM]))
    if labels:
        rows = list(zip(*labels.values(), strict=True))
        lines = {row: as_line(dict(zip(labels, row, strict=True))) for row in set(rows)}
        columns[LABELS] = [lines[row] for row in rows]
    return parameter_columns(bank).assign(**columns)


def record_of(
    bank: Bank, design: Design, conditional: bool, holds: bool | None, kept_in: Path | None = None
) -> Record:
    """Every setting of the test, at its default too, so that no later default can stand in.

    Given the folder that the k file is `kept_in`, it names files so that they are found from there.
    """
    longest = min(_LONGEST_LIST, _CHARACTERS_A_LIST // len(bank))
    values, settings, list_files = settings_in_force(bank, design), {}, {}
    named = {
        name: [_file_name(file, Path(bank.source).parent, kept_in) for file in files_of(value)]
        for name, value in design
    }
    for name, value in values.items():
        if SETTINGS[name].heading == RUN:
            continue
        file = named[name][0] if len(named[name]) == 1 else None
        is_table = SETTINGS[name].stays_a_file and value is not None
        plain = None if is_table else to_jsonable_python(value)
        if is_table or (isinstance(plain, list | dict) and len(str(plain)) > longest):
            plain = Digest(checksum_of(value), file)
        elif file and name != "exclude":
            list_files[name] = file
        settings[name] = plain
    exclusion_files, priors = [*dict.fromkeys(named["exclude"])], design.population.prior_summaries
    return Record(
        settings,
        list_files,
        exclusion_files,
        priors,
        conditional,
        len(bank),
        bank.population,
        holds,
        _price_rule(bank.pricing) if bank.pricing else None,
    )


def _price_rule(pricing: Pricing) -> dict[str, Any]:
    return {"thetas": [*pricing.thetas], "weights": [*pricing.weights], "noise": pricing.noise}


def settings_in_force(bank: Bank, design: Design) -> dict[str, Any]:
    """The design's, and those that only `read_bank` was given."""
    values = {**dict(design), **_reading_of(bank, design), "exclude": sorted(bank.excluded)}
    if bank.outside_pool is not None and design.pool is None:
        values["pool"] = bank.ids
    return values


def _reading_of(bank: Bank, design: Design) -> dict[str, Any]:
    if (options := bank.options) is None:
        return {}
    reading = {
        "columns": dict(options.columns) or None,
        "model": ",".join(options.models) or None,
        "offsets": options.offsets,
        "skip_unusable": options.skip_unusable,
        "encoding": options.encoding,
    }
    return {name: value for name, value in reading.items() if name not in design.model_fields_set}


def _file_name(path: Path, bank_folder: Path, kept_in: Path | None) -> str:
    """As it was typed or, in place of an absolute path, from the bank's folder or by name."""
    named = path
    if path.anchor:
        inside = bank_folder.absolute()
        is_inside = path.is_relative_to(inside) and inside != inside.parent
        named = path.relative_to(inside) if is_inside else Path(path.name)
    if kept_in and (bank_folder / named).resolve() != path.resolve():
        # On Windows, no relative path leads to another drive.
        with suppress(ValueError):
            named = Path(os.path.relpath(path.resolve(), kept_in.resolve()))
    return named.as_posix()


def labels_in_use(
    bank: Bank, design: Design, among: Iterable[str] | None
) -> dict[str, tuple[str, ...]]:
    """The columns that content or constraints use, among these or else the bank file's own."""
    named = filter(None, [design.content_column])
    columns = (column.strip().lower() for column in (*named, *columns_used(bank, design, among)))
    return {column: bank.labels[column] for column in columns if column in bank.labels}
