"""Turns what a caller passes, in any accepted form, into a bank and a design."""

from collections.abc import Mapping
from typing import Any

from itemcast.bank.model import Bank
from itemcast.bank.read import amend, read_bank
from itemcast.cat.design import Design
from itemcast.errors import ItemcastError
from itemcast.tables import Source


def resolve(
    bank: Source | Bank, design: Design | None, settings: Mapping[str, Any]
) -> tuple[Bank, Design]:
    """`settings` override `design`, and the design returned records the bank's scale."""
    design = (design or Design()).replace(**settings)
    if not isinstance(bank, Bank):
        bank = read_bank(bank, design.scale, attributes=design.attributes, exclude=design.exclude)
    elif design.scale not in (None, bank.scale):
        raise ItemcastError(
            f"{bank.source} was read with scale {bank.scale:g}, not {design.scale:g}"
        )
    else:
        bank = amend(bank, attributes=design.attributes, exclude=design.exclude)
    return bank, design.replace(scale=bank.scale)
