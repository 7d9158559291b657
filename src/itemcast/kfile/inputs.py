"""Turns what a caller passes, in any accepted form, into a bank, a design and k."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.bank.read import amend
from itemcast.cat.adaptive_test import checked_k
from itemcast.design.load import DesignSource, Request
from itemcast.design.model import Design
from itemcast.exposure.results import Result
from itemcast.kfile.open_bank import open_bank, with_caps_of, with_population_of
from itemcast.kfile.read import no_design_note, no_strata_note
from itemcast.kfile.restore import Inheritance, ResolvedTest
from itemcast.kfile.table import KTable
from itemcast.tables import Source

KSource = Source | Result | Mapping[str, float] | ArrayLike


def resolve(
    source: Source | Bank, design: DesignSource, settings: Mapping[str, Any]
) -> tuple[Bank, Design]:
    """`settings` override `design`, and the design returned records what the bank states."""
    design = with_caps_of(source, Request.of(design, settings).design())
    bank = amend(open_bank(source, design), attributes=design.source("attributes"))
    return bank, with_population_of(bank, design).recording(scale=bank.scale)


def resolve_test(
    source: Source | Bank,
    design: DesignSource,
    settings: Mapping[str, Any],
    exposure: KSource | None,
    conditional: bool | None = None,
    *,
    for_delivery: bool = False,
) -> ResolvedTest:
    """A test under given k, which supplies every setting that the caller leaves out.

    Delivery needs no population.
    """
    if (table := _k_table(exposure)) is not None:
        earlier = exposure if isinstance(exposure, Result) else None
        request = Request.of(design, settings)
        return Inheritance(source, request, table, earlier, for_delivery).test(conditional)
    bank, design = resolve(source, design, settings)
    k = checked_k(np.ones(len(bank)) if exposure is None else exposure, bank)  # type: ignore[arg-type]
    unknown = exposure is not None and not (for_delivery and "length" in design.model_fields_set)
    notes = [no_design_note("the k given")] * unknown
    if exposure is not None and design.selection == "a-stratified":
        notes.append(no_strata_note("the k given"))
    if exposure is None and for_delivery and _states_a_cap(design):
        notes.append("The design has a cap, but no k was given as exposure=, so nothing holds it.")
    return ResolvedTest(
        bank, design, k, bool(conditional), notes, design.population.prior_summaries
    )


def _states_a_cap(design: Design) -> bool:
    is_stated = "max_exposure" in design.model_fields_set and design.max_exposure < 1
    return is_stated or design.cap_column is not None


def starting_k(start: KSource, bank: Bank) -> FloatArray:
    """A first guess, so the bank may have changed in any way. Its design plays no part."""
    table = _k_table(start)
    return checked_k(start, bank) if table is None else table.guess(bank)  # type: ignore[arg-type]


def _k_table(source: KSource | None) -> KTable | None:
    """None for bare numbers."""
    if isinstance(source, Result):
        source = source.items
    if isinstance(source, Mapping):
        source = pd.Series(source).rename_axis("id")
    if isinstance(source, pd.Series) and not _only_counts_rows(source.index):
        source = pd.DataFrame({"id": source.index, "k": source.to_numpy()})
    return KTable(source) if isinstance(source, Source) else None


def _only_counts_rows(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))
