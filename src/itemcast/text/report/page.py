"""What the text report says of each target."""

from pathlib import Path
from typing import Any

import pandas as pd

from itemcast.reporting.page import render_page
from itemcast.text.evidence import Evidence
from itemcast.text.items import label_key
from itemcast.text.model import TargetModel
from itemcast.text.report import figures
from itemcast.text.report.paper import PAPER_SCORES
from itemcast.text.scores import TEST, covered, decimals, procedure_score
from itemcast.text.settings import BASELINE, PROCEDURE, FineTuning
from itemcast.text.statistics import rmse

_TEMPLATE = Path(__file__).with_name("text.html")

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


def text_page(result: Evidence) -> str:
    settings = result.settings
    return render_page(
        _TEMPLATE,
        targets=[_section(result, target) for target in result.model.targets],
        descriptions=_DESCRIPTIONS | {run.name: _describe(run) for run in settings.fine_tune},
        items=result.held_out["id"].nunique(),
        folds=settings.folds,
        notes=result.notes,
        paper=PAPER_SCORES,
        baseline=BASELINE,
        procedure=PROCEDURE,
        settings={
            "Encoder": settings.encoder,
            "Answerer": settings.answerer or "none",
            "Extra features": ", ".join(settings.extra) or "none",
            "Kept in one fold": " or ".join(
                filter(
                    None,
                    [
                        "rows with the same text or passage",
                        settings.group and f"the same {settings.group}",
                    ],
                )
            ),
            "Ensemble's top model": settings.stacker,
            "Seed": settings.seed,
        },
    )


def _section(result: Evidence, target: TargetModel) -> dict[str, Any]:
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
