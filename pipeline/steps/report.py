"""The report stage: puts a query's result files in the results folder's staging area, newly written or restored."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyetrace.pipeline.errors import writing_to
from dyetrace.pipeline.job import source_root_of
from dyetrace.pipeline.store import digest, digest_file
from dyetrace.stages.report import source_digests

from .baselines import Baselines
from .core import UNKNOWN, Key, Scope, Stage, Workspace, known, read_facts
from .extract import EXTRACT
from .ingest import INGEST, catalog_of
from .measure import measures_of
from .require import graph_of
from .schedule import SCHEDULE
from .selection import Selection, report_options
from .slice import SLICE
from .solve import SOLVE, Batches
from .tracing import labelled, tracer_of

if TYPE_CHECKING:
    from dyetrace.kernels.common import U32
    from dyetrace.stages.report import Findings, Results
    from dyetrace.stages.solver import Answer


@dataclass(frozen=True)
class Facts:
    files: dict[str, str]  # digests, by name
    notices: list[str]
    tally: dict[str, Any] | None = None  # these three are as Findings has them, if the query needs findings
    ignored_at: list[tuple[str, int]] | None = None
    sink_files: Sequence[str] = ()


def results_of(scope: Scope, answer: Answer, pairs: Callable[[], Iterator[U32]] | None) -> Results:
    """An answer, with the names that go with it and a way to trace its paths."""
    from dyetrace.stages.report import Results

    resolved, tracer = scope.once(Selection).resolved, cache(partial(tracer_of, scope))
    more: dict[str, Any] = {"labelled": partial(labelled, scope), "slice": partial(scope.load, SLICE)}
    more["schedule"] = partial(scope.load, SCHEDULE)
    return Results(
        catalog_of(scope), resolved.sources, resolved.sinks, answer, measures_of(scope), pairs, tracer, **more
    )


class QueryReport:
    """The key holds the text of the source files that the report quotes, but only writing it tells which those are.

    So an artifact of kind "quoted" lists them, under a key that holds everything else.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope, self._work, self._name = scope, scope.work, scope.query.name
        self._options, self._root = scope.once(report_options), source_root_of(scope.job)
        if scope.job.graph.program and self._options.needs_findings:
            warnings, incomplete = tuple(program_warnings(scope)), bool(known(scope.facts(EXTRACT).left_out))
            self._options = replace(self._options, of_program=True, warnings=warnings, incomplete=incomplete)
        self._baselines = scope.graph.once(Baselines).entries(self._name) if self._options.needs_findings else []
        if "html" in self._options.outputs:
            self._options = replace(self._options, marks=scope.graph.once(Baselines).marks)
        answer, names, shown = scope.key(SOLVE).digest, scope.facts(INGEST).catalog, scope.once(Selection).facts.shown
        options = asdict(self._options) | {"measures": [each.model_dump() for each in scope.query.measure]}
        options["baseline"] = digest(repr(self._baselines), options.pop("marks"))
        causes = {"answers": answer, "names, tags or locations": names, "set names or sink columns": shown}
        # Two products may have one layout, and yet stand for other edges.
        product = (
            {"grammar": scope.key(graph_of(scope)).digest} if scope.job.graph.grammar or scope.query.require else {}
        )
        self._base = Key(REPORT.digest(answer, names, shown, options, *product.values()), causes | options | product)
        self.key = self._key_with(source_digests(self._root, self._quoted_files()))
        self._written = False
        self._findings: Findings | None = None
        self._findings_stored = False

    def _quoted_files(self) -> list[str]:
        if self._base.digest == UNKNOWN or not self._options.needs_findings:
            return []
        manifest = self._work.store.manifest("quoted", self._base.digest)
        return manifest.facts["files"] if manifest else []

    def _key_with(self, quoted: Mapping[str, str]) -> Key:
        files = sorted(quoted.items())  # for new answers, none is known until the report is written
        causes = {**self._base.causes, "quoted source files": files or UNKNOWN}
        return Key(REPORT.digest(self._base.digest, files), causes)

    def write(self) -> Facts:
        from dyetrace.stages.report import write_report

        scope, work = self._scope, self._work
        solution = scope.once(Batches).joined
        results = results_of(scope, solution.answer, solution.pairs)
        staged = work.folder.staging(self._name)
        with writing_to(work.folder.path / self._name):
            written = write_report(staged, self._options, results, self._root, self._baselines)
        quoted = written.findings.source_digests if written.findings else {}
        self.key, self._findings, self._written = self._key_with(quoted), written.findings, True
        if quoted:
            work.store.put("quoted", self._base.digest, facts={"files": list(quoted)})
        found = written.findings
        triage = (found.tally._asdict(), found.ignored_at, found.sink_files) if found else ()
        return _store_files(work, self.key.digest, staged, written.notices, *triage)

    def stage_files(self, facts: Facts) -> None:
        if self._work.dry:
            return
        self._work.warn(*(f"{self._name}: {notice}" for notice in facts.notices))
        if not self._written:
            with self._work.timing(self._scope.step(REPORT)):
                _restore(self._work, self.key.digest, facts, self._name)

    def findings(self) -> Findings:
        """The data behind the query's findings. It is stored, so that it can be merged again without tracing."""
        from dyetrace.stages.report import Findings, Report

        store, key = self._work.store, self.key.digest
        if self._findings is None and (manifest := store.manifest("findings", key)):
            return Findings.from_json(manifest.facts["json"], self._options)
        if self._findings is None:
            solution = self._scope.once(Batches).joined
            results = results_of(self._scope, solution.answer, solution.pairs)
            self._findings = Report(self._options, results, self._root, self._baselines).findings
        if not self._findings_stored:
            store.put("findings", key, facts={"json": self._findings.to_json()})
            self._findings_stored = True
        return self._findings


