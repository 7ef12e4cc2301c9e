# Who can get at one region: the objects that hold it, the calls that pass it, and the instances that find it.
#
#     holds(o)   if o is an object of the region, or o points to one that holds it
#     passes(c)  if an argument or a result of the call c points to an object that holds it
#     finds(f)   if f names a global variable that holds it, or a call from f passes it to an instance that finds it

cdef i32 ANY = pointsto.ANY, OUTSIDE = pointsto.OUTSIDE, GLOBAL = pointsto.GLOBAL

cdef enum Reach:
    UNKNOWN  # the search took too many steps
    BY_ARGUMENTS  # no global variable holds the region
    BY_GLOBALS
    BY_ANY_CODE  # it is held by ANY, or by memory from outside


@cython.final
cdef class Visibility:
    # These are as in `CallFacts`.
    cdef const i64[::1] kind, call, caller
    cdef const i64[::1] holder_ptr, holders, mention_ptr, mentions, entering_ptr, entering
    cdef const i64[::1] exposed_ptr, exposed, passed_ptr, passed, readable_ptr, readable
    # A mark counts only if it equals `stamp`, so nothing is cleared between regions.
    cdef i32 stamp
    cdef Vector[i32] holds  # by object
    cdef Vector[i32] contains  # by object: the region lies in it
    cdef Vector[i32] finds  # by instance
    cdef Vector[ObjectId] holding  # the objects that are marked, as the queue of their search
    cdef Vector[InstanceId] finding  # likewise the instances
    cdef i64 work  # the steps that the present region has taken

    def __init__(self, facts):
        self.kind, self.call, self.caller = facts.kind, facts.call, facts.caller
        self.holder_ptr, self.holders = facts.holders
        self.mention_ptr, self.mentions = facts.mentions
        self.entering_ptr, self.entering = facts.entering
        self.exposed_ptr, self.exposed = facts.exposed
        self.passed_ptr, self.passed = facts.passed
        self.readable_ptr, self.readable = facts.readable
        self.contains.resize(len(facts.kind))
        self.holds.resize(len(facts.kind))
        self.finds.resize(len(facts.is_entry))

    cdef void start_region(self) noexcept nogil:
        """Forgets the last one. Each object of the new one is then given to `add_object`."""
        self.stamp += 1
        self.work = 0
        self.holding.clear()
        self.finding.clear()

    cdef inline int add_object(self, ObjectId object) except -1 nogil:
        self.contains[object] = self.stamp
        return self.add_holder(object)

    cdef inline int add_holder(self, ObjectId holder) except -1 nogil:
        if self.holds[holder] != self.stamp:
            self.holds[holder] = self.stamp
            self.holding.push(holder)
        return 0

    cdef inline int add_finder(self, InstanceId instance) except -1 nogil:
        if not self.is_found_by(instance):
            self.finds[instance] = self.stamp
            self.finding.push(instance)
        return 0

    cdef int search(self, i64 allowed) except -1 nogil:
        """Returns a Reach. The marks are complete only for BY_ARGUMENTS and BY_GLOBALS."""
        cdef size_t place = 0
        cdef ObjectId held
        cdef i64 index
        while place < self.holding.size():
            held = self.holding[place]
            place += 1
            if self.kind[held] == ANY or self.kind[held] == OUTSIDE:
                return BY_ANY_CODE
            for index in range(self.holder_ptr[held], self.holder_ptr[held + 1]):
                self.add_holder(self.holders[index])
            self.work += 1
            if self.work > allowed:
                return UNKNOWN
        for place in range(self.holding.size()):
            held = self.holding[place]
            for index in range(self.mention_ptr[held], self.mention_ptr[held + 1]):
                self.add_finder(self.mentions[index])
        return BY_ARGUMENTS if self.finding.empty() else self.search_callers(allowed)

    cdef int search_callers(self, i64 allowed) except -1 nogil:
        cdef size_t place = 0
        cdef InstanceId callee
        cdef LinkId link
        cdef i64 index
        while place < self.finding.size():
            callee = self.finding[place]
            place += 1
            self.work += 1
            if self.work > allowed:
                return UNKNOWN
            for index in range(self.entering_ptr[callee], self.entering_ptr[callee + 1]):
                link = self.entering[index]
                if not self.is_found_by(self.caller[link]) and self.is_passed_at(link):
                    self.add_finder(self.caller[link])
        return BY_GLOBALS

    cdef inline bint is_found_by(self, InstanceId instance) noexcept nogil:
        return self.finds[instance] == self.stamp

    cdef bint is_passed_at(self, LinkId link) noexcept nogil:
        cdef i64 index, call = self.call[link]
        for index in range(self.passed_ptr[call], self.passed_ptr[call + 1]):
            if self.holds[self.passed[index]] == self.stamp:
                return True
        return False

    cdef bint is_readable_at(self, LinkId link) noexcept nogil:
        """Whether the call still passes what the region holds, when pointers that were just set again are left out."""
        cdef i64 index, call = self.call[link]
        for index in range(self.readable_ptr[call], self.readable_ptr[call + 1]):
            if self.holds[self.readable[index]] == self.stamp:
                return True
        for index in range(self.passed_ptr[call], self.passed_ptr[call + 1]):
            if self.contains[self.passed[index]] == self.stamp:
                return True
        return False

    cdef bint is_exposed_by(self, InstanceId instance) noexcept nogil:
        """Whether its parameters or results lead to the region."""
        cdef i64 index
        for index in range(self.exposed_ptr[instance], self.exposed_ptr[instance + 1]):
            if self.holds[self.exposed[index]] == self.stamp:
                return True
        return False
