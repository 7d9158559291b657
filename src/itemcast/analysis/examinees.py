"""Simulated examinees, one row each."""

import numpy as np
import pandas as pd

from itemcast.arrays import FloatArray
from itemcast.cat.cohort import Cohort
from itemcast.cat.decisions import levels
from itemcast.cat.outcomes import ENDINGS
from itemcast.cat.simulator import Simulator
from itemcast.population.priors import prior_columns


def examinee_table(simulator: Simulator, k: FloatArray, cohort: Cohort) -> pd.DataFrame:
    """On the reporting scale. With cuts, each examinee sits the test a second time."""
    scale, cuts = simulator.design.reporting, simulator.design.cut
    first = simulator.outcomes(k, cohort)
    columns = {
        "examinee": np.arange(cohort.examinees) + 1,
        "true_theta": scale.score(first.abilities),
        "estimate": scale.score(first.estimates),
        "se": scale.distance(first.standard_errors),
        "length": first.lengths,
        "stopped_by": np.array(ENDINGS, object)[first.endings],
        **prior_columns(simulator.starts(cohort), scale),
    }
    if cuts:
        second = simulator.outcomes(k, cohort._replace(retake=True))
        columns |= {
            "true_level": levels(first.abilities, cuts),
            "level": levels(first.estimates, cuts),
            "second_estimate": scale.score(second.estimates),
            "second_level": levels(second.estimates, cuts),
        }
    return pd.DataFrame(columns)
