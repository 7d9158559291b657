"""Which of a log's columns holds what."""

import re
from collections.abc import Mapping

import pandas as pd

from itemcast.bank.ids import ID_NAMES
from itemcast.bank.options import NONE, Columns
from itemcast.errors import ItemcastError
from itemcast.limits import MAX_LOG_ROWS
from itemcast.messages import list_some, shorten
from itemcast.monitoring.log.cells import NOT_A_SCORE, read_scores
from itemcast.tables import column_key
from itemcast.tables.long import Cells, LongTable

_PEOPLE = ("examinee", "candidate", "student", "person", "test_taker", "respondent", "participant")
_MORE_PEOPLE = ("subject", "patient", "user", "learner", "pupil")
_TESTS = ("sitting", "attempt", "session", "administration", "test_session", "occasion")
_SUFFIXES = ("", "id", "number", "no", "code", "key")
_OF_TESTS = tuple(word + suffix for word in _TESTS for suffix in _SUFFIXES)

# fmt: off
NAMES = {
    "id": (*ID_NAMES[1:], "question_id", "question", "item_identifier", "id"),
    "examinee": (
        *(word + suffix for word in _PEOPLE + _MORE_PEOPLE for suffix in _SUFFIXES),
        "pid", "uid", "sid", *_OF_TESTS, "id",
    ),
    "position": (
        "position", "item_position", "pos", "sequence", "seq", "sequence_number", "sequence_no",
        "seq_no", "item_sequence", "item_seq", "order", "item_order", "step", "trial",
    ),
    "response": (
        "response", "item_score", "scored_response", "score", "correct", "is_correct", "resp",
        "answer", "points", "result",
    ),
    "sitting": _OF_TESTS,
    "date": (
        "date", "test_date", "exam_date", "sitting_date", "timestamp", "datetime", "date_taken",
        "administered", "administered_at", "started_at", "answered_at", "created_at",
    ),
    "pretest": ("pretest", "is_pretest", "field_test", "unscored", "pilot"),
    "scored": ("scored", "is_scored", "operational", "is_operational"),
    "item_type": ("item_type", "item_status", "item_role", "item_use", "item_usage", "type"),
    "first_estimate": (
        "first_estimate", "start", "start_theta", "starting_theta", "theta_start", "theta_0",
        "initial_theta", "initial_estimate", "start_estimate",
    ),
    "prior_mean": ("prior_mean",),
    "prior_sd": ("prior_sd",),
}
"""By role, the likeliest first. An earlier role has the first choice of columns."""
# fmt: on

_ALIASES = {"item": "id", "score": "response", "start": "first_estimate"}
_MOMENT = re.compile(r"\d:\d\d|\d[-/.]\d+[-/.]\d|^\d{5}")
"""A column called start may hold the time at which the test started."""
_ROWS_SAMPLED = 2000


def parse_log_columns(given: Columns | None) -> dict[str, str]:
    """`examinee=Candidate,date=none` or a mapping."""
    pairs: list[tuple[str, object]] = []
    if isinstance(given, Mapping):
        pairs = list(given.items())
    elif given:
        pairs = [part.partition("=")[::2] for part in re.split(r",(?=[^,=]*=)", given)]
    roles, chosen = {column_key(role): role for role in NAMES} | _ALIASES, {}
    for typed, column in pairs:
        name = NONE if column is None else str(column).strip()
        if (role := roles.get(column_key(typed))) is None or not name or role in chosen:
            raise ItemcastError(
                f"log_columns has {shorten(typed)}={shorten(name)}. Write ROLE=COLUMN once for any "
                f"of {', '.join(NAMES)}."
            )
        chosen[role] = NONE if column_key(name) == NONE else name
    return chosen


def header_hints(chosen: Mapping[str, str]) -> tuple[str, ...]:
    return (*chosen.values(), *(name for names in NAMES.values() for name in names))


