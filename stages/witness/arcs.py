"""The graph as one query sees it: cut, turned to its direction, and with its summary edges."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import U8, U32
from ...kernels.codes import CALL, JUMP, PLAIN, RETURN
from ...kernels.csr import Graph
from ..digraph import DROPPED, kinds_after, tails_of
from ..question import Cut, Direction, Paths
from ..summarize import Summaries

# How a step was taken: one of the edge kinds, or one of these.
SUMMARY = 4
START = 5
VIA = {PLAIN: "flow", CALL: "call", RETURN: "return", JUMP: "jump", SUMMARY: "summary", START: "start"}

# What a path may still do. A node seen in one state need not be seen in a lower one.
BLOCKED, INSIDE_CALL, MAY_RETURN = range(3)


class Arcs(NamedTuple):
    """A CSR with two rows for node v: row v has its edges, and row nodes + v its summary edges, earliest first."""

    ptr: U32
    head: U32
    kind: U8
    site: U32
    # The rest is by summary edge, in the order that they have above.
    rank: U32  # its place in the order of discovery
    entry: U32
    exit: U32
    earliest: U32  # the first summary edge found with the same entry and exit


def arcs_of(graph: Graph, summaries: Summaries | None, cut: Cut, direction: Direction) -> Arcs:
    found = Summaries(*np.empty((5, 0), np.uint32)) if summaries is None else summaries
    kind = kinds_after(graph, cut)
    kept = kind != DROPPED
    tail, head, kind, site = tails_of(graph)[kept], graph.col_idx[kept], kind[kept], graph.site[kept]
    if direction == "backward":
        order = _stable_order(head)
        tail, head, kind, site = head[order], tail[order], reversed_kinds(kind)[order], site[order]
        found = Summaries(found.dst, found.src, found.site, found.exit, found.entry)
    rank = _stable_order(found.src)
    degrees = np.bincount(np.concatenate((tail, found.src + np.uint32(graph.nodes))), minlength=2 * graph.nodes)
    return Arcs(
        np.concatenate(([0], np.cumsum(degrees))).astype(np.uint32),
        np.concatenate((head, found.dst[rank])),
        np.concatenate((kind, np.full(len(rank), SUMMARY, np.uint8))),
        np.concatenate((site, found.site[rank])),
        rank,
        found.entry[rank],
        found.exit[rank],
        _earliest(found, rank),
    )


def reversed_kinds(kind: U8) -> U8:
    return np.array([{CALL: RETURN, RETURN: CALL}.get(code, code) for code in range(START + 1)], np.uint8)[kind]


def moves_of(paths: Paths) -> U8:
    """moves[state, kind] is the state after such a step. A path begins with the step START, from BLOCKED."""
    moves = np.zeros((MAY_RETURN + 1, START + 1), np.uint8)
    moves[BLOCKED, START] = MAY_RETURN if paths in ("realizable", "any") else INSIDE_CALL
    for state in (INSIDE_CALL, MAY_RETURN):
        moves[state, [PLAIN, SUMMARY]] = state
        if paths != "matched":
            moves[state, CALL] = MAY_RETURN if paths == "any" else INSIDE_CALL
            moves[state, JUMP] = MAY_RETURN
    moves[MAY_RETURN, RETURN] = MAY_RETURN
    return moves


def _stable_order(keys: U32) -> U32:
    return np.sort(keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint64)).astype(np.uint32)


def _earliest(found: Summaries, rank: U32) -> U32:
    ends = found.entry.astype(np.int64) << 32 | found.exit
    _, first, group = np.unique(ends, return_index=True, return_inverse=True)
    place = np.empty(len(rank), np.uint32)
    place[rank] = np.arange(len(rank))
    return place[first[group]][rank]
