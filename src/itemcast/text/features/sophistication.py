"""Lexical sophistication, over the five parts of an item that the paper names.

These stand where the paper uses TAALES, and are not its measures. Frequencies are wordfreq's.
"""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from itemcast.text.features.table import SOPHISTICATION, Features, by_part
from itemcast.text.features.words import content_words, words, zipf
from itemcast.text.items import Item

_RARITY_BANDS = (2, 3, 4, 5)
_LEARNED_ENDING = re.compile(
    r"\w{3}(?:tion|sion|ment|ity|ism|ance|ence|ology|osis|itis|ical|ative|ize|ous)s?$"
)
_VOWEL_GROUP = re.compile("[aeiouy]+")


def sophistication_features(items: Sequence[Item]) -> Features:
    records = [
        by_part(
            {
                "stem": measure(item.full_stem),
                "stem and key": measure(f"{item.full_stem}\n{item.key}"),
                "options": measure("\n".join(item.options)),
                "key": measure(item.key),
                "distractors": measure("\n".join(item.distractors)),
            }
        )
        for item in items
    ]
    return Features.from_records(SOPHISTICATION, records)


def measure(text: str) -> dict[str, float]:
    """Frequencies are on the Zipf scale. A text with no words scores 0 throughout."""
    tokens = words(text)
    content = content_words(text)
    frequencies = [zipf(word) for word in tokens]
    mean_frequency = _mean(frequencies)
    return {
        "word frequency": mean_frequency,
        "spread of word frequency": _mean((z - mean_frequency) ** 2 for z in frequencies) ** 0.5,
        "content word frequency": _mean(map(zipf, content)),
        "rarest word": min(frequencies, default=0.0),
        **{
            f"words under Zipf {band}": _mean(frequency < band for frequency in frequencies)
            for band in _RARITY_BANDS
        },
        "learned endings": _mean(bool(_LEARNED_ENDING.search(word)) for word in tokens),
        "letters per word": _mean(map(len, tokens)),
        "vowel groups per word": _mean(len(_VOWEL_GROUP.findall(word)) for word in tokens),
        "content words": len(content) / max(len(tokens), 1),
        "root type-token ratio": len(set(tokens)) / max(len(tokens), 1) ** 0.5,
    }


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0.0])
