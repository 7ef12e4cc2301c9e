"""The slice stage: the input's edges that lie on a path that counts, from a query's source to its sink."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from .build import origins_in
from .core import Key, Ref, Resources, Scope, Stage
from .ingest import INGEST
from .require import Inputs as Languages
from .require import graph_of, inputs_of
from .selection import Selection
from .summarize import SUMMARIZE

if TYPE_CHECKING:
    from dyetrace.kernels.common import Edges, Graph
    from dyetrace.stages.model import Between, Cut
    from dyetrace.stages.solver import Summaries


@dataclass(frozen=True)
class Inputs:
    graph: Ref[Graph]  # the one that is solved
    summaries: Ref[Summaries] | None  # None if it has none that serve: those of a chop do not
    cut: Cut
    between: Between
    languages: Languages


@dataclass(frozen=True)
class Facts:
    slice_edges: int


def _key(scope: Scope) -> Key:
    asked, query, graph = scope.once(Selection), scope.query, scope.key(graph_of(scope)).digest
    choices = {"graph": graph, "names": scope.facts(INGEST).catalog, "paths": asked.paths, "direction": query.direction}
    causes = {**choices, "ignore": query.ignore, **asked.causes("sources", "sinks", "barriers")}
    return Key(SLICE.digest(*choices.values(), asked.facts.cut, asked.facts.ends), causes)


def _inputs(scope: Scope) -> Inputs:
    asked = scope.once(Selection)
    summaries = scope.ref(SUMMARIZE) if SUMMARIZE.applies(scope) and not scope.query.chop else None
    between = replace(asked.between(), paths=asked.paths)
    return Inputs(scope.ref(graph_of(scope)), summaries, asked.solver_cut, between, inputs_of(scope))


def _make(inputs: Inputs, out: Ref[Edges], resources: Resources) -> Facts:
    import numpy as np

    from dyetrace.kernels.common import NONE
    from dyetrace.stages.solver import shrink, slice_of, summarize

    asked, graph, between = inputs.languages, resources.load(inputs.graph), inputs.between
    if asked.between:
        kept = graph.kept  # type: ignore[attr-defined]
    else:
        summaries = resources.load(inputs.summaries) if inputs.summaries else None
        if summaries is None and between.paths != "any":
            summaries = summarize(shrink(graph, inputs.cut), resources.executor.engine())
        origins = resources.load(origins_in(inputs.graph)) if asked.grammar or asked.required else None
        kept = np.flatnonzero(
            slice_of(graph, summaries, inputs.cut, origins.ends.placed(between) if origins else between)
        )
        if origins:
            kept = np.setdiff1d(origins.walk[kept] >> 1, [NONE >> 1])
    resources.put(out, asked.input(resources).chosen(kept), facts := Facts(len(kept)))
    return facts


SLICE: Stage[Inputs, Edges, Facts] = Stage(
    name="slice",
    version=1,
    needs=(SUMMARIZE,),
    per_query=True,
    applies=lambda scope: "slice" in scope.query.outputs,
    key=_key,
    inputs=_inputs,
    make=_make,
    artifact="dyetrace.kernels.common:Edges",  # `site` is a site or an index, or NONE
    facts=Facts,
    figures=("slice_edges",),
    unchanged="graph, sources and sinks unchanged",
    on_workers=True,
)
