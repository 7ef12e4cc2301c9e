"""The buffer that a pointer leads into, where the program shows its size."""

from functools import reduce
from typing import NamedTuple

from dyetrace.stages.extract.ir import ARRAY, INDEX, MEMBER, UNBOUNDED, Address, Allocate, Call, Load, Offset, Store

from .bodies import argument
from .frames import Frame
from .terms import WIDEST, Term, unwrapped

_DEEPEST = 24


class Buffer(NamedTuple):
    size: Term  # in bytes
    offset: Term  # of the pointer
    moved_by: tuple[tuple[Frame, int], ...] = ()  # the values that the offset depends on


def buffer_at(frame: Frame, pointer: int, depth: int = 0) -> Buffer | None:
    body, terms = frame.body, frame.terms
    pointer = body.origin(pointer)
    definition, size = body.definitions.get(pointer), 0
    if depth > _DEEPEST or (pointer in body.function.formulas and body.function.formulas[pointer].operator != "phi"):
        return None
    if outer := frame.given(pointer):
        return buffer_at(*outer, depth + 1)
    if isinstance(definition, Offset) and definition.how not in (MEMBER, ARRAY):
        base = buffer_at(frame, definition.base, depth + 1)
        if not base or (definition.how == INDEX and not definition.index):
            return None
        if definition.how != INDEX:
            return base._replace(offset=terms.sum(base.offset, terms.number(definition.amount)))
        step = terms.product(frame.term(definition.index), terms.number(definition.amount))
        return Buffer(base.size, terms.sum(base.offset, step), (*base.moved_by, (frame, definition.index)))
    if isinstance(definition, Offset) and definition.how == ARRAY and definition.field is None:
        member = body.definitions.get(body.origin(definition.base))
        if isinstance(member, Offset) and member.is_last and member.size == definition.size:
            definition = member  # one step leads to the member, and another into its elements
    if isinstance(definition, Offset) and definition.is_last:
        is_flexible = definition.size == UNBOUNDED
        if (whole := buffer_at(frame, definition.base, depth + 1)) and (_is_extended(whole) or is_flexible):
            return whole._replace(offset=terms.sum(whole.offset, terms.number(definition.amount)))
        if not whole and _is_ever_extended(frame, definition.field or ""):
            return None
    if isinstance(definition, Offset | Allocate):
        size = definition.size
    elif isinstance(definition, Address):
        size = definition.symbol.size
    elif isinstance(definition, Call):
        return _allocated(frame, definition, depth)
    elif isinstance(definition, Load):
        writer, write = frame.version(frame.access(definition.pointer, definition.size), body.points[definition])
        if isinstance(write, Store) and writer.term(write.pointer) is frame.term(definition.pointer):
            buffer = buffer_at(writer, write.source, depth + 1)
            return None if buffer and writer.depth > frame.depth and _is_worked_out(buffer.size, writer) else buffer
    elif (
        definition
        and len(parents := body.parents(pointer)) == 1
        and not body.is_loop_header(body.points[definition].block)
    ):
        return buffer_at(frame, parents[0], depth + 1)  # it is null on the other paths
    return Buffer(terms.number(size), terms.number(0)) if 1 < size < UNBOUNDED else None


def _is_worked_out(size: Term, helper: Frame) -> bool:
    """Whether a helper finds a size by loops or tests of its own, as one does that doubles it until it suffices."""
    choices = (each.operands[0] for each in size.parts if each.operator == "phi")
    return helper in (*choices, *(each.operands[1].frame for each in size.parts if each.operator == "load"))


def _is_extended(struct: Buffer) -> bool:
    """Whether a struct was allocated with room behind it, into which its last array goes on."""
    return unwrapped(struct.size).operator == "sum" and not struct.moved_by


def _is_ever_extended(frame: Frame, field: str) -> bool:
    shared = frame.shared
    if field not in shared.extended:
        shared.extended[field] = False
        places = shared.bodies.last_arrays.get(field, ())
        structs = (buffer_at(shared.root(body), each.base) for body, each in places)
        shared.extended[field] = any(each and _is_extended(each) for each in structs)
    return shared.extended[field]


def longest_text(frame: Frame, pointer: int) -> int | None:
    """The most characters behind a pointer, if every buffer that it may lead into shows its size."""
    todo, longest = [(frame, pointer)], 0
    for frame, value in todo:
        body, value = frame.body, frame.body.origin(value)
        definition, constant = body.definitions.get(value), body.function.constants.get(value)
        helper = frame.helper(definition) if isinstance(definition, Call) else None
        if constant is not None:  # a literal, or null
            longest = max(longest, len(constant.encode()) if isinstance(constant, str) else 0)
            continue
        if buffer := buffer_at(frame, value):
            if not buffer.size.number:
                return None
            longest = max(longest, buffer.size.number - 1)
            continue
        if outer := frame.given(value):
            origins = [outer]
        elif helper:
            origins = [(helper, each) for each in helper.body.returns[0].values]
        elif formula := body.function.formulas.get(value):
            choices = {"phi": formula.operands, "select": formula.operands[1:]}
            origins = [(frame, each) for each in choices.get(formula.operator, ())]
        else:
            is_member = isinstance(definition, Offset) and definition.how in (MEMBER, ARRAY)
            origins = [] if is_member else [(frame, each) for each in body.parents(value)]
        if not origins or len(todo) > _DEEPEST:
            return None
        todo += [each for each in origins if each not in todo]
    return longest


def _allocated(frame: Frame, call: Call, depth: int) -> Buffer | None:
    model, terms = frame.body.calls[call].model, frame.terms
    if model and model.allocation:
        factors = [terms.wrapped("unsigned", WIDEST, frame.term(argument(call, each))) for each in model.allocation]
        return Buffer(reduce(terms.product, factors), terms.number(0))
    helper = frame.helper(call)
    if not helper or len(values := helper.body.returns[0].values) != 1:
        return None
    buffer = buffer_at(helper, values[0], depth + 1)
    # A size that a wrapper keeps in a variable, for a helper that multiplies with a check, hides its arguments.
    loads = (each for each in buffer.size.parts if each.operator == "load") if buffer else ()
    return None if any(each.origin.owner in helper.body.points for each in loads) else buffer
