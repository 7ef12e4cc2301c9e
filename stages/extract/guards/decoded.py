"""Which numbers a program takes straight from bytes or text, as against those that it keeps for itself.

Whether those bytes are input is left to the flow analysis.
"""

from functools import cache, cached_property

from dyetrace.stages.extract.ir import ARRAY, BYTES, INDEX, MEMBER, Address, Allocate, Call, Load, Offset, Store, Symbol

from .origins import stores_to
from .symbolic import BYTE_SWAPS, TEXT, Body, Frame, Frames, Term, argument, base_of, call_of, variable_at

_DEEPEST_READER = 3  # wrappers around a function that reads


def variable_of(term: Term) -> str:
    """The field or global variable that a term is loaded from, unless it is an element of an array."""
    if term.operator != "load" or term.operands[0].operator == "element":
        return ""
    pointer = term.operands[0]
    symbol = pointer.operands[0] if pointer.operator == "global" else None
    return term.origin.field or (symbol.name if isinstance(symbol, Symbol) else "")


def struct_of(variable: str) -> str:
    """Empty for a global variable."""
    return variable.rpartition("+")[0]


class Decoded:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._filled: dict[Body, list[int]] = {}
        self.has = cache(self._find)
        self._is_overlay, self.is_foreign = cache(self._find_overlay), cache(self._find_foreign)

    def _find(self, term: Term) -> bool:
        if term.operator in ("atoi", "atol", *BYTE_SWAPS):
            return True
        if made := call_of(term):
            model = made[0].body.calls[made[1]].model
            gives = (each.root for operands in model.source.values() for each in operands) if model else ()
            return bool(model and model.number) or "return" in gives
        if term.operator != "load":
            return False
        variable = variable_of(term)
        return (self._is_overlay(variable) if variable else term.operands[2] == TEXT) or self.is_filled(term)

    def is_filled(self, load: Term) -> bool:
        """Whether its function, or one that has called it, reads bytes into that place."""
        frame: Frame | None = load.operands[1].frame
        while frame:
            for pointer in self._filled_by(frame.body):
                is_named = frame.body.place(pointer).field in ("", load.origin.field)
                if is_named and _may_cover(frame, pointer, load.operands[0]):
                    return True
            frame = frame.parent
        return False

    def _filled_by(self, body: Body, depth: int = 0) -> list[int]:
        if body not in self._filled and depth <= _DEEPEST_READER:
            self._filled[body] = []
            self._filled[body] = [each for call in body.calls for each in self._targets(body, call, depth)]
        return self._filled.get(body, [])

    def _targets(self, body: Body, call: Call, depth: int) -> list[int]:
        if model := body.calls[call].model:
            if model.scans:
                return call.arguments[model.scans.position + 1 :]
            operands = [each for given in model.source.values() for each in given]
            if model.fills and model.reads and not _is_struct(body, argument(call, model.reads[0])):
                operands.append(model.fills)
            return [value for each in operands if (value := argument(call, each))]
        if not (callee := self._frames.bodies.callee(body, call)):
            return []
        places = map(callee.place, self._filled_by(callee, depth + 1))
        indices = {callee.parameters.get(each.root) for each in places if not each.field}
        return [each for index, each in enumerate(call.arguments) if index in indices]

    def _find_overlay(self, variable: str) -> bool:
        """A field of a struct that is laid over bytes: one that was found by counting them, or that nothing assigns."""
        bodies = self._frames.bodies
        if any(isinstance(each, Load) and _is_cast(body, each.pointer) for body, each in bodies.by_field[variable]):
            return True
        stored = (self._frames.root(body).term(value) for body, _, value in stores_to(bodies, variable))
        is_plain = struct_of(variable) and struct_of(variable) not in self._own_structs
        return bool(is_plain) and all(each.operator in BYTE_SWAPS for each in stored)

    def _find_foreign(self, variable: str) -> bool:
        """Whether a variable may get its value by other means than assignment, from a library or as bytes.

        That is not so in a struct in which the program keeps pointers, unless the field's address is passed on.
        """
        bodies = self._frames.bodies
        if variable in self._passed_on:
            return True
        return struct_of(variable) not in self._own_structs and all(
            not value
            or value in body.function.constants
            or variable_of(self._frames.root(body).term(value)) == variable
            for body, _, value in stores_to(bodies, variable)
        )

    @cached_property
    def _passed_on(self) -> set[str]:
        calls = ((body, call) for body in self._frames.bodies.of.values() for call in body.calls)
        return {variable_at(body, body.origin(each)) for body, call in calls for each in call.arguments}

    @cached_property
    def _own_structs(self) -> set[str]:
        accesses = self._frames.bodies.by_field.items()
        return {struct_of(name) for name, found in accesses if any(_keeps_pointer(*each) for each in found)} - {""}


def _may_cover(frame: Frame, pointer: int, address: Term) -> bool:
    """Whether bytes that are written behind a pointer may include an address. They stay in an inner member."""
    if base_of(frame.term(pointer)) is not base_of(address):
        return False
    body = frame.body
    while isinstance(step := body.definitions.get(body.origin(pointer)), Offset) and step.how not in (MEMBER, ARRAY):
        pointer = step.base
    start = _distance(frame.term(pointer))
    if not isinstance(step, Offset) or (not start and step.how == MEMBER):  # a first member may stand for the whole
        return True
    return start <= _distance(address) and (step.is_last or _distance(address) < start + step.size)


def _distance(pointer: Term) -> int:
    """From its base, with each index taken as 0."""
    if pointer.operator not in ("moved", "element"):
        return 0
    return _distance(pointer.operands[0]) + (pointer.operands[1] if pointer.operator == "moved" else 0)


def _keeps_pointer(body: Body, access: Load | Store) -> bool:
    if isinstance(access, Load):  # a table of functions is filled before the program starts
        users = body.users.get(access.result, ()) if access.points else ()
        return any(isinstance(each, Call) and each.callee == access.result for each in users)
    source = body.definitions.get(body.origin(access.source))
    return isinstance(source, Address | Allocate) or (isinstance(source, Call) and source.returns_pointer)


def _is_struct(body: Body, pointer: int) -> bool:
    users = body.users.get(pointer, ())
    return any(isinstance(each, Offset) and each.how == MEMBER for each in users)


def _is_cast(body: Body, pointer: int) -> bool:
    """Whether the struct around a field was found by counting bytes."""
    step = body.definitions.get(body.origin(pointer))
    while isinstance(step, Offset) and step.how == MEMBER:
        step = body.definitions.get(body.origin(step.base))
    return isinstance(step, Offset) and step.amount > 0 and (step.how == BYTES or (step.how, step.amount) == (INDEX, 1))
