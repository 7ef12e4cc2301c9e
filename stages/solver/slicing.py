"""The *slice* of a query: the edges that lie on a path that counts, from one of its sources to one of its sinks.

This is the precise chop of Reps and Rosay (FSE 1995). Outside the calls that return, an edge is kept if a source
reaches its tail and its head reaches a sink, in the same layer of schedule.py. contexts.pyx then goes into those calls.
"""

import numpy as np

from dyetrace.kernels.common import CALL, JUMP, PLAIN, RETURN, U32, U64, Graph, progress, raise_if_abandoned
from dyetrace.stages.model import Between, Cut

from .contexts import Contexts, Crossings
from .cycles import collapse
from .digraph import DROPPED, Bundle, Digraph, Shifted, group, kinds_after, link, tails_in, tails_of
from .passes import reached_from
from .sharing import reserve
from .summaries import Summaries

BYTES_PER_NODE, BYTES_PER_EDGE = 64, 72
LOWER, UPPER = np.uint64(1), np.uint64(2)  # the layers, as bits
STEPS_SHOWN = 20  # how deep the calls nest is not known, so the progress bar takes this for likely


def slice_of(graph: Graph, summaries: Summaries | None, cut: Cut, between: Between) -> np.ndarray:
    """By edge: whether it is in the slice."""
    reserve(BYTES_PER_NODE * graph.nodes + BYTES_PER_EDGE * len(graph.col_idx), f"a slice of {graph.nodes:,} nodes")
    kind, ends = kinds_after(graph, cut), (tails_of(graph), graph.col_idx)
    if between.paths == "any" or summaries is None:
        kind[kind != DROPPED], hubs, across = PLAIN, 0, (ends[0][:0], ends[1][:0])
    else:
        hubs, across = summaries.hubs, (summaries.src, summaries.dst)
    kinds = PLAIN, CALL, RETURN, JUMP
    if between.direction == "backward":
        ends, across, kinds = ends[::-1], across[::-1], (PLAIN, RETURN, CALL, JUMP)
    plain, calls, returns, jumps = (np.flatnonzero(kind == each) for each in kinds)
    dag, row = collapse(link(graph.nodes + hubs, [(ends[0][plain], ends[1][plain]), across]))
    tail, head = row[ends[0]], row[ends[1]]
    crossings = [(tail[edges], head[edges]) for edges in (calls, returns, jumps)]
    on = _on_outer_paths(dag, row[between.sources], row[between.sinks], between, *crossings)

    is_kept = np.zeros(len(kind), bool)
    if between.paths in ("descending", "realizable"):
        for edges, before, after in ((calls, LOWER, LOWER), (returns, UPPER, UPPER), (jumps, LOWER, UPPER)):
            is_kept[edges] = (on[tail[edges]] & before != 0) & (on[head[edges]] & after != 0)

    sites = int(graph.site[np.concatenate([calls, returns])].max(initial=0)) + 1
    plain_ptr, order = group(tail[plain], dag.rows)
    (call_ptr, call_order), (return_ptr, return_order) = (group(graph.site[it], sites) for it in (calls, returns))
    plain, calls, returns = plain[order], calls[call_order], returns[return_order]
    marks = [np.zeros(len(edges), np.uint8) for edges in (plain, calls, returns)]
    contexts = Contexts(
        dag,
        Digraph(plain_ptr, head[plain]),
        marks[0],
        Crossings(call_ptr, graph.site[calls], head[calls], tail[calls], group(tail[calls], dag.rows), marks[1]),
        Crossings(
            return_ptr, graph.site[returns], tail[returns], head[returns], group(head[returns], dag.rows), marks[2]
        ),
    )
    contexts.begin(on)
    advance, depth = progress(STEPS_SHOWN), 0
    while contexts.descend():
        raise_if_abandoned()
        advance(int((depth := depth + 1) < STEPS_SHOWN))
    for edges, is_inside in zip((plain, calls, returns), marks, strict=True):
        is_kept[edges] |= is_inside.view(bool)
    return is_kept


def _on_outer_paths(
    dag: Digraph, sources: U32, sinks: U32, between: Between, calls: Bundle, returns: Bundle, jumps: Bundle
) -> U64:
    """By row: the layers in which a path from a source to a sink passes it, if a call that returns is one step."""
    rows, level = dag.rows, (tails_in(dag), dag.heads)
    bundles, layers = [Shifted(*level)], 1
    if between.paths in ("descending", "realizable"):
        each, layers = np.arange(rows, dtype=np.uint32), 2
        bundles += [Shifted(*calls), Shifted(*jumps, first_head=rows), Shifted(each, each, first_tail=rows)]
        bundles += [Shifted(*level, rows, rows), Shifted(*returns, rows, rows)]
    if between.paths == "realizable":
        sources = sources + np.uint32(rows)
    turned = [Shifted(it.heads, it.tails, it.first_head, it.first_tail) for it in bundles]
    is_on = reached_from(link(layers * rows, bundles), sources) & reached_from(link(layers * rows, turned), sinks)
    return is_on[:rows] * LOWER | (is_on[rows:] * UPPER if layers == 2 else 0)
