"""A design in words, as verdicts and audits state it."""

from itemcast.design.fields import WITH_BOUNDS, WITH_PRIOR
from itemcast.design.model import Design

_OWN = "each examinee's own"


def describe_test(design: Design, rasch: bool) -> str:
    length = describe_length(design).replace(" item", " Rasch item" if rasch else " item")
    parts = [length, f"each {describe_selection(design)}"]
    if design.constraints is not None:
        rows = sum(row.onoff == "ON" for row in design.constraints)
        parts[1] += f" in a shadow test under {rows} constraint{'s' * (rows != 1)}"
    if design.enemies:
        parts.append("with enemies kept apart")
    if design.content is not None:
        parts.append(f"balanced by {design.content_column}")
    clauses = [", ".join(parts), describe_estimate(design)]
    if design.cut is not None:
        clauses.append(describe_cuts(design))
    if not (scale := design.reporting).is_theta:
        clauses.append(f"scores are {scale.mean:g} + {scale.sd:g} θ")
    return "; ".join(clauses)


def describe_length(design: Design) -> str:
    if not design.stops_early:
        return f"{design.length} item{'' if design.length == 1 else 's'}"
    rules = []
    if design.stop_se is not None:
        rules.append(f"at SE {design.reporting.distance(design.stop_se):g}")
    if design.stop_confidence is not None:
        rules.append(
            f"once the estimate ± z · SE holds no cut ({100 * design.stop_confidence:g}%, "
            f"z = {design.stop_z:.2f})"
        )
    return f"{design.min_length} to {design.length} items, ending {' or '.join(rules)}"


def describe_cuts(design: Design) -> str:
    *others, last = (_score(design, cut) for cut in design.cut or ())
    return f"cuts at {', '.join(others)} and {last}" if others else f"a cut at {last}"


def describe_selection(design: Design) -> str:
    best = "the one with the most information"
    group = f"a random one of the {design.group_size} with the most information"
    pace = "" if design.acceleration == 1 else f", acceleration {design.acceleration:g}"
    return {
        "information": best,
        "nearest-b": "the one whose b is nearest the estimate (nearest-b)",
        "randomesque": f"{group} (randomesque)",
        "mcbride-martin": f"{group}, then of one fewer at each position (McBride–Martin)",
        "progressive": f"the best by chance at first, then by information (progressive{pace})",
        "a-stratified": "the one whose b is nearest the estimate, from "
        f"{design.strata} strata of rising a (a-stratified)",
        "posterior-information": f"{best} over the posterior",
        "cut": f"{best} at the {'nearest ' * (len(design.cut or ()) > 1)}cut",
    }[design.selection]


def describe_estimate(design: Design) -> str:
    scale, own = design.reporting, design.population.prior_summaries
    mean, sd = (
        f"mean {_score(design, design.prior_mean)}",
        f"SD {scale.distance(design.prior_sd):g}",
    )
    prior = (
        f" under a prior with {_OWN + ' mean' if 'prior_mean' in own else mean} "
        f"and {_OWN + ' SD' if 'prior_sd' in own else sd}"
    )
    bounds = f" within {' to '.join(_score(design, end) for end in design.bounds)}"

    def terms(estimator: str) -> str:
        return prior * (estimator in WITH_PRIOR) + bounds * (estimator in WITH_BOUNDS)

    start = _score(design, design.first_estimate)
    if blanks := [own[part].blank for part in ("first_estimate", "prior_mean") if part in own]:
        without = f" (or at {start}, for the {100 * min(blanks):.3g}% who have none)"
        start = f"{_OWN} first estimate{without * (min(blanks) > 0)}"
    text = f"{design.estimator.upper()} estimates{terms(design.estimator)}, starting at {start}"
    if design.max_step:
        text += f" and moving by at most {scale.distance(design.max_step):g}"
    if (final := design.scoring_estimator) != design.estimator:
        text += f", then a final {final.upper()} score{terms(final)}"
    if design.uses_prior and prior not in text:
        text += f", and the posterior{prior}"
    return text


def _score(design: Design, theta: float) -> str:
    return f"{design.reporting.score(theta):zg}".replace("-", "−")
