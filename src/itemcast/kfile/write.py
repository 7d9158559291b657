"""The columns in which a k file records its test."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from itemcast.bank.model import Bank
from itemcast.blueprint.columns_used import columns_used
from itemcast.cat.content import content_sequence
from itemcast.cat.strata import strata_of
from itemcast.design.caps import K_FILE_COLUMN, item_caps
from itemcast.design.model import Design
from itemcast.kfile.record import (
    as_line,
    exclusion_files,
    list_files,
    recorded_settings,
)
from itemcast.kfile.table import parameter_columns

FORMAT = 1
"""Raise it if a setting is renamed or changes its meaning, or if a new one's default changes the
test: a setting that a file lacks is at its default."""

DESIGN, FORMAT_COLUMN, BANK_ROW, LABELS = "k_design", "k_format", "bank_row", "item_labels"
GROUP, SIZE, FILES = "bank_group", "bank_size", "list_files"
STRATUM, IN_STRATUM = "stratum", "in stratum"
"""A column, and its copy among the labels, by which an edit shows."""
EXCLUSION_FILES, STARTS = "exclusion_files", "listed_starts"
_LONGEST_LIST = 1_000
_CHARACTERS_A_LIST = 10_000_000
"""Over all rows, so that the largest bank's k file can still be read."""


def with_test(rates: pd.DataFrame, bank: Bank, design: Design, conditional: bool) -> pd.DataFrame:
    """A result's `items`. Each row holds the whole design, so any of them may be deleted."""
    as_read, folder = _as_read(bank, design), Path(bank.source).parent
    longest = min(_LONGEST_LIST, _CHARACTERS_A_LIST // len(bank))
    settings = recorded_settings(as_read, longest, folder)
    if files := list_files(as_read, settings, folder):
        settings[FILES] = files
    if retiring := exclusion_files(as_read, folder):
        settings[EXCLUSION_FILES] = retiring
    if starts := design.population.prior_summaries:
        settings[STARTS] = {part: list(listed) for part, listed in starts.items()}
    labels = _labels_in_use(bank, design)
    columns: dict[str, Any] = {"ties": design.ties, BANK_ROW: np.arange(1, len(bank) + 1)}
    if design.cap_column is not None:
        columns = {K_FILE_COLUMN: item_caps(bank, design), **columns}
    if design.selection == "a-stratified":
        columns[STRATUM] = 1 + strata_of(bank, design, content_sequence(bank, design))
        labels[IN_STRATUM] = tuple(map(str, columns[STRATUM]))
    if labels:
        rows = list(zip(*labels.values(), strict=True))
        lines = {row: as_line(dict(zip(labels, row, strict=True))) for row in set(rows)}
        columns[LABELS] = [lines[row] for row in rows]
    settings |= {"conditional": conditional, SIZE: len(bank)}
    if bank.population is not None:
        settings[GROUP] = list(bank.population)
    columns |= {FORMAT_COLUMN: FORMAT, DESIGN: as_line(settings)}
    return pd.concat([rates, parameter_columns(bank)], axis=1).assign(**columns)


def _as_read(bank: Bank, design: Design) -> Design:
    """`read_bank` may have been given settings that the design lacks."""
    if (options := bank.options) is not None:
        design = design.implying(
            columns=options.columns or None,
            model=",".join(options.models) or None,
            offsets=options.offsets,
            skip_unusable=options.skip_unusable,
        )
    return design.excluding(sorted(bank.retired))


def _labels_in_use(bank: Bank, design: Design) -> dict[str, tuple[str, ...]]:
    """The bank's columns that content or constraints use."""
    named = filter(None, [design.content_column])
    columns = (column.strip().lower() for column in (*named, *columns_used(bank, design)))
    return {column: bank.labels[column] for column in columns if column in bank.labels}
