"""Interprocedural mod/ref analysis (Banning, POPL 1979), one region at a time.

visibility.pxi says when a call *passes* a region, and when an instance *finds* it by itself. What any other instance
does to the region, it does only for the calls that have *given* it the region:

    given(f, r)  if f loads from r, or given(g, r) and a call from f to g passes r
    ref(f, r)    if given(f, r) and f finds r, or ref(g, r) and f calls g

So a function that many callers share changes only what each gave it, whatever its callees name. Likewise for stores
(mod), and for certain overwrites (kill) along calls that have no other target. An instance that does not find a
region, and that only the program's calls start, is a *helper* for it.
"""

cimport cython
from libc.stdint cimport INT64_MAX

from dyetrace.kernels.common.containers cimport Vector, as_array
from dyetrace.kernels.common.numbers cimport i32, i64, u8

import numpy as np

from dyetrace.stages.extract import pointsto
from dyetrace.stages.extract.ir import record

ctypedef i32 ObjectId
ctypedef i32 InstanceId
ctypedef i32 LinkId  # a call, with one of its callees
ctypedef i32 RegionId
ctypedef i32 Effects  # a sum of REF, MOD and KILL

include "visibility.pxi"

cpdef enum:
    REF = 1
    MOD = 2
    KILL = 4

cpdef enum:  # the calls that a region crosses
    NO_CALLS
    HELPER_CALLS
    ALL_CALLS


cdef struct Verdict:
    i32 crosses  # NO_CALLS, HELPER_CALLS or ALL_CALLS
    i32 is_single  # the region is one piece of memory at run time, so an overwrite kills it
    i32 is_global  # some code can get at it without being given it
    i32 has_escaped  # any code can


cdef struct Crossing:
    RegionId region
    LinkId link
    Effects effects  # what the callee may do to the region for this call
    Effects of_helper  # those of them that it does as a helper


# What an instance and its callees may do to the present region
cdef struct Summary:
    i32 stamp  # the rest counts only if this is the stamp of `Visibility`
    Effects always  # for every caller
    Effects if_given  # for the calls that pass the region


cdef Verdict blank_verdict
cdef Crossing blank_crossing
VERDICT = record(" ".join(<dict>blank_verdict))
CROSSING = record(" ".join(<dict>blank_crossing))


def mod_ref(facts, users, const i64[::1] order, budget):
    """Analyses these regions in this order. Returns a Verdict for each region, and the Crossings."""
    cdef Analysis analysis = Analysis(facts, users, budget)
    verdicts = np.zeros(len(users.objects.ptr) - 1, VERDICT)
    cdef Verdict[::1] of_region = verdicts
    cdef Py_ssize_t rank, major = budget.major
    with nogil:
        for rank in range(order.shape[0]):
            analysis.analyze(order[rank], rank < major, &of_region[order[rank]])
    return verdicts, as_array(analysis.crossings.release(), CROSSING)


