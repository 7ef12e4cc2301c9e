"""Lists what a store holds, and removes what has not been used for longest."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .backends import File
from .errors import BadFile, NewerFormat
from .leases import Holdings, covers, is_expired, lease_files
from .manifest import MANIFEST_FILES, Manifest
from .store import DIGEST, FOLDER, OWN_FILE, Store, find_manifest, folder_of

PARTIAL = rf"\.{DIGEST}\.partial"
# A file that is being written has a PARTIAL ending, which zarr puts in the place of `.json`.
STORED_FILE = re.compile(
    rf"{FOLDER.pattern}(?P<draft>{PARTIAL})?/"
    rf"(?:{OWN_FILE.pattern}|(?:[\w.]+/)?zarr(?={PARTIAL}))(?P<replacement>{PARTIAL})?"
)


@dataclass(frozen=True)
class Entry:
    kind: str
    key: str
    files: tuple[File, ...]

    @property
    def folder(self) -> str:
        return folder_of(self.kind, self.key)

    @property
    def manifest_paths(self) -> list[str]:
        return [f"{self.folder}/{name}" for name in MANIFEST_FILES]

    @property
    def is_whole(self) -> bool:
        """Otherwise it is being written, or was when its run was killed."""
        return not set(self.manifest_paths).isdisjoint(file.path for file in self.files)

    @property
    def nbytes(self) -> int:
        return sum(file.nbytes for file in self.files)

    @property
    def last_used(self) -> float:
        return max(file.modified for file in self.files)


@dataclass(frozen=True)
class Collected:
    removed: list[Entry]
    spared: list[Entry]  # they were due for removal, but a running job uses them, or a newer release wrote them
    bytes_left: int


def list_entries(store: Store) -> list[Entry]:
    """The least recently used first. Files that the store did not write are in no entry."""
    groups: dict[tuple[str, str, str | None], list[File]] = defaultdict(list)
    for file in store.backend.walk("artifacts"):
        if named := STORED_FILE.fullmatch(file.path):
            groups[named["kind"], named["key"], named["draft"] or named["replacement"]].append(file)
    entries = [Entry(kind, key, tuple(files)) for (kind, key, _), files in groups.items()]
    return sorted(entries, key=lambda entry: (entry.last_used, entry.folder))


def collect_garbage(store: Store, older_than: float | None, max_bytes: int | None, dry_run: bool = False) -> Collected:
    """Removes what killed runs left, what was not used in `older_than` seconds, then the oldest down to `max_bytes`."""
    entries = list_entries(store)
    left, now = sum(entry.nbytes for entry in entries), time.time()
    holdings = Holdings(store.backend)
    held = set(holdings.refreshed())
    removed, spared = [], []
    for entry in _leftovers_first(entries):
        too_old = older_than is not None and now - entry.last_used > older_than
        if entry.is_whole and not too_old and (max_bytes is None or left <= max_bytes):
            continue
        must_stay = covers(held, entry.folder) or _is_newer(store, entry)
        if must_stay or not (dry_run or _remove_unless_held(store, entry, holdings)):
            spared.append(entry)
        else:
            removed.append(entry)
            left -= entry.nbytes
    if not dry_run:
        store.backend.delete([file.path for file in lease_files(store.backend) if is_expired(file.modified)])
    return Collected(removed, spared, left)


def _leftovers_first(entries: list[Entry]) -> Iterator[Entry]:
    yield from (entry for entry in entries if not entry.is_whole and is_expired(entry.last_used))
    yield from (entry for entry in entries if entry.is_whole)


def _is_newer(store: Store, entry: Entry) -> bool:
    try:
        if found := find_manifest(store.backend, entry.folder):
            Manifest.decode(found[1], entry.folder)
    except (NewerFormat, BadFile) as error:
        return isinstance(error, NewerFormat)
    return False


def _remove_unless_held(store: Store, entry: Entry, holdings: Holdings) -> bool:
    """Hides the artifact, and only then asks again who uses it; see leases.py."""
    manifest = find_manifest(store.backend, entry.folder)
    if entry.is_whole:
        store.backend.delete(entry.manifest_paths)
    elif manifest and not any(".partial" in file.path for file in entry.files):
        return False  # a run has written it anew since it was listed
    if covers(holdings.refreshed(), entry.folder):
        if entry.is_whole and manifest:
            store.backend.write(*manifest)
        return False
    store.backend.delete([file.path for file in entry.files])
    return True
