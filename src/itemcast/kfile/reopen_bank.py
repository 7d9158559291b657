"""Reading a bank as its k file records that it was read, where that can't misread it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from itemcast.bank.checksums import bank_checksum
from itemcast.bank.model import Bank
from itemcast.bank.read import amend
from itemcast.decoding import WESTERN, text_in
from itemcast.design.load import with_defaults
from itemcast.design.model import Design
from itemcast.design.open_bank import open_bank, refuse_unreliable, with_population_of
from itemcast.design.overrides import Layer
from itemcast.errors import ItemcastError, UnknownItemsError
from itemcast.kfile.table import KTable
from itemcast.messages import list_all
from itemcast.tables import Source

_OTHER_METRIC = 1.7**0.5
"""Slopes that have typically moved by this factor are nearer the other scale than their own."""


def reopen_bank(
    source: Source | Bank,
    design: Design,
    k: KTable,
    scale: float | None,
    reading: Layer,
    retired: Sequence[str],
) -> tuple[Bank, Design]:
    """The bank less those of `retired` that it still has, and the design that read it.

    A bank that gives the k file's items again was accepted once, so no later check refuses it.
    """
    try:
        bank, read_by = _reopen(source, design, k, scale, reading, retired)
    except ItemcastError as error:
        as_before = with_defaults(design, **reading)
        unchecked = as_before.replace(columns={**(as_before.columns or {}), "checks": "skip"})
        # Up to 0.2.0, any text that wasn't Unicode was read as Western.
        for encoding in (None, WESTERN):
            with suppress(ItemcastError), text_in(encoding):
                if k.was_made_for(bank := _open_on_scale(source, unchecked, k, scale, retired)):
                    note = f"The bank was read as for {k.name}. On its own, it is refused: {error}"
                    return replace(bank, notes=(*bank.notes, note)), unchecked
        raise
    if not k.was_made_for(bank):
        refuse_unreliable(bank, with_population_of(bank, read_by))
    return bank, read_by


def _reopen(
    source: Source | Bank,
    design: Design,
    k: KTable,
    scale: float | None,
    reading: Layer,
    retired: Sequence[str],
) -> tuple[Bank, Design]:
    """`reading` is how the k file's own bank was read. That says nothing of another file, so it
    is followed only if it gives the k file's items again.
    """
    if isinstance(source, Bank) or not reading:
        return _open_on_scale(source, design, k, scale, retired), design

    as_before, plain, again, failure = with_defaults(design, **reading), None, None, None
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
    settings = ", ".join(f"`{name}` {value}" for name, value in reading.items())
    names = list_all(f"`{name}`" for name in reading)
    if again is None:
        raise ItemcastError(f"{failure} (It was read as {k.name} records, with {settings}.)")
    raise ItemcastError(
        f"{k.name} was made from a bank read with {settings}, but {again.source} has other "
        f"parameters, so it may be laid out another way. Give {names} for it."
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
            f"{k.name} was made for D = {scale:g}, but the slopes in {bank.source} are about "
            f"{ratio:.2g} times its own, so that file may be on another metric. Give `scale=1.7` "
            "for the normal metric, or `scale=1` for the logistic."
        )
    return bank


def _open_without(source: Source | Bank, design: Design, k: KTable, retired: Sequence[str]) -> Bank:
    """An item that has a k is never left out: it was put back, or row numbers have moved."""
    if not k.has_ids:
        with suppress(ItemcastError):
            bank = open_bank(source, design)
            return amend(bank, exclude=set(retired).intersection(k.lacking(bank)))
    wanted = set(retired).difference(k.ids)
    try:
        return open_bank(source, design, sorted(wanted))
    except UnknownItemsError as error:
        present = wanted.difference(error.items)
    return open_bank(source, design, sorted(present))
