"""Inlines each procedure that has only one call site: its calls and returns become plain edges, and need no summary.

A graph need not have procedures. So a *procedure* here is a set of nodes that plain edges connect, in either direction,
and that has all the inputs and outputs of each site or none. A path enters and leaves it only by a call, a return or a
jump, and a matched call leaves it where it was. While a path is in a procedure, its stack is therefore empty, or its
top is a site that calls the procedure. If only one site has calls to it or returns from it, then a realizable path may
always take those returns. So the realizable paths stay the same; the matched and the descending ones would not.

Most procedures are such where a front end clones functions by context.

A procedure that has a sink stays, with all that call it. So an inlined call is never open when a path comes to its
sink, and a search for the calls that hand data to a sink can take it for a plain edge.
"""

import numpy as np

from dyetrace.kernels.common import CALL, NONE, PLAIN, RETURN, U8, U32, Graph

from .cycles import components, connected
from .digraph import link, tails_of


def inlined_kinds(graph: Graph, sinks: U32) -> U8:
    tails, heads, kind = tails_of(graph), graph.col_idx, graph.kind.copy()
    plain, crossings = kind == PLAIN, np.flatnonzero((kind == CALL) | (kind == RETURN))
    is_call, site = kind[crossings] == CALL, graph.site[crossings]
    ends = tails[crossings], heads[crossings]
    outer, inner = np.where(is_call, *ends), np.where(is_call, *ends[::-1])

    one_end = np.empty(site.max(initial=0) + 1, np.uint32)
    one_end[site] = outer
    procedures = connected(graph.nodes, [(tails[plain], heads[plain]), (outer, one_end[site])], 1)

    callee, only_site = procedures.of_row[inner], np.empty(procedures.total, np.uint32)
    only_site[callee] = site
    only_site[callee[only_site[callee] != site]] = NONE
    only_site[_with_callers(procedures.of_row[sinks], procedures.of_row[outer], callee, procedures.total)] = NONE
    kind[crossings[only_site[callee] == site]] = PLAIN
    return kind


def _with_callers(chosen: U32, caller: U32, callee: U32, count: int) -> np.ndarray:
    """A mask of the procedures. They are the SCC of one more, which calls all and is called by the chosen ones."""
    every = np.arange(count, dtype=np.uint32)
    calls = link(
        count + 1, [(caller, callee), (chosen, np.full_like(chosen, count)), (np.full_like(every, count), every)], 1
    )
    component = components(calls.ptr, calls.heads).of_row
    return component[:-1] == component[-1]
