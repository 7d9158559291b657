"""What the paper didn't try: how the key stands beside its distractors, and the words used."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from sklearn.feature_extraction import FeatureHasher

from itemcast.text.features.embeddings import EmbeddedItem, unit
from itemcast.text.features.table import CUES, WORDS, Features
from itemcast.text.features.words import content_words, words, zipf
from itemcast.text.items import Item

_WORD_BUCKETS = 4096
_ABOVE_EVERY_ZIPF = 8


def cue_features(items: Sequence[Item], embedded: Sequence[EmbeddedItem]) -> Features:
    records = [
        wording_cues(item) | plausibility_cues(vectors)
        for item, vectors in zip(items, embedded, strict=True)
    ]
    return Features.from_records(CUES, records)


def wording_cues(item: Item) -> dict[str, float]:
    """A "lead" is the key's value less the mean of the distractors' values."""
    stem_words = set(content_words(item.full_stem))

    def lead(measure: Callable[[str], float]) -> float:
        return measure(item.key) - fmean(map(measure, item.distractors))

    def shared_with_stem(option: str) -> float:
        option_words = set(content_words(option))
        return len(option_words & stem_words) / max(len(option_words), 1)

    return {
        "words to read": len(words(item.text)),
        "log words in the stem": math.log1p(len(words(item.full_stem))),
        "log words in an option": math.log1p(fmean(len(words(text)) for text in item.options)),
        "key's lead in length": lead(lambda option: math.log(len(option))),
        "word frequency in the stem": fmean(_frequencies(item.full_stem)),
        "rarest word of an option": fmean(map(_rarest, item.options)),
        "key's lead in familiarity": lead(_rarest),
        "key's lead in words from the stem": lead(shared_with_stem),
    }


def plausibility_cues(item: EmbeddedItem) -> dict[str, float]:
    """Cosines: a distractor is plausible if it is near the key, or nearer the stem than the key."""
    stem, key, distractors = unit(item.stem), unit(item.key), unit(item.distractors)
    to_key, to_stem = distractors @ key, distractors @ stem
    pairs = (distractors @ distractors.T)[np.triu_indices(len(distractors), k=1)]
    key_fit = float(key @ stem)
    return {
        "nearest distractor to the key": to_key.max(),
        "distractors' likeness to the key": to_key.mean(),
        "distractors' likeness to each other": pairs.mean() if len(pairs) else math.nan,
        "key's fit to the stem": key_fit,
        "key's lead in fit over the best distractor": key_fit - to_stem.max(),
        "key's lead in fit": key_fit - to_stem.mean(),
    }


def word_features(items: Sequence[Item]) -> Features:
    """An item's words, the rarer weighing more, hashed so that a model holds no vocabulary."""
    weights = [
        {word: _ABOVE_EVERY_ZIPF - zipf(word) for word in words(item.text)} for item in items
    ]
    return Features.of(WORDS, unit(FeatureHasher(_WORD_BUCKETS).transform(weights).toarray()))


def _frequencies(text: str) -> list[float]:
    return [zipf(word) for word in words(text)] or [0.0]


def _rarest(text: str) -> float:
    return min(_frequencies(text))