REPORT: Stage[QueryReport, None, Facts] = Stage(
    name="report",
    version=12,
    needs=(SOLVE, SLICE),
    per_query=True,
    key=lambda scope: scope.once(QueryReport).key,
    inputs=lambda scope: scope.once(QueryReport),
    make=lambda report, out, resources: report.write(),
    after=lambda scope, facts: scope.once(QueryReport).stage_files(facts),
    facts=Facts,
    unchanged="results, names and options unchanged",
)


def program_warnings(scope: Scope) -> list[str]:
    return known(scope.facts(EXTRACT).notices) if scope.job.graph.program else []


def merge_findings(work: Workspace, reports: Sequence[QueryReport], warnings: Sequence[str]) -> None:
    """Stages the files that go beside run.json, which show the findings of all these reports together."""
    key, name = REPORT.digest("merged", work.job.name, [report.key.digest for report in reports], warnings), ".merged"
    if manifest := None if work.settings.force else work.store.manifest("report", key):
        facts = read_facts(Facts, manifest.facts)
        merged = _restore(work, key, facts, name)
    else:
        from dyetrace.stages.report import merge_reports

        merged = work.folder.staging(name)
        with writing_to(work.folder.path):
            notices = merge_reports(merged, work.job.name, [report.findings() for report in reports], warnings)
        facts = _store_files(work, key, merged, notices)
    work.warn(*facts.notices)
    for file in list(merged.iterdir()):
        file.replace(merged.parent / file.name)


def _store_files(work: Workspace, key: str, staged: Path, notices: Sequence[str], *triage: Any) -> Facts:
    facts = Facts({file.name: digest_file(file) for file in sorted(staged.iterdir())}, list(notices), *triage)
    work.store.put_files("report", key, staged, asdict(facts))
    return facts


def _restore(work: Workspace, key: str, facts: Facts, name: str) -> Path:
    folder, staged = work.folder, work.folder.staging(name)
    if not all(_link_if_same(folder.path / name / file, staged / file, it) for file, it in facts.files.items()):
        with writing_to(folder.path):
            work.store.get_files("report", key, folder.staging(name))
    return staged


def _link_if_same(existing: Path, staged: Path, digest: str) -> bool:
    """The last run's file is usually still in place, and reading it is quicker than writing it again."""
    try:
        if existing.is_symlink() or not existing.is_file() or digest_file(existing) != digest:
            return False
        os.link(existing, staged)
    except OSError:
        return False
    return True
