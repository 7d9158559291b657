"""A JSON list with one object an item, whose keys are read as a table's columns."""

import json
import re
from typing import Any

import pandas as pd

from itemcast.errors import ItemcastError

_START = re.compile(r'\s*(\[\s*[\[{]|\{\s*")')


def as_frame(text: str, source: str) -> pd.DataFrame | None:
    """None unless the text is JSON. Numbers stay as typed, since they may be ids."""
    if not _START.match(text):
        return None
    advice = 'Give a list with one object an item, as in [{"id": "Q1", "a": 1.2, "b": 0.5}], or CSV'
    try:
        items = json.loads(text, parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        raise ItemcastError(f"{source}, line {error.lineno}: broken JSON. {advice}.") from None
    except RecursionError:
        items = None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ItemcastError(f"{source} is JSON, but no list of items. {advice}.")
    return pd.json_normalize(items).map(_cell)


def _cell(value: Any) -> Any:
    return "; ".join(map(str, value)) if isinstance(value, list) else value
