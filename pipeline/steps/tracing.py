"""What finds a query's paths: for witnesses, and for `why`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from .build import BUILD, origins_in
from .chop import between_of, chop_of
from .core import Ref, Scope
from .grammar import grammar_of, labelled_graph
from .ingest import catalog_of
from .require import REQUIRE, graph_of, inputs_of
from .selection import Selection
from .summarize import SUMMARIZE, summaries_of

if TYPE_CHECKING:
    from dyetrace.kernels.common import U32
    from dyetrace.stages.witness import ChopTracer, Explanation, LabelledTracer, Tracer, Witnesses


def tracer_of(scope: Scope) -> Tracer | ChopTracer | LabelledTracer:
    from dyetrace.stages.witness import ChopTracer, Tracer

    query, resources, cut = scope.query, scope.work.resources, scope.once(Selection).resolved.cut
    if grammar_of(scope) or query.require:
        return _product_tracer(scope)
    if between := between_of(scope):
        ref: Ref[ChopTracer] = Ref("tracer", scope.key(SUMMARIZE).digest, "dyetrace.stages.witness:ChopTracer")
        chop, summaries = chop_of(scope.ref(BUILD), cut, between, resources), summaries_of(scope)
        return resources.made(ref, lambda: ChopTracer.of(chop, summaries))
    return Tracer(scope.load(BUILD), summaries_of(scope), cut, query.paths, query.direction)


def _product_tracer(scope: Scope) -> LabelledTracer:
    from dyetrace.stages.witness import LabelledTracer, RefinedTracer

    asked, resources, direction, inputs = (
        scope.once(Selection),
        scope.work.resources,
        scope.query.direction,
        inputs_of(scope),
    )
    given, graph = inputs.input(resources), scope.ref(graph_of(scope))
    if not asked.is_exact:
        return RefinedTracer(given, scope.load(REQUIRE), inputs.languages(given, resources)[0], direction)
    chop = chop_of(graph, asked.solver_cut, between, resources) if (between := between_of(scope)) else None
    product = resources.load(graph), resources.load(origins_in(graph))
    return LabelledTracer(given, *product, summaries_of(scope), asked.paths, direction, chop)


def labelled(scope: Scope, found: Witnesses) -> Witnesses:
    """With the label of each step, if the graph has labels."""
    from dyetrace.stages.witness import LabelledWitnesses, with_labels

    if isinstance(found, LabelledWitnesses) or not catalog_of(scope).labels:
        return found
    return with_labels(found, scope.load(BUILD), scope.once(Selection).resolved.cut, scope.query.direction)


def explanation_of(scope: Scope, source: str, sink: str) -> Explanation:
    """The source is a node, or the name of one of the query's sets of seeds."""
    import numpy as np

    scope = scope.for_query(scope.query.model_copy(update={"chop": False}))  # the two nodes may lie outside it
    resolved, catalog = scope.once(Selection).resolved, catalog_of(scope)
    scope.work.warn(*resolved.warnings)
    names = resolved.sources.names
    position = -1 if names is None else names.index(source.encode(errors="replace").decode()).as_py()
    if position < 0:
        seeds, name = np.array([catalog.find_text(source)], np.uint32), None
    else:
        seeds, name = resolved.sources.seeds.take(np.array([position])).nodes, source
    sink_row = catalog.find_text(sink)
    if not scope.query.require:
        return _by_own_language(scope, seeds, sink_row, name)
    alone = scope.for_query(scope.query.model_copy(update={"require": ()}))
    alone.once(Selection).vouching += scope.once(Selection).required
    own = _by_own_language(alone, seeds, sink_row, name)
    return _by_all_languages(scope, own, seeds, sink_row) if own.reached else own


def _by_own_language(scope: Scope, seeds: U32, sink: int, name: str | None) -> Explanation:
    from dyetrace.stages.witness import explain, explain_by_grammar

    query, asked, ends = scope.query, scope.once(Selection), (catalog_of(scope), seeds, sink, name)
    if grammar_of(scope):
        graph = labelled_graph(scope)
        start = graph.grammar.start(query.start)
        return explain_by_grammar(graph, start, asked.literal_cut, query.direction, _product_tracer(scope), *ends)
    return explain(scope.load(BUILD), summaries_of(scope), asked.resolved.cut, query.paths, query.direction, *ends)


def _by_all_languages(scope: Scope, own: Explanation, seeds: U32, sink: int) -> Explanation:
    import numpy as np

    from dyetrace.stages.languages import refined_pairs
    from dyetrace.stages.witness import RefinedTracer, explain_required

    resources, inputs = scope.work.resources, inputs_of(scope)
    given, ends = inputs.input(resources), inputs.between
    languages = inputs.languages(given, resources)[0]
    if ends is None or (np.isin(seeds, ends.sources).all() and sink in ends.sinks):
        tracer = _product_tracer(scope)
    else:  # what refinement leaves depends on the ends, and these are not the query's
        ends = replace(ends, sources=seeds, sinks=np.array([sink], np.uint32))
        pairs = refined_pairs(languages, len(given.edges.src), ends, resources.executor.engine())
        tracer = RefinedTracer(given, pairs, languages, ends.direction)
    names = [grammar.default_start for grammar in inputs.required]
    return explain_required(own, tracer, languages, names, ends is None, given.catalog, seeds, sink)
