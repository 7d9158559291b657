"""Words, and how common they are in English."""

from functools import lru_cache

import wordfreq

_FUNCTION_WORD_ZIPF = 5.5


def words(text: str) -> list[str]:
    """Lower-case words and numbers."""
    return wordfreq.tokenize(text, "en")


@lru_cache(maxsize=100_000)
def zipf(word: str) -> float:
    """log10 of a word's count per billion words: about 7.7 for `the`, and 0 if it is unknown."""
    return wordfreq.zipf_frequency(word, "en")


def content_words(text: str) -> list[str]:
    """All but the 300 or so commonest words."""
    return [word for word in words(text) if zipf(word) < _FUNCTION_WORD_ZIPF]
