"""Shortest routes, by breadth-first search over states: a row of `Arcs`, and what the path may still do there.

A route is the node that it starts at, and then its arcs. Of the shortest routes, the one taken starts at the earliest
seed and leaves each node by the earliest arc. A search from the source finds it first. So does a walk from the source
that is guided by distances to the sink. Routes can thus be found from whichever side needs fewer searches, and
they depend on nothing but the graph, the query's rules and their two ends.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, NONE, U8, U32, allocating, compiled

from .arcs import BLOCKED, DELAY, INSIDE_CALL, MAY_RETURN, START, SUMMARY, Arcs

Int = int | np.int64  # kernels pass np.int64(1), since Numba would compile a callee again for the literal 1

# A kernel's routes end to end; where each ends; and the source of each.
Routes = tuple[U32, U32, U32]


class Queue(NamedTuple):
    """One thread's scratch space. The system backs only the pages that are touched."""

    seen: U8  # by row: the highest state so far; all zero between searches
    state: U8
    row: U32
    parent: U32  # a place in the queue, or NONE at a seed
    arc: U32
    found: U32  # the place of each goal that was reached

    @classmethod
    def blank(cls, arcs: Arcs) -> "Queue":
        rows = len(arcs.ptr) - 1
        return cls(np.zeros(rows, np.uint8), np.empty(2 * rows, np.uint8), *np.empty((4, 2 * rows), np.uint32))


@compiled
def search(arcs: Arcs, moves: U8, seeds: U32, is_goal: U8, wanted: Int, summaries_below: Int, queue: Queue) -> int:
    """Fill the queue until `wanted` goals are in it. Returns how many are listed in `queue.found`."""
    ptr, heads, kinds, details = arcs
    seen, state, row, parent, via, found = queue
    size = goals = place = 0
    for seed in seeds:
        seen[seed] = state[size] = moves[BLOCKED, START]
        row[size], parent[size], found[goals] = seed, NONE, size
        goals += is_goal[seed]
        size += 1
    while goals < wanted and place < size:
        for arc in range(ptr[row[place]], ptr[row[place] + 1]):
            head, after = heads[arc], moves[state[place], kinds[arc]]
            if kinds[arc] == SUMMARY and details[arc] >= summaries_below:
                break
            if after > seen[head]:
                if is_goal[head] and seen[head] == BLOCKED:
                    found[goals] = size
                    goals += 1
                seen[head] = state[size] = after
                row[size], parent[size], via[size] = head, place, arc
                size += 1
        place += 1
    for place in range(size):
        seen[row[place]] = BLOCKED
    return goals


@allocating
def routes_from(
    arcs: Arcs, moves: U8, seed_ptr: U32, seeds: U32, is_goal: U8, wanted: I64, most: int, queue: Queue
) -> Routes:
    """From each source to its goals; a search stops at the `wanted`-th. Gives up past `most` steps."""
    routes, ends, sources = np.empty(0, np.uint32), np.empty(wanted.sum(), np.uint32), np.empty(wanted.sum(), np.uint32)
    count = 0
    end: Int = np.int64(0)
    for source in range(len(wanted)):
        own_seeds = seeds[seed_ptr[source] : seed_ptr[source + 1]]
        goals = search(arcs, moves, own_seeds, is_goal, wanted[source], np.int64(NONE), queue)
        for goal in range(min(goals, wanted[source])):
            if end > most:
                break
            routes, end = append_route(routes, end, arcs.kind, queue, queue.found[goal])
            ends[count], sources[count] = end, source
            count += 1
    return routes[:end], ends[:count], sources[:count]


@allocating
def routes_to(
    arcs: Arcs, inward: Arcs, moves: U8, seed_ptr: U32, seeds: U32, sinks: U32, most: int, work: U32
) -> Routes:
    """To each sink from the sources that reach it. Gives up past `most` steps. `work` is 2 x states zeros."""
    routes, ends, sources = np.empty(0, np.uint32), np.empty(0, np.uint32), np.empty(0, np.uint32)
    distance, queue, start = work[0], work[1], moves[BLOCKED, START] - 1
    count = 0
    end: Int = np.int64(0)
    for sink in sinks:
        size = _measure(inward, moves, sink, distance, queue)
        for source in range(len(seed_ptr) - 1):
            nearest = -1
            for seed in seeds[seed_ptr[source] : seed_ptr[source + 1]]:
                if distance[2 * seed + start] and (nearest < 0 or distance[2 * seed + start] < distance[nearest]):
                    nearest = 2 * seed + start
            if nearest >= 0 and end <= most:
                routes = with_room(routes, end + distance[nearest])
                end = _descend(arcs, moves, distance, nearest, routes, end)
                ends, sources = with_room(ends, count + 1), with_room(sources, count + 1)
                ends[count], sources[count] = end, source
                count += 1
        for place in range(size):
            distance[queue[place]] = 0
    return routes[:end], ends[:count], sources[:count]


@compiled
def _measure(inward: Arcs, moves: U8, sink: int, distance: U32, queue: U32) -> int:
    """Sets distance[2 * row + state - 1] to 1 at the sink, and one more for each arc before it."""
    queue[0], queue[1] = 2 * sink, 2 * sink + 1
    distance[2 * sink] = distance[2 * sink + 1] = 1
    place, size = 0, 2
    while place < size:
        at = queue[place]
        for arc in range(inward.ptr[at >> 1], inward.ptr[(at >> 1) + 1]):
            for state in range(INSIDE_CALL, MAY_RETURN + 1):
                before = 2 * inward.head[arc] + state - 1
                if moves[state, inward.kind[arc]] == (at & 1) + 1 and not distance[before]:
                    distance[before], queue[size] = distance[at] + 1, before
                    size += 1
        place += 1
    return size


@compiled
def _descend(arcs: Arcs, moves: U8, distance: U32, at: int, routes: U32, end: Int) -> Int:
    routes[end] = at >> 1
    end += 1
    while distance[at] > 1:
        for arc in range(arcs.ptr[at >> 1], arcs.ptr[(at >> 1) + 1]):
            state = moves[(at & 1) + 1, arcs.kind[arc]]
            if state != BLOCKED and distance[2 * arcs.head[arc] + state - 1] == distance[at] - 1:
                at = 2 * arcs.head[arc] + state - 1
                if arcs.kind[arc] != DELAY:
                    routes[end] = arc
                    end += 1
                break
    return end


@allocating
def append_route(routes: U32, start: Int, kinds: U8, queue: Queue, goal: Int) -> tuple[U32, Int]:
    end, place = start + 1, goal
    while queue.parent[place] != NONE:
        end, place = end + (kinds[queue.arc[place]] != DELAY), queue.parent[place]
    routes = with_room(routes, end)
    routes[start], slot, place = queue.row[place], end, goal
    while queue.parent[place] != NONE:
        if kinds[queue.arc[place]] != DELAY:
            slot -= 1
            routes[slot] = queue.arc[place]
        place = queue.parent[place]
    return routes, end


@allocating
def with_room(values: U32, size: Int) -> U32:
    if size <= len(values):
        return values
    grown = np.empty(2 * size, np.uint32)
    for place in range(len(values)):
        grown[place] = values[place]
    return grown
