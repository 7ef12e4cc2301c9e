"""Summary edges: from a call's input to its output, wherever a matched path joins them.

An entry is the target of a call. A search from an entry follows plain and summary edges; each exit that it meets
gives a summary edge at every site that calls that entry and returns from that exit (Reps, Horwitz and Sagiv, POPL
1995). Three things keep this near linear, in memory that does not hold the path edges:

- Entries are searched callees first, so without recursion each is searched once.
- Up to 64 entries share a search, one bit each, so a procedure is walked once and not once a fact.
- A search signs up at each call input that it passes, and is repeated only if that input gains a summary edge.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import CALL, I64, PLAIN, RETURN, U8, U32, U64, Graph, compiled, subroutine, wide
from dyetrace.stages.model import Cut

from .digraph import collapse, kinds_after, link, tails_of

LANES = 64

# Both are linked lists by call input. Item 0 is unused, so that 0 ends a list.
Found = list[tuple[int, int, int, int, int, int]]  # next, then the columns of Summaries
Watchers = list[
    tuple[int, int, np.uint64]
]  # next, where a search's entries start in the agenda, its lanes that came by

# The state of a node in a search
QUEUED, IS_EXIT, IS_CALL = 1, 2, 4


@dataclass(frozen=True)
class Summaries:
    """Distinct (src, dst) pairs in order of discovery.

    Summary i is src -call(site)-> entry ~> exit -return(site)-> dst, by a path that needs only earlier summaries.
    """

    src: U32
    dst: U32
    site: U32
    entry: U32
    exit: U32

    def __len__(self) -> int:
        return len(self.src)


class Crossings(NamedTuple):
    """Calls or returns, sorted by their end in the callee and then by site: key = that end << 32 | site."""

    key: I64
    outer: U32


class Scratch(NamedTuple):
    """By node. The system backs only the pages that are touched."""

    lanes: U64  # which entries reach it
    state: U8
    on_agenda: U8
    queue: U32  # a ring
    touched: U32
    first_summary: U32
    first_watcher: U32


def summarize(graph: Graph, cut: Cut) -> Summaries:
    kind, tails, heads = kinds_after(graph, cut), tails_of(graph), graph.col_idx
    calls = _crossings(kind == CALL, heads, tails, graph.site)
    returns = _crossings(kind == RETURN, tails, heads, graph.site)
    if not len(calls.key) or not len(returns.key):
        return Summaries(*np.empty((5, 0), np.uint32))
    bundles = [(tails[kind == PLAIN], heads[kind == PLAIN])]
    del tails
    entries, heights = _callees_first(graph.nodes, bundles, calls, returns)
    scratch = Scratch(
        np.zeros(graph.nodes, np.uint64), *np.zeros((2, graph.nodes), np.uint8), *np.zeros((4, graph.nodes), np.uint32)
    )
    return Summaries(*_tabulate(graph.row_ptr, heads, kind, calls, returns, entries, heights, scratch))


def _crossings(chosen: np.ndarray, inner: U32, outer: U32, site: U32) -> Crossings:
    key = inner[chosen].astype(np.int64) << 32 | site[chosen]
    order = np.argsort(key, kind="stable")
    return Crossings(key[order], outer[chosen][order])


def _callees_first(nodes: int, plain: list[tuple[U32, U32]], calls: Crossings, returns: Crossings) -> tuple[U32, U32]:
    """The entries, and their ascending heights. An entry needs only lower ones, or its equals through recursion.

    What a search may come to need is found by supposing that each call returns to every output of its site.
    """
    called = (calls.key >> 32).astype(np.uint32)
    sites, site_rows = np.unique(np.concatenate((calls.key, returns.key)).astype(np.uint32), return_inverse=True)
    into_site, out_of_site = np.split((nodes + site_rows).astype(np.uint32), [len(called)])
    plain += [(calls.outer, called), (calls.outer, into_site), (out_of_site, returns.outer)]
    dag, component = collapse(link(nodes + len(sites), plain))
    entries = np.unique(called)
    height = np.zeros(dag.rows, np.uint32)
    height[component[entries]] = 1
    _add_highest_successor(dag.ptr, dag.heads, height)
    entries = entries[np.argsort(height[component[entries]], kind="stable")]
    return entries, height[component[entries]]


@compiled
def _add_highest_successor(ptr: U32, heads: U32, height: U32) -> None:
    for row in range(len(height) - 1, -1, -1):
        own = height[row]
        for edge in range(ptr[row], ptr[row + 1]):
            if own + height[heads[edge]] > height[row]:
                height[row] = own + height[heads[edge]]


@compiled
def _tabulate(
    ptr: U32, heads: U32, kind: U8, calls: Crossings, returns: Crossings, entries: U32, heights: U32, scratch: Scratch
) -> U32:
    found: Found = [(0, 0, 0, 0, 0, 0)]
    watchers: Watchers = [(0, 0, np.uint64(0))]
    agenda = [0]  # every entry ever searched, and from `start` on those that wait
    exits, pairs = {wide(-1)}, {wide(-1)}  # no pair has this key; it gives the sets their type
    start, admitted = len(agenda), 0
    while start < len(agenda) or admitted < len(entries):
        if start == len(agenda):
            height = heights[admitted]
            while admitted < len(entries) and heights[admitted] == height:
                agenda.append(entries[admitted])
                scratch.on_agenda[entries[admitted]] = 1
                admitted += 1
        width = min(LANES, len(agenda) - start)
        touched = _search(ptr, heads, kind, found, agenda, start, width, scratch)
        known = len(found)
        for index in range(touched):
            node = wide(scratch.touched[index])
            lanes = scratch.lanes[node]
            if scratch.state[node] & IS_CALL:
                watchers.append((wide(scratch.first_watcher[node]), start, lanes))
                scratch.first_watcher[node] = len(watchers) - 1
            if scratch.state[node] & IS_EXIT:
                for lane in range(width):
                    if lanes >> np.uint64(lane) & np.uint64(1) and _is_new(exits, agenda[start + lane], node):
                        _join(calls, returns, agenda[start + lane], node, pairs, found, scratch.first_summary)
            scratch.lanes[node] = scratch.state[node] = 0
        for index in range(known, len(found)):
            _wake(found[index][1], watchers, agenda, scratch)
        start += width
    columns = np.empty((5, len(found) - 1), np.uint32)
    for index in range(1, len(found)):
        for column in range(5):
            columns[column, index - 1] = found[index][column + 1]
    return columns


@subroutine
def _search(
    ptr: U32, heads: U32, kind: U8, found: Found, agenda: list[int], start: int, width: int, scratch: Scratch
) -> int:
    """Spread one lane from each of these entries to a fixpoint. Returns how many nodes it touched."""
    lanes, state, on_agenda, queue, touched, first_summary, _ = scratch
    for lane in range(width):
        node = queue[lane] = touched[lane] = agenda[start + lane]
        lanes[node], state[node], on_agenda[node] = np.uint64(1) << np.uint64(lane), QUEUED, 0
    front, queued, count = 0, width, width
    while queued:
        node = queue[front]
        front, queued = (front + 1 if front + 1 < len(queue) else 0), queued - 1
        state[node] ^= QUEUED
        edge, summary = wide(ptr[node]), wide(first_summary[node])
        while edge < ptr[node + 1] or summary:
            if summary:
                summary, head = found[summary][0], found[summary][2]
            else:
                head, edge = heads[edge], edge + 1
                if kind[edge - 1] != PLAIN:
                    state[node] |= IS_CALL * (kind[edge - 1] == CALL) | IS_EXIT * (kind[edge - 1] == RETURN)
                    continue
            if lanes[node] & ~lanes[head]:
                if not lanes[head]:
                    touched[count] = head
                    count += 1
                lanes[head] |= lanes[node]
                if not state[head] & QUEUED:
                    state[head] |= QUEUED
                    queue[front + queued if front + queued < len(queue) else front + queued - len(queue)] = head
                    queued += 1
    return count


@subroutine
def _join(
    calls: Crossings, returns: Crossings, entry: int, exit: int, pairs: set[int], found: Found, first_summary: U32
) -> None:
    """Pair the entry's calls with the exit's returns, leapfrogging, so that a long list costs only where it matches."""
    call = _seek(calls.key, entry << 32)
    while call < len(calls.key) and calls.key[call] >> 32 == entry:
        site = calls.key[call] & 0xFFFFFFFF
        back = _seek(returns.key, exit << 32 | site)
        if back == len(returns.key) or returns.key[back] >> 32 != exit:
            return
        if returns.key[back] != exit << 32 | site:
            call = _seek(calls.key, entry << 32 | returns.key[back] & 0xFFFFFFFF)
            continue
        src = wide(calls.outer[call])
        while back < len(returns.key) and returns.key[back] == exit << 32 | site:
            dst = wide(returns.outer[back])
            if _is_new(pairs, src, dst):
                found.append((wide(first_summary[src]), src, dst, site, entry, exit))
                first_summary[src] = len(found) - 1
            back += 1
        call += 1


@subroutine
def _wake(node: int, watchers: Watchers, agenda: list[int], scratch: Scratch) -> None:
    """Put the entries whose searches passed this call input on the agenda again."""
    watcher = wide(scratch.first_watcher[node])
    scratch.first_watcher[node] = 0
    while watcher:
        watcher, place, lanes = watchers[watcher]
        while lanes:
            if lanes & np.uint64(1) and not scratch.on_agenda[agenda[place]]:
                scratch.on_agenda[agenda[place]] = 1
                agenda.append(agenda[place])
            place, lanes = place + 1, lanes >> np.uint64(1)


@subroutine
def _seek(keys: I64, key: int) -> int:
    """np.searchsorted, which is slow to compile."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low


@subroutine
def _is_new(seen: set[int], first: int, second: int) -> bool:
    """Add a pair of nodes. A set hashes an integer to its low bits, so the pair is mixed, one to one."""
    key = (first << 32 | second) * 0x2545F4914F6CDD1D & 0x3FFFFFFFFFFFFFFF
    size = len(seen)
    seen.add(key ^ key >> 31)
    return len(seen) > size
