"""The result of a fit: the model, the tables that show how well it predicts, and its report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from itemcast.reporting.page import render_page
from itemcast.text.items import label_key
from itemcast.text.model import TargetModel, TextModel
from itemcast.text.report import figures
from itemcast.text.report.paper import PAPER_SCORES
from itemcast.text.scores import (
    CROSS_VALIDATION,
    TEST,
    covered,
    decimals,
    procedure_score,
    rmse,
    summarize,
)
from itemcast.text.settings import BASELINE, PROCEDURE, FineTuning, TextSettings

_TEMPLATE = Path(__file__).parent / "report" / "text.html"

_DESCRIPTIONS = {
    "mean": "the mean of all items",
    BASELINE: "the baseline",
    "stepwise": "correlation filter, then BIC",
    "lasso": "on components, α = 0.1",
    "forest": "on components",
    "svr": "on components",
    "knn": "on components",
    "ridge": "on cues, meaning, words",
    "ensemble": "the others, stacked",
    PROCEDURE: "each fold's own choice",
}


@dataclass(frozen=True, eq=False)
class TextFit:
    """A fitted model, with the evidence of how well it predicts.

    Attributes:
        model: The best model for each target, to save or to pass to `predict`.
        settings: The settings of the fit, with the defaults filled in.
        scores: A row for each target, kind of data and model. Its columns are items, rmse,
            difference (from the exam mean's RMSE) and the ends of its 95% interval, beats_mean
            (whether it clearly beats the overall mean) and coverage.
        held_out: A row for each target and training item, with every model's prediction from the
            fold that held the item out.
        importance: The rise in RMSE when a feature is shuffled. Its columns are target, model,
            set, feature (blank for the whole set), rmse_increase and sd.
        test_predictions: The estimates and intervals for the test items, if there were any.
        notes: What to know about the data, such as rows that were left out.
    """

    model: TextModel
    settings: TextSettings
    scores: pd.DataFrame
    held_out: pd.DataFrame
    importance: pd.DataFrame
    test_predictions: pd.DataFrame | None
    notes: tuple[str, ...]

    def scores_for(self, target: str, data: str = CROSS_VALIDATION) -> pd.DataFrame:
        return self.scores[(self.scores["target"] == target) & (self.scores["data"] == data)]

    @property
    def summary(self) -> str:
        """For each target, which model was kept and whether it beats the baseline."""
        lines = []
        for target in self.model.targets:
            lines.append(target.summary)
            if len(tested := self.scores_for(target.name, TEST)):
                lines.append(f"{target.name} on the test items: {summarize(tested)}")
        return "\n".join(lines)

    def page(self) -> str:
        """The report, as one self-contained HTML page."""
        settings = self.settings
        kept_together = "rows with the same text or passage"
        if settings.group:
            kept_together += f" or the same {settings.group}"
        return render_page(
            _TEMPLATE,
            targets=[_section(self, target) for target in self.model.targets],
            descriptions=_DESCRIPTIONS | {run.name: _describe(run) for run in settings.fine_tune},
            items=self.held_out["id"].nunique(),
            folds=settings.folds,
            notes=self.notes,
            paper=PAPER_SCORES,
            baseline=BASELINE,
            procedure=PROCEDURE,
            settings={
                "Encoder": settings.encoder,
                "Answerer": settings.answerer or "none",
                "Extra features": ", ".join(settings.extra) or "none",
                "Kept in one fold": kept_together,
                "Ensemble's top model": settings.stacker,
                "Seed": settings.seed,
            },
        )


def _section(result: TextFit, target: TargetModel) -> dict[str, Any]:
    scores = result.scores_for(target.name)
    held_out = result.held_out[result.held_out["target"] == target.name]
    importance = result.importance[result.importance["target"] == target.name]
    reads_features = bool(importance["rmse_increase"].any())
    return {
        "model": target,
        "digits": decimals(scores),
        "score": procedure_score(scores).to_dict(),
        "scores": scores.to_dict("records"),
        "tested": result.scores_for(target.name, TEST).set_index("model").to_dict("index"),
        "times_chosen": held_out.drop_duplicates("fold")["chosen"].value_counts().to_dict(),
        "exams": _by_exam(held_out),
        "differences": figures.differences(scores),
        "scatter": figures.predicted_against_observed(held_out, target.name, target.half_width),
        "importance": figures.importance(importance) if reads_features else None,
    }


def _by_exam(held_out: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "exam": items["exam"].iloc[0] or "(blank)",
            "count": len(items),
            "baseline": rmse((items[BASELINE] - items["observed"]).to_numpy()),
            "procedure": rmse((items[PROCEDURE] - items["observed"]).to_numpy()),
            "coverage": covered(items).mean(),
        }
        for _, items in held_out.groupby(held_out["exam"].map(label_key))
    ]


def _describe(run: FineTuning) -> str:
    details = [f"{run.epochs}-epoch fine-tuning of {run.encoder or 'the encoder'}"]
    details += ["with the exam task"] if run.exam_task else []
    details += ["scored only"] if run.scored_only else []
    return ", ".join(details)
