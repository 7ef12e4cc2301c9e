"""Plain directed graphs, and the collapse of their cycles."""

from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import NONE, U8, U32, Graph, compiled
from dyetrace.stages.model import Cut

DROPPED = 255  # in place of an edge's kind

Bundle = tuple[U32, U32]  # the tails and the heads of some edges


@dataclass(frozen=True)
class Digraph:
    """Row r leads to heads[ptr[r]:ptr[r + 1]], which are distinct and never r itself."""

    ptr: U32
    heads: U32

    @property
    def rows(self) -> int:
        return len(self.ptr) - 1


def kinds_after(graph: Graph, cut: Cut) -> U8:
    """The kind of each edge, or DROPPED."""
    kind = graph.kind.copy()
    if cut.ignored_labels:
        kind[graph.labels & cut.ignored_labels != 0] = DROPPED
    if len(cut.barriers):
        barrier = np.zeros(graph.nodes, bool)
        barrier[cut.barriers] = True
        kind[barrier[graph.col_idx] | np.repeat(barrier, np.diff(graph.row_ptr))] = DROPPED
    return kind


def tails_of(graph: Graph) -> U32:
    """The node that each edge leaves."""
    return np.repeat(np.arange(graph.nodes, dtype=np.uint32), np.diff(graph.row_ptr))


def tails_in(graph: Digraph) -> U32:
    return np.repeat(np.arange(graph.rows, dtype=np.uint32), np.diff(graph.ptr))


def group(keys: U32, count: int) -> tuple[U32, U32]:
    """A counting sort of keys below `count`: order[ptr[k]:ptr[k + 1]] are the places of key k, ascending."""
    ptr, order = np.zeros(count + 2, np.uint32), np.empty(len(keys), np.uint32)
    count_into(ptr[2:], keys)
    np.cumsum(ptr, out=ptr)
    _place(ptr[1:], order, keys, np.arange(len(keys), dtype=np.uint32))
    return ptr[:-1], order


def link(rows: int, bundles: list[Bundle]) -> Digraph:
    """The graph of these (tails, heads) bundles. It empties the list, to free each as soon as it is used."""
    ptr = np.zeros(rows + 2, np.uint32)
    for tails, _ in bundles:
        count_into(ptr[2:], tails)
    np.cumsum(ptr, out=ptr)
    heads = np.empty(ptr[-1], np.uint32)
    while bundles:
        _place(ptr[1:], heads, *bundles.pop())
    ptr = ptr[:-1]
    return Digraph(ptr, heads[: _drop_repeats(ptr, heads, np.full(rows, NONE, np.uint32))])


def components(ptr: U32, heads: U32) -> tuple[int, U32]:
    """The number of strongly connected components, and each row's, counted down from NONE as each is finished."""
    component = np.zeros(len(ptr) - 1, np.uint32)
    return _tarjan(ptr, heads, component, *np.empty((4, len(component)), np.uint32)), component


def collapse(graph: Digraph) -> tuple[Digraph, U32]:
    """The graph of strongly connected components, in which every edge ascends, and each row's component."""
    count, component = components(graph.ptr, graph.heads)
    component += np.uint32(count)  # wraps the countdown from 2**32 round to 0
    bundles: list[Bundle] = [(np.repeat(component, np.diff(graph.ptr)), component[graph.heads])]
    del graph
    return link(count, bundles), component


@compiled
def count_into(counts: U32, values: U32) -> None:
    for value in values:
        counts[value] += 1


@compiled
def _place(cursor: U32, placed: U32, tails: U32, heads: U32) -> None:
    for edge in range(len(tails)):
        placed[cursor[tails[edge]]] = heads[edge]
        cursor[tails[edge]] += 1


@compiled
def _drop_repeats(ptr: U32, heads: U32, last_tail: U32) -> int:
    kept = start = 0
    for row in range(len(ptr) - 1):
        end = ptr[row + 1]
        for edge in range(start, end):
            head = heads[edge]
            if head != row and last_tail[head] != row:
                last_tail[head] = row
                heads[kept] = head
                kept += 1
        start = end
        ptr[row + 1] = kept
    return kept


@compiled
def _tarjan(ptr: U32, heads: U32, low: U32, unassigned: U32, path: U32, cursor: U32, place: U32) -> int:
    """Tarjan's algorithm without recursion, in one word a row, after Pearce.

    low[r] is 0 before r is seen, then the lowest place on the `unassigned` stack that it reaches, and at last its
    component, counted down from 2**32 - 1, which is above every place.
    """
    components = waiting = 0
    for root in range(len(low)):
        depth, row = -1, root
        while depth >= 0 or low[row] == 0:
            if low[row] == 0:
                unassigned[waiting] = row
                waiting += 1
                depth += 1
                path[depth], cursor[depth], place[depth], low[row] = row, ptr[row], waiting, waiting
            top = path[depth]
            if cursor[depth] < ptr[top + 1]:
                row = heads[cursor[depth]]
                if low[row] != 0:
                    if low[row] < low[top]:
                        low[top] = low[row]
                    cursor[depth] += 1
                continue
            if low[top] == place[depth]:
                while waiting >= place[depth]:
                    waiting -= 1
                    low[unassigned[waiting]] = NONE - components
                components += 1
            depth -= 1
    return components
