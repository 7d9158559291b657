"""Plausibility checks: settings that are valid one by one, but that can't be meant together."""

from statistics import pstdev

from itemcast.design.fields import SETTINGS
from itemcast.design.model import Design
from itemcast.design.overrides import is_idle
from itemcast.errors import ItemcastError

_SDS_BETWEEN_BOUNDS = 8


def refuse_implausible(design: Design) -> None:
    """A setting that merely has no effect gets a note, since one design may serve several tests."""
    if design.stop_se is not None:
        _refuse_loose_stop(design, design.stop_se)
    scale, (low, high) = design.reporting, design.bounds
    inside = {"eap": [], "map": ["first_estimate", "prior_mean"]}
    held = [
        (name, getattr(design, name), design.estimator)
        for name in inside.get(design.estimator, ["first_estimate"])
    ]
    for estimator in {design.estimator, design.scoring_estimator} - {"eap"}:
        held += [("cut", cut, estimator) for cut in design.cut or ()]
    for name, value, estimator in held:
        if not low <= value <= high:
            raise ItemcastError(
                f"`{name}` {scale.score(value):g} is outside `bounds` {scale.score(low):g} to "
                f"{scale.score(high):g}, which hold every {estimator.upper()} estimate; give both "
                f"on {_scale_name(design)}"
            )


def idle_notes(design: Design) -> list[str]:
    values = dict(design)
    return [
        f"`{name}` has no effect without {setting.needs}."
        for name, setting in SETTINGS.items()
        if is_idle(name, values) and values[name] != setting.default
    ]


def _refuse_loose_stop(design: Design, stop_se: float) -> None:
    """As when an SE in T-score points is typed for one in θ."""
    points = design.reporting.distance
    if design.has_prior:
        limit = max(filter(None, design.prior_sds or ()), default=0.0)
        limit = max(limit, design.prior_sd)
        known = f"`prior_sd` {points(limit):g}"
    else:
        spread = pstdev(design.abilities[:10_000]) if design.abilities else design.population_sd
        limit = max(spread, (design.bounds[1] - design.bounds[0]) / _SDS_BETWEEN_BOUNDS)
        known = f"the spread of abilities ({points(limit):.3g})"
    if stop_se >= limit:
        other = ", or state your own with `reporting_scale`" if design.reporting.is_theta else ""
        raise ItemcastError(
            f"`stop_se` {points(stop_se):g} is not below {known}, so a test would end before it "
            f"measured anything; give the SE on {_scale_name(design)}, such as {points(0.3):g}"
            + other
        )


def _scale_name(design: Design) -> str:
    return "the bank's θ scale" if design.reporting.is_theta else "the reporting scale"
