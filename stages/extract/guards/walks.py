"""A *walk* is a loop that stores at a cursor and moves it on, as often as another counter says.

It is judged as a copy of so many elements to where the cursor starts.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dyetrace.stages.extract.ir import BYTES, ELEMENTS, Offset, Store

from .cursors import steps_of
from .suspects import loop_limits
from .symbolic import (
    WIDEST,
    Body,
    Facts,
    Frame,
    Known,
    Term,
    base_of,
    compared_by,
    is_loop_variable,
    ordered_pairs,
    tests_in,
    unwrapped,
)
from .unsized import Use, values_of


class _Cursor(NamedTuple):
    variable: int  # the pointer, or an index from 0
    start: int  # where it first points
    stride: int  # in bytes


def walks(facts: Facts, frame: Frame) -> Iterator[Use]:
    body = frame.body
    stores = {body.origin(each.pointer): each for each in reversed(body.points) if isinstance(each, Store)}
    for pointer, store in stores.items():
        if not store.at or not (cursor := _moved_pointer(body, pointer) or _moved_index(frame, pointer)):
            continue
        known = facts.before(frame, body.points[store])
        if counter := _only_tested(frame.term(cursor.variable), known):
            for count, stops_at_zero in _rounds(frame, counter, known):
                bits = body.widths.get(body.origin(count), WIDEST)
                yield Use(store, store.at, cursor.start, [(count, bits)], cursor.stride, is_natural=stops_at_zero)


def _moved_pointer(body: Body, pointer: int) -> _Cursor | None:
    phi = body.function.formulas.get(pointer)
    if not phi or phi.operator != "phi" or len(phi.operands) != 2:
        return None
    step = body.definitions.get(body.origin(phi.operands[1]))
    if not isinstance(step, Offset) or step.how not in (BYTES, ELEMENTS) or body.origin(step.base) != pointer:
        return None
    return _Cursor(pointer, phi.operands[0], step.amount) if step.amount > 0 else None


def _moved_index(frame: Frame, pointer: int) -> _Cursor | None:
    element = frame.body.definitions.get(pointer)
    if not isinstance(element, Offset) or not element.index:
        return None
    index = unwrapped(frame.term(element.index))
    if not is_loop_variable(index) or index.operands[0] is not frame:
        return None
    is_counted = [step.number for step, _ in steps_of(index)] == [0, 1]
    return _Cursor(index.operands[1], element.base, element.amount) if is_counted else None


def _only_tested(cursor: Term, known: Known) -> Term | None:
    """The one variable of the cursor's loop that a test mentions, if that is not the cursor itself."""
    body = cursor.operands[0].body
    parts = compared_by(tests_in(known))
    parts |= {inner for each in parts if each.operator == "distance" for inner in each.operands}
    header = body.points[body.definitions[cursor.operands[1]]].block
    tested = [
        each
        for each in set(map(base_of, parts))
        if is_loop_variable(each) and each.operands[0] is cursor.operands[0]
        if body.points[body.definitions[each.operands[1]]].block == header
    ]
    return tested[0] if len(tested) == 1 and tested[0] is not cursor else None


def _rounds(frame: Frame, counter: Term, known: Known) -> Iterator[tuple[int, bool]]:
    """The value that says how often a loop runs, and whether it does not run at all for a negative one."""
    steps = [step for step, _ in steps_of(counter)]
    if [each.number for each in steps] == [0, 1] and len(limits := list(loop_limits(counter, known))) == 1:
        yield from ((each, limits[0].operator != "unsigned") for each in values_of(frame, limits[0]))
    elif len(steps) == 2 and steps[1].number == -1:
        stops_at_zero = any(larger is counter and smaller.low >= 0 for smaller, larger in ordered_pairs(known))
        yield from ((each, stops_at_zero) for each in values_of(frame, unwrapped(steps[0])))
