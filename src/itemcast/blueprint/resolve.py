"""From one of the user's rows to the items or passages that it is about."""

import re
from functools import partial

import numpy as np

from itemcast.arrays import FloatArray, IndexArray
from itemcast.blueprint.attributes import Attributes, Column
from itemcast.blueprint.conditions import evaluate
from itemcast.blueprint.model import Constraint, Kind, bounds_text
from itemcast.design.rows import ConstraintRow, RowType
from itemcast.errors import ItemcastError
from itemcast.messages import settings_in, shorten

_NAME = re.compile(r"`[^`]+`|[\w.\- ]+")
_SUMMED = re.compile(r"(?P<name>[^,\[]*)(?:,(?P<after>.*)|\[(?P<within>.*)\])?", re.DOTALL)


def resolve_row(row: ConstraintRow, items: Attributes, passages: Attributes) -> Constraint:
    try:
        return _resolved(row, items if row.what == "Item" else passages, passages.live)
    except ItemcastError as error:
        stated = shorten(f"{row.type} {row.condition}".strip())
        raise ItemcastError(
            f"constraint {shorten(row.id)} ({stated}): {error}", items=error.items
        ) from None


def _resolved(row: ConstraintRow, among: Attributes, passage_count: int) -> Constraint:
    low, high = -np.inf if row.lb is None else row.lb, np.inf if row.ub is None else row.ub
    if row.is_length or row.is_per_passage:
        low, high = float(np.round(low)), float(np.round(high))
    nouns, bounds, shown = f"{among.noun}s", bounds_text(low, high), shown_condition(row.condition)
    make = partial(Constraint, row.id, on_passages=row.what != "Item")

    if row.is_per_passage:
        text, everyone = f"{bounds} items in each passage given", (np.arange(passage_count),)
        return Constraint(row.id, text, Kind.PER_PASSAGE, True, everyone, low, high)
    if row.type == RowType.NUMBER:
        count = partial(make, low=float(np.ceil(low)), high=float(np.floor(high)))
        if row.counts_all:
            kind = Kind.LENGTH if row.is_length else Kind.COUNT
            return count(f"{bounds} {nouns} in a test", kind, groups=(np.arange(among.live),))
        if _is_column(row.condition, among):
            groups = _by_value(among[row.condition])
            text = f"{bounds} {nouns} for each value of {shown}"
            return count(text, Kind.COUNT, groups=(*groups.values(),), group_names=(*groups,))
        matched = _matches(row.condition, among, least=1)
        return count(f"{bounds} {nouns} with {shown}", Kind.COUNT, groups=(matched,))
    if not row.condition:
        raise ItemcastError("it needs a CONDITION.")
    if row.type in (RowType.SUM, RowType.MEAN):
        kind = Kind.SUM if row.type == RowType.SUM else Kind.MEAN
        what, matched, values = _summed(row.condition, kind, among)
        text = f"{what} is {bounds}"
        return make(text, kind, groups=(matched,), low=low, high=high, values=values)
    if row.type == RowType.ORDER:
        ranks, text = _ranks(among[row.condition]), f"{nouns} in order of {shown}"
        return make(text, Kind.ORDER, groups=(np.arange(among.live),), high=0, values=ranks)

    if row.type == RowType.ENEMY and _is_column(row.condition, among):
        raise ItemcastError(
            "Enemy needs a condition, not a column. For at most one of each value, write Number "
            "with LB 0 and UB 1."
        )
    several = row.type in (RowType.ENEMY, RowType.ALL_OR_NONE)
    matched = _matches(row.condition, among, least=2 if several else 1)
    if row.type == RowType.INCLUDE:
        unfilled = evaluate(row.condition, among)[among.ever :] == 1
        for empty in () if among.is_partial else np.flatnonzero(unfilled):
            name = shorten(among.ids[among.ever + int(empty)])
            raise ItemcastError(f"no item belongs to {name}, so it can't be included.")
    kind, words, low, high = {
        RowType.ENEMY: (Kind.ENEMY, "at most one of the", -np.inf, 1),
        RowType.INCLUDE: (Kind.INCLUDE, "all", len(matched), np.inf),
        RowType.EXCLUDE: (Kind.EXCLUDE, "no", -np.inf, 0),
        RowType.ALL_OR_NONE: (Kind.ALL_OR_NONE, "all or none of the", 0, len(matched)),
    }[row.type]
    return make(f"{words} {nouns} with {shown}", kind, groups=(matched,), low=low, high=high)


