"""Dataclasses as a zip of JSON and NumPy arrays. Loading one runs no code from it."""

import io
import json
import zipfile
from collections.abc import Collection
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from itemcast.errors import ItemcastError
from itemcast.files import write_atomically

FORMAT = "itemcast text model"
VERSION = 1

_MANIFEST = "model.json"


def archive_bytes(value: Any) -> bytes:
    arrays: list[np.ndarray] = []
    manifest = {"format": FORMAT, "format_version": VERSION, "content": _encode(value, arrays)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        # Unlike writestr, open gives a member a fixed date, so a rerun gives the same bytes.
        with archive.open(_MANIFEST, "w") as member:
            member.write(json.dumps(manifest, indent=1).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def save_archive(value: Any, path: str | Path) -> None:
    write_atomically(path, archive_bytes(value))


def load_archive(path: str | Path, expected: type, parts: Collection[type]) -> Any:
    """An instance of `expected`, built from no classes but it and `parts`."""
    classes = {kind.__name__: kind for kind in (expected, *parts)}
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ItemcastError(f"can't read {path}: {error.strerror}. Check the path.") from None
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format_version"] != VERSION:
                raise ItemcastError(
                    f"{path} has format version {manifest['format_version']}, and this itemcast "
                    f"reads version {VERSION}. Use the itemcast that wrote it, or fit it again."
                )
            value = _decode(manifest["content"], archive, classes)
    except ItemcastError:
        raise
    except Exception:
        # Damage can make zipfile and its decompressors raise nearly anything.
        value = None
    if not isinstance(value, expected):
        raise ItemcastError(f"{path} is not a model from `itemcast text fit`, or is damaged.")
    return value


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": f"{len(arrays) - 1}.npy"}
    if is_dataclass(value):
        parts = {part.name: _encode(getattr(value, part.name), arrays) for part in fields(value)}
        return {"type": type(value).__name__, **parts}
    if isinstance(value, dict):
        return {"entries": {key: _encode(entry, arrays) for key, entry in value.items()}}
    if isinstance(value, tuple):
        return [_encode(entry, arrays) for entry in value]
    return value


def _decode(value: Any, archive: zipfile.ZipFile, classes: dict[str, type]) -> Any:
    match value:
        case {"type": kind, **parts}:
            decoded = {str(name): _decode(part, archive, classes) for name, part in parts.items()}
            return classes[kind](**decoded)
        case {"array": name}:
            return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        case {"entries": dict(entries)}:
            return {key: _decode(entry, archive, classes) for key, entry in entries.items()}
        case list():
            return tuple(_decode(entry, archive, classes) for entry in value)
    return value
