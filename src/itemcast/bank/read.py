"""Reading an item bank, in any supported format, and checking it."""

import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from itemcast.bank.ambiguity.implausible import refuse_implausible_parameters
from itemcast.bank.ambiguity.misread import refuse_misread_columns
from itemcast.bank.ambiguity.rows import refuse_misread_rows
from itemcast.bank.ambiguity.unread import refuse_parameters_in_attributes, refuse_unread_parameters
from itemcast.bank.formats.detect import open_records
from itemcast.bank.formats.records import Records
from itemcast.bank.ids import (
    ID_NAMES,
    find_id_column,
    read_id_list,
    read_ids,
    row_numbers,
    similar_id_hint,
)
from itemcast.bank.item_table import ItemTable, Parameters, UnusableItems
from itemcast.bank.model import Bank
from itemcast.bank.options import Columns, ReadingOptions
from itemcast.bank.parameter_ranges import check_parameters
from itemcast.bank.repeats import check_duplicates, merge_duplicates, merge_repeats
from itemcast.bank.scale import resolve_scale
from itemcast.decoding import text_in
from itemcast.errors import ItemcastError, UnknownItemsError
from itemcast.limits import MAX_ITEMS
from itemcast.messages import list_some
from itemcast.spaces import trimmed
from itemcast.tables import Source, read_table, source_name
from itemcast.tables.columns import parse_number


def read_bank(
    source: Source,
    scale: float | None = None,
    *,
    attributes: Source | None = None,
    exclude: Iterable[str] = (),
    pool: Iterable[str] | None = None,
    columns: Columns | None = None,
    model: str | None = None,
    offsets: str | None = None,
    skip_unusable: bool = False,
    cap_column: str | None = None,
    encoding: str | None = None,
) -> Bank:
    """Read a table of item parameters, or a calibration program's own file.

    The format is told from the content. A file that could be misread is refused, and the
    error's `suggestions` are the keywords that would settle it.

    Args:
        source: A CSV, TSV or xlsx file, a DataFrame, or a calibration program's parameter file.
        scale: The constant D: 1.7 or 1. It is required unless the file settles it.
        attributes: A table of further columns, such as content areas, matched by id.
        exclude: The ids of items to leave out. Their parameters aren't checked.
        pool: The ids of the items in use, if the source is a master bank. The others are left out
            in the same way.
        columns: Columns by role, as in `{"a": "Slope", "c": "none"}` or "a=Slope,c=none".
        model: The items' models, as in "graded" or "2PL,3PL", if the file doesn't give them.
        offsets: "minus" or "plus", for category parameters that are offsets from b.
        skip_unusable: Whether to leave out items with blank or impossible parameters.
        cap_column: The column of item-specific caps, which is then not taken for a parameter.
        encoding: That of any text file that isn't Unicode, as in "big5" or "cp1251".

    Returns:
        The checked bank, to read once and use many times.

    Raises:
        ItemcastError: The file can't be read, is ambiguous, or has an impossible parameter.

    Examples:
        >>> len(itemcast.read_bank("examples/bank.csv", 1.7, exclude=["M001"]))
        359
        >>> try:
        ...     itemcast.read_bank("examples/bank.csv")
        ... except itemcast.ItemcastError as error:
        ...     error.suggestions
        [{'scale': 1.7}, {'scale': 1}]
    """
    name = source_name(source, "the bank")
    options = ReadingOptions.of(columns, model, offsets, skip_unusable, cap_column, encoding)
    with text_in(encoding):
        records = open_records(source, name, options)
    whole = _table_with_ids(records.cells, name, options)
    retired = list(map(trimmed, [exclude] if isinstance(exclude, str) else exclude))
    outside = _outside_pool(whole.ids, pool, name)
    excluded, retired = retired, [*retired, *outside]
    # Excluding one row of an item that is yet to be merged would leave the item in the bank.
    merging = options.columns.get("repeats") == "merge"
    table = whole.take(_kept_rows(whole.ids, retired, name)) if retired and not merging else whole
    bank = _usable_items(table, records, scale)

    left_out = frozenset(whole.ids).difference(bank.ids) if len(bank) < len(whole) else frozenset()
    notes = [*records.notes, *bank.notes]
    if skipped := dict.fromkeys(filter(left_out.__contains__, table.ids)):
        notes.append(
            f"Skipped for blank or impossible parameters ({len(skipped):,}): "
            f"{list_some(skipped, len(skipped))}."
        )
    if records.population is not None and records.population != (0, 1):
        mean, sd = records.population
        notes.append(
            f"The file's group has mean {mean:g} and SD {sd:g}. "
            "That is the population, unless the design sets another."
        )
    bank = replace(
        bank, retired=left_out, notes=tuple(notes), population=records.population, options=options
    )
    bank = _with_retired_labels(merge_duplicates(bank) if merging else bank, whole.ids, whole.cells)
    bank = amend(bank, attributes=attributes, exclude=retired)
    return bank if pool is None else replace(bank, outside_pool=outside.difference(excluded))


