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
        "rank": "rank by information at θ, over length / cap",
        "start_rank": "rank by information at the first estimate, over length / cap",
    },
}
