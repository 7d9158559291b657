"""The items to learn from and to test on, with their targets and folds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from itemcast.errors import ItemcastError
from itemcast.messages import list_some
from itemcast.tables import Source, column_key, find_column, read_numbers
from itemcast.text.folds import INNER_FOLDS, Rows, Split, group_rows, make_folds, wording
from itemcast.text.items import LAYOUT, PASSAGE, Item, ItemFile, read_items
from itemcast.text.settings import TextSettings

USUAL_TARGETS = ("Difficulty", "Response_Time", "b")
MIN_ITEMS, MAX_ITEMS = 20, 5_000
MIN_TEST_GROUPS = 10
_LARGEST_TARGET = 1e15


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows are the training items, and then the test items."""

    training: ItemFile
    test: ItemFile | None
    targets: tuple[str, ...]
    observed: NDArray[np.float64]
    """A column a target, with NaN for a blank."""
    groups: Rows
    splits: list[Split]
    """The folds, and last the split of all training items from the test items."""
    notes: tuple[str, ...]

    @property
    def files(self) -> list[ItemFile]:
        return [self.training, self.test] if self.test else [self.training]

    @property
    def items(self) -> list[Item]:
        return [item for file in self.files for item in file.items]

    def known(self, rows: Rows, target: int) -> Rows:
        """Those of the rows that have this target."""
        return rows[~np.isnan(self.observed[rows, target])]

    def can_score(self, test_rows: Rows) -> bool:
        """A bootstrap of a few groups gives an interval that is far too narrow."""
        return len(set(self.groups[test_rows])) >= MIN_TEST_GROUPS


def read_dataset(items: Source, test: Source | None, settings: TextSettings) -> Dataset:
    named = [*(settings.targets or USUAL_TARGETS), *filter(None, [settings.group])]
    training = read_items(items, named)
    if len(training.items) > MAX_ITEMS:
        raise ItemcastError(
            f"{training.source} has more than {MAX_ITEMS:,} items, which is the limit for "
            "fitting. Use a part of it."
        )
    testing = None if test is None else read_items(test, named)
    values, notes = _training_targets(training, settings)
    observed = np.column_stack(list(values.values()))

    group = settings.group and training.column(settings.group, "the groups")
    groups = group_rows(training.items, _labels(training, group))
    folds = _folds(training, groups, settings)
    notes += _unshared_passage_notes(training)
    test_rows = np.arange(len(testing.items) if testing else 0) + len(groups)
    splits = [*folds, Split(np.arange(len(groups)), test_rows)]
    if testing:
        tested = np.column_stack([_target(testing, target) for target in values])
        observed = np.vstack([observed, tested])
        test_groups = group_rows(testing.items, _labels(testing, settings.group))
        groups = np.concatenate([groups, len(groups) + test_groups])
        notes += _overlap_notes(training, testing, settings.group)
        testing, passage_notes = testing.read_like_training(training.has_passages)
        notes += passage_notes

    dataset = Dataset(training, testing, tuple(values), observed, groups, splits, tuple(notes))
    _check_every_fold_can_learn(dataset)
    return replace(dataset, notes=(*notes, *_unscored_notes(dataset)))


def _training_targets(
    file: ItemFile, settings: TextSettings
) -> tuple[dict[str, NDArray[np.float64]], list[str]]:
    columns = [file.column(target, "a target") for target in settings.targets]
    if not columns:
        columns = list(filter(None, (find_column(file.table, [name]) for name in USUAL_TARGETS)))
    if not columns:
        raise ItemcastError(
            f"{file.source} has none of the columns {', '.join(USUAL_TARGETS)}. "
            "Name the column to predict with `targets`."
        )

    values, notes, problems = {}, [], []
    for column in dict.fromkeys(columns):
        if column == file.id_column or column_key(column) in map(column_key, LAYOUT):
            raise ItemcastError(f"{column} is part of the item, so it can't be a target.")
        numbers = _target(file, column)
        if problem := _why_unusable(column, numbers):
            problems.append(problem)
            notes.append(f"{problem}, so it is not a target.")
            continue
        values[column] = numbers
        if blanks := int(np.isnan(numbers).sum()):
            notes.append(
                f"{column} is blank in {blanks:,} of {len(numbers):,} rows, "
                "which are left out for that target."
            )
    if problems and (settings.targets or not values):
        raise ItemcastError(f"{file.source}: {problems[0]}.")
    for column in values:
        if clash := {f"{column}_low", f"{column}_high"} & values.keys():
            raise ItemcastError(
                f"the target {min(clash)} is named like an end of the interval for {column}. "
                "Rename the column."
            )
    return values, notes


