"""One margin for a comparison's calibrations, which keeps many of them quick.

A margin twice as wide needs a quarter of the examinees for the same confidence in the verdict.
"""

from collections.abc import Iterable
from math import ceil, sqrt

from itemcast.bank.model import Bank
from itemcast.control.precision import MARGIN
from itemcast.design.caps import item_caps
from itemcast.design.model import Design

WIDEST = 0.05

_BUDGET = 7
"""In calibrations of the default design."""
_STEPS = 200
_SLOWER_WITHOUT_EAP = 1.5
_SLOWER_AT_EVERY_ABILITY = 2.5


def shared_margin(tests: Iterable[tuple[Bank, Design, bool]]) -> float:
    """The narrowest round margin that keeps these tests, conditional or not, within the budget."""
    work = sum(
        _work(design, float(item_caps(bank, design).min()))
        * (_SLOWER_AT_EVERY_ABILITY if conditional else 1)
        for bank, design, conditional in tests
        if takes_margin(design, bank)
    )
    needed = MARGIN * sqrt(work / _work(Design(), Design().max_exposure) / _BUDGET)
    return min(max(ceil(needed * _STEPS) / _STEPS, MARGIN), WIDEST)


def takes_margin(design: Design, bank: Bank) -> bool:
    """Under constraints the default is wide already, and no margin helps too small a bank."""
    is_open = design.has_cap and design.margin is None and design.constraints is None
    return is_open and bool(design.shortest_length < item_caps(bank, design).sum())


def _work(design: Design, lowest_cap: float) -> float:
    """Examinees needed, times the items selected for each."""
    work = (1 - lowest_cap) / lowest_cap * design.length * (3 + 1 / design.max_exposure)
    return work * (1 if design.estimator == "eap" else _SLOWER_WITHOUT_EAP)
