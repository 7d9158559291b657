"""Banks made to order."""

import numpy as np

from itemcast.bank.model import Bank, Model


def logistic_bank(a, b, c=0.0, d=1.0, scale=1.7, **labels):
    a, b, c, d = (np.array(x, float) for x in np.broadcast_arrays(a, b, c, d))
    ids = tuple(f"i{n}" for n in range(len(a)))
    labels = {name: tuple(values) for name, values in labels.items()}
    return Bank(ids, np.zeros(len(a), np.int8), a, b[:, None], c, d, scale, labels)


def three_parameter_bank(size, seed=0, **labels):
    random = np.random.default_rng(seed)
    a, b = random.lognormal(0, 0.35, size), random.normal(0, 1, size)
    return logistic_bank(a, b, random.uniform(0, 0.3, size), **labels)


def mixed_bank(size, seed):
    """Every model, a few identical items, and content areas x, y and z in turn."""
    random = np.random.default_rng(seed)
    models = random.integers(0, 3, size).astype(np.int8)
    logistic = models == Model.LOGISTIC
    steps = random.normal(0, 1.2, (size, 4))
    steps[np.arange(4) >= np.where(logistic, 1, random.integers(1, 5, size))[:, None]] = np.nan
    steps[models == Model.GRADED] = np.sort(steps[models == Model.GRADED], axis=1)
    a = random.lognormal(0, 0.35, size) * np.where(logistic, 1, 0.6)
    c = logistic * random.choice([0, 0.1, 0.25], size)
    d = 1 - logistic * random.choice([0, 0, 0.08], size)
    rows = np.where(random.random(size) < 0.15, random.integers(0, size, size), np.arange(size))
    ids = tuple(f"i{n}" for n in range(size))
    labels = {"area": tuple("xyz"[n % 3] for n in range(size))}
    return Bank(ids, models[rows], a[rows], steps[rows], c[rows], d[rows], 1.7, labels)
