"""The numbers that say how large a buffer is: those that went into its allocation, or are stored with its pointer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

from dyetrace.stages.extract.ir import Allocate, Call, Load, Store

from .cursors import summands
from .decoded import struct_of, variable_of
from .origins import stores_to
from .suspects import leaves
from .symbolic import (
    Body,
    Buffer,
    Frame,
    Frames,
    Term,
    argument,
    argument_bits,
    base_of,
    buffer_at,
    unwrapped,
    variable_at,
)

_MOST_POINTERS = 32  # that one is derived from
_MOST_STORES = 16  # of one pointer; each of them shows much the same lengths
_SMALL = 1 << 31  # two such numbers have a sum that does not wrap in 32 bits

Wholes = dict[Term | str, int]  # values and variables that are exactly a buffer's length, with their unit in bytes


@dataclass
class Lengths:
    terms: set[Term] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    structs: set[str] = field(default_factory=set)  # of a library, any of whose fields may be the length
    is_allocated: bool = False  # the program makes the buffer, as against one that a library or a caller gives it
    is_given: bool = False  # it is a parameter, of whose argument nothing is known
    wholes: Wholes = field(default_factory=dict)
    size: int | None = None  # if every buffer that it may be has a constant size: the least

    def has(self, leaf: Term) -> bool:
        is_beside = self.is_given and leaf.operator in ("parameter", "unknown")  # the second is that of an entry
        variable = variable_of(leaf)
        return is_beside or leaf in self.terms or variable in self.variables or struct_of(variable) in self.structs


class LengthFinder:
    def __init__(self, frames: Frames) -> None:
        self._frames, self._bodies = frames, frames.bodies
        self._of_variable = cache(self._find_for_variable)
        self._leaves, self.of = cache(leaves), cache(self._find)
        self._sizes = cache(self._find_sizes)
        self._growers = cache(self._find_growers)
        self.is_length = cache(self._is_length)

    def _find(self, frame: Frame, pointer: int) -> Lengths:
        """A container has no pointer."""
        found = Lengths()
        sources = list(self._sources(frame, pointer)) if pointer else []
        for owner, value in sources:
            definition = owner.body.definitions.get(value)
            found.is_given |= value in owner.body.parameters
            if isinstance(definition, Call | Load):  # it may lead into a container or a string
                found.terms.update(self._all_allocated(owner, "std::"))
            if isinstance(definition, Call):
                found.terms.update(self._sizes(owner, definition, is_grown=_is_merged(frame.body, pointer)))
                _, model, targets = owner.body.calls[definition]
                found.is_allocated |= bool(targets or (model and model.allocation))
                if model and model.source and model.allocates:  # as mmap
                    found.wholes |= {unwrapped(owner.term(each)): 1 for each in definition.arguments}
            elif isinstance(definition, Load) and (variable := variable_at(owner.body, definition.pointer)):
                kept = self._of_variable(variable)
                found.variables |= kept.variables
                found.structs |= kept.structs
                found.wholes |= kept.wholes
                found.is_allocated |= kept.is_allocated
                found.size = kept.size if len(sources) == 1 else None
                growers = self._growers(variable)
                for each, call in _calls_before(frame):
                    if self._bodies.callee(each.body, call) in growers:
                        found.terms.update(self._sizes(each, call))
                for body, _, source in stores_to(self._bodies, variable):
                    found.terms |= self._of_calls(owner, source) if body is owner.body else set()
            elif isinstance(definition, Load):
                found.terms.update(self._of_holder(owner, definition.pointer))
            elif isinstance(definition, Allocate) and definition.heap:
                found.terms.update(self._all_allocated(owner, "alloca"))
                found.is_allocated = True
        if not pointer:
            found.terms.update(self._all_allocated(frame, "std::"))
            found.is_allocated = True
        found.variables.update(filter(None, map(variable_of, found.terms)))
        return found

    def _sources(self, frame: Frame, pointer: int) -> Iterator[tuple[Frame, int]]:
        """The values that a pointer is derived from, and that are derived from no other."""
        todo = [(frame, pointer)]
        for owner, value in todo:
            outer, call = owner.given(value), owner.body.definitions.get(value)
            inner = [outer] if outer else [(owner, each) for each in owner.body.parents(value)]
            if value in owner.body.parameters and not outer:
                inner = []  # that of an entry is assigned its input
            if isinstance(call, Call) or not inner:
                yield owner, value
            if isinstance(call, Call) and (helper := owner.helper(call)):
                inner += [(helper, each) for each in helper.body.returns[0].values]
            todo += [each for each in dict.fromkeys(inner) if each not in todo and len(todo) < _MOST_POINTERS]

    def _find_sizes(self, frame: Frame, call: Call, is_grown: bool = False) -> set[Term]:
        """A buffer may fail to grow if the sum that decides it wraps around."""
        model = frame.body.calls[call].model
        if model and model.allocation:
            values = [argument(call, each) for each in model.allocation]
        else:
            values = [each for each, bits in argument_bits(call).items() if bits]
        return {leaf for each in values for leaf in self._leaves(frame.term(each), _may_wrap if is_grown else None)}

    def _of_calls(self, frame: Frame, pointer: int) -> set[Term]:
        made = (frame.body.definitions.get(value) for owner, value in self._sources(frame, pointer) if owner is frame)
        return {term for each in made if isinstance(each, Call) for term in self._sizes(frame, each)}

    def _of_holder(self, frame: Frame, holder: int) -> Iterator[Term]:
        """For a pointer in memory that has no name: what its function stores there, or passes on with that place."""
        place = base_of(frame.term(holder))
        for each in frame.body.points:
            if isinstance(each, Store) and each.points and each.source and base_of(frame.term(each.pointer)) is place:
                yield from self._of_calls(frame, each.source)
            elif isinstance(each, Call) and holder in each.arguments:
                yield from self._sizes(frame, each)

    def _all_allocated(self, frame: Frame, allocator: str) -> Iterator[Term]:
        """For a container or an array of variable size, which no value ties to its allocation."""
        for call, (name, model, _) in frame.body.calls.items():
            yield from self._sizes(frame, call) if model and model.allocation and name.startswith(allocator) else ()

    def _find_for_variable(self, variable: str) -> Lengths:
        found, sizes = Lengths(), []
        for body, store, pointer in stores_to(self._bodies, variable)[:_MOST_STORES]:
            if not pointer or body.function.constants.get(pointer) == 0 or not isinstance(store, Store):
                continue
            frame = self._frames.root(body)
            terms, buffer = self._of_calls(frame, pointer), buffer_at(frame, pointer)
            sizes.append(buffer.size.number if buffer and buffer.offset.number == 0 else None)
            found.is_allocated |= bool(buffer or terms)
            found.variables.update(filter(None, map(variable_of, terms)))
            for each in (each for each in body.points if isinstance(each, Store) and each.source):
                if (name := variable_at(body, each.pointer)) and struct_of(name) == struct_of(variable):
                    is_beside = body.points[each].block == body.points[store].block and not terms
                    is_beside &= base_of(frame.term(each.pointer)) is base_of(frame.term(store.pointer))
                    is_beside &= frame.term(each.source).number != 0  # that is the length of no buffer
                    if buffer and (unit := unit_of(frame.term(each.source), buffer)) and not self._counts_down(name):
                        found.wholes[name] = unit
                    if is_beside or (terms and not terms.isdisjoint(self._leaves(frame.term(each.source)))):
                        found.variables.add(name)
        if not sizes and struct_of(variable):
            found.structs.add(struct_of(variable))
        found.size = (
            None
            if None in sizes or len(stores_to(self._bodies, variable)) > _MOST_STORES
            else min(filter(None, sizes), default=None)
        )
        return found

    def _counts_down(self, variable: str) -> bool:
        """As a field does that says how much is left."""
        stored = (summands(self._frames.root(body).term(value)) for body, _, value in stores_to(self._bodies, variable))
        return any(len(parts) > 1 and any(map(_is_taken_off, parts)) for parts in stored)

    def _find_growers(self, variable: str) -> set[Body]:
        """The functions that may give a field another buffer, and their callers. Not those that use the room up."""
        own = {body for body, _, pointer in stores_to(self._bodies, variable) if pointer not in body.function.constants}
        callers = {caller for body in own for caller, _ in self._bodies.callers[body.function]}
        return {body for body in own | callers if not _appends(body)}

    @cached_property
    def _pointer_fields(self) -> dict[str, list[str]]:
        fields = defaultdict(list)
        for name, accesses in self._bodies.by_field.items():
            if any(isinstance(each, Load) and each.points for _, each in accesses):
                fields[struct_of(name)].append(name)
        return fields

    def _is_length(self, variable: str) -> bool:
        """Whether a field is the length of a buffer that its struct holds."""
        struct = struct_of(variable)
        others = self._pointer_fields[struct]
        return not struct or any(variable in self._of_variable(each).variables for each in others if each != variable)


def unit_of(count: Term, buffer: Buffer) -> int | None:
    """The bytes that a buffer has for each of a count, if its size is no more than their product."""
    count, size = unwrapped(count), unwrapped(buffer.size)
    if count.number and size.number:
        return size.number // count.number if count.number > 1 and not size.number % count.number else None
    is_multiple = size.operator == "product" and unwrapped(size.operands[0]) is count
    return 1 if size is count else size.operands[1].number if is_multiple else None


def _is_taken_off(summand: Term) -> bool:
    return summand.high < 0 or (summand.operator == "product" and summand.operands[1].high < 0)


def _appends(body: Body) -> bool:
    """Whether it copies to some place within a buffer."""
    targets = (argument(call, model.fills) for call, (_, model, _) in body.calls.items() if model and model.fills)
    return any(body.place(each).offset is None for each in targets if each)


def _calls_before(frame: Frame) -> Iterator[tuple[Frame, Call]]:
    """Of this function, and of those that have called it."""
    yield from ((frame, call) for call in frame.body.calls)
    if frame.parent:
        yield from _calls_before(frame.parent)


def _is_merged(body: Body, pointer: int) -> bool:
    """Whether it depends on the path which buffer this is."""
    while len(parents := body.parents(pointer)) == 1:
        pointer = parents[0]
    return bool(parents)


def _may_wrap(term: Term) -> bool:
    if term.operator not in ("signed", "unsigned") or term.operands[0] > 32 or term.operands[1].operator != "sum":
        return False
    return all(each.high - each.low >= _SMALL for each in term.operands[1].operands)
