"""Exposure parameters for a user's bank."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.simulator import Simulator
from itemcast.control.targets import ExposureTargets
from itemcast.exposure.bias_notes import bias_notes
from itemcast.exposure.blueprint_findings import blueprint_findings
from itemcast.exposure.bounds import least_possible
from itemcast.exposure.cut_findings import cut_findings
from itemcast.exposure.design_notes import design_notes
from itemcast.exposure.feasibility import not_held, ruled_out
from itemcast.exposure.results import Calibration
from itemcast.exposure.ties import with_tie_effect
from itemcast.exposure.verification import Check, fit_and_verify, usual_examinees, without_control
from itemcast.kfile.inputs import DesignSource, KSource, resolve, starting_k
from itemcast.kfile.write import with_test
from itemcast.progress import examinee_counter
from itemcast.tables import Source


def calibrate(
    bank: Source | Bank,
    design: DesignSource = None,
    *,
    conditional: bool = False,
    start: KSource | None = None,
    progress: bool = False,
    **settings: Any,
) -> Calibration:
    """Find Sympson–Hetter k that keep every item's true exposure within its cap.

    The cap is shown to hold, with 95% confidence over all items at once, on examinees who played
    no part in fitting k. Items with k < 0.9 average at least 97% of it, under the
    default margin. Under constraints it covers passages too, and exempts what every test holds.

    Args:
        bank: A file, a DataFrame or a `Bank`.
        design: A `Design`, a dict or a design file. Keywords override its settings.
        conditional: Hold the cap at every ability of `ability_range`, as well as in the population.
        start: A first guess at k, in any form that `simulate` takes. The bank may have changed
            since, and no setting is taken from it.
        progress: Count examinees on the terminal.

    Raises:
        CapError: The bank can't hold the cap. The error names one that it can.
        ItemcastError: The bank or a setting is not valid.
    """
    bank, design = resolve(bank, design, settings)
    guess = None if start is None else starting_k(start, bank)
    with examinee_counter("Calibrating", progress) as counter:
        simulator = Simulator(bank, design, counter)
        coverage = ExposureTargets.of(simulator.test, conditional)
        if coverage.units.lowest_cap(design.max_exposure) == 1:
            k, rates, verdict, checks = without_control(simulator, coverage)
        else:
            k, rates, verdict, checks = _verified(simulator, coverage, guess, counter.expect)
        verdict = with_tie_effect(verdict, simulator, coverage, k, rates)
        cuts = cut_findings(simulator, k, rates.population)

    tally, notes = rates.population, [*bank.notes, *design_notes(bank, design)]
    notes += bias_notes(design, tally)
    if (verdict.cap_used or 1) < coverage.least_cap_used:
        notes.append(f"k is stricter than it need be: it uses {verdict.cap_used:.1%} of the cap.")
    items = pd.DataFrame({"id": bank.ids, "k": k, **coverage.columns(k, rates)}).round(6)
    return Calibration(
        bank=bank,
        design=design,
        k=k,
        items=with_test(items, bank, design, conditional),
        tally=tally,
        verdict=verdict,
        notes=notes,
        conditional=conditional,
        blueprint=blueprint_findings(coverage, k, rates),
        cuts=cuts,
        examinees=counter.examinees,
        checks=checks,
    )


def _verified(
    simulator: Simulator,
    coverage: ExposureTargets,
    guess: FloatArray | None,
    expect: Callable[[int], None],
) -> Check:
    cap, bound = simulator.design.max_exposure, least_possible(simulator, coverage)
    if bound.cap >= cap:
        raise ruled_out(simulator, coverage, bound)
    expect(usual_examinees(coverage, cap))
    attempt = fit_and_verify(simulator, coverage, cap, guess)
    if attempt.check is None or not attempt.holds:
        raise not_held(simulator, coverage, attempt, bound)
    return attempt.check
