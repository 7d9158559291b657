"""A `relative` formula multiplied out into terms, and what each of them corrects."""

import math
from collections import Counter, defaultdict
from functools import reduce
from itertools import product

from itemcast.formula.expression import Expression, Operation, terminals_in

Factors = tuple[Expression, ...]
Terms = dict[Factors, float]
"""A sum: each product of factors, with its coefficient. A constant has no factors."""

ITEMS_HIGH_IN = {
    "load": "in heavy demand",
    "previous": "in heavy demand in the pass before",
    "opening": "wanted at the start of the test",
    "ending": "wanted at the very end of the test",
    "slope": "steep",
}


def load_in(formula: Expression) -> Expression | None:
    """x, if the formula is 1 / max(1, x), as the study's searches make it."""
    match formula:
        case Operation("/", (1.0, Operation("max", (1.0, load)))):
            return load
    return None


def simplified(expression: Expression) -> Expression:
    """The same value, with products multiplied out and like terms collected."""
    (first, *others) = terms_of(expression).items() or [((), 0.0)]
    total = as_expression(*first)
    for factors, coefficient in others:
        sign = "+" if coefficient > 0 else "-"
        total = Operation(sign, (total, as_expression(factors, abs(coefficient))))
    return total


def terms_of(expression: Expression) -> Terms:
    """`load` first, then by degree, with the constant last. Terms that cancel are left out."""

    def place(factors: Factors) -> tuple[bool, int, str]:
        return factors != ("load",), len(factors) or 1_000, repr(factors)

    terms = _expand(expression)
    return {key: terms[key] for key in sorted(terms, key=place) if abs(terms[key]) > 1e-12}


def as_expression(factors: Factors, coefficient: float) -> Expression:
    parts: list[Expression] = [] if factors and math.isclose(coefficient, 1) else [coefficient]
    for factor, power in Counter(factors).items():
        parts += [Operation("square", (factor,))] * (power // 2)
        if power % 2:
            parts.append(factor)
    return reduce(lambda left, right: Operation("*", (left, right)), parts)


def explain(factors: Factors, coefficient: float) -> str:
    """A sentence on one term of an item's load."""
    if factors == ("load",):
        if math.isclose(coefficient, 1):
            return "The flow’s own answer, which would need no other term if the flow were exact."
        return f"The flow’s own answer, with a weight of {coefficient:.3g}."
    effect = (
        "Adds load, and so lowers k," if coefficient > 0 else "Takes load off, and so raises k,"
    )
    used = set().union(*map(terminals_in, factors))
    kinds = [kind for name, kind in ITEMS_HIGH_IN.items() if name in used]
    if not kinds:
        return f"{effect} for every item alike."
    if not all(isinstance(factor, str) for factor in factors):
        return f"Adjusts the load by how far an item is {' and '.join(kinds)}."
    return f"{effect} most for items that are {' and '.join(kinds)}."


def _expand(expression: Expression) -> Terms:
    terms: Terms = defaultdict(float)
    match expression:
        case float():
            terms[()] = expression
        case str():
            terms[expression,] = 1.0
        case Operation("+" | "-" as sign, (left, right)):
            terms.update(_expand(left))
            for factors, coefficient in _expand(right).items():
                terms[factors] += coefficient if sign == "+" else -coefficient
        case Operation("*", (left, right)):
            for (some, x), (more, y) in product(_expand(left).items(), _expand(right).items()):
                terms[tuple(sorted(some + more, key=repr))] += x * y
        case Operation("/", (above, float() as below)) if below:
            return _expand(Operation("*", (above, 1 / below)))
        case Operation("neg", (inner,)):
            return _expand(Operation("*", (inner, -1.0)))
        case Operation("square", (inner,)):
            return _expand(Operation("*", (inner, inner)))
        case Operation(name, operands):
            terms[Operation(name, tuple(map(simplified, operands))),] = 1.0
    return terms
