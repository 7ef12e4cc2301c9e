"""A running job's list of the artifacts that it uses, which `gc` leaves alone.

A run lists an artifact before it looks for it; `gc` hides an artifact before it reads the lists a last time. So
whichever comes first, a run never loses what it has found. The list of a killed run stops being renewed, and expires.
A bucket cannot append to a file, so the list is cut into short files, and a new entry rewrites only one.
"""

import re
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

from .backends import Backend, File
from .errors import StoreError

RENEW_SECONDS = 30
EXPIRY_SECONDS = 300
FOLDERS_PER_FILE = 64
LEASE_PATH = re.compile(r"leases/[0-9a-f]{32}\.lease(\.[0-9a-f]{32}\.partial)?")


@dataclass
class _ShortList:
    path: str = field(default_factory=lambda: f"leases/{uuid.uuid4().hex}.lease")
    folders: list[str] = field(default_factory=list)
    writing: threading.Lock = field(default_factory=threading.Lock)


class Lease:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._lists: list[_ShortList] = []
        self._last: dict[int, _ShortList] = {}  # by thread, so that none waits for another's write
        self._held: set[str] = set()
        self._is_stored = False
        self._ended = threading.Event()
        threading.Thread(target=self._keep_renewed, name="dyetrace-lease", daemon=True).start()

    def hold(self, folder: str) -> None:
        """Protects this folder of the store, and those below it."""
        if covers(self._held, folder):
            return
        last = self._last.get(threading.get_ident())
        if last is None or len(last.folders) == FOLDERS_PER_FILE:
            last = self._last[threading.get_ident()] = _ShortList()
            self._lists.append(last)
        last.folders.append(folder)
        self._write(last)
        self._held.add(folder)

    def end(self) -> None:
        self._ended.set()
        for each in self._lists:
            with each.writing:  # waits for a write that has begun
                pass
        if self._is_stored:  # a store that is out of reach need not be waited for once more
            with suppress(StoreError):
                self._backend.delete([each.path for each in self._lists])

    def _keep_renewed(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            for each in self._lists:
                self._write(each)

    def _write(self, listed: _ShortList) -> None:
        with listed.writing, suppress(StoreError):  # a full or read-only store can still be read
            if not self._ended.is_set():
                self._backend.write(listed.path, "\n".join(listed.folders).encode())
                self._is_stored = True


def covers(held: set[str], folder: str) -> bool:
    return folder in held or folder.rpartition("/")[0] in held


def is_expired(modified: float) -> bool:
    return time.time() - modified > EXPIRY_SECONDS


def lease_files(backend: Backend) -> list[File]:
    return [file for file in backend.walk("leases") if LEASE_PATH.fullmatch(file.path)]


class Holdings:
    """What running jobs have used since this was made. A file only grows, so it is read again only at a new size."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._sizes: dict[str, int] = {}
        self._folders: set[str] = set()

    def refreshed(self) -> set[str]:
        for file in lease_files(self._backend):
            if not is_expired(file.modified) and self._sizes.get(file.path) != file.nbytes:
                self._sizes[file.path] = file.nbytes
                self._folders.update((self._backend.read(file.path) or b"").decode(errors="replace").split())
        return self._folders
