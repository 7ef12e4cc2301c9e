# Numbers targets and cells, and says how each kind of object answers an offset or an access.
#
# With F fields, target f is field f of ANY, and target F + o is the start of object o. Cell 1 + f is field f of ANY.
# All others are numbered as they are met.
#
# Cells *alias* if they share a byte, with one exception. A pointer with many targets often has some of the wrong type,
# and laying one struct over another would mix all their fields. So fields of different names alias only if both cells
# are *sure*: a pointer with few targets has reached each, which shows a real cast.
#
# Memory that goes straight into a cell is named by that cell, as its *part*. So a buffer has one text, however many
# calls may grow it.

cdef enum:
    NO_CELL = 0
    DEEPEST_PART = 3  # a list that grows at its end would otherwise have parts of parts without end


cdef struct TargetFacts:
    # This adds up `steps_of` for the offsets that first led here from the start of the object. Offsets from a target
    # with many steps are widened (see targets.pxi).
    i32 steps
    # It is a member of a struct that was laid over a smaller member or element, and reaches beyond that, as with a
    # list's sentinel. So it shows no real cast. Any other way to derive it clears this.
    Flag is_stray


cdef struct CellFacts:
    CellId earlier  # the next in the list of its object's cells, or NO_CELL
    Flag is_sure  # a pointer with few targets has reached it, so its object does have this field
    # This object stands for all new memory that is stored straight into the cell, and in a PRIVATE object also for
    # what the cell points to at first. It is 0 if there is none.
    ObjectId part


cdef inline CellId cell_in_any(FieldId field) noexcept nogil:
    return 1 + field


