"""Arranges rules so that the build kernels never sort. This work follows the size of the rules, not of the graph.

The row of node (block, fact) is the merge of two sorted lists that have no edge in common:
- The edges that its block *carries* for every fact. A block has two such lists: list 2 * block, of its intra and
  inter edges, and list 2 * block + 1, of its inter edges alone, for the facts that it kills. So the node's bit in
  the KILL bitmap picks the list. A carried edge points at fact 0 of its target, and the node adds its own fact.
- The edges *listed* for this very node: those given between nodes, and each flow rule along each intra edge.

A row's length is then a sum of two differences, and any edge's place in it is a binary search away.
"""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import I64, U32
from .codes import PLAIN
from .csr import Edges, Graph, Rules
from .edge_sort import concatenate, distinct, is_among, pack_ends, pointers, take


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
    killed = np.zeros(int(first_node[-1]) // 32 * 32 + 32, np.bool_)
    killed[first_node[rules.kill_block] + rules.kill_fact] = True
    carried = _carried_edges(rules, first_node)
    listed = distinct(concatenate(rules.edges, _flow_edges(rules, first_node)))
    return Blueprint(
        first_node,
        np.packbits(killed, bitorder="little").view(np.uint32),
        pointers(carried.src, 2 * (len(first_node) - 1)),
        carried,
        _without_carried(listed, carried, first_node, killed) if len(carried.src) else listed,
    )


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


def _without_carried(listed: Edges, carried: Edges, first_node: U32, killed: np.ndarray) -> Edges:
    block = (np.searchsorted(first_node, listed.src, side="right") - 1).astype(np.uint32)
    fact = listed.src - first_node[block]
    # Where dst < fact this wraps, to a number that is no node.
    as_carried = replace(listed, src=2 * block + killed[listed.src], dst=listed.dst - fact)
    ends, carried_ends = pack_ends(as_carried.src, as_carried.dst), pack_ends(carried.src, carried.dst)
    suspects = np.flatnonzero(carried_ends.take(np.searchsorted(carried_ends, ends), mode="clip") == ends)
    if not len(suspects):
        return listed
    kept = np.ones(len(ends), np.bool_)
    kept[suspects] = ~is_among(take(as_carried, suspects), carried)
    return take(listed, kept)
