import numpy as np
import pytest
from made_up import logistic_bank, three_parameter_bank
from reference_logs import reference_log

import itemcast


@pytest.fixture(autouse=True)
def fewer_simulated(monkeypatch):
    monkeypatch.setattr("itemcast.monitoring.exposure.FEWEST_SIMULATED", 20_000)


@pytest.fixture(scope="session")
def made():
    """A calibrated test of 6 from 60 3PL items."""
    bank = three_parameter_bank(60, area="xyz" * 20)
    return itemcast.calibrate(bank, length=6, max_exposure=0.3, margin=0.05)


@pytest.fixture(scope="session")
def tied():
    """The same from Rasch items, in sets of three identical ones."""
    bank = logistic_bank(1, np.tile(np.linspace(-2.4, 2.4, 17), 3), scale=1.0)
    return itemcast.calibrate(bank, length=6, max_exposure=0.2, margin=0.05)


@pytest.fixture(scope="session")
def sound_log(made):
    return reference_log(made.bank, made.design, made.k, 300)
