"""The one rule for overrides, which flags, design files, k files and Python share."""

from collections.abc import Mapping
from typing import Any

from itemcast.design.fields import SETTINGS, WITH_ABILITIES
from itemcast.design.sources import id_parts

Layer = Mapping[str, Any]
"""The settings that one source sets, and no others."""

POPULATIONS = (("theta",), ("abilities", *WITH_ABILITIES), ("population_mean", "population_sd"))
"""The settings of each way to state who takes the test."""


def merge(*layers: Layer) -> dict[str, Any]:
    """Each layer overrides those before it.

    A setting is replaced whole, but exclusions add up. A population also replaces any of another
    kind, and new abilities take away the weights and priors of the old.
    """
    merged: dict[str, Any] = {}
    for layer in layers:
        for name in _other_populations(layer):
            merged.pop(name, None)
        for name in WITH_ABILITIES if "abilities" in layer else ():
            merged.pop(name, None)
        for name, value in layer.items():
            adds = name in merged and name in SETTINGS and SETTINGS[name].adds
            merged[name] = [*id_parts(merged[name]), *id_parts(value)] if adds else value
    return merged


def still_in_force(inherited: Layer, given: Layer) -> dict[str, Any]:
    """The inherited settings that the given ones neither override nor leave without effect."""
    merged = merge(inherited, given)
    replaced = {*given, *(("length", "min_length") if given.get("constraints") is not None else ())}
    return {n: value for n, value in merged.items() if n not in replaced and not is_idle(n, merged)}


def is_idle(name: str, values: Layer, asking: tuple[str, ...] = ()) -> bool:
    """Whether a setting has no effect among these values, which may be as they were typed."""
    if (needs := SETTINGS[name].needs) is None or name in asking:
        return False
    # A setting that is itself without effect counts as off.
    others = {
        other: None
        if is_idle(other, values, (*asking, name))
        else values.get(other, SETTINGS[other].default)
        for other in needs.choices
    }
    return not needs.is_met(others)


def _other_populations(layer: Layer) -> list[str]:
    for kind in POPULATIONS:
        if any(layer.get(name) is not None for name in kind):
            return [name for other in POPULATIONS if other != kind for name in other]
    return []
