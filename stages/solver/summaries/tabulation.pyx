"""The tabulation algorithm (Reps, Horwitz and Sagiv, POPL 1995), for 64 entries at a time, callees first.

    path(e, e)     :- call(_, e, _).                                    start
    path(e, w)     :- path(e, v), plain(v, w).                          process_normal: lines 31 to 35 of Figure 3
    path(e, o)     :- path(e, i), summary(i, o).                        process_call: lines 13 to 20
    summary(i, o)  :- call(i, e, s), path(e, x), return(x, o, s).       process_exit: lines 21 to 30

A call leads from an *input* i in the caller to an *entry* e, and a return from an *exit* x to an *output* o in the
caller. They match if they have the same *site* s. A *stratum* is a set of entries whose paths pass only calls to that
stratum and to lower ones (calls.py). The evaluation is semi-naive: only what is new at a node is passed on. Path edges
are dropped when their stratum is finished.

A *task* is some strata in a row. It reads the summary edges of earlier tasks, and keeps its own apart, so that tasks
may run side by side (waves.py). Only the task with an input's last callee can both reach that input and add to its
edges. So that task alone uses the input's places in `newest_own` and `first_waiting`.
"""

cimport cython

from dyetrace.kernels.common.containers cimport HashTable, Vector
from dyetrace.kernels.common.numbers cimport NONE, i64, lowest_bit, u8, u32, u64

import numpy as np

from ..sharing import reserve

ctypedef u32 Node  # a row of the skeleton, or a hub
ctypedef u32 Site
ctypedef u32 Stratum
ctypedef u32 PathsId  # a number in a task's `paths`
ctypedef u32 OwnId  # a number in a task's `summaries`
ctypedef u32 KnownId  # a place in the tabulation's `known`
ctypedef u64 Lanes  # a bit for each entry of a group

cdef enum:
    GROUP_ENTRIES = 64


cdef struct PathsKey:
    u32 group  # where its entries start in `entries`. Lane l is entries[group + l]
    Node node


cdef struct Paths:  # the path edges from one group of entries to one node
    Lanes lanes  # the entries that reach the node
    Lanes fresh  # those of them that have not been passed on yet
    # The task had this many summary edges when it last followed its own from here. Those below this number need only
    # the fresh lanes, and later ones need all lanes.
    OwnId own_seen
    PathsId next_waiting  # While `is_waiting`, this is the next in the node's `first_waiting` list, or NONE.
    u8 is_queued  # in the worklist
    u8 is_waiting  # in the node's list of those that a new summary edge must put in the worklist again


cdef struct SummaryKey:
    Node input
    Node output


cdef struct Summary:  # the call and the return that first gave a summary edge
    Site site
    Node entry
    Node exit
    # This is the next edge in the input's `newest_own` list, or NONE. If a later task has the input's last callee, the
    # edge is in no list.
    OwnId older


cdef struct Known:  # a summary edge that an earlier task found
    Node output
    KnownId older  # the next edge from the same input, or NONE


