"""The CSR build on the CPU, twin of wgsl/build.wgsl: count each row, prefix-scan the counts, fill the rows.

blueprint.py describes the two sorted lists that a row is merged from. Threads take ranges of blocks, and a cursor
follows the listed edges through each range, so the work is linear in nodes and edges.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dyetrace.kernels.common import U32, Graph, Rules, blank_graph, columns, compiled, draw_blueprint

RANGES_PER_THREAD = 4


def build_csr(rules: Rules, threads: int) -> Graph:
    plan = draw_blueprint(rules)
    if not len(plan.carried.src):
        return plan.listed_graph()
    shares = np.linspace(0, plan.nodes, threads * RANGES_PER_THREAD + 1).astype(np.uint32)
    blocks = np.searchsorted(plan.first_node, shares)
    cursors = np.searchsorted(plan.listed.src, plan.first_node[blocks])
    ranges = list(zip(blocks.tolist(), blocks[1:].tolist(), cursors.tolist(), strict=False))
    lists = (plan.first_node, plan.killed, plan.carried_ptr)
    row_ptr = np.zeros(plan.nodes + 1, np.uint32)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda each: count(each, *lists, plan.listed.src, row_ptr), ranges))
        np.cumsum(row_ptr, dtype=np.uint32, out=row_ptr)
        graph = blank_graph(row_ptr)
        out = (graph.row_ptr, graph.col_idx, graph.kind, graph.site, graph.labels)
        list(pool.map(lambda each: fill(each, *lists, columns(plan.carried), columns(plan.listed), out), ranges))
    return graph


@compiled
def count(
    work: tuple[int, int, int], first_node: U32, killed: U32, carried_ptr: U32, listed_src: U32, row_ptr: U32
) -> None:
    first_block, end_block, cursor = work
    for block in range(first_block, end_block):
        for node in range(first_node[block], first_node[block + 1]):
            which = 2 * block + _bit(killed, node)
            row_ptr[node + 1] = carried_ptr[which + 1] - carried_ptr[which]
    while cursor < len(listed_src) and listed_src[cursor] < first_node[end_block]:
        row_ptr[listed_src[cursor] + 1] += 1
        cursor += 1


@compiled
def fill(
    work: tuple[int, int, int],
    first_node: U32,
    killed: U32,
    carried_ptr: U32,
    carried: tuple[np.ndarray, ...],
    listed: tuple[np.ndarray, ...],
    out: tuple[np.ndarray, ...],
) -> None:
    first_block, end_block, cursor = work
    row_ptr, col_idx, kind, site, labels = out
    for block in range(first_block, end_block):
        for node in range(first_node[block], first_node[block + 1]):
            fact = np.int64(node) - first_node[block]
            which = 2 * block + _bit(killed, node)
            at, end = np.int64(carried_ptr[which]), np.int64(carried_ptr[which + 1])
            for place in range(row_ptr[node], row_ptr[node + 1]):
                has_listed = cursor < len(listed[0]) and listed[0][cursor] == node
                if at == end or (has_listed and _edge(listed, cursor, 0) < _edge(carried, at, fact)):
                    edge = _edge(listed, cursor, 0)
                    cursor += 1
                else:
                    edge = _edge(carried, at, fact)
                    at += 1
                col_idx[place] = edge[0]
                if edge[1] or edge[2]:
                    kind[place], site[place] = edge[1], edge[2]
                if edge[3]:
                    labels[place] = edge[3]


@compiled
def _bit(bitmap: U32, index: int) -> int:
    return (bitmap[index >> 5] >> (index & 31)) & 1


@compiled
def _edge(edges: tuple[np.ndarray, ...], at: int | np.int64, fact: int) -> tuple[int, int, int, int]:
    return edges[1][at] + fact, edges[2][at], edges[3][at], edges[4][at]
