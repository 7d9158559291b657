"""The schema of a study's config.yaml."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from itemcast.bank.generate import PoolRecipe
from itemcast.design.fields import Ability, Length, Scale, Spread
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.formula.methods import Method
from itemcast.limits import MAX_ITEMS, MIN_CAP
from itemcast.messages import did_you_mean
from itemcast.text.settings import TextStage
from itemcast.validation import validating

NamedPool = Literal["training", "test1", "test2"]
Count = Annotated[int, Field(ge=1, le=10_000)]
Examinees = Annotated[int, Field(ge=100, le=100_000_000)]

SET_BY_THE_STUDY = {
    *("theta", "abilities", "population_mean", "population_sd", "seed", "threads"),
    *("exclude", "pool", "exempt", "attributes", "content", "content_column"),
    *("columns", "model", "offsets", "skip_unusable", "encoding", "ability_weights"),
    *("first_estimates", "prior_means", "prior_sds", "reporting_scale", "cap_column"),
    *("sittings", "retake", "growth"),
}
# PySR's keywords that tune a search and leave it repeatable, which a time limit would not.
PYSR_OPTIONS = (
    *("populations", "population_size", "ncyclesperiteration", "max_evals", "maxdepth"),
    *("warmup_maxsize_by", "constraints", "nested_constraints", "full_objective", "parsimony"),
    *("complexity_of_operators", "complexity_of_constants", "complexity_of_variables"),
    *("use_frequency", "use_frequency_in_tournament", "adaptive_parsimony_scaling", "alpha"),
    *("annealing", "early_stop_condition", "fraction_replaced", "fraction_replaced_hof", "topn"),
    *("weight_add_node", "weight_insert_node", "weight_delete_node", "weight_do_nothing"),
    *("weight_mutate_constant", "weight_mutate_operator", "weight_randomize", "weight_simplify"),
    *("weight_optimize", "crossover_probability", "skip_mutation_failures", "migration"),
    *("hof_migration", "should_simplify", "should_optimize_constants", "optimizer_algorithm"),
    *("optimizer_nrestarts", "optimize_probability", "optimizer_iterations", "batching"),
    *("perturbation_factor", "tournament_selection_n", "tournament_selection_p", "batch_size"),
    *("turbo", "precision", "print_precision"),
)
TEXT_OPTIONS = {"full_objective", "early_stop_condition", "optimizer_algorithm"}


def _check_distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values or len(set(values)) < len(values):
        raise ValueError("list at least one, and none twice")
    return values


def _check_ordered(ends: tuple[Any, Any]) -> tuple[Any, Any]:
    if ends[0] > ends[1]:
        raise ValueError("give the low end first")
    return ends


Distinct = AfterValidator(_check_distinct)
Ordered = AfterValidator(_check_ordered)
Items = Annotated[int, Field(ge=2, le=MAX_ITEMS)]
Cap = Annotated[float, Field(ge=MIN_CAP, le=1)]
BindingCap = Annotated[Cap, Field(lt=1)]
Overlap = Annotated[float, Field(gt=0, lt=1)]
PopulationSd = Literal[0] | Spread
"""0 is examinees of one ability."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class PoolCounts(Section):
    learn: Count
    validation: Count
    fresh: Count


class LearningRange(Section):
    items: Annotated[tuple[Items, Items], Ordered]
    length: Annotated[tuple[Length, Length], Ordered]
    max_exposure: Annotated[tuple[BindingCap, BindingCap], Ordered]
    population_mean: Annotated[tuple[Ability, Ability], Ordered]
    population_sd: Annotated[tuple[PopulationSd, PopulationSd], Ordered]
    rasch: bool


class CalibrationSettings(Section):
    examinees: Examinees
    patience: Count
    max_rounds: Count
    precise_examinees: Examinees


class SearchSettings(Section):
    searches: Count
    iterations: Annotated[int, Field(ge=1)]
    max_size: Annotated[int, Field(ge=7, le=100)]
    binary_operators: Annotated[tuple[Literal["+", "-", "*", "/", "min", "max"], ...], Distinct]
    unary_operators: tuple[Literal["exp", "log", "sqrt", "square", "abs", "neg"], ...]
    loss: str | None = None
    options: dict[str, Any] = {}

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        for name in sorted(options.keys() - PYSR_OPTIONS):
            raise ValueError(
                f"{name} is not an option that a study takes{did_you_mean(name, PYSR_OPTIONS)}"
            )
        for name, value in options.items():
            if isinstance(value, str) and name not in TEXT_OPTIONS:
                raise ValueError(f"{name} is {value!r}, but can't be text")
        return {name: value for name, value in options.items() if value is not None}


