"""What a study's config implies: its pools and populations, and each job's settings."""

import math
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from itemcast.errors import ItemcastError
from itemcast.formula.methods import Method
from itemcast.limits import MIN_SD
from itemcast.study.config import NamedPool, StudyConfig, check_pool_size, with_config_keys
from itemcast.study.naming import ALL, NORMAL, derive_seed, population_name

NAMED_POOLS: tuple[NamedPool, ...] = get_args(NamedPool)
RASCH = {"log_a_sd": 0.0, "c_mean": 0.0, "c_sd": 0.0}
LEAST_LEARNING_CAPACITY = 1.5
"""A pool whose items × cap / length is below this teaches little about an item's rivals."""
DRAWN_POPULATIONS = 6
LEAST_TRIAL_CAPACITY = 1.25
"""A trial whose items × cap / length is below this has too few items to hold its cap."""
ROUNDED_TO = 0.1


class Study(StudyConfig):
    @property
    def thetas(self) -> list[str]:
        """The abilities as they appear in file names: -3, 0, 0.5."""
        return [np.format_float_positional(ability + 0.0, trim="-") for ability in self.abilities]

    @property
    def populations(self) -> list[str]:
        """The examinees on whom `relative` is scored: those of each ability, and N(0,1)."""
        return [*self.thetas, NORMAL]

    def fitted_for(self, method: Method) -> list[str]:
        """The values of θ for which a method has a formula of its own."""
        return [ALL] if method == "relative" else self.thetas

    def pool_populations(self, pool: str) -> list[str]:
        """The examinees for whom a pool is calibrated precisely.

        A varied pool draws its own, of which every second has the lowest SD. Number 2 starts with
        the four corners of the range.
        """
        number, ranges = self._varied_number(pool), self.learning_range
        if not number or not ranges:
            return self.populations
        draw = random.Random(self.seed_for("populations", pool)).uniform
        means, sds = ranges.population_mean, ranges.population_sd
        moments = [(mean, sd) for mean in means for sd in sds] if number == 2 else []
        for place in range(len(moments), DRAWN_POPULATIONS):
            sd = sds[0] if place % 2 else round(draw(*sds), 2)
            moments.append((round(draw(*means), 2), sd if sd >= MIN_SD else 0))
        return list(dict.fromkeys(population_name(*each) for each in moments))

    @property
    def rough_examinees(self) -> int:
        """For learning and for trials, in which a little noise in k is harmless."""
        return self.calibration.precise_examinees // 3

    def precise_examinees(self, pool: str) -> int:
        learning = pool.startswith(("learn", "validation"))
        return self.rough_examinees if learning else self.calibration.precise_examinees

    def family(self, name: str) -> list[str]:
        """The generated pools called learn, validation or fresh."""
        return [f"{name}{number}" for number in range(1, getattr(self.pool_counts, name) + 1)]

    def seed_for(self, *names: object) -> int:
        return derive_seed(self.seed, *names)

    def pool_recipe(self, pool: str) -> dict[str, Any]:
        items, _, _ = self._shape(pool)
        number = self._varied_number(pool)
        rasch = number and number % 6 == 0 and self.learning_range and self.learning_range.rasch
        return {**self.generator.model_dump(), "items": items, **(RASCH if rasch else {})}

    def pool_design(self, pool: str) -> dict[str, Any]:
        """The settings of the test that is given from this pool."""
        _, length, cap = self._shape(pool)
        settings = self.design.model_dump(mode="json", exclude_defaults=True)
        if "min_length" in settings:
            settings["min_length"] = min(self.design.min_length, length)
        return {**settings, "length": length, "max_exposure": cap}

    def search_settings(self, method: Method) -> dict[str, Any]:
        search = self.search[method]
        loss = search.loss and search.loss.replace("{cap}", repr(self.design.max_exposure))
        settings = search.model_dump(mode="json", exclude={"searches"})
        return {**settings, "loss": loss, "reciprocal": method == "relative"}

    def check_pool_files(self) -> None:
        """Read every bank that the config names, so that a bad one stops the study at once."""
        sources = {f"pools.{name}": source for name, source in self.pools.items() if source}
        for name, source in self.report.real_pools.items():
            sources[f"report.real_pools.{name}"] = source
        if not sources:
            return
        # This imports pandas, which most runs can plan without.
        from itemcast.study.jobs.pool import read_pool_file

        for key, source in sources.items():
            if source.file.resolve().is_relative_to(Path("results").resolve()):
                raise ItemcastError(
                    f"{key}: move {source.file} out of results/, which is rewritten"
                )
            try:
                bank = read_pool_file(source.file, source.scale)
            except ItemcastError as error:
                raise ItemcastError(f"{key}: {with_config_keys(str(error))}") from None
            check_pool_size(len(bank), self.design, key)

    def _varied_number(self, pool: str) -> int | None:
        """Even-numbered learn and validation pools vary, so that the formula carries further."""
        varied = re.fullmatch(r"(?:learn|validation)(\d*[02468])", pool)
        return int(varied[1]) if varied else None

    def _shape(self, pool: str) -> tuple[int, int, float]:
        """A pool's size, test length and cap.

        Numbers 2, 4 and 8 sit at corners of the learning range, and other varied pools are
        log-uniform in it.
        """
        number = self._varied_number(pool)
        if not number or self.learning_range is None:
            return self.generator.items, self.design.length, self.design.max_exposure
        draw = random.Random(self.seed_for("shape", pool)).random
        corners = {2: (1.0, 1.0, 0.0), 4: (0.0, 0.0, 1.0), 8: (0.0, 1.0, 0.0)}
        at_items, at_length, at_cap = corners.get(number, (draw(), draw(), draw()))
        items = round(_between(*self.learning_range.items, at_items))
        length = round(_between(*self.learning_range.length, at_length))
        cap = round(_between(*self.learning_range.max_exposure, at_cap), 4)
        return max(items, math.ceil(LEAST_LEARNING_CAPACITY * length / cap)), length, cap


