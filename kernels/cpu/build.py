"""The CSR build on the CPU, twin of wgsl/build.wgsl: count the edges, prefix-scan the counts, fill the rows.

blueprint.py describes the two sorted lists that a row is merged from. Threads take ranges of blocks, and a cursor
follows the listed edges through each range, so the work is linear in nodes and edges. Only whole ranges are counted
and scanned, so each page of the graph is first touched by the thread that fills it.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from dyetrace.kernels.common import (
    Blueprint,
    Graph,
    Rules,
    blank_graph,
    draw_blueprint,
    progress,
    progress_part,
)

from .fill import fill

RANGES_PER_THREAD = 4


def build_csr(rules: Rules, threads: int) -> Graph:
    with progress_part(0.5 if len(rules.intra.src) or len(rules.inter.src) else 1):
        plan = draw_blueprint(rules)
    if not len(plan.carried.src):
        return plan.listed_graph()
    shares = np.linspace(0, plan.nodes, threads * RANGES_PER_THREAD + 1).astype(np.uint32)
    blocks = np.searchsorted(plan.first_node, shares).tolist()
    cursors = np.searchsorted(plan.listed.src, plan.first_node[blocks])
    with progress_part(0.5), ThreadPoolExecutor(threads) as pool:
        advance = progress(len(blocks) - 1)
        carried = pool.map(partial(_count_carried, plan), blocks, blocks[1:])
        places = (np.cumsum([0, *carried]) + cursors).tolist()
        row_ptr = np.zeros(plan.nodes + 1, np.uint32)
        row_ptr[-1] = places[-1]
        graph = blank_graph(row_ptr)
        for _ in pool.map(partial(fill, plan, graph), blocks, blocks[1:], cursors.tolist(), places):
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
