"""What a log shows of the rule."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from itemcast.arrays import BoolArray
from itemcast.monitoring.rule.causes import Cause


class Break(NamedTuple):
    examinee: str
    sitting: str
    position: int
    what: str


@dataclass(frozen=True, eq=False)
class RuleFindings:
    follows: bool | None
    """None unless the rule is broken, or every part of it was checked."""
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    """Sentences on what the log can't show."""
    cause: Cause | None = None
    evidence: str = ""
    first_break: Break | None = None
    since: str = ""
    """The day from which the draws depart, if not from the first."""
    tests_broken: int = 0
    misfits: int = 0
    """Tests that don't fit the rule past a gap in the log, which may be why."""
    outsiders: dict[str, int] = field(default_factory=dict)
    """Retired items, and scored ones that the bank lacks: how many tests held each."""
    blanks_are_wrong: bool | None = None
    """Whether the engine scores a blank as 0, if the replay shows it."""
    is_whole: BoolArray | None = None
    """By sitting, if it was replayed: whether it ran to its end."""
    ended_early: int = 0
    picks_checked: int = 0
    is_inexact: bool = False
    """Whether the engine's estimates had to be allowed to differ from ours."""
    draws: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By item, where picks were replayed: accepted, rejected, perhaps_rejected and fits_k."""
