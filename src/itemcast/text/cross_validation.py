"""Cross-validating every model, and the choice among them, for one target."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from itemcast.text.features.table import TUNED, Features, Matrix
from itemcast.text.folds import Rows, Split
from itemcast.text.importance import REPEATS, column_blocks, importance_table, shuffled_squares
from itemcast.text.models.ensemble import ensemble
from itemcast.text.models.linear import exam_mean, overall_mean, passed_through, stepwise
from itemcast.text.models.predictor import Candidate, Predictor, Training
from itemcast.text.models.reduced import REGRESSORS, fit_best, paper_grid, reduction
from itemcast.text.models.ridge import ridge
from itemcast.text.scores import half_width, rmse
from itemcast.text.settings import BASELINE, MODELS, PROCEDURE, TextSettings


@dataclass(frozen=True, eq=False)
class Problem:
    """One target, over the rows of a dataset."""

    features: Features
    observed: Matrix
    groups: Rows
    splits: list[Split]
    """The folds, and last the split from the test items. Training rows all have the target."""
    tuned: Mapping[str, Sequence[Matrix]]
    """Each fine-tuning run's predictions of every row, in each split."""
    settings: TextSettings

    def features_in(self, split: int, rows: Rows) -> Features:
        """These rows' features, followed by the fine-tuned predictions that the split may use."""
        parts = [self.features.with_values(self.features.values[rows])]
        for run in self.settings.fine_tune:
            if not run.scored_only:
                parts.append(
                    Features.of(TUNED, self.tuned[run.name][split][rows, None], [run.name])
                )
        return Features.join(parts)


@dataclass(frozen=True, eq=False)
class SplitFit:
    predictors: dict[str, Predictor]
    predictions: dict[str, Matrix]
    """Of the held-out rows."""
    chosen: str
    half_width: float
    """`chosen` and this come from the inner folds, so no held-out row had a say in them."""


@dataclass(frozen=True, eq=False)
class Validation:
    kept: str
    predictor: Predictor
    """The kept model, fitted on all training rows."""
    held_out: pd.DataFrame
    """By dataset row: fold, observed, chosen, half_width, each model, and the whole procedure."""
    tested: pd.DataFrame
    """By dataset row: observed, and each model."""
    importance: pd.DataFrame


def validate(problem: Problem, parallel: Parallel, on_split: Callable[[], object]) -> Validation:
    """Choose a model on inner folds of all training rows, and score that way of choosing.

    The least RMSE in a table of models is flattered by being the least. So each fold makes the
    same choice for itself, and what those choices predict is the score of the whole procedure.
    """
    fits = []
    for fit in parallel(delayed(fit_split)(problem, split) for split in range(len(problem.splits))):
        fits.append(fit)
        on_split()
    *folds, final = fits

    tables = [
        _predictions(problem, split, fit).assign(
            **{PROCEDURE: fit.predictions[fit.chosen]},
            fold=split + 1,
            chosen=fit.chosen,
            half_width=fit.half_width,
        )
        for split, fit in enumerate(folds)
        if len(problem.splits[split].held_out)
    ]
    held_out = pd.concat(tables).sort_index()
    kept = final.chosen
    unshuffled = rmse((held_out[kept] - held_out["observed"]).to_numpy())

    blocks, squares = _shuffle(problem, [fit.predictors[kept] for fit in folds], parallel)
    importance = importance_table(blocks, np.sqrt(squares / len(held_out)) - unshuffled)
    tested = _predictions(problem, len(folds), final)
    return Validation(kept, final.predictors[kept], held_out, tested, importance)


def fit_split(problem: Problem, split: int) -> SplitFit:
    train, held_out = problem.splits[split]
    target = problem.observed[train]
    # One thread a split makes the result the same whatever the number of cores.
    with threadpool_limits(1):
        features = problem.features_in(split, train)
        training = Training.of(features, target, problem.groups[train], problem.settings.seed)
        candidates = fit_candidates(training, problem.settings)
        predictors = {name: candidate.predictor for name, candidate in candidates.items()}
        unseen = problem.features_in(split, held_out).values
        predictions = {name: predictor(unseen) for name, predictor in predictors.items()}
    chosen = min(candidates, key=lambda name: rmse(candidates[name].inner - target))
    return SplitFit(predictors, predictions, chosen, half_width(candidates[chosen].inner - target))


def _predictions(problem: Problem, split: int, fit: SplitFit) -> pd.DataFrame:
    rows = problem.splits[split].held_out
    columns = {"observed": problem.observed[rows]}
    columns |= {name: fit.predictions[name] for name in MODELS if name in fit.predictions}
    columns |= {name: splits[split][rows] for name, splits in problem.tuned.items()}
    return pd.DataFrame(columns, index=rows)


def _shuffle(
    problem: Problem, predictors: list[Predictor], parallel: Parallel
) -> tuple[list[tuple[str, str]], Matrix]:
    """Shuffle each block of columns over all training rows, and predict every fold again."""
    rows = problem.splits[-1].train
    generator = np.random.default_rng(problem.settings.seed)
    donors = np.zeros((REPEATS, len(problem.observed)), dtype=np.intp)
    donors[:, rows] = [generator.permutation(rows) for _ in range(REPEATS)]
    blocks = column_blocks(problem.features_in(0, rows[:1]))
    squares = parallel(
        delayed(_shuffle_fold)(problem, split, predictor, donors, list(blocks.values()))
        for split, predictor in enumerate(predictors)
        if len(problem.splits[split].held_out)
    )
    return list(blocks), np.sum(list(squares), axis=0)


def _shuffle_fold(
    problem: Problem, split: int, predictor: Predictor, donors: Rows, blocks: list[Rows]
) -> Matrix:
    rows = problem.splits[split].held_out
    values = problem.features_in(split, rows).values
    donated = np.array([problem.features_in(split, order[rows]).values for order in donors])
    with threadpool_limits(1):
        return shuffled_squares(predictor, values, donated, problem.observed[rows], blocks)


def fit_candidates(training: Training, settings: TextSettings) -> dict[str, Candidate]:
    """The simplest come first, so that they win a tie."""
    candidates = {BASELINE: exam_mean(training), "mean": overall_mean(training)}
    if "stepwise" in settings.models:
        candidates["stepwise"] = stepwise(training)
    if "ridge" in settings.models:
        candidates["ridge"] = ridge(training)
    for column in training.features.columns([TUNED]):
        candidates[str(training.features.names[column])] = passed_through(training, column)
    if {*REGRESSORS, "ensemble"}.isdisjoint(settings.models):
        return candidates

    reduced = reduction(training)
    components = training.features.values @ reduced.matrix
    # A setting that stops short of converging is judged by its held-out error like any other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for name in (name for name in REGRESSORS if name in settings.models):
            grid = paper_grid(name, training)
            head, inner = fit_best(grid, components, training.target, training.inner)
            candidates[name] = Candidate(replace(reduced, head=head), inner)
        if "ensemble" in settings.models:
            members = [candidates[name] for name in candidates if name not in (BASELINE, "mean")]
            candidates["ensemble"] = ensemble(training, reduced, members, settings.stacker)
    return candidates
