"""The CSR build on the CPU, twin of wgsl/build.wgsl: count the edges, prefix-scan the counts, fill the rows.

blueprint.py describes the two sorted lists that a row is merged from. Threads take ranges of blocks, and a cursor
follows the listed edges through each range, so the work is linear in nodes and edges. Only whole ranges are counted
and scanned, so each page of the graph is first touched by the thread that fills it.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from dyetrace.kernels.common import (
    U32,
    Blueprint,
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
    with progress_part(0.5 if len(rules.intra.src) or len(rules.inter.src) else 1):
        plan = draw_blueprint(rules)
    if not len(plan.carried.src):
        return plan.listed_graph()
    shares = np.linspace(0, plan.nodes, threads * RANGES_PER_THREAD + 1).astype(np.uint32)
    blocks = np.searchsorted(plan.first_node, shares).tolist()
    cursors = np.searchsorted(plan.listed.src, plan.first_node[blocks])
    lists = (plan.first_node, plan.killed, plan.carried_ptr)
    with progress_part(0.5), ThreadPoolExecutor(threads) as pool:
        advance = progress(len(blocks) - 1)
        carried = pool.map(partial(_count_carried, plan), blocks, blocks[1:])
        places = (np.cumsum([0, *carried]) + cursors).tolist()
        row_ptr = np.zeros(plan.nodes + 1, np.uint32)
        row_ptr[-1] = places[-1]
        graph = blank_graph(row_ptr)
        out = (graph.row_ptr, graph.col_idx, graph.kind, graph.site, graph.labels)
        ranges = zip(blocks, blocks[1:], cursors.tolist(), places, strict=False)
        for _ in pool.map(lambda each: fill(each, *lists, columns(plan.carried), columns(plan.listed), out), ranges):
            advance(1)
    return graph


def _count_carried(plan: Blueprint, first_block: int, end_block: int) -> int:
    """A block's share follows from how many of its facts it kills, which is a difference of two ranks in the bitmap."""
    bounds = plan.first_node[first_block : end_block + 1]
    words, word = plan.killed[bounds[0] >> 5 : (bounds[-1] >> 5) + 1], (bounds >> 5) - (bounds[0] >> 5)
    through = np.cumsum(np.bitwise_count(words), dtype=np.int64)
    kills = np.diff(through.take(word) - np.bitwise_count(words.take(word) >> (bounds & 31)))
    ways = np.diff(plan.carried_ptr[2 * first_block : 2 * end_block + 1])
    return int((np.diff(bounds) - kills) @ ways[::2] + kills @ ways[1::2])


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
    (row_ptr, _, _, _, _), (listed_src, _, _, _, _) = out, listed
    for block in range(first_block, end_block):
        first, end = wide(first_node[block]), wide(first_node[block + 1])
        for node in range(first, end):
            which = 2 * block + (killed[node >> 5] >> (node & 31) & 1)
            row_ptr[node] = place
            for way in range(wide(carried_ptr[which]), wide(carried_ptr[which + 1])):
                edge = _edge(carried, way, node - first)
                while cursor < len(listed_src) and listed_src[cursor] == node and _edge(listed, cursor, 0) < edge:
                    place, cursor = _put(out, place, _edge(listed, cursor, 0)), cursor + 1
                place = _put(out, place, edge)
            while cursor < len(listed_src) and listed_src[cursor] == node:
                place, cursor = _put(out, place, _edge(listed, cursor, 0)), cursor + 1


@subroutine
def _put(out: tuple[np.ndarray, ...], place: int, edge: tuple[int, int, int, int]) -> int:
    """Returns the next place. Zeros are not written, so that pages which hold nothing else take no memory."""
    _, col_idx, kind, site, labels = out
    col_idx[place], its_kind, its_site, its_labels = edge
    if its_kind or its_site:
        kind[place], site[place] = its_kind, its_site
    if its_labels:
        labels[place] = its_labels
    return place + 1


@subroutine
def _edge(edges: tuple[np.ndarray, ...], at: int, fact: int) -> tuple[int, int, int, int]:
    _, dst, kind, site, labels = edges
    return dst[at] + fact, kind[at], site[at], labels[at]
