"""The require stage: the graph that is solved for a query whose paths must be in several languages.

If the required grammars are regular, it is their product with the query's graph, and serves any sources and sinks.
If not, it holds the pairs that refinement leaves between this query's.
"""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

from dyetrace.kernels.common import progress_part

from .build import BUILD, Facts, build_of, origins_in
from .core import Key, Ref, Resources, Scope, Stage, known
from .grammar import grammar_of, required_grammar
from .ingest import INGEST, catalog_in, rules_in
from .input_files import with_places, without_places
from .selection import Selection

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph
    from dyetrace.stages.grammar import Grammar
    from dyetrace.stages.ingest import Ingested
    from dyetrace.stages.languages import Input, Language, Required
    from dyetrace.stages.model import Between, Cut, Paths


@dataclass(frozen=True)
class Inputs:
    graph: Ref[Graph]  # under a grammar, its product
    ingested: Ref[Ingested]
    grammar: Grammar | None
    cut: Cut
    paths: Paths
    required: list[Grammar]
    between: Between | None  # None if the answer is exact

    def input(self, resources: Resources) -> Input:
        from dyetrace.stages.grammar import LabelledGraph
        from dyetrace.stages.languages import Input

        catalog = resources.load(catalog_in(self.ingested))
        if self.grammar is None:
            return Input.of(resources.load(self.graph), catalog)
        return Input.of(LabelledGraph.of(self.grammar, resources.load(rules_in(self.ingested)).edges, catalog), catalog)

    def languages(self, given: Input, resources: Resources) -> tuple[list[Language], list[str]]:
        """The query's own and then the required ones; and warnings."""
        from dyetrace.stages.grammar import Product
        from dyetrace.stages.languages import Language, reading_of

        graph, engine = resources.load(self.graph), resources.executor.engine()
        if self.grammar is None:
            own = Language.of_paths(graph, self.cut, self.paths, engine)
        else:
            columns = graph.row_ptr, graph.col_idx, graph.kind, graph.site, graph.labels
            own = Language(Product(*columns, resources.load(origins_in(self.graph))), engine=engine)
        readings = [reading_of(given, grammar) for grammar in self.required]
        warnings = [warning for reading in readings for warning in reading.warnings]
        return [own, *(reading.language(engine, resources.memory) for reading in readings)], warnings


def _key(scope: Scope) -> Key:
    asked, graph = scope.once(Selection), scope.key(build_of(scope)).digest
    causes: dict[str, Any] = {"graph": graph, "names": scope.facts(INGEST).catalog, "paths": asked.own_paths}
    causes |= {each.name: each.digest for each in asked.required}
    parts: list[Any] = [
        graph,
        causes["names"],
        asked.own_paths,
        [each.digest for each in asked.required],
        asked.facts.cut,
    ]
    causes |= {"ignore": scope.query.ignore, **asked.causes("barriers")}
    if not asked.is_exact:
        causes |= {"direction": scope.query.direction, **asked.causes("sources", "sinks")}
        parts += [scope.query.direction, asked.facts.ends]
    return Key(REQUIRE.digest(*parts), causes)


def inputs_of(scope: Scope) -> Inputs:
    asked, grammar = scope.once(Selection), grammar_of(scope)
    required, between = list(map(required_grammar, asked.required)), None if asked.is_exact else asked.between()
    graphs = scope.ref(build_of(scope)), scope.ref(INGEST)
    return Inputs(*graphs, grammar.parsed if grammar else None, asked.resolved.cut, asked.own_paths, required, between)


def _make(inputs: Inputs, out: Ref[Required], resources: Resources) -> Facts:
    from dyetrace.stages.languages import met, refined_pairs
    from dyetrace.stages.solver import layout_hash, resident_bytes

    engine, given = resources.executor.engine(), inputs.input(resources)
    with progress_part(0.2):
        languages, warnings = inputs.languages(given, resources)
    with progress_part(0.8):
        edges = len(given.edges.src)
        graph = met(languages) if inputs.between is None else refined_pairs(languages, edges, inputs.between, engine)
    warnings = without_places(warnings, _places([grammar.file for grammar in inputs.required]))
    sizes = graph.nodes, len(graph.col_idx), resident_bytes(graph)
    facts = Facts(
        layout_hash(graph, None), *sizes, engine.name, engine.device, None, list(astuple(graph.origins.ends)), warnings
    )
    resources.put(out, graph, facts)
    return facts


def _places(files: list[str]) -> dict[str, str]:
    return {f"require {at}": file for at, file in enumerate(files)}


def _warn(scope: Scope, facts: Facts) -> None:
    if warnings := known(facts.warnings):
        scope.work.warn(*with_places(warnings, _places([each.file for each in scope.once(Selection).required])))


REQUIRE: Stage[Inputs, Required, Facts] = Stage(
    name="require",
    version=1,
    needs=(BUILD,),
    per_query=True,
    applies=lambda scope: bool(scope.query.require),
    key=_key,
    inputs=inputs_of,
    make=_make,
    after=_warn,
    artifact="dyetrace.stages.languages:Required",
    facts=Facts,
    unchanged="graph and required grammars unchanged",
    on_workers=True,
)


def graph_of(scope: Scope) -> Stage[Any, Any, Facts]:
    """The stage that makes the graph on which this query is solved."""
    return REQUIRE if scope.query.require else build_of(scope)
