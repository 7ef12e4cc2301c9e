"""The last stage: gets a query's files into the results folder's staging area, by writing or restoring them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dyetrace.pipeline.errors import writing_to
from dyetrace.pipeline.results_folder import ResultsFolder
from dyetrace.pipeline.store import UNKNOWN, Manifest, Step, Store, digest_file, key_of
from dyetrace.stages.report import Findings, source_digests

from .query import QueryStages
from .workspace import Facts, Workspace


class ReportStage:
    """Which source files a report quotes is known only once it is written. An artifact of kind "quoted" lists them."""

    def __init__(self, stages: QueryStages, folder: ResultsFolder) -> None:
        self.stages, self.work, self.folder, self.name = stages, stages.work, folder, stages.query.name
        answer, names, shown = stages.solve_step.key, stages.graph.ingested["catalog"], stages.selection.facts["shown"]
        options = asdict(stages.options) | {"measures": [each.model_dump() for each in stages.query.measure]}
        self._base_key = key_of("report", answer, names, shown, options)
        self._causes = {"answers": answer, "names, tags or locations": names, "set names or sink columns": shown}
        self._causes |= options
        self.step = self._step(source_digests(stages.graph.source_root, self._quoted_files()))
        self._written: Path | None = None
        self._findings: Findings | None = None
        self._findings_kept = False

    def _quoted_files(self) -> list[str]:
        if self._base_key == UNKNOWN or not self.stages.options.shows_findings:
            return []
        manifest = self.work.store.manifest("quoted", self._base_key)
        return manifest.facts["files"] if manifest else []

    def _step(self, quoted: Mapping[str, str]) -> Step:
        key = key_of("report", self._base_key, sorted(quoted.items()))
        return Step("report", self.name, key, {**self._causes, **quoted})

    def run(self) -> Path | None:
        """The folder that has the files; None in a dry run."""
        facts = self.work.ensure(self.step, self._write)
        if self.work.dry:
            return None
        self.work.history.remember(self.step)
        self.work.warn(*(f"{self.name}: {notice}" for notice in facts["notices"]))
        with self.work.timing(self.step):
            return self._written or _restore(self.work.store, self.step.key, facts, self.folder, self.name)

    def _write(self) -> Manifest:
        from dyetrace.stages.report import write_report

        stages, store = self.stages, self.work.store
        results = stages.results(stages.solution.answer, stages.solution.pairs)
        self.work.observer.working(self.step.title)
        self._written = self.folder.staging(self.name)
        with writing_to(self.folder.path / self.name):
            written = write_report(self._written, stages.options, results, stages.graph.source_root)
        self._findings = written.findings
        quoted = written.findings.source_digests if written.findings else {}
        self.step = self._step(quoted)
        if quoted:
            store.put("quoted", self._base_key, facts={"files": list(quoted)})
        return _keep(store, self.step.key, self._written, written.notices)

    def findings(self) -> Findings:
        """The data behind the query's findings. It is kept, so that it can be merged again without tracing."""
        stages, store, key = self.stages, self.work.store, self.step.key
        if self._findings is None and (manifest := store.manifest("findings", key)):
            return Findings.from_json(manifest.facts["json"], stages.options)
        if self._findings is None:
            from dyetrace.stages.report import Report

            results = stages.results(stages.solution.answer, None)
            self._findings = Report(stages.options, results, stages.graph.source_root).findings
        if not self._findings_kept:
            store.put("findings", key, facts={"json": self._findings.to_json()})
            self._findings_kept = True
        return self._findings


def merge_findings(work: Workspace, folder: ResultsFolder, reports: Sequence[ReportStage]) -> None:
    """Stages the files that go beside run.json, which show the findings of all these reports together."""
    key, staging = key_of("report", "merged", work.job.name, [report.step.key for report in reports]), ".merged"
    manifest = None if work.settings.force else work.store.manifest("report", key)
    if manifest:
        merged = _restore(work.store, key, manifest.facts, folder, staging)
    else:
        from dyetrace.stages.report import merge_reports

        merged = folder.staging(staging)
        with writing_to(folder.path):
            notices = merge_reports(merged, work.job.name, [report.findings() for report in reports])
        manifest = _keep(work.store, key, merged, notices)
    work.warn(*manifest.facts["notices"])
    for file in list(merged.iterdir()):
        file.replace(merged.parent / file.name)


def _keep(store: Store, key: str, folder: Path, notices: Sequence[str]) -> Manifest:
    facts: dict[str, Any] = {"files": {file.name: digest_file(file) for file in sorted(folder.iterdir())}}
    return store.put_files("report", key, folder, facts | {"notices": notices})


def _restore(store: Store, key: str, facts: Facts, folder: ResultsFolder, name: str) -> Path:
    staged = folder.staging(name)
    if not all(_link_if_same(folder.path / name / file, staged / file, it) for file, it in facts["files"].items()):
        with writing_to(folder.path):
            store.get_files("report", key, folder.staging(name))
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
