import numpy as np
import pytest
from text_samples import item

from itemcast.text.features.embeddings import embed, embed_items, embedding_features
from itemcast.text.pretrained import find_pretrained
from itemcast.text.settings import ENCODER


@pytest.mark.usefixtures("one_thread")
def test_embeddings_are_the_means_of_the_papers_pipeline():
    from transformers import pipeline

    encoder = find_pretrained(ENCODER)
    extract = pipeline("feature-extraction", model=str(encoder.folder))
    scenario, question = "A woman has a fever and a cough.", "What is the cause?"
    example = item(f"{scenario} {question}", ("Asthma", "A viral infection", "12"), key=1)
    means = [np.mean(extract(text)[0], axis=0) for text in (scenario, question, *example.options)]
    expected = np.concatenate([means[0], means[1], means[3], (means[2] + means[4]) / 2])
    values = embedding_features(embed_items([example], encoder)).values[0]
    np.testing.assert_allclose(values[: len(expected)], expected, atol=1e-5)


def test_every_token_of_a_long_text_counts(tiny_encoder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = (kind.from_pretrained(tiny_encoder) for kind in (AutoTokenizer, AutoModel))
    pieces = ["river " * 62, "stone " * 62, "doctor " * 5]
    with torch.inference_mode():
        states = [model(**tokenizer(text, return_tensors="pt"))[0][0] for text in pieces]
    vector = embed(["".join(pieces), "garden"], find_pretrained(tiny_encoder))[0]
    np.testing.assert_allclose(vector, torch.cat(states).mean(dim=0), atol=1e-5)