def shown_condition(condition: str) -> str:
    line = " ".join(condition.split())
    # R quotes a column in backticks, as a message does a setting.
    line = line.replace("`", "") if any(settings_in(line)) else line
    return line if len(line) <= 120 else f"{line[:117]}..."


def _is_column(condition: str, among: Attributes) -> bool:
    return bool(_NAME.fullmatch(condition)) and condition in among


def _matches(condition: str, among: Attributes, least: int) -> IndexArray:
    """Retired rows count towards `least`, so that retiring an item breaks no row."""
    matched = evaluate(condition, among) == 1
    if not matched.any() and not among.is_partial:
        raise ItemcastError(f"no {among.noun} matches. Correct the condition, or set ONOFF to OFF.")
    if matched.sum() < least and not among.is_partial:
        only = among.ids[matched.argmax()]
        raise ItemcastError(f"only {shorten(only)} matches, and it takes two or more.")
    return np.flatnonzero(matched[: among.live])


def _by_value(column: Column) -> dict[str, IndexArray]:
    """As in TestDesign, a blank is a value in a column of text, and NA is none.

    A value whose items are all retired keeps its group, so that its lower bound still counts.
    """
    if (numbers := column.numbers) is not None:
        values = np.unique(numbers[~np.isnan(numbers)])
        column.refuse_codes(values)
        groups = {f"{v:.15g}": np.flatnonzero(numbers[: column.live] == v) for v in values}
    else:
        for spellings in () if column.holds_ids else column.spellings.values():
            column.refuse_several(spellings)
        live = {text: rows[rows < column.live] for text, rows in sorted(column.rows_of.items())}
        kept = not column.holds_ids
        groups = {t: rows for t, rows in live.items() if (len(rows) or (kept and t)) and t != "NA"}
    if column.missing().all():
        raise ItemcastError(f"{column.name} is blank throughout.")
    return groups


def _summed(condition: str, kind: Kind, among: Attributes) -> tuple[str, IndexArray, FloatArray]:
    """The row in words, what it matches, and what each item or passage adds."""
    parts = _SUMMED.fullmatch(condition)
    if parts is None or not _NAME.fullmatch(parts["name"]):
        raise ItemcastError("write a column, alone or with a condition, as in WORDS, DOK == 1.")
    column, where = among[parts["name"]], parts["after"] or parts["within"]
    numbers = column.as_numbers()[: among.live]
    what, matched = f"the {kind} of {column.name}", np.arange(among.live)
    if where:
        matched = _matches(where, among, least=1)
        what = f"the sum of {column.name} over {among.noun}s with {shown_condition(where)}"
        what += f", divided by the number of all {among.noun}s," if kind is Kind.MEAN else ""
        # TestDesign would add these in, though they match no other kind of row.
        if len(open_rows := np.flatnonzero(np.isnan(evaluate(where, among)[: among.live]))):
            raise ItemcastError(
                f"a blank leaves it open whether {shorten(among.ids[open_rows[0]])} counts. "
                "Fill it in, or settle it with is.na()."
            )
    if len(blank := matched[np.isnan(numbers[matched])]):
        raise ItemcastError(
            f"{column.name} is blank for {shorten(among.ids[blank[0]])}. Put a number there."
        )
    values = np.zeros(among.live)
    values[matched] = numbers[matched]
    return what, matched, values


def _ranks(column: Column) -> FloatArray:
    if len(blank := np.flatnonzero(column.missing()[: column.live])):
        raise ItemcastError(
            f"{column.name} is blank for {shorten(column.ids[blank[0]])}. Put a value there."
        )
    keys = [cell.casefold() for cell in column.cells] if column.numbers is None else column.numbers
    return np.unique(keys[: column.live], return_inverse=True)[1].astype(float)
