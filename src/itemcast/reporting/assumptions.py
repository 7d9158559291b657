"""What an audit opens with: the design, and what its figures take for granted."""

from itemcast.bank.describe import describe_items
from itemcast.design.describe import (
    describe_cuts,
    describe_estimate,
    describe_length,
    describe_selection,
)
from itemcast.exposure.results import Calibration, Result
from itemcast.messages import counted


def design_facts(result: Result) -> dict[str, str]:
    design, scale = result.design, result.design.reporting
    ties = "at random" if design.ties == "random" else "in bank order"
    facts = {
        "Items": describe_items(result.bank),
        "Examinees": str(design.population).removeprefix("examinees "),
        "Length": describe_length(design),
        "Next item": f"{describe_selection(design)}, with ties broken {ties}",
        "Content": _content(result),
        "Estimate": describe_estimate(design),
        "Decisions": describe_cuts(design) if design.cut else "",
        "Exposure": _control(result),
        "Scores": "" if scale.is_theta else f"{scale.mean:g} + {scale.sd:g} θ; items stay on θ",
    }
    return {name: fact for name, fact in facts.items() if fact}


def assumptions(result: Result) -> list[str]:
    design, blueprint = result.design, result.blueprint
    found = [
        "Every figure comes from simulated examinees, of the population above. None is from a "
        "live test.",
        "Answers follow the items' model, with one ability and exact parameters. Errors in the "
        "parameters, drift, time limits and prior knowledge of items are not modelled, so live "
        "precision is likely to be lower.",
        "The live test selects, estimates and stops as stated"
        + (", and applies the same k." if (result.k < 1).any() else "."),
    ]
    if blueprint and blueprint.enforced:
        within = "" if blueprint.passages.empty else ", even within a passage"
        found.append(f"Answers are independent at a given ability{within}.")
    else:
        found.append("Items are independent: enemy items and passage sets are not modelled.")
    if design.has_examinee_priors:
        found.append("Examinees' own starts relate to their abilities as in the list given.")
    if design.cut:
        found.append(
            "A decision is right if the true ability is on the same side of the cut. In a second "
            "sitting, ability is unchanged and no item is remembered."
        )
    return found


def _content(result: Result) -> str:
    design, parts = result.design, []
    if design.content is not None:
        parts.append(f"{counted(len(design.content), 'area')}, balanced by {design.content_column}")
    if design.constraints is not None:
        rows = sum(row.onoff == "ON" for row in design.constraints)
        parts.append(f"a shadow test under {counted(rows, 'constraint')}")
    if design.enemies:
        parts.append("enemies kept apart")
    return "; ".join(parts)


def _control(result: Result) -> str:
    design = result.design
    cap = f"a cap of {design.max_exposure:g}"
    if design.cap_column is not None:
        cap = f"the caps in column {design.cap_column}"
    cap += " at every ability" * result.conditional
    if not (result.k < 1).any():
        return f"no control, judged against {cap}" if design.has_cap else "no control and no cap"
    if isinstance(result, Calibration):
        return f"Sympson–Hetter control, with k calibrated for {cap}"
    judged = f"judged against {cap}" if design.has_cap else "with no cap"
    return f"Sympson–Hetter control under the k given, {judged}"
