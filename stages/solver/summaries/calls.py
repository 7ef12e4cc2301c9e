"""The calls and returns of a graph, and an order in which to summarise its entries: callees first.

A call leads from an *input* in the caller to an *entry* of the callee. A return leads from an *exit* of the callee to
an *output* in the caller. The two match if they have the same site.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import (
    CALL,
    RETURN,
    U8,
    U32,
    chosen,
    gather,
    in_parallel,
    marked,
    where_true,
)

from ..cycles import components
from ..digraph import Shifted, link
from ..passes import add_highest_successor, count_into
from ..sharing import reserve, threads_for
from ..skeleton import Skeleton

WORD_LANES = 64
STRATUM_ENTRIES = WORD_LANES
BYTES_PER_CROSSING = 36


class Crossings(NamedTuple):
    """Calls or returns, sorted by their end in the callee and then by site."""

    inner: U32  # the entry or the exit
    site: U32
    outer: U32  # the input or the output

    def where(self, mask: np.ndarray) -> "Crossings":
        return Crossings(self.inner[mask], self.site[mask], self.outer[mask])


@dataclass(frozen=True)
class Calls:
    """Only sites that have both a call and a return are here, as no other gives a summary. They are numbered anew."""

    calls: Crossings
    returns: Crossings
    site_in_graph: U32

    @classmethod
    def of(cls, skeleton: Skeleton) -> "Calls":
        (tails, heads, kind, site), threads = skeleton.crossing, skeleton.threads
        reserve(BYTES_PER_CROSSING * len(kind) + 8 * skeleton.rows, f"sorting {len(kind):,} calls and returns")
        calls, returns = (where_true(kind == each).astype(np.uint32) for each in (CALL, RETURN))
        call_sites, return_sites, count = gather(site, calls), gather(site, returns), int(site.max(initial=0)) + 1
        is_paired = marked(count, [call_sites]) & marked(count, [return_sites])
        number = np.cumsum(is_paired, dtype=np.uint32) - np.uint32(1)

        def crossings(edges: U32, sites: U32, inner: U32, outer: U32) -> Crossings:
            paired = gather(is_paired, sites)
            edges = link(count, [(chosen(sites, paired), chosen(edges, paired))], threads).heads
            edges = link(skeleton.rows, [(gather(inner, edges), edges)], threads).heads
            return Crossings(gather(inner, edges), gather(number, gather(site, edges)), gather(outer, edges))

        both = (calls, call_sites, heads, tails), (returns, return_sites, tails, heads)
        by_entry, by_exit = in_parallel(lambda each: crossings(*each), both, threads_for(len(kind), threads))
        return cls(by_entry, by_exit, np.flatnonzero(is_paired).astype(np.uint32))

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
    add_highest_successor(graph, component, found.members, height)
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


class CallIndex(NamedTuple):
    """By node. tabulation.pyx says what each field holds."""

    call_ptr: U32
    return_ptr: U32
    open_until: U32
    calls_many: U8

    @classmethod
    def of(cls, rows: int, calls: Calls, strata: Strata) -> "CallIndex":
        call_ptr, return_ptr = np.zeros((2, rows + 1), np.uint32)
        for ptr, crossings in ((call_ptr, calls.calls), (return_ptr, calls.returns)):
            count_into(ptr[1:], crossings.inner)
            np.cumsum(ptr, out=ptr)
        open_until, calls_many = np.zeros(rows, np.uint32), np.zeros(rows, np.uint8)
        until_entry, (entry, _, inputs) = np.zeros(rows, np.uint32), calls.calls
        until_entry[strata.entries] = np.repeat(np.arange(1, len(strata.ptr), dtype=np.uint32), np.diff(strata.ptr))
        until_call = gather(until_entry, entry)
        np.maximum.at(open_until, inputs, until_call)
        calls_many[inputs[until_call < gather(open_until, inputs)]] = 1
        return cls(call_ptr, return_ptr, open_until, calls_many)
