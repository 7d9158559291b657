"""Fine-tuning within one split, in a form that the choice of model and the ensemble can use."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from itemcast.text.archive import load_archive
from itemcast.text.dataset import Dataset
from itemcast.text.folds import Split, make_folds
from itemcast.text.pretrained import ModelReference, Network, find_pretrained
from itemcast.text.settings import FineTuning, TextSettings


@dataclass(frozen=True, eq=False)
class TunedSplit:
    predictions: NDArray[np.float64]
    """Rows by targets, each from a network that saw neither that row nor any held-out one."""
    network: Network | None
    """Trained on all training items; only the last split has it."""

    @classmethod
    def load(cls, path: str | Path) -> "TunedSplit":
        return load_archive(path, cls, [Network, ModelReference])


def tune_split(dataset: Dataset, run: FineTuning, split: int, settings: TextSettings) -> TunedSplit:
    """Train on the split's training rows, and on each half of them to predict the other half."""
    from itemcast.text.fine_tune import apply_network, train_network

    encoder = find_pretrained(run.encoder or settings.encoder)
    items = dataset.items
    predictions = np.full(dataset.observed.shape, np.nan)

    def learn_and_predict(rows: Split) -> Network:
        seen = [items[row] for row in rows.train]
        network = train_network(run, encoder, seen, dataset.observed[rows.train], settings.seed)
        unseen = [items[row] for row in rows.held_out]
        predictions[rows.held_out] = apply_network(network, encoder, unseen)
        return network

    outer = dataset.splits[split]
    if run.scored_only:
        if len(outer.held_out):
            learn_and_predict(outer)
        return TunedSplit(predictions, None)

    for half in make_folds(dataset.groups[outer.train], 2, settings.seed):
        learn_and_predict(Split(outer.train[half.train], outer.train[half.held_out]))
    network = learn_and_predict(outer)
    return TunedSplit(predictions, network if split == settings.folds else None)
