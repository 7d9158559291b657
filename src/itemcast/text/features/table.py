"""The table of features that every model reads."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

EXAM, RAW = "exam", "raw"
CATEGORIES, SOPHISTICATION = "word categories", "lexical sophistication"
EMBEDDINGS = tuple(f"{part} embedding" for part in ("scenario", "question", "key", "distractor"))
MEANINGS = ("stem meaning", "key meaning", "distractor meaning")
"""Embeddings scaled to length 1."""
CUES, WORDS, ANSWERING, TUNED = "cues", "words", "answering", "fine-tuned predictions"
EXTRA = "extra: "
"""What the name of a user's own set starts with."""


@dataclass(frozen=True, eq=False)
class Features:
    """A row an item. Each column belongs to a set, and has a name unless it means nothing alone."""

    values: Matrix
    sets: NDArray[np.str_]
    names: NDArray[np.str_]
    """The columns that code one label share a name."""

    @classmethod
    def of(cls, set_name: str, values: NDArray, names: Sequence[str] | None = None) -> Self:
        width = values.shape[1]
        return cls(
            values.astype(np.float64), np.array([set_name] * width), np.array(names or [""] * width)
        )

    @classmethod
    def from_records(cls, set_name: str, records: Sequence[Mapping[str, float]]) -> Self:
        values = np.array([list(record.values()) for record in records])
        return cls.of(set_name, values, list(records[0]))

    @classmethod
    def join(cls, parts: Iterable["Features"]) -> Self:
        parts = list(parts)
        return cls(
            np.hstack([part.values for part in parts]),
            np.concatenate([part.sets for part in parts]),
            np.concatenate([part.names for part in parts]),
        )

    def with_values(self, values: Matrix) -> Self:
        return type(self)(values, self.sets, self.names)

    def columns(self, sets: Collection[str]) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.sets, list(sets)))

    @property
    def set_names(self) -> list[str]:
        return list(dict.fromkeys(self.sets.tolist()))

    @property
    def extra_sets(self) -> list[str]:
        return [name for name in self.set_names if name.startswith(EXTRA)]


def by_part(measures: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """One record from each part's measures, with names such as `word count (stem)`."""
    return {
        f"{name} ({part})": value
        for part, record in measures.items()
        for name, value in record.items()
    }
