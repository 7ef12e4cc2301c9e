"""Andersen's inclusion-based points-to analysis (1994), with difference propagation (Pearce, Kelly and Hankin, 2003)
and saturation (Wimmer et al., "Scaling Type-Based Points-to Analysis with Saturation", PLDI 2024).

Each variable p has a set pts(p) of targets. Each cell c has two: read(c) is what a load from it gives, and written(c)
is what was stored into it. problem.pxi, targets.pxi and memory.pxi define the terms.

    p = q           pts(p) ⊇ pts(q)
    p = q + offset  pts(p) ∋ move(t, offset)       for t ∈ pts(q)
    p = *q          pts(p) ⊇ read(cell(t))         for t ∈ pts(q)
    *q = p          written(cell(t)) ⊇ pts(p)      for t ∈ pts(q)
    *q = malloc()   written(c) ∋ part(c)           for t ∈ pts(q), c = cell(t)
                    read(c) ⊇ written(d)           if the cells c and d alias

A set that grows past a limit *saturates*: each target in it, then and later, is replaced by the same field of the
object ANY, and its own object *escapes*. The cell c of an escaped object and the cell a of its field in ANY have

                    read(a) ⊇ read(c)  and  read(c) ⊇ written(a)

A set that grows past the limit again keeps only the field of no name, w, and each field a in it becomes *loose*:

                    read(w) ⊇ read(a)  and  written(a) ⊇ written(w)

That bounds the size of each set. A set that has not saturated stays exact, also where its objects have escaped.
Functions neither count nor are replaced, so the call graph stays as exact as it can.

What is stored through a pointer to KEPT goes into IN_LIBRARIES, and a field of KEPT is that field of ANY. So a struct
that a library gives back is known by the names of its fields, and the strings that it returns do not mix.

Which sets saturate depends on the order of the work, so a change of that order needs a new version of `extract`.
"""

cimport cython
from libc.stdint cimport INT64_MAX

from dyetrace.kernels.common.containers cimport HashTable, Vector, as_array
from dyetrace.kernels.common.numbers cimport NONE, i32, i64, u8

import numpy as np

from dyetrace.stages.extract import ir

include "problem.pxi"
include "targets.pxi"
include "memory.pxi"
include "sets.pxi"

cdef enum:
    WORK_OF_USE = 8  # a load, store or offset takes about as long as offering a set this many members
    # For each target that there is room for. They keep an attempt that goes astray to a few kilobytes a variable.
    EDGES_IN_ROOM = 32
    WORDS_IN_ROOM = 256  # of `Sets.space`
    MOST_WORDS = 0x7FFFFFFF  # 8 GB, however large the program


