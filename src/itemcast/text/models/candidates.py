"""Fitting every model on one split's training rows."""

import warnings
from dataclasses import replace

from sklearn.exceptions import ConvergenceWarning

from itemcast.text.features.table import TUNED
from itemcast.text.models.ensemble import ensemble
from itemcast.text.models.linear import exam_mean, overall_mean, passed_through, stepwise
from itemcast.text.models.predictor import Candidate, Training
from itemcast.text.models.reduced import REGRESSORS, fit_best, paper_grid, reduction
from itemcast.text.models.ridge import ridge
from itemcast.text.settings import BASELINE, TextSettings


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
