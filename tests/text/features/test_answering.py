import math

import numpy as np
import pytest
from text_samples import item

from itemcast.text.features import answering
from itemcast.text.pretrained import find_pretrained

ITEMS = [
    item("river ?", ("stone", "doctor"), key=1),
    item("garden " * 9, ("island", "a", "valley")),
]


@pytest.fixture(params=["text-to-text", "chat"])
def answerer(request, tiny_encoder, tmp_path, monkeypatch):
    import torch
    import transformers

    monkeypatch.setattr(answering, "has_fast_bfloat16", lambda: False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    torch.manual_seed(0)
    if request.param == "chat":
        tokenizer.chat_template = "[CLS] {{ messages[0].content }} [SEP]"
        config = transformers.GPT2Config(vocab_size=40, n_embd=16, n_layer=1, n_head=2)
        model = transformers.GPT2LMHeadModel(config)
    else:
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(vocab_size=40, decoder_start_token_id=0, **sizes)
        model = transformers.T5ForConditionalGeneration(config)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    return find_pretrained(str(tmp_path)), model.eval(), tokenizer


def test_the_key_is_listed_first():
    assert "river ?\nA. doctor\nB. stone\n" in answering.prompt(ITEMS[0])


def test_the_summary_of_a_guess():
    summary = answering.summarize(np.full(4, 7.0))
    assert list(summary.values()) == pytest.approx([math.log(1 / 3), 0.25, math.log(4)])


def test_batched_answers_equal_those_of_one_item_at_a_time(answerer):
    import torch

    pretrained, model, tokenizer = answerer
    features, notes = answering.answering_features(ITEMS, pretrained)
    start = {"decoder_input_ids": torch.tensor([[0]])} if model.config.is_encoder_decoder else {}
    for example, values in zip(ITEMS, features.values, strict=True):
        ids = tokenizer(answering.prompt(example), return_tensors="pt")["input_ids"]
        letters = tokenizer.convert_tokens_to_ids(list("abc"[: len(example.options)]))
        with torch.inference_mode():
            shares = model(ids, **start).logits[0, -1, letters].softmax(dim=0)
        assert values[1] == pytest.approx(shares[0].item(), abs=1e-5)
    assert not notes


def test_an_item_too_long_to_read_whole_is_named(answerer):
    items = [ITEMS[0], item("river " * 2000, id="long")]
    _, notes = answering.answering_features(items, answerer[0])
    assert "only the end of these long items: long." in notes[0]