@cython.final
cdef class Tabulation:
    """What all tasks share."""

    # Node n leads to heads[ptr[n]:ptr[n + 1]], by plain edges and by summary edges from before this tabulation.
    cdef const u32[::1] ptr, heads
    # The calls of entry e are those from call_ptr[e] to call_ptr[e + 1], in the order of their sites.
    cdef const u32[::1] call_ptr, call_sites, inputs
    # Likewise the returns of each exit.
    cdef const u32[::1] return_ptr, return_sites, outputs
    # Stratum s has entries[stratum_ptr[s]:stratum_ptr[s + 1]].
    cdef const u32[::1] stratum_ptr, entries
    cdef const Stratum[::1] open_until  # by node: 1 + the last stratum that it calls, or 0 if it is no input
    cdef const u8[::1] calls_many  # by node: it calls several strata, so two tasks may find the same edge from it
    cdef size_t most_paths, most_summaries  # a task gives up if its tables would hold more

    cdef Vector[Known] known
    cdef HashTable[SummaryKey] known_of_many  # those of `known` whose input calls many
    # By input, the start of a linked list, or NONE:
    cdef KnownId[::1] newest_known  # its edges in `known`
    cdef OwnId[::1] newest_own  # This lists its edges in the `summaries` of the task that has its last callee.
    cdef PathsId[::1] first_waiting  # the path edges to it that wait for more of those

    def __init__(self, level, calls, strata, index, most_paths, most_summaries):
        self.ptr, self.heads = level.ptr, level.heads
        self.call_ptr, self.call_sites, self.inputs = index.call_ptr, calls.calls.site, calls.calls.outer
        self.return_ptr, self.return_sites, self.outputs = index.return_ptr, calls.returns.site, calls.returns.outer
        self.stratum_ptr, self.entries = strata.ptr, strata.entries
        self.open_until, self.calls_many = index.open_until, index.calls_many
        self.most_paths, self.most_summaries = most_paths, most_summaries
        self.newest_known, self.newest_own, self.first_waiting = np.full((3, level.rows), NONE, np.uint32)

    def run_task(self, Stratum first, Stratum stop, i64 most_steps):
        """Returns the first stratum that is not finished, the steps taken, and the summary edges of the earlier ones.

        The edges are a matrix, with a row for each field of `Derived`.
        """
        cdef _Task task = _Task(self, first, stop, most_steps)
        cdef size_t finished = 0, at
        with nogil:
            while task.stratum < stop and task.finish_stratum():
                task.stratum, finished = task.stratum + 1, task.summaries.size()
        reserve(20 * finished, f"a list of {finished:,} summary edges")
        cdef u32[:, ::1] edges = np.empty((5, finished), np.uint32)
        with nogil:
            for at in range(finished):
                key, summary = task.summaries.key(at), task.summaries.value(at)
                edges[0, at], edges[1, at] = key.input, key.output
                edges[2, at], edges[3, at], edges[4, at] = summary.site, summary.entry, summary.exit
        return task.stratum, task.steps, np.asarray(edges)

    def make_known(self, u32[:, ::1] edges):
        """Lets later tasks read a task's edges. Moves those that are new to the front, and returns their number."""
        cdef i64 at, field, kept = 0
        cdef SummaryKey edge
        with nogil:
            for at in range(edges.shape[1]):
                edge = SummaryKey(edges[0, at], edges[1, at])
                if self.calls_many[edge.input] and not self.known_of_many.insert(edge):
                    continue
                self.known.push(Known(edge.output, self.newest_known[edge.input]))
                self.newest_known[edge.input] = self.known.size() - 1
                for field in range(len(edges)):
                    edges[field, kept] = edges[field, at]
                kept += 1
        return kept


