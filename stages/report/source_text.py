"""The source files that locations name. Only files under the source root are read, as reports get shared."""

import os
from collections.abc import Iterable
from pathlib import Path

import xxhash


def relative_name(root: Path, name: str) -> str:
    """A location's file as reports write it: relative to the root, with forward slashes."""
    return Path(os.path.relpath(root / name.replace("\\", "/"), root)).as_posix()


def read_source(root: Path, name: str) -> bytes | None:
    try:
        path = (root / relative_name(root, name)).resolve()
        return path.read_bytes() if path.is_relative_to(root.resolve()) and path.is_file() else None
    except (OSError, ValueError):
        return None


def source_digests(root: Path, names: Iterable[str]) -> dict[str, str]:
    """For each file, a digest of all that a report takes from it. A report is stale once one of them differs."""
    return {
        name: xxhash.xxh3_128_hexdigest(repr(relative_name(root, name)).encode() + (read_source(root, name) or b""))
        for name in names
    }
