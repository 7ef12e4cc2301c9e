"""Shortest routes, by breadth-first search over states: a row of `Arcs`, and what the path may still do there.

A route is the node that it starts at, and then its arcs. Of the shortest routes, the one taken starts at the earliest
seed and leaves each node by the earliest arc. A search from the source finds it first. So does a walk from the source
that is guided by distances to the sink. Routes can thus be found from whichever side needs fewer searches, and
they depend on nothing but the graph, the query's rules and their two ends.
"""

cimport cython
from libcpp.algorithm cimport reverse

from dyetrace.kernels.common.containers cimport Vector, as_array
from dyetrace.kernels.common.numbers cimport NONE, i64, u8, u32

import numpy as np


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) noexcept nogil

cdef enum:
    AHEAD = 8  # visits between asking for memory and reading it
    QUEUE_STEP = 1024


cdef struct Routes:
    Vector[u32] steps  # of route after route
    Vector[u32] ends
    Vector[u32] sources


cdef int _end_route(Routes &routes, u32 source) except -1 nogil:
    routes.ends.push(routes.steps.size())
    routes.sources.push(source)
    return 0


cdef tuple _as_arrays(Routes &routes):
    steps, ends = as_array(routes.steps.release(), np.uint32), as_array(routes.ends.release(), np.uint32)
    return steps, ends, as_array(routes.sources.release(), np.uint32)


@cython.final
cdef class Search:
    """One thread's searches from sources."""

    def __init__(self, arcs, moves):
        self.ptr, self.head, self.kind, self.detail, self.moves = arcs.ptr, arcs.head, arcs.kind, arcs.detail, moves
        self.seen = np.zeros(len(arcs.ptr) - 1, np.uint8)

    def reached(self, const u32[::1] seeds, const u8[::1] is_goal):
        """The goals that the seeds reach, nearest first."""
        cdef size_t at
        with nogil:
            self.run(seeds, is_goal, NONE, NONE)
            for at in range(self.found.size()):
                self.found[at] = self.queue[self.found[at]].row
        return as_array(self.found.release(), np.uint32)

    def routes_from(self, sources, const u8[::1] is_goal, const i64[::1] wanted, size_t most):
        """From each source to its goals; a search stops at the `wanted`-th. Gives up past `most` steps."""
        cdef const u32[::1] seed_ptr = sources.ptr, seeds = sources.nodes
        cdef Routes routes
        cdef i64 source, goal
        with nogil:
            for source in range(len(wanted)):
                self.run(seeds[seed_ptr[source] : seed_ptr[source + 1]], is_goal, wanted[source], NONE)
                for goal in range(min(<i64>self.found.size(), wanted[source])):
                    if routes.steps.size() > most:
                        break
                    self.append_route(routes.steps, self.found[goal])
                    _end_route(routes, source)
        return _as_arrays(routes)

    def routes_between(self, sources, goals, size_t most):
        """From each source to those of its own goals that it reaches. Gives up past `most` steps."""
        cdef const u32[::1] seed_ptr = sources.ptr, seeds = sources.nodes, goal_ptr = goals.ptr, nodes = goals.nodes
        cdef u8[::1] is_goal = np.zeros(len(self.seen), np.uint8)
        cdef Routes routes
        cdef size_t source, at, wanted
        with nogil:
            for source in range(<size_t>len(seed_ptr) - 1):
                for at in range(goal_ptr[source], goal_ptr[source + 1]):
                    is_goal[nodes[at]] = True
                wanted = goal_ptr[source + 1] - goal_ptr[source]
                self.run(seeds[seed_ptr[source] : seed_ptr[source + 1]], is_goal, wanted, NONE)
                for at in range(self.found.size()):
                    if routes.steps.size() <= most:
                        self.append_route(routes.steps, self.found[at])
                        _end_route(routes, source)
                for at in range(goal_ptr[source], goal_ptr[source + 1]):
                    is_goal[nodes[at]] = False
        return _as_arrays(routes)

    cdef int run(self, const u32[::1] seeds, const u8[::1] is_goal, size_t wanted, u32 summaries_below) except -1 nogil:
        """Fills the queue until `wanted` goals are in it.

        Whether an arc leads to something new cannot be predicted. So each is written to the queue, and only then kept
        or not, with no branch.
        """
        cdef const u32 *ptr = &self.ptr[0]
        cdef const u32 *heads = &self.head[0] if len(self.head) else NULL
        cdef const u8 *kinds = &self.kind[0] if len(self.kind) else NULL
        cdef const u8 *moves
        cdef u8 *seen = &self.seen[0]
        cdef Visit *queue
        cdef size_t place, count = len(seeds)
        cdef u32 arc, first, end, head
        cdef u8 before, after
        self.found.clear()
        queue = self.room_for(count)
        for place in range(count):
            queue[place] = Visit(seeds[place], NONE, NONE, self.moves[BLOCKED, START])
            seen[seeds[place]] = queue[place].state
            if is_goal[seeds[place]]:
                self.found.push(place)
        place = 0
        while self.found.size() < wanted and place < count:
            if place + 2 * AHEAD < count:
                prefetch(ptr + queue[place + 2 * AHEAD].row)
                first = ptr[queue[place + AHEAD].row]
                prefetch(heads + first)
                prefetch(kinds + first)
            first, end, moves = ptr[queue[place].row], ptr[queue[place].row + 1], &self.moves[queue[place].state, 0]
            queue = self.room_for(count + end - first)
            for arc in range(first, end):
                if summaries_below != NONE and kinds[arc] == SUMMARY and self.detail[arc] >= summaries_below:
                    break
                head = heads[arc]
                before, after = seen[head], moves[kinds[arc]]
                if is_goal[head] and before == BLOCKED < after:
                    self.found.push(count)
                queue[count] = Visit(head, place, arc, after)
                seen[head] = max(before, after)
                count += after > before
            place += 1
        self.visits = count
        for place in range(count):
            seen[queue[place].row] = BLOCKED
        return 0

    cdef inline Visit *room_for(self, size_t visits) except? NULL nogil:
        if visits > self.queue.size():
            self.queue.resize(visits + QUEUE_STEP)
        return self.queue.begin()

    cdef int append_route(self, Vector[u32] &routes, u32 goal) except -1 nogil:
        cdef size_t start = routes.size()
        cdef Visit at = self.queue[goal]
        while at.parent != NONE:
            if self.kind[at.arc] != DELAY:
                routes.push(at.arc)
            at = self.queue[at.parent]
        routes.push(at.row)
        reverse(routes.begin() + start, routes.end())
        return 0


