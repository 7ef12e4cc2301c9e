"""Where a store's files live: a folder, or a bucket. Paths are relative to the store, with forward slashes."""

import errno
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

from .errors import StoreError
from .manifest import METADATA

Bytes = bytes | memoryview
WriteFile = Callable[[str, Bytes], None]


@dataclass(frozen=True)
class File:
    path: str
    nbytes: int
    modified: float


class Backend(Protocol):
    location: str

    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""

    def read_into(self, path: str, target: memoryview) -> int | None:
        """The size of the file, or None. `target` is filled only if it has just that size."""

    def write(self, path: str, data: Bytes) -> None:
        """Readers see the old file or the new one, never a part."""

    def publish(self, folder: str) -> AbstractContextManager[WriteFile]:
        """Takes the files of an artifact, the manifest last."""

    def modified(self, path: str) -> float | None: ...

    def folders(self, folder: str) -> list[str]: ...

    def walk(self, folder: str) -> list[File]: ...

    def delete(self, paths: list[str]) -> None: ...


def open_backend(location: str | os.PathLike[str]) -> Backend:
    text = os.fspath(location)
    if text.startswith("file://"):
        return Folder(unquote(urlsplit(text).path))
    if "://" in text:
        from .bucket import Bucket

        return Bucket(text)
    return Folder(text)


def partial_name(path: Path) -> Path:
    return path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")


class Folder:
    """Nothing is synced to disk: what a power cut tears fails its checksum, and is made again."""

    def __init__(self, location: str) -> None:
        self._root = Path(location).expanduser().absolute()
        self.location = str(self._root)

    def read(self, path: str) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return (self._root / path).read_bytes()
        return None

    def read_into(self, path: str, target: memoryview) -> int | None:
        with self._explained("read"), suppress(FileNotFoundError), (self._root / path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            return file.readinto(target) if size == len(target) else size
        return None

    def write(self, path: str, data: Bytes) -> None:
        partial = partial_name(self._root / path)
        with self._explained("write to"):
            try:
                self._create(partial, data)
                partial.replace(self._root / path)
            finally:
                partial.unlink(missing_ok=True)

    @contextmanager
    def publish(self, folder: str) -> Iterator[WriteFile]:
        partial = partial_name(self._root / folder)
        try:
            yield lambda path, data: self._create(partial / path, data)
            with self._explained("write to"):
                _move_into_place(partial, self._root / folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def modified(self, path: str) -> float | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return (self._root / path).stat().st_mtime
        return None

    def folders(self, folder: str) -> list[str]:
        with self._explained("read"), suppress(FileNotFoundError), os.scandir(self._root / folder) as entries:
            return [entry.name for entry in entries if entry.is_dir()]
        return []

    def walk(self, folder: str) -> list[File]:
        """Links are never ours, so they are neither listed nor followed."""
        found = []
        with self._explained("read"), suppress(FileNotFoundError), os.scandir(self._root / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    found += self.walk(f"{folder}/{entry.name}")
                elif entry.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        found.append(File(f"{folder}/{entry.name}", entry.stat().st_size, entry.stat().st_mtime))
        return found

    def delete(self, paths: list[str]) -> None:
        with self._explained("remove files from"):
            for path in paths:
                (self._root / path).unlink(missing_ok=True)
                with suppress(OSError):  # at the first folder that still holds something
                    for parent in Path(path).parents[:-3]:  # others may be about to write into artifacts/KIND
                        (self._root / parent).rmdir()

    def _create(self, file: Path, data: Bytes) -> None:
        with self._explained("write to"):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            advice = ". What it holds is unharmed; make room with `dyetrace cache gc`, or use another --store"
            raise StoreError(f"cannot {action} the store {self._root}: {error.strerror}{advice * full}") from error


def _move_into_place(partial: Path, final: Path) -> None:
    try:
        partial.rename(final)
    except OSError:
        if not final.is_dir():
            raise
        # One key means one content, so a run that is reading it meanwhile meets the same bytes, and no gap.
        arrays = [file for file in partial.glob("*/**/*") if file.is_file()]
        for file in [*arrays, partial / METADATA]:
            target = final / file.relative_to(partial)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
