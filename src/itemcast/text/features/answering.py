"""How easily a small language model answers an item."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import entr, logsumexp, softmax

from itemcast.errors import ItemcastError
from itemcast.messages import list_some
from itemcast.text.cache import Vector, cached_vectors
from itemcast.text.features.table import ANSWERING, Features
from itemcast.text.items import LETTERS, Item
from itemcast.text.pretrained import Pretrained, has_fast_bfloat16, padded, similar_lengths

MAX_TOKENS = 1536


def answering_features(items: Sequence[Item], answerer: Pretrained) -> tuple[Features, list[str]]:
    """The features, and a note if any item was too long to be read whole."""
    prompts = [prompt(item) for item in items]
    recipe = f"letter-logits 1 {answerer.cache_key}"
    answers = cached_vectors(recipe, prompts, partial(_answer, answerer)).astype(np.float64)
    records = [
        summarize(answer[: len(item.options)]) for item, answer in zip(items, answers, strict=True)
    ]
    notes = []
    if cut := [item.id for item, answer in zip(items, answers, strict=True) if answer[-1]]:
        notes.append(
            f"{answerer.name} read only the end of these long items: {list_some(cut)}. "
            "Every other feature comes from the whole text."
        )
    return Features.from_records(ANSWERING, records), notes


def prompt(item: Item) -> str:
    """The key always comes first, so a model's liking for one letter is the same for every item."""
    options = zip(LETTERS, (item.key, *item.distractors), strict=False)
    listed = "\n".join(f"{letter}. {option}" for letter, option in options)
    return f"Question: {item.full_stem}\n{listed}\nAnswer with the letter of the best option."


def summarize(logits: np.ndarray) -> dict[str, float]:
    """From the logits of the options' letters, the key's first."""
    shares = softmax(logits)
    return {
        "language model's log-odds for the key": logits[0] - logsumexp(logits[1:]),
        "language model's probability of the key": shares[0],
        "language model's entropy": entr(shares).sum(),
    }


def _answer(answerer: Pretrained, prompts: list[str]) -> list[Vector]:
    """For each prompt, the ten letters' logits, and then 1 if its start was cut."""
    import torch

    config = answerer.load("AutoConfig")
    tokenizer = answerer.tokenizer()
    loader = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    precision = torch.bfloat16 if has_fast_bfloat16() else torch.float32
    model = answerer.network(loader, dtype=precision)
    if not (config.is_encoder_decoder or tokenizer.chat_template):
        raise ItemcastError(
            f"the answerer {answerer.name} is neither a text-to-text model nor a chat model. "
            "Name one that follows instructions."
        )

    letters = [tokenizer.encode(letter, add_special_tokens=False)[-1] for letter in LETTERS]
    limit = min(MAX_TOKENS, getattr(config, "max_position_embeddings", MAX_TOKENS))
    whole = [_token_ids(tokenizer, config, text) for text in prompts]
    answers = np.zeros((len(prompts), len(LETTERS) + 1), dtype=np.float32)
    answers[:, -1] = [len(ids) > limit for ids in whole]
    with torch.inference_mode():
        for rows in similar_lengths([min(len(ids), limit) for ids in whole]):
            logits = _first_reply_logits(model, tokenizer, [whole[row][-limit:] for row in rows])
            answers[rows, :-1] = logits[:, letters].float().cpu().numpy()
    return list(answers)


def _token_ids(tokenizer: Any, config: Any, text: str) -> list[int]:
    if config.is_encoder_decoder:
        return tokenizer.encode(text, verbose=False)
    chat = tokenizer.apply_chat_template(
        [{"role": "user", "content": text}],
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
    )
    return tokenizer.encode(chat, add_special_tokens=False, verbose=False)


def _first_reply_logits(model: Any, tokenizer: Any, prompts: list[list[int]]) -> Any:
    if model.config.is_encoder_decoder:
        batch = padded(tokenizer, prompts)
        start = batch["input_ids"].new_full((len(prompts), 1), model.config.decoder_start_token_id)
        return model(**batch, decoder_input_ids=start, use_cache=False).logits[:, -1]
    batch = padded(tokenizer, prompts, side="left")
    positions = (batch["attention_mask"].cumsum(dim=1) - 1).clamp(min=0)
    return model(**batch, position_ids=positions, logits_to_keep=1, use_cache=False).logits[:, -1]