def find_log_columns(table: LongTable, chosen: Mapping[str, str], top_score: int) -> dict[str, int]:
    """By role: a place in the header."""
    keys = [column_key(name) for name in table.header]
    places = {r: _named(table, keys, r, name) for r, name in chosen.items() if name != NONE}
    for role in (role for role in NAMES if role not in chosen):
        wanted = dict.fromkeys(map(column_key, NAMES[role]))
        found = [n for key in wanted for n in range(len(keys)) if keys[n] == key]
        found = [place for place in found if place not in places.values()]
        scored = _scored_as_score(table, keys, places) if role in ("response", "scored") else []
        if role == "response":
            found += scored
            if not found:
                _refuse_lone_scored(table, keys, places)
        elif role == "scored":
            found = [place for place in found if place not in scored]
        if role == "response" and len(found) > 1:
            found = _likeliest_scores(table, found, top_score)
        elif found and keys[found[0]] == "start":
            found = found[any(map(_MOMENT.search, _sample(table, found[:1])[0].texts)) :]
        if len(found) > 1 and keys[found[0]] == keys[found[1]]:
            raise ItemcastError(
                f"{table.name} has two columns called {table.header[found[0]]}. Rename one."
            )
        places |= dict.fromkeys([role] * bool(found), *found[:1])
    for role in ("examinee", "id"):
        if role not in places:
            raise ItemcastError(
                f"{table.name} has no column for the {'item ' * (role == 'id')}{role}, only "
                f"{list_some(table.header, 20)}. A log has one row for each item given: name its "
                f"columns, as in --log-columns {role}=COLUMN."
            )
    return places


def _named(table: LongTable, keys: list[str], role: str, name: str) -> int:
    if keys.count(column_key(name)) == 1:
        return keys.index(column_key(name))
    if name.isdecimal() and 1 <= int(name[:9]) <= len(keys):
        return int(name) - 1
    raise ItemcastError(
        f"{table.name} has no one column {shorten(name)} to read as {role}, only "
        f"{list_some(table.header, 20)}. Correct --log-columns."
    )


def _sample(table: LongTable, places: list[int]) -> list[Cells]:
    return next(table.parts(places, MAX_LOG_ROWS, _ROWS_SAMPLED))


def _scored_as_score(table: LongTable, keys: list[str], places: dict[str, int]) -> list[int]:
    """A column called scored, if it holds scores. Unlike a flag, they vary within most items."""
    if "scored" not in keys or "id" not in places or keys.index("scored") in places.values():
        return []
    place = keys.index("scored")
    ids, cells = _sample(table, [places["id"], place])
    by_item = pd.Series(read_scores(cells)).groupby(ids.codes)
    repeated = by_item.transform("size") > 1
    return [place] if (by_item.transform("nunique") > 1)[repeated].mean() > 0.5 else []


def _refuse_lone_scored(table: LongTable, keys: list[str], places: dict[str, int]) -> None:
    if "scored" not in keys or (place := keys.index("scored")) in places.values():
        return
    if any(_sample(table, [place])[0].texts):
        name = table.header[place]
        raise ItemcastError(
            f"{table.name}: column {name} could hold the item's score, or whether the item counts. "
            f"Say which, with --log-columns response={name} or scored={name}."
        )


def _likeliest_scores(table: LongTable, found: list[int], top_score: int) -> list[int]:
    """A log may hold the option chosen, or a running total, beside the score."""
    possible: dict[bytes, int] = {}
    for place, cells in zip(found, _sample(table, found), strict=True):
        scores = read_scores(cells)
        if ((scores == NOT_A_SCORE) | (scores > top_score)).mean() < 0.1:
            possible.setdefault(scores.tobytes(), place)
    names = [table.header[place] for place in possible.values()]
    if len(names) > 1:
        raise ItemcastError(
            f"{table.name}: {list_some(names)} could each hold the item's score. Say which, as in "
            f"--log-columns response={shorten(names[0])}."
        )
    return list(possible.values()) or found[:1]
