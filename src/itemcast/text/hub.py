"""Downloading pretrained models. Only a model's name is ever sent to the hub."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

# huggingface_hub reads this as it is imported, which is why the imports below come late.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

TOKENIZER_AND_CONFIG = ["*.json", "*.txt", "*.model", "*.jinja", "*.codes"]
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def download(name: str) -> Path:
    """The model's folder in the hub's cache. A copy that is known to be whole needs no request."""
    cached = _cached_folder(name)
    begun = next((weights for weights in WEIGHTS if cached and any(cached.glob(weights))), None)
    if begun and _has_list_of_files(name):
        with suppress(OSError):
            return _snapshot(name, begun, local_files_only=True)
    # The rest must come from the same revision, whose weights a saved model may name.
    revision = cached.name if cached and begun else None
    try:
        for weights in [begun] if begun else WEIGHTS:
            folder = _snapshot(name, weights, revision=revision)
            if any(folder.glob(weights)):
                break
    except Exception:
        if cached and begun and not _has_list_of_files(name):
            # Another program made this copy, and without the hub nothing says that it lacks a file.
            return cached
        raise
    return folder


def _cached_folder(name: str) -> Path | None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import IncompleteSnapshotError

    try:
        return Path(snapshot_download(name, local_files_only=True))
    except IncompleteSnapshotError as partial:
        return Path(partial.snapshot_path)
    except OSError:
        return None


def _has_list_of_files(name: str) -> bool:
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with suppress(CachedRepoTreeNotFoundError):
        return bool(get_cached_repo_tree(name))
    return False


def _snapshot(name: str, weights: str, **options: Any) -> Path:
    from huggingface_hub import snapshot_download

    patterns = [*TOKENIZER_AND_CONFIG, weights]
    return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*", **options))
