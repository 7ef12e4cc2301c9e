"""Runs jobs: the list of stages in order, and then the results folder. The command line and the API both come here."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from itertools import chain
from typing import Any, Self, TypeVar

from dyetrace.pipeline.job import Job, Settings
from dyetrace.pipeline.solve.executors import Executor, open_executor
from dyetrace.pipeline.stage_names import STAGE_NAMES, StageName
from dyetrace.pipeline.steps import (
    INGEST,
    Baselines,
    GraphFiles,
    QueryReport,
    Selection,
    merge_findings,
    program_warnings,
    report_options,
)
from dyetrace.pipeline.steps.core import Observer, Resources, Scope, Shared, Workspace
from dyetrace.pipeline.store import Store
from dyetrace.pipeline.version import VERSION
from dyetrace.stages.model import InputError

from .gate import check_gate, fails, ignore_warnings, triage_figures
from .queries import QueryRun, reaches, run_queries, run_stage, stages_of

T = TypeVar("T")
Summary = dict[str, Any]  # what run.json holds


class Runner:
    """What the jobs of one run share: their stores, the artifacts in memory, and any cluster."""

    def __init__(self, flags: Settings, observer: Observer, dry: bool = False) -> None:
        self._flags, self._observer, self._dry = flags, observer, dry
        self._open = ExitStack()
        self._stores: dict[str, tuple[Store, Shared]] = {}
        self._executors: dict[object, Executor] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._open.__exit__(*error)

    def workspace(self, job: Job) -> Workspace:
        settings = job.run.overridden_by(self._flags)
        store = Store(settings.store)
        if store.location not in self._stores:
            self._stores[store.location] = store if self._dry else self._open.enter_context(store), Shared()
        store, shared = self._stores[store.location]
        options = settings.engine, settings.workers, settings.scheduler, store, settings.memory, settings.stall_timeout
        if options not in self._executors:
            self._executors[options] = self._open.enter_context(open_executor(*options))
        resources = Resources(self._executors[options], settings.memory, self._observer, shared)
        return Workspace(job, settings, resources, self._dry)

    def ask(self, job: Job, question: Callable[[Scope], T]) -> T:
        """Runs only the stages that `question` asks for, and writes no results."""
        work = self.workspace(job)
        return work.despite_damage(lambda: question(Scope(work)))


class JobRun:
    """One job, from its input files to its results folder. In a dry workspace it only fills the records."""

    def __init__(self, work: Workspace) -> None:
        self.work, self.job, self.settings = work, work.job, work.settings
        self._finished: dict[str, QueryRun] = {}
        self._figures: dict[str, Summary] = {}  # by query
        self._overall: Summary = dict.fromkeys(("graph_id", "shape", "layout_hash", "engine", "device"))

    @property
    def queries(self) -> dict[str, Scope]:
        """Those that are finished, in the job's order."""
        return {it.name: self._finished[it.name].scope for it in self.job.query if it.name in self._finished}

    @property
    def reports(self) -> list[QueryReport]:
        """The reports of the finished queries that show findings."""
        scopes = self.queries.values() if self._reaches("report") and not self.work.dry else ()
        return [scope.once(QueryReport) for scope in scopes if scope.once(report_options).shows_findings]

    def run(self) -> Summary:
        start, work = time.perf_counter(), self.work
        self._check_settings()
        with work.folder as folder:
            try:
                work.despite_damage(self._run_stages)
                work.store.flush()
                summary = self._summary(time.perf_counter() - start)
                if not work.dry:
                    summary["files"] = folder.staged_files()
                    folder.publish(summary)
                    work.history.remember_files(folder.path, summary["files"])
            finally:
                if not work.dry:
                    work.history.save()
        return summary

    def _reaches(self, stage: StageName) -> bool:
        return reaches(self.work, stage)

    def _check_settings(self) -> None:
        job, settings = self.job, self.settings
        title = job._file.path if job._file else f"the job {job.name!r}"
        if settings.until == "extract" and not job.graph.program:
            raise InputError(f"{title} has no program, and so no extract stage to stop after")
        if not job.query and self._reaches("summarize") and not self.work.dry:
            raise InputError(f"{title} has no [[query]]; add one, or stop with --until build")
        if settings.check and not self._reaches("solve"):
            raise InputError(f"--check needs the solve stage, which --until {settings.until} leaves out")
        check_gate(self.work, str(title))

    def _run_stages(self) -> None:
        """After damage this is called again, and then leaves out the queries that are finished."""
        graph = Scope(self.work)
        todo = [graph.for_query(query) for query in self.job.query if query.name not in self._finished]
        selections = [scope.once(Selection) for scope in todo]
        if not self.work.dry:
            self.work.folder.check_usable(query.name for query in self.job.query)
        if self._reaches("report"):
            graph.once(Baselines)  # so that a bad one is reported before the long work
        for stage in stages_of(graph):
            self._overall |= run_stage(graph, stage)
            if stage is INGEST:
                self._overall["graph_id"] = graph.key(INGEST).digest
                self._check_input(graph, selections)
        if self._reaches("ingest"):
            self._run_queries([QueryRun(scope) for scope in todo])
        self.work.warn(*(of_comments := ignore_warnings(graph, self.queries)))
        if len(self.reports) > (0 if self.job.graph.program else 1):
            merge_findings(self.work, self.reports, program_warnings(graph) + of_comments)

    def _check_input(self, graph: Scope, selections: list[Selection]) -> None:
        """Resolves the names of every query, so that a mistake in any is reported before the long work."""
        files = chain(graph.once(GraphFiles).files, *(selection.files for selection in selections))
        self.work.folder.check_spares(files, (query.name for query in self.job.query))
        for each in selections:
            self._figures[each.query.name] = {"sources": each.facts.sources, "sinks": each.facts.sinks}

    def _run_queries(self, runs: list[QueryRun]) -> None:
        try:
            run_queries(runs)
        finally:
            self._finished |= {each.scope.query.name: each for each in runs if each.figures is not None}

    def _summary(self, seconds: float) -> Summary:
        for name, each in self._finished.items():
            self._figures[name] |= each.figures or {}
        if solved_by := {each.solved_by for each in self._finished.values() if each.solved_by}:
            for name, used in zip(("engine", "device"), zip(*solved_by, strict=True), strict=True):
                self._overall[name] = " + ".join(sorted({each for text in used for each in text.split(" + ")}))
        for name, scope in self.queries.items():
            self._figures[name] |= triage_figures(scope)
        order = [None, *self._figures]
        records = sorted(self.work.records.values(), key=lambda it: (order.index(it.query), STAGE_NAMES.index(it.name)))
        return {
            "job": self.job.name,
            "version": VERSION,
            **self._overall,
            "seconds": round(seconds, 4),
            "stages": [asdict(record) | {"seconds": round(record.seconds, 4)} for record in records],
            "queries": self._figures,
            "failed": fails(self.work, self._figures),
            "warnings": self.work.warnings,
        }
