"""Banks, calibrated pools and formulas for the tests of prediction."""

from functools import cache

import pandas as pd

from itemcast import Design, read_bank
from itemcast.bank.generate import PoolRecipe, generate_bank
from itemcast.cat.simulator import Simulator
from itemcast.control.sympson_hetter import Schedule, fit_k
from itemcast.formula.stored import Formula
from itemcast.formula.training_range import TrainingRange
from itemcast.study.results import CalibratedPool


def pool(items=360, seed=1):
    return generate_bank(PoolRecipe(items=items), seed)


def rasch(items=360, seed=1):
    return generate_bank(PoolRecipe(items=items, log_a_sd=0, c_mean=0, c_sd=0), seed)


def bank_of(**columns):
    return read_bank(pd.DataFrame(columns), 1.7, columns="id=none,b=b")


@cache
def calibrated(seed=1, items=120, length=8, theta=0.0):
    bank, design = pool(items, seed), Design(length=length, theta=theta, threads=1)
    fit = fit_k(Simulator(bank, design), Schedule(refine_examinees=20_000), start=0.2)
    return CalibratedPool(f"pool{seed}", bank, design, fit.k)


def formula_of(expression, method="relative", trained_on=None):
    trained_on = trained_on or calibrated()
    covered = TrainingRange.covering([(trained_on.bank, trained_on.design)])
    return Formula(format_version=1, method=method, expression=expression, trained_on=covered)
