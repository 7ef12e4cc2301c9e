"""The product of two graphs that stand for walks on one input: a path in it is a path in each, along the same walks.

The first graph keeps its calls and returns. Those of the second are matched here, by a stack that is part of the state.
If its calls nest only so deep, as for a regular language, the product is finite. If not, it is cut off at a number of
states, shallow stacks first, and then has only some of the common paths.
"""

cimport cython

from dyetrace.kernels.common.containers cimport HashTable, Vector, as_array
from dyetrace.kernels.common.numbers cimport CALL, NONE, RETURN, u8, u32

import numpy as np


cdef struct State:
    u32 first  # a node of the first graph
    u32 second
    u32 stack  # 0 if it is empty, or else one more than the number of its top frame

cdef struct Frame:
    u32 below  # a stack
    u32 site


@cython.final
cdef class Lockstep:
    cdef const u32[::1] first_ptr, first_head, first_walk
    cdef const u32[::1] ptr, head, walk, site  # of the second graph, in which a row is sorted by walk
    cdef const u8[::1] kind
    cdef HashTable[State, u8] states  # whether each has been reached
    cdef HashTable[Frame, u32] frames  # the depth of each
    cdef Vector[Vector[u32]] waiting  # states by the depth of their stack, in order of arrival
    cdef Vector[u32] taken  # by depth: how many of those were left already
    cdef size_t shallowest
    cdef Vector[u32] tails, heads, edges  # of the product; an edge is the first graph's, or NONE

    def __init__(self, first, first_walk, second):
        self.first_ptr, self.first_head, self.first_walk = first.row_ptr, first.col_idx, first_walk
        self.ptr, self.head, self.kind, self.site, self.walk = second

    def number(self, u32 first, u32 second, u32 count):
        """Numbers the states (first + u, second + u) with an empty stack, for u below `count`. Gives the first."""
        cdef u32 node
        with nogil:
            for node in range(count):
                self.states.add(State(first + node, second + node, 0))
        return self.states.find(State(first, second, 0)) if count else 0

    def explore(self, const u32[::1] starts, size_t most_states):
        """Returns whether it has left every state that the starts reach."""
        cdef size_t at
        with nogil:
            for at in range(<size_t>len(starts)):
                self.reach(self.states.key(starts[at]))
            while self.shallowest < self.waiting.size() and self.states.size() <= most_states:
                at = self.taken[self.shallowest]
                if at == self.waiting[self.shallowest].size():
                    self.shallowest += 1
                else:
                    self.taken[self.shallowest] += 1
                    self.leave(self.waiting[self.shallowest][at])
        return self.shallowest == self.waiting.size()

    def release(self):
        """Each state's node of the first graph; and each edge's tail, head, and edge of the first graph."""
        cdef u32[::1] first = np.empty(self.states.size(), np.uint32)
        cdef size_t at
        for at in range(self.states.size()):
            first[at] = self.states.key(at).first
        tails, heads = as_array(self.tails.release(), np.uint32), as_array(self.heads.release(), np.uint32)
        return np.asarray(first), tails, heads, as_array(self.edges.release(), np.uint32)

    cdef u32 reach(self, State state) except? 0 nogil:
        cdef u32 number = self.states.add(state)
        cdef size_t depth = self.depth_of(state.stack)
        if not self.states.value(number):
            (&self.states.value(number))[0] = True
            if depth >= self.waiting.size():
                self.waiting.resize(depth + 1)
                self.taken.resize(depth + 1)
            self.waiting[depth].push(number)
            self.shallowest = min(self.shallowest, depth)
        return number

    cdef inline u32 depth_of(self, u32 stack) noexcept nogil:
        return self.frames.value(stack - 1) if stack else 0

    cdef int leave(self, u32 number) except -1 nogil:
        """An edge that stands for no walk is taken alone."""
        cdef State state = self.states.key(number)
        cdef State after = state
        cdef u32 edge
        for edge in range(self.first_ptr[state.first], self.first_ptr[state.first + 1]):
            after.first = self.first_head[edge]
            if self.first_walk[edge] == NONE:
                self.add(number, edge, after)
            else:
                self.follow(number, edge, after, self.first_walk[edge])
        return self.follow(number, NONE, state, NONE)

    cdef int follow(self, u32 tail, u32 first_edge, State state, u32 walk) except -1 nogil:
        """Takes each edge of the second graph that stands for this walk."""
        cdef u32 edge = self.ptr[state.second], end = self.ptr[state.second + 1], high = end, middle, stack
        while edge < high:
            middle = edge + (high - edge) // 2
            if self.walk[middle] < walk:
                edge = middle + 1
            else:
                high = middle
        while edge < end and self.walk[edge] == walk:
            stack = state.stack
            if self.kind[edge] == CALL:
                stack = self.frames.add(Frame(state.stack, self.site[edge])) + 1
                (&self.frames.value(stack - 1))[0] = self.depth_of(state.stack) + 1
            elif self.kind[edge] == RETURN:
                if stack and self.frames.key(stack - 1).site == self.site[edge]:
                    stack = self.frames.key(stack - 1).below
                else:
                    stack = NONE
            if stack != NONE:
                self.add(tail, first_edge, State(state.first, self.head[edge], stack))
            edge += 1
        return 0

    cdef int add(self, u32 tail, u32 first_edge, State head) except -1 nogil:
        self.heads.push(self.reach(head))
        self.tails.push(tail)
        self.edges.push(first_edge)
        return 0
