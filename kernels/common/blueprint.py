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

from .arrays import U32
from .codes import PLAIN
from .csr import Edges, Graph, Rules
from .edge_sort import columns, concatenate, distinct, distinct_order, is_among, sorted_pointers, spread, take
from .fractions import progress_part
from .parallel import by_slices, chosen, gather, in_parallel_part, joined, slices

_FILTER_SLOTS = 1 << 20  # of a Bloom filter with one hash, which spares most listed edges a search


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
        return Graph(sorted_pointers(edges.src, self.nodes), edges.dst, edges.kind, edges.site, edges.labels)


def blank_graph(row_ptr: U32) -> Graph:
    """For the kernels to fill. Zeros take no memory until they are written, and most sites and labels never are."""
    col_idx, site, labels = (np.zeros(row_ptr[-1], np.uint32) for _ in range(3))
    return Graph(row_ptr, col_idx, np.zeros(row_ptr[-1], np.uint8), site, labels)


def facts_by_block(rules: Rules) -> U32:
    return np.repeat(rules.fact_count, np.diff(rules.block_ptr))


def draw_blueprint(rules: Rules) -> Blueprint:
    first_node = np.zeros(int(rules.block_ptr[-1]) + 1, np.uint32)
    np.cumsum(facts_by_block(rules), out=first_node[1:])
    with progress_part(0.15):
        killed = _kill_bitmap(rules, first_node)
        carried = _carried_edges(rules, first_node)
    lists = 2 * (len(first_node) - 1)
    carried_ptr = sorted_pointers(carried.src, lists) if len(carried.src) else np.zeros(lists + 1, np.uint32)
    plan = Blueprint(
        first_node, killed, carried_ptr, carried, concatenate(rules.edges, *_flow_edges(rules, first_node))
    )
    order = distinct_order(plan.listed, 0.45)
    if len(carried.src):
        repeats = in_parallel_part(0.2, lambda rows: _also_carried(plan, order[rows]), slices(len(order)))
        order = chosen(order, ~joined(repeats)) if repeats else order
    return replace(plan, listed=Edges(*(gather(column, order) for column in columns(plan.listed))))


def _kill_bitmap(rules: Rules, first_node: U32) -> U32:
    nodes = by_slices(lambda block, fact: first_node[block] + fact, np.uint32, rules.kill_block, rules.kill_fact)
    words = np.zeros(int(first_node[-1]) // 32 + 1, np.uint32)
    np.bitwise_or.at(words, nodes >> 5, np.uint32(1) << (nodes & 31))
    return words


def _carried_edges(rules: Rules, first_node: U32) -> Edges:
    lists = [(rules.intra, 0), (rules.inter, 0), (rules.inter, 1)]
    parts = [replace(edges, src=2 * edges.src + killed, dst=gather(first_node, edges.dst)) for edges, killed in lists]
    return distinct(concatenate(*parts))


def _flow_edges(rules: Rules, first_node: U32) -> list[Edges]:
    if not len(rules.flow_block):
        return []
    intra = distinct(rules.intra)
    ptr = sorted_pointers(intra.src, len(first_node) - 1)

    def along_intra(flows: slice) -> Edges:
        block = rules.flow_block[flows].astype(np.intp)
        rule, way = spread(ptr[block], ptr[1:][block])
        return Edges(
            (first_node[block] + rules.flow_src[flows])[rule],
            first_node.take(intra.dst[way]) + rules.flow_dst[flows][rule],
            np.full(len(rule), PLAIN, np.uint8),
            np.zeros(len(rule), np.uint32),
            intra.labels[way] | rules.flow_labels[flows][rule],
        )

    return in_parallel_part(0.1, along_intra, slices(len(rules.flow_block)))


def _also_carried(plan: Blueprint, rows: np.ndarray) -> np.ndarray:
    """Marks those of these listed edges, whose sources ascend, that their block carries too."""
    rows, first_node = rows.astype(np.intp), plan.first_node
    src, dst, found = plan.listed.src[rows], plan.listed.dst[rows], np.zeros(len(rows), bool)
    first, last = np.searchsorted(first_node, src[[0, -1]], side="right") - 1
    carried = take(plan.carried, slice(plan.carried_ptr[2 * first], plan.carried_ptr[2 * last + 2]))
    if not len(carried.src):
        return found
    sizes = np.diff(np.searchsorted(src, first_node[first : last + 2]))
    block = np.repeat(np.arange(first, last + 1, dtype=np.uint32), sizes)
    fact_zero = dst - (src - first_node.take(block))  # where this wraps, it is no node
    targets = np.zeros(_FILTER_SLOTS, bool)
    targets[(carried.dst & _FILTER_SLOTS - 1).astype(np.intp)] = True
    near = np.flatnonzero(targets.take(fact_zero & _FILTER_SLOTS - 1))
    suspects = take(plan.listed, rows[near])
    is_killed = plan.killed[suspects.src >> 5] >> (suspects.src & 31) & 1
    found[near] = is_among(replace(suspects, src=2 * block[near] + is_killed, dst=fact_zero[near]), carried)
    return found
