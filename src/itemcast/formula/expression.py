"""Arithmetic expressions: parsed from text into a tree, and evaluated without running any code."""

import ast
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.errors import ItemcastError
from itemcast.messages import shorten

MAX_CHARACTERS = 5_000
MAX_NODES = 200
HUGE = 1e150
TINY = 1e-150


@dataclass(frozen=True)
class Operation:
    name: str
    operands: tuple["Expression", ...]


Expression = float | str | Operation
"""A constant, the name of a terminal, or an operation on other expressions."""

# Past the edge of its domain, an operation keeps the value that it had at the edge.
UNARY: dict[str, Callable[[FloatArray], FloatArray]] = {
    "neg": np.negative,
    "abs": np.abs,
    "square": np.square,
    "exp": np.exp,
    "log": lambda x: np.log(np.maximum(x, TINY)),
    "sqrt": lambda x: np.sqrt(np.maximum(x, 0)),
}
BINARY: dict[str, Callable[[FloatArray, FloatArray], FloatArray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda x, y: x / np.where(y == 0, TINY, y),
    "min": np.minimum,
    "max": np.maximum,
}
INFIX = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


def parse(text: str, terminals: Collection[str]) -> Expression:
    """The tree of an infix expression such as `min(1.2 * a, exp(b))` over these terminals."""
    if len(text) > MAX_CHARACTERS:
        raise ItemcastError(f"the expression is longer than {MAX_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            syntax = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ItemcastError(f"the expression '{shorten(text)}' is not valid arithmetic") from None
    if sum(isinstance(node, ast.expr) for node in ast.walk(syntax)) > MAX_NODES:
        raise ItemcastError(f"the expression has more than {MAX_NODES} parts")
    return _convert(syntax, terminals)


def _convert(node: ast.expr, terminals: Collection[str]) -> Expression:
    def operation(name: str, *operands: ast.expr) -> Operation:
        return Operation(name, tuple(_convert(operand, terminals) for operand in operands))

    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            if abs(value) <= HUGE:
                return float(value)
        case ast.Name(id=name) if name in terminals:
            return name
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _convert(operand, terminals)
            return -inner if isinstance(inner, float) else Operation("neg", (inner,))
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in INFIX:
            return operation(INFIX[type(operator)], left, right)
        case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in UNARY:
            return operation(name, operand)
        case ast.Call(func=ast.Name(id=name), args=[left, right], keywords=[]) if name in BINARY:
            return operation(name, left, right)
    raise ItemcastError(
        f"the expression holds '{shorten(ast.unparse(node))}'; it may hold only numbers, "
        f"{', '.join([*BINARY, *UNARY])} and the terminals {', '.join(terminals)}"
    )


def evaluate(expression: Expression, terminals: Mapping[str, FloatArray]) -> FloatArray:
    """The expression's value for each item, finite wherever the terminals are."""
    if isinstance(expression, str):
        return terminals[expression]
    if isinstance(expression, float):
        return np.full_like(next(iter(terminals.values())), expression)
    operands = [evaluate(operand, terminals) for operand in expression.operands]
    with np.errstate(over="ignore"):
        if expression.name in UNARY:
            value = UNARY[expression.name](*operands)
        else:
            value = BINARY[expression.name](*operands)
    return np.clip(value, -HUGE, HUGE)


def size(expression: Expression) -> int:
    """The number of nodes: constants, terminals and operations."""
    if isinstance(expression, Operation):
        return 1 + sum(map(size, expression.operands))
    return 1


def terminals_in(expression: Expression) -> set[str]:
    if isinstance(expression, Operation):
        return set().union(*map(terminals_in, expression.operands))
    return {expression} if isinstance(expression, str) else set()
