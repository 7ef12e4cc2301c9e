# What a pointer points to, and which bytes an access through it touches. Neither needs the program's types.
#
# A *target* is a position in an object, and a *cell* is a set of its bytes. Both may repeat with a stride, as the
# location sets of Wilson and Lam do ("Efficient Context-Sensitive Pointer Analysis for C Programs", PLDI 1995).
# Positions count bytes from the start of the object, and each `end` is the first byte that is not included.

cpdef enum:
    VAGUE = -1  # as a position: anywhere from `start` to `end`
    NOWHERE = -1  # as an object or a target: the pointer has left its object

cdef enum:  # what a target lies within
    NO_ARRAY
    AN_ARRAY  # arithmetic stays between `start` and `end`
    A_TAIL  # the bytes behind a header, as in `(char *)(header + 1)`


cdef struct Target:
    ObjectId object
    i32 at  # the position, or VAGUE
    # `start` and `end` bound what the pointer points into: a member, an array, a tail or the whole object. Just after
    # an index that gives a stride, they bound the first element.
    i32 start
    i32 end
    i32 stride  # if not 0, the target is also each whole stride further on
    i32 limit  # where those repeats end
    # This is the field that an offset last led to. It is NO_FIELD at first, and after a shift out of that field.
    FieldId field
    i32 within  # This is NO_ARRAY, AN_ARRAY or A_TAIL. An index that gives a stride resets it to NO_ARRAY.


cdef struct Cell:
    ObjectId object
    i32 start
    i32 end
    i32 stride  # if not 0, the cell also has the same bytes of each whole stride further on
    i32 limit  # where those repeats end
    FieldId field  # by which the access named it
    Flag is_exact  # the access is known to begin at `start`
    # The access may move a pointer, so the cell's two sets get edges. Those of other cells stay empty, except in ANY,
    # whose cells hold pointers although this is 0.
    Flag points


cdef i32 MEMBER = ir.MEMBER, ARRAY = ir.ARRAY, BYTES = ir.BYTES, INDEX = ir.INDEX
cdef i32 EXTENT = ir.EXTENT, STRING = ir.STRING, UNBOUNDED = ir.UNBOUNDED

# A loop such as `p++` could derive targets without end, so those that took many steps to derive are widened.
cdef enum:
    STEPS_OF_SHIFT = 4  # a member or an index counts for one step, as nested types end by themselves
    MOST_STEPS_TO_SHIFT = 8  # so two constant shifts are exact, as to a header and back, and a third is an index
    MOST_STEPS = 24  # deeper than structs nest. Only casts in a loop get here
    WORD_BYTES = 4  # a shift in bytes that is no multiple of this is taken to go through text

cdef Target NO_TARGET = Target(NOWHERE, 0, 0, 0, 0, 0, NO_FIELD, NO_ARRAY)


cdef bint selects_member(const Use &offset) noexcept nogil:
    return offset.how == MEMBER or offset.how == ARRAY


cdef i32 steps_of(const Use &offset) noexcept nogil:
    return 1 if selects_member(offset) or offset.how == INDEX else STEPS_OF_SHIFT


cdef Target moved(Target base, const Use &offset, i32 object_size, i32 steps) noexcept nogil:
    """Where an offset leads from a target that took so many steps to derive.

    Arithmetic stays within an array, and elsewhere may lead anywhere in the object.
    """
    cdef FieldId field = base.field if offset.field == SAME_FIELD else offset.field
    cdef Target anywhere = Target(base.object, VAGUE, 0, object_size, 0, 0, field, NO_ARRAY)
    cdef Target own = base
    own.field = field
    if base.within == A_TAIL and leaves_tail(offset):
        if base.at == VAGUE:
            return anywhere
        own.start, own.within = 0, NO_ARRAY
    if selects_member(offset):
        return member_of(own, offset, anywhere, steps)
    if own.at == VAGUE or (own.stride and offset.amount % own.stride == 0 and own.within == NO_ARRAY):
        return base
    if stays_in_member(base, offset):
        if offset.how == BYTES and own.at == own.start and offset.amount % WORD_BYTES == 0:
            own.at += offset.amount
        else:
            own.at = VAGUE
        return own
    if offset.how == INDEX:
        return indexed(own, offset.amount, anywhere)
    return shifted(own, offset, anywhere, steps)


cdef bint stays_in_member(const Target &base, const Use &offset) noexcept nogil:
    """Whether a cursor goes forward through the bytes of a struct within another.

    A first member may stand for the whole, as a base class does, and one step past a member leads to what follows it.
    """
    if base.within != NO_ARRAY or base.stride or base.field != NO_FIELD or base.start == 0:
        return False
    if offset.how == INDEX:
        return offset.amount == 1 and not offset.may_go_back
    cdef i32 room = base.end - base.at + (base.at != base.start)
    return offset.how == BYTES and 0 < offset.amount < room