cdef struct State:
    u32 row
    u32 state


@cython.final
cdef class Distances:
    """One thread's searches from sinks. `inward` is the arcs, transposed."""

    cdef const u32[::1] ptr, head
    cdef const u8[::1] kind
    cdef const u8[:, ::1] moves
    cdef u32[:, ::1] distance  # by row and state less one: 1 at the sink, one more for each arc before it, or 0
    cdef Search search  # its state is the number of states, from the highest down, in which a row leads to the sink

    def __init__(self, arcs, inward, moves):
        self.ptr, self.head, self.kind, self.moves = arcs.ptr, arcs.head, arcs.kind, moves
        self.distance = np.zeros((len(arcs.ptr) - 1, 2), np.uint32)
        back = np.zeros_like(moves)
        back[BLOCKED, START] = 2
        back[1], back[2] = (moves[1:] == MAY_RETURN).sum(axis=0), (moves[1:] != BLOCKED).sum(axis=0)
        self.search = Search(inward, back)

    def routes_to(self, sources, const u32[::1] sinks, size_t most):
        """To each sink from the sources that reach it. Gives up past `most` steps."""
        cdef const u32[::1] seed_ptr = sources.ptr, seeds = sources.nodes
        cdef Routes routes
        cdef i64 sink, source
        cdef u32 seed, distance, least, nearest = 0, start = self.moves[BLOCKED, START]
        is_seed = np.zeros(len(self.distance), np.uint8)
        is_seed[sources.nodes] = 1
        cdef const u8[::1] is_goal = is_seed
        # A row is first seen in the highest state, which says nothing of a path that starts in a lower one.
        cdef size_t wanted = np.count_nonzero(is_seed) if start == MAY_RETURN else NONE
        with nogil:
            for sink in range(len(sinks)):
                self.measure(sinks[sink : sink + 1], is_goal, wanted)
                for source in range(len(seed_ptr) - 1):
                    least = NONE
                    for seed in range(seed_ptr[source], seed_ptr[source + 1]):
                        distance = self.of(State(seeds[seed], start))[0]
                        if 0 < distance < least:
                            least, nearest = distance, seeds[seed]
                    if least != NONE and routes.steps.size() <= most:
                        self.descend(State(nearest, start), routes.steps)
                        _end_route(routes, source)
        return _as_arrays(routes)

    cdef inline u32 *of(self, State at) noexcept nogil:
        return &self.distance[at.row, at.state - 1]

    cdef int measure(self, const u32[::1] sink, const u8[::1] is_goal, size_t wanted) except -1 nogil:
        cdef size_t place, level = 0  # where the visits at this distance begin
        cdef u32 distance = 1
        cdef u32 *own
        cdef Visit at
        for place in range(self.search.visits):
            own = &self.distance[self.search.queue[place].row, 0]
            own[0] = own[1] = 0
        self.search.run(sink, is_goal, wanted, NONE)
        for place in range(self.search.visits):
            at = self.search.queue[place]
            if place and at.parent >= level:
                level, distance = place, distance + 1
            own = &self.distance[at.row, 0]
            own[0] = distance * (at.state - 1)
            own[1] = own[1] if own[1] else distance
        return 0

    cdef int descend(self, State at, Vector[u32] &route) except -1 nogil:
        cdef u32 arc
        cdef State after
        route.push(at.row)
        while self.of(at)[0] > 1:
            for arc in range(self.ptr[at.row], self.ptr[at.row + 1]):
                after = State(self.head[arc], self.moves[at.state, self.kind[arc]])
                if after.state != BLOCKED and self.of(after)[0] == self.of(at)[0] - 1:
                    at = after
                    if self.kind[arc] != DELAY:
                        route.push(arc)
                    break
        return 0
