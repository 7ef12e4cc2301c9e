"""Runs jobs: the list of stages in order, and then the results folder. The command line and the API both come here."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from itertools import chain
from typing import Any, Self, TypeVar

from dyetrace.pipeline.job import Job, Settings
from dyetrace.pipeline.solve.executors import Executor, open_executor
from dyetrace.pipeline.stage_names import STAGE_NAMES, StageName, comes_before
from dyetrace.pipeline.steps import (
    INGEST,
    SOLVE,
    STAGES,
    Baselines,
    Batches,
    GraphFiles,
    QueryReport,
    Selection,
    merge_findings,
    program_warnings,
    report_options,
)
from dyetrace.pipeline.steps.core import Observer, Resources, Scope, Shared, Stage, Workspace
from dyetrace.pipeline.store import Store
from dyetrace.pipeline.version import VERSION
from dyetrace.stages.model import InputError

from .gate import check_gate, fails, ignore_warnings, triage_figures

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
        self.queries: dict[str, Scope] = {}  # those that are finished
        self._figures: dict[str, Summary] = {}  # by query
        self._overall: Summary = dict.fromkeys(("graph_id", "shape", "layout_hash", "engine", "device"))
        self._solved_by: set[tuple[str, str]] = set()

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
        return not comes_before(self.settings.until, stage)

    def _stages_of(self, scope: Scope) -> list[Stage[Any, Any, Any]]:
        per_query = scope is not scope.graph
        return [it for it in STAGES if it.per_query == per_query and self._reaches(it.name) and it.applies(scope)]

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
        todo = [graph.for_query(query) for query in self.job.query if query.name not in self.queries]
        selections = [scope.once(Selection) for scope in todo]
        if not self.work.dry:
            self.work.folder.check_usable(query.name for query in self.job.query)
        if self._reaches("report"):
            graph.once(Baselines)  # so that a bad one is reported before the long work
        for stage in self._stages_of(graph):
            self._overall |= _figures_of(graph, stage)
            if stage is INGEST:
                self._overall["graph_id"] = graph.key(INGEST).digest
                self._check_input(graph, selections)
        for scope in todo if self._reaches("ingest") else ():
            self._run_query(scope, is_last=scope is todo[-1])
            self.queries[scope.query.name] = scope
        self.work.warn(*(of_comments := ignore_warnings(graph, self.queries)))
        if len(self.reports) > (0 if self.job.graph.program else 1):
            merge_findings(self.work, self.reports, program_warnings(graph) + of_comments)

    def _check_input(self, graph: Scope, selections: list[Selection]) -> None:
        """Resolves the names of every query, so that a mistake in any is reported before the long work."""
        files = chain(graph.once(GraphFiles).files, *(selection.files for selection in selections))
        self.work.folder.check_spares(files, (query.name for query in self.job.query))
        for each in selections:
            self._figures[each.query.name] = {"sources": each.facts.sources, "sinks": each.facts.sinks}

    def _run_query(self, scope: Scope, is_last: bool) -> None:
        figures, batches = self._figures[scope.query.name], scope.once(Batches)
        figures |= {"pairs": None, "summary_edges": 0 if self._reaches("summarize") else None}
        for stage in self._stages_of(scope):
            figures |= self._solve(scope, is_last) if stage is SOLVE else _figures_of(scope, stage)
        figures["solved"] = batches.solved_sources
        if self._reaches("solve"):  # the report may have solved lost batches again, on another engine
            self._solved_by.add(batches.solved_by or (scope.facts(SOLVE).engine, scope.facts(SOLVE).device))

    def _solve(self, scope: Scope, is_last: bool) -> Summary:
        """Runs the solve stage, and any check of its answers before a report is made of them."""
        if is_last and not scope.once(report_options).needs_witnesses and not self.settings.check:
            # Nothing reads them again, and solving needs the room.
            self.work.resources.release("build", "origins", "summarize")
        figures = _figures_of(scope, SOLVE)
        if scope.query.has_own_sinks:
            figures["findings"] = figures["pairs"]
        if self.settings.check and not self.work.dry:
            from .check import check

            with self.work.running(f"check {scope.query.name}"):
                figures["checked"] = check(scope, self.settings.check)
        return figures

    def _summary(self, seconds: float) -> Summary:
        if self._solved_by:
            for name, used in zip(("engine", "device"), zip(*self._solved_by, strict=True), strict=True):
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


def _figures_of(scope: Scope, stage: Stage[Any, Any, Any]) -> Summary:
    """Runs the stage unless it is cached, and returns what run.json shows of it."""
    facts = scope.facts(stage)
    return {name: getattr(facts, name) for name in stage.figures}
