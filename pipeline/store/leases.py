"""A running job's list of the artifacts that it uses, which `gc` leaves alone.

A run lists an artifact before it looks for it; `gc` hides an artifact before it reads the lists a last time. So
whichever comes first, a run never loses what it has found. The list of a killed run stops being renewed, and expires.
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
LEASE_PATH = re.compile(r"leases/[0-9a-f]{32}\.lease(\.[0-9a-f]{32}\.partial)?")


class Lease:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._path = f"leases/{uuid.uuid4().hex}.lease"
        self._held: set[str] = set()
        self._lock = threading.Lock()
        self._ended = threading.Event()
        threading.Thread(target=self._keep_renewed, name="dyetrace-lease", daemon=True).start()

    def hold(self, folder: str) -> None:
        """Protects this folder of the store, and those below it."""
        with self._lock:
            if not covers(self._held, folder):
                self._held.add(folder)
                self._write()

    def end(self) -> None:
        with self._lock, suppress(StoreError):
            self._ended.set()
            if self._held:
                self._backend.delete([self._path])

    def _keep_renewed(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            with self._lock:
                if self._held and not self._ended.is_set():
                    self._write()

    def _write(self) -> None:
        with suppress(StoreError):  # a full or read-only store can still be read
            self._backend.write(self._path, "\n".join(self._held).encode())


def covers(held: set[str], folder: str) -> bool:
    return folder in held or folder.rpartition("/")[0] in held


def is_expired(modified: float) -> bool:
    return time.time() - modified > EXPIRY_SECONDS


def lease_files(backend: Backend) -> list[File]:
    return [file for file in backend.walk("leases") if LEASE_PATH.fullmatch(file.path)]


def held_folders(backend: Backend) -> set[str]:
    """What running jobs use."""
    lists = (backend.read(file.path) for file in lease_files(backend) if not is_expired(file.modified))
    return {folder for data in lists if data for folder in data.decode(errors="replace").split("\n")}
