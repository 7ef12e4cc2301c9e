# Points-to sets, the subset edges between them, and the queue of those that have new members to pass on.

ctypedef i32 EdgeId

cdef enum:
    SMALL = 8  # Most sets have no more members than this, and a search through so few is quicker than hashing.
    NO_EDGE = 0

cdef enum:  # how far a set has saturated
    EXACT
    BY_FIELD  # once: it holds only functions, and fields of ANY
    NAMELESS  # twice: of those fields it holds only NO_FIELD


# Members are in order of arrival.
cdef struct Set:
    i32 size
    i32 passed  # how many of its first members have been passed on, along its edges and to its uses
    i32 functions  # how many of its members are functions, which do not count towards saturation
    EdgeId last_edge  # its newest edge to a superset, which starts the list of them all, or NO_EDGE
    SetId next_queued  # the set behind it in the queue, if there is one
    i32 table  # where in `tables` its members are while it is not SMALL; 0 until it first grows so far
    u8 is_queued  # it has members that are not yet passed on
    u8 saturation  # EXACT, BY_FIELD or NAMELESS
    TargetId few[SMALL]  # its members while it is SMALL


cdef struct Edge:
    SetId superset
    EdgeId earlier  # the next in the list of the same subset's edges, or NO_EDGE


@cython.final
cdef class Sets:
    cdef Vector[Set] all  # by SetId
    cdef Vector[HashTable[TargetId]] tables  # the members of the large sets
    cdef Vector[Edge] edges  # by EdgeId
    cdef SetId first_queued, last_queued  # the ends of the queue, which is linked by `next_queued`
    cdef readonly i64 queued  # how many sets are in the queue
    # This estimates the 4-byte words that the members have taken, by `space_to_grow`. Clearing a set does not lower
    # it. The solver has a budget for it.
    cdef i64 space

    def __init__(self):
        self.tables.resize(1)  # so that table 0 and edge 0 can mean none
        self.edges.resize(1)

    cdef inline TargetId member(self, SetId set, i32 index) noexcept nogil:
        cdef Set *own = &self.all[set]
        return own.few[index] if own.size <= SMALL else self.tables[own.table].key(index)

    cdef inline bint has(self, SetId set, TargetId member) noexcept nogil:
        cdef Set *own = &self.all[set]
        cdef i32 index
        if own.size > SMALL:
            return self.tables[own.table].find(member) != NONE
        for index in range(own.size):
            if own.few[index] == member:
                return True
        return False

    cdef int append(self, SetId set, TargetId member) except -1 nogil:
        """Adds a member that the set does not have, and queues the set."""
        cdef Set *own = &self.all[set]
        cdef i32 index
        if own.size < SMALL:
            own.few[own.size] = member
        else:
            if not own.table:
                own.table = self.tables.size()
                self.tables.resize(own.table + 1)
            if own.size == SMALL:
                for index in range(SMALL):
                    self.tables[own.table].add(own.few[index])
            self.tables[own.table].add(member)
        self.space += space_to_grow(own.size)
        own.size += 1
        self.enqueue(set)
        return 0

    cdef void clear(self, SetId set) noexcept nogil:
        """It keeps its edges."""
        cdef Set *own = &self.all[set]
        own.size = own.passed = own.functions = 0
        self.tables[own.table].clear()

    cdef int copy(self, SetId set, i32 first, i32 end, Vector[TargetId] &members) except -1 nogil:
        """Replaces `members` by a range of the set's."""
        cdef i32 index
        members.clear()
        for index in range(first, end):
            members.push(self.member(set, index))
        return 0

    cdef int add_edge(self, SetId subset, SetId superset) except -1 nogil:
        self.edges.push(Edge(superset, self.all[subset].last_edge))
        self.all[subset].last_edge = self.edges.size() - 1
        return 0

    cdef void enqueue(self, SetId set) noexcept nogil:
        if self.all[set].is_queued:
            return
        self.all[set].is_queued = True
        if self.queued:
            self.all[self.last_queued].next_queued = set
        else:
            self.first_queued = set
        self.last_queued = set
        self.queued += 1

    cdef SetId dequeue(self) noexcept nogil:
        cdef SetId set = self.first_queued
        self.all[set].is_queued = False
        self.first_queued = self.all[set].next_queued
        self.queued -= 1
        return set

    def members(self, sets):
        """The members of these sets, end to end, and for each the index of its set."""
        sizes = self.sizes(sets)
        members = np.empty(sizes.sum(), np.int64)
        cdef const i64[:] chosen = np.asarray(sets, np.int64)
        cdef i64[::1] found = members
        cdef Py_ssize_t row, count = 0
        cdef i32 index
        with nogil:
            for row in range(chosen.shape[0]):
                for index in range(self.all[chosen[row]].size):
                    found[count] = self.member(chosen[row], index)
                    count += 1
        return members, np.repeat(np.arange(len(sizes)), sizes)

    def sizes(self, sets):
        cdef const i64[:] chosen = np.asarray(sets, np.int64)
        sizes = np.empty(chosen.shape[0], np.int64)
        cdef i64[::1] found = sizes
        cdef Py_ssize_t row
        with nogil:
            for row in range(chosen.shape[0]):
                found[row] = self.all[chosen[row]].size
        return sizes

    def saturation(self):
        """By set: how often it has saturated."""
        times = np.empty(self.all.size(), np.uint8)
        cdef u8[::1] found = times
        cdef size_t set
        with nogil:
            for set in range(self.all.size()):
                found[set] = self.all[set].saturation
        return times


cdef inline i64 space_to_grow(i64 size) noexcept nogil:
    """What one more member costs an array that doubles, and past 8 members has an index of twice its length.

    Answers depend on when the budget runs out, so this does not follow how the containers or the allocator work.
    """
    if size == 1 or size & (size - 1):
        return 0
    cdef i64 doubled = max(2 * size, 2)
    return doubled if doubled <= 8 else 3 * doubled
