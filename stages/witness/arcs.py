"""The graph as one query sees it: cut, turned to its direction, and with its summary edges.

A summary edge stands for a whole call, so it should count as more than one step. It therefore leads to its target
through a chain of DELAY arcs, in rows after those of the nodes, and a plain breadth-first search weighs it rightly.

A call that goes through hubs has two SUMMARY arcs, with DELAY arcs between them. The first gives its entry, and the
second its exit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import CALL, JUMP, NONE, PLAIN, RETURN, U8, U32, Graph, marked
from dyetrace.stages.model import Cut, Direction, Paths
from dyetrace.stages.solver import DROPPED, Derivation, Summaries, group, kinds_after, tails_of

from .unfold import earliest_alike

CALL_COST = 4

# How a step was taken: one of the edge kinds, or one of these.
SUMMARY, START, DELAY = 4, 5, 6
VIA = {PLAIN: "flow", CALL: "call", RETURN: "return", JUMP: "jump", SUMMARY: "summary", START: "start"}

# What a path may still do. A node seen in one state need not be seen in a lower one.
BLOCKED, INSIDE_CALL, MAY_RETURN = range(3)

Routes = tuple[U32, U32, U32]  # routes end to end; where each ends; and the source of each


class Arcs(NamedTuple):
    """A CSR. A node's row has its edges, in the order of their heads, and then its summary edges, earliest first."""

    ptr: U32
    head: U32
    kind: U8
    detail: U32  # the site of a call or a return; the number of a summary edge


class Callees(NamedTuple):
    """By summary edge."""

    entry: U32
    exit: U32
    earliest: U32  # where it has both: the first summary edge with the same entry and exit
    round_starts: U32


def turned(summaries: Summaries | None, direction: Direction) -> Derivation:
    edges = Derivation.none() if summaries is None else summaries.derivation
    if direction == "forward":
        return edges
    return replace(edges, src=edges.dst, dst=edges.src, entry=edges.exit, exit=edges.entry)


def arcs_of(graph: Graph, summaries: Derivation, cut: Cut, direction: Direction) -> Arcs:
    """The summaries are already `turned`."""
    kind = kinds_after(graph, cut)
    kept = kind != DROPPED
    tail, head, kind = tails_of(graph)[kept], graph.col_idx[kept], kind[kept]
    if direction == "backward":
        tail, head, kind = head, tail, reversed_kinds(kind)
    first_delay, ends_call, dst = graph.nodes + summaries.hubs, summaries.exit != NONE, summaries.dst
    is_target = marked(first_delay, [dst[ends_call]])
    targets = np.flatnonzero(is_target).astype(np.uint32)
    rows = first_delay + (CALL_COST - 1) * len(targets)
    delays = np.arange(first_delay, rows, dtype=np.uint32)
    dst = np.where(ends_call, (np.cumsum(is_target, dtype=np.uint32) + np.uint32(first_delay - 1)).take(dst), dst)
    summary_kind = np.where(ends_call | (summaries.entry != NONE), np.uint8(SUMMARY), np.uint8(DELAY))
    return _grouped(
        rows,
        np.concatenate((tail, summaries.src, delays)),
        np.concatenate((head, dst, delays[len(targets) :], targets)),
        np.concatenate((kind, summary_kind, np.full(len(delays), DELAY, np.uint8))),
        np.concatenate((graph.site[kept], np.arange(len(dst), dtype=np.uint32), np.full_like(delays, NONE))),
    )


def without_superseded(arcs: Arcs, summaries: Derivation) -> tuple[Arcs, U32 | None]:
    """All that a route needs until its calls are opened, and the number of each such arc, unless they are all."""
    if not len(summaries.superseded):
        return arcs, None
    is_kept = np.ones(len(arcs.head), bool)
    for start, end in summaries.superseded.reshape(-1, 2):
        is_kept &= (arcs.kind < SUMMARY) | (arcs.detail < start) | (arcs.detail >= end)
    kept, ptr = np.flatnonzero(is_kept), np.append(np.uint32(0), np.cumsum(is_kept, dtype=np.uint32))[arcs.ptr]
    return Arcs(ptr, arcs.head.take(kept), arcs.kind.take(kept), arcs.detail.take(kept)), kept.astype(np.uint32)


def tails_of_arcs(arcs: Arcs) -> U32:
    return np.repeat(np.arange(len(arcs.ptr) - 1, dtype=np.uint32), np.diff(arcs.ptr))


def transposed(arcs: Arcs) -> Arcs:
    """Each row has the arcs that come into it, with their tails as heads and their numbers as details."""
    ptr, order = group(arcs.head, len(arcs.ptr) - 1)
    return Arcs(ptr, tails_of_arcs(arcs).take(order), arcs.kind.take(order), order)


def callees_of(summaries: Derivation) -> Callees:
    entry, exit = summaries.entry.copy(), summaries.exit.copy()
    return Callees(entry, exit, earliest_alike(entry, exit), summaries.round_starts.copy())


def reversed_kinds(kind: U8) -> U8:
    return np.array([{CALL: RETURN, RETURN: CALL}.get(code, code) for code in range(START + 1)], np.uint8)[kind]


def moves_of(paths: Paths) -> U8:
    """moves[state, kind] is the state after such a step. A path begins with the step START, from BLOCKED."""
    moves = np.zeros((MAY_RETURN + 1, DELAY + 1), np.uint8)
    moves[BLOCKED, START] = MAY_RETURN if paths in ("realizable", "any") else INSIDE_CALL
    for state in (INSIDE_CALL, MAY_RETURN):
        moves[state, [PLAIN, SUMMARY, DELAY]] = state
        if paths != "matched":
            moves[state, CALL] = MAY_RETURN if paths == "any" else INSIDE_CALL
            moves[state, JUMP] = MAY_RETURN
    moves[MAY_RETURN, RETURN] = MAY_RETURN
    return moves


def _grouped(rows: int, tail: U32, head: U32, kind: U8, detail: U32) -> Arcs:
    """Arcs of one tail keep their order."""
    ptr, order = group(tail, rows)
    places = order.astype(np.intp)  # or each `take` would convert them
    return Arcs(ptr, head.take(places), kind.take(places), detail.take(places))
