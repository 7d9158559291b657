"""The exposure controls that Table 2 compares, each named by its method and its setting."""

from typing import Any

from itemcast.study.config import StudyConfig

NONE, KNOWN, AT_CAP = "none", "known-ability", "cap"
"""Two methods that are not selection rules, and the setting that changes nothing else."""
SYMPSON_HETTER = ("information", "posterior-information")


def control_test(study: StudyConfig) -> dict[str, Any]:
    """The test has a fixed length and EAP under N(0,1), so its posterior variance is its error."""
    return study.design.model_dump(include={"scale", "length", "max_exposure", "margin"})


def plan_controls(study: StudyConfig) -> dict[tuple[str, str], dict[str, Any]]:
    """Each control's design, by method and setting, such as ("progressive", "acceleration_1")."""
    test, asked = control_test(study), study.controls
    caps = [cap for cap in asked.tighter_caps if cap < test["max_exposure"]]
    varied: dict[str, tuple[str, Any]] = {
        **dict.fromkeys(SYMPSON_HETTER, ("max_exposure", caps)),
        "progressive": ("acceleration", asked.accelerations),
        "proportional": ("acceleration", asked.accelerations),
        "a-stratified": ("strata", [count for count in asked.strata if count <= test["length"]]),
        "priced": ("max_overlap", asked.overlaps),
    }
    designs = {(NONE, NONE): {**test, "max_exposure": 1}}
    for method, (name, values) in varied.items():
        at_cap = {**test, "selection": method}
        if method in (*SYMPSON_HETTER, "priced"):
            designs[method, AT_CAP] = at_cap
        for value in values:
            designs[method, f"{name}_{value:g}"] = {**at_cap, name: value}
    return designs
