"""Opens the summary edges of routes: each becomes its call, a route through the callee, and its return.

The route through the callee uses only earlier summary edges, so unfolding ends. It may still double with each level
of calls, so outer calls are opened first, and each only if the path stays within its limit of steps.
"""

import numpy as np

from dyetrace.kernels.common import CALL, I64, NONE, RETURN, U8, U32, allocating, compiled, wide

from .arcs import START, SUMMARY, Arcs, Callees
from .search import Int, Queue, append_route, search, with_room

# The words of a step. A call through hubs has two arcs; for every other step, the first arc is the last.
FIRST_ARC, LAST_ARC, VIA, NEXT = range(4)
STEP_WORDS = 4


@allocating
def unfold(
    arcs: Arcs, callees: Callees, matched: U8, routes: U32, starts: I64, ends: I64, most: int, queue: Queue
) -> tuple[U32, I64]:
    """The steps of each route end to end, and their bounds. A START step holds its node in place of its arcs."""
    is_exit = np.zeros(len(queue.seen), np.uint8)
    bodies = np.empty(0, np.uint32)  # routes through callees, each found once
    bodies_end: Int = np.int64(0)
    body_bounds = {wide(0): (wide(0), wide(0))}  # no body has this key; it gives the dictionary its type
    steps, bounds = np.empty(0, np.uint32), np.zeros(len(starts) + 1, np.int64)
    chain = np.empty(0, np.uint32)  # a linked list of steps, in which outer ones were made first
    for path in range(len(starts)):
        chain = with_room(chain, STEP_WORDS * max(most, ends[path] - starts[path]))
        chain[FIRST_ARC] = chain[LAST_ARC] = routes[starts[path]]
        chain[VIA], chain[NEXT] = START, 1
        size, step = _link(chain, np.int64(1), arcs, callees, routes[starts[path] + 1 : ends[path]]), np.int64(1)
        while step < size < most:
            at = STEP_WORDS * step
            if chain[at + VIA] == SUMMARY:
                first, last = wide(arcs.detail[chain[at + FIRST_ARC]]), wide(arcs.detail[chain[at + LAST_ARC]])
                key = ~(wide(callees.entry[first]) << 32 | wide(callees.exit[last]))
                if first == last:
                    first = last = wide(callees.earliest[first])
                    key = first + 1
                if key not in body_bounds:
                    _search_callee(arcs, callees, matched, first, last, is_exit, queue)
                    start = bodies_end + 1
                    bodies, bodies_end = append_route(bodies, bodies_end, arcs.kind, queue, queue.found[0])
                    body_bounds[key] = wide(start), wide(bodies_end)
                inner = bodies[body_bounds[key][0] : body_bounds[key][1]]
                if size + len(inner) < most:
                    size = _open_call(chain, size, at, arcs, callees, inner)
            step += 1
        bounds[path + 1] = bounds[path] + size
        steps, link = with_room(steps, STEP_WORDS * bounds[path + 1]), 0
        for place in range(bounds[path], bounds[path + 1]):
            for word in range(STEP_WORDS):
                steps[STEP_WORDS * place + word] = chain[STEP_WORDS * link + word]
            link = chain[STEP_WORDS * link + NEXT]
    return steps[: STEP_WORDS * bounds[len(starts)]], bounds


@allocating
def _search_callee(arcs: Arcs, callees: Callees, matched: U8, first: Int, last: Int, is_exit: U8, queue: Queue) -> None:
    """A hub does not say in which round each of its calls came to the exit. The earliest nests least deep."""
    entry, is_exit[callees.exit[last]] = callees.entry[first : first + 1], 1
    for attempt in range(1 if first == last else len(callees.round_starts)):
        below = wide(first if first == last else callees.round_starts[attempt])
        if below <= first and search(arcs, matched, entry, is_exit, np.int64(1), below, queue):
            is_exit[callees.exit[last]] = 0
            return
    raise RuntimeError("a summary edge has no path through its callee")


@compiled
def _open_call(chain: U32, size: Int, at: Int, arcs: Arcs, callees: Callees, inner: U32) -> Int:
    last = _link(chain, size, arcs, callees, inner)
    for word in range(STEP_WORDS):
        chain[STEP_WORDS * last + word] = chain[at + word]
    chain[STEP_WORDS * last + VIA], chain[at + VIA], chain[at + NEXT] = RETURN, CALL, size
    return last + 1


@compiled
def _link(chain: U32, size: Int, arcs: Arcs, callees: Callees, route: U32) -> Int:
    first = wide(NONE)
    for arc in route:
        first = wide(arc) if first == NONE else first
        if arcs.kind[arc] != SUMMARY or callees.exit[arcs.detail[arc]] != NONE:
            at = STEP_WORDS * size
            chain[at + FIRST_ARC], chain[at + LAST_ARC] = first, arc
            chain[at + VIA], chain[at + NEXT] = arcs.kind[arc], size + 1
            size, first = size + 1, wide(NONE)
    return size
