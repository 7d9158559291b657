"""Multiple-choice items in the layout of the BEA 2024 shared task."""

import math
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from itemcast.bank.ids import ID_NAMES, read_ids
from itemcast.errors import ItemcastError
from itemcast.messages import list_some, shorten
from itemcast.tables import Source, find_column, read_table, source_name
from itemcast.tables.columns import parse_number

LETTERS = "ABCDEFGHIJ"
PASSAGE, STEM, KEY, KEY_TEXT, ITEM_TYPE, EXAM = (
    "Passage",
    "ItemStem_Text",
    "Answer_Key",
    "Answer_Text",
    "ItemType",
    "EXAM",
)
OPTIONS = tuple(f"Answer__{letter}" for letter in LETTERS)
ID_COLUMNS = ("ItemNum", *ID_NAMES)
LAYOUT = (PASSAGE, STEM, KEY, *OPTIONS, KEY_TEXT, ITEM_TYPE, EXAM, "ItemNum")

MAX_ITEMS = 10_000
MAX_CHARACTERS = 50_000
_MOST_WORDS_IN_A_NAME = 2
"""A Passage such as `P12` or `Passage 12` names one, and an id is never a feature."""

# Control characters, and the escape that Excel writes for a carriage return.
_SPACE = re.compile(r"[\x00-\x1f]|_x000D_")

# A full stop after an initial or a title doesn't end a sentence.
_SENTENCE_BREAK = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs)\.)(?<!\bMrs\.)"
    r"(?:(?<=[.?!])|(?<=[.?!][\"'”’)\]]))\s+(?=[\"'“‘(\[]?[A-Z0-9])"
)


@dataclass(frozen=True)
class Item:
    id: str
    stem: str
    options: tuple[str, ...]
    key_letter: str
    key_place: int
    """The key's index in `options`."""
    item_type: str = ""
    exam: str = ""
    passage: str = ""
    """The text that the item is about, unless the stem holds it."""
    passage_key: str = ""
    """The same for all items of one passage, whether the file gives its text or only a name."""

    @property
    def full_stem(self) -> str:
        """All that comes before the options."""
        return f"{self.passage} {self.stem}".lstrip()

    @property
    def key(self) -> str:
        return self.options[self.key_place]

    @property
    def distractors(self) -> tuple[str, ...]:
        return self.options[: self.key_place] + self.options[self.key_place + 1 :]

    @property
    def text(self) -> str:
        return "\n".join([self.full_stem, *self.options])

    @cached_property
    def scenario(self) -> str:
        """The passage, and the stem less its last sentence."""
        return " ".join([self.passage, *sentences(self.stem)[:-1]]).lstrip()

    @cached_property
    def question(self) -> str:
        """The stem's last sentence."""
        return sentences(self.stem)[-1]


@dataclass(frozen=True, eq=False)
class ItemFile:
    """A file's items, with its cells for the columns that settings name."""

    source: str
    table: pd.DataFrame
    id_column: str
    items: tuple[Item, ...]

    @property
    def ids(self) -> list[str]:
        return [item.id for item in self.items]

    def column(self, name: str, purpose: str) -> str:
        """The file's spelling of a column that must be there."""
        return _required(self.table, name, self.source, purpose)

    @property
    def has_passages(self) -> bool:
        return any(item.passage for item in self.items)

    def read_like_training(self, with_passages: bool) -> tuple["ItemFile", list[str]]:
        """The items as a model that was fitted with or without passages reads them, and notes."""
        if self.has_passages and not with_passages:
            items = tuple(replace(item, passage="") for item in self.items)
            return replace(self, items=items), [
                f"The model was fitted without passages, so those in {self.source} are not read."
            ]
        if with_passages and not self.has_passages:
            return self, [
                f"The model was fitted with passages, but {self.source} has none in a column "
                f"{PASSAGE}. Its items are predicted from their stems and options alone."
            ]
        return self, []


def sentences(text: str) -> list[str]:
    return _SENTENCE_BREAK.split(text)


