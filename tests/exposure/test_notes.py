import re

import numpy as np
import pandas as pd
import pytest
from made_up import three_parameter_bank

from itemcast import simulate
from itemcast.messages import settings_in

BANK = three_parameter_bank(40)
ABLE = np.linspace(1, 3, 21)


def run(**settings):
    return simulate(BANK, length=4, examinees=500, **settings)


@pytest.mark.parametrize(
    "settings, named",
    [
        ({"estimator": "ml", "final_estimator": "eap"}, [["prior_mean", "prior_sd"]]),
        ({"final_estimator": "wle"}, []),
        ({"estimator": "ml", "selection": "posterior-information"}, []),
        ({"final_estimator": "ml", "bounds": (-2, 2)}, [["bounds"]]),
        ({"estimator": "ml", "final_estimator": "eap", "bounds": (-2, 2), "prior_mean": 2}, []),
        ({"prior_means": ABLE + 0.1}, []),
        ({"prior_means": ABLE - 1}, [[]]),
        ({"prior_means": ABLE[::-1], "prior_sds": [0.3] * 21}, [[]]),
        ({"first_estimates": ABLE}, [["prior_mean", "prior_sd"]]),
    ],
)
def test_only_what_biases_the_final_score_gets_a_note(settings, named):
    """`named` has each note's settings. No setting changes examinee-specific priors."""
    notes = run(abilities=ABLE, **settings).notes
    assert [list(dict(settings_in(note))) for note in notes] == named


def test_notes_are_on_the_reporting_scale():
    design = {"estimator": "map", "population_mean": 70, "bounds": (30, 70)}
    result = run(reporting_scale=(50, 10), per_examinee=True, **design)
    bias = (result.per_examinee.estimate - result.per_examinee.true_theta).mean()
    prior, bounds = result.notes
    assert re.search("mean 50, SD 10.*mean 70, SD 10", prior)
    assert "30 to 70" in bounds
    assert all(f"{bias:+.2f}" in note for note in result.notes)


def test_examinee_specific_priors_are_judged_by_their_weights():
    people = pd.DataFrame({"theta": [0, 0], "prior_mean": [0, -4], "weight": [3, 1]})
    assert "+1.00 with SD 1.73" in run(abilities=people).notes[0]
