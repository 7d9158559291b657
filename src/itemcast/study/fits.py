"""Precise calibration, and any calibration as the table that a study stores."""

from dataclasses import replace

import numpy as np
import pandas as pd

from itemcast.bank.model import Bank
from itemcast.cat.simulator import Simulator
from itemcast.control.fit import Fit
from itemcast.control.sympson_hetter import Schedule, fit_k
from itemcast.design.model import Design

TIED_PATIENCE = 60


def fit_precisely(bank: Bank, design: Design, examinees: int) -> Fit:
    simulator, schedule = Simulator(bank, design), Schedule(refine_examinees=examinees)
    # Identical items take over each other's rejections, so k drifts after exposure has settled.
    if np.bincount(simulator.test.identical).max() > 2:
        schedule = replace(schedule, patience=TIED_PATIENCE)
    # From k at the cap, the iteration settles in fewer rounds than from 1.
    return fit_k(simulator, schedule, start=design.max_exposure)


def fit_table(bank: Bank, fit: Fit) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "id": bank.ids,
            "k": fit.k,
            "selection_rate": fit.selection_rate,
            "exposure_rate": fit.exposure_rate,
        }
    )
