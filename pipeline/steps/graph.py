"""The stages that all queries of a job share: extract, ingest and build. Heavy modules load only when one runs."""

from __future__ import annotations

import re
from dataclasses import make_dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dyetrace.pipeline.job import folder_of, where
from dyetrace.pipeline.store import UNKNOWN, Manifest, Step, digest, key_of
from dyetrace.stages.model import ROLES, GraphInput, InputError, ReadOptions, Table, did_you_mean, find_tables

from .input_files import InputFiles, with_places, without_places
from .workspace import Facts, Workspace

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph
    from dyetrace.stages.model import Catalog, NumberedGraph

T = TypeVar("T")


class GraphStages:
    """Each stage is a cached property that gives the facts of its artifact, having first seen to those before it."""

    def __init__(self, work: Workspace) -> None:
        self.work, self.given = work, work.job.graph
        self.options = ReadOptions(self.given.header, dict(sorted(self.given.columns.items())))
        self.source_root = self.given.source_root or folder_of(work.job)
        self.files = InputFiles()

    @cached_property
    def _extraction(self) -> Any:
        from .extract import Program, plan_extraction

        given = self.given
        return plan_extraction(Program(given.program or (), self.source_root, given.include, given.define, given.rules))

    @cached_property
    def extracted(self) -> Facts:
        step = Step("extract", None, self._extraction.key, self._extraction.inputs)
        facts = self.work.ensure(step, lambda: self._extract(step))
        self.work.warn(*facts.get("notices", ()))
        return facts

    def _extract(self, step: Step) -> Manifest:
        from .extract import extract

        self.work.hold("extract", step.key, extract(self.work.store, self._extraction, self.work.is_forced(step)))
        manifest = self.work.store.manifest("extract", step.key)
        assert manifest is not None
        return manifest

    def extracted_graph(self) -> NumberedGraph:
        from dyetrace.stages.extract.valueflow import Extracted

        return self.work.stored("extract", self._extraction.key, Extracted).graph

    @cached_property
    def _tables(self) -> dict[str, Table]:
        """By role. The job's own `tags` and `locations` override those of a folder."""
        tables = self.given.tables
        if isinstance(tables, Path):
            tables = self._tables_in(tables)
        for role in set(tables or ()).difference(ROLES):
            raise InputError(f"there is no table named {role!r}{did_you_mean(role, ROLES)}")
        named = {role: getattr(self.given, role) for role in ("edges", "tags", "locations")}
        return dict(sorted({**(tables or {}), **{role: it for role, it in named.items() if it is not None}}.items()))

    def _tables_in(self, folder: Path) -> dict[str, Path]:
        selectors = [each for query in self.work.job.query for each in (query.sources, query.sinks, query.barriers)]
        known = [each for each in (self.given.tags, self.given.locations, *selectors) if isinstance(each, Path)]
        try:
            tables, warnings = find_tables(folder, known)
        except InputError as error:
            raise InputError(f"{where(self.work.job, 'graph', 'tables')}: {error}") from None
        self.work.warn(*warnings)
        return tables

    def _key_for(self, role: str) -> str:
        return "tables" if getattr(self.given, role, None) is None else role

    @property
    def _places(self) -> dict[str, str]:
        return {role: str(table) for role, table in self._tables.items() if isinstance(table, Path)}

    @cached_property
    def _input(self) -> GraphInput:
        """All that `ingest` takes but the tables."""
        shape, labels = self.given.shape, self.given.labels
        return GraphInput(
            shape=(shape.procs, shape.blocks, shape.facts) if shape else None,
            labels={kind: sorted(labels[kind]) for kind in sorted(labels)},
            options=self.options,
        )

    @cached_property
    def ingest_step(self) -> Step:
        if self.given.stored is not None:
            return Step("ingest", None, self.given.stored.strip().lower(), {"stored": self.given.stored})
        if self.given.program:
            tables = self.extracted["digest"]
            return Step("ingest", None, key_of("ingest", "extracted", tables), {"extracted tables": tables})
        digests = {
            role: self.files.digest(table, partial(where, self.work.job, "graph", self._key_for(role)))
            for role, table in self._tables.items()
        }
        causes: dict[str, Any] = {
            shown_name(self._tables[role], f"the {role} table"): digests[role] for role in digests
        }
        causes |= {"shape": self._input.shape, "labels": self._input.labels}
        causes |= {"header": self.options.header, "columns": self.options.columns}
        return Step("ingest", None, key_of("ingest", digests, self._input), causes)

    @cached_property
    def ingested(self) -> Facts:
        if self.given.stored is not None:
            return self._stored_graph()
        facts = self.work.ensure(self.ingest_step, self._ingest)
        self.work.warn(*with_places(facts.get("warnings", ()), self._places))
        return facts

    def _stored_graph(self) -> Facts:
        """A graph's id is the key of what was ingested: that has the names, and all else can be made from it."""
        step, store = self.ingest_step, self.work.store
        with self.work.timing(step) as record:
            manifest = store.manifest("ingest", step.key) if re.fullmatch("[0-9a-f]{32}", step.key) else None
            record.reason = "a stored graph"
        if manifest is None:
            raise InputError(
                f"{where(self.work.job, 'graph', 'stored')}: the store {store.location} has no graph with the id "
                f"{self.given.stored!r}. `dyetrace inspect`, on a job with its input files, stores it and prints its id"
            )
        return manifest.facts

    def _ingest(self) -> Manifest:
        from dyetrace.stages.ingest import ingest

        work, key = self.work, self.ingest_step.key
        work.release("rules", "catalog", "build", "summarize", "schedule")
        if self.given.program:
            graph: GraphInput | NumberedGraph = self.extracted_graph()
        else:
            tables = dict(self._tables)
            graph = replace(self._input, edges=tables.pop("edges", None), tables=tables)
        result = ingest(graph, work.settings.memory)
        self.files.check_unchanged()
        work.release("extract")
        facts = {
            "rules": digest(work.hold("rules", key, result.rules)),
            "catalog": digest(work.hold("catalog", key, result.catalog)),
            "shape": result.catalog.shape,
            "warnings": without_places(result.warnings, self._places),
        }
        return work.store.put("ingest", key, replace(result, warnings=()), facts)

    def _ingested_part(self, name: str, cls: type[T]) -> T:
        key, only = self.ingest_step.key, make_dataclass("Part", [(name, cls)])
        return self.work.value(name, key, lambda: getattr(self.work.store.get("ingest", key, only), name))

    def catalog(self) -> Catalog:
        from dyetrace.stages.model import Catalog

        _ = self.ingested
        return self._ingested_part("catalog", Catalog)

    @cached_property
    def build_step(self) -> Step:
        rules, shape = self.ingested["rules"], self.ingested["shape"]
        return Step("build", None, key_of("build", rules, shape), {"ingested columns": rules, "shape": shape})

    @cached_property
    def built(self) -> Facts:
        facts = self.work.ensure(self.build_step, self._build)
        self.work.release("rules")
        return facts

    def _build(self) -> Manifest:
        from dyetrace.kernels.common import Rules
        from dyetrace.stages.solver import build, resident_bytes

        work, key, shape = self.work, self.build_step.key, self.ingested["shape"]
        engine = work.executor.engine()
        built = build(engine, self._ingested_part("rules", Rules), shape and tuple(shape), work.settings.memory)
        graph = work.hold("build", key, built.graph)
        facts = {"layout_hash": built.layout_hash, "nodes": graph.nodes, "edges": len(graph.col_idx)}
        facts |= {"resident_bytes": resident_bytes(graph), "engine": engine.name, "device": engine.device}
        return work.store.put("build", key, graph, facts)

    def csr(self) -> Graph:
        from dyetrace.kernels.common import Graph

        _ = self.built
        return self.work.stored("build", self.build_step.key, Graph)

    @property
    def names_are_known(self) -> bool:
        return self.ingested["catalog"] != UNKNOWN


def shown_name(value: Any, otherwise: str) -> str:
    return value.name if isinstance(value, Path) else otherwise
