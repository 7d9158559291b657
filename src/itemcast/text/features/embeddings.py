"""Mean-pooled embeddings of an item's stem, scenario, question and options."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from itemcast.text.cache import Vector, cached_vectors
from itemcast.text.features.table import EMBEDDINGS, MEANINGS, Features, Matrix
from itemcast.text.items import Item
from itemcast.text.pretrained import Pretrained, padded, similar_lengths, split_into_windows


@dataclass(frozen=True, eq=False)
class EmbeddedItem:
    stem: Matrix
    scenario: Matrix
    """Zeros if the stem is one sentence."""
    question: Matrix
    key: Matrix
    distractors: Matrix
    """A row each."""


def embed_items(items: Sequence[Item], encoder: Pretrained) -> list[EmbeddedItem]:
    parts = [part for item in items for part in (item.full_stem, item.scenario, item.question)]
    parts += [option for item in items for option in item.options]
    texts = list(dict.fromkeys(filter(None, parts)))
    vectors = embed(texts, encoder).astype(np.float64)
    vector_of = {"": np.zeros(vectors.shape[1]), **dict(zip(texts, vectors, strict=True))}
    return [
        EmbeddedItem(
            stem=vector_of[item.full_stem],
            scenario=vector_of[item.scenario],
            question=vector_of[item.question],
            key=vector_of[item.key],
            distractors=np.array([vector_of[text] for text in item.distractors]),
        )
        for item in items
    ]


def embedding_features(items: Sequence[EmbeddedItem]) -> Features:
    """The paper's four embeddings, and three of length 1 that only the ridge model reads."""
    rows = [
        [
            *(item.scenario, item.question, item.key, item.distractors.mean(axis=0)),
            *(unit(item.stem), unit(item.key), unit(item.distractors).mean(axis=0)),
        ]
        for item in items
    ]
    sets = zip(EMBEDDINGS + MEANINGS, np.swapaxes(rows, 0, 1), strict=True)
    return Features.join(Features.of(name, values) for name, values in sets)


def unit(vectors: Matrix) -> Matrix:
    """Each vector over its length. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1.0)


def embed(texts: Sequence[str], encoder: Pretrained) -> Vector:
    """The mean of the last layer over all of a text's tokens. A long text is read in windows."""
    return cached_vectors(f"mean-pool 1 {encoder.cache_key}", texts, partial(_mean_pool, encoder))


def _mean_pool(encoder: Pretrained, texts: list[str]) -> list[Vector]:
    import torch

    tokenizer = encoder.tokenizer()
    model = encoder.network("AutoModel", dtype=torch.float32)
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    windows, owners = split_into_windows(tokenizer, model.config, texts)
    lengths = [len(window) for window in windows]
    sums = np.zeros((len(texts), model.config.hidden_size))
    with torch.inference_mode():
        for places in similar_lengths(lengths):
            batch = padded(tokenizer, [windows[place] for place in places])
            states = model(**batch).last_hidden_state * batch["attention_mask"].unsqueeze(-1)
            np.add.at(sums, [owners[place] for place in places], states.sum(dim=1).cpu().numpy())
    means = sums / np.bincount(owners, weights=lengths)[:, None]
    return list(means.astype(np.float32))
