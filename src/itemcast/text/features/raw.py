"""The paper's five raw features: exam, item type, key, number of options and the key's position."""

from collections.abc import Sequence

import numpy as np

from itemcast.text.features.table import EXAM, RAW, Features
from itemcast.text.items import LETTERS, Item, label_key


def raw_features(
    items: Sequence[Item], exams: Sequence[str], item_types: Sequence[str]
) -> Features:
    """The key's position is its index / (options − 1). An unknown label is all zeros."""
    counts = [
        {
            "number of options": len(item.options),
            "position of the key": item.key_place / (len(item.options) - 1),
        }
        for item in items
    ]
    return Features.join(
        [
            _one_hot(EXAM, "exam", [label_key(item.exam) for item in items], exams),
            _one_hot(RAW, "item type", [label_key(item.item_type) for item in items], item_types),
            _one_hot(RAW, "answer key", [item.key_letter for item in items], LETTERS),
            Features.from_records(RAW, counts),
        ]
    )


def _one_hot(set_name: str, name: str, labels: list[str], levels: Sequence[str]) -> Features:
    values = np.array(labels)[:, None] == np.array(list(levels))
    return Features.of(set_name, values, [name] * len(levels))
