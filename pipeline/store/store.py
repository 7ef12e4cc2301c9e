"""Puts artifacts into the store and gets them out. Only reading or writing an array imports zarr."""

from __future__ import annotations

import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlsplit

from .backends import Backend, Folder
from .behind import WriteBehind
from .errors import BadFile, Damaged, StoreError
from .files import read_parts, write_parts
from .leases import Lease
from .manifest import GROUP, MANIFEST_FILES, RECORD, Manifest, describe

if TYPE_CHECKING:
    from .arrays import ArrayReader, Draft

T = TypeVar("T")

DIGEST = "[0-9a-f]{32}"
FOLDER = re.compile(rf"artifacts/(?P<kind>[a-z][a-z_-]*)/(?P<key>{DIGEST}(?:/{DIGEST})?)")
# The files that an artifact can have. Any other in its folder is someone else's.
OWN_FILE = re.compile(r"record\.json|parts/\d+|(?:[\w.]+/)?zarr\.json|[\w.]+/c(?:/\d+)+")
# A manifest's time is the artifact's last use, to within this, so that most runs need not write it.
USE_PRECISION_SECONDS = 600
INTERRUPTED_WAIT_SECONDS = 0.4


def folder_of(kind: str, key: str) -> str:
    folder = f"artifacts/{kind}/{key}"
    if not FOLDER.fullmatch(folder):
        raise ValueError(f"{kind!r} and {key!r} do not name an artifact")
    return folder


def open_backend(location: str) -> Backend:
    if location.startswith("file://"):
        return Folder(unquote(urlsplit(location).path))
    if "://" in location:
        from .bucket import Bucket

        return Bucket(location)
    return Folder(location)


