"""Opens the summary edges of routes: each becomes its call, a route through the callee, and its return.

The route through the callee uses only earlier summary edges, so unfolding ends. It may still double with each level
of calls, so outer calls are opened first, and each only if the path stays within its limit of steps.
"""

cimport cython

from dyetrace.kernels.common.containers cimport HashTable, Vector, as_array
from dyetrace.kernels.common.numbers cimport CALL, NONE, RETURN, i64, u8, u32
from dyetrace.stages.witness.search cimport START, SUMMARY, Search

import numpy as np


cdef struct Step:
    u32 first_arc  # a call through hubs has two arcs; for every other step, the first arc is the last
    u32 last_arc
    u32 via
    u32 next  # in the path


cdef struct Callee:
    u32 edge  # the earliest summary edge with these ends, or NONE for a call through hubs
    u32 entry
    u32 exit


cdef struct Body:  # where the arcs of a route through a callee lie
    size_t start
    size_t end


def unfold(Search search, callees, const u32[::1] routes, const i64[::1] starts, const i64[::1] ends, size_t most):
    """Returns the arc of each step of each route, how it is taken, and the bounds of the routes among the steps.

    The search is of matched paths. A START step holds its node in place of an arc.
    """
    cdef _Unfolder unfolder = _Unfolder(search, callees)
    cdef i64[::1] bounds = np.zeros(len(starts) + 1, np.int64)
    cdef Vector[u32] arcs
    cdef Vector[u8] via
    cdef Step step
    cdef i64 path
    with nogil:
        for path in range(len(starts)):
            unfolder.unfold(&routes[starts[path]], ends[path] - starts[path], most)
            step.next = 0
            for _ in range(unfolder.chain.size()):
                step = unfolder.chain[step.next]
                arcs.push(step.first_arc if step.via == CALL else step.last_arc)
                via.push(step.via)
            bounds[path + 1] = arcs.size()
    return as_array(arcs.release(), np.uint32), as_array(via.release(), np.uint8), np.asarray(bounds)


def earliest_alike(const u32[::1] entries, const u32[::1] exits):
    """For each summary edge that has an entry and an exit, the first with the same two."""
    cdef HashTable[i64, u32] firsts
    cdef u32[::1] earliest = np.zeros(len(entries), np.uint32)
    cdef u32 edge, known, number
    with nogil:
        for edge in range(len(entries)):
            if entries[edge] != NONE and exits[edge] != NONE:
                known = firsts.size()
                number = firsts.add(<i64>entries[edge] << 32 | exits[edge])
                if number == known:
                    (&firsts.value(number))[0] = edge
                earliest[edge] = firsts.value(number)
    return np.asarray(earliest)


@cython.final
cdef class _Unfolder:
    cdef Search search
    cdef const u32[::1] entry, exit, earliest, round_starts  # those of `Callees`
    cdef u8[::1] is_exit  # by row; all false between searches
    cdef HashTable[Callee, Body] bodies  # each is searched for once
    cdef Vector[u32] body_routes
    cdef Vector[Step] chain  # the path in hand: a linked list, in which outer steps were made first

    def __init__(self, Search search, callees):
        self.search, self.is_exit = search, np.zeros(len(search.seen), np.uint8)
        self.entry, self.exit, self.earliest, self.round_starts = callees

    cdef int unfold(self, const u32 *route, size_t length, size_t most) except -1 nogil:
        cdef size_t at = 1, first
        cdef Step step
        cdef Body body
        self.chain.clear()
        self.chain.push(Step(route[0], route[0], START, 1))
        self.add_steps(route + 1, length - 1)
        while at < self.chain.size() < most:
            step, first = self.chain[at], self.chain.size()
            if step.via == SUMMARY:
                body = self.bodies.value(self.body_of(step))
                if first + body.end - body.start < most:
                    self.add_steps(self.body_routes.begin() + body.start, body.end - body.start)
                    self.chain.push(Step(step.first_arc, step.last_arc, RETURN, step.next))
                    self.chain[at].via, self.chain[at].next = CALL, first
            at += 1
        return 0

    cdef int add_steps(self, const u32 *arcs, size_t count) except -1 nogil:
        """Each leads on to the step that is made after it."""
        cdef size_t at, first = 0
        for at in range(count):
            if self.search.kind[arcs[at]] != SUMMARY or self.exit[self.search.detail[arcs[at]]] != NONE:
                self.chain.push(Step(arcs[first], arcs[at], self.search.kind[arcs[at]], self.chain.size() + 1))
                first = at + 1
        return 0

    cdef u32 body_of(self, Step step) except NONE nogil:
        cdef u32 first = self.search.detail[step.first_arc], last = self.search.detail[step.last_arc]
        cdef Callee callee = Callee(self.earliest[first] if first == last else NONE, self.entry[first], self.exit[last])
        cdef u32 known = self.bodies.size(), number = self.bodies.add(callee)
        if number == known:
            self.search_callee(callee, first)
            self.bodies.value(number).start = self.body_routes.size() + 1
            self.search.append_route(self.body_routes, self.search.found[0])
            self.bodies.value(number).end = self.body_routes.size()
        return number

    cdef int search_callee(self, Callee callee, u32 first) except -1 nogil:
        """A hub does not say in which round each of its calls came to the exit. The earliest nests least deep."""
        cdef i64 attempt
        cdef u32 below
        self.is_exit[callee.exit] = True
        for attempt in range(len(self.round_starts) if callee.edge == NONE else 1):
            below = self.round_starts[attempt] if callee.edge == NONE else callee.edge
            if below <= first:
                self.search.run(self.entry[first : first + 1], self.is_exit, 1, below)
                if not self.search.found.empty():
                    self.is_exit[callee.exit] = False
                    return 0
        raise RuntimeError("a summary edge has no path through its callee")
