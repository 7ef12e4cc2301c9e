"""What the Python interface gives back: a finished job, and a query's tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, Any, TypeVar

from dyetrace.stages.model import InputError

from .job import Graph, Query
from .runner import JobRun, Runner
from .steps import INGEST, SOLVE, Batches, Selection, report_options, results_of
from .steps.core import Observer, Scope

if TYPE_CHECKING:
    import pyarrow as pa

S = TypeVar("S", Graph, Query)
_QUERIES_SHOWN = 5  # a repr should fit a line or two


class Tables(dict[str, "pa.Table"]):
    """A query's outputs. It prints their sizes and columns, where a dict would print their cells."""

    def __repr__(self) -> str:
        tables = (f"{name!r}: <{counted(len(it), 'row')}: {', '.join(it.column_names)}>" for name, it in self.items())
        return f"{{{', '.join(tables)}}}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True, repr=False)
class Result:
    """A finished job: its results folder, and what its run.json holds."""

    folder: Path
    summary: dict[str, Any]
    _answers: StoredAnswers = field(compare=False)

    def tables(self, query: str | None = None) -> Tables:
        """A query's outputs as Arrow, each under the stem of its file. A job's only query needs no name."""
        solved = self._answers.queries
        name = next(iter(solved)) if query is None and len(solved) == 1 else query
        if name is None or name not in solved:
            raise InputError(f"name one of the queries that were solved: {', '.join(solved) or 'there is none'}")
        return self._answers.tables(name)

    def __repr__(self) -> str:
        queries = [
            f"{name}: {'not solved' if figures['pairs'] is None else counted(figures['pairs'], 'pair')}"
            for name, figures in self.summary["queries"].items()
        ]
        shown = queries[:_QUERIES_SHOWN] + [f"{len(queries) - _QUERIES_SHOWN:,} more"] * (len(queries) > _QUERIES_SHOWN)
        return f"<Result in {self.folder}{', failed' * self.summary['failed']}; {'; '.join(shown) or 'no query'}>"


class StoredAnswers:
    """Finds a run's answers in the store, whatever has become of its input. The result files have lost the types.

    The graph is there under its id. The files that queries name, and a grammar, are not, so their bytes are kept here.
    """

    def __init__(self, run: JobRun, summary: Mapping[str, Any]) -> None:
        store = run.settings.store if "://" in run.settings.store else str(Path(run.settings.store).absolute())
        self._settings = run.settings.model_copy(update={"force": None, "store": store})
        self._job, self._graph_id = run.job, summary["graph_id"]
        self._files: dict[Path, bytes] = {}
        solved = {name: scope for name, scope in run.queries.items() if summary["queries"][name]["pairs"] is not None}
        self.queries = {name: _with_values(scope.query, self._keep) for name, scope in solved.items()}
        self._inputs = {name: _inputs_of(scope) for name, scope in solved.items()}
        given = run.job.graph
        stored = Graph(stored=self._graph_id or "", header=given.header, columns=given.columns)
        self._graph = _with_values(stored.model_copy(update={"grammar": given.grammar}), self._keep)

    def _keep(self, value: Any) -> Any:
        if isinstance(value, Path) and value not in self._files and value.is_file():
            self._files[value] = value.read_bytes()
        return deepcopy(value) if hasattr(value, "schema") else value  # Arrow may share a NumPy array's memory

    def tables(self, name: str) -> Tables:
        from dyetrace.stages.report import result_tables

        def restore(value: Any) -> Any:
            return copies.get(value, value) if isinstance(value, Path) else value

        def read(graph: Scope) -> Tables:
            scope = graph.for_query(queries[name])
            if _inputs_of(scope) != self._inputs[name]:
                raise InputError("the store no longer has this run's input, which has changed since; run it again")
            scope.facts(SOLVE)
            solution = scope.once(Batches).joined
            return Tables(result_tables(scope.once(report_options), results_of(scope, solution.answer, solution.pairs)))

        with TemporaryDirectory() as scratch, Runner(self._settings, Observer()) as runner:
            copies = {path: Path(mkdtemp(dir=scratch), path.name) for path in self._files}
            for path, copy in copies.items():
                copy.write_bytes(self._files[path])
            queries = {name: _with_values(query, restore) for name, query in self.queries.items()}
            is_stored = runner.workspace(self._job).store.manifest(INGEST.name, self._graph_id) is not None
            graph = _with_values(self._graph, restore) if is_stored else self._job.graph
            return runner.ask(self._job.model_copy(update={"graph": graph, "query": tuple(queries.values())}), read)


def _inputs_of(scope: Scope) -> object:
    return scope.key(INGEST).digest, scope.once(Selection).digests


def _with_values(section: S, change: Callable[[Any], Any]) -> S:
    """Only keys that were given are replaced, as it matters which those are."""
    given = {key: getattr(section, key) for key in section.model_fields_set}
    changed = {key: tuple(map(change, it)) if isinstance(it, tuple) else change(it) for key, it in given.items()}
    return section.model_copy(update=changed)
