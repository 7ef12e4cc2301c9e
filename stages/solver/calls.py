"""The calls and returns of a graph, and an order in which to summarise its entries: callees first.

A call leads from an *input* in the caller to an *entry* of the callee. A return leads from an *exit* of the callee to
an *output* in the caller. The two match if they have the same site.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import CALL, RETURN, U32, compiled

from .digraph import Bundle, collapse, group, link
from .skeleton import Skeleton

WORD_LANES = 64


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
        tails, heads, kind, site_of = skeleton.crossing
        is_call, is_return = np.flatnonzero(kind == CALL), np.flatnonzero(kind == RETURN)
        sites = np.intersect1d(site_of[is_call], site_of[is_return])

        def crossings(edges: np.ndarray, inner: U32, outer: U32) -> Crossings:
            edges = edges[np.isin(site_of[edges], sites)]
            site = np.searchsorted(sites, site_of[edges]).astype(np.uint32)
            by_site = group(site, len(sites))[1]
            order = by_site[group(inner[edges][by_site], skeleton.rows)[1]]
            return Crossings(inner[edges][order], site[order], outer[edges][order])

        return cls(crossings(is_call, heads, tails), crossings(is_return, tails, heads), sites)

    @property
    def sites(self) -> int:
        return len(self.site_in_graph)


class Strata(NamedTuple):
    """Stratum s has entries[ptr[s]:ptr[s + 1]]. Their paths pass only calls to that stratum and to earlier ones."""

    entries: U32
    ptr: U32


def callees_first(nodes: int, plain: Bundle, calls: Calls) -> Strata:
    """Orders the SCCs of the call graph by height, and packs those of one height into strata of 64 entries or more.

    A graph need not have procedures. So an entry is taken to depend on every call that it could reach if each call
    returned to all the outputs of its site.
    """
    (entry, call_site, inputs), (_, return_site, outputs) = calls.calls, calls.returns
    hop = np.uint32(nodes)
    bundles = [plain, (inputs, entry), (inputs, call_site + hop), (return_site + hop, outputs)]
    dag, component = collapse(link(nodes + calls.sites, bundles))
    entries = entry[np.flatnonzero(np.diff(entry, prepend=np.uint32(nodes)))]
    height, first_entry = np.zeros((2, dag.rows), np.uint32)
    height[component[entries]] = 1
    _add_highest_successor(dag.ptr, dag.heads, height)
    # Neighbouring nodes are often facts of one procedure, which one search should walk together.
    first_entry[component[entries[::-1]]] = entries[::-1]
    keys = height[component[entries]].astype(np.int64) << 32 | first_entry[component[entries]]
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=0))
    is_new_height = np.diff(keys[starts] >> 32, prepend=0) > 0
    into_height = starts - np.maximum.accumulate(starts * is_new_height)
    starts = starts[is_new_height | (np.diff(into_height // WORD_LANES, prepend=0) > 0)]
    return Strata(entries[order], np.append(starts, len(entries)).astype(np.uint32))


@compiled
def _add_highest_successor(ptr: U32, heads: U32, height: U32) -> None:
    for row in range(len(height) - 1, -1, -1):
        own = height[row]
        for edge in range(ptr[row], ptr[row + 1]):
            if own + height[heads[edge]] > height[row]:
                height[row] = own + height[heads[edge]]
