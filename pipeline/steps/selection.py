"""Resolves a query's names to rows. The store keeps the digests of the outcome, so a cached run need not do it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyetrace.pipeline.job import Query, where_in
from dyetrace.pipeline.store import UNKNOWN, StoreError, digest, key_of
from dyetrace.stages.model import InputError
from dyetrace.stages.report import Rollup

from .graph import GraphStages, shown_name
from .input_files import InputFiles, with_places, without_places
from .workspace import Facts

if TYPE_CHECKING:
    from dyetrace.stages.ingest import Sinks, Sources
    from dyetrace.stages.measures import Measure
    from dyetrace.stages.model import Cut

SELECTORS = ("sources", "sinks", "barriers")


@dataclass(frozen=True)
class Resolved:
    sources: Sources
    sinks: Sinks
    cut: Cut
    measures: tuple[Measure, ...]
    warnings: tuple[str, ...]


class Selection:
    def __init__(self, graph: GraphStages, query: Query, keep: bool) -> None:
        """Without `keep`, the store is left out of it."""
        self.graph, self.work, self.query, self.files, self._keep = graph, graph.work, query, InputFiles(), keep
        self._where = partial(where_in, self.work.job, query)
        self._selectors = {role: getattr(query, role) for role in SELECTORS}
        self.digests = {role: self.files.digest(it, partial(self._where, role)) for role, it in self._selectors.items()}

    def causes(self, *roles: str) -> dict[str, str]:
        return {shown_name(self._selectors[role], role): self.digests[role] for role in roles}

    @cached_property
    def facts(self) -> Facts:
        if not self.graph.names_are_known:
            return defaultdict(lambda: UNKNOWN)
        asked = self.query.model_dump(include={"ignore", "missing", "measure", "rollup"})
        key = key_of("select", self.graph.ingested["catalog"], self.digests, self.graph.options, asked)
        manifest = self.work.store.manifest("select", key) if self._keep and not self.work.settings.force else None
        facts = manifest.facts if manifest else self._describe()
        if self._keep and not manifest and not self.work.dry:
            with suppress(StoreError):  # if a stage must write too, it will say so
                self.work.store.put("select", key, facts=facts)
        if facts["warnings"]:
            self.work.warn(*with_places(facts["warnings"], self._places))
        return facts

    def _describe(self) -> dict[str, Any]:
        resolved = self.resolved
        sources, sinks = resolved.sources, resolved.sinks
        return {
            "cut": digest(resolved.cut),
            "seeds": digest(sources.seeds),
            "targets": digest(sinks.nodes, [measure.fold for measure in resolved.measures]),
            "shown": digest(sources.names, sinks.columns),
            "sources": len(sources.seeds),
            "sinks": self._count(sinks),
            "warnings": without_places(resolved.warnings, self._places),
        }

    @cached_property
    def _places(self) -> dict[str, str]:
        files = {f"{role} file": str(it) for role, it in self._selectors.items() if isinstance(it, Path)}
        return files | {role: self._where(role) for role in (*SELECTORS, "ignore")}

    @cached_property
    def resolved(self) -> Resolved:
        from dyetrace.stages.ingest import select_cut, select_sinks, select_sources
        from dyetrace.stages.model import Cut

        query, places = self.query, self._places
        context = self.graph.catalog(), self.graph.options, query.missing
        sources = select_sources(query.sources, *context, places["sources"])
        sinks = select_sinks(query.sinks, *context, places["sinks"])
        by_barrier, of_barriers = select_cut(query.barriers, (), *context, places["barriers"])
        by_label, of_labels = select_cut(None, query.ignore, *context, places["ignore"])
        self.files.check_unchanged()
        warnings = (*sources.warnings, *sinks.warnings, *of_barriers, *of_labels)
        cut = Cut(by_label.ignored_labels, by_barrier.barriers)
        if query.rollup:
            self._try_rollups(sources, sinks)
        return Resolved(sources, sinks, cut, tuple(self._measures(sinks)), warnings)

    def _measures(self, sinks: Sinks) -> Iterator[Measure]:
        from dyetrace.stages import measures

        for index, each in enumerate(self.query.measure):
            with self._blamed("measure", index, "value"):
                yield measures.prepare_measure(each.name, each.value, each.reduce, sinks.columns, self._count(sinks))

    def _count(self, sinks: Sinks) -> int:
        return self.graph.catalog().nodes if sinks.nodes is None else len(sinks.nodes)

    def _try_rollups(self, sources: Sources, sinks: Sinks) -> None:
        """On no rows, so that a mistake in one shows before the long work."""
        import numpy as np

        from dyetrace.stages.report import Results
        from dyetrace.stages.report.tables import rollup_tables
        from dyetrace.stages.solver import Answer

        none = np.empty(0, np.uint32)
        no_sinks = replace(sinks, nodes=none, columns=sinks.columns.slice(0, 0))
        results = Results(self.graph.catalog(), sources, no_sinks, Answer(none, none, ()))
        for index, each in enumerate(self.query.rollup):
            with self._blamed("rollup", index):
                rollup_tables([Rollup(**each.model_dump())], results)

    @contextmanager
    def _blamed(self, *key: str | int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self._where(*key)}: {error}") from None
