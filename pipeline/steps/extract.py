"""The extract stage: a front end turns a program into a graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyetrace.pipeline.job import source_root_of
from dyetrace.pipeline.store import Damaged, Store, digest, digest_file
from dyetrace.stages.model import FrontEnd, InputError

from .core import Key, Ref, Resources, Scope, Stage, known

if TYPE_CHECKING:
    from dyetrace.stages.model import NumberedGraph


@dataclass(frozen=True)
class Facts:
    digest: str  # of the graph
    notices: list[str]
    unmodelled: list[str]
    unresolved: list[str]


def _front_end(scope: Scope) -> FrontEnd:
    from dyetrace.pipeline.job import load_rules
    from dyetrace.stages.extract import CFrontEnd

    given = scope.job.graph
    root = source_root_of(scope.job)
    return CFrontEnd(given.program or (), root, given.include, given.define, given.rules, load_rules)


class Program:
    """A job's front end, with the digests that its files had when the key was made."""

    def __init__(self, scope: Scope) -> None:
        self.front_end = _front_end(scope)
        self._files: dict[Path, str] = {}
        dependencies = self.front_end.dependencies()
        causes = {name: self.by_content(value) for name, value in dependencies.named.items()}
        self.key = Key(EXTRACT.digest(causes, self.by_content(dependencies.other)), causes)

    def by_content(self, value: Any) -> Any:
        """The value, with each path replaced by the digest of its file."""
        if isinstance(value, list | tuple):
            return [self.by_content(each) for each in value]
        if not isinstance(value, Path):
            return value
        if value not in self._files:
            self._files[value] = _digest(value)
        return self._files[value]

    @property
    def files(self) -> list[Path]:
        return list(self._files)

    def changed_file(self) -> Path | None:
        return next((path for path, before in self._files.items() if _digest(path) != before), None)


def _digest(path: Path) -> str:
    try:
        return digest_file(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@dataclass(frozen=True)
class Inputs:
    program: Program
    force: bool


class _FileCache:
    """The store, as a front end sees it."""

    def __init__(self, store: Store, inputs: Inputs) -> None:
        self._store, self._inputs = store, inputs
        self.added: list[tuple[str, str]] = []

    def get(self, kind: str, key: Sequence[Any], make: Callable[[], bytes]) -> bytes:
        import numpy as np

        store, name = self._store, digest(kind, self._inputs.program.by_content(key))
        if not self._inputs.force and store.manifest(kind, name):
            try:
                return store.get(kind, name, np.ndarray).tobytes()
            except Damaged as damage:
                store.warn(f"{damage}; it will be made again")
        content = make()
        store.put(kind, name, np.frombuffer(content, np.uint8))
        self.added.append((kind, name))
        return content


def _make(inputs: Inputs, out: Ref[NumberedGraph], resources: Resources) -> Facts:
    cache = _FileCache(resources.store, inputs)
    try:
        result = inputs.program.front_end.extract(cache)
    finally:
        # What came of a file's new text must not stay under the key of its old text.
        if changed := inputs.program.changed_file():
            for kind, key in cache.added:
                resources.store.remove(kind, key)
    if changed:
        raise InputError(f"{changed} changed while it was read; run again")
    facts = Facts(digest(result.graph), list(result.notices), list(result.unmodelled), list(result.unresolved))
    resources.put(out, result.graph, facts)
    return facts


def _warn(scope: Scope, facts: Facts) -> None:
    scope.work.warn(*known(facts.notices))


EXTRACT: Stage[Inputs, NumberedGraph, Facts] = Stage(
    name="extract",
    version=7,
    applies=lambda scope: bool(scope.job.graph.program),
    key=lambda scope: scope.once(Program).key,
    inputs=lambda scope: Inputs(scope.once(Program), scope.work.is_forced(scope.step(EXTRACT))),
    make=_make,
    after=_warn,
    artifact="dyetrace.stages.model:NumberedGraph",
    facts=Facts,
    figures=("unmodelled", "unresolved"),
    unchanged="sources, headers, flags and rules unchanged",
)
