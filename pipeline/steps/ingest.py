"""The ingest stage: users' tables become integer rules, and a catalog of the names behind them.

This stage's key is also the graph's id, which users write in their jobs, so it must never change for the same input.
The stage's version is therefore kept in the manifest and not in the key. What an older version stored is read again
and replaced when a job gives its input files, and is taken as it is when a job names it by `stored`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dyetrace.kernels.common import return_freed_memory
from dyetrace.pipeline.job import read_options_of, where
from dyetrace.pipeline.store import digest
from dyetrace.stages.model import (
    ROLES,
    EdgeFile,
    GraphInput,
    InputError,
    Table,
    did_you_mean,
    find_label_files,
    find_tables,
)

from .core import Key, Ref, Resources, Scope, Stage, key_of, known, read_facts
from .extract import EXTRACT
from .input_files import InputFiles, shown_name, with_places, without_places

if TYPE_CHECKING:
    from dyetrace.kernels.common import Rules
    from dyetrace.stages.ingest import Ingested
    from dyetrace.stages.model import Catalog, NumberedGraph

_graph_id = partial(key_of, "ingest", 1)
FIRST_WITH_INDICES = 3  # the version of this stage since which a plain edge keeps its index


@dataclass(frozen=True)
class Facts:
    rules: str  # a digest
    catalog: str  # a digest
    shape: list[int] | None
    warnings: list[str] = field(default_factory=list)
    version: int = 1  # the first version did not record itself
    literal: bool = False  # the labels were kept as they are, for a grammar
    doubts: dict[str, str] = field(default_factory=dict)  # as `Ingested` has them


class GraphFiles:
    """The tables that a job gives for its graph. A program or a stored graph has none."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._given, self.files = scope, scope.job.graph, InputFiles()
        self.literal = self._given.grammar is not None
        self.reached = self._given.explode == "reached"

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By role. The job's own `tags` and `locations` override those of a folder."""
        tables = self._given.tables
        if isinstance(tables, Path):
            with self._blamed("tables"):
                tables, warnings = find_tables(tables, self._named_files())
            self._scope.work.warn(*warnings)
        for role in set(tables or ()).difference(ROLES):
            raise InputError(f"there is no table named {role!r}{did_you_mean(role, ROLES)}")
        named = {role: getattr(self._given, role) for role in ("tags", "locations")}
        named |= {role: file.table for role, file in self.edges.items()}
        return dict(sorted({**(tables or {}), **{role: it for role, it in named.items() if it is not None}}.items()))

    @cached_property
    def edges(self) -> dict[str, EdgeFile]:
        """By a role that holds the file's label, so that the label is part of the graph's id."""
        given, files = self._given.edges, []
        for each in given if isinstance(given, list) else [] if given is None else [given]:
            with self._blamed("edges"):
                is_folder = isinstance(each, Path) and os.path.isdir(each)  # noqa: PTH112 (Path's may raise)
                files += find_label_files(each, self._named_files()) if is_folder else [EdgeFile(each)]
        if len(files) == 1 and files[0].label is None:
            return {"edges": files[0]}
        return {f"edges {number} {file.label or ''}": file for number, file in enumerate(files)}

    def _named_files(self) -> list[Path]:
        """Those that the job uses for something else, and that may lie in the graph's folder."""
        job = self._scope.job
        values = [value for section in (job.graph, *job.query) for key, value in section if key != "edges"]
        listed = (each for value in values for each in (value if isinstance(value, tuple) else [value]))
        return [each for each in listed if isinstance(each, Path)]

    @contextmanager
    def _blamed(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{where(self._scope.job, 'graph', key)}: {error}") from None

    @property
    def places(self) -> dict[str, str]:
        return {role: str(table) for role, table in self.tables.items() if isinstance(table, Path)}

    @cached_property
    def options(self) -> GraphInput:
        """The input without its tables. The names of its fields are part of every graph's id."""
        shape, labels = self._given.shape, self._given.labels
        return GraphInput(
            shape=(shape.procs, shape.blocks, shape.facts) if shape else None,
            labels={kind: sorted(labels[kind]) for kind in sorted(labels)},
            options=read_options_of(self._scope.job),
        )

    def key(self) -> Key:
        digests = {role: self.files.digest(table, partial(self._where, role)) for role, table in self.tables.items()}
        causes: dict[str, Any] = {shown_name(self.tables[role], f"the {role} table"): digests[role] for role in digests}
        causes |= {"shape": self.options.shape, "labels": self.options.labels, **asdict(self.options.options)}
        if self.literal:
            return Key(_graph_id(digests, self.options, "literal"), causes | {"grammar": True})
        if self.reached:
            return Key(_graph_id(digests, self.options, "reached"), causes | {"explode": "reached"})
        return Key(_graph_id(digests, self.options), causes)

    def _where(self, role: str) -> str:
        key = "edges" if role in self.edges else "tables" if getattr(self._given, role, None) is None else role
        return where(self._scope.job, "graph", key)


def _key(scope: Scope) -> Key:
    if (stored := scope.job.graph.stored) is not None:
        return _stored_key(scope, stored)
    if EXTRACT.applies(scope):
        tables = scope.facts(EXTRACT).digest
        return Key(_graph_id("extracted", tables), {"extracted tables": tables})
    return scope.once(GraphFiles).key()


def _stored_key(scope: Scope, stored: str) -> Key:
    key, store = stored.strip().lower(), scope.work.store
    if not (re.fullmatch("[0-9a-f]{32}", key) and (manifest := store.manifest("ingest", key))):
        raise InputError(
            f"{where(scope.job, 'graph', 'stored')}: the store {store.location} has no graph with the id "
            f"{stored!r}. `dyetrace inspect`, on a job with its input files, stores it and prints its id"
        )
    if (literal := read_facts(Facts, manifest.facts).literal) != (scope.job.graph.grammar is not None):
        cause = "for a grammar, so this job needs one" if literal else "without a grammar, so its labels are not kept"
        raise InputError(f"{where(scope.job, 'graph', 'stored')}: the graph {stored!r} was stored {cause}")
    return Key(key, {"stored": stored}, given=True)


@dataclass(frozen=True)
class Inputs:
    given: GraphFiles
    extracted: Ref[NumberedGraph] | None


def _inputs(scope: Scope) -> Inputs:
    return Inputs(scope.once(GraphFiles), scope.ref(EXTRACT) if EXTRACT.applies(scope) else None)


def _make(inputs: Inputs, out: Ref[Ingested], resources: Resources) -> Facts:
    from dyetrace.stages.ingest import Ingested, ingest

    resources.release_all_but("extract")  # all else in memory is of an earlier graph
    if inputs.extracted:
        graph: GraphInput | NumberedGraph = resources.load(inputs.extracted)
    else:
        tables = {role: table for role, table in inputs.given.tables.items() if role in ROLES}
        graph = replace(inputs.given.options, edges=list(inputs.given.edges.values()) or None, tables=tables)
    result = ingest(graph, literal=inputs.given.literal, reached=inputs.given.reached)
    inputs.given.files.check_unchanged()
    resources.release("extract")
    return_freed_memory()  # the tables', which later stages, using NumPy and not Arrow, could not reuse
    rules, catalog = resources.hold(rules_in(out), result.rules), resources.hold(catalog_in(out), result.catalog)
    shape, warnings = list(catalog.shape or ()) or None, without_places(result.warnings, inputs.given.places)
    doubts = {label: without_places([it], inputs.given.places)[0] for label, it in (result.doubts or {}).items()}
    facts = Facts(digest(rules), digest(catalog), shape, warnings, INGEST.version, inputs.given.literal, doubts)
    resources.store.put(out.kind, out.key, Ingested(result.rules, result.catalog, ()), asdict(facts))
    return facts


def _warn(scope: Scope, facts: Facts) -> None:
    if scope.job.graph.stored is None:
        scope.work.warn(*with_places(known(facts.warnings), scope.once(GraphFiles).places))


# The artifact's two halves are read apart: only `build` needs the rules, and it does not need the catalog.
def rules_in(ingested: Ref[Ingested]) -> Ref[Rules]:
    return Ref(ingested.kind, ingested.key, "dyetrace.kernels.common:Rules", "rules")


def catalog_in(ingested: Ref[Ingested]) -> Ref[Catalog]:
    return Ref(ingested.kind, ingested.key, "dyetrace.stages.model:Catalog", "catalog")


def catalog_of(scope: Scope) -> Catalog:
    return scope.work.resources.load(catalog_in(scope.ref(INGEST)))


INGEST: Stage[Inputs, Ingested, Facts] = Stage(
    name="ingest",
    version=3,
    needs=(EXTRACT,),
    key=lambda scope: scope.once(_key),
    inputs=_inputs,
    make=_make,
    after=_warn,
    artifact="dyetrace.stages.ingest:Ingested",
    facts=Facts,
    is_current=lambda facts: facts.version >= INGEST.version,
    figures=("shape",),
    unchanged="input tables unchanged",
)