def read_item_ids(source: Source | Bank) -> tuple[str, ...]:
    """The ids in a list of them, or in a bank of any format."""
    if isinstance(source, Bank):
        return source.ids
    name, options = source_name(source, "the pool"), ReadingOptions()
    with suppress(ItemcastError):
        table = _table_with_ids(open_records(source, name, options).cells, name, options)
        if table.was_read("id"):
            return table.ids
    if isinstance(source, pd.DataFrame):
        raise ItemcastError(f"{name} has no column called id. Add one, or give a list of ids.")
    return read_id_list(source)


def _outside_pool(ids: Iterable[str], pool: Iterable[str] | None, name: str) -> frozenset[str]:
    if pool is None:
        return frozenset()
    wanted, present = dict.fromkeys(map(trimmed, pool)), frozenset(ids)
    if unknown := [item for item in wanted if item not in present]:
        raise UnknownItemsError(
            f"{name} has no item {list_some(unknown)}, which `pool` names. Give the master bank."
            + similar_id_hint(unknown, tuple(present)),
            items=unknown,
        )
    return present.difference(wanted)


def _table_with_ids(cells: pd.DataFrame, name: str, options: ReadingOptions) -> ItemTable:
    table = ItemTable(cells, (), name, options)
    unclaimed = cells[table.free] if len(table.free) < len(table.columns) else cells
    column = table.chosen["id"] if "id" in table.chosen else find_id_column(unclaimed)
    if column is None:
        return replace(table, ids=row_numbers(len(cells)))
    if "" in cells[column].tolist():
        cells = cells[[not _is_caption(row, column) for row in cells.to_dict("records")]]
    ids = read_ids(cells, column, name, may_repeat=True)
    if not ids:
        raise ItemcastError(f"{name} has a header but no items. Add them below it.")
    return ItemTable(cells, ids, name, options, used={column: "id"})


def _is_caption(row: Mapping[Hashable, str], id_column: str) -> bool:
    """Published tables have headings and footnotes among their items: one cell of text, no id."""
    filled = [cell for cell in row.values() if cell]
    return not row[id_column] and len(filled) == 1 and parse_number(filled[0]) is None


def _usable_items(table: ItemTable, records: Records, scale: float | None) -> Bank:
    while True:
        try:
            return _items(table, records, scale)
        except UnusableItems as error:
            if not table.options.skip_unusable:
                raise ItemcastError(
                    f"{error} Or give `skip_unusable=True` to leave out such items.",
                    items=error.items,
                ) from None
            table = table.take(np.flatnonzero(~error.faulty).tolist())


def _items(table: ItemTable, records: Records, scale: float | None) -> Bank:
    checked = not table.says("checks")
    if checked:
        refuse_misread_rows(table)
    items = records.read(table)
    if unused := [
        role
        for role, column in table.chosen.items()
        if column not in (None, *table.used) and role != "scale"
    ]:
        raise table.error(
            f"its format has no use for {list_some(unused)} in `columns`. Leave that out."
        )
    if checked:
        refuse_misread_columns(table)
        refuse_implausible_parameters(table, items)
    check_parameters(table, items)
    items, scale = resolve_scale(table, items, scale)
    absent = refuse_unread_parameters(table, items) if checked else ()
    bank = build_bank(table, items, scale, has_ids=table.was_read("id"))
    merged = merge_repeats(table, replace(bank, absent=absent))
    return replace(merged, notes=(*merged.notes, *check_duplicates(table, bank)))


