"""The terminals of the single pass."""

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.design.model import Design
from itemcast.formula.single_pass.flow import run_flow
from itemcast.formula.single_pass.grid import FlowGrid, order_by_information
from itemcast.formula.single_pass.queue import forecast
from itemcast.formula.tabulation import reached_by

EARLY, LATE = 0.25, 0.85
"""The shares of a test at which its early part ends and its late part starts."""
LEAST_DEMAND = 0.001
"""Above zero, so that a formula may divide by it."""


def single_pass_terminals(bank: Bank, design: Design) -> dict[str, FloatArray]:
    cap, length = design.max_exposure, design.length
    grid = FlowGrid.of(bank, design)
    queue = forecast(bank, design, grid)
    flow = run_flow(grid, design, queue.later)

    # Seats kept for examinees who never come push the flow too deep. So count only as far as the
    # point where the items reached, each up to its cap, would fill the test.
    positions = np.arange(length + 1)
    fillable = np.minimum(flow.reached.cumsum(axis=0), cap).sum(axis=1)
    end = np.interp(length, [0, *fillable], positions)

    def demand_by(point: float) -> FloatArray:
        return reached_by(point, flow.reached) / cap

    demand = demand_by(end)
    (order,) = order_by_information(bank, np.array([design.population.moments[0]]))
    return {
        "demand": np.maximum(demand, LEAST_DEMAND),
        "early": demand_by(EARLY * end),
        "late": demand - demand_by(LATE * end),
        "filled": flow.seated / cap,
        "queue": queue.ever / cap,
        "rank": (1 + np.argsort(order)) * cap / length,
    }
