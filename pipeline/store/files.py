"""Keeps result files as they are, cut into numbered parts, so that a cached run restores them without zarr."""

from pathlib import Path
from typing import Any

from .backends import THREADS, Backend, Bytes, side_by_side
from .hashing import digest_bytes
from .manifest import Manifest

PART_BYTES = 4 << 20


def write_parts(backend: Backend, target: str, folder: Path, facts: dict[str, Any]) -> Manifest:
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir())}

    def write(path: str, name: str, offset: int) -> tuple[str, tuple[int, str]]:
        with (folder / name).open("rb") as file:
            file.seek(offset)
            backend.write(f"{target}/{path}", data := file.read(PART_BYTES))
        return path, (len(data), digest_bytes(data))

    files = dict(side_by_side(lambda part: write(*part), _parts(sizes)))
    return Manifest(facts, {"sizes": sizes}, sum(sizes.values()), files)


def read_parts(backend: Backend, source: str, folder: Path, manifest: Manifest) -> None:
    def read(path: str) -> Bytes:
        return manifest.checked(path, backend.read(f"{source}/{path}"))

    parts = _parts(manifest.layout["sizes"])
    for name in manifest.layout["sizes"]:
        paths = [path for path, owner, _ in parts if owner == name]
        with (folder / Path(name).name).open("wb") as file:
            for start in range(0, len(paths), THREADS):
                file.writelines(side_by_side(read, paths[start : start + THREADS]))


def _parts(sizes: dict[str, int]) -> list[tuple[str, str, int]]:
    """Each part's path in the artifact, the name of its file, and its offset there."""
    places = [(name, offset) for name, size in sizes.items() for offset in range(0, size, PART_BYTES)]
    return [(f"parts/{number}", name, offset) for number, (name, offset) in enumerate(places)]
