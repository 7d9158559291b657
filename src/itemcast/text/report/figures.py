"""The text report's figures, each for one target."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from itemcast.messages import shorten
from itemcast.reporting.style import (
    BLUE,
    GREY,
    MARKERS,
    PALE,
    PALETTE,
    REFERENCE_LINE,
    VERMILION,
    new_figure,
    styled,
)
from itemcast.text.settings import BASELINE, PROCEDURE

_MOST_BARS = 10
_MOST_VECTOR_POINTS = 1000


@styled
def differences(scores: pd.DataFrame) -> Figure:
    """Each model's RMSE less the baseline's, with its interval."""
    scores = scores[scores["model"] != BASELINE].sort_values("difference", ascending=False)
    figure, axes = new_figure(height=0.8 + 0.24 * len(scores))
    colours = np.select(
        [scores["difference_high"] < 0, scores["difference_low"] > 0], [BLUE, VERMILION], GREY
    )
    places = np.arange(len(scores))
    axes.axvline(0, **REFERENCE_LINE)
    axes.hlines(places, scores["difference_low"], scores["difference_high"], colors=colours)
    axes.scatter(scores["difference"], places, c=colours, zorder=3)
    axes.set_yticks(places, scores["model"])
    axes.get_yticklabels()[scores["model"].tolist().index(PROCEDURE)].set_fontweight("bold")
    axes.set_xlabel("RMSE less the exam mean's (left is better)")
    return figure


@styled
def predicted_against_observed(held_out: pd.DataFrame, target: str, half_width: float) -> Figure:
    figure, panels = new_figure(columns=2, height=3.7, sharex=True, sharey=True)
    values = held_out[["observed", PROCEDURE]].to_numpy()
    margin = 0.04 * np.ptp(values)
    ends = np.array([values.min() - margin, values.max() + margin])
    exams = list(held_out.groupby("exam"))
    if len(exams) > len(PALETTE):
        exams = [("", held_out)]

    for axes, model, title in zip(
        panels, (PROCEDURE, BASELINE), ("Whole procedure", "Exam mean"), strict=True
    ):
        axes.plot(ends, ends, **REFERENCE_LINE)
        for (_, items), colour, marker in zip(exams, PALETTE, MARKERS, strict=False):
            axes.scatter(
                items[model],
                items["observed"],
                s=12,
                color=colour,
                marker=marker,
                alpha=0.75,
                linewidths=0,
                rasterized=len(held_out) > _MOST_VECTOR_POINTS,
            )
        axes.set(title=title, xlabel=f"Predicted {target}", xlim=ends, ylim=ends)
    panels[0].fill_between(ends, ends - half_width, ends + half_width, color=PALE, zorder=0)
    panels[0].set_ylabel(f"Observed {target}")
    if len(exams) > 1:
        labels = [shorten(str(exam)) or "(blank)" for exam, _ in exams]
        figure.legend(panels[1].collections, labels, loc="outside right center", markerscale=1.6)
    return figure


@styled
def importance(table: pd.DataFrame) -> Figure:
    figure, (sets, features) = new_figure(rows=2, height=5.0, sharex=True)
    whole = table["feature"] == ""
    _bars(sets, table[whole], "set", "Whole feature sets")
    _bars(features, table[~whole], "feature", "Single features")
    features.set_xlabel("Rise in RMSE when shuffled")
    return figure


def _bars(axes: Axes, table: pd.DataFrame, label: str, title: str) -> None:
    table = table[table["rmse_increase"] != 0].nlargest(_MOST_BARS, "rmse_increase")
    places = np.arange(len(table))
    axes.barh(places, table["rmse_increase"], xerr=table["sd"], color=BLUE, ecolor=GREY, height=0.6)
    axes.set_yticks(places, table[label].map(shorten))
    axes.set(title=title, ylim=(_MOST_BARS - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
