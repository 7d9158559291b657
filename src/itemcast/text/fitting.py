"""From a dataset to a model, with the evidence for it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count
from tqdm import tqdm

from itemcast.tables import column_key
from itemcast.text.cross_validation import Problem, Validation, validate
from itemcast.text.dataset import Dataset
from itemcast.text.features.recipe import Recipe
from itemcast.text.features.table import Features, Matrix
from itemcast.text.folds import Split
from itemcast.text.items import label_key
from itemcast.text.model import TargetModel, TextModel
from itemcast.text.pretrained import Network
from itemcast.text.result import TextFit
from itemcast.text.scores import (
    CROSS_VALIDATION,
    TEST,
    beats_baseline,
    half_width,
    score_models,
    summarize,
)
from itemcast.text.settings import PROCEDURE, TextSettings
from itemcast.text.tuned_splits import TunedSplit, tune_split

Tuned = Mapping[str, Sequence[TunedSplit]]
"""Each fine-tuning run's splits, in order."""

_MOST_WORKERS = 8


def fit_dataset(
    dataset: Dataset,
    settings: TextSettings,
    *,
    tuned: Tuned | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> TextFit:
    """`tuned` holds fine-tuning that was done elsewhere, as the workflow does it."""
    steps = len(dataset.splits) * (len(dataset.targets) + len(settings.fine_tune))
    with tqdm(total=steps, desc="Features", unit="fold", disable=not progress, leave=False) as bar:
        recipe = Recipe.learn(dataset.training, settings)
        features, notes = _features(recipe, dataset)
        if tuned is None:
            tuned = _fine_tune(dataset, settings, bar)
        workers = min(threads or cpu_count(), _MOST_WORKERS)
        validations = {}
        with Parallel(workers, return_as="generator") as parallel:
            for place, name in enumerate(dataset.targets):
                bar.set_description(name)
                problem = _problem(dataset, place, features, tuned, settings)
                validations[name] = validate(problem, parallel, bar.update)

    targets, scores = [], {}
    for name, validation in validations.items():
        targets.append(_target_model(name, validation, dataset, settings))
        scores[name] = _scores(validation, targets[-1], dataset, settings)
    model = TextModel(recipe, tuple(targets), _networks_read(targets, tuned, settings))
    estimates = [each.tested[each.kept].to_numpy() for each in validations.values()]
    if dataset.test:
        notes += model.exam_notes(dataset.test)
    return TextFit(
        model=model,
        settings=settings,
        scores=_by_target(scores),
        held_out=_by_target({name: _held_out(each, dataset) for name, each in validations.items()}),
        importance=_by_target({name: _importance(each) for name, each in validations.items()}),
        test_predictions=model.tabulate(dataset.test, estimates) if dataset.test else None,
        notes=tuple(dict.fromkeys([*dataset.notes, *notes])),
    )


def _features(recipe: Recipe, dataset: Dataset) -> tuple[Features, list[str]]:
    tables, notes = zip(*map(recipe.features, dataset.files), strict=True)
    values = np.vstack([table.values for table in tables])
    return tables[0].with_values(values), [note for listed in notes for note in listed]


def _fine_tune(dataset: Dataset, settings: TextSettings, bar: tqdm) -> Tuned:
    tuned: dict[str, list[TunedSplit]] = {run.name: [] for run in settings.fine_tune}
    for run in settings.fine_tune:
        bar.set_description(run.name)
        for split in range(len(dataset.splits)):
            tuned[run.name].append(tune_split(dataset, run, split, settings))
            bar.update()
    return tuned


def _problem(
    dataset: Dataset, target: int, features: Features, tuned: Tuned, settings: TextSettings
) -> Problem:
    *folds, final = dataset.splits
    splits = [Split(*(dataset.known(rows, target) for rows in fold)) for fold in folds]
    splits.append(Split(dataset.known(final.train, target), final.held_out))
    predictions = {
        name: [split.predictions[:, target] for split in done] for name, done in tuned.items()
    }
    observed = dataset.observed[:, target]
    return Problem(features, observed, dataset.groups, splits, predictions, settings)


def _target_model(
    name: str, validation: Validation, dataset: Dataset, settings: TextSettings
) -> TargetModel:
    held_out = validation.held_out
    observed = held_out["observed"].to_numpy()
    scores = score_models(held_out, dataset.groups[held_out.index], settings.seed)
    width = half_width(held_out[PROCEDURE].to_numpy() - observed)
    exams = {label_key(dataset.training.items[row].exam) for row in held_out.index}
    return TargetModel(
        name,
        kept=validation.kept,
        summary=f"{name}: kept {validation.kept}. Cross-validated, model choice included: "
        + summarize(scores),
        beats_baseline=beats_baseline(scores),
        predictor=validation.predictor,
        exams=tuple(sorted(exams)),
        half_width=width,
        unseen_exam_half_width=max(width, half_width(held_out["mean"].to_numpy() - observed)),
        **_natural_range(name, observed),
    )


def _natural_range(name: str, observed: Matrix) -> dict[str, float | None]:
    """A time is not negative, and a difficulty that looks like a proportion stays one."""
    difficulty = column_key(name) == "difficulty"
    positive = (difficulty or column_key(name) == "responsetime") and observed.min() >= 0
    proportion = difficulty and positive and observed.max() <= 1
    return {"lowest": 0.0 if positive else None, "highest": 1.0 if proportion else None}


def _scores(
    validation: Validation, target: TargetModel, dataset: Dataset, settings: TextSettings
) -> pd.DataFrame:
    tables = {CROSS_VALIDATION: validation.held_out}
    if dataset.test:
        tested = validation.tested.assign(half_width=target.half_widths(dataset.test))
        tested[PROCEDURE] = tested[validation.kept]
        tables[TEST] = tested.dropna(subset="observed")
    scores = {
        data: score_models(table, dataset.groups[table.index], settings.seed)
        for data, table in tables.items()
        if data == CROSS_VALIDATION or dataset.can_score(table.index.to_numpy())
    }
    return _stacked(scores, "data")


def _networks_read(
    targets: list[TargetModel], tuned: Tuned, settings: TextSettings
) -> tuple[Network | None, ...]:
    runs = [run.name for run in settings.fine_tune if not run.scored_only]
    reads = np.any([target.predictor.reads() for target in targets], axis=0)
    return tuple(
        tuned[name][-1].network if read else None
        for name, read in zip(runs, reads[len(reads) - len(runs) :], strict=True)
    )


def _held_out(validation: Validation, dataset: Dataset) -> pd.DataFrame:
    items = [dataset.training.items[row] for row in validation.held_out.index]
    table = validation.held_out.copy()
    table.insert(0, "id", [item.id for item in items])
    table.insert(1, "exam", [item.exam for item in items])
    return table


def _importance(validation: Validation) -> pd.DataFrame:
    return _stacked({validation.kept: validation.importance}, "model")


def _by_target(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return _stacked(tables, "target")


def _stacked(tables: dict[str, pd.DataFrame], key: str) -> pd.DataFrame:
    """One table, with a first column that says which each row came from."""
    return pd.concat(tables, names=[key, None]).reset_index(key).reset_index(drop=True)
