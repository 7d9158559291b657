import pytest
from text_samples import item

from itemcast.text.features.categories import category_features, measure


def test_counts_per_hundred_words():
    rates = measure("The doctor is not in a hospital. We waited 3 hours?")
    assert (rates["word count"], rates["words per sentence"]) == (11, 5.5)
    counts = {"articles": 2, "negations": 1, "long words": 1, "numbers": 1, "question marks": 1}
    # Two articles and a preposition, less a pronoun, an auxiliary and a negation.
    counts["formality"] = 0
    assert {name: rates[name] * 11 / 100 for name in counts} == pytest.approx(counts)
    assert rates["topic: medical_emergency"] > 0 == rates["topic: beach"]


def test_the_stem_and_the_options_are_measured_apart():
    features = category_features([item("one two three", ("four", "?"))])
    values = dict(zip(features.names, features.values[0], strict=True))
    assert (values["word count (stem)"], values["word count (options)"]) == (3, 1)
