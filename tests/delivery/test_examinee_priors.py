import warnings

import numpy as np
import pandas as pd
import pytest
import reference
from scripted import any_engine, finish

from itemcast import Design, ItemcastError, simulate


@pytest.mark.parametrize("estimator", ["eap", "map"])
@pytest.mark.parametrize("mean, sd", [(1.2, 0.4), (-3, 0.06), (9, 5)])
def test_any_prior_gives_the_plain_estimate(oracle_bank, estimator, mean, sd):
    session = any_engine(oracle_bank, estimator=estimator).start(prior_mean=mean, prior_sd=sd)
    assert session.estimate == (mean if estimator == "eap" else min(mean, 4))
    test = finish(session, [0, 1, 0, 0, 1, 1])
    answers = tuple(zip(map(oracle_bank.ids.index, test.id), test.response, strict=True))
    rules = reference.Rules(oracle_bank, Design(estimator=estimator, prior_mean=mean, prior_sd=sd))
    assert (session.estimate, session.se) == pytest.approx(rules.estimate(answers), abs=1e-3)


@pytest.mark.parametrize("start", [{"prior_sd": 0}, {"prior_mean": 500}, {"first_estimate": "1"}])
def test_a_bad_start_is_refused(oracle_bank, start):
    with pytest.raises(ItemcastError, match=next(iter(start))):
        any_engine(oracle_bank).start(**start)


def test_starts_that_k_was_not_made_for_are_warned_of(oracle_bank, oracle_k):
    def engine(**settings):
        made = simulate(oracle_bank, exposure=oracle_k.k_normal, examinees=1, **settings)
        return any_engine(oracle_bank, exposure=made.items.drop(columns="selection_rate"))

    with pytest.warns(UserWarning, match="not made for .*prior_mean"):
        engine().start(prior_mean=1)
    thetas = np.linspace(-2, 2, 500)
    with_starts = engine(abilities=pd.DataFrame({"theta": thetas, "prior_mean": thetas}))
    with pytest.warns(UserWarning, match="start alike"):
        with_starts.start()
    with pytest.warns(UserWarning, match="start alike"):
        with_starts.start(prior_mean=np.nan)
    with pytest.warns(UserWarning, match="from -2 to 2"):
        with_starts.start(prior_mean=3)
    some_blank = pd.DataFrame({"theta": thetas, "prior_mean": np.where(thetas > 1, np.nan, thetas)})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert with_starts.start(prior_mean=2.2).estimate == 2.2
        assert engine(abilities=some_blank).start(prior_mean=np.nan).estimate == 0
    verdict = simulate(oracle_bank, abilities=some_blank, examinees=1).verdict
    assert "(or at 0, for the 25% who have none)" in verdict.test
