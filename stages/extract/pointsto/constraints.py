"""Each function's pointer operations as rows of integers, over its own values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import (
    INDEX,
    THIS,
    UNBOUNDED,
    Address,
    Allocate,
    Call,
    Function,
    Load,
    Move,
    Offset,
    Program,
    Records,
    Return,
    Store,
    Symbol,
    in_loops,
    record,
    records,
    starts,
)

from .andersen import ACCESS, COPY, HEAP, LOAD, NO_FIELD, OFFSET, SAME_FIELD, STACK, STORE, STORE_NEW, USE, WORDS
from .stores import Stores

ADDRESS = record("value symbol")
ALLOCATION = record("value kind size in_loop")
# `first` is where its arguments start among the operands, and `receiver` where `this` is. Its results follow.
CALL_SHAPE = record("pointer first arguments results in_loop receiver")
# Likewise for its parameters, and the values that stand for what it returns.
FUNCTION_SHAPE = record("values first parameters results is_variadic")

UNKNOWN_VALUE = -1  # in `stored`: no variable's set shows what the place holds afterwards
FEW_TARGETS = 4  # an indirect call that has had no more so far gets contexts for them, as a direct one does


@dataclass(frozen=True)
class Rows:
    """Function f has rows[ptr[f]:ptr[f + 1]]."""

    ptr: I64
    rows: Records


class Constraints:
    """Value 0, a constant, points nowhere."""

    def __init__(self, program: Program) -> None:
        self.functions = program.functions + program.initializers
        self.first_initializer = len(program.functions)
        self._exported = list(program.exported.values())
        self.symbols: dict[Symbol, int] = {}
        self.call_list: list[Call] = []
        self.allocation_names: list[str] = []
        self.field_names = ["", ""]  # NO_FIELD and WORDS
        self.families = [
            NO_FIELD,
            WORDS,
        ]  # by field: the first that has its name and offset
        self._program_names = program.field_names
        self._fields: dict[str | None, int] = {None: SAME_FIELD, "": NO_FIELD}
        self._by_name: dict[tuple[str, str], int] = {}
        self._operands: list[int] = []
        self._stored: list[int] = []
        self._rows: tuple[list[tuple[int, ...]], ...] = ([], [], [], [], [])
        shapes, ends = [], [[0] * len(self._rows)]
        for function in self.functions:
            shapes.append(self._add_function(function))
            ends.append(list(map(len, self._rows)))
        self.shapes, self.operands = records(shapes, FUNCTION_SHAPE), np.array(self._operands, np.int64)
        self.stored = np.array(self._stored, np.int64)  # by access: the pointer that it stores, or 0
        tables = zip(np.array(ends).T, self._rows, (USE, ACCESS, ADDRESS, ALLOCATION, CALL_SHAPE), strict=True)
        built = [Rows(ptr, records(rows, dtype)) for ptr, rows, dtype in tables]
        self.uses, self.accesses, self.addresses, self.allocations, self.calls = built
        number = {function: index for index, function in enumerate(self.functions)}
        known = [
            [] if isinstance(call.callee, int) and call.callee and call.targets[FEW_TARGETS:] else call.targets
            for call in self.call_list
        ]
        self.target_ptr = starts(list(map(len, known)))
        self.targets = np.array([number[each] for targets in known for each in targets], np.int64)
        self.definition_ptr = starts([len(symbol.definitions) for symbol in self.symbols])
        self.definitions = np.array([number[each] for symbol in self.symbols for each in symbol.definitions], np.int64)

    def structs(self) -> I64:
        """By field: a number for its struct."""
        names = [field.rpartition("+")[0] for field in self._fields if field]
        return np.unique(["", "", *names], return_inverse=True)[1]

    def fits(self, calls: I64, symbols: I64) -> np.ndarray:
        """Whether the arguments of each call suit the parameters of the function beside it."""
        of_call, of_symbol, table = self._signatures
        return table[of_call[calls], of_symbol[symbols]]

    def may_be_looked_up(self, calls: I64) -> np.ndarray:
        """By function: whether it is exported, and its parameters suit one of these calls."""
        given = {self.call_list[call].signature for call in calls.tolist()}
        found = {each for symbol in self._exported if symbol.signature in given for each in symbol.definitions}
        return np.array([each in found for each in self.functions], bool)

    @cached_property
    def _signatures(self) -> tuple[I64, I64, np.ndarray]:
        given, of_call = np.unique(
            [each.signature if isinstance(each.callee, int) else "" for each in self.call_list], return_inverse=True
        )
        taken, of_symbol = np.unique([each.signature or "" for each in self.symbols], return_inverse=True)
        table = [
            one.startswith(other[:-1]) if other.endswith("*") else one == other
            for one in given.tolist()
            for other in taken.tolist()
        ]
        return of_call, of_symbol, np.array(table, bool).reshape(len(given), len(taken))

    def _add_function(self, function: Function) -> tuple[int, ...]:
        uses, accesses, addresses, allocations, calls = self._rows
        first_allocation = len(allocations)
        returned, stores = 0, Stores(function)
        stored_at_once = stores.of_allocation
        for block, in_loop in zip(function.blocks, in_loops(function.blocks), strict=True):
            for each in block.operations:
                if isinstance(each, Offset):
                    amount = max(-UNBOUNDED, min(each.amount, UNBOUNDED))
                    step = each.how, amount, self._field(each.field), each.how == INDEX and _may_go_back(function, each)
                    uses.append((each.base, OFFSET, each.result, min(each.size, UNBOUNDED), 0, *step))
                elif isinstance(each, Load):
                    accesses.append((each.pointer, size := min(each.size, UNBOUNDED), each.points, 0, 0))
                    self._stored.append(0)
                    if each.points:
                        uses.append(_use(each.pointer, LOAD, each.result, size))
                elif isinstance(each, Move):
                    if each.points:
                        uses += [
                            _use(source, COPY, each.result)
                            for source in each.sources
                            if source and source not in stored_at_once
                        ]
                elif isinstance(each, Store):
                    size = min(each.size, UNBOUNDED)
                    accesses.append((each.pointer, size, each.points, min(each.overwrites, UNBOUNDED), each.puts_back))
                    is_plain = not each.puts_back and each not in stores.allocating
                    self._stored.append(each.source * each.points if is_plain else UNKNOWN_VALUE)
                    if each.points and each.source and not each.puts_back:
                        uses += [_use(each.pointer, STORE, new, size) for new in stores.new_values(each)]
                elif isinstance(each, Call):
                    pointer = each.callee if isinstance(each.callee, int) else 0
                    first = len(self._operands)
                    receiver = first + each.positions.index(THIS) if THIS in each.positions else -1
                    calls.append((pointer, first, len(each.arguments), len(each.results), in_loop, receiver))
                    self._operands += each.arguments + each.results
                    self.call_list.append(each)
                elif isinstance(each, Address):
                    addresses.append((each.result, self.symbols.setdefault(each.symbol, len(self.symbols))))
                elif isinstance(each, Allocate):
                    if store := stored_at_once.get(each.result):
                        number = len(allocations) - first_allocation
                        uses.append(_use(store.pointer, STORE_NEW, 0, min(store.size, UNBOUNDED), site=number))
                    kind = HEAP if each.heap else STACK
                    allocations.append((each.result, kind, min(each.size, UNBOUNDED), in_loop or each.is_many))
                    self.allocation_names.append(each.name)
                elif isinstance(each, Return):
                    uses += [_use(value, COPY, function.values + at) for at, value in enumerate(each.values)]
                    returned = max(returned, len(each.values))
        first = len(self._operands)
        self._operands += [parameter.value if parameter.points else 0 for parameter in function.parameters]
        self._operands += range(function.values, function.values + returned)
        return function.values + returned, first, len(function.parameters), returned, function.variadic

    def _field(self, field: str | None) -> int:
        if field not in self._fields:
            assert field is not None
            self._fields[field], name = len(self.field_names), self._program_names.get(field, "").rpartition(".")[2]
            self.field_names.append(name)
            key = name.rstrip("0123456789"), field.rpartition("+")[2]
            self.families.append(self._by_name.setdefault(key, self._fields[field]))
        return self._fields[field]


def _use(pointer: int, kind: int, other: int, size: int = 0, site: int = 0) -> tuple[int, ...]:
    """A row of USE that is no offset."""
    return pointer, kind, other, size, site, 0, 0, NO_FIELD, False


def _may_go_back(function: Function, offset: Offset) -> bool:
    """As `p - n` does, and arithmetic on an address as an integer. Clang writes the first as `p + (0 - n)`."""
    formula = function.formulas.get(offset.index)
    while formula and formula.operator == "sext":
        formula = function.formulas.get(formula.operands[0])
    if formula and formula.operator.startswith("sub"):
        return function.constants.get(formula.operands[1]) != ord("0")  # the value of a digit is not negative
    return not offset.index