def _between(low: float, high: float, share: float) -> float:
    return float(low * (high / low) ** share)


@dataclass(frozen=True)
class Trial:
    """A pool and a design on which the study looks for the limits of its formulas."""

    design: dict[str, Any]
    origin: dict[str, Any]
    """A generated pool's recipe, or the scale of the pool in `file`."""
    populations: list[str]
    file: Path | None = None
    b_step: float | None = None
    """b is rounded to this, so that items tie."""


def plan_trials(study: Study) -> dict[str, Trial]:
    """By name: `study`, a change to it such as `length_10`, or a bank such as `real_mine`."""
    design, recipe = study.pool_design("training"), study.pool_recipe("training")
    usual, report = Trial(design, recipe, study.populations), study.report
    changed = {}
    for items in report.other_items:
        changed[f"items_{items}"] = replace(usual, origin={**recipe, "items": items})
    for length in report.other_lengths:
        if length >= study.design.min_length:
            changed[f"length_{length}"] = replace(usual, design={**design, "length": length})
    for cap in report.other_caps:
        changed[f"cap_{cap:g}"] = replace(usual, design={**design, "max_exposure": cap})
    if others := [population_name(*moments) for moments in report.other_populations]:
        changed["populations"] = replace(usual, populations=list(dict.fromkeys(others)))

    if study.learning_range:
        largest = replace(
            usual, design=study.pool_design("learn2"), origin=study.pool_recipe("learn2")
        )
        changed["largest"] = largest
        if study.learning_range.rasch:
            rasch = {**RASCH, "log_a_mean": -math.log(design["scale"])}
            changed["rasch"] = replace(usual, origin={**recipe, **rasch})
            changed["rasch_rounded"] = replace(changed["rasch"], b_step=ROUNDED_TO)
            changed["rasch_largest"] = replace(largest, origin={**largest.origin, **rasch})

    trials = {"study": usual} | {name: trial for name, trial in changed.items() if _fits(trial)}
    for name, source in report.real_pools.items():
        trials[f"real_{name}"] = replace(usual, origin={"scale": source.scale}, file=source.file)
    return trials


def _fits(trial: Trial) -> bool:
    capacity = trial.origin["items"] * trial.design["max_exposure"]
    return bool(capacity >= LEAST_TRIAL_CAPACITY * trial.design["length"])
