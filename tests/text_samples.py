"""Made-up items and features for the tests of itemcast.text."""

from pathlib import Path

import numpy as np
import pandas as pd

from itemcast.text.features.table import CATEGORIES, CUES, EMBEDDINGS, EXAM, Features
from itemcast.text.items import Item
from itemcast.text.models.predictor import Training

EXAMPLES = Path(__file__).parents[1] / "examples" / "text"

VOCABULARY = [
    *("river", "stone", "market", "engine", "winter", "garden", "letter", "bridge", "doctor"),
    *("island", "candle", "forest", "window", "silver", "harbor", "ladder", "pencil", "valley"),
]


def item(stem="Which is a fruit?", options=("apple", "stone", "chair"), key=0, **labels):
    return Item(labels.pop("id", "1"), stem, tuple(options), "ABCDEFGHIJ"[key], key, **labels)


def generated_items(count, seed=0):
    """Response time is 20 s, plus 1.5 s a word of the stem, plus noise of SD 3 s.

    Difficulty is noise around its exam's mean.
    """
    generator = np.random.default_rng(seed)
    lengths = generator.integers(4, 40, count)
    exams = generator.integers(1, 3, count)

    def phrase(length):
        return " ".join(generator.choice(VOCABULARY, length))

    return pd.DataFrame(
        {
            "ItemNum": [f"{seed}-{number}" for number in range(count)],
            "ItemStem_Text": [phrase(length) + "?" for length in lengths],
            **{f"Answer__{letter}": [phrase(1) for _ in range(count)] for letter in "ABC"},
            "Answer_Key": generator.choice(list("ABC"), count),
            "ItemType": "Text",
            "EXAM": [f"STEP {exam}" for exam in exams],
            "Difficulty": 0.3 * exams + generator.uniform(-0.1, 0.1, count),
            "Response_Time": 20 + 1.5 * lengths + generator.normal(0, 3, count),
        }
    )


def random_features(count, seed=0):
    """Three exams, and noise in three sets."""
    generator = np.random.default_rng(seed)
    return Features.join(
        [
            Features.of(EXAM, np.eye(3)[generator.integers(3, size=count)], ["exam"] * 3),
            Features.of(CUES, generator.normal(size=(count, 3)), ["first", "second", "third"]),
            Features.of(CATEGORIES, generator.normal(size=(count, 4)), list("wxyz")),
            Features.of(EMBEDDINGS[0], generator.normal(size=(count, 30))),
        ]
    )


def training_on(features, target):
    return Training.of(features, target, np.arange(len(target)), seed=1)
