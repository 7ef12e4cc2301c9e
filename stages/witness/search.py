"""Short paths, and the opening of their summary edges into callees.

`search` is Dijkstra's algorithm for two weights: 1 for an edge and CALL_COST for a summary edge. That needs no heap.
States enter one queue in order of distance, and two cursors walk it, one for each weight. A state is a node and what
the path may still do (see arcs.py). Ties go to the earlier state and then to the earlier arc, so a path depends on
nothing but the graph and the query.

A route is the node that it starts at, and then its arcs. `unfold` replaces a summary edge by its call, a route
through the callee, and its return. That route uses only summary edges that were found earlier, so unfolding ends.
It may still double with each level of calls, so outer calls are opened first, and each only if it fits.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import I64, U8, U32, compiled
from ...kernels.codes import CALL, NONE, RETURN
from .arcs import BLOCKED, START, SUMMARY, Arcs

CALL_COST = 4

Int = int | np.int64  # kernels pass np.int64(1), since Numba would compile a callee again for the literal 1


class Queue(NamedTuple):
    """One thread's scratch space. The system backs only the pages that are touched."""

    seen: U8  # by node: the highest state so far; all zero between searches
    state: U8
    node: U32
    distance: U32
    parent: U32  # a place in the queue, or NONE at a seed
    arc: U32
    found: U32  # the place of each goal that was reached

    @classmethod
    def blank(cls, nodes: int) -> "Queue":
        return cls(np.zeros(nodes, np.uint8), np.empty(2 * nodes, np.uint8), *np.empty((5, 2 * nodes), np.uint32))


@compiled
def search(arcs: Arcs, moves: U8, seeds: U32, is_goal: U8, wanted: Int, rank_below: Int, queue: Queue) -> int:
    """Fill the queue until `wanted` goals are in it. Returns how many are listed in `queue.found`."""
    ptr, heads, kinds, rank = arcs.ptr, arcs.head, arcs.kind, arcs.rank
    seen, state, node, distance, parent, via, found = queue
    first_summary = len(heads) - len(rank)
    size = goals = edge_cursor = summary_cursor = 0
    for seed in seeds:
        seen[seed] = state[size] = moves[BLOCKED, START]
        node[size], distance[size], parent[size], found[goals] = seed, 0, NONE, size
        goals += is_goal[seed]
        size += 1
    while goals < wanted and summary_cursor < size:
        if edge_cursor < size and distance[edge_cursor] < distance[summary_cursor] + CALL_COST:
            place, row, cost = edge_cursor, np.int64(node[edge_cursor]), 1
            edge_cursor += 1
        else:
            place, row, cost = summary_cursor, np.int64(node[summary_cursor]) + len(seen), CALL_COST
            summary_cursor += 1
        for arc in range(ptr[row], ptr[row + 1]):
            if arc >= first_summary and rank[arc - first_summary] >= rank_below:
                break
            head, after = heads[arc], moves[state[place], kinds[arc]]
            if after > seen[head]:
                if is_goal[head] and seen[head] == BLOCKED:
                    found[goals] = size
                    goals += 1
                seen[head] = state[size] = after
                node[size], distance[size], parent[size], via[size] = head, distance[place] + cost, place, arc
                size += 1
    for place in range(size):
        seen[node[place]] = BLOCKED
    return goals


@compiled
def find_routes(
    arcs: Arcs, moves: U8, seed_ptr: U32, seeds: U32, is_goal: U8, wanted: I64, queue: Queue
) -> tuple[U32, I64]:
    """Routes from each source to its `wanted` nearest goals, end to end, and their bounds."""
    routes = np.empty(1024, np.uint32)
    bounds = np.zeros(wanted.sum() + 1, np.int64)
    count = np.int64(0)
    for source in range(len(wanted)):
        own_seeds = seeds[seed_ptr[source] : seed_ptr[source + 1]]
        if search(arcs, moves, own_seeds, is_goal, wanted[source], np.int64(NONE), queue) < wanted[source]:
            raise RuntimeError("the solver counted a pair that no path joins")
        for goal in range(wanted[source]):
            routes, bounds[count + 1] = _append_route(routes, bounds[count], queue, queue.found[goal])
            count += 1
    return routes[: bounds[count]], bounds


