"""The part of a slice that lies within calls (Reps and Rosay, "Precise interprocedural chopping", FSE 1995).

A *context* is some calls and some returns of one site, such that each of the calls with each of the returns would
continue a path that counts. A row is *on* a context if a matched path leads to it from one of those calls, and from it
to one of those returns.

    edge u -> v,  u and v are on a context                    the edge is in the slice
    call c or return r of a context, its inner end is on it   it is in the slice
    call u -> e and return x -> v of one site, u and v are on one context     that call *needs* that return

A call's needs are a row of bits, so pairs are never listed. Calls whose new needs are equal make one context, and a
sweep takes 64 contexts at once, each as a bit of every row's word. Needs only grow, so recursion comes to an end.
"""

cimport cython
from libc.string cimport memcmp

from dyetrace.kernels.common.containers cimport Vector
from dyetrace.kernels.common.numbers cimport lowest_bit, u8, u32, u64

import numpy as np

cdef enum:
    LANES = 64


cdef struct Site:
    Vector[u64] needed  # a row for each of its calls, with a bit for each of its returns; empty until it is first met
    Vector[u64] fresh  # the bits of `needed` that no context has had yet
    Vector[u32] calls_on  # its calls whose input is on a context of the current sweep
    Vector[u32] returns_on  # likewise its returns, by their output
    bint is_waiting


cdef struct Member:  # of a context
    u32 crossing  # a call or a return
    u64 lane  # the context's bit


cdef struct Frame:  # of the depth-first search
    u32 row
    u32 edge  # the next to follow


@cython.final
cdef class Crossings:
    """The calls, or the returns, sorted by site."""

    cdef const u32[::1] site_ptr, site, inner, outer  # `inner` is the row in the callee, and `outer` in the caller
    cdef const u32[::1] at_row_ptr, at_row  # grouped by `outer`
    cdef u8[::1] is_kept
    cdef Vector[Member] members  # of the contexts of the next sweep

    def __init__(self, site_ptr, site, inner, outer, by_outer, is_kept):
        self.site_ptr, self.site, self.inner, self.outer, self.is_kept = site_ptr, site, inner, outer, is_kept
        self.at_row_ptr, self.at_row = by_outer


