"""What the Python engines share. Each runs in its own process, and needs only numpy from here.

An engine is called as `ENGINE BANK VARIANT EXAMINEES REPEATS`. It prints one JSON line a repeat:
the seconds taken, and the mean length and θ RMSE that show the work was done.
"""

import json
import sys
import time

import numpy as np

LENGTH = 20
SCALE = 1.7

bank_path, variant = sys.argv[1:3]
examinees, repeats = map(int, sys.argv[3:5])
items = np.genfromtxt(bank_path, delimiter=",", names=True)


def time_repeats(simulate, summarize):
    """Time `simulate(thetas)` after one run to warm up. `summarize` is not timed."""
    generator = np.random.default_rng(1)
    simulate(generator.normal(size=examinees // 10 + 1))
    for _ in range(repeats):
        thetas = generator.normal(size=examinees)
        start = time.perf_counter()
        outcome = simulate(thetas)
        seconds = time.perf_counter() - start
        length, rmse = summarize(outcome, thetas)
        print(json.dumps({"seconds": seconds, "length": float(length), "rmse": float(rmse)}))
        del outcome


def root_mean_square(errors):
    return np.sqrt(np.mean(np.square(errors)))