class RealPool(Section):
    file: Path
    scale: Scale | None = None


class ReportSettings(Section):
    """The comparisons that the report adds to Table 1."""

    examinees: Examinees = 100_000
    """Examinees who take the test under each kind of exposure control."""
    other_items: tuple[Items, ...] = (150, 720, 3600)
    """Other pool sizes to try the formulas on, as with the next two, one change at a time."""
    other_lengths: tuple[Length, ...] = (5, 10, 45)
    other_caps: tuple[Cap, ...] = (0.08, 0.1, 0.5)
    other_populations: tuple[tuple[Ability, PopulationSd], ...] = (
        *((-3.5, 0), (0.5, 0), (1, 0.5), (-2, 0.7), (0.5, 1), (-1, 1.5), (0, 2.5)),
    )
    """Each is a mean and an SD."""
    real_pools: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")], RealPool] = {}
    """Banks to try the formulas on, by name."""


class ControlSettings(Section):
    """The controls of Table 2."""

    pools: Annotated[tuple[str, ...], Distinct]
    examinees: Examinees
    tighter_caps: tuple[BindingCap, ...]
    accelerations: tuple[Annotated[float, Field(ge=0, le=10)], ...]
    strata: tuple[Annotated[int, Field(ge=2, le=20)], ...]
    overlaps: tuple[Overlap, ...]
    compared_at: tuple[Overlap, ...]


class StudyConfig(Section):
    """Every key is described in config.yaml, which also holds the defaults."""

    seed: Annotated[int, Field(ge=0)]
    methods: Annotated[tuple[Method, ...], Distinct]
    abilities: Annotated[tuple[Ability, ...], Distinct]
    design: Design
    generator: PoolRecipe
    pools: dict[NamedPool, RealPool | None]
    pool_counts: PoolCounts
    learning_range: LearningRange | None
    calibration: CalibrationSettings
    search: dict[Method, SearchSettings]
    controls: ControlSettings
    report: ReportSettings
    text: TextStage | None

    @classmethod
    def check(cls, config: Mapping[str, Any]) -> Self:
        """The validated config, or an error that names the first wrong key."""
        try:
            with validating(cls):
                return cls.model_validate(config)
        except ItemcastError as error:
            raise ItemcastError(with_config_keys(str(error))) from None

    @field_validator("methods", "abilities", mode="before")
    @classmethod
    def _accept_one_value(cls, values: object) -> object:
        return [values] if isinstance(values, str | int | float) else values

    @field_validator("design", mode="before")
    @classmethod
    def _build_design(cls, settings: object) -> Design:
        if not isinstance(settings, Mapping):
            raise ValueError("it should hold settings such as length: 20")
        for name in sorted(settings.keys() & SET_BY_THE_STUDY):
            raise ValueError(f"{name} can't be set in a study")
        try:
            design = Design(**{str(name): value for name, value in settings.items()})
        except ItemcastError as error:
            raise ValueError(str(error)) from None
        if design.scale is None:
            raise ValueError("scale is required: 1.7 or 1")
        if design.is_priced:
            raise ValueError("a formula can't predict prices, so only Table 2 has priced selection")
        if design.max_exposure == 1:
            raise ValueError("max_exposure must be below 1, or every k is 1")
        return design

    @model_validator(mode="after")
    def _check_pool_size(self) -> Self:
        check_pool_size(self.generator.items, self.design, "generator.items")
        return self

    @model_validator(mode="after")
    def _check_control_pools(self) -> Self:
        known = [*get_args(NamedPool), *(f"real_{name}" for name in self.report.real_pools)]
        for name in sorted(set(self.controls.pools) - set(known)):
            raise ItemcastError(f"controls.pools: {name} is not one of {', '.join(known)}")
        return self


def with_config_keys(message: str) -> str:
    """The message with its settings as a config writes them, since a study has no flags for them.

    >>> with_config_keys("Give `scale=1.7`, or lower `length`.")
    'Give scale: 1.7, or lower length.'
    """
    return re.sub(
        r"`([a-z]\w*(?:=[^`\n]+)?)`", lambda match: match[1].replace("=", ": ", 1), message
    )


def check_pool_size(items: int, design: Design, key: str) -> None:
    """Exposure rates sum to the length, so a cap needs at least length / cap items."""
    if items * design.max_exposure < design.length:
        raise ItemcastError(
            f"{key}: {items} items can't fill tests of design.length {design.length} "
            f"under design.max_exposure {design.max_exposure:g}"
        )
