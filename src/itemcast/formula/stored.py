"""A formula as it is stored: a small JSON file of data, which can't run code."""

from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.decoding import decode
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.files import read_bytes, write_atomically
from itemcast.formula.expression import Expression, evaluate, parse, terminals_in
from itemcast.formula.methods import SINGLE_PASS_TERMINALS, TERMINALS, Method
from itemcast.formula.training_range import TrainingRange
from itemcast.validation import describe


class _Versioned(BaseModel):
    """Read first, since the rest of a later format may be anything."""

    format_version: int


class Formula(BaseModel):
    """k̂ = the expression's value on an item's terminals, clamped to [cap, 1]."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1]
    """Within a version, a terminal keeps its definition: a changed one gets a new name."""
    method: Method
    expression: str
    trained_on: TrainingRange

    @cached_property
    def tree(self) -> Expression:
        earlier = SINGLE_PASS_TERMINALS if self.method == "relative" else ()
        return parse(self.expression, [*TERMINALS[self.method], *earlier])

    def predict(self, bank: Bank, design: Design) -> FloatArray:
        """k̂ for each item, whether or not the design is in the training range."""
        # Imported here so that reading and typesetting a formula never loads numba.
        from itemcast.formula.legacy import single_pass_terminals
        from itemcast.formula.terminals import compute_terminals

        used = terminals_in(self.tree)
        terminals: dict[str, FloatArray] = {}
        if used.intersection(SINGLE_PASS_TERMINALS):
            terminals |= single_pass_terminals(bank, design)
        if not terminals or used - terminals.keys():
            terminals |= compute_terminals(self.method, bank, design)
        return predict_k(self.tree, terminals, design.max_exposure)

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.model_dump_json(indent=2, exclude_defaults=True) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        text = decode(read_bytes(Path(path)), Path(path))
        try:
            version = _Versioned.model_validate_json(text).format_version
            if version != 1:
                raise ItemcastError(
                    f"it has format version {version}, and this itemcast reads version 1"
                )
            formula = cls.model_validate_json(text)
            _ = formula.tree
        except ValidationError as error:
            raise ItemcastError(
                f"{path} is not a formula file, such as results/formulas/relative/theta_all.json "
                f"({describe(error, cls)})"
            ) from None
        except ItemcastError as error:
            raise ItemcastError(f"{path}: {error}") from None
        return formula


def predict_k(
    tree: Expression, terminals: Mapping[str, FloatArray], cap: float | FloatArray
) -> FloatArray:
    """The expression's value, clamped to the range that Sympson–Hetter parameters have."""
    return np.clip(evaluate(tree, terminals), cap, 1)


@cache
def shipped_formula() -> Formula:
    return Formula.load(Path(__file__).parent / "data" / "theta_all.json")
