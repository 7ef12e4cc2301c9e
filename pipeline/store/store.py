"""Puts artifacts into the store and gets them out."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from .arrays import STREAM_CHUNK_BYTES, ArrayReader, ArrayWriter, StreamWriter
from .backends import WriteFile, open_backend
from .errors import BadFile, Damaged, StoreError
from .leases import Lease
from .manifest import METADATA, Manifest
from .packing import pack

T = TypeVar("T")

DIGEST = "[0-9a-f]{32}"
FOLDER = re.compile(rf"artifacts/(?P<kind>[a-z][a-z_-]*)/(?P<key>{DIGEST}(?:/{DIGEST})?)")
# The files that an artifact can have. Any other in its folder is someone else's.
OWN_FILE = re.compile(r"zarr\.json|[\w.]+/zarr\.json|[\w.]+/c(?:/\d+)+")
# A manifest's time is the artifact's last use, to within this, so that most runs need not write it.
USE_PRECISION_SECONDS = 600


def folder_of(kind: str, key: str) -> str:
    folder = f"artifacts/{kind}/{key}"
    if not FOLDER.fullmatch(folder):
        raise ValueError(f"{kind!r} and {key!r} do not name an artifact")
    return folder


class Draft:
    """An artifact being written. It appears when `finish` has been called and its block ends."""

    def __init__(self, write: WriteFile) -> None:
        self._write = write
        self._arrays = ArrayWriter(write)

    def stream(self, name: str, dtype: str) -> StreamWriter:
        """One more array, beside those of the value, that need never be whole in memory. Close it."""
        return StreamWriter(self._arrays, name, dtype)

    def finish(self, value: Any, facts: Mapping[str, Any] | None) -> Manifest:
        layout = pack(value, self._arrays.save)
        manifest = Manifest(json.loads(json.dumps(dict(facts or {}))), layout, self._arrays.files)
        self._write(METADATA, manifest.encode())
        return manifest


class Store:
    """Artifacts by kind (a lower-case word) and key (a digest, or two with a slash between).

    Within `with store:`, whatever is asked for or put is safe from `gc`, and counts as used.
    `warn` hears of damage that was got round without an exception.
    """

    def __init__(self, location: str | os.PathLike[str], warn: Callable[[str], None] = lambda message: None) -> None:
        self.backend = open_backend(location)
        self.location = self.backend.location
        self.warn = warn
        self._lease: Lease | None = None

    def __enter__(self) -> "Store":
        self._lease = Lease(self.backend)
        return self

    def __exit__(self, *error: object) -> None:
        if self._lease:
            self._lease.end()
        self._lease = None

    def url(self, kind: str, key: str) -> str:
        """Where other programs find the artifact's Zarr group."""
        return f"{self.location}/{folder_of(kind, key)}"

    def manifest(self, kind: str, key: str) -> Manifest | None:
        """None if the artifact is not there. Reads no array."""
        try:
            with self._removed_if_damaged(kind, key):
                return self._read_manifest(kind, key)
        except Damaged as damage:
            self.warn(f"{damage}; it will be made again")
            return None

    def keys_under(self, kind: str, parent: str) -> list[str]:
        """The keys that begin with this digest and a slash."""
        names = self.backend.folders(self._hold(kind, parent))
        return sorted(f"{parent}/{name}" for name in names if re.fullmatch(DIGEST, name))

    def put(self, kind: str, key: str, value: Any = None, facts: Mapping[str, Any] | None = None) -> Manifest:
        """Takes the place of what the key held."""
        with self.draft(kind, key) as draft:
            return draft.finish(value, facts)

    def get(self, kind: str, key: str, cls: type[T]) -> T:
        with self._reading(kind, key) as arrays:
            return arrays.load(cls)

    @contextmanager
    def draft(self, kind: str, key: str) -> Iterator[Draft]:
        with self.backend.publish(self._hold(kind, key)) as write:
            yield Draft(write)

    def stream(self, kind: str, key: str, name: str) -> Iterator[memoryview]:
        """One array's bytes, a checked chunk at a time."""
        with self._reading(kind, key) as arrays:
            yield from arrays.stream(name)

    def put_files(self, kind: str, key: str, folder: Path, facts: Mapping[str, Any] | None = None) -> Manifest:
        """Keeps the files that lie directly in a folder, each as an array of bytes."""
        names = sorted(path.name for path in folder.iterdir())
        with self.draft(kind, key) as draft:
            for index, name in enumerate(names):
                stream = draft.stream(f"file.{index}", "uint8")
                with (folder / name).open("rb") as file:
                    while piece := file.read(STREAM_CHUNK_BYTES):
                        stream.append(piece)
                stream.close()
            return draft.finish(names, facts)

    def get_files(self, kind: str, key: str, folder: Path) -> None:
        """Writes what `put_files` kept into a folder. After `Damaged`, a part of it may be there."""
        with self._reading(kind, key) as arrays:
            for index, name in enumerate(arrays.load(list)):
                with (folder / Path(name).name).open("wb") as file:
                    file.writelines(arrays.stream(f"file.{index}"))

    def verify(self, kind: str, key: str) -> None:
        """Reads every file of the artifact."""
        with self._reading(kind, key) as arrays:
            for path in arrays.manifest.files:
                arrays.read(path)

    def remove(self, kind: str, key: str) -> None:
        folder = folder_of(kind, key)
        paths = [file.path for file in self.backend.walk(folder)]
        self.backend.delete([f"{folder}/{METADATA}"])  # first, so that no part of it is ever taken for the whole
        self.backend.delete([path for path in paths if OWN_FILE.fullmatch(path.removeprefix(f"{folder}/"))])

    def _hold(self, kind: str, key: str) -> str:
        folder = folder_of(kind, key)
        if self._lease:
            self._lease.hold(folder)
        return folder

    def _read_manifest(self, kind: str, key: str) -> Manifest | None:
        path = f"{self._hold(kind, key)}/{METADATA}"
        data = self.backend.read(path)
        if data is None:
            return None
        manifest = Manifest.decode(data, self.url(kind, key))
        if self._lease and time.time() - (self.backend.modified(path) or time.time()) > USE_PRECISION_SECONDS:
            with suppress(StoreError):
                self.backend.write(path, data)
        return manifest

    @contextmanager
    def _reading(self, kind: str, key: str) -> Iterator[ArrayReader]:
        with self._removed_if_damaged(kind, key):
            manifest = self._read_manifest(kind, key)
        if manifest is None:
            raise Damaged(kind, key, "its manifest is missing")
        with self._removed_if_damaged(kind, key):
            yield ArrayReader(self.backend, folder_of(kind, key), manifest)

    @contextmanager
    def _removed_if_damaged(self, kind: str, key: str) -> Iterator[None]:
        try:
            yield
        except BadFile as error:
            self.remove(kind, key)
            raise Damaged(kind, key, str(error)) from error
