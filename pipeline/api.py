"""The Python interface: run a job, or keep one graph in memory and ask it many questions."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dyetrace.stages.model import InputError
from dyetrace.stages.report import FINDINGS_OUTPUTS

from .job import Graph, Job, Query, Settings, load_job, validated
from .runner import JobRun, Runner
from .solve.executors import EngineOptions, InProcess
from .stage_names import STAGE_NAMES
from .steps import (
    BUILD,
    INGEST,
    SCHEDULE,
    SOLVE,
    Batches,
    Selection,
    catalog_of,
    explanation_of,
    report_options,
    results_of,
)
from .steps.core import Observer, Resources, Scope, Workspace
from .store import Store

if TYPE_CHECKING:
    import pyarrow as pa

    Tables = dict[str, pa.Table]

T = TypeVar("T")
PathLike = str | os.PathLike[str]


class _Logger(Observer):
    def warn(self, message: str) -> None:
        logging.getLogger("dyetrace").warning("%s", message)


@dataclass(frozen=True)
class Result:
    """A finished job: its results folder, and what its run.json holds."""

    folder: Path
    summary: dict[str, Any]
    _readers: Mapping[str, Callable[[], Tables]] = field(repr=False)

    def tables(self, query: str | None = None) -> Tables:
        """A query's outputs as Arrow, each under the stem of its file. A job's only query needs no name."""
        name = next(iter(self._readers)) if query is None and len(self._readers) == 1 else query
        if name is None or name not in self._readers:
            raise InputError(f"name one of the queries that were solved: {', '.join(self._readers) or 'there is none'}")
        return self._readers[name]()


def run(job: Job | Mapping[str, Any] | PathLike, **flags: Any) -> Result:
    """What `dyetrace run` does, for a job file, a Job or its keys. The flags are the keys of [run]."""
    with Runner(validated(Settings, _given(flags)), _Logger()) as runner:
        job_run = JobRun(runner.workspace(_as_job(job)))
        summary = job_run.run()
    settings = job_run.settings.model_copy(update={"force": None})
    readers = {
        name: partial(_tables_again, job_run.job, settings, scope.query, _inputs_of(scope))
        for name, scope in job_run.queries.items()
        if summary["queries"][name]["pairs"] is not None
    }
    return Result(job_run.work.folder.path, summary, readers)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _as_job(job: Job | Mapping[str, Any] | PathLike) -> Job:
    if isinstance(job, Job):
        return job
    return validated(Job, job) if isinstance(job, Mapping) else load_job(Path(job))


def _inputs_of(scope: Scope) -> object:
    return scope.key(INGEST).digest, scope.once(Selection).digests


def _tables_again(job: Job, settings: Settings, query: Query, inputs: object) -> Tables:
    """Reads the store and not the result files, because CSV has lost the types."""
    from dyetrace.stages.report import result_tables

    def read(graph: Scope) -> Tables:
        scope = graph.for_query(query)
        if _inputs_of(scope) != inputs:
            raise InputError("the job's input has changed since this run; run it again")
        scope.facts(SOLVE)
        solution = scope.once(Batches).joined
        return result_tables(scope.once(report_options), results_of(scope, solution.answer, solution.pairs))

    with Runner(settings, Observer()) as runner:
        return runner.ask(job, read)


def _tables_in_memory(scope: Scope) -> Tables:
    """Runs the stages up to `schedule` as a job would, and solves without storing any batch."""
    from dyetrace.stages.report import result_tables
    from dyetrace.stages.solver import Solver

    from .solve import solve_in_memory

    schedule, resolved, options = scope.load(SCHEDULE), scope.once(Selection).resolved, scope.once(report_options)
    executor, sinks, measures = scope.work.resources.executor, resolved.sinks.nodes, resolved.measures
    engine, threads = executor.engine(), executor.options.threads
    solver = Solver(engine, schedule, sinks, hits=options.needs_hits, measures=measures, threads=threads)
    answer, pairs = solve_in_memory(solver, resolved.sources.seeds, options.needs_pairs)
    scope.work.warn(*engine.take_warnings())
    return result_tables(options, results_of(scope, answer, lambda: iter(pairs)))


class Prepared:
    """A graph in memory, with an engine. For one thread at a time."""

    def __init__(self, job: Job, settings: Settings) -> None:
        executor = InProcess(Store(settings.store), EngineOptions(settings.engine, settings.memory))
        self._work = Workspace(job, settings, Resources(executor, settings.memory, _Logger()))
        self._work.keeps_selections = False
        self._graph = self._work.despite_damage(self._load)
        self.id: str = self._graph.key(INGEST).digest
        self.layout_hash: str = self._graph.facts(BUILD).layout_hash

    def _load(self) -> Scope:
        graph = Scope(self._work)
        graph.load(BUILD)
        catalog_of(graph)
        return graph

    def solve(self, query: Query | Mapping[str, Any] | None = None, /, **keys: Any) -> Tables:
        """The outputs of a Query, or of its keys, as Arrow tables. Writes no result file."""
        query = _as_query(query, keys)
        if files_only := sorted(FINDINGS_OUTPUTS.intersection(query.outputs)):
            raise InputError(f"{files_only[0]} is a file, which run() writes; solve() gives witnesses as a table")
        return self._ask(query, _tables_in_memory)

    def why(self, source: Any, sink: Any, /, **keys: Any) -> dict[str, Any]:
        """What `dyetrace why --json` gives. The keys are a query's, which needs no sources here."""
        source, sink = (json.dumps(it) if isinstance(it, list | tuple) else str(it) for it in (source, sink))
        query = validated(Query, {"sources": "all", **keys})
        return {"query": query.name} | self._ask(query, lambda scope: explanation_of(scope, source, sink)).as_json()

    def _ask(self, query: Query, answer: Callable[[Scope], T]) -> T:
        """What is made for one question's barriers, ignored labels or ends stays in memory, and out of the store."""
        self._work.warnings.clear()
        is_shared = query.barriers is None and not (query.ignore or query.chop or query.require)
        self._work.resources.unstored_kinds = ("slice",) if is_shared else STAGE_NAMES
        return self._work.despite_damage(lambda: answer(self._graph.for_query(query)))


def _as_query(query: Query | Mapping[str, Any] | None, keys: Mapping[str, Any]) -> Query:
    if isinstance(query, Query) and not keys:
        return query
    given = {key: getattr(query, key) for key in query.model_fields_set} if isinstance(query, Query) else query
    return validated(Query, {**(given or {}), **keys})


def prepare(
    graph: Graph | Job | Mapping[str, Any] | PathLike | Any,
    *,
    store: PathLike | None = None,
    engine: str | None = None,
    memory: int | str | None = None,
) -> Prepared:
    """Loads a graph once, to `solve` many queries. A path is a job file, a folder of rule tables or an edge list.

    Anything other than a path, Graph, Job or dict is read as the edges.
    """
    if isinstance(graph, str | os.PathLike):
        path = Path(graph)
        graph = load_job(path) if path.suffix.lower() == ".toml" else {"tables" if path.is_dir() else "edges": path}
    elif not isinstance(graph, Graph | Job | Mapping) or isinstance(graph, Set) or hasattr(graph, "tocoo"):
        # A view of networkx's edges, and one of SciPy's sparse formats, are mappings too.
        graph = {"edges": graph}
    job = graph if isinstance(graph, Job) else validated(Job, {"graph": graph})
    flags = validated(Settings, _given({"store": store, "engine": engine, "memory": memory}))
    return Prepared(job, job.run.overridden_by(flags).model_copy(update={"force": None}))