@cython.final
cdef class Contexts:
    cdef const u32[::1] ptr, heads  # the acyclic graph of plain and summary edges
    cdef const u32[::1] plain_ptr, plain_heads  # the plain edges alone, by the row of their tail
    cdef u8[::1] is_kept  # by plain edge
    cdef Crossings calls, returns
    cdef Vector[Site] sites
    cdef Vector[u32] waiting  # sites that have fresh needs
    cdef Vector[u32] met  # sites that the current sweep has come to
    cdef u64[::1] reached, on  # by row; all 0 between sweeps
    cdef u8[::1] is_seen  # likewise
    cdef Vector[u32] order  # the rows of the current sweep, each after all that it leads to
    cdef Vector[Frame] stack
    cdef int lanes  # how many contexts the next sweep has so far
    cdef Vector[u64] lane_needs  # those of the latest contexts, which are of one site
    cdef Vector[u64] returns_by_lane, union_of_lanes  # scratch space of `need`

    def __init__(self, dag, plain, is_kept, calls, returns):
        self.ptr, self.heads, self.plain_ptr, self.plain_heads = dag.ptr, dag.heads, plain.ptr, plain.heads
        self.is_kept, self.calls, self.returns = is_kept, calls, returns
        self.reached, self.on = np.zeros((2, dag.rows), np.uint64)
        self.is_seen = np.zeros(dag.rows, np.uint8)
        self.sites.resize(len(self.calls.site_ptr) - 1)

    def begin(self, const u64[::1] on):
        """Takes the contexts outside any call that returns."""
        cdef u32 row
        with nogil:
            for row in range(len(on)):
                if on[row]:
                    self.on[row] = on[row]
                    self.order.push(row)
            self.settle()

    def descend(self):
        """Goes one call deeper. Returns whether that left more to do."""
        cdef Vector[u32] sites
        cdef size_t at
        with nogil:
            sites.swap(self.waiting)
            for at in range(sites.size()):
                self.add_contexts(sites[at])
            self.sweep()
        return not self.waiting.empty()

    cdef inline size_t words(self, u32 site) noexcept nogil:
        return (self.returns.site_ptr[site + 1] - self.returns.site_ptr[site] + 63) // 64

    cdef int add_contexts(self, u32 number) except -1 nogil:
        """Makes contexts of the fresh needs of a site's calls."""
        cdef Site *site = &self.sites[number]
        cdef size_t words = self.words(number), word
        cdef u32 call, first_call = self.calls.site_ptr[number], first_return = self.returns.site_ptr[number]
        cdef int lane, first_lane = self.lanes
        cdef u64 *fresh
        cdef u64 bits
        site.is_waiting = False
        self.lane_needs.resize(LANES * words)
        for call in range(first_call, self.calls.site_ptr[number + 1]):
            fresh, bits = &site.fresh[(call - first_call) * words], 0
            for word in range(words):
                bits |= fresh[word]
            if not bits:
                continue
            if self.lanes == LANES:
                self.sweep()
                first_lane = 0
            lane = first_lane
            while lane < self.lanes and memcmp(fresh, &self.lane_needs[lane * words], 8 * words):
                lane += 1
            self.calls.members.push(Member(call, <u64>1 << lane))
            for word in range(words):
                if lane == self.lanes:
                    self.lane_needs[lane * words + word] = bits = fresh[word]
                    while bits:
                        self.returns.members.push(Member(first_return + 64 * word + lowest_bit(bits), <u64>1 << lane))
                        bits &= bits - 1
                fresh[word] = 0
            self.lanes += lane == self.lanes
        return 0

    cdef int sweep(self) except -1 nogil:
        """Finds the rows that are on the contexts so far: forwards from their calls, then back from their returns."""
        cdef size_t at
        cdef u32 row, edge
        cdef u64 word
        cdef Member member
        for at in range(self.calls.members.size()):
            member = self.calls.members[at]
            self.reached[self.calls.inner[member.crossing]] |= member.lane
            self.search(self.calls.inner[member.crossing])
        for at in reversed(range(self.order.size())):
            row = self.order[at]
            for edge in range(self.ptr[row], self.ptr[row + 1]):
                self.reached[self.heads[edge]] |= self.reached[row]
        for at in range(self.returns.members.size()):
            member = self.returns.members[at]
            row = self.returns.inner[member.crossing]
            if self.reached[row] & member.lane:
                self.on[row] |= member.lane
                self.returns.is_kept[member.crossing] = True
        for at in range(self.order.size()):
            row = self.order[at]
            word = self.on[row]
            for edge in range(self.ptr[row], self.ptr[row + 1]):
                word |= self.on[self.heads[edge]]
            self.on[row] = word & self.reached[row]
        for at in range(self.calls.members.size()):
            member = self.calls.members[at]
            if self.on[self.calls.inner[member.crossing]] & member.lane:
                self.calls.is_kept[member.crossing] = True
        self.calls.members.clear()
        self.returns.members.clear()
        self.lanes = 0
        return self.settle()

    cdef int search(self, u32 start) except -1 nogil:
        cdef Frame *frame
        cdef u32 head
        if not self.is_seen[start]:
            self.is_seen[start] = True
            self.stack.push(Frame(start, self.ptr[start]))
        while not self.stack.empty():
            frame = &self.stack.back()
            if frame.edge == self.ptr[frame.row + 1]:
                self.order.push(self.stack.pop().row)
                continue
            head = self.heads[frame.edge]
            frame.edge += 1
            if not self.is_seen[head]:
                self.is_seen[head] = True
                self.stack.push(Frame(head, self.ptr[head]))
        return 0

    cdef int settle(self) except -1 nogil:
        """Keeps the plain edges that are on the current contexts, notes what their calls need, and clears the rows."""
        cdef size_t at
        cdef u32 row, edge, crossing
        for at in range(self.order.size()):
            row = self.order[at]
            if not self.on[row]:
                continue
            for edge in range(self.plain_ptr[row], self.plain_ptr[row + 1]):
                if self.on[row] & self.on[self.plain_heads[edge]]:
                    self.is_kept[edge] = True
            for edge in range(self.calls.at_row_ptr[row], self.calls.at_row_ptr[row + 1]):
                crossing = self.calls.at_row[edge]
                self.meet(self.calls.site[crossing]).calls_on.push(crossing)
            for edge in range(self.returns.at_row_ptr[row], self.returns.at_row_ptr[row + 1]):
                crossing = self.returns.at_row[edge]
                self.meet(self.returns.site[crossing]).returns_on.push(crossing)
        while not self.met.empty():
            self.need(self.met.pop())
        while not self.order.empty():
            row = self.order.pop()
            self.reached[row] = self.on[row] = 0
            self.is_seen[row] = False
        return 0

    cdef Site *meet(self, u32 number) except NULL nogil:
        cdef Site *site = &self.sites[number]
        if site.calls_on.empty() and site.returns_on.empty():
            self.met.push(number)
        return site

    cdef int need(self, u32 number) except -1 nogil:
        """Each call of this site needs the returns whose output is on one context with its input."""
        cdef Site *site = &self.sites[number]
        cdef size_t words = self.words(number), at, word, start
        cdef u32 call, place, first_call = self.calls.site_ptr[number]
        cdef u64 lanes, new, with_returns = 0, united = 0
        self.returns_by_lane.assign(0 if site.calls_on.empty() else LANES * words, 0)
        for at in range(0 if site.calls_on.empty() else site.returns_on.size()):
            lanes = self.on[self.returns.outer[site.returns_on[at]]]
            place = site.returns_on[at] - self.returns.site_ptr[number]
            with_returns |= lanes
            while lanes:
                self.returns_by_lane[lowest_bit(lanes) * words + place // 64] |= <u64>1 << place % 64
                lanes &= lanes - 1
        for at in range(site.calls_on.size()):
            call = site.calls_on[at]
            lanes = self.on[self.calls.outer[call]] & with_returns
            if not lanes:
                continue
            if lanes != united:  # calls that follow one another are mostly on the same contexts
                self.unite(lanes, words)
                united = lanes
            if site.needed.empty():
                site.needed.resize((self.calls.site_ptr[number + 1] - first_call) * words)
                site.fresh.resize(site.needed.size())
            start, new = (call - first_call) * words, 0
            for word in range(words):
                lanes = self.union_of_lanes[word] & ~site.needed[start + word]
                site.needed[start + word] |= lanes
                site.fresh[start + word] |= lanes
                new |= lanes
            if new and not site.is_waiting:
                site.is_waiting = True
                self.waiting.push(number)
        site.calls_on.clear()
        site.returns_on.clear()
        return 0

    cdef int unite(self, u64 lanes, size_t words) except -1 nogil:
        cdef size_t word, start
        self.union_of_lanes.assign(words, 0)
        while lanes:
            start = lowest_bit(lanes) * words
            for word in range(words):
                self.union_of_lanes[word] |= self.returns_by_lane[start + word]
            lanes &= lanes - 1
        return 0
