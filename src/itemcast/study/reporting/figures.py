"""The study's figures, by the name of their file."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from itemcast.reporting.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    MARKERS,
    ORANGE,
    PALE,
    PURPLE,
    REFERENCE_LINE,
    SKY,
    VERMILION,
    new_figure,
    styled,
    use_log_scale,
)
from itemcast.study.controls import KNOWN, NONE
from itemcast.study.naming import ALL, NORMAL
from itemcast.study.reporting.costs import METHODS, mean_cells
from itemcast.study.reporting.findings import POOL_NAMES, Comparisons, Findings, theta_label
from itemcast.study.reporting.published import PUBLISHED_RMSE, USABLE_ERROR
from itemcast.study.reporting.summaries import pooled

METHOD_LOOKS: dict[str, dict[str, Any]] = {
    "paper": {"color": ORANGE, "marker": "s"},
    "relative": {"color": BLUE, "marker": "o"},
}
CONTROL_LOOKS: dict[str, dict[str, Any]] = {
    "a-stratified": {"color": PURPLE, "marker": "P"},
    "posterior-information": {"color": ORANGE, "marker": "D"},
    "information": {"color": VERMILION, "marker": "s"},
    "progressive": {"color": GREEN, "marker": "^"},
    "proportional": {"color": SKY, "marker": "v"},
    "priced": {"color": BLUE, "marker": "o", "linewidth": 2.4, "markersize": 5},
    KNOWN: {"color": GREY, "marker": "X", "linestyle": ":"},
}
CHANGES = {
    "items": ("items", "Items in the pool"),
    "length": ("length", "Test length"),
    "cap": ("max_exposure", "Cap"),
}
"""By the start of a trial's name: the setting that it changes, and that setting's label."""


@styled
def draw_figures(findings: Findings) -> dict[str, Figure]:
    figures = {
        "predicted": _predicted(findings),
        "size": _size(findings),
        "rounds": _rounds(findings),
        "exposure": _exposure(findings),
        "pools": _pools(findings),
    }
    if findings.comparisons:
        figures["fresh"] = _fresh(findings, findings.comparisons)
        figures["limits"] = _limits(findings, findings.comparisons)
        figures["controls"] = draw_controls(findings.comparisons.table2)
    return figures


@styled
def draw_controls(table2: pd.DataFrame) -> Figure:
    figure, axes = new_figure(height=4.2)
    means = mean_cells(table2).sort_values("overlap_rate")
    controlled = means[means["setting"] != NONE].dropna()
    for method, look in CONTROL_LOOKS.items():
        if len(cells := controlled[controlled["method"] == method]):
            axes.plot(cells["overlap_rate"], cells["rmse"], label=METHODS[method], **look)
    free = means[means["method"] == NONE].iloc[0]
    label = f"{METHODS[NONE]} (overlap {free['overlap_rate']:.2f})"
    axes.axhline(free["rmse"], label=label, **REFERENCE_LINE)
    axes.set(xlabel="Overlap rate", ylabel="RMSE of θ")
    figure.legend(loc="outside right center")
    return figure


def _predicted(findings: Findings) -> Figure:
    count = len(findings.methods)
    figure, panels = new_figure(1, count, height=3.9, width=4.0 * count, squeeze=False)
    ends = np.array([findings.design.max_exposure - 0.03, 1.03])
    for axes, method in zip(panels[0], findings.methods, strict=True):
        items = findings.predictions.query("method == @method")
        scores = pooled(findings.table1.query("method == @method and pool != 'training'"))
        band = f"Within {USABLE_ERROR:g}"
        axes.fill_between(ends, ends - USABLE_ERROR, ends + USABLE_ERROR, color=PALE, label=band)
        axes.plot(ends, ends, label="No error", **REFERENCE_LINE)
        dots = {"s": 6, "alpha": 0.5, "linewidths": 0, "rasterized": True}
        axes.scatter(items["k"], items["k_formula"], **dots, **METHOD_LOOKS[method])
        axes.set(xlim=ends, ylim=ends, xlabel="Calibrated k", ylabel="Predicted k")
        axes.set_title(f"{method}: RMSE {scores['rmse']:.3f}, worst item {scores['max_error']:.2f}")
        axes.grid(False)
    panels[0, -1].legend(loc="lower right")
    return figure


def _size(findings: Findings) -> Figure:
    figure, panels = new_figure(1, len(findings.methods), sharey=True, squeeze=False)
    chosen_on = {"paper": "the Training pool", "relative": "validation pools"}
    for axes, method in zip(panels[0], findings.methods, strict=True):
        for theta, look in _theta_looks(findings).items():
            front = findings.fronts[
                (findings.fronts["method"] == method) & (findings.fronts["theta"] == theta)
            ]
            if front.empty:
                continue
            best = front.groupby("size")["rmse"].min().cummin()
            line = {"drawstyle": "steps-post", "linewidth": 1.1, "markevery": []}
            axes.plot(best.index, best, **line, **look)
            chosen = front[front["chosen"]]
            axes.plot(chosen["size"], chosen["rmse"], **{**look, "label": None}, ms=6, zorder=3)
        _log_rmse(axes)
        axes.set(title=method, xlabel="Nodes in the formula", ylabel=f"RMSE on {chosen_on[method]}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _theta_legend(figure)
    return figure


def _rounds(findings: Findings) -> Figure:
    figure, axes = new_figure(height=2.7)
    looks = _theta_looks(findings)
    for theta in findings.thetas:
        rounds = findings.rounds[findings.rounds["theta"] == theta]
        axes.plot(rounds["round"], rounds["max_exposure"], linewidth=1.1, **looks[theta])
    _mark_cap(axes, findings)
    axes.set(xlabel="Round", ylabel="Highest exposure rate", ylim=(0, 1.04))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _theta_legend(figure)
    return figure


def _exposure(findings: Findings) -> Figure:
    thetas = findings.thetas
    shown = list(dict.fromkeys([thetas[0], thetas[len(thetas) // 2], thetas[-1]]))
    figure, panels = new_figure(1, len(shown), height=2.6, sharey=True, squeeze=False)
    lines: dict[str, dict[str, Any]] = {
        "uncontrolled": {"label": "No control", "color": VERMILION, "linestyle": (0, (1, 1))},
        "controlled": {"label": "Sympson–Hetter", "color": BLUE},
    }
    for axes, theta in zip(panels[0], shown, strict=True):
        items = findings.exposure[findings.exposure["theta"] == theta]
        for column, look in lines.items():
            axes.plot(1 + np.arange(len(items)), np.sort(items[column])[::-1], **look)
        _mark_cap(axes, findings)
        axes.set(title=f"θ = {theta_label(theta)}", xlabel="Items, most exposed first")
    panels[0, 0].set(ylabel="Exposure rate")
    panels[0, -1].legend()
    return figure


def _pools(findings: Findings) -> Figure:
    figure, panels = new_figure(1, len(findings.pools), height=2.4, sharex=True, sharey=True)
    for axes, (name, items) in zip(panels, findings.pools.items(), strict=True):
        axes.scatter(items["b"], items["a"], s=7, color=BLUE, alpha=0.55, linewidths=0)
        axes.set(title=POOL_NAMES[name], xlabel="Difficulty b")
    panels[0].set(ylabel="Discrimination a")
    return figure


def _fresh(findings: Findings, comparisons: Comparisons) -> Figure:
    figure, (by_rmse, by_worst) = new_figure(1, 2, height=3.1)
    thetas = [*findings.thetas, NORMAL]
    for axes, column in ((by_rmse, "rmse"), (by_worst, "max_error")):
        for method in findings.methods:
            cells = comparisons.fresh[comparisons.fresh["method"] == method]
            spread = (cells.groupby("theta").cumcount() + 0.5) / cells["pool"].nunique() - 0.5
            places = cells["theta"].map(thetas.index) + 0.45 * spread
            look = {"s": 9, "alpha": 0.75, "linewidths": 0, **METHOD_LOOKS[method]}
            axes.scatter(places, cells[column], label=method, **look)
        axes.set_xticks(range(len(thetas)), map(theta_label, thetas))
        axes.set(xlabel="Examinees' ability θ", ylim=(0, None))
        axes.grid(False, axis="x")
    published = PUBLISHED_RMSE[["test1", "test2"]].mean(axis="columns").reindex(thetas)
    by_rmse.plot(published.to_numpy(), "_", color=INK, ms=15, label="Published, test pools")
    by_rmse.set(ylabel="RMSE", ylim=(0, 1.08 * max(by_rmse.dataLim.ymax, 0.01)))
    by_worst.axhline(USABLE_ERROR, **REFERENCE_LINE)
    by_worst.set(ylabel="Error of the worst item")
    figure.legend(*by_rmse.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _limits(findings: Findings, comparisons: Comparisons) -> Figure:
    figure, panels = new_figure(1, len(CHANGES), height=2.8, sharey=True)
    trials = comparisons.limits[comparisons.limits["theta"] != NORMAL]
    trained_on = findings.formulas[NORMAL]["relative"].trained_on
    for axes, (prefix, (setting, label)) in zip(panels, CHANGES.items(), strict=True):
        changed = trials[trials["pool"].str.startswith((f"{prefix}_", "study"))]
        for method in findings.methods:
            rmse = changed[changed["method"] == method].groupby(setting)["rmse"].mean()
            axes.plot(rmse.index, rmse, label=method, **METHOD_LOOKS[method])
        shade = {"color": GREY, "alpha": 0.15, "linewidth": 0}
        axes.axvspan(*getattr(trained_on, setting), label="relative's training range", **shade)
        use_log_scale(axes, "x")
        axes.set_xticks(changed[setting].unique())
        axes.set(xlabel=label)
    _log_rmse(panels[0])
    panels[0].set(ylabel="RMSE, mean over θ")
    for axes in panels:
        axes.minorticks_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _log_rmse(axes: Axes) -> None:
    use_log_scale(axes, "y")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def _theta_looks(findings: Findings) -> dict[str, dict[str, Any]]:
    """Colours run in the order of θ, and markers tell neighbours apart."""
    colours = colormaps["viridis"](np.linspace(0, 0.88, len(findings.thetas)))
    looks = {
        theta: {"color": colours[place], "marker": MARKERS[place % len(MARKERS)]}
        for place, theta in enumerate(findings.thetas)
    }
    looks[ALL] = {"color": VERMILION, "marker": "*"}
    return {theta: {**look, "label": theta_label(theta)} for theta, look in looks.items()}


def _theta_legend(figure: Figure) -> None:
    figure.legend(loc="outside right center", title="θ")


def _mark_cap(axes: Axes, findings: Findings) -> None:
    cap = findings.design.max_exposure
    axes.axhline(cap, **REFERENCE_LINE)
    axes.annotate(
        f"cap {cap:g}",
        (0.99, cap),
        xycoords=axes.get_yaxis_transform(),
        ha="right",
        va="top",
        xytext=(0, -3),
        textcoords="offset points",
    )
