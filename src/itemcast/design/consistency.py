"""Settings that contradict each other. Each check raises a `ValueError` that names them."""

from itemcast.design.fields import PRIOR_LISTS, SETTINGS, Fields
from itemcast.design.rows import stated_lengths
from itemcast.design.selection import RULES
from itemcast.messages import list_all


def lengths_from_constraints(design: Fields) -> dict[str, int]:
    """The `length` and `min_length` that the length row of the constraints gives, if any."""
    if design.constraints is None:
        if design.stimuli is not None:
            raise ValueError("`stimuli` has no effect without `constraints`; give both or neither")
        return {}
    if design.content is not None or design.content_column is not None:
        raise ValueError("`constraints` replaces `content`; state each area as a row of it")
    if not design.rule.under_constraints:
        others = list_all((name for name, rule in RULES.items() if rule.under_constraints), "or")
        raise ValueError(
            f"`selection` {design.selection} has no exact meaning under `constraints`, whose "
            f"shadow test maximizes a sum over its items; give {others}"
        )
    lengths = stated_lengths(design.constraints)
    if lengths is None:
        if "length" not in design.model_fields_set:
            raise ValueError(
                "`constraints` has no length row; add one with TYPE Number and no CONDITION, "
                "or give `length`"
            )
        return {}
    fewest, most = lengths
    if fewest < most and not design.stops_early:
        raise ValueError(
            f"`constraints` allows {fewest} to {most} items, which needs a rule for stopping; "
            "give `stop_se` or `stop_confidence`, or make the length row's LB and UB equal"
        )
    if fewest == most and design.stops_early:
        raise ValueError(
            f"`{'stop_se' if design.stop_se else 'stop_confidence'}` has no effect, as "
            f"`constraints` fixes the length at {most}; lower the length row's LB"
        )
    stated = {"length": most, "min_length": fewest if fewest < most else 1}
    for name, value in stated.items():
        if name in design.model_fields_set and getattr(design, name) != value:
            raise ValueError(
                f"`{name}` is {getattr(design, name)}, but the length row of `constraints` has LB "
                f"{fewest} and UB {most}; leave `{name}` out, or change that row"
            )
    return stated


def check_together(design: Fields) -> None:
    for check in (_check_test, _check_cuts, _check_examinees, _check_selection):
        check(design)


def _check_test(design: Fields) -> None:
    if design.max_exposure > 1:
        raise ValueError(
            f"`max_exposure` is {design.max_exposure:g}, but is a share: write 0.2 for 20%"
        )
    if design.max_overlap is not None and design.max_exposure == 1:
        raise ValueError("`max_overlap` needs a cap on exposure too; give a `max_exposure` below 1")
    if design.min_length > design.length:
        raise ValueError(f"`min_length` {design.min_length} is above `length` {design.length}")
    if design.min_length > 1 and not design.stops_early:
        raise ValueError(
            "`min_length` has no effect without `stop_se` or `stop_confidence`; give one, or "
            "leave it out"
        )
    if design.bounds[1] - design.bounds[0] < 0.5:
        apart = design.reporting.distance(0.5)
        raise ValueError(f"`bounds` must be low then high, at least {apart:g} apart")


def _check_cuts(design: Fields) -> None:
    if design.cut is not None and len(set(design.cut)) < len(design.cut):
        raise ValueError("`cut` names one score twice")
    if design.cut is None and design.selection == "cut":
        raise ValueError("`selection` cut needs a cut score; give `cut`")
    if design.retake == "failed" and design.sittings > 1 and design.cut is None:
        raise ValueError("`retake` failed needs a cut score; give `cut`")
    if design.stop_confidence is None:
        return
    if design.cut is None:
        raise ValueError("`stop_confidence` needs a cut score; give `cut`")
    if not 0.5 <= design.stop_confidence < 1:
        raise ValueError(
            f"`stop_confidence` is {design.stop_confidence:g}, but is a level from 0.5 to under 1: "
            "write 0.95 for 95%, which is z = 1.96"
        )


def _check_examinees(design: Fields) -> None:
    normal = (design.population_mean, design.population_sd) != (0, 1)
    if normal + (design.theta is not None) + (design.abilities is not None) > 1:
        raise ValueError(
            "give only one of `theta`, `abilities`, and `population_mean` with `population_sd`"
        )
    count, weights = len(design.abilities or ()), design.ability_weights
    if weights is not None and (len(weights) != count or not any(weights)):
        raise ValueError("`ability_weights` needs one number for each of `abilities`, not all 0")
    for name, single in PRIOR_LISTS.items():
        if (values := getattr(design, name)) is not None and (len(values) != count or not count):
            raise ValueError(
                f"`{name}` needs one number for each of `abilities`; `{single}` gives everyone "
                "the same"
            )
    if design.ability_range and design.ability_range[1] - design.ability_range[0] < 0.1:
        apart = design.reporting.distance(0.1)
        raise ValueError(f"`ability_range` must be low then high, at least {apart:g} apart")


def _check_selection(design: Fields) -> None:
    if design.group_size != 5 and not design.rule.draws_from_group:
        raise ValueError(f"`group_size` needs {SETTINGS['group_size'].needs}")
    if design.selection == "a-stratified" and design.strata > design.length:
        raise ValueError(f"`strata` {design.strata} is above `length` {design.length}; give fewer")
    if (design.content is None) != (design.content_column is None):
        raise ValueError("content balancing needs both `content_column` and `content`")
    if design.content is not None:
        total = sum(design.content.values())
        if not any(abs(total / whole - 1) <= 0.011 for whole in (1, 100)):
            raise ValueError(f"the shares in `content` sum to {total:g}; make that 1 or 100")
