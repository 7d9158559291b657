"""What a design's list of examinees says of their starts, in brief."""

from typing import NamedTuple

from itemcast.design.fields import START_LISTS, Fields


class ListedStart(NamedTuple):
    """One part of a start, such as the prior's mean, in θ."""

    lowest: float
    highest: float
    blank: float
    """The share of the examinees who have none."""


def listed_parts(design: Fields) -> dict[str, ListedStart]:
    """By the setting that each stands in for."""
    parts = {}
    for name, part in START_LISTS.items():
        values = getattr(design, name) or ()
        weights = design.ability_weights or [1.0] * len(values)
        if known := [value for value in values if value is not None]:
            blank = sum(w for w, value in zip(weights, values, strict=True) if value is None)
            parts[part] = ListedStart(min(known), max(known), blank / sum(weights))
    return parts
