"""The functions that each indirect call may reach.

This is one inclusion analysis of the whole program, blind to calling context, in which a field is the same place in
every struct of its type. That suits tables of methods, and needs no knowledge of the program's allocators.
"""

from collections.abc import Hashable
from functools import partial

from dyetrace.stages.extract.ir import (
    Address,
    Allocate,
    Call,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Program,
    Return,
    Store,
    Symbol,
)

from .inclusion import Inclusions, members


def resolve_calls(program: Program) -> dict[Call, list[Symbol]]:
    return _Resolver(program).resolve()


def _fits(call: Call, symbol: Symbol) -> bool:
    assert symbol.signature is not None
    fixed = symbol.signature.removesuffix("*")
    return call.signature == fixed or (fixed != symbol.signature and call.signature.startswith(fixed))


class _Resolver:
    def __init__(self, program: Program) -> None:
        self._solver = Inclusions()
        self._targets: list[Hashable] = []
        self._numbers: dict[Hashable, int] = {}
        self._callers: dict[Call, Function] = {}
        self._callees: dict[Call, list[Symbol]] = {}
        self._lenient: set[Call] = set()
        for function in program.functions + program.initializers:
            for operation in function.operations():
                if getattr(operation, "points", True):
                    self._constrain(function, operation)

    def resolve(self) -> dict[Call, list[Symbol]]:
        """A function whose parameters do not fit a call is a target only where none fits."""
        self._solver.solve()
        while unresolved := [call for call, found in self._callees.items() if not found and call not in self._lenient]:
            self._lenient.update(unresolved)
            for call in unresolved:
                for target in members(self._solver.sets[self._value(self._callers[call], call.callee)]):
                    self._may_call(call, target)
            self._solver.solve()
        return {call: sorted(found, key=self._numbers.__getitem__) for call, found in self._callees.items()}

    def _value(self, function: Function, value: Hashable) -> int:
        return self._solver.variable((function, value))

    def _points_to(self, function: Function, value: int, target: Hashable) -> None:
        if target not in self._numbers:
            self._numbers[target] = len(self._targets)
            self._targets.append(target)
        self._solver.add(self._value(function, value), 1 << self._numbers[target])

    def _constrain(self, function: Function, operation: Operation) -> None:
        solver, value = self._solver, partial(self._value, function)
        match operation:
            case Offset(result, base, field=field):
                if field:
                    self._points_to(function, result, field)
                else:
                    solver.include(value(base), value(result))
            case Load(result, pointer):
                solver.load(value(pointer), value(result), solver.variable)
            case Store(source, pointer):
                solver.store(value(pointer), value(source), solver.variable)
            case Move(result, sources):
                for source in sources:
                    solver.include(value(source), value(result))
            case Allocate(result):
                self._points_to(function, result, operation)
            case Address(result, symbol):
                self._points_to(function, result, symbol)
            case Return(values):
                for index, returned in enumerate(values):
                    solver.include(value(returned), value(("result", index)))
            case Call():
                self._add_call(function, operation)

    def _add_call(self, function: Function, call: Call) -> None:
        self._callers[call] = function
        for callee in call.targets:
            self._link(call, callee)
        if isinstance(call.callee, int):
            self._callees[call] = []
            self._solver.watch(self._value(function, call.callee), partial(self._may_call, call))

    def _may_call(self, call: Call, target: int) -> None:
        symbol = self._targets[target]
        is_function = isinstance(symbol, Symbol) and symbol.signature is not None
        if isinstance(symbol, Symbol) and is_function and (call in self._lenient or _fits(call, symbol)):
            self._callees[call].append(symbol)
            for callee in symbol.definitions:
                self._link(call, callee)

    def _link(self, call: Call, callee: Function) -> None:
        caller = self._callers[call]
        for parameter, arguments in zip(callee.parameters, callee.bind(call.arguments), strict=True):
            for argument in arguments if parameter.points else ():
                self._solver.include(self._value(caller, argument), self._value(callee, parameter.value))
        for index, result in enumerate(call.results):
            self._solver.include(self._value(callee, ("result", index)), self._value(caller, result))
