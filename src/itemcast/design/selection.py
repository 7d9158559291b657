"""The item selection rules, and what the rest of itemcast must know about each."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True)
class SelectionRule:
    description: str
    """Follows "each item is" in a verdict. Braces hold settings, and `describe.py` fills them."""
    settings: tuple[str, ...] = ()
    """The settings that have an effect only under some rules, and that this one uses."""
    by_distance: bool = False
    """It takes the item whose b is nearest the estimate, where the others go by information."""
    under_constraints: bool = False
    """Its criterion can serve as the objective of a shadow test."""
    uses_posterior: bool = False
    """It values items over the whole posterior, whatever the estimator."""
    is_random: bool = False
    """It may pick any available item, so `monitor` can't check a logged pick."""
    takes_weak_items: bool = False
    """Exposure control may bring it better items, and so shorten a test that stops at an SE."""

    @property
    def draws_from_group(self) -> bool:
        return "group_size" in self.settings


_BEST = "the one with the most information"
_GROUP = "a random one of the {group_size} with the most information"
_NEAREST = "the one whose b is nearest the estimate"

RULES = {
    "information": SelectionRule(_BEST, under_constraints=True),
    "nearest-b": SelectionRule(f"{_NEAREST} (nearest-b)", by_distance=True),
    "randomesque": SelectionRule(f"{_GROUP} (randomesque)", ("group_size",)),
    "mcbride-martin": SelectionRule(
        f"{_GROUP}, then of one fewer at each position (McBride–Martin)", ("group_size",)
    ),
    "progressive": SelectionRule(
        "the best by chance at first, then by information (progressive{acceleration})",
        ("acceleration",),
        under_constraints=True,
        is_random=True,
        takes_weak_items=True,
    ),
    "proportional": SelectionRule(
        "drawn in proportion to a rising power of its information (proportional{acceleration})",
        ("acceleration",),
        is_random=True,
        takes_weak_items=True,
    ),
    "a-stratified": SelectionRule(
        _NEAREST + ", from {strata} strata of rising a (a-stratified)",
        ("strata",),
        by_distance=True,
        takes_weak_items=True,
    ),
    "posterior-information": SelectionRule(
        f"{_BEST} over the posterior", under_constraints=True, uses_posterior=True
    ),
    "priced": SelectionRule(
        "the one whose information most exceeds its price (priced)",
        under_constraints=True,
        uses_posterior=True,
        is_random=True,
        takes_weak_items=True,
    ),
    "cut": SelectionRule(_BEST + " at the {cut}", under_constraints=True),
}

if TYPE_CHECKING:
    RuleName = str
else:
    RuleName = Literal[tuple(RULES)]


def rules_using(setting: str) -> tuple[str, ...]:
    return tuple(name for name, rule in RULES.items() if setting in rule.settings)
