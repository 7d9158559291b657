"""Finding and loading pretrained models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from itemcast.errors import ItemcastError
from itemcast.files import read_bytes
from itemcast.text.hub import TOKENIZER_AND_CONFIG, WEIGHTS, download

_SAMPLES, _SAMPLE_BYTES = 256, 4096
_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class Pretrained:
    """A model's files on this machine."""

    name: str
    folder: Path
    fingerprint: str
    """A hash of evenly spaced samples of the weights: the same for every copy of them."""

    @property
    def cache_key(self) -> str:
        """The weights, tokenizer and config, so that a faulty copy spoils no other's entries."""
        digest = sha256(self.fingerprint.encode())
        for pattern in TOKENIZER_AND_CONFIG:
            for path in sorted(self.folder.glob(pattern)):
                digest.update(read_bytes(path))
        return digest.hexdigest()

    def tokenizer(self) -> Any:
        """Without its files, transformers makes a tokenizer to which every word is unknown."""
        tokenizer = self.load("AutoTokenizer")
        if len(tokenizer) < 2 * len(tokenizer.all_special_tokens):
            raise ItemcastError(
                f"the model {self.name} has no vocabulary. Its folder needs the tokenizer's "
                "files too, such as tokenizer.json or vocab.txt."
            )
        return tokenizer

    def network(self, loader: str, **options: Any) -> Any:
        """On the best device. Where stored weights don't fit, transformers draws random ones."""
        model, found = self.load(loader, output_loading_info=True, **options)
        drawn = {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}
        embeddings = model.get_input_embeddings().weight
        if any(name in drawn for name, part in model.named_parameters() if part is embeddings):
            raise ItemcastError(
                f"the weights of the model {self.name} don't fit its config.json. "
                "Take all of its files from one source."
            )
        return model.to(best_device())

    def load(self, loader: str, **options: Any) -> Any:
        """The result of one of transformers' Auto classes. A model's own code is never run."""
        import transformers

        try:
            with _quietly(transformers.logging):
                return getattr(transformers, loader).from_pretrained(
                    self.folder, local_files_only=True, trust_remote_code=False, **options
                )
        except Exception as error:
            raise ItemcastError(f"can't load the model {self.name}: {_gist(error)}") from error


@dataclass(frozen=True)
class ModelReference:
    """How a saved model names a pretrained one."""

    name: str
    fingerprint: str

    @classmethod
    def of(cls, name: str) -> "ModelReference":
        found = find_pretrained(name)
        return cls(found.name, found.fingerprint)

    def find(self) -> Pretrained:
        found = find_pretrained(self.name)
        if found.fingerprint != self.fingerprint:
            raise ItemcastError(
                f"{self.name} doesn't have the weights that this model was fitted with. "
                "Give a folder that holds those as `pretrained`, or fit the model again."
            )
        return found


@dataclass(frozen=True, eq=False)
class Network:
    """A fine-tuned transformer as data, which can be held and saved without importing torch."""

    encoder: ModelReference
    """The pretrained model that gives the architecture and the tokenizer."""
    with_options: bool
    outputs: int
    centre: NDArray[np.float64]
    spread: NDArray[np.float64]
    """Target t is centre[t] + spread[t] × output t."""
    weights: dict[str, NDArray[np.float32]]


def find_pretrained(name: str) -> Pretrained:
    """A folder, or a hub model, which is downloaded on first use."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        folder = folder.resolve()
        name = str(folder)
    else:
        folder = _from_hub(name)
    weights = _weight_files(folder)
    if not weights:
        raise ItemcastError(f"the model {name} has no model.safetensors or pytorch_model.bin.")
    return Pretrained(name, folder, _fingerprint(weights))


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def has_fast_bfloat16() -> bool:
    import torch

    if best_device() == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def limited_threads(threads: int | None) -> Iterator[None]:
    """Hold torch to this many threads; None leaves it as it is."""
    if threads is None:
        yield
        return
    if threads < 1:
        raise ItemcastError(f"`threads` is {threads}: it should be at least 1")
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def similar_lengths(lengths: Sequence[int]) -> list[list[int]]:
    """Batches of indices that need little padding, and little memory."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > _BATCH_TOKENS:
            batches.append([])
        batches[-1].append(index)
    return batches


def split_into_windows(
    tokenizer: Any, config: Any, texts: Sequence[str]
) -> tuple[list[list[int]], list[int]]:
    """Token ids in pieces that the model can read, and the index of each piece's text."""
    # Some tokenizers state no limit. RoBERTa's kin use two positions fewer than they list.
    positions = getattr(config, "max_position_embeddings", 512)
    limit = min(tokenizer.model_max_length, positions - 2)
    # Only tokenizers with the Rust back end can make the windows themselves.
    plain = tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
    marked = tokenizer(list(texts), verbose=False)["input_ids"]
    windows, owners = [], []
    for owner, (ids, whole) in enumerate(zip(plain, marked, strict=True)):
        prefix, suffix = _special_tokens_around(ids, whole)
        room = limit - len(prefix) - len(suffix)
        for start in range(0, max(len(ids), 1), room):
            windows.append([*prefix, *ids[start : start + room], *suffix])
            owners.append(owner)
    return windows, owners


def _special_tokens_around(ids: list[int], whole: list[int]) -> tuple[list[int], list[int]]:
    start = next(start for start in range(len(whole) + 1) if whole[start : start + len(ids)] == ids)
    return whole[:start], whole[start + len(ids) :]


def padded(tokenizer: Any, windows: Sequence[list[int]], side: str = "right") -> Any:
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    batch = tokenizer.pad({"input_ids": list(windows)}, padding_side=side, return_tensors="pt")
    return batch.to(best_device())


def _from_hub(name: str) -> Path:
    try:
        return download(name)
    except Exception as error:
        raise ItemcastError(
            f"the model {name} is not a folder, and can't be downloaded from the Hugging Face hub "
            f"({_gist(error)}). Check the name, or give a folder that holds a copy."
        ) from error


def _weight_files(folder: Path) -> list[Path]:
    safe, older = (sorted(folder.glob(pattern)) for pattern in WEIGHTS)
    return safe or older


def _fingerprint(weights: list[Path]) -> str:
    digest = sha256()
    for path in weights:
        size = path.stat().st_size
        with path.open("rb") as file:
            for sample in range(_SAMPLES):
                file.seek(size * sample // _SAMPLES)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:32]


def _gist(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Hide transformers' list of unused heads, which reads like an error and is none."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
