"""What `calibrate` and `simulate` return."""

from dataclasses import dataclass, field
from math import isfinite, nan
from typing import Any

import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank, columns_ignored, columns_read
from itemcast.blueprint.columns_used import columns_used
from itemcast.cat.tally import Tally
from itemcast.design.caps import cap_column_of
from itemcast.design.model import Design
from itemcast.exposure.blueprint_findings import BlueprintFindings
from itemcast.exposure.cut_findings import CutFindings
from itemcast.exposure.price_gain import PriceGain
from itemcast.exposure.sittings import Sitting, share_ever_seen
from itemcast.exposure.verdict import Overlap, Verdict

LENGTH_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """What a `Calibration` and a `Simulation` share. It is plain data, and can be pickled.

    Attributes:
        bank, design: What was run.
        k: The exposure parameters, in the bank's order.
        items: One row for each item, in the bank's order, with its k and rates.
        tally: Sums over examinees of the design's population who played no part in setting k.
        verdict: Whether the cap holds.
        sittings: The figures of each sitting. `k`, `tally` and `cuts` are those of the first.
        notes: Sentences on anything that may be unintended, such as a prior far from the examinees.
        conditional: Whether the verdict covers every ability of a range, as well as the population.
        blueprint: What the tests showed of the constraints and enemies, if there are any.
        cuts: The accuracy and consistency of decisions, if there are cut scores.
        price_gain: After calibrating priced selection, how it compares with `information`.
    """

    bank: Bank = field(repr=False)
    design: Design = field(repr=False)
    k: FloatArray = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    tally: Tally = field(repr=False)
    verdict: Verdict
    sittings: list[Sitting] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    conditional: bool = False
    blueprint: BlueprintFindings | None = None
    cuts: CutFindings | None = None
    price_gain: PriceGain | None = None

    @property
    def is_controlled(self) -> bool:
        """Whether k or prices hold any item back."""
        return bool((self.k < 1).any() or (self.bank.pricing and self.bank.pricing.prices.any()))

    @property
    def summary(self) -> dict[str, Any]:
        """The figures of summary.json, on the reporting scale. One that is undefined is None."""
        tally, verdict, design = self.tally, self.verdict, self.design
        points, shares = design.reporting.distance, {}
        if specific := verdict.own_caps:
            shares = {"max_share_of_cap": specific.share, "max_share_of_cap_upper": specific.upper}
        other_ties = verdict.ties.highest_under_other if verdict.ties else nan
        roles = dict.fromkeys(columns_used(self.bank, self.design), "attribute")
        if self.design.content_column:
            roles[self.design.content_column] = "content"
        if caps := cap_column_of(self.bank, self.design):
            roles[caps] = "cap"
        figures = {
            "examinees": tally.examinees,
            "bias": points(tally.bias),
            "rmse": points(tally.rmse),
            "reliability": tally.reliability,
            "mean_se": points(tally.mean_se),
            "rms_se": points(tally.rms_se),
            "interval_coverage": tally.interval_coverage,
            "max_exposure": tally.max_exposure,
            "overlap_rate": tally.overlap_rate,
            "unused_items": tally.unused_items,
            "mean_length": tally.mean_length,
            "length_sd": tally.length_sd,
            "length_percentiles": {str(p): tally.length_percentile(p) for p in LENGTH_PERCENTILES},
            "stopped_by": tally.stopped_by,
            "stop_z": design.stop_z,
            "reporting_scale": design.reporting._asdict(),
            "items": len(self.bank),
            "cap": verdict.cap,
            "cap_holds": verdict.holds,
            "max_exposure_upper": verdict.upper,
            **shares,
            **({} if verdict.overlap is None else _overlap_figures(verdict.overlap)),
            "sittings": [each.summary for each in self.sittings],
            "max_share_ever_seen": float(share_ever_seen(self.sittings).max()),
            "exempt": list(verdict.exempt),
            "population": verdict.population,
            "test": verdict.test,
            "unmodelled_columns": list(verdict.unmodelled),
            "verdict": str(verdict),
            "columns_read": columns_read(self.bank, roles),
            "columns_ignored": columns_ignored(self.bank, roles),
            "ties": self.design.ties,
            "max_exposure_other_ties": other_ties,
            "seed": self.design.seed,
            **(self.blueprint.summary if self.blueprint else {}),
            **(self.cuts.summary if self.cuts else {}),
            **(self.price_gain.summary if self.price_gain else {}),
        }
        return defined_only(figures)


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration(Result):
    """What `calibrate` returns: a `Result` whose cap holds. Its `items` are the k file.

    Attributes:
        examinees: How many were simulated in all, in fitting and in checking.
        checks: How many times k was fitted and checked.
    """

    examinees: int
    checks: int


def _overlap_figures(overlap: Overlap) -> dict[str, float]:
    return {
        "max_overlap": overlap.cap,
        "overlap_rate_upper": overlap.upper,
        "overlap_rate_at_one_ability": overlap.at_one_ability,
    }


def defined_only(figures: dict[str, Any]) -> dict[str, Any]:
    """Replace NaN, which JSON doesn't have, with None, in any list of such figures too."""

    def defined(value: Any) -> Any:
        if isinstance(value, list):
            return [defined_only(part) if isinstance(part, dict) else part for part in value]
        return None if isinstance(value, float) and not isfinite(value) else value

    return {name: defined(value) for name, value in figures.items()}
