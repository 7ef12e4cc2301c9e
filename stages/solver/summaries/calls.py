"""The calls and returns of a graph, and an order in which to summarise its entries: callees first.

A call leads from an *input* in the caller to an *entry* of the callee. A return leads from an *exit* of the callee to
an *output* in the caller. The two match if they have the same site.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import CALL, RETURN, U32, compiled

from ..cycles import Components, components
from ..digraph import Shifted, group, link
from ..skeleton import Crossing, Skeleton
from ..threads import piecewise, reserve, side_by_side, threads_for

WORD_LANES = 64
STRATUM_ENTRIES = WORD_LANES
BYTES_PER_CROSSING = 36


class Crossings(NamedTuple):
    """Calls or returns, sorted by their end in the callee and then by site."""

    inner: U32  # the entry or the exit
    site: U32
    outer: U32  # the input or the output

    def where(self, chosen: np.ndarray) -> "Crossings":
        return Crossings(self.inner[chosen], self.site[chosen], self.outer[chosen])


@dataclass(frozen=True)
class Calls:
    """Only sites that have both a call and a return are here, as no other gives a summary. They are numbered anew."""

    calls: Crossings
    returns: Crossings
    site_in_graph: U32

    @classmethod
    def of(cls, skeleton: Skeleton) -> "Calls":
        edges = len(skeleton.crossing.kind)
        reserve(BYTES_PER_CROSSING * edges + 8 * skeleton.rows, f"sorting {edges:,} calls and returns")
        threads = threads_for(edges, skeleton.threads)
        calls, returns = (skeleton.crossing.of_kind(kind, threads) for kind in (CALL, RETURN))
        has_call, has_return = np.zeros((2, int(skeleton.crossing.site.max(initial=0)) + 1), bool)
        has_call[calls.site] = has_return[returns.site] = True
        is_paired = has_call & has_return
        sites, number = np.flatnonzero(is_paired).astype(np.uint32), np.cumsum(is_paired, dtype=np.uint32) - 1

        def crossings(inward: Crossing) -> Crossings:
            by_site = group(inward.site, len(number), threads)[1]

            def paired(own: slice) -> list[U32]:
                chosen = by_site[own][is_paired.take(inward.site.take(by_site[own]))]
                return [inward.heads.take(chosen), chosen]

            def columns(own: slice) -> list[U32]:
                chosen = order[own]
                return [inward.heads.take(chosen), number.take(inward.site.take(chosen)), inward.tails.take(chosen)]

            inner, chosen = piecewise(paired, len(by_site), threads)
            order = link(skeleton.rows, [(inner, chosen)], threads).heads
            return Crossings(*piecewise(columns, len(order), threads))

        turned = returns._replace(tails=returns.heads, heads=returns.tails)
        by_entry, by_exit = side_by_side(crossings, (calls, turned), threads)
        return cls(by_entry, by_exit, sites)

    @property
    def sites(self) -> int:
        return len(self.site_in_graph)


class Strata(NamedTuple):
    """Stratum s has entries[ptr[s]:ptr[s + 1]]. Their paths pass only calls to that stratum and to lower ones."""

    entries: U32
    ptr: U32
    height: U32  # by stratum, ascending


def callees_first(skeleton: Skeleton, calls: Calls) -> Strata:
    """Orders the SCCs of the call graph by height, and packs those of one height into strata of 64 entries or more.

    A graph need not have procedures. So an entry is taken to depend on every call that it could reach if each call
    returned to all the outputs of its site.
    """
    (entry, call_site, inputs), (_, return_site, outputs) = calls.calls, calls.returns
    nodes, rows = skeleton.rows, skeleton.rows + calls.sites
    through_sites = Shifted(inputs, call_site, first_head=nodes), Shifted(return_site, outputs, first_tail=nodes)
    graph = link(rows, [skeleton.plain, (inputs, entry), *through_sites], skeleton.threads)
    reserve(16 * rows, f"ordering the procedures of {nodes:,} rows")
    found = components(graph.ptr, graph.heads)
    component, entries = found.of_row, entry[np.flatnonzero(np.diff(entry, prepend=np.uint32(nodes)))]
    height, first_entry = np.zeros((2, found.total), np.uint32)
    height[component[entries]] = 1
    _add_highest_successor(graph.ptr, graph.heads, found, height)
    # Neighbouring nodes are often facts of one procedure, which one search should walk together.
    first_entry[component[entries[::-1]]] = entries[::-1]
    keys = height[component[entries]].astype(np.int64) << 32 | first_entry[component[entries]]
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=0))
    is_new_height = np.diff(keys[starts] >> 32, prepend=0) > 0
    into_height = starts - np.maximum.accumulate(starts * is_new_height)
    starts = starts[is_new_height | (np.diff(into_height // STRATUM_ENTRIES, prepend=0) > 0)]
    return Strata(
        entries[order], np.append(starts, len(entries)).astype(np.uint32), (keys[starts] >> 32).astype(np.uint32)
    )


@compiled
def _add_highest_successor(ptr: U32, heads: U32, found: Components, height: U32) -> None:
    _, component, members = found
    current, own = component[members[-1]], height[component[members[-1]]]
    for row in members[::-1]:
        if component[row] != current:
            current, own = component[row], height[component[row]]
        for edge in range(ptr[row], ptr[row + 1]):
            if component[heads[edge]] != current:
                height[current] = max(height[current], own + height[component[heads[edge]]])