@cython.final
cdef class _Task:
    cdef Tabulation shared
    cdef Stratum first, stop  # the task's strata
    cdef Stratum stratum  # the one in hand
    cdef i64 steps, most_steps  # a step is an edge followed, or a probe of a join
    cdef HashTable[PathsKey, Paths] paths  # of the stratum in hand
    cdef HashTable[SummaryKey, Summary] summaries  # of all the task's strata, in order of discovery
    cdef Vector[PathsId] worklist, taken  # first in, first out: `taken` is worked off while `worklist` fills again

    def __init__(self, shared, first, stop, most_steps):
        self.shared, self.first, self.stop, self.stratum, self.most_steps = shared, first, stop, first, most_steps

    cdef inline bint is_over_budget(self) noexcept nogil:
        return (
            self.steps > self.most_steps
            or self.paths.size() > self.shared.most_paths
            or self.summaries.size() > self.shared.most_summaries
        )

    cdef bint finish_stratum(self) except -1 nogil:
        """Like each method below that returns a truth value, it returns False where it gives up."""
        cdef u32 lane, group = self.shared.stratum_ptr[self.stratum], end = self.shared.stratum_ptr[self.stratum + 1]
        cdef size_t at
        self.paths.clear()
        while group < end:
            for lane in range(min(<u32>GROUP_ENTRIES, end - group)):
                self.propagate(PathsKey(group, self.shared.entries[group + lane]), <Lanes>1 << lane)
            while not self.worklist.empty():
                self.taken.clear()
                self.taken.swap(self.worklist)
                for at in range(self.taken.size()):
                    if self.is_over_budget() or not self.process(self.taken[at]):
                        return False
            group += GROUP_ENTRIES
        return True

    cdef inline int propagate(self, PathsKey key, Lanes lanes) except -1 nogil:
        """The paper's Propagate."""
        cdef PathsId number = self.paths.add(key)
        cdef Paths *paths = &self.paths.value(number)
        if lanes & ~paths.lanes:
            paths.fresh |= lanes & ~paths.lanes
            paths.lanes |= lanes
            self.enqueue(number)
        return 0

    cdef inline int enqueue(self, PathsId number) except -1 nogil:
        if not self.paths.value(number).is_queued:
            self.paths.value(number).is_queued = True
            self.worklist.push(number)
        return 0

    cdef inline bint process(self, PathsId number) except -1 nogil:
        """A node may be of several kinds at once."""
        cdef PathsKey at = self.paths.key(number)
        cdef Paths *paths = &self.paths.value(number)
        cdef Lanes fresh = paths.fresh
        paths.fresh, paths.is_queued = 0, False
        if fresh:
            self.process_normal(at, fresh)
        if self.shared.open_until[at.node]:
            self.process_call(number, fresh)
        if self.shared.return_ptr[at.node] < self.shared.return_ptr[at.node + 1]:
            return self.process_exit(at, fresh)
        return True

    cdef inline int process_normal(self, PathsKey at, Lanes fresh) except -1 nogil:
        cdef u32 edge
        for edge in range(self.shared.ptr[at.node], self.shared.ptr[at.node + 1]):
            self.steps += 1
            self.propagate(PathsKey(at.group, self.shared.heads[edge]), fresh)
        return 0

    cdef int process_call(self, PathsId number, Lanes fresh) except -1 nogil:
        """Follows the summary edges of an input: the old ones with the fresh lanes, and the new ones with all."""
        cdef PathsKey at = self.paths.key(number)
        cdef Stratum until = self.shared.open_until[at.node]
        cdef KnownId known = self.shared.newest_known[at.node] if fresh else NONE
        while known != NONE:
            self.steps += 1
            self.propagate(PathsKey(at.group, self.shared.known[known].output), fresh)
            known = self.shared.known[known].older
        if until <= self.first:
            return 0

        cdef Paths *paths = &self.paths.value(number)
        cdef OwnId own = self.shared.newest_own[at.node], seen = paths.own_seen
        cdef Lanes lanes = paths.lanes
        paths.own_seen = self.summaries.size()
        if until > self.stratum and not paths.is_waiting:  # a recursive call, which may get more edges
            paths.is_waiting, paths.next_waiting = True, self.shared.first_waiting[at.node]
            self.shared.first_waiting[at.node] = number
        while own != NONE and (fresh or own >= seen):
            self.steps += 1
            self.propagate(PathsKey(at.group, self.summaries.key(own).output), lanes if own >= seen else fresh)
            own = self.summaries.value(own).older
        return 0

    cdef bint process_exit(self, PathsKey at, Lanes fresh) except -1 nogil:
        while fresh:
            if not self.join(self.shared.entries[at.group + lowest_bit(fresh)], at.node):
                return False
            fresh &= fresh - 1
        return True

    cdef inline bint join(self, Node entry, Node exit) except -1 nogil:
        """Matches calls with returns by site. It is a leapfrog join, so a long list costs only where it matches."""
        cdef size_t call = self.shared.call_ptr[entry], last_call = self.shared.call_ptr[entry + 1]
        cdef size_t each, match = self.shared.return_ptr[exit], last_return = self.shared.return_ptr[exit + 1]
        cdef Site site
        while call < last_call:
            self.steps += 1
            site = self.shared.call_sites[call]
            match = _seek(&self.shared.return_sites[0], match, last_return, site)
            if match == last_return:
                break
            if self.shared.return_sites[match] != site:
                call = _seek(&self.shared.call_sites[0], call, last_call, self.shared.return_sites[match])
                continue
            each = match
            while each < last_return and self.shared.return_sites[each] == site:
                self.steps += 1
                self.add_summary(
                    SummaryKey(self.shared.inputs[call], self.shared.outputs[each]), Summary(site, entry, exit, NONE)
                )
                each += 1
            if self.steps > self.most_steps or self.summaries.size() > self.shared.most_summaries:
                return False
            call += 1
        return True

    cdef inline int add_summary(self, SummaryKey edge, Summary summary) except -1 nogil:
        cdef OwnId own = self.summaries.size()
        if not self.summaries.insert(edge):
            return 0
        cdef Stratum until = self.shared.open_until[edge.input]
        if until <= self.stop:  # or else this task cannot reach the input
            summary.older, self.shared.newest_own[edge.input] = self.shared.newest_own[edge.input], own
        (&self.summaries.value(own))[0] = summary

        cdef PathsId waiting
        while until == self.stratum + 1 and self.shared.first_waiting[edge.input] != NONE:
            waiting = self.shared.first_waiting[edge.input]
            self.shared.first_waiting[edge.input] = self.paths.value(waiting).next_waiting
            self.paths.value(waiting).is_waiting = False
            self.enqueue(waiting)
        return 0


cdef inline size_t _seek(const Site *sites, size_t low, size_t high, Site site) noexcept nogil:
    """The first place in a range whose site is not lower. It gallops from `low` (Bentley and Yao, 1976)."""
    cdef size_t middle, stride = 1
    while low + stride <= high and sites[low + stride - 1] < site:
        low, stride = low + stride, 2 * stride
    high = min(high, low + stride - 1)
    while low < high:
        middle = (low + high) // 2
        if sites[middle] < site:
            low = middle + 1
        else:
            high = middle
    return low
