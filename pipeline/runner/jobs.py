"""Runs jobs: every stage in order, and then the results folder. Jobs share stores, values in memory, and clusters."""

import time
from contextlib import ExitStack
from dataclasses import asdict
from itertools import chain
from typing import Any, Self

from dyetrace.pipeline.job import Job, Settings
from dyetrace.pipeline.results_folder import ResultsFolder
from dyetrace.pipeline.solve.executors import Executor, open_executor
from dyetrace.pipeline.steps import GraphStages, Memory, Observer, QueryStages, ReportStage, Workspace, merge_findings
from dyetrace.pipeline.store import STAGES, Stage, Store, comes_before
from dyetrace.pipeline.version import VERSION
from dyetrace.stages.model import InputError

Summary = dict[str, Any]  # what run.json holds


class Runner:
    def __init__(self, flags: Settings, observer: Observer, dry: bool = False) -> None:
        self._flags, self._observer, self._dry = flags, observer, dry
        self._open = ExitStack()
        self._stores: dict[str, tuple[Store, Memory]] = {}
        self._executors: dict[object, Executor] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._open.__exit__(*error)

    def workspace(self, job: Job) -> Workspace:
        settings = job.run.overridden_by(self._flags)
        store = Store(settings.store)
        if store.location not in self._stores:
            self._stores[store.location] = store if self._dry else self._open.enter_context(store), Memory()
        store, memory = self._stores[store.location]
        options = settings.engine, settings.workers, settings.scheduler, store, settings.memory, settings.stall_timeout
        if options not in self._executors:
            self._executors[options] = self._open.enter_context(open_executor(*options))
        return Workspace(job, settings, self._executors[options], memory, self._observer, self._dry)


class JobRun:
    """One job, from its input files to its results folder. In a dry workspace it only fills the records."""

    def __init__(self, work: Workspace) -> None:
        self.work, self.job, self.settings = work, work.job, work.settings
        folder = self.settings.out / self.job.name
        self.folder = ResultsFolder(folder, work.history.files_in(folder))
        self.queries: dict[str, QueryStages] = {}
        self._figures: dict[str, dict[str, Any]] = {}
        self._overall: dict[str, Any] = dict.fromkeys(("graph_id", "shape", "layout_hash", "engine", "device"))
        self._solved_by: set[tuple[str, str]] = set()
        self.reports: dict[str, ReportStage] = {}  # of the queries that show findings

    def run(self) -> Summary:
        start = time.perf_counter()
        self._check_settings()
        with self.folder:
            try:
                self.work.despite_damage(self._run_stages)
                self.work.store.flush()
                summary = self._summary(time.perf_counter() - start)
                if not self.work.dry:
                    summary["files"] = self.folder.staged_files()
                    self.folder.publish(summary)
                    self.work.history.remember_files(self.folder.path, summary["files"])
            finally:
                if not self.work.dry:
                    self.work.history.save()
        return summary

    def _reaches(self, stage: Stage) -> bool:
        return not comes_before(self.settings.until, stage)

    def _check_settings(self) -> None:
        job, settings = self.job, self.settings
        title = job._file.path if job._file else f"the job {job.name!r}"
        if settings.until == "extract" and not job.graph.program:
            raise InputError(f"{title} has no program, and so no extract stage to stop after")
        if not job.query and self._reaches("summarize") and not self.work.dry:
            raise InputError(f"{title} has no [[query]]; add one, or stop with --until build")
        for flag, given in (("--check", settings.check), ("--fail-on-findings", settings.fail_on_findings)):
            if given and not self._reaches("solve"):
                raise InputError(f"{flag} needs the solve stage, which --until {settings.until} leaves out")
        if settings.fail_on_findings and not any(query.has_own_sinks for query in job.query):
            raise InputError(f"--fail-on-findings needs a query with sinks of its own, and {title} has none")

    def _run_stages(self) -> None:
        """All input is read and resolved before the long work. After damage, finished queries are not gone over."""
        graph, names = GraphStages(self.work), [query.name for query in self.job.query]
        todo = [QueryStages(graph, query) for query in self.job.query if query.name not in self.queries]
        if not self.work.dry:
            self.folder.check_usable(names)
        if self.job.graph.program:
            self._overall |= {name: graph.extracted[name] for name in ("unmodelled", "unresolved")}
        if not self._reaches("ingest"):
            return
        self._overall |= {"graph_id": graph.ingest_step.key, "shape": graph.ingested["shape"]}
        self.folder.check_spares(chain(graph.files, *(stages.selection.files for stages in todo)), names)
        for stages in todo:
            self._figures[stages.query.name] = {name: stages.selection.facts[name] for name in ("sources", "sinks")}
        if self._reaches("build"):
            self._overall |= {name: graph.built[name] for name in ("layout_hash", "engine", "device")}
        for stages in todo:
            self._run_query(stages, is_last=stages is todo[-1])
            self.queries[stages.query.name] = stages
        if len(self.reports) > (0 if self.job.graph.program else 1):
            merge_findings(self.work, self.folder, list(self.reports.values()))

    def _run_query(self, stages: QueryStages, is_last: bool) -> None:
        figures = self._figures[stages.query.name]
        figures |= dict.fromkeys(("pairs", "summary_edges"))
        if self._reaches("summarize"):
            figures["summary_edges"] = stages.summarize()["summary_edges"]
        if self._reaches("schedule"):
            stages.schedule()
        if is_last and not stages.options.needs_witnesses and not self.settings.check:
            self.work.release("build", "summarize")  # the solver has a use for their memory
        solved = stages.solve() if self._reaches("solve") else None
        if solved is not None:
            figures |= self._check_and_count(stages, solved["pairs"])
        if self._reaches("report"):
            report = ReportStage(stages, self.folder)
            if report.run() and stages.options.shows_findings:
                self.reports[stages.query.name] = report
        figures["solved"] = stages.solved_sources
        if solved is not None:  # the report may have solved lost batches again, on another engine
            self._solved_by.add(stages.solved_by or (solved["engine"], solved["device"]))

    def _check_and_count(self, stages: QueryStages, pairs: int) -> dict[str, int]:
        figures = {"pairs": pairs} | ({"findings": pairs} if stages.query.has_own_sinks else {})
        if self.settings.check and not self.work.dry:
            from .check import check

            figures["checked"] = check(stages, self.settings.check)
        return figures

    def _summary(self, seconds: float) -> Summary:
        if self._solved_by:
            for name, used in zip(("engine", "device"), zip(*self._solved_by, strict=True), strict=True):
                self._overall[name] = " + ".join(sorted({each for text in used for each in text.split(" + ")}))
        order = [None, *self._figures]
        records = sorted(self.work.records.values(), key=lambda it: (order.index(it.query), STAGES.index(it.name)))
        return {
            "job": self.job.name,
            "version": VERSION,
            **self._overall,
            "seconds": round(seconds, 4),
            "stages": [asdict(record) | {"seconds": round(record.seconds, 4)} for record in records],
            "queries": self._figures,
            "warnings": self.work.warnings,
        }
