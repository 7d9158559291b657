import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_samples import item
from wordfreq import zipf_frequency

from itemcast.text.features.sophistication import measure, sophistication_features


def test_frequencies_are_wordfreqs():
    frequencies = [zipf_frequency(word, "en") for word in ("the", "pyelonephritis")]
    measures = measure("The pyelonephritis.")
    assert measures["word frequency"] == pytest.approx(np.mean(frequencies))
    assert measures["rarest word"] == measures["content word frequency"] == frequencies[1]
    assert measures["learned endings"] == measures["words under Zipf 3"] == 0.5


def test_the_papers_five_parts():
    features = sophistication_features([item("a", ("bb", "cccc", "dddddd"))])
    letters = features.values[0, np.char.startswith(features.names, "letters per word")]
    assert letters.tolist() == [1, 1.5, 4, 2, 5]


@given(st.text())
def test_any_text_gives_finite_measures(text):
    assert np.isfinite(list(measure(text).values())).all()
