"""The Python interface: run a job, or keep one graph in memory and ask it many questions."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Mapping, Set
from pathlib import Path
from typing import Any, TypeVar

from dyetrace.stages.model import InputError, holds_rule_tables
from dyetrace.stages.report import FINDINGS_OUTPUTS

from .finished import Result, StoredAnswers, Tables, counted
from .job import Graph, Job, Query, Settings, load_job, validated
from .runner import JobRun, Runner
from .solve.executors import EngineOptions, InProcess
from .stage_names import STAGE_NAMES
from .steps import (
    BUILD,
    INGEST,
    SCHEDULE,
    Selection,
    catalog_of,
    explanation_of,
    measures_of,
    report_options,
    results_of,
)
from .steps.core import Observer, Resources, Scope, Workspace
from .store import Store

T = TypeVar("T")
PathLike = str | os.PathLike[str]


class _Logger(Observer):
    def warn(self, message: str) -> None:
        logging.getLogger("dyetrace").warning("%s", message)


def run(job: Job | Mapping[str, Any] | PathLike, **flags: Any) -> Result:
    """What `dyetrace run` does, for a job file, a Job or its keys. The flags are the keys of [run]."""
    with Runner(validated(Settings, _given(flags)), _Logger()) as runner:
        job_run = JobRun(runner.workspace(_as_job(job)))
        summary = job_run.run()
    return Result(job_run.work.folder.path, summary, StoredAnswers(job_run, summary))


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _as_job(job: Job | Mapping[str, Any] | PathLike) -> Job:
    if isinstance(job, Job):
        return job
    return validated(Job, job) if isinstance(job, Mapping) else load_job(Path(job))


def _tables_in_memory(scope: Scope) -> Tables:
    """Runs the stages up to `schedule` as a job would, and solves without storing any batch."""
    from dyetrace.stages.report import result_tables
    from dyetrace.stages.solver import Solver

    from .solve import solve_in_memory

    schedule, resolved, options = scope.load(SCHEDULE), scope.once(Selection).resolved, scope.once(report_options)
    executor, sinks, measures = scope.work.resources.executor, resolved.sinks.nodes, measures_of(scope)
    engine, threads = executor.engine(), executor.options.threads
    solver = Solver(engine, schedule, sinks, hits=options.needs_hits, measures=measures, threads=threads)
    answer, pairs = solve_in_memory(solver, resolved.sources.seeds, options.needs_pairs)
    scope.work.warn(*engine.take_warnings())
    return Tables(result_tables(options, results_of(scope, answer, lambda: iter(pairs))))


class Prepared:
    """A graph in memory, with an engine. For one thread at a time."""

    def __init__(self, job: Job, settings: Settings) -> None:
        executor = InProcess(Store(settings.store), EngineOptions(settings.engine, settings.memory))
        self._work = Workspace(job, settings, Resources(executor, settings.memory, _Logger()))
        self._work.keeps_selections = False
        self._graph = self._work.despite_damage(self._load)
        self.id: str = self._graph.key(INGEST).digest
        self.layout_hash: str = self._graph.facts(BUILD).layout_hash

    def __repr__(self) -> str:
        edges = self._graph.facts(BUILD).edges
        size = "with a grammar" if self._work.job.graph.grammar else counted(edges, "edge")
        return f"<Prepared graph {self.id}: {counted(self._nodes, 'node')}, {size}>"

    def _load(self) -> Scope:
        graph = Scope(self._work)
        graph.load(BUILD)
        self._nodes = catalog_of(graph).nodes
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
        self._work.resources.unstored_kinds = ("measure", "slice") if is_shared else STAGE_NAMES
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
    """Loads a graph once, to `solve` many queries. A path is a job file, a folder of rule tables, or the edges.

    Anything other than a path, Graph, Job or dict is read as the edges.
    """
    if isinstance(graph, str | os.PathLike):
        path = Path(graph)
        key = "tables" if path.is_dir() and holds_rule_tables(path) else "edges"
        graph = load_job(path) if path.suffix.lower() == ".toml" else {key: path}
    elif not isinstance(graph, Graph | Job | Mapping) or isinstance(graph, Set) or hasattr(graph, "tocoo"):
        # A view of networkx's edges, and one of SciPy's sparse formats, are mappings too.
        graph = {"edges": graph}
    job = graph if isinstance(graph, Job) else validated(Job, {"graph": graph})
    flags = validated(Settings, _given({"store": store, "engine": engine, "memory": memory}))
    return Prepared(job, job.run.overridden_by(flags).model_copy(update={"force": None}))