cdef bint leaves_tail(const Use &offset) noexcept nogil:
    """A tail is an array of bytes until a step goes back, or has another size."""
    return (offset.amount != 1 or offset.may_go_back) if offset.how == INDEX else offset.amount < 0


cdef Target member_of(Target base, const Use &offset, const Target &anywhere, i32 steps) noexcept nogil:
    if base.at == VAGUE:  # a struct that does not fit the array lies around it, as in container_of
        if offset.amount + offset.size > base.end - base.start:
            return anywhere
        return base
    cdef i32 at = base.at + offset.amount, object_size = anywhere.end
    if at >= object_size:
        return NO_TARGET
    if steps > MOST_STEPS:
        return anywhere
    base.at = base.start = at
    base.end = min(at + offset.size, object_size)
    base.within = AN_ARRAY if offset.how == ARRAY else NO_ARRAY
    return base


cdef Target shifted(Target base, const Use &offset, const Target &anywhere, i32 steps) noexcept nogil:
    """By a constant."""
    cdef i32 to = base.at + offset.amount, object_size = anywhere.end
    cdef bint stays_in_array = base.within != NO_ARRAY and base.start <= to <= base.end
    cdef bint is_text = offset.how == BYTES and (stays_in_array or offset.amount % WORD_BYTES != 0)
    if is_text or steps >= MOST_STEPS_TO_SHIFT:  # the characters of a string are not told apart
        if base.within != NO_ARRAY and not stays_in_array:
            return anywhere
        return indexed(base, 1 if is_text else max(offset.amount, -offset.amount), anywhere)
    if stays_in_array:
        base.at = to
        return base
    if to < 0:
        return anywhere
    if to > object_size:
        return NO_TARGET
    if base.stride:
        return Target(base.object, to, to, to + base.stride, base.stride, base.limit, NO_FIELD, NO_ARRAY)
    if base.at == 0 and object_size == UNBOUNDED:
        return Target(base.object, to, to, object_size, 0, 0, NO_FIELD, A_TAIL)
    return Target(base.object, to, 0, object_size, 0, 0, NO_FIELD, NO_ARRAY)


cdef Target indexed(Target base, i32 element, const Target &anywhere) noexcept nogil:
    """By any number of elements of this size. A target has one stride, so a second makes it vague."""
    if element == 1 or base.stride:
        if base.within == NO_ARRAY:
            return anywhere
        base.at = VAGUE
        return base
    if base.within != AN_ARRAY:
        base.start, base.end = anywhere.start, anywhere.end
    cdef i32 first = base.start + modulo(base.at - base.start, element)
    return Target(base.object, first, first, first + element, element, base.end, base.field, NO_ARRAY)


cdef Cell touched(const Target &target, i32 size, bint points, i32 leading_array) noexcept nogil:
    cdef FieldId field = WORDS if target.field == NO_FIELD and points else target.field
    if target.at == VAGUE:
        return Cell(target.object, target.start, target.end, target.stride, target.limit, field, False, points)
    cdef i32 end = target.end
    if size == STRING and target.at == 0 and leading_array:
        end = min(end, leading_array)
    elif size != STRING and size != EXTENT:
        end = target.at + size
    return Cell(target.object, target.at, end, target.stride, target.limit, field, target.stride == 0, points)


cdef bint has_room(const Target &target, i32 size, i32 object_size) noexcept nogil:
    """Whether a pointer of this size fits. Else a pointer that may mean any option would leave one in each flag."""
    cdef bint is_scalar = target.field > WORDS and target.within == NO_ARRAY and not target.stride
    return target.at == VAGUE or target.at + size <= (target.end if is_scalar else object_size)


cdef bint overlap(const Cell &one, const Cell &other) noexcept nogil:
    """Whether two cells of one object may share a byte: their spans meet, and so do their bytes modulo the strides."""
    if one.start >= max(other.end, other.limit) or other.start >= max(one.end, one.limit):
        return False
    cdef i32 period = one.stride, rest = other.stride
    while rest:  # the greatest common divisor
        period, rest = rest, modulo(period, rest)
    if period == 0:
        return True
    cdef i32 gap = modulo(other.start - one.start, period)
    return gap < one.end - one.start or period - gap < other.end - other.start


cdef bint covers(const Cell &written, i32 size, const Cell &read) noexcept nogil:
    """Whether a store that overwrites so many bytes leaves nothing of what another cell of its object held."""
    if not written.is_exact:
        return False
    if size == UNBOUNDED:  # a new string hides the old one only from a reader that starts where it does
        return read.is_exact and read.start == written.start and read.end <= written.end
    return written.start <= read.start and max(read.limit if read.stride else 0, read.end) <= written.start + size


cdef inline i32 modulo(i32 number, i32 divisor) noexcept nogil:
    """With the sign of the divisor, as in Python. An empty struct makes a divisor of 0, which gives 0."""
    cdef i32 rest = number % divisor if divisor else 0
    return rest + divisor if rest and (rest < 0) != (divisor < 0) else rest
