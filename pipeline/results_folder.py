"""A job's folder of results. It changes only once all of them are ready, and users' own files in it are left alone.

New files gather in a hidden folder and are then renamed into place. run.json lists the files that are ours and comes
last, so it is there only when the folder is whole. Until then a ledger lists them, in case of a crash.
"""

import fcntl
import json
import os
import shutil
import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Self

from dyetrace.stages.model import InputError
from dyetrace.stages.report import MERGED_FILES, QUERY_FILES

from .errors import writing_to

RUN_FILE = "run.json"
STAGING = ".dyetrace-partial"
LEDGER = ".dyetrace-files.json"
JOB_FILES = (RUN_FILE, *MERGED_FILES)


class ResultsFolder:
    """Nothing on disk is touched before `staging` or `publish`. From then on, other runs of the job wait."""

    def __init__(self, path: Path, remembered: Iterable[str] = ()) -> None:
        """`remembered` is the store's list of the last run's files, for when run.json is gone or damaged."""
        self.path, self._remembered = path, remembered
        self._cleanup, self._first_use = ExitStack(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def check_usable(self, queries: Iterable[str]) -> None:
        """Refuses, before any work is done, a place where results cannot go."""
        for folder in [*reversed(self.path.parents), self.path, *(self.path / query for query in queries)]:
            if os.path.lexists(folder) and not folder.is_dir():
                raise InputError(f"results go in {folder}, but that is not a folder; move it, or choose another --out")
        nearest = next(folder for folder in [self.path, *self.path.parents] if folder.is_dir())
        if not os.access(nearest, os.W_OK):
            raise InputError(f"results go in {self.path}, but {nearest} is not writable; choose another --out")

    def check_spares(self, inputs: Iterable[Path], queries: Iterable[str]) -> None:
        """Refuses to replace a file that the job itself reads."""
        for path in self.replaced(inputs, queries):
            raise InputError(f"this job reads {path}, and its results would replace it; copy it elsewhere first")

    def replaced(self, paths: Iterable[Path], queries: Iterable[str]) -> list[Path]:
        ours = {(self.path / name).resolve() for name in self._owned(queries)}
        return [path for path in paths if path.resolve() in ours]

    def staging(self, query: str) -> Path:
        """An empty folder for the query's new files."""
        with self._first_use:
            folder = self._staging_root / query
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    @cached_property
    def _staging_root(self) -> Path:
        self._lock()
        root = self.path / STAGING
        shutil.rmtree(root, ignore_errors=True)  # a killed run may have left it
        root.mkdir()
        self._cleanup.callback(shutil.rmtree, root, ignore_errors=True)
        return root

    def _lock(self) -> None:
        with suppress(FileExistsError):
            self.path.mkdir(parents=True)
        descriptor = os.open(self.path, os.O_RDONLY)
        self._cleanup.callback(os.close, descriptor)
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)

    def staged_files(self) -> list[str]:
        root = self._staging_root
        return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())

    def publish(self, summary: Mapping[str, Any]) -> None:
        """`summary` becomes run.json. Its `files` are the staged ones."""
        files, root = summary["files"], self._staging_root
        for name in [*files, RUN_FILE]:
            if (self.path / name).is_dir():
                raise InputError(f"a result goes in {self.path / name}, but that is a folder; move it")
        owned = self._owned(summary["queries"])
        with writing_to(self.path):
            (root / RUN_FILE).write_text(json.dumps(summary, indent=2) + "\n")
            (root / LEDGER).write_text(json.dumps({"files": sorted({*owned, *files})}))
        (root / LEDGER).replace(self.path / LEDGER)
        (self.path / RUN_FILE).unlink(missing_ok=True)
        for name in owned.difference(files):
            self._remove(name)
        for name in [*files, RUN_FILE]:
            (self.path / name).parent.mkdir(exist_ok=True)
            (root / name).replace(self.path / name)
        (self.path / LEDGER).unlink()

    def _owned(self, queries: Iterable[str]) -> set[str]:
        """What earlier runs wrote, and any file with the name of a result of these queries."""
        names = {f"{query}/{name}" for query in queries for name in QUERY_FILES}
        return names.union(self._listed_in(RUN_FILE) or self._remembered, self._listed_in(LEDGER))

    def _listed_in(self, record: str) -> list[str]:
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            return list(filter(_could_be_ours, json.loads((self.path / record).read_bytes())["files"]))
        return []

    def _remove(self, name: str) -> None:
        path = self.path / name
        if path.is_file():
            path.unlink()
            with suppress(OSError):  # unless it still holds something
                path.parent.rmdir()


def _could_be_ours(name: str) -> bool:
    """run.json may have been edited, so a name in it is not enough to have a file removed."""
    match PurePosixPath(name).parts:
        case [file]:
            return file in JOB_FILES
        case [query, file]:
            return query not in ("..", "/", "//") and (file in QUERY_FILES or file.startswith("rollup-"))
    return False
