"""The two methods, and what each of their terminals means."""

from typing import Literal

Method = Literal["paper", "relative"]

TERMINALS: dict[Method, dict[str, str]] = {
    "paper": {
        "a": "discrimination, with D = 1.7",
        "b": "difficulty",
        "c": "lower asymptote",
        "p": "probability of a correct answer at θ",
        "info": "Fisher information at θ",
    },
    "relative": {
        "load": "the share of examinees who reach the item in the last pass, over the cap",
        "previous": "the same in the pass before",
        "opening": "the part of the load from the first quarter of the test",
        "ending": "the part of the load from the last 5% of the test",
        "slope": "discrimination, over the bank’s geometric mean",
    },
}
SINGLE_PASS_TERMINALS = ("demand", "early", "late", "filled", "queue", "rank")
"""Those of `relative` formulas from release 0.1.0."""