@cython.final
cdef class Solver:
    cdef readonly Memory memory  # the objects, with their targets and cells
    cdef readonly Sets sets
    cdef const Use[::1] uses  # sorted by their pointer
    cdef const i64[::1] use_ptr  # the variable v has uses[use_ptr[v]:use_ptr[v + 1]]
    cdef SetId first_of_cells  # the sets of cells start here, behind those of variables
    # A set saturates if it has more members than this, not counting functions. ESCAPED and IN_LIBRARIES never do.
    cdef i64 limit
    cdef i64 work  # the steps that are left. Offering one member to a set is one step
    cdef bint has_room_limit  # whether it stops once it has outgrown `memory.room`
    cdef Vector[TargetId] news  # the members that are being passed on
    cdef Vector[TargetId] backlog  # those that a new edge has missed

    def __init__(self, Memory memory, const Use[::1] uses, const i64[::1] use_ptr):
        self.memory, self.sets, self.uses, self.use_ptr = memory, Sets(), uses, use_ptr
        self.first_of_cells = use_ptr.shape[0] - 1
        self.sets.all.resize(self.read(memory.cells.size()))

    def allow(self, i64 limit, i64 work, room):
        """Sets the budget from here on. `room` is the most targets, and the most cells, or None for any number."""
        self.limit, self.work, self.has_room_limit = limit, work, room is not None
        self.memory.room = INT64_MAX if room is None else room

    cpdef bint is_full(self) noexcept nogil:
        """Whether it has outgrown its room. Its sets are then of no use."""
        return self.has_room_limit and (
            self.memory.is_full
            or <i64>self.sets.edges.size() > EDGES_IN_ROOM * self.memory.room
            or self.sets.space > min(WORDS_IN_ROOM * self.memory.room, <i64>MOST_WORDS)
        )

    def propagate(self, const i64[:, :] subsets, const i64[:, :] members):
        """Adds rows of (subset, superset) and of (set, target), and goes on to the fixpoint while the budget lasts.

        If sets are still queued afterwards, a call with a new budget goes on from there.
        """
        cdef Py_ssize_t row
        with nogil:
            for row in range(members.shape[0]):
                self.add(members[row, 0], members[row, 1])
            for row in range(subsets.shape[0]):
                self.add_subset(subsets[row, 0], subsets[row, 1])
            while self.sets.queued and self.work >= 0 and not self.is_full():
                self.pass_on(self.sets.dequeue())

    def touch(self, const Access[::1] accesses, bint are_sure=False):
        """Rows of (access, cell that it touches). If the accesses `are_sure`, the casts that they show are believed."""
        cdef Vector[i64] rows
        cdef Py_ssize_t number
        cdef Access access
        cdef TargetId target
        cdef CellId cell
        cdef i32 index
        with nogil:
            for number in range(accesses.shape[0]):
                access = accesses[number]
                for index in range(self.sets.all[access.pointer].size):
                    target = self.sets.member(access.pointer, index)
                    cell = self.cell_at(target, access.size, access.points)
                    if cell == NO_CELL:
                        continue
                    rows.push(number)
                    rows.push(cell)
                    if are_sure and not self.memory.targets.value(target).is_stray:
                        self.believe(cell)
        return as_array(rows.release(), np.int64).reshape(-1, 2)

    def read_set(self, cells):
        return self.first_of_cells + 2 * cells

    def written_set(self, cells):
        return self.read_set(cells) + 1

    cdef inline SetId read(self, CellId cell) noexcept nogil:
        return self.first_of_cells + 2 * cell

    cdef inline SetId written(self, CellId cell) noexcept nogil:
        return self.read(cell) + 1

    # Propagation

    cdef int pass_on(self, SetId set) except -1 nogil:
        """Hands the set's new members to its supersets and its uses."""
        cdef Set *own = &self.sets.all[set]  # good until a cell is made
        if own.size - own.functions > self.limit and own.saturation != NAMELESS and set >= FIRST_VARIABLE:
            self.saturate(set)
        self.sets.copy(set, own.passed, own.size, self.news)
        own.passed = own.size
        cdef EdgeId edge = own.last_edge
        while edge != NO_EDGE:
            self.add_all(self.sets.edges[edge].superset, self.news)
            edge = self.sets.edges[edge].earlier
        cdef size_t index
        cdef i64 use
        if set == ESCAPED:
            for index in range(self.news.size()):
                self.escape(self.memory.owner(self.news[index]))
        elif set < self.first_of_cells:
            for use in range(self.use_ptr[set], self.use_ptr[set + 1]):
                self.apply(self.uses[use])
        return 0

    cdef int apply(self, const Use &use) except -1 nogil:
        """To the new members of its pointer."""
        if use.kind == COPY:
            return self.add_all(use.other, self.news)
        self.work -= WORK_OF_USE * self.news.size()
        cdef size_t index
        cdef TargetId result
        for index in range(self.news.size()):
            if use.kind != OFFSET:
                self.dereference(use, self.news[index])
                continue
            result = self.memory.move(self.news[index], use)
            if result != NOWHERE:
                self.add(use.other, result)
        return 0

    cdef int dereference(self, const Use &use, TargetId target) except -1 nogil:
        cdef Object *owner = self.memory.owner(target)
        if owner.kind != ANY and not has_room(self.memory.targets.key(target), use.size, owner.size):
            return 0
        if owner.kind == KEPT and use.kind == LOAD:
            return self.add(use.other, target)
        if owner.kind == KEPT and use.kind == STORE:
            return self.add_subset(use.other, IN_LIBRARIES)
        cdef CellId cell = self.cell_at(target, use.size, True)
        if cell == NO_CELL:
            return 0
        if use.kind == LOAD:
            return self.add_subset(self.read(cell), use.other)
        if use.kind == STORE:
            return self.add_subset(use.other, self.written(cell))
        return self.add(self.written(cell), self.memory.start_of(self.memory.part_in(cell, use.site)))

    cdef int add_subset(self, SetId subset, SetId superset) except -1 nogil:
        self.sets.add_edge(subset, superset)
        self.sets.copy(subset, 0, self.sets.all[subset].passed, self.backlog)
        return self.add_all(superset, self.backlog)

    cdef int add_all(self, SetId set, Vector[TargetId] &targets) except -1 nogil:
        cdef size_t index
        self.work -= targets.size()
        for index in range(targets.size()):
            self.add(set, targets[index])
        return 0

    cdef inline int add(self, SetId set, TargetId target) except -1 nogil:
        """The solver spends most of its time here, on targets that the set already has."""
        return 0 if self.sets.has(set, target) else self.add_missing(set, target)

    cdef int add_missing(self, SetId set, TargetId target) except -1 nogil:
        cdef Set *own = &self.sets.all[set]
        if self.memory.owner(target).kind == FUNCTION:
            own.functions += 1
        elif own.saturation != EXACT:
            target = self.stand_in(target, own.saturation)
            if self.sets.has(set, target):
                return 0
        return self.sets.append(set, target)

    # Cells

    cdef CellId cell_at(self, TargetId target, i32 size, bint points) except -1 nogil:
        """Like `Memory.cell_at`, but a new cell also gets its sets and their edges."""
        cdef CellId new = self.memory.cells.size(), cell = self.memory.cell_at(target, size, points)
        if cell == new:
            self.sets.all.resize(self.read(new + 1))
            if points:
                self.connect(new)
        return cell

    cdef int connect(self, CellId cell) except -1 nogil:
        cdef CellId other = cell
        while other != NO_CELL:
            self.join_if_aliased(cell, other)
            other = self.memory.cells.value(other).earlier
        cdef ObjectId owner = self.memory.cells.key(cell).object, part
        if self.memory.objects[owner].has_escaped:
            self.share_with_any(cell)
        if self.memory.objects[owner].kind == OUTSIDE:  # it points to more of its kind, and unseen code reads it
            self.add(self.read(cell), self.memory.start_of(owner))
            self.add_subset(self.written(cell), ESCAPED)
        elif self.memory.objects[owner].kind == PRIVATE:
            part = self.memory.part_in(cell, owner)
            if part != owner:  # pointing to itself, it would mix all that lies deeper
                self.add(self.read(cell), self.memory.start_of(part))
        return 0

    cdef int believe(self, CellId cell) except -1 nogil:
        """Makes the cell sure, so that it aliases the sure fields of other names that it overlaps."""
        if self.memory.cells.value(cell).is_sure:
            return 0
        self.memory.cells.value(cell).is_sure = True
        cdef CellId other = self.memory.objects[self.memory.cells.key(cell).object].last_cell
        while other != NO_CELL:
            if self.memory.is_cast(cell, other):
                self.join_if_aliased(cell, other)
            other = self.memory.cells.value(other).earlier
        return 0

    cdef int join_if_aliased(self, CellId one, CellId other) except -1 nogil:
        if self.memory.cells.key(one).points and self.memory.cells.key(other).points and self.memory.alias(one, other):
            self.add_subset(self.written(other), self.read(one))
            if other != one:
                self.add_subset(self.written(one), self.read(other))
        return 0

    # Saturation

    cdef int saturate(self, SetId set) except -1 nogil:
        cdef Set *own = &self.sets.all[set]
        self.sets.copy(set, 0, own.size, self.news)
        self.sets.clear(set)
        own.saturation += 1
        return self.add_all(set, self.news)

    cdef TargetId stand_in(self, TargetId target, i32 saturation) except -1 nogil:
        """The field of ANY that a saturated set holds in place of a target."""
        cdef FieldId field = self.memory.targets.key(target).field
        cdef Object *owner = self.memory.owner(target)
        if owner.kind != ANY and not owner.has_escaped and not self.sets.has(ESCAPED, target):
            self.sets.append(ESCAPED, target)
        if saturation != NAMELESS:
            return field
        if field > WORDS and not self.memory.fields[field].is_loose:
            self.memory.fields[field].is_loose = True
            self.add_subset_later(self.read(cell_in_any(field)), self.read(cell_in_any(WORDS)))
            self.add_subset_later(self.written(cell_in_any(WORDS)), self.written(cell_in_any(field)))
        return NO_FIELD

    cdef int add_subset_later(self, SetId subset, SetId superset) except -1 nogil:
        """Safe in the midst of `add_all`. The subset passes everything on again, so it must have no uses."""
        self.sets.add_edge(subset, superset)
        self.sets.all[subset].passed = 0
        self.sets.enqueue(subset)
        return 0

    cdef int escape(self, Object *owner) except -1 nogil:
        if owner.has_escaped:
            return 0
        owner.has_escaped = True
        cdef CellId cell = owner.last_cell
        while cell != NO_CELL:
            if self.memory.cells.key(cell).points:
                self.share_with_any(cell)
            cell = self.memory.cells.value(cell).earlier
        return 0

    cdef int share_with_any(self, CellId cell) except -1 nogil:
        cdef CellId common = cell_in_any(self.memory.cells.key(cell).field)
        self.add_subset(self.read(cell), self.read(common))
        return self.add_subset(self.written(common), self.read(cell))
