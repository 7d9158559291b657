"""Which of a bank's own columns a design's blueprint depends on."""

import re
import unicodedata
from collections.abc import Iterable

from itemcast.bank.model import Bank
from itemcast.blueprint.attributes import attribute_key
from itemcast.blueprint.passages import passage_column
from itemcast.design.model import Design


def columns_used(bank: Bank, design: Design, among: Iterable[str] | None = None) -> list[str]:
    """Those of these columns, by default the bank file's own, that hold passages or are named."""
    conditions = " ".join(row.condition for row in design.constraints or () if row.onoff == "ON")
    names = {*names_in(conditions), attribute_key(passage_column(bank, design) or "")} - {""}
    return [
        name
        for name in (bank.columns_ignored if among is None else among)
        if attribute_key(name) in names
    ]


def names_in(condition: str) -> set[str]:
    """Every word of a condition that may name a column, as its `attribute_key`."""
    words = re.findall(r"`[^`]*`|[\w.]+", unicodedata.normalize("NFC", condition))
    return {attribute_key(name) for word in words for name in (word, word.rpartition(".")[0])}
