import numpy as np
import pandas as pd
import pytest
from made_up import three_parameter_bank

from itemcast import simulate

BANK = three_parameter_bank(40)
ABLE = np.linspace(1, 3, 21)


def run(**settings):
    return simulate(BANK, length=4, examinees=500, **settings)


@pytest.mark.parametrize(
    "settings, opening",
    [
        ({"estimator": "ml", "final_estimator": "eap"}, "The prior (mean 0, SD 1) is far"),
        ({"final_estimator": "wle"}, None),
        ({"estimator": "ml", "selection": "posterior-information"}, None),
        ({"final_estimator": "ml", "bounds": (-2, 2)}, "Over 5% of the examinees lie outside"),
        ({"estimator": "ml", "final_estimator": "eap", "bounds": (-2, 2), "prior_mean": 2}, None),
        ({"prior_means": ABLE + 0.1}, None),
        ({"prior_means": ABLE - 1}, "Examinees' own priors are far"),
        ({"prior_means": ABLE[::-1], "prior_sds": [0.3] * 21}, "Examinees' own priors are far"),
        ({"first_estimates": ABLE}, "The prior (mean 0, SD 1) is far"),
    ],
)
def test_only_what_biases_the_final_score_gets_a_note(settings, opening):
    notes = run(abilities=ABLE, **settings).notes
    assert [note[: len(opening or "")] for note in notes] == [opening] * bool(opening)


def test_notes_are_on_the_reporting_scale():
    design = {"estimator": "map", "population_mean": 70, "bounds": (30, 70)}
    result = run(reporting_scale=(50, 10), per_examinee=True, **design)
    bias = (result.per_examinee.estimate - result.per_examinee.true_theta).mean()
    prior, bounds = result.notes
    assert "prior (mean 50, SD 10) is far from the population (mean 70, SD 10)" in prior
    assert "bounds 30 to 70" in bounds
    assert all(f"is {bias:+.2f} on average" in note for note in result.notes)


def test_own_priors_are_judged_by_their_weights():
    people = pd.DataFrame({"theta": [0, 0], "prior_mean": [0, -4], "weight": [3, 1]})
    assert "averages +1.00 with SD 1.73" in run(abilities=people).notes[0]