def label_key(label: str) -> str:
    """What two spellings of an exam or an item type share: `STEP 1` and `step_1` are `step 1`."""
    plain = unicodedata.normalize("NFKC", label).replace("_", " ").rstrip(".")
    return " ".join(plain.casefold().split())


def read_items(source: Source, other_columns: Collection[str] = ()) -> ItemFile:
    """Read CSV, TSV, xlsx or a DataFrame. `other_columns` may not be named twice either."""
    name = source_name(source, "the items")
    table = read_table(source, [*LAYOUT, *other_columns], max_rows=MAX_ITEMS)
    id_column = find_column(table, ID_COLUMNS) or _required(table, "ItemNum", name, "the ids")
    ids = read_ids(table, id_column, name)
    _required(table, STEM, name, f"the stem of item {shorten(ids[0])}")
    _required(table, KEY, name, f"the key of item {shorten(ids[0])}")
    _required(table, OPTIONS[0], name, f"the first option of item {shorten(ids[0])}")

    spellings = {column: find_column(table, [column]) for column in (*LAYOUT, "Answer__K")}
    cells = pd.DataFrame(
        {column: "" if found is None else table[found] for column, found in spellings.items()}
    ).map(_tidy)
    items = []
    for item_id, row in zip(ids, cells.to_dict("records"), strict=True):
        try:
            items.append(_item(item_id, {str(column): cell for column, cell in row.items()}))
        except ItemcastError as error:
            raise ItemcastError(f"{name}, item {shorten(item_id)}: {error}") from None
    return ItemFile(name, table, id_column, tuple(items))


def _required(table: pd.DataFrame, column: str, source: str, purpose: str) -> str:
    found = column if column in table else find_column(table, [column])
    if found is None:
        raise ItemcastError(
            f"{source} has no column {column}, for {purpose}. "
            f"Its columns are {list_some(list(table.columns), most=30)}."
        )
    return found


def _tidy(cell: str) -> str:
    """The same text however its accents, spaces and line ends were saved."""
    return " ".join(_SPACE.sub(" ", unicodedata.normalize("NFC", cell)).split())


def _letters_of(text: str, options: dict[str, str]) -> list[str]:
    """The options that are this text or, if none is, that differ from it only in case or a stop."""

    def loose(words: str) -> str:
        return words.casefold().removesuffix(".")

    exact = [letter for letter, option in options.items() if option == text]
    return exact or [letter for letter, option in options.items() if loose(option) == loose(text)]


def _item(item_id: str, row: dict[str, str]) -> Item:
    options = {
        letter: row[name] for letter, name in zip(LETTERS, OPTIONS, strict=True) if row[name]
    }
    if not row[STEM]:
        raise ItemcastError(f"{STEM} is blank. Give it a stem, or remove the row.")
    if len(options) < 2 or row["Answer__K"]:
        raise ItemcastError(f"it needs 2 to 10 options, in {OPTIONS[0]} to {OPTIONS[-1]}.")

    letter = row[KEY].strip("(). ").upper()
    if letter not in options:
        raise ItemcastError(
            f"{KEY} is '{shorten(row[KEY])}', which names no option. "
            f"Use one of {', '.join(options)}."
        )
    repeated = _letters_of(row[KEY_TEXT], options)
    if repeated and letter not in repeated:
        raise ItemcastError(
            f"{KEY} is {letter}, but {KEY_TEXT} repeats another option. Correct one of them."
        )

    number = parse_number(row[PASSAGE])
    passage = "" if number is not None and math.isnan(number) else row[PASSAGE]
    passage_words = re.findall(r"\w+", passage.casefold())
    is_name = len(passage.split()) <= _MOST_WORDS_IN_A_NAME
    item = Item(
        id=item_id,
        stem=row[STEM],
        options=tuple(options.values()),
        key_letter=letter,
        key_place=list(options).index(letter),
        item_type=row[ITEM_TYPE],
        exam=row[EXAM],
        passage="" if is_name or passage in row[STEM] else passage,
        passage_key=" ".join(passage_words),
    )
    if len(item.text) > MAX_CHARACTERS:
        raise ItemcastError(f"it has more than {MAX_CHARACTERS:,} characters, which is the limit.")
    return item
