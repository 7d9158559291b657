"""The one rule for overrides, which flags, design files and Python share."""

from collections.abc import Mapping
from typing import Any

from itemcast.design.fields import PRIOR_LISTS

Layer = Mapping[str, Any]
"""The settings that one source sets, and no others."""

WITH_ABILITIES = ("ability_weights", *PRIOR_LISTS)
"""The lists with one value for each of `abilities`, which their file may hold too."""
POPULATIONS = (("theta",), ("abilities", *WITH_ABILITIES), ("population_mean", "population_sd"))
"""The settings of each way to state who takes the test."""


def merge(*layers: Layer) -> dict[str, Any]:
    """The settings in force, where each layer overrides those before it.

    A setting is replaced whole, a list included. A population also replaces any of another kind,
    and new abilities take away the weights and starts of the old.
    """
    merged: dict[str, Any] = {}
    for layer in layers:
        for name in _other_populations(layer):
            merged.pop(name, None)
        for name in WITH_ABILITIES if "abilities" in layer else ():
            merged.pop(name, None)
        merged.update(layer)
    return merged


def _other_populations(layer: Layer) -> list[str]:
    for kind in POPULATIONS:
        if any(layer.get(name) is not None for name in kind):
            return [name for other in POPULATIONS if other != kind for name in other]
    return []
