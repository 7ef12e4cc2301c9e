"""Indexes of the program, each made when it is first asked for: definitions, uses, callers, and where pointers lead."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from dyetrace.stages.extract.ir import (
    INDEX,
    Address,
    Allocate,
    Call,
    Dominance,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Program,
    Return,
    Store,
    Symbol,
    dominance,
    operands_of,
)
from dyetrace.stages.extract.models import Binding, Library, Operand

_MOST_DERIVED = 48  # values that are searched for the root of a pointer
_DEEPEST_EXIT, _SMALL_EXIT = 4, 8  # calls and blocks of a wrapper around one that never returns


class Place(NamedTuple):
    """Where a pointer leads, as far as its own function shows."""

    root: int  # the value that it was derived from
    offset: int | None
    field: str


class Point(NamedTuple):
    block: int
    position: int  # of the next operation


class Body:
    def __init__(self, function: Function, library: Library) -> None:
        self.function, self._library = function, library
        self.parameters = {each.value: index for index, each in enumerate(function.parameters)}
        self.points: dict[Operation, Point] = {}
        self.definitions: dict[int, Operation] = {}
        self.calls: dict[Call, Binding] = {}
        self.returns: list[Return] = []
        self._places: dict[int, Place] = {}
        for number, block in enumerate(function.blocks):
            for position, each in enumerate(block.operations):
                self.points[each] = Point(number, position)
                if isinstance(each, (Move, Load, Offset, Allocate, Address)):
                    self.definitions[each.result] = each
                elif isinstance(each, Call):
                    self.calls[each] = library.bind(function, each)
                    self.definitions.update(dict.fromkeys(each.results, each))
                elif isinstance(each, Return):
                    self.returns.append(each)
        self._assigned = {
            value: each.sources[0]
            for value, each in self.definitions.items()
            if isinstance(each, Move) and len(each.sources) == 1 and value not in function.formulas
        }

    @cached_property
    def control(self) -> Dominance:
        return dominance(self.function.blocks)

    @cached_property
    def users(self) -> dict[int, list[Operation]]:
        users = defaultdict(list)
        for each in self.points:
            for value in operands_of(each):
                users[value].append(each)
        return users

    @cached_property
    def widths(self) -> dict[int, int]:
        """The bits of the values that are computed with, or stored."""
        formulas = (each for each in self.function.formulas.values() if each.bits and each.operator != "trunc")
        stores = (each for each in self.points if isinstance(each, Store) and 0 < each.size < 8)
        stored = {self.origin(each.source): 8 * each.size for each in stores}
        return stored | {self.origin(value): each.bits for each in formulas for value in each.operands}

    def end(self, block: int) -> Point:
        return Point(block, len(self.function.blocks[block].operations))

    def dominates(self, upper: int, block: int) -> bool:
        return self._subtrees[block].start in self._subtrees[upper]

    @cached_property
    def _subtrees(self) -> list[range]:
        """By block: the numbers that its part of the dominator tree has in preorder."""
        dominator = self.control.dominator
        sizes, found, free = [1] * len(dominator), [range(len(dominator))], [1]
        for block in range(len(dominator) - 1, 0, -1):
            sizes[dominator[block]] += sizes[block]
        for block in range(1, len(dominator)):
            first = free[dominator[block]]
            free[dominator[block]] += sizes[block]
            found.append(range(first, first + sizes[block]))
            free.append(first + 1)
        return found

    def is_loop_header(self, block: int) -> bool:
        return any(before >= block for before in self.control.predecessors[block])

    def origin(self, value: int) -> int:
        """The value, before it was assigned to variables."""
        while value in self._assigned:
            value = self._assigned[value]
        return value

    def constant(self, value: int) -> str | int | None:
        """The literal that a value is, also by way of variables."""
        return self.function.constants.get(self.origin(value))

    def parents(self, value: int) -> list[int]:
        """The pointers into the same object that this one is made from."""
        definition = self.definitions.get(value)
        if isinstance(definition, Offset):
            return [definition.base]
        if isinstance(definition, Move):
            return [each for each in definition.sources if each and each not in self.function.constants]
        if isinstance(definition, Call) and (model := self.calls[definition].model):
            inner = [source for source, to in model.pointer_flows if to.root == "return"]
            given = (argument(definition, each) for each in [*inner, model.returns] if each and not each.stars)
            return [each for each in given if each and each not in self.function.constants]
        return []

    def place(self, value: int) -> Place:
        if value not in self._places:
            self._places[value] = self._find_place(value)
        return self._places[value]

    def _find_place(self, start: int) -> Place:
        value, offset, field = self.origin(start), 0, None
        while isinstance(step := self.definitions.get(value), Offset) and step.how != INDEX:
            value, offset = self.origin(step.base), offset + step.amount
            field = step.field if field is None else field
        seen, roots, fields = [value], [], set()
        for each in seen:
            if len(seen) > _MOST_DERIVED:
                return Place(value, offset, field or "")
            if isinstance(step := self.definitions.get(each), Offset) and step.field is not None:
                fields.add(step.field)
            parents = self.parents(each)
            roots += [] if parents else [each]
            seen += [parent for parent in dict.fromkeys(parents) if parent not in seen]
        if len(roots) != 1 or roots == [value]:
            return Place(value, offset, field or "")
        is_straight = all(len(self.parents(each)) < 2 for each in seen)
        return Place(
            roots[0], None, field or (fields.pop() if field is None and is_straight and len(fields) == 1 else "")
        )


def argument(call: Call, operand: Operand | int | None) -> int:
    """The value at a position of the C source, or 0."""
    if operand is None or (isinstance(operand, Operand) and operand.root != "arg"):
        return 0
    position = operand if isinstance(operand, int) else operand.position
    positions = call.positions or range(len(call.arguments))
    return call.arguments[positions.index(position)] if position in positions else 0


def argument_bits(call: Call) -> dict[int, int]:
    """The width of each argument that is a number, and 0 for each pointer."""
    sizes = call.signature.replace("p", "n").split("n")[1:]
    return {value: 8 * int(size or 0) for value, size in zip(call.arguments, sizes, strict=False)}


class Bodies:
    def __init__(self, program: Program, library: Library) -> None:
        self.library = library
        self.of = {function: Body(function, library) for function in program.functions + program.initializers}
        self.callers: dict[Function, list[tuple[Body, Call]]] = defaultdict(list)
        self.mentions: dict[Symbol, list[tuple[Body, int]]] = defaultdict(list)
        for body in self.of.values():
            for call, binding in body.calls.items():
                for target in binding.targets:
                    self.callers[target].append((body, call))
            for value, each in body.definitions.items():
                if isinstance(each, Address):
                    self.mentions[each.symbol].append((body, value))
        self._dead_ends: dict[Body, frozenset[int]] = {}
        self._pointed_to = {function for symbol in self.mentions for function in symbol.definitions}

    def callee(self, body: Body, call: Call) -> Body | None:
        """The one body that says all that a call does."""
        binding = body.calls[call]
        return self.of[binding.targets[0]] if len(binding.targets) == 1 and not binding.model else None

    def dead_ends(self, body: Body, depth: int = 0) -> frozenset[int]:
        """The blocks whose end is never reached. Most functions that end the program are not declared to."""
        if body not in self._dead_ends and depth < _DEEPEST_EXIT:
            self._dead_ends[body] = frozenset()
            callees = ((call, self.callee(body, call)) for call in body.calls if not call.raises)
            dead = {
                body.points[call].block for call, callee in callees if callee and self._never_returns(callee, depth)
            }
            for block, befores in enumerate(body.control.predecessors) if dead else ():
                dead.update([block] if block and dead.issuperset(befores) else ())
            self._dead_ends[body] = frozenset(dead)
        return self._dead_ends.get(body, frozenset())

    def _never_returns(self, body: Body, depth: int) -> bool:
        blocks = {body.points[each].block for each in body.returns}
        return not blocks or (len(body.function.blocks) <= _SMALL_EXIT and blocks <= self.dead_ends(body, depth + 1))

    def may_stop(self, body: Body) -> bool:
        """Whether it ends the program on some paths, so that its mere return is a verdict."""
        leaving = sum(not block.successors for block in body.function.blocks)
        return leaving > len(body.returns) or bool(self.dead_ends(body))

    def has_unseen_callers(self, body: Body) -> bool:
        function = body.function
        return function in self._pointed_to or not self.callers[function] or self.library.takes_input(function)

    @cached_property
    def by_field(self) -> dict[str, list[tuple[Body, Load | Store]]]:
        """The loads and stores of each field of a struct, and of each global variable."""
        accesses = defaultdict(list)
        for body in self.of.values():
            for each in body.points:
                if isinstance(each, Load | Store) and (name := variable_at(body, each.pointer)):
                    accesses[name].append((body, each))
        return accesses

    @cached_property
    def last_arrays(self) -> dict[str, list[tuple[Body, Offset]]]:
        """The steps to each array that ends a struct."""
        steps = defaultdict(list)
        for body in self.of.values():
            for each in body.definitions.values():
                if isinstance(each, Offset) and each.is_last and each.field:
                    steps[each.field].append((body, each))
        return steps


def variable_at(body: Body, pointer: int) -> str:
    """The field or global variable that a pointer is the address of."""
    definition = body.definitions.get(pointer)
    if isinstance(definition, Address):
        return definition.symbol.name
    return definition.field or "" if isinstance(definition, Offset) else ""
