"""A disk cache of what a pretrained model made of each text.

Item text is secret, and an embedding can be partly turned back into text. So an entry is named by
one hash of its text and masked with another: only someone who has the text can find or read it.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256, shake_256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from itemcast.errors import ItemcastError

Vector = NDArray[np.float32]

_FOLDER_VARIABLE = "ITEMCAST_TEXT_CACHE"


def cached_vectors(
    recipe: str, texts: Sequence[str], compute: Callable[[list[str]], Sequence[Vector]]
) -> Vector:
    """One row a text. `compute` gets those that this recipe hasn't met, each once."""
    secrets = {text: f"{recipe}\0{text}".encode() for text in texts}
    vectors = {}
    with _database() as database:
        for text, secret in secrets.items():
            query = database.execute("SELECT masked FROM vectors WHERE name = ?", [_name(secret)])
            if row := query.fetchone():
                vectors[text] = np.frombuffer(_mask(row[0], secret), dtype="<f4")

    if missing := [text for text in secrets if text not in vectors]:
        for text, vector in zip(missing, compute(missing), strict=True):
            vectors[text] = vector.astype("<f4")
        entries = [
            (_name(secrets[text]), _mask(vectors[text].tobytes(), secrets[text]))
            for text in missing
        ]
        with _database() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", entries)
    return np.array([vectors[text] for text in texts], dtype=np.float32)


def _name(secret: bytes) -> bytes:
    return sha256(b"name\0" + secret).digest()


def _mask(data: bytes, secret: bytes) -> bytes:
    """XOR with a stream drawn from the secret, so it also unmasks."""
    stream = shake_256(b"mask\0" + secret).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    folder = Path(os.environ.get(_FOLDER_VARIABLE) or user_cache_path("itemcast") / "text")
    path = folder / "vectors.sqlite"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (name BLOB PRIMARY KEY, masked BLOB)"
            )
            yield database
    except (OSError, sqlite3.Error) as error:
        raise ItemcastError(
            f"can't use the cache {path} ({error}). "
            f"Delete it, or set {_FOLDER_VARIABLE} to a folder that you can write to."
        ) from None
