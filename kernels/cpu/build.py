"""The CSR build on the CPU, twin of wgsl/build.wgsl: count the edges, prefix-scan the counts, fill the rows.

blueprint.py describes the two sorted lists that a row is merged from. Threads take ranges of blocks, and a cursor
follows the listed edges through each range, so the work is linear in nodes and edges. Only whole ranges are counted
and scanned, so each page of the graph is first touched by the thread that fills it.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dyetrace.kernels.common import (
    U32,
    Graph,
    Rules,
    blank_graph,
    columns,
    compiled,
    draw_blueprint,
    progress,
    progress_part,
    subroutine,
    wide,
)

RANGES_PER_THREAD = 4


def build_csr(rules: Rules, threads: int) -> Graph:
    with progress_part(0.6):
        plan = draw_blueprint(rules)
    if not len(plan.carried.src):
        return plan.listed_graph()
    shares = np.linspace(0, plan.nodes, threads * RANGES_PER_THREAD + 1).astype(np.uint32)
    blocks = np.searchsorted(plan.first_node, shares).tolist()
    cursors = np.searchsorted(plan.listed.src, plan.first_node[blocks])
    lists = (plan.first_node, plan.killed, plan.carried_ptr)
    with progress_part(0.4), ThreadPoolExecutor(threads) as pool:
        advance = progress(len(blocks) - 1)
        carried = pool.map(lambda first, end: count_carried(first, end, *lists), blocks, blocks[1:])
        places = (np.cumsum([0, *carried]) + cursors).tolist()
        row_ptr = np.zeros(plan.nodes + 1, np.uint32)
        row_ptr[-1] = places[-1]
        graph = blank_graph(row_ptr)
        out = (graph.row_ptr, graph.col_idx, graph.kind, graph.site, graph.labels)
        ranges = zip(blocks, blocks[1:], cursors.tolist(), places, strict=False)
        for _ in pool.map(lambda each: fill(each, *lists, columns(plan.carried), columns(plan.listed), out), ranges):
            advance(1)
    return graph


@compiled
def count_carried(first_block: int, end_block: int, first_node: U32, killed: U32, carried_ptr: U32) -> int:
    edges = 0
    for block in range(first_block, end_block):
        for node in range(wide(first_node[block]), wide(first_node[block + 1])):
            which = 2 * block + (killed[node >> 5] >> (node & 31) & 1)
            edges += wide(carried_ptr[which + 1]) - wide(carried_ptr[which])
    return edges


@compiled
def fill(
    work: tuple[int, int, int, int],
    first_node: U32,
    killed: U32,
    carried_ptr: U32,
    carried: tuple[np.ndarray, ...],
    listed: tuple[np.ndarray, ...],
    out: tuple[np.ndarray, ...],
) -> None:
    first_block, end_block, cursor, place = work
    row_ptr, col_idx, kind, site, labels = out
    listed_src = listed[0]
    for block in range(first_block, end_block):
        for node in range(wide(first_node[block]), wide(first_node[block + 1])):
            fact = node - first_node[block]
            which = 2 * block + (killed[node >> 5] >> (node & 31) & 1)
            at, end = wide(carried_ptr[which]), wide(carried_ptr[which + 1])
            row_ptr[node] = place
            while True:
                has_listed = cursor < len(listed_src) and listed_src[cursor] == node
                if has_listed and (at == end or _edge(listed, cursor, 0) < _edge(carried, at, fact)):
                    edge = _edge(listed, cursor, 0)
                    cursor += 1
                elif at < end:
                    edge = _edge(carried, at, fact)
                    at += 1
                else:
                    break
                col_idx[place] = edge[0]
                if edge[1] or edge[2]:
                    kind[place], site[place] = edge[1], edge[2]
                if edge[3]:
                    labels[place] = edge[3]
                place += 1


@subroutine
def _edge(edges: tuple[np.ndarray, ...], at: int, fact: int) -> tuple[int, int, int, int]:
    return edges[1][at] + fact, edges[2][at], edges[3][at], edges[4][at]
