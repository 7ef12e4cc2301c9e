"""Why a source reaches a sink under a grammar, or why it does not.

As for calls and returns, the query's rules are lifted until a path appears: first its cut, and then the grammar,
which gives way to one that takes the same edges in any order.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dyetrace.kernels.common import U32
from dyetrace.stages.grammar import LabelledGraph, product
from dyetrace.stages.model import Cut, Direction, LiteralCut
from dyetrace.stages.solver import shrink, summarize

from .labelled import LabelledTracer
from .obstacles import Cause, Obstacle, barriers_on
from .places import places_of, steps_of
from .why import MAX_ENDS, Explanation

if TYPE_CHECKING:
    from dyetrace.stages.model import Catalog


def explain_by_grammar(
    graph: LabelledGraph,
    start: str,
    cut: LiteralCut,
    direction: Direction,
    tracer: LabelledTracer,
    catalog: "Catalog",
    seeds: U32,
    sink: int,
    name: str | None = None,
) -> Explanation:
    """`tracer` is the query's own. `name` is the source's, where it is a set of seeds."""
    *seed_names, sink_name = catalog.text(np.append(seeds, sink).astype(np.uint32)).to_pylist()
    ends = name or ", ".join(seed_names), sink_name
    if path := tracer.witness(seeds, sink):
        return Explanation(*ends, True, tuple(steps_of(catalog, path)))

    def tracer_of(graph: LabelledGraph, cut: LiteralCut) -> LabelledTracer:
        made = product(graph, start, cut)
        return LabelledTracer(tracer.given, made, made.origins, summarize(shrink(made, Cut())), "matched", direction)

    loose = replace(graph, grammar=graph.grammar.in_any_order(start))
    if not tracer_of(loose, LiteralCut()).witness(seeds, sink):
        rows = _dead_ends(tracer_of(loose, cut), seeds)
        shown = tuple(places_of(catalog, rows[:MAX_ENDS]))
        return Explanation(*ends, False, ends=shown, ends_left_out=len(rows) - len(shown))
    tries = [(graph, *lighter) for lighter in _lighter_cuts(cut)][1:]
    tries += [(loose, lighter, ("grammar", *lifted)) for lighter, lifted in _lighter_cuts(cut)]
    for lighter_graph, lighter_cut, causes in tries:
        if path := tracer_of(lighter_graph, lighter_cut).witness(seeds, sink):
            steps = tuple(steps_of(catalog, path))
            obstacles = list(barriers_on(path, steps, cut))
            for step in np.flatnonzero(np.isin(path.label, cut.ignored)).tolist():
                remark = f"this edge is labelled {steps[step].label}, which the query ignores"
                obstacles.append(Obstacle("ignored_label", step, remark))
            if "grammar" in causes:
                remark = f"{start} does not derive the labels of this path, nor those of any other that leads here"
                obstacles.append(Obstacle("grammar", len(steps) - 1, remark))
            return Explanation(*ends, False, steps, causes, tuple(sorted(obstacles, key=lambda it: it.step)))
    raise AssertionError


def _lighter_cuts(cut: LiteralCut) -> Iterator[tuple[LiteralCut, tuple[Cause, ...]]]:
    yield cut, ()
    if len(cut.barriers):
        yield LiteralCut(ignored=cut.ignored), ("barrier",)
    if len(cut.ignored):
        yield LiteralCut(barriers=cut.barriers), ("ignored_label",)
    if len(cut.barriers) and len(cut.ignored):
        yield LiteralCut(), ("barrier", "ignored_label")


def _dead_ends(tracer: LabelledTracer, seeds: U32) -> U32:
    """The reached nodes that lead to no other, farthest first. A flow that only circles ends at its farthest node."""
    graph, reached = tracer.graph, tracer.reached(seeds)[::-1]
    tails = np.repeat(tracer.origins.node, np.diff(graph.row_ptr))
    heads = tracer.origins.node[graph.col_idx]
    ends = reached[~np.isin(reached, (heads if tracer.direction == "backward" else tails)[tails != heads])]
    return ends if len(ends) else reached[:1]
