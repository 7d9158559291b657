"""Logs of live tests, from an engine that may have a fault or a quadrature of its own."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numba import njit

import itemcast
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.cohort import Cohort
from itemcast.cat.compiled import steps
from itemcast.cat.compiled.draws import subkey
from itemcast.cat.compiled.items import draw_score
from itemcast.cat.compiled.state import AVAILABLE, GIVEN, REJECTED, set_status
from itemcast.cat.items import parameter_table, probabilities
from itemcast.cat.simulator import Simulator

NO_ITEM = -1


@dataclass(frozen=True)
class Live:
    """How the live test differs from the one that k was made for."""

    settings: dict = field(default_factory=dict)
    scale: float | None = None
    ignores_k: bool = False
    first_item: int = NO_ITEM
    rejected_return: bool = False
    nodes: int = 0
    """Of its own EAP quadrature between ±4."""
    mean: float = 0.0
    easier: tuple[int, float] = (0, 0.0)
    """An item, and by how much."""
    abandoning: float = 0.0
    sd: float = 1.0
    skewness: float = 0.0
    later_mean: float = 0.0
    """Added to the abilities of the second half of the examinees."""
    errors: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The SD of the bank's errors in b, in log a and in c."""
    leaked: tuple[int, ...] = ()
    leak_share: float = 0.0
    """Of the examinees, who get the top score on every leaked item."""

    def bank_errors(self, items: int, seed: int) -> np.ndarray:
        return np.random.default_rng([seed, 1]).normal(size=(3, items)) * np.c_[list(self.errors)]

    def abilities(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Skewed ones have a gamma distribution."""
        if self.skewness:
            shape = 4 / self.skewness**2
            draws = (random.gamma(shape, size=count) - shape) * self.skewness / 2
        else:
            draws = random.normal(size=count)
        return self.mean + self.sd * draws + self.later_mean * (np.arange(count) >= count / 2)


def live_log(made: itemcast.Calibration, live: Live, examinees: int, seed: int) -> pd.DataFrame:
    bank, random = made.bank, np.random.default_rng(seed)
    design = made.design.replace(**live.settings)
    test = AdaptiveTest(replace(bank, scale=live.scale or bank.scale), design)
    true_steps = bank.steps.copy()
    true_steps[live.easier[0]] -= live.easier[1]
    in_b, in_a, in_c = live.bank_errors(len(bank), seed)
    true_c = np.where(bank.c > 0, (bank.c + in_c).clip(0), 0)
    truth = replace(bank, steps=true_steps + in_b[:, None], a=bank.a * np.exp(in_a), c=true_c)
    known = np.where(np.isin(np.arange(len(bank)), live.leaked), bank.top_score, NO_ITEM)
    nodes = np.linspace(-4, 4, live.nodes)
    items, scores = np.full((2, examinees, design.length), NO_ITEM, np.int16)
    _sit(
        test.tables(None if live.ignores_k else made.k),
        *test.new_state(1),
        parameter_table(truth),
        live.abilities(examinees, random),
        np.random.default_rng([seed, 2]).random(examinees) < live.leak_share,
        known,
        np.uint64(random.integers(2**63)),
        live.first_item,
        live.rejected_return,
        nodes,
        np.ascontiguousarray(probabilities(bank, nodes).transpose(1, 2, 0)),
        items,
        scores,
    )
    quitters = np.flatnonzero(random.random(examinees) < live.abandoning)
    for examinee, last in zip(
        quitters, random.integers(0, design.length, len(quitters)), strict=True
    ):
        items[examinee, last + 1 :], scores[examinee, last] = NO_ITEM, -9
    who, position = np.nonzero(items != NO_ITEM)
    return pd.DataFrame(
        {
            "examinee": who + 1,
            "position": position + 1,
            "id": pd.Categorical.from_codes(items[who, position], bank.ids),
            "response": scores[who, position],
        }
    )


def blueprint_log(
    made: itemcast.Calibration, live: Live, examinees: int, seed: int
) -> pd.DataFrame:
    """From the simulator, which runs shadow tests. Of the faults, it has only the leak."""
    simulator = Simulator(made.bank, made.design.replace(seed=seed))
    informed = np.random.default_rng([seed, 2]).random((examinees, 1)) < live.leak_share
    known = np.where(informed, np.array(live.leaked, int), NO_ITEM)
    cohort = Cohort(made.design.population, examinees, 0, known=known)
    return simulator.trace(made.k, cohort, examinees)[["examinee", "position", "id", "response"]]


@njit
def _sit(
    tables,
    state,
    scratch,
    truth,
    thetas,
    informed,
    known,
    key,
    first_item,
    returning,
    nodes,
    chances,
    items,
    scores,
):
    np.random.seed(int(key % np.uint64(2**31)))  # noqa: NPY002
    lane, tied_sets, sitting = np.uintp(0), tables.items.tied_sets, state.sittings[0]
    for examinee, theta in enumerate(thetas):
        steps.start(tables, state, lane, subkey(key, examinee), np.empty(0))
        posterior = np.exp(-nodes * nodes / 2)
        while not sitting["done"]:
            position = sitting["length"]
            if position == 0 and first_item != NO_ITEM:
                steps.take_out(tied_sets, state, lane, first_item, GIVEN)
                sitting["item"] = first_item
            else:
                steps.next_item(tables, state, scratch, lane)
            item = sitting["item"]
            score = draw_score(truth[item], theta, np.random.random(), scratch.curves)  # noqa: NPY002
            if informed[examinee] and known[item] != NO_ITEM:
                score = known[item]
            items[examinee, position], scores[examinee, position] = item, score
            steps.record(tables, state, scratch, lane, score)
            if len(nodes):
                posterior *= chances[item, score]
                posterior /= posterior.sum()
                sitting["estimate"] = (posterior * nodes).sum()
                variance = (posterior * (nodes - sitting["estimate"]) ** 2).sum()
                precise = variance <= tables.rules.stop_variance > 0
                sitting["done"] = position + 1 == items.shape[1] or (
                    precise and position + 1 >= tables.rules.min_length
                )
            if returning:
                _restore_rejected(tied_sets, state, lane)
                sitting["key"] = subkey(sitting["key"], position)


@njit
def _restore_rejected(tied_sets, state, lane):
    kept = 0
    for item in state.removed[lane, : state.sittings[lane]["removed"]]:
        if state.status[lane, item] == REJECTED:
            set_status(tied_sets, state, lane, item, AVAILABLE)
        else:
            state.removed[lane, kept] = item
            kept += 1
    state.sittings[lane]["removed"] = kept
