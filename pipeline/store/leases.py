"""A running job's list of the artifacts that it uses, which `gc` leaves alone.

A run lists an artifact before it looks for it; `gc` hides an artifact before it reads the lists a last time. So
whichever comes first, a run never loses what it has found. The list of a killed run stops being renewed, and expires.
A bucket cannot append to a file, so the list is cut into short files, and a new entry rewrites only the last.
"""

import re
import threading
import time
import uuid
from contextlib import suppress

from .backends import Backend, File
from .errors import StoreError

RENEW_SECONDS = 30
EXPIRY_SECONDS = 300
FOLDERS_PER_FILE = 64
LEASE_PATH = re.compile(r"leases/[0-9a-f]{32}\.lease(\.[0-9a-f]{32}\.partial)?")


class Lease:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._files: list[tuple[str, list[str]]] = []  # the path of each, and its folders
        self._held: set[str] = set()
        self._is_stored = False
        self._lock = threading.Lock()
        self._ended = threading.Event()
        threading.Thread(target=self._keep_renewed, name="dyetrace-lease", daemon=True).start()

    def hold(self, folder: str) -> None:
        """Protects this folder of the store, and those below it."""
        with self._lock:
            if not covers(self._held, folder):
                if len(self._held) % FOLDERS_PER_FILE == 0:
                    self._files.append((f"leases/{uuid.uuid4().hex}.lease", []))
                path, folders = self._files[-1]
                self._held.add(folder)
                folders.append(folder)
                self._write(path, folders)

    def end(self) -> None:
        with self._lock, suppress(StoreError):
            self._ended.set()
            if self._is_stored:  # a store that is out of reach need not be waited for once more
                self._backend.delete([path for path, _ in self._files])

    def _keep_renewed(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            for path, folders in self._files:
                with self._lock:
                    if not self._ended.is_set():
                        self._write(path, folders)

    def _write(self, path: str, folders: list[str]) -> None:
        with suppress(StoreError):  # a full or read-only store can still be read
            self._backend.write(path, "\n".join(folders).encode())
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
