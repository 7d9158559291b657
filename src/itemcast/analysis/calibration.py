"""Exposure calibration: setting k for a user's bank."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.cat.simulator import Simulator
from itemcast.control.protocol import control_for
from itemcast.control.targets import ExposureTargets
from itemcast.decoding import text_in
from itemcast.design.load import DesignSource
from itemcast.design.open_bank import load_test
from itemcast.exposure.blueprint_findings import blueprint_findings
from itemcast.exposure.cap_bound import cap_lower_bound
from itemcast.exposure.cut_findings import cut_findings
from itemcast.exposure.feasibility import not_held, refuse_forced, ruled_out
from itemcast.exposure.notes import notes_on
from itemcast.exposure.results import Calibration
from itemcast.exposure.ties import with_tie_effect
from itemcast.exposure.verification import (
    Check,
    check_without_control,
    fit_and_verify,
    usual_examinees,
)
from itemcast.kfile.restore import KSource, starting_k
from itemcast.kfile.write import k_file_table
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
        **settings: Any setting of a `Design`, and those of `read_bank`, such as `scale`.

    Returns:
        The k, the verdict and the test's figures. Save its `items` with `write_table` as a k file.

    Raises:
        CapError: The bank can't hold the cap. The error names one that it can.
        ItemcastError: The bank or a setting is not valid.

    Examples:
        >>> result = itemcast.calibrate("examples/bank.csv", scale=1.7, max_exposure=0.25)
        >>> result.verdict.holds, len(result.k)
        (True, 360)

    References:
        Sympson, J. B., & Hetter, R. D. (1985). Controlling item-exposure rates in computerized
        adaptive testing. Proceedings of the 27th Annual Meeting of the Military Testing
        Association, 973–977.
    """
    bank, design = load_test(bank, design, settings)
    with text_in(design.encoding):
        guess = None if start is None else starting_k(start, bank)
    with examinee_counter("Calibrating", progress) as counter:
        simulator = Simulator(bank, design, counter)
        targets = ExposureTargets.of(simulator.test, conditional)
        check = _verified(simulator, targets, guess, counter.expect)
        # The control may have changed the test, and the result is about the one that was checked.
        simulator, k, rates, verdict, checks = check
        bank, design = simulator.bank, simulator.design
        verdict = with_tie_effect(verdict, simulator, targets, k, rates)
        cuts = cut_findings(simulator, k, rates.population)

    notes = [*bank.notes, *notes_on(bank, design, rates.population)]
    if (verdict.cap_used or 1) < targets.least_cap_used:
        notes.append(f"k is stricter than it need be: it uses {verdict.cap_used:.1%} of the cap.")
    items = pd.DataFrame({"id": bank.ids, "k": k, **targets.columns(k, rates)}).round(6)
    return Calibration(
        bank=bank,
        design=design,
        k=k,
        items=k_file_table(items, bank, design, conditional, verdict.holds),
        tally=rates.population,
        verdict=verdict,
        notes=notes,
        conditional=conditional,
        blueprint=blueprint_findings(targets, k, rates),
        cuts=cuts,
        examinees=counter.examinees,
        checks=checks,
    )


def _verified(
    simulator: Simulator,
    targets: ExposureTargets,
    guess: FloatArray | None,
    expect: Callable[[int], None],
) -> Check:
    control, cap = control_for(simulator.design), simulator.design.max_exposure
    if targets.pool.lowest_cap(cap) == 1:
        return check_without_control(simulator, targets)
    refuse_forced(simulator, targets.pool)
    bound = cap_lower_bound(simulator, targets)
    if bound.cap >= cap:
        raise ruled_out(control, simulator, targets, bound)
    expect(usual_examinees(targets, cap))
    attempt = fit_and_verify(control, simulator, targets, cap, guess)
    if attempt.check is None or not attempt.holds:
        raise not_held(control, simulator, targets, attempt, bound)
    return attempt.check
