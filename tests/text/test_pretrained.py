import json
import shutil
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_samples import VOCABULARY

from itemcast.errors import ItemcastError
from itemcast.text.features.embeddings import embed
from itemcast.text.pretrained import (
    ModelReference,
    find_pretrained,
    similar_lengths,
    split_into_windows,
)


@pytest.fixture
def copy(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "copy")


def test_a_copy_is_the_same_model_until_its_weights_change(tiny_encoder, copy):
    reference = ModelReference.of(str(copy))
    assert reference.find().fingerprint == find_pretrained(tiny_encoder).fingerprint
    weights = copy / "pytorch_model.bin"
    weights.write_bytes(weights.read_bytes()[::-1])
    with pytest.raises(ItemcastError) as caught:
        reference.find()
    assert caught.value.settings == ("pretrained",)


def test_a_models_own_code_is_not_run(copy):
    (copy / "own.py").write_text(f"open({str(copy / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
    (copy / "config.json").write_text(json.dumps(config))
    with pytest.raises(ItemcastError, match="can't load the model"):
        find_pretrained(str(copy)).load("AutoModel")
    assert not (copy / "ran").exists()


def test_a_wrong_folder_gets_a_message(tmp_path):
    with pytest.raises(ItemcastError, match=r"no model\.safetensors"):
        find_pretrained(str(tmp_path))
    with pytest.raises(ItemcastError, match="is not a folder"):
        find_pretrained(str(tmp_path / "missing"))


@given(st.lists(st.integers(1, 2000)))
def test_batches_hold_each_text_once_within_the_budget(lengths):
    batches = similar_lengths(lengths)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= 1024


@pytest.fixture(scope="module")
def rust_tokenizer(tiny_encoder):
    return find_pretrained(tiny_encoder).tokenizer()


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from([*VOCABULARY, "[SEP]", "?!"])).map(" ".join), min_size=1))
def test_windows_are_those_of_the_rust_back_end(rust_tokenizer, texts):
    own = rust_tokenizer(texts, truncation=True, max_length=5, return_overflowing_tokens=True)
    windows = split_into_windows(rust_tokenizer, SimpleNamespace(max_position_embeddings=7), texts)
    assert windows == (own["input_ids"], own["overflow_to_sample_mapping"])


def test_a_tokenizer_in_plain_python_gives_the_same_embeddings(tiny_encoder, copy):
    (copy / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizerLegacy"}')
    plain = find_pretrained(str(copy))
    assert not plain.tokenizer().is_fast
    texts = ["river " * 100 + "stone " * 30, "garden"]
    assert embed(texts, plain) == pytest.approx(embed(texts, find_pretrained(tiny_encoder)))


def test_a_copy_without_its_vocabulary_is_refused_and_shares_no_cache_entry(tiny_encoder, copy):
    whole = find_pretrained(tiny_encoder)
    assert find_pretrained(str(copy)).cache_key == whole.cache_key
    (copy / "vocab.txt").unlink()
    assert find_pretrained(str(copy)).cache_key != whole.cache_key
    with pytest.raises(ItemcastError, match="has no vocabulary"):
        find_pretrained(str(copy)).tokenizer()


def test_weights_of_another_architecture_are_not_replaced_by_random_ones(copy):
    import torch

    weights = torch.load(copy / "pytorch_model.bin")
    renamed = {f"other.{name}": tensor for name, tensor in weights.items()}
    torch.save(renamed, copy / "pytorch_model.bin")
    with pytest.raises(ItemcastError, match="don't fit its config"):
        find_pretrained(str(copy)).network("AutoModel")
