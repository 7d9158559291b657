"""TestDesign's item pools: ID, MODEL, PAR1, PAR2, …"""

import numpy as np

from itemcast.bank.formats.kinds import models_of, read_kinds
from itemcast.bank.formats.table import ItemTable, Parameters
from itemcast.bank.model import Model

HINTS = ("par1", "par2", "par3")

_MODEL_CODES = {"1": "1PL", "2": "2PL", "3": "3PL", "4": "PC", "5": "GPC", "6": "graded"}
_PARAMETER_COUNTS = {"1PL": 1, "2PL": 2, "3PL": 3}


def recognises(table: ItemTable) -> bool:
    return 1 in table.numbered("par")


def read(table: ItemTable) -> Parameters:
    """1PL is b; 2PL is a, b; 3PL is a, b, c; PC is b1, b2, …; GPC and GR are a, b1, b2, …"""
    kinds = read_kinds(table, _MODEL_CODES)
    table.refuse(
        np.isin(kinds, ["", "4PL"]),
        "PAR columns need a MODEL of 1PL, 2PL, 3PL, PC, GPC or GR. Put one there.",
    )
    values = table.matrix(table.numbered("par"), width=3)
    for kind, count in _PARAMETER_COUNTS.items():
        expected = np.arange(values.shape[1]) < count
        table.refuse(
            (kinds == kind) & (np.isfinite(values) != expected).any(axis=1),
            f"a {kind} item needs a number in each PAR column up to PAR{count}, and the rest "
            "blank. Correct its parameters or its MODEL.",
        )

    no_slope = np.isin(kinds, ["1PL", "PC"])
    after_slope = np.column_stack([values[:, 1:], np.full(len(table), np.nan)])
    steps = np.where(no_slope[:, None], values, after_slope)
    models = models_of(kinds)
    steps[models == Model.LOGISTIC, 1:] = np.nan
    return Parameters(
        models=models,
        a=np.where(no_slope, 1.0, values[:, 0]),
        steps=steps,
        c=np.where(kinds == "3PL", values[:, 2], 0.0),
        d=np.ones(len(table)),
        logistic_format="TestDesign",
    )