def _why_unusable(column: str, numbers: NDArray[np.float64]) -> str | None:
    known = numbers[~np.isnan(numbers)]
    if len(known) < MIN_ITEMS:
        return f"{column} is known for {len(known)} items, and fitting needs {MIN_ITEMS}"
    if np.ptp(known) == 0:
        return f"{column} is the same for every item"
    return None


def _target(file: ItemFile, name: str) -> NDArray[np.float64]:
    column = find_column(file.table, [name])
    if column is None:
        return np.full(len(file.items), np.nan)
    numbers = read_numbers(file.table, column, file.source, file.ids, allow_blank=True)
    if (huge := np.abs(numbers) > _LARGEST_TARGET).any():
        row = int(huge.argmax())
        raise ItemcastError(
            f"{file.source}, item {list_some([file.ids[row]])}: {column} is {numbers[row]:g}, "
            f"and the limit is {_LARGEST_TARGET:g}. If it stands for a missing value, blank it."
        )
    return numbers


def _labels(file: ItemFile, group: str | None) -> list[str]:
    """Each item's group, or blanks if the file has no such column."""
    column = group and find_column(file.table, [group])
    return file.table[column].tolist() if column else [""] * len(file.items)


def _folds(file: ItemFile, groups: Rows, settings: TextSettings) -> list[Split]:
    count = len(set(groups))
    if count < settings.folds:
        raise ItemcastError(
            f"{file.source} has {count} groups of items, too few for {settings.folds} folds. "
            "Items with one passage are one group. Lower `folds`, or change `group`."
        )
    return make_folds(groups, settings.folds, settings.seed)


def _check_every_fold_can_learn(dataset: Dataset) -> None:
    for target, name in enumerate(dataset.targets):
        for split in dataset.splits:
            if len(set(dataset.groups[dataset.known(split.train, target)])) < INNER_FOLDS:
                raise ItemcastError(
                    f"{dataset.training.source}: a fold leaves fewer than {INNER_FOLDS} groups "
                    f"to learn {name} from. Add items, or change `group`."
                )


def _unshared_passage_notes(file: ItemFile) -> list[str]:
    """A spreadsheet stores a merged cell in its first row, and leaves the others blank."""
    keys = [item.passage_key for item in file.items if item.passage_key]
    blanks = len(file.items) - len(keys)
    if not (keys and blanks) or len(set(keys)) < len(keys):
        return []
    return [
        f"No two items share a {PASSAGE}, and {blanks:,} have none. If a passage stands only in "
        "its first row, or in merged cells, repeat it in the row of each of its items."
    ]


def _overlap_notes(training: ItemFile, test: ItemFile, group: str | None) -> list[str]:
    wordings = set(map(wording, training.items))
    labels = {label.casefold() for label in _labels(training, group) if label}
    repeated = sum(wording(item) in wordings for item in test.items)
    related = sum(
        label.casefold() in labels and wording(item) not in wordings
        for item, label in zip(test.items, _labels(test, group), strict=True)
    )
    passages = {item.passage_key for item in training.items if item.passage_key}
    read_before = sum(
        item.passage_key in passages and wording(item) not in wordings for item in test.items
    )
    counts = {"are also training items": repeated, f"share a {group} with training items": related}
    if column_key(group or "") != column_key(PASSAGE):
        counts[f"share a {PASSAGE} with training items"] = read_before
    return [
        f"{count:,} of the test items {overlap}, which flatters their score."
        for overlap, count in counts.items()
        if count
    ]


def _unscored_notes(dataset: Dataset) -> list[str]:
    if dataset.test is None:
        return []
    notes = []
    for target, name in enumerate(dataset.targets):
        rows = dataset.known(dataset.splits[-1].held_out, target)
        if not dataset.can_score(rows):
            notes.append(
                f"{name} is not scored on {dataset.test.source}: that needs a column {name} with "
                f"values for {MIN_TEST_GROUPS} unrelated items, and it has "
                f"{len(set(dataset.groups[rows]))}."
            )
    return notes