class Store:
    """Artifacts by kind (a lower-case word) and key (a digest, or two with a slash between).

    Within `with store:`, whatever is asked for or put is safe from `gc` and counts as used, and `put` writes arrays in
    the background, unless it is called on another thread: those run side by side as it is.

    `warn` hears of damage that was handled without an exception.
    """

    def __init__(self, location: str | os.PathLike[str], warn: Callable[[str], None] = lambda message: None) -> None:
        self.backend = open_backend(os.fspath(location))
        self.location = self.backend.location
        self.warn = warn
        self._lease: Lease | None = None
        self._opener: threading.Thread | None = None
        self._behind = WriteBehind()

    def __enter__(self) -> Store:
        self._lease, self._opener = Lease(self.backend), threading.current_thread()
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        """A run that fails still keeps its last artifact, and reports its own error. Ctrl-C waits only a moment."""
        try:
            if error is None:
                self.flush()
            else:
                with suppress(StoreError, TimeoutError):
                    self._behind.wait(None if isinstance(error, Exception) else INTERRUPTED_WAIT_SECONDS)
        finally:
            if self._lease:
                self._lease.end()
            self._lease = None

    def url(self, kind: str, key: str) -> str:
        """Where other programs find the artifact's Zarr group."""
        return f"{self.location}/{folder_of(kind, key)}"

    def manifest(self, kind: str, key: str) -> Manifest | None:
        """None if the artifact is not there. Reads no array."""
        if (pending := self._behind.pending) and pending.folder == folder_of(kind, key) and not pending.done.done():
            return pending.manifest
        try:
            return self._read_manifest(kind, key)
        except Damaged as damage:
            self.warn(f"{damage}; it will be made again")
            return None

    def keys_under(self, kind: str, parent: str) -> list[str]:
        """The keys that begin with this digest and a slash."""
        names = self.backend.folders(self._hold(kind, parent))
        return sorted(f"{parent}/{name}" for name in names if re.fullmatch(DIGEST, name))

    def put(self, kind: str, key: str, value: Any = None, facts: Mapping[str, Any] | None = None) -> Manifest:
        """Takes the place of what the key held. The value's arrays may be written later, so they must not change."""
        folder = self._hold(kind, key)
        manifest, arrays = describe(value, facts)

        def write() -> None:
            with self._drafting(folder, kind) as draft:
                draft.finish_with(manifest, arrays)

        if not arrays:
            self._write_record(folder, folder, manifest)
        elif self._lease and threading.current_thread() is self._opener:
            self._behind.start(folder, manifest, write)
        else:
            write()
        return manifest

    def flush(self) -> None:
        """Waits until other processes can see all that was put. Raises StoreError if some of it was not written."""
        self._behind.wait()

    def get(self, kind: str, key: str, cls: type[T]) -> T:
        with self._reading(kind, key) as arrays:
            return arrays.load(cls)

    @contextmanager
    def draft(self, kind: str, key: str) -> Iterator[Draft]:
        """An artifact that is written in pieces. Call its `finish`; it appears when the block ends."""
        with self._drafting(self._hold(kind, key), kind) as draft:
            yield draft
            self.flush()

    def stream(self, kind: str, key: str, name: str) -> Iterator[memoryview]:
        """One array's bytes, a checked chunk at a time."""
        with self._reading(kind, key) as arrays:
            yield from arrays.stream(name)

    def put_files(self, kind: str, key: str, folder: Path, facts: Mapping[str, Any] | None = None) -> Manifest:
        """Keeps the files that lie directly in a folder."""
        final = self._hold(kind, key)
        with self.backend.publish(final) as target:
            manifest = write_parts(self.backend, target, folder, describe(None, facts)[0].facts)
            self.flush()
            self._write_record(target, final, manifest)
        return manifest

    def get_files(self, kind: str, key: str, folder: Path) -> None:
        """Writes what `put_files` kept into a folder. After `Damaged`, a part of it may be there."""
        manifest = self._required_manifest(kind, key)
        if "sizes" in manifest.layout:
            with self._removed_if_damaged(kind, key):
                read_parts(self.backend, folder_of(kind, key), folder, manifest)
            return
        for index, name in enumerate(self.get(kind, key, list)):  # format 1 kept each file as an array
            with (folder / Path(name).name).open("wb") as file:
                file.writelines(self.stream(kind, key, f"file.{index}"))

    def verify(self, kind: str, key: str) -> None:
        """Reads every file of the artifact."""
        manifest = self._required_manifest(kind, key)
        with self._removed_if_damaged(kind, key):
            for path in manifest.files:
                manifest.checked(path, self.backend.read(f"{folder_of(kind, key)}/{path}"))

    def remove(self, kind: str, key: str) -> None:
        folder = self._hold(kind, key)
        paths = [file.path for file in self.backend.walk(folder)]
        # The manifest goes first, so that a part of the artifact is never taken for the whole.
        self.backend.delete([f"{folder}/{name}" for name in MANIFEST_FILES])
        self.backend.delete([path for path in paths if OWN_FILE.fullmatch(path.removeprefix(f"{folder}/"))])

    def _hold(self, kind: str, key: str) -> str:
        """The artifact's folder, which is now leased, and is not being written in the background."""
        folder = folder_of(kind, key)
        if self._lease:
            self._lease.hold(folder)
        if (pending := self._behind.pending) and pending.folder.startswith(folder):
            self.flush()
        return folder

    def _write_record(self, target: str, final: str, manifest: Manifest) -> None:
        self.backend.write(f"{target}/{RECORD}", json.dumps(manifest.attributes()).encode())
        self.backend.delete([f"{final}/{GROUP}"])  # one that format 1 left would be found first

    def _read_manifest(self, kind: str, key: str) -> Manifest | None:
        found = find_manifest(self.backend, self._hold(kind, key))
        if found is None:
            return None
        path, data = found
        with self._removed_if_damaged(kind, key):
            manifest = Manifest.decode(data, self.url(kind, key))
        if self._lease and time.time() - (self.backend.modified(path) or time.time()) > USE_PRECISION_SECONDS:
            with suppress(StoreError):
                self.backend.write(path, data)  # a bucket has no other way to touch a file
        return manifest

    def _required_manifest(self, kind: str, key: str) -> Manifest:
        if manifest := self._read_manifest(kind, key):
            return manifest
        raise Damaged(kind, key, "its manifest is missing")

    @contextmanager
    def _drafting(self, folder: str, kind: str) -> Iterator[Draft]:
        from .arrays import Draft

        with self.backend.publish(folder) as target:
            yield (draft := Draft(self.backend, target, kind))
            if draft.is_group:
                draft.write_group()
            else:
                self._write_record(target, folder, draft.manifest)

    @contextmanager
    def _reading(self, kind: str, key: str) -> Iterator[ArrayReader]:
        from .arrays import ArrayReader

        manifest = self._required_manifest(kind, key)
        with self._removed_if_damaged(kind, key):
            yield ArrayReader(self.backend, folder_of(kind, key), manifest)

    @contextmanager
    def _removed_if_damaged(self, kind: str, key: str) -> Iterator[None]:
        try:
            yield
        except BadFile as error:
            self.remove(kind, key)
            raise Damaged(kind, key, str(error)) from error


def find_manifest(backend: Backend, folder: str) -> tuple[str, bytes] | None:
    """Its path and its bytes."""
    for name in MANIFEST_FILES:
        if (data := backend.read(f"{folder}/{name}")) is not None:
            return f"{folder}/{name}", data
    return None