def amend(
    bank: Bank,
    *,
    attributes: Source | None = None,
    exclude: Iterable[str] = (),
    pool: Iterable[str] | None = None,
) -> Bank:
    """Leave further items out of a bank that is already read, and add attributes to it."""
    if pool is not None:
        outside = _outside_pool([*bank.ids, *bank.retired], pool, bank.source) - bank.retired
        bank = replace(
            amend(bank, exclude=outside), outside_pool=outside.union(bank.outside_pool or ())
        )
    if leaving := [item for item in exclude if item not in bank.retired]:
        kept = np.array(_kept_rows(bank.ids, leaving, bank.source))
        fewer = replace(bank.take(kept), retired=bank.retired.union(leaving))
        labels = pd.DataFrame(dict(bank.labels), range(len(bank)))
        bank = _with_retired_labels(fewer, bank.ids, labels)
    return bank if attributes is None else _with_attributes(bank, attributes)


def build_bank(table: ItemTable, items: Parameters, scale: float, *, has_ids: bool) -> Bank:
    width = int(np.isfinite(items.steps).sum(axis=1).max())
    return Bank(
        ids=table.ids,
        models=items.models,
        a=np.ascontiguousarray(items.a),
        steps=np.ascontiguousarray(items.steps[:, :width]),
        c=items.c,
        d=items.d,
        scale=scale,
        labels=_labels(table.cells.drop(columns=list(table.used))),
        source=table.source,
        has_ids=has_ids,
        columns_read={name: table.used[name] for name in table.columns if name in table.used},
        columns_ignored=tuple(name for name in table.columns if name not in table.used),
        notes=tuple(table.notes),
        named_models=_named_models(table, items),
    )


def _named_models(table: ItemTable, items: Parameters) -> dict[str, str]:
    names = [] if items.names is None else items.names.tolist()
    cells = table.cells[column].tolist() if (column := table.column_read("model")) else names
    return {
        item: "Rasch" if cell.lower() == "rasch" else name
        for item, name, cell in zip(table.ids, names, cells, strict=False)
        if name
    }


def _kept_rows(ids: tuple[str, ...], exclude: Iterable[str], name: str) -> list[int]:
    retired, present = dict.fromkeys(exclude), set(ids)
    unknown = [item for item in retired if item not in present]
    if unknown:
        raise UnknownItemsError(
            f"{name} has no item {list_some(unknown)}, which `exclude` names. Check the ids."
            + similar_id_hint(unknown, ids),
            items=unknown,
        )
    if retired and len(retired) == len(present):
        raise ItemcastError(f"every item of {name} is excluded. Exclude fewer.")
    return [row for row, item in enumerate(ids) if item not in retired]


def _labels(cells: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    # macOS may store an accent as a separate character, which would split a content area in two.
    composed = partial(unicodedata.normalize, "NFC")
    return {
        name.lower(): tuple(map(composed, cells[name].tolist())) for name in cells.columns if name
    }


def _with_attributes(bank: Bank, source: Source) -> Bank:
    name = source_name(source, "the attributes table")
    if not bank.has_ids:
        raise ItemcastError(
            f"{bank.source} has no ids to match {name} by. Add a column called id to it."
        )
    with text_in(bank.options.encoding if bank.options else None):
        cells = read_table(source, ID_NAMES, max_rows=MAX_ITEMS)
    id_column = find_id_column(cells)
    if id_column is None:
        raise ItemcastError(f"{name} has no column called id. Add one, with the bank's ids.")
    ids = read_ids(cells, id_column, name)
    row_of = {item: row for row, item in enumerate(ids)}
    missing = [item for item in bank.ids if item not in row_of]
    if missing:
        raise ItemcastError(
            f"{name} has no row for item {list_some(missing)} of {bank.source}. Add the missing "
            "rows, or exclude those items." + similar_id_hint(missing, ids),
            items=missing,
        )
    matched = cells.drop(columns=id_column).iloc[[row_of[item] for item in bank.ids]]
    refuse_parameters_in_attributes(bank, matched, name)
    return _with_retired_labels(
        replace(bank, labels={**bank.labels, **_labels(matched)}), ids, cells
    )


def _with_retired_labels(bank: Bank, ids: tuple[str, ...], cells: pd.DataFrame) -> Bank:
    """Keeps the cells of retired items, which show that a constraint once matched something."""
    if not bank.retired:
        return bank
    listed = dict(bank.listed) or {item: {} for item in ids}
    rows = [row for row, item in enumerate(ids) if item in bank.retired]
    labels = _labels(cells.iloc[rows])
    for place, row in enumerate(rows):
        listed[ids[row]] = {**listed[ids[row]], **{n: text[place] for n, text in labels.items()}}
    return replace(bank, listed=listed)
