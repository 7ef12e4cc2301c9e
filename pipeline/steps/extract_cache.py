"""The store and the workers, as a front end sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from dyetrace.kernels.common import progress, progress_part
from dyetrace.pipeline.solve.executors import Executor, Worker
from dyetrace.pipeline.store import Damaged, Store
from dyetrace.stages.model import Extraction, Kept, Part

PROGRAM = "program"

T = TypeVar("T")


@dataclass(frozen=True)
class PartTask:
    key: str
    files: list[tuple[str, str]]  # the kind and key of each
    make: Callable[[list[bytes]], Extraction]


class StoreCache:
    def __init__(self, executor: Executor, key_of: Callable[[str, Sequence[Any]], str], force: bool) -> None:
        self._executor, self._store, self._key_of, self._force = executor, executor.store, key_of, force
        self.added: list[tuple[str, str]] = []

    def get(self, kind: str, key: Sequence[Any], make: Callable[[], bytes]) -> Kept:
        import numpy as np

        name = self._key_of(kind, key)
        content = self._stored(kind, name, lambda: _bytes(self._store, kind, name))
        if content is None:
            content = make()
            self._store.put(kind, name, np.frombuffer(content, np.uint8))
            self.added.append((kind, name))
        return Kept(kind, name, content)

    def parts(self, parts: Sequence[Part]) -> list[Extraction]:
        by_key = {self._key_of(PROGRAM, [[file.name for file in part.files], part.key]): part for part in parts}
        found = {key: self._stored(PROGRAM, key, partial(_read_part, self._store, key)) for key in by_key}
        missing = {key: by_key[key] for key, result in found.items() if result is None}
        self.added += [(PROGRAM, key) for key in missing]
        found |= (self._on_workers if self._executor.is_remote and len(missing) > 1 else self._here)(missing)
        return [result for result in found.values() if result]

    def _here(self, parts: dict[str, Part]) -> Iterator[tuple[str, Extraction]]:
        for key, part in parts.items():
            with progress_part(1 / len(parts)):
                result = part.make([file.content for file in part.files])
            _put_part(self._store, key, result)
            yield key, result

    def _on_workers(self, parts: dict[str, Part]) -> Iterator[tuple[str, Extraction]]:
        tasks = [PartTask(key, [file[:2] for file in part.files], part.make) for key, part in parts.items()]
        tasks.sort(key=lambda task: -sum(len(file.content) for file in parts[task.key].files))
        advance = progress(len(tasks), "programs")
        for index, _ in self._executor.map(analyze_program, tasks, tasks[0].files[0]):
            advance(1)
            yield tasks[index].key, _read_part(self._store, tasks[index].key)

    def _stored(self, kind: str, key: str, read: Callable[[], T]) -> T | None:
        if not self._force and self._store.manifest(kind, key):
            try:
                return read()
            except Damaged as damage:
                self._store.warn(f"{damage}; it will be made again")
        return None


def analyze_program(worker: Worker, store: Store, task: PartTask) -> None:
    _put_part(store, task.key, task.make([_bytes(store, *file) for file in task.files]))


def _bytes(store: Store, kind: str, key: str) -> bytes:
    import numpy as np

    return store.get(kind, key, np.ndarray).tobytes()


def _put_part(store: Store, key: str, result: Extraction) -> None:
    store.put(PROGRAM, key, result.graph, {name: it for name, it in vars(result).items() if name != "graph"})


def _read_part(store: Store, key: str) -> Extraction:
    from dyetrace.stages.model import NumberedGraph

    graph, manifest = store.get(PROGRAM, key, NumberedGraph), store.manifest(PROGRAM, key)
    assert manifest is not None
    return Extraction(graph, **manifest.facts)
