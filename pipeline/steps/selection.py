"""Resolves the names in a query to rows of the graph.

The stages' keys hold digests of those rows. The store keeps the digests, so that a cached run need not read any names.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from dyetrace.pipeline.job import read_options_of, where_in
from dyetrace.pipeline.store import StoreError, digest
from dyetrace.pipeline.version import VERSION as RELEASE
from dyetrace.stages.model import InputError
from dyetrace.stages.report import ReportOptions, Rollup

from .core import UNKNOWN, Scope, key_of, limited, read_facts, unknown_facts
from .grammar import grammar_of, labelled_graph, required_by, required_grammar
from .ingest import FIRST_WITH_INDICES, INGEST, GraphFiles, catalog_of
from .input_files import InputFiles, shown_name, with_places, without_places

if TYPE_CHECKING:
    import pyarrow as pa

    from dyetrace.stages.grammar import Name
    from dyetrace.stages.ingest import Sinks, Sources
    from dyetrace.stages.measures import Measure
    from dyetrace.stages.model import Between, Cut, LiteralCut, Paths

S = TypeVar("S", "Sources", "Sinks")

VERSION = 4  # raise it whenever the same names would resolve differently
SELECTORS = ("sources", "sinks", "barriers")
MOST_KEPT_BYTES = 20_000_000


@dataclass(frozen=True)
class Resolved:
    sources: Sources
    sinks: Sinks
    cut: Cut
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Facts:
    cut: str  # these six are digests
    ends: str  # the nodes of the sources, and the sinks
    seeds: str
    targets: str  # the sinks
    columns: str  # theirs
    shown: str  # the names of sets of sources, and the columns of the sinks
    sources: int
    sinks: int
    warnings: list[str]
    is_exact: bool  # whether all the required grammars are regular


def report_options(scope: Scope) -> ReportOptions:
    """Everything about the query that shows in its result files, which also tells `solve` what to compute."""
    query, settings, file = scope.query, scope.work.settings, scope.job._file
    options = ReportOptions(
        query.name,
        tuple(sorted(set(query.outputs))),
        settings.format,
        settings.spreadsheet_safe,
        tuple(Rollup(**each.model_dump()) for each in query.rollup),
        **query.model_dump(include={"max_witnesses", "message", "level", "description", "help", "cwe"}),
        levels=dict(sorted(query.levels.items())),
        uncertain_level=query.uncertain_level,
        group=query.group,
        has_grammar=scope.job.graph.grammar is not None,
        is_exact=scope.once(Selection).is_exact,
        triaged=query.has_own_sinks and bool(settings.baseline or query.levels or query.group == "sink"),
    )
    if not options.needs_findings:
        return options
    options = replace(options, min_level=settings.min_level, version=RELEASE, triaged=True)
    return replace(options, job_file=file.path.name) if file else options


def _latest_selected(graph: Scope) -> dict[str, tuple[object, Sources | Sinks]]:
    return {}


def _reads(name: Name, label: str) -> bool:
    """Whether a name in a grammar may stand for the edges of a doubtful label, or for those with one index."""
    stem = name.stem.lower()
    if name.variable:
        return bool(re.fullmatch(rf"{re.escape(stem)}([\W\d_].*)?", label))
    return label in (stem, f"{stem}_i") or bool(re.fullmatch(rf"{re.escape(label.rstrip('*'))}[_-].+", stem))


class Selection:
    def __init__(self, scope: Scope) -> None:
        query = scope.query
        self.scope, self.work, self.query, self.files = scope, scope.work, query, InputFiles()
        self._where = partial(where_in, scope.job, query)
        self._selectors = {role: getattr(query, role) for role in SELECTORS}
        self.digests = {role: self.files.digest(it, partial(self._where, role)) for role, it in self._selectors.items()}
        self._resolved: Resolved | None = None
        self._grammar, self.required = grammar_of(scope), required_by(scope, query)
        self.vouching = list(
            self.required
        )  # the grammars whose labels are no calls, besides those of the job's queries
        if self.required:
            self.digests["require"] = digest([each.digest for each in self.required])
        if self._grammar:
            self.digests["grammar"] = digest(self._grammar.digest, query.start)
            if "paths" in query.model_fields_set:
                raise InputError(f"{self._where('paths')}: the grammar says which paths count, so leave this key out")
            if query.uncertain_level:
                raise InputError(f"{self._where('uncertain_level')}: a grammar's paths are not weighed")
        elif query.start is not None:
            raise InputError(f"{self._where('start')}: names a rule of a grammar, but [graph] has no grammar")

    @property
    def own_paths(self) -> Paths:
        """The paths of a grammar are the matched paths of its product."""
        return "matched" if self._grammar else self.query.paths

    @property
    def is_exact(self) -> bool:
        return not self.required or self.facts.is_exact is not False

    @property
    def paths(self) -> Paths:
        """What the solver is asked. What refinement leaves is a graph of plain edges."""
        return self.own_paths if self.is_exact else "any"

    def between(self) -> Between:
        import numpy as np

        from dyetrace.stages.model import Between

        sources, sinks = np.unique(self.resolved.sources.seeds.nodes), self.resolved.sinks.nodes
        sinks = np.arange(catalog_of(self.scope).nodes, dtype=np.uint32) if sinks is None else sinks
        return Between(sources, sinks, self.own_paths, self.query.direction)

    @property
    def solver_cut(self) -> Cut:
        """What the solver is to cut. A product is made with the cut in it."""
        from dyetrace.stages.model import Cut

        return Cut() if self._grammar or self.required else self.resolved.cut

    @property
    def literal_cut(self) -> LiteralCut:
        from dyetrace.stages.model import LiteralCut

        assert isinstance(self.resolved.cut, LiteralCut), "only under a grammar"
        return self.resolved.cut

    def causes(self, *roles: str) -> dict[str, str]:
        return {shown_name(self._selectors[role], role): self.digests[role] for role in roles}

    @cached_property
    def facts(self) -> Facts:
        work, catalog = self.work, self.scope.facts(INGEST).catalog
        if catalog == UNKNOWN:
            return unknown_facts(Facts)
        self._refuse_doubts()
        self._refuse_lost_indices()
        asked = self.query.model_dump(include={"ignore", "missing", "measure", "rollup"})
        key = key_of("select", VERSION, catalog, self.digests, read_options_of(work.job), asked)
        manifest = work.store.manifest("select", key) if work.keeps_selections and not work.settings.force else None
        facts = read_facts(Facts, manifest.facts) if manifest else self._describe()
        if work.keeps_selections and not manifest and not work.dry:
            with suppress(StoreError):  # a read-only store is an error only if a stage must write to it
                work.store.put("select", key, facts=asdict(facts))
        if facts.warnings:
            work.warn(*with_places(facts.warnings, self._places))
        return facts

    def _refuse_doubts(self) -> None:
        """A label that may be a call or a return is a plain edge once any query of the job requires a grammar of it."""
        if not (doubts := self.scope.facts(INGEST).doubts):
            return
        grammars = [*self.vouching, *(each for query in self.work.job.query for each in required_by(self.scope, query))]
        for label, message in doubts.items():
            if not any(_reads(name, label) for each in grammars for name in each.parsed.names):
                raise InputError(*with_places([message], self.scope.graph.once(GraphFiles).places))

    def _refuse_lost_indices(self) -> None:
        ingested = self.scope.facts(INGEST)
        if ingested.version >= FIRST_WITH_INDICES or ingested.literal:
            return
        for name in (name for each in self.required for name in each.parsed.names):
            if name.variable and name.stem.lower() not in ("call", "ret", "return"):
                cause = f"the stored graph is from 0.1.0, which kept no index of {name.stem!r}"
                raise InputError(f"{self._where('require')}: {cause}; run a job with its input files to store it again")

    def _describe(self) -> Facts:
        resolved = self.resolved
        sources, sinks = resolved.sources, resolved.sinks
        if (len(self.work.job.query) - 1) * (sources.seeds.nodes.nbytes + sinks.columns.nbytes) > MOST_KEPT_BYTES:
            self.forget()  # every query is described before the first one runs
        return Facts(
            cut=digest(resolved.cut),
            ends=digest(sources.seeds.nodes, sinks.nodes),
            seeds=digest(sources.seeds),
            targets=digest(sinks.nodes),
            columns=(columns := digest(sinks.columns)),
            shown=digest(sources.names, columns),
            sources=len(sources.seeds),
            sinks=self._count(sinks),
            warnings=without_places(resolved.warnings, self._places),
            is_exact=self._are_regular(),
        )

    def _are_regular(self) -> bool:
        if not self.required:
            return True
        from dyetrace.stages.grammar import is_regular

        return all(is_regular(required_grammar(each)) for each in self.required)

    @cached_property
    def _places(self) -> dict[str, str]:
        files = {f"{role} file": str(it) for role, it in self._selectors.items() if isinstance(it, Path)}
        return files | {role: self._where(role) for role in (*SELECTORS, "ignore")}

    @property
    def resolved(self) -> Resolved:
        if self._resolved is None:
            with limited(f"the query {self.query.name!r}", self.work.resources):
                self._resolved = self._resolve()
        return self._resolved

    def forget(self) -> None:
        """Frees the rows. They are resolved again if they are asked for."""
        self._resolved = None

    def _resolve(self) -> Resolved:
        from dyetrace.stages.ingest import select_cut, select_sinks, select_sources
        from dyetrace.stages.model import Cut, LiteralCut

        query, places = self.query, self._places
        context = catalog_of(self.scope), read_options_of(self.work.job), query.missing
        sources = self._shared("sources", lambda: select_sources(query.sources, *context, places["sources"]))
        sinks = self._shared("sinks", lambda: select_sinks(query.sinks, *context, places["sinks"]))
        by_barrier, of_barriers = select_cut(query.barriers, (), *context, places["barriers"])
        if self._grammar:
            from dyetrace.stages.grammar import ignored_labels

            grammar = self._grammar.parsed
            with self._blamed("start"):
                grammar.start(query.start)
            cut: Cut = LiteralCut(barriers=by_barrier.barriers)
            of_labels: tuple[str, ...] = ()
            if query.ignore:
                ignored, of_labels = ignored_labels(labelled_graph(self.scope), query.ignore, places["ignore"])
                cut = LiteralCut(barriers=by_barrier.barriers, ignored=ignored)
        else:
            by_label, of_labels = select_cut(None, self._ignored(), *context, places["ignore"])
            cut = Cut(by_label.ignored_labels, by_barrier.barriers)
        self.files.check_unchanged()
        warnings = (*sources.warnings, *sinks.warnings, *of_barriers, *of_labels)
        if query.rollup:
            self._try_rollups(sources, sinks)
        for index in range(len(query.measure)):  # on no sinks, so that most mistakes are reported before the long work
            self.measure(index, sinks.columns.slice(0, 0), 0)
        return Resolved(sources, sinks, cut, warnings)

    def _ignored(self) -> Sequence[str]:
        """Where a required grammar names `load_i`, ignoring `load` ignores the labels that carry an index too."""
        if not self.required:
            return self.query.ignore
        from dyetrace.stages.grammar import spellings_of

        labels, names = catalog_of(self.scope).labels, [name for each in self.required for name in each.parsed.names]
        return [label for text in self.query.ignore for label in spellings_of(text, names, labels) or [text]]

    def _shared(self, role: str, select: Callable[[], S]) -> S:
        """Queries often differ only in their barriers. Warnings name the query, so those that have any are its own."""
        latest, asked = self.scope.graph.once(_latest_selected), (self.digests[role], self.query.missing)
        if (entry := latest.get(role)) is None or entry[0] != asked or entry[1].warnings:
            entry = latest[role] = asked, select()
        return cast(S, entry[1])

    def measure(self, index: int, columns: pa.Table, sinks: int) -> Measure:
        from dyetrace.stages.measures import prepare_measure

        each = self.query.measure[index]
        with self._blamed("measure", index, "value"):
            return prepare_measure(each.name, each.value, each.reduce, columns, sinks)

    def _count(self, sinks: Sinks) -> int:
        return catalog_of(self.scope).nodes if sinks.nodes is None else len(sinks.nodes)

    def _try_rollups(self, sources: Sources, sinks: Sinks) -> None:
        """Computes each rollup on no rows, so that a mistake in one is reported before the long work."""
        import numpy as np

        from dyetrace.stages.report import Results
        from dyetrace.stages.report.tables import rollup_tables
        from dyetrace.stages.solver import Answer

        none = np.empty(0, np.uint32)
        no_sinks = replace(sinks, nodes=none, columns=sinks.columns.slice(0, 0))
        results = Results(catalog_of(self.scope), sources, no_sinks, Answer(none, none, ()))
        for index, each in enumerate(self.query.rollup):
            with self._blamed("rollup", index):
                rollup_tables([Rollup(**each.model_dump())], results)

    @contextmanager
    def _blamed(self, *key: str | int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self._where(*key)}: {error}") from None
