"""The two methods, and what each of their terminals means."""

from typing import Literal

Method = Literal["paper", "relative"]

TERMINALS: dict[Method, dict[str, str]] = {
    "paper": {
        "a": "discrimination, on the scale 1.7",
        "b": "difficulty",
        "c": "lower asymptote",
        "p": "probability of a correct answer at θ",
        "info": "Fisher information at θ",
    },
    "relative": {
        "demand": "examinees who reach the item in the flow, for each seat that the cap allows",
        "early": "the part of that demand from the first quarter of the test",
        "late": "the part of that demand from the last 15% of the test",
        "filled": "the share of the item's seats that the flow fills",
        "queue": "the queue's rough forecast of demand",
        "rank": "rank by information at the examinees' mean ability, over length / cap",
    },
}
