"""A transformer fine-tuned on all targets at once (the paper's section 2.2.3)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import get_linear_schedule_with_warmup

from itemcast.text.items import Item, label_key
from itemcast.text.pretrained import (
    ModelReference,
    Network,
    Pretrained,
    best_device,
    has_fast_bfloat16,
    padded,
    similar_lengths,
    split_into_windows,
)
from itemcast.text.settings import FineTuning

_BATCHES_SORTED_TOGETHER = 8


def train_network(
    run: FineTuning,
    encoder: Pretrained,
    items: Sequence[Item],
    targets: NDArray[np.float64],
    seed: int,
) -> Network:
    """Minimize the mean of the targets' RMSEs, plus the exam's cross-entropy if it is asked for.

    `targets` has a column a target, and NaN for a blank. Each is standardized, which gives them the
    equal weight that the paper gets by turning seconds into minutes.
    """
    known = np.ma.masked_invalid(targets)
    centre = known.mean(axis=0).filled(0.0)
    spread = known.std(axis=0).filled(0.0)
    standard = (targets - centre) / np.where(spread > 0, spread, 1.0)
    wanted = torch.tensor(standard, dtype=torch.float32, device=best_device())
    exam_names, exam_codes = np.unique(
        [label_key(item.exam) for item in items], return_inverse=True
    )
    exams = torch.tensor(exam_codes, device=best_device()) if run.exam_task else None
    outputs = targets.shape[1] + (len(exam_names) if run.exam_task else 0)

    torch.manual_seed(seed)
    reader = _Reader.open(encoder, outputs, items, run.with_options)
    optimizer = torch.optim.AdamW(
        reader.model.parameters(), lr=run.learning_rate, weight_decay=run.weight_decay, fused=True
    )
    steps = run.epochs * math.ceil(len(items) / run.batch_size)
    schedule = get_linear_schedule_with_warmup(optimizer, 0, steps)
    generator = np.random.default_rng(seed)

    reader.model.train()
    for _ in range(run.epochs):
        for rows in _shuffled_batches(reader.lengths, run.batch_size, generator):
            scores = reader.scores(rows)
            multitask_loss(scores, wanted[rows], None if exams is None else exams[rows]).backward()
            torch.nn.utils.clip_grad_norm_(reader.model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    weights = {name: tensor.cpu().numpy() for name, tensor in reader.model.state_dict().items()}
    reference = ModelReference(encoder.name, encoder.fingerprint)
    return Network(reference, run.with_options, outputs, centre, spread, weights)


def apply_network(
    network: Network, encoder: Pretrained, items: Sequence[Item]
) -> NDArray[np.float64]:
    """A row an item, and a column a target."""
    predictions = np.empty((len(items), len(network.centre)))
    if not items:
        return predictions
    reader = _Reader.open(encoder, network.outputs, items, network.with_options)
    reader.model.load_state_dict(
        {name: torch.tensor(array) for name, array in network.weights.items()}
    )
    reader.model.eval()
    with torch.inference_mode():
        for rows in similar_lengths(reader.lengths):
            predictions[rows] = reader.scores(rows)[:, : len(network.centre)].cpu().numpy()
    return network.centre + network.spread * predictions


def multitask_loss(
    scores: torch.Tensor, wanted: torch.Tensor, exams: torch.Tensor | None
) -> torch.Tensor:
    """Σ_t RMSE_t / T over the targets' known cells, plus the cross-entropy of the later columns."""
    count = wanted.shape[1]
    known = ~wanted.isnan()
    squares = ((scores[:, :count] - wanted.nan_to_num()) * known).square()
    # The small constant keeps the root's slope finite when a batch has none of a target.
    loss = (squares.sum(dim=0) / known.sum(dim=0).clamp(min=1) + 1e-12).sqrt().mean()
    if exams is not None:
        loss = loss + torch.nn.functional.cross_entropy(scores[:, count:], exams)
    return loss


@dataclass(frozen=True)
class _Reader:
    """A network with its items, each split into as many windows as it needs."""

    model: Any
    tokenizer: Any
    windows: list[list[list[int]]]

    @classmethod
    def open(
        cls, encoder: Pretrained, outputs: int, items: Sequence[Item], with_options: bool
    ) -> "_Reader":
        tokenizer = encoder.tokenizer()
        model = encoder.network(
            "AutoModelForSequenceClassification",
            num_labels=outputs,
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        )
        texts = [item.text if with_options else item.full_stem for item in items]
        windows: list[list[list[int]]] = [[] for _ in items]
        for window, owner in zip(*split_into_windows(tokenizer, model.config, texts), strict=True):
            windows[owner].append(window)
        return cls(model, tokenizer, windows)

    @property
    def lengths(self) -> list[int]:
        return [sum(map(len, windows)) for windows in self.windows]

    def scores(self, rows: Sequence[int]) -> torch.Tensor:
        """Each item's outputs: the mean over its windows, weighted by their lengths."""
        windows = [window for row in rows for window in self.windows[row]]
        owners = [place for place, row in enumerate(rows) for _ in self.windows[row]]
        shares = torch.zeros(len(rows), len(windows))
        shares[owners, range(len(windows))] = torch.tensor([float(len(ids)) for ids in windows])
        shares = (shares / shares.sum(dim=1, keepdim=True)).to(best_device())
        parts = []
        for part in similar_lengths([len(window) for window in windows]):
            batch = padded(self.tokenizer, [windows[place] for place in part])
            with torch.autocast(best_device(), torch.bfloat16, enabled=self._in_low_precision):
                logits = self.model(**batch).logits
            parts.append(shares[:, part] @ logits.float())
        return torch.stack(parts).sum(dim=0)

    @property
    def _in_low_precision(self) -> bool:
        return self.model.training and has_fast_bfloat16()


def _shuffled_batches(
    lengths: list[int], size: int, generator: np.random.Generator
) -> list[list[int]]:
    """Random batches of items of like length, since padding would cost as much as the text."""
    order = generator.permutation(len(lengths)).tolist()
    batches = []
    for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
        pool = order[start : start + size * _BATCHES_SORTED_TOGETHER]
        pool.sort(key=lengths.__getitem__)
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return [batches[place] for place in generator.permutation(len(batches))]