@compiled
def unfold(arcs: Arcs, matched: U8, routes: U32, starts: I64, ends: I64, most: int, queue: Queue) -> tuple[U32, I64]:
    """The steps of each route, as (arc, via) pairs end to end, and their bounds. Opens calls up to `most` steps."""
    first_summary = len(arcs.head) - len(arcs.rank)
    is_exit = np.zeros(len(queue.seen), np.uint8)
    bodies = np.empty(1024, np.uint32)  # routes through callees, each found once
    bodies_end: Int = np.int64(0)
    body_bounds = np.zeros((len(arcs.rank), 2), np.int64)
    steps, bounds = np.empty(1024, np.uint32), np.zeros(len(starts) + 1, np.int64)
    chain = np.empty(0, np.uint32)  # a linked list of (arc, via, next), in which outer steps were made first
    for path in range(len(starts)):
        chain = _with_room(chain, 3 * max(most, ends[path] - starts[path]))
        chain[0], chain[1], chain[2] = routes[starts[path]], START, 1
        size = _link(chain, np.int64(1), arcs.kind, routes[starts[path] + 1 : ends[path]])
        step = np.int64(1)
        while step < size < most:
            if chain[3 * step + 1] == SUMMARY:
                body = arcs.earliest[chain[3 * step] - first_summary]
                if body_bounds[body, 1] == 0:
                    _search_callee(arcs, matched, body, is_exit, queue)
                    body_bounds[body, 0] = bodies_end + 1
                    bodies, bodies_end = _append_route(bodies, bodies_end, queue, queue.found[0])
                    body_bounds[body, 1] = bodies_end
                inner = bodies[body_bounds[body, 0] : body_bounds[body, 1]]
                if size + len(inner) < most:
                    size = _open_call(chain, size, step, arcs.kind, inner)
            step += 1
        bounds[path + 1] = bounds[path] + size
        steps = _with_room(steps, 2 * bounds[path + 1])
        step = np.int64(0)
        for place in range(bounds[path], bounds[path + 1]):
            steps[2 * place], steps[2 * place + 1] = chain[3 * step], chain[3 * step + 1]
            step = chain[3 * step + 2]
    return steps[: 2 * bounds[len(starts)]], bounds


@compiled
def _search_callee(arcs: Arcs, matched: U8, summary: Int, is_exit: U8, queue: Queue) -> None:
    is_exit[arcs.exit[summary]] = 1
    entry = arcs.entry[summary : summary + 1]
    if search(arcs, matched, entry, is_exit, np.int64(1), np.int64(arcs.rank[summary]), queue) == 0:
        raise RuntimeError("a summary edge has no path through its callee")
    is_exit[arcs.exit[summary]] = 0


@compiled
def _open_call(chain: U32, size: Int, step: Int, kinds: U8, inner: U32) -> Int:
    last = _link(chain, size, kinds, inner)
    chain[3 * last], chain[3 * last + 1], chain[3 * last + 2] = chain[3 * step], RETURN, chain[3 * step + 2]
    chain[3 * step + 1], chain[3 * step + 2] = CALL, size
    return last + 1


@compiled
def _link(chain: U32, size: Int, kinds: U8, route: U32) -> Int:
    for arc in route:
        chain[3 * size], chain[3 * size + 1], chain[3 * size + 2] = arc, kinds[arc], size + 1
        size += 1
    return size


@compiled
def _append_route(routes: U32, start: Int, queue: Queue, goal: Int) -> tuple[U32, Int]:
    end, place = start + 1, goal
    while queue.parent[place] != NONE:
        end, place = end + 1, queue.parent[place]
    routes = _with_room(routes, end)
    routes[start], place = queue.node[place], goal
    for slot in range(end - 1, start, -1):
        routes[slot], place = queue.arc[place], queue.parent[place]
    return routes, end


@compiled
def _with_room(values: U32, size: Int) -> U32:
    if size <= len(values):
        return values
    grown = np.empty(2 * size, np.uint32)
    for place in range(len(values)):
        grown[place] = values[place]
    return grown
