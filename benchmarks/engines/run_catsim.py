"""catsim, which has neither EAP nor Sympson–Hetter."""

import numpy as np
from catsim.estimation import NumericalSearchEstimator
from catsim.initialization import FixedPointInitializer
from catsim.selection import MaxInfoSelector
from catsim.simulation import Simulator
from catsim.stopping import TestLengthStopper
from timing import LENGTH, SCALE, items, root_mean_square, time_repeats

parameters = np.column_stack([SCALE * items["a"], items["b"], items["c"]])


def simulate(thetas):
    simulator = Simulator(parameters, thetas, seed=1)
    simulator.simulate(
        FixedPointInitializer(0),
        MaxInfoSelector(),
        NumericalSearchEstimator(),
        TestLengthStopper(max_items=LENGTH),
    )
    return simulator


def summarize(simulator, thetas):
    lengths = [len(test) for test in simulator.administered_items]
    return np.mean(lengths), root_mean_square(np.array(simulator.latest_estimations) - thetas)


time_repeats(simulate, summarize)