@cython.final
cdef class Analysis:
    # These are as in `CallFacts`, `RegionUsers` and `Budget`.
    cdef const i64[::1] owner, home
    cdef const u8[::1] is_certain, is_entry
    cdef const i64[::1] object_ptr, objects, loader_ptr, loaders, storer_ptr, storers, overwriter_ptr, overwriters
    cdef i64 full_crossings, most_crossings, minor_work

    cdef Visibility visibility
    cdef Vector[Summary] summaries  # by instance
    cdef Vector[InstanceId] grown  # the queue of those whose summary has grown, and must reach their callers
    cdef Vector[Crossing] crossings  # of all regions so far

    def __init__(self, facts, users, budget):
        self.owner, self.home = facts.owner, facts.home
        self.is_certain, self.is_entry = facts.is_certain, facts.is_entry
        self.object_ptr, self.objects = users.objects
        self.loader_ptr, self.loaders = users.loaders
        self.storer_ptr, self.storers = users.storers
        self.overwriter_ptr, self.overwriters = users.overwriters
        self.full_crossings, self.most_crossings = budget.full_crossings, budget.most_crossings
        self.minor_work = budget.minor_work
        self.visibility = Visibility(facts)
        self.summaries.resize(len(facts.is_entry))

    cdef int analyze(self, RegionId region, bint is_major, Verdict *verdict) except -1 nogil:
        cdef i64 index, earlier = self.crossings.size()
        cdef i64 allowed = INT64_MAX if is_major and earlier < self.most_crossings else self.minor_work
        self.visibility.start_region()
        for index in range(self.object_ptr[region], self.object_ptr[region + 1]):
            self.visibility.add_object(self.objects[index])
        cdef int reach = self.visibility.search(allowed)
        if reach == UNKNOWN:
            return 0
        cdef ObjectId first = self.objects[self.object_ptr[region]]
        cdef bint is_one_object = self.object_ptr[region + 1] - self.object_ptr[region] == 1
        verdict.is_global, verdict.has_escaped = reach != BY_ARGUMENTS, reach == BY_ANY_CODE
        verdict.is_single = is_one_object and self.is_single(first, reach)
        self.add_accesses(region, verdict)
        verdict.crosses = self.pass_to_callers(region, self.owner[first] if is_one_object else -1, allowed)
        if verdict.crosses == NO_CALLS:
            self.crossings.truncate(earlier)
        return 0

    cdef bint is_single(self, ObjectId object, int reach) noexcept nogil:
        """A heap object is, if it is made once in a run of some instance and cannot outlive that run."""
        if self.visibility.kind[object] == GLOBAL or self.owner[object] >= 0:
            return True
        cdef InstanceId home = self.home[object]
        return home >= 0 and reach == BY_ARGUMENTS and not self.visibility.is_exposed_by(home)

    cdef int add_accesses(self, RegionId region, const Verdict *verdict) except -1 nogil:
        """Starts the summaries with what each instance does itself."""
        cdef i64 index
        self.grown.clear()
        for index in range(self.loader_ptr[region], self.loader_ptr[region + 1]):
            self.add_access(self.loaders[index], REF, verdict)
        for index in range(self.storer_ptr[region], self.storer_ptr[region + 1]):
            self.add_access(self.storers[index], MOD, verdict)
        if verdict.is_single:  # the old content must come in, for the paths that miss the overwrite
            for index in range(self.overwriter_ptr[region], self.overwriter_ptr[region + 1]):
                self.add_access(self.overwriters[index], REF | MOD | KILL, verdict)
        return 0

    cdef inline int add_access(self, InstanceId instance, Effects effects, const Verdict *verdict) except -1 nogil:
        return self.affect(instance, effects, 0) if verdict.has_escaped else self.affect(instance, 0, effects)

    cdef int pass_to_callers(self, RegionId region, InstanceId owner, i64 allowed) except -1 nogil:
        """Up to the fixpoint, but not beyond the region's `owner`. Returns which calls the region crosses."""
        cdef bint is_afforded = <i64>self.crossings.size() < self.full_crossings
        cdef int crosses = ALL_CALLS
        cdef size_t place = 0
        cdef InstanceId callee
        cdef Summary summary
        while place < self.grown.size() and self.visibility.work <= allowed:
            callee = self.grown[place]
            place += 1
            if callee == owner:
                continue
            summary = self.summaries[callee]
            if summary.always and not is_afforded and self.visibility.work > self.minor_work:
                crosses, summary.always = HELPER_CALLS, 0
            if summary.always or summary.if_given:
                self.cross_links(region, callee, summary)
        return crosses if self.visibility.work <= allowed else NO_CALLS

    cdef int cross_links(self, RegionId region, InstanceId callee, Summary summary) except -1 nogil:
        cdef Effects possible, always, given
        cdef LinkId link
        cdef i64 index
        for index in range(self.visibility.entering_ptr[callee], self.visibility.entering_ptr[callee + 1]):
            link = self.visibility.entering[index]
            self.visibility.work += 1
            possible = REF | MOD | (KILL if self.is_certain[link] else 0)
            always = summary.always & possible
            given = summary.if_given & possible if summary.if_given and self.visibility.is_passed_at(link) else 0
            if given & REF and not self.visibility.is_readable_at(link):
                given &= MOD
            if given or summary.always:
                self.affect(self.visibility.caller[link], always, given)
                self.crossings.push(Crossing(region, link, always | given, 0 if self.is_entry[callee] else given))
        return 0

    cdef int affect(self, InstanceId instance, Effects always, Effects if_given) except -1 nogil:
        """Adds to the instance's summary, and queues it if that has grown."""
        cdef Summary *own = &self.summaries[instance]
        if own.stamp != self.visibility.stamp:
            own[0] = Summary(self.visibility.stamp, 0, 0)
        if self.visibility.is_found_by(instance):
            always, if_given = always | if_given, 0
        if always & ~own.always or if_given & ~own.if_given:
            own.always |= always
            own.if_given |= if_given
            self.grown.push(instance)
        return 0
