"""What a pointer points to, and which bytes an access through it touches. Neither needs the program's types.

An *object* is a variable, a function, or the memory from one allocation in one calling context. A *target* is a
position in an object, and a *cell* is a set of its bytes. Both may repeat with a stride, as the location sets of
Wilson and Lam do ("Efficient Context-Sensitive Pointer Analysis for C Programs", PLDI 1995).
"""

from typing import NamedTuple

from dyetrace.kernels.common import subroutine
from dyetrace.stages.extract.ir import ARRAY, BYTES, EXTENT, INDEX, MEMBER, STRING, UNBOUNDED

# Kinds of object
ANY = 0  # the one object, also numbered 0, that stands for all escaped ones; its fields are told apart by name
GLOBAL = 1
STACK = 2
HEAP = 3
FUNCTION = 4
OUTSIDE = 5  # memory that unseen code made
PRIVATE = 6  # what a function that nothing calls is taken to be given; it shares nothing
KEPT = 7  # the one object that stands for the structs which libraries keep; it has no cells

# Fields are numbered after these two. They are the cells of ANY that an access touches if it names no field.
TEXT = 0
WORDS = 1
SAME_FIELD = -1

VAGUE = -1  # as a position: anywhere from `start` to `end`
NOWHERE = -1  # as an object
TAIL = 2  # as `in_array`: the bytes behind a header, as in `(char *)(header + 1)`
BACK = 1  # as the size of an INDEX: it may be negative

# A loop could derive targets without end, so those that took many steps are widened.
SHIFT_STEPS = 4  # what a constant shift counts for; a member counts for one
_MOST_STEPS_TO_SHIFT = 8
_MOST_STEPS = 24


class Target(NamedTuple):
    object: int
    at: int
    start: int  # of the member or array that the pointer points into
    end: int
    stride: int  # if not 0, the target is also each whole stride further on, up to `limit`
    limit: int
    field: int
    in_array: int


class Cell(NamedTuple):
    object: int
    start: int
    end: int
    stride: int
    limit: int
    field: int
    exact: int  # the access is known to begin at `start`
    points: int


@subroutine
def moved(base: Target, how: int, amount: int, size: int, field: int, object_size: int, steps: int) -> Target:
    """The result of an `Offset`. Arithmetic stays within an array, and else may lead anywhere in the object.

    A tail is an array of bytes until a step goes back, or has another size.
    """
    number, at, start, end, stride, limit, _, in_array = base
    field = base.field if field == SAME_FIELD else field
    anywhere = Target(number, VAGUE, 0, object_size, 0, 0, field, 0)
    nowhere = Target(NOWHERE, 0, 0, 0, 0, 0, 0, 0)
    if in_array == TAIL and (amount != 1 or size == BACK if how == INDEX else amount < 0):
        if at == VAGUE:
            return anywhere
        start, in_array = 0, 0
    if how in (MEMBER, ARRAY):
        if at == VAGUE:  # a struct that does not fit the array lies around it, as in container_of
            fits = amount + size <= end - start
            return Target(number, at, start, end, stride, limit, field, in_array) if fits else anywhere
        at += amount
        if at >= object_size or steps > _MOST_STEPS:
            return nowhere if at >= object_size else anywhere
        return Target(number, at, at, min(at + size, object_size), stride, limit, field, 1 if how == ARRAY else 0)
    if at == VAGUE or (stride and amount % stride == 0 and not in_array):
        return base
    if how != INDEX:
        to = at + amount
        inside = in_array and start <= to <= end
        is_text = how == BYTES and (inside or amount % 4 != 0)  # characters are not told apart
        if steps < _MOST_STEPS_TO_SHIFT and not is_text:
            if inside:
                return Target(number, to, start, end, stride, limit, field, in_array)
            if to < 0 or to > object_size:
                return anywhere if to < 0 else nowhere
            if stride:
                return Target(number, to, to, to + stride, stride, limit, TEXT, 0)
            if at == 0 and object_size == UNBOUNDED:
                return Target(number, to, to, object_size, 0, 0, TEXT, TAIL)
            return Target(number, to, 0, object_size, 0, 0, TEXT, 0)
        if in_array and not inside:
            return anywhere
        amount = 1 if is_text else abs(amount)
    if amount == 1 or stride:
        return Target(number, VAGUE, start, end, stride, limit, field, in_array) if in_array else anywhere
    if in_array != 1:
        start, end = 0, object_size
    first = start + (at - start) % amount
    return Target(number, first, first, first + amount, amount, end, field, 0)


@subroutine
def touched(target: Target, size: int, points: int, leading_array: int) -> Cell:
    number, at, start, end, stride, limit, field, _ = target
    field = WORDS if field == TEXT and points else field
    if at == VAGUE:
        return Cell(number, start, end, stride, limit, field, 0, points)
    if size == STRING and at == 0 and leading_array:
        end = min(end, leading_array)
    elif size != STRING and size != EXTENT:
        end = at + size
    return Cell(number, at, end, stride, limit, field, 0 if stride else 1, points)


@subroutine
def has_room(target: Target, size: int, object_size: int) -> bool:
    """Whether a pointer of this size fits. A pointer that may mean any option would else leave one in each flag."""
    is_scalar = target.field > WORDS and not target.in_array and not target.stride
    return target.at == VAGUE or target.at + size <= (target.end if is_scalar else object_size)


@subroutine
def overlap(one: Cell, other: Cell) -> bool:
    """Of two cells in one object."""
    if one.start >= max(other.end, other.limit) or other.start >= max(one.end, one.limit):
        return False
    period, rest = one.stride, other.stride
    while rest:
        period, rest = rest, period % rest
    if period == 0:
        return True
    gap = (other.start - one.start) % period
    return gap < one.end - one.start or period - gap < other.end - other.start
