"""The extract stage: a front end turns a program into a graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyetrace.pipeline.job import source_root_of
from dyetrace.pipeline.store import digest, digest_file
from dyetrace.stages.model import InputError

from .core import Key, Ref, Resources, Scope, Stage, known

if TYPE_CHECKING:
    from dyetrace.stages.model import FrontEnd, NumberedGraph


@dataclass(frozen=True)
class Facts:
    digest: str  # of the graph
    notices: list[str]
    unmodelled: list[str]
    unresolved: list[str]
    left_out: list[dict[str, str]]  # file and error
    programs: list[str]


def _front_end(scope: Scope) -> FrontEnd:
    from dyetrace.pipeline.job import load_rules
    from dyetrace.stages.extract import CFrontEnd

    given = scope.job.graph
    root = source_root_of(scope.job)
    return CFrontEnd(
        given.program or (),
        root,
        given.include,
        given.define,
        given.rules,
        load_rules,
        given.entry,
        bool(given.keep_going),
    )


class Program:
    """A job's front end, with the digests that its files had when the key was made."""

    def __init__(self, scope: Scope) -> None:
        self.front_end = _front_end(scope)
        self._files: dict[Path, str] = {}
        dependencies = self.front_end.dependencies()
        scope.work.warn(*dependencies.remarks)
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

    def key_of(self, kind: str, key: Sequence[Any]) -> str:
        """Of a piece of the work. The graph of a program is of the stage's version; a parsed file has its own."""
        from .extract_cache import PROGRAM

        return digest(kind, self.by_content(key), *[EXTRACT.version] * (kind == PROGRAM))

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


def _make(inputs: Inputs, out: Ref[NumberedGraph], resources: Resources) -> Facts:
    from .extract_cache import StoreCache

    cache = StoreCache(resources.executor, inputs.program.key_of, inputs.force)
    try:
        result = inputs.program.front_end.extract(cache)
    finally:
        # What came of a file's new text must not stay under the key of its old text.
        if changed := inputs.program.changed_file():
            for kind, key in cache.added:
                resources.store.remove(kind, key)
    if changed:
        raise InputError(f"{changed} changed while it was read; run again")
    left_out = [{"file": file, "error": error} for file, error in result.left_out]
    gaps = list(result.unmodelled), list(result.unresolved)
    facts = Facts(digest(result.graph), list(result.notices), *gaps, left_out, list(result.programs))
    resources.put(out, result.graph, facts)
    return facts


def _warn(scope: Scope, facts: Facts) -> None:
    scope.work.warn(*known(facts.notices))


EXTRACT: Stage[Inputs, NumberedGraph, Facts] = Stage(
    name="extract",
    version=32,
    applies=lambda scope: bool(scope.job.graph.program),
    key=lambda scope: scope.once(Program).key,
    inputs=lambda scope: Inputs(scope.once(Program), scope.work.is_forced(scope.step(EXTRACT))),
    make=_make,
    after=_warn,
    artifact="dyetrace.stages.model:NumberedGraph",
    facts=Facts,
    figures=("unmodelled", "unresolved", "left_out", "programs"),
    unchanged="sources, headers, flags and rules unchanged",
)
