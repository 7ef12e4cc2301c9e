"""Digests of content: 128 bits of XXH3, as 32 hex digits. They guard against accidents, not against forgery."""

import hashlib
import json
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from .packing import as_bytes, pack


def digest_bytes(data: bytes | memoryview) -> str:
    state = xxh3_128()
    state.update(data)  # unlike the one-shot function, without the GIL in every release of xxhash
    return state.hexdigest()


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def digest(*values: Any) -> str:
    """Of anything that the store can hold. The order of a dict counts; the class of a dataclass does not."""
    arrays: list[object] = []
    layout = pack(
        values, lambda _, array: arrays.append([array.dtype.name, array.shape, digest_bytes(as_bytes(array))])
    )
    return digest_bytes(json.dumps([layout, arrays]).encode())
