"""Where a store's files live: a folder, or a bucket. Paths are relative to the store, with forward slashes."""

from __future__ import annotations

import errno
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .errors import StoreError

Bytes = bytes | memoryview
THREADS = 8


@dataclass(frozen=True)
class File:
    path: str
    nbytes: int
    modified: float


class Backend(Protocol):
    location: str
    chunk_bytes: int

    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""

    def write(self, path: str, data: Bytes) -> None:
        """Readers see the old file or the new one, never a part."""

    def publish(self, folder: str) -> AbstractContextManager[str]:
        """Gives the folder in which to write an artifact's files, the manifest last."""

    def modified(self, path: str) -> float | None: ...

    def folders(self, folder: str) -> list[str]: ...

    def walk(self, folder: str) -> list[File]: ...

    def delete(self, paths: list[str]) -> None: ...


def side_by_side(transfer: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(transfer, items))


def partial_name(path: str) -> str:
    return f"{path}.{uuid.uuid4().hex}.partial"


class Folder:
    """Nothing is synced to disk: what a power cut tears fails its checksum, and is made again."""

    chunk_bytes = 16 << 20

    def __init__(self, location: str) -> None:
        self._root = Path(location).expanduser().absolute()
        self.location = str(self._root)

    def read(self, path: str) -> bytes | None:
        with self.explained("read"), suppress(FileNotFoundError):
            return (self._root / path).read_bytes()
        return None

    def write(self, path: str, data: Bytes) -> None:
        partial = self._root / partial_name(path)
        with self.explained("write to"):
            try:
                partial.parent.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(data)
                partial.replace(self._root / path)
            except BaseException:
                partial.unlink(missing_ok=True)
                raise

    @contextmanager
    def publish(self, folder: str) -> Iterator[str]:
        partial = partial_name(folder)
        try:
            yield partial
            with self.explained("write to"):
                _move_into_place(self._root / partial, self._root / folder)
        finally:
            shutil.rmtree(self._root / partial, ignore_errors=True)

    def modified(self, path: str) -> float | None:
        with self.explained("read"), suppress(FileNotFoundError):
            return (self._root / path).stat().st_mtime
        return None

    def folders(self, folder: str) -> list[str]:
        with self.explained("read"), suppress(FileNotFoundError), os.scandir(self._root / folder) as entries:
            return [entry.name for entry in entries if entry.is_dir()]
        return []

    def walk(self, folder: str) -> list[File]:
        """Links are never ours, so they are neither listed nor followed."""
        found = []
        with self.explained("read"), suppress(FileNotFoundError), os.scandir(self._root / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    found += self.walk(f"{folder}/{entry.name}")
                elif entry.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        found.append(File(f"{folder}/{entry.name}", entry.stat().st_size, entry.stat().st_mtime))
        return found

    def delete(self, paths: list[str]) -> None:
        with self.explained("remove files from"):
            for path in paths:
                (self._root / path).unlink(missing_ok=True)
                with suppress(OSError):  # at the first folder that still holds something
                    for parent in Path(path).parents[:-3]:  # others may be about to write into artifacts/KIND
                        (self._root / parent).rmdir()

    @contextmanager
    def explained(self, action: str) -> Iterator[None]:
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
        # The artifact is there already. Its files are replaced one by one, so that a reader never meets a gap.
        files = [file for file in partial.rglob("*") if file.is_file()]
        for file in sorted(files, key=lambda file: file.parent == partial):  # the manifest last
            target = final / file.relative_to(partial)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
