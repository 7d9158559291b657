"""PyPI's mirt. Variants: `rust`, `rust-core` and `sympson-hetter`."""

import numpy as np
from mirt.backends.rust.cat import cat_simulate_batch_full
from mirt.cat import CATEngine
from mirt.cat.exposure import SympsonHetter
from mirt.models import ThreeParameterLogistic, TwoParameterLogistic
from timing import LENGTH, SCALE, items, root_mean_square, time_repeats, variant

# The Rust path insists on a standard error rule, so it gets one that no test can meet.
UNREACHABLE_SE = 1e-9

slopes = SCALE * items["a"]
difficulties = np.ascontiguousarray(items["b"])


def make_engine(model, exposure_control=None, **parameters):
    model.set_parameters(discrimination=slopes, difficulty=difficulties, **parameters)
    # mirt has no public way to say that the parameters are known rather than fitted.
    model._is_fitted = True
    return CATEngine(
        model,
        se_threshold=UNREACHABLE_SE,
        min_items=LENGTH,
        max_items=LENGTH,
        exposure_control=exposure_control,
        seed=1,
    )


def summarize_results(results, thetas):
    # Only the Rust path leaves the history empty, so a silent fallback shows here.
    took_rust_path = not results[0].theta_history
    assert took_rust_path == (variant == "rust"), "mirt did not take the path being timed"
    estimates = np.array([result.theta for result in results])
    lengths = [result.n_items_administered for result in results]
    return np.mean(lengths), root_mean_square(estimates - thetas)


def summarize_arrays(arrays, thetas):
    estimates, _, lengths, *_ = arrays
    return lengths.mean(), root_mean_square(estimates - thetas)


if variant == "sympson-hetter":
    control = SympsonHetter(items["k_normal"], target_rate=0.2, seed=1)
    engine = make_engine(ThreeParameterLogistic(len(items)), control, guessing=items["c"])
else:
    engine = make_engine(TwoParameterLogistic(len(items)))

if variant == "rust-core":
    nodes, weights = engine._get_quadrature()
    settings = (slopes, difficulties, nodes, weights, UNREACHABLE_SE, LENGTH, LENGTH, 1, 1)
    time_repeats(lambda thetas: cat_simulate_batch_full(thetas, *settings), summarize_arrays)
else:
    time_repeats(engine.run_batch_simulation, summarize_results)
