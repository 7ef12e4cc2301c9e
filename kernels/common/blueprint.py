"""Arranges rules so that the build kernels never sort. This work follows the size of the rules, not of the graph.

The row of node (block, fact) is the merge of two sorted lists that have no edge in common:
- The edges that its block *carries* for every fact. A block has two such lists: list 2 * block, of its intra and
  inter edges, and list 2 * block + 1, of its inter edges alone, for the facts that it kills. So the node's bit in
  the KILL bitmap picks the list. A carried edge points at fact 0 of its target, and the node adds its own fact.
- The edges *listed* for this very node: those given between nodes, and each flow rule along each intra edge.

A row's length is then a sum of two differences, and any edge's place in it is a binary search away.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from .arrays import I64, U32
from .codes import PLAIN
from .csr import Edges, Graph, Rules
from .edge_sort import concatenate, distinct, is_among, pointers, take


@dataclass(frozen=True)
class Blueprint:
    first_node: U32  # by block, and then the number of nodes
    killed: U32  # a bit for each node
    carried_ptr: U32  # by list
    carried: Edges
    listed: Edges

    @property
    def nodes(self) -> int:
        return int(self.first_node[-1])

    def listed_graph(self) -> Graph:
        """The whole graph, where no block carries anything. An edge list is built without a kernel."""
        edges = self.listed
        return Graph(pointers(edges.src, self.nodes), edges.dst, edges.kind, edges.site, edges.labels)


def blank_graph(row_ptr: U32) -> Graph:
    """For the kernels to fill. Zeros take no memory until they are written, and most sites and labels never are."""
    col_idx, site, labels = (np.zeros(row_ptr[-1], np.uint32) for _ in range(3))
    return Graph(row_ptr, col_idx, np.zeros(row_ptr[-1], np.uint8), site, labels)


def facts_by_block(rules: Rules) -> U32:
    return np.repeat(rules.fact_count, np.diff(rules.block_ptr))


def draw_blueprint(rules: Rules) -> Blueprint:
    first_node = np.zeros(int(rules.block_ptr[-1]) + 1, np.uint32)
    np.cumsum(facts_by_block(rules), out=first_node[1:])
    with ThreadPoolExecutor() as pool:  # NumPy sorts and gathers without the GIL
        listing = pool.submit(lambda: distinct(concatenate(rules.edges, _flow_edges(rules, first_node))))
        killing = pool.submit(_bitmap, first_node[rules.kill_block] + rules.kill_fact, int(first_node[-1]))
        carried = _carried_edges(rules, first_node)
        carried_ptr = pointers(carried.src, 2 * (len(first_node) - 1))
        killed, listed = killing.result(), listing.result()
    if len(carried.src):
        listed = _without_carried(listed, carried, first_node, killed)
    return Blueprint(first_node, killed, carried_ptr, carried, listed)


def _bitmap(members: U32, largest: int) -> U32:
    words = np.zeros(largest // 32 + 1, np.uint32)
    np.bitwise_or.at(words, members >> 5, np.uint32(1) << (members & 31))
    return words


def _bits(bitmap: U32, which: U32) -> U32:
    return bitmap[which >> 5] >> (which & 31) & 1


def _carried_edges(rules: Rules, first_node: U32) -> Edges:
    lists = [(rules.intra, 0), (rules.inter, 0), (rules.inter, 1)]
    parts = [replace(edges, src=2 * edges.src + killed, dst=first_node[edges.dst]) for edges, killed in lists]
    return distinct(concatenate(*parts))


def _flow_edges(rules: Rules, first_node: U32) -> Edges:
    intra = distinct(rules.intra)
    ptr = pointers(intra.src, len(first_node) - 1).astype(np.int64)
    rule, way = _ranges(ptr[rules.flow_block], ptr[1:][rules.flow_block])
    return Edges(
        (first_node[rules.flow_block] + rules.flow_src)[rule],
        first_node[intra.dst][way] + rules.flow_dst[rule],
        np.full(len(rule), PLAIN, np.uint8),
        np.zeros(len(rule), np.uint32),
        intra.labels[way] | rules.flow_labels[rule],
    )


def _ranges(starts: I64, stops: I64) -> tuple[I64, I64]:
    """Every (i, j) with starts[i] <= j < stops[i]."""
    sizes = stops - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (stops - np.cumsum(sizes))[owner]


def _without_carried(listed: Edges, carried: Edges, first_node: U32, killed: U32) -> Edges:
    """Only an edge that keeps its fact can be carried too, so only those are looked up."""
    sizes = np.diff(np.searchsorted(listed.src, first_node))
    block = np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)
    fact = listed.src - first_node[block]
    fact_zero = np.minimum(listed.dst - fact, first_node[-1])  # where this wraps, it is no node
    suspects = np.flatnonzero(_bits(_bitmap(first_node[:-1], int(first_node[-1])), fact_zero))
    suspected = take(listed, suspects)
    as_carried = replace(suspected, src=2 * block[suspects] + _bits(killed, suspected.src), dst=fact_zero[suspects])
    repeats = suspects[is_among(as_carried, carried)]
    return take(listed, np.delete(np.arange(len(block)), repeats)) if len(repeats) else listed
