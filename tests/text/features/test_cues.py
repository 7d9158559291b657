import math

import numpy as np
import pytest
from text_samples import item

from itemcast.text.features.cues import plausibility_cues, word_features, wording_cues
from itemcast.text.features.embeddings import EmbeddedItem


def test_plausibility_is_in_cosines():
    east, north, unused = np.array([2.0, 0.0]), np.array([0.0, 3.0]), np.zeros(2)
    cues = plausibility_cues(EmbeddedItem(north, unused, unused, east, np.array([north, [3, 4]])))
    assert list(cues.values()) == pytest.approx([0.6, 0.3, 0.8, 0, -1, -0.9])


def test_a_key_that_is_longer_and_echoes_the_stem_leads():
    cues = wording_cues(item("What does a volcano make?", ("ice", "volcano ash", "tin"), key=1))
    assert cues["key's lead in length"] == pytest.approx(math.log(11 / 3))
    assert cues["key's lead in words from the stem"] == 0.5


def test_sharing_a_rare_word_counts_for_more_than_sharing_a_common_one():
    stems = ("the tariff", "a tariff", "the glacier")
    first, rare, common = word_features([item(stem, "?!") for stem in stems]).values
    assert first @ rare > 0.9 > 0.1 > first @ common