@cython.final
cdef class Memory:
    cdef Object[::1] objects  # by ObjectId
    cdef Field[::1] fields  # by FieldId
    cdef HashTable[Target, TargetFacts] targets  # an entry's number is its TargetId
    cdef HashTable[Cell, CellFacts] cells  # likewise its CellId
    cdef ObjectId next_part  # the objects from here on are spare, and become parts
    cdef i64 room  # the most targets, and the most cells, that the solver may meet
    cdef bint is_full  # it has needed more

    def __init__(self, Object[::1] objects, Field[::1] fields, ObjectId first_spare):
        """It keeps both arrays, and writes to them."""
        self.objects, self.fields, self.next_part = objects, fields, first_spare
        cdef i32 number
        with nogil:
            self.cells.add(Cell(ANY, 0, -1, 0, 0, NO_FIELD, False, False))  # NO_CELL, which equals no other
            for number in range(fields.shape[0]):
                self.targets.add(Target(ANY, 0, 0, 0, 0, 0, number, NO_ARRAY))
                self.cells.add(Cell(ANY, 0, 0, 0, 0, number, False, False))
            for number in range(objects.shape[0]):
                self.targets.add(Target(number, 0, 0, objects[number].size, 0, 0, NO_FIELD, NO_ARRAY))

    cdef inline Object *owner(self, TargetId target) noexcept nogil:
        return &self.objects[self.targets.key(target).object]

    cdef inline TargetId start_of(self, ObjectId object) noexcept nogil:
        return self.fields.shape[0] + object

    cpdef TargetId move(self, TargetId target, Use offset) except -2 nogil:
        """The target that an offset leads to, or NOWHERE."""
        cdef Target base = self.targets.key(target)
        cdef i32 kind = self.objects[base.object].kind
        # A struct within one from outside has no field's name. Its position tells it from the struct around it.
        cdef bint is_unnamed_member = selects_member(offset) and offset.field == NO_FIELD
        cdef bint is_inner_struct = kind == OUTSIDE and is_unnamed_member and target == self.start_of(base.object)
        if kind in (ANY, OUTSIDE, KEPT, FUNCTION) and not is_inner_struct:  # these have no positions
            if offset.field == SAME_FIELD or (kind in (OUTSIDE, KEPT) and offset.field == NO_FIELD):
                return target
            if kind == FUNCTION:
                return NOWHERE
            self.fields[offset.field].is_used = True
            return offset.field

        cdef TargetFacts facts = self.targets.value(target)
        cdef Target result = moved(base, offset, self.objects[base.object].size, facts.steps)
        cdef TargetId new = self.targets.size()
        self.is_full |= new >= self.room
        if result.object == NOWHERE:
            return NOWHERE
        cdef bint is_stray = (
            (selects_member(offset) and result.end > base.end) or (facts.is_stray and base.within != NO_ARRAY)
        )
        cdef TargetId found = self.targets.add(result)
        cdef TargetFacts *known = &self.targets.value(found)
        if found == new:
            known[0] = TargetFacts(facts.steps + steps_of(offset), is_stray)
        elif not is_stray:
            known.is_stray = False
        return found

    cdef CellId cell_at(self, TargetId target, i32 size, bint points) except -1 nogil:
        """The cell that an access touches, or NO_CELL."""
        cdef Object *owner = self.owner(target)
        if owner.kind == ANY:
            return cell_in_any(WORDS if target == NO_FIELD and points else target)
        cdef CellId new = self.cells.size()
        self.is_full |= new >= self.room
        if owner.kind in (FUNCTION, KEPT):
            return NO_CELL
        cdef Cell cell = touched(self.targets.key(target), size, points, owner.leading_array)
        if owner.kind == OUTSIDE:
            cell = Cell(cell.object, 0, UNBOUNDED, 0, 0, cell.field, False, points)
        cdef CellId found = self.cells.add(cell)
        if found == new:
            self.cells.value(new).earlier = owner.last_cell
            owner.last_cell = new
        return found

    cpdef ObjectId part_in(self, CellId cell, ObjectId site) noexcept nogil:
        """The object for memory from this allocation that goes straight into a cell. It is `site` if none is spare."""
        cdef Object *holder = &self.objects[self.cells.key(cell).object]
        cdef CellFacts *facts = &self.cells.value(cell)
        if facts.part:
            return facts.part
        if holder.depth == DEEPEST_PART or self.next_part == self.objects.shape[0]:
            return site
        facts.part = self.next_part
        self.next_part += 1
        cdef Object *part = &self.objects[facts.part]
        part.kind, part.depth, part.site = PRIVATE if holder.kind == PRIVATE else HEAP, holder.depth + 1, site
        return facts.part

    cdef bint is_cast(self, CellId one, CellId other) noexcept nogil:
        """Whether they are fields of different names."""
        cdef FieldId first = self.cells.key(one).field, second = self.cells.key(other).field
        return min(first, second) > WORDS and self.fields[first].family != self.fields[second].family

    cdef bint alias(self, CellId one, CellId other) noexcept nogil:
        """Of two cells in one object."""
        if not overlap(self.cells.key(one), self.cells.key(other)):
            return False
        return (self.cells.value(one).is_sure and self.cells.value(other).is_sure) or not self.is_cast(one, other)

    def aliases(self):
        """Rows of (cell, cell), in both orders."""
        cdef Vector[i64] rows
        cdef CellId cell, other
        with nogil:
            for cell in range(cell_in_any(self.fields.shape[0]), <CellId>self.cells.size()):
                other = self.objects[self.cells.key(cell).object].last_cell
                while other != NO_CELL:
                    if self.alias(cell, other):
                        rows.push(cell)
                        rows.push(other)
                    other = self.cells.value(other).earlier
        return as_array(rows.release(), np.int64).reshape(-1, 2)

    def overwritten(self, const i64[:] cells, const i32[:] sizes):
        """Rows of (i, cell) for each cell that keeps nothing when sizes[i] bytes are overwritten at cells[i]."""
        cdef Vector[i64] rows
        cdef Cell written
        cdef CellId other
        cdef Py_ssize_t index
        with nogil:
            for index in range(cells.shape[0]):
                written = self.cells.key(cells[index])
                if self.objects[written.object].kind not in (GLOBAL, STACK, HEAP):
                    continue
                other = self.objects[written.object].last_cell
                while other != NO_CELL:
                    if covers(written, sizes[index], self.cells.key(other)):
                        rows.push(index)
                        rows.push(other)
                    other = self.cells.value(other).earlier
        return as_array(rows.release(), np.int64).reshape(-1, 2)

    def object_of(self, const i64[:] targets):
        objects = np.empty(targets.shape[0], np.int64)
        cdef i64[::1] found = objects
        cdef Py_ssize_t index
        with nogil:
            for index in range(targets.shape[0]):
                found[index] = self.targets.key(targets[index]).object
        return objects

    def target_table(self):
        """A copy: by target, a record with the members of Target and TargetFacts."""
        cdef Vector[TargetRow] rows
        cdef size_t target
        with nogil:
            for target in range(self.targets.size()):
                rows.push(TargetRow(self.targets.key(target), self.targets.value(target)))
        return as_array(rows.release(), TARGET_ROW)

    def cell_table(self):
        """A copy: by cell, a record with the members of Cell and CellFacts."""
        cdef Vector[CellRow] rows
        cdef size_t cell
        with nogil:
            for cell in range(self.cells.size()):
                rows.push(CellRow(self.cells.key(cell), self.cells.value(cell)))
        return as_array(rows.release(), CELL_ROW)


cdef struct TargetRow:
    Target target
    TargetFacts facts


cdef struct CellRow:
    Cell cell
    CellFacts facts


cdef TargetRow blank_target
cdef CellRow blank_cell
cdef object TARGET_ROW = ir.record(" ".join([*<dict>blank_target.target, *<dict>blank_target.facts]))
cdef object CELL_ROW = ir.record(" ".join([*<dict>blank_cell.cell, *<dict>blank_cell.facts]))
