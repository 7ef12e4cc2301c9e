"""Leaves each object with the vtable of its own class only.

The constructors and destructors of its base classes store theirs too, and a points-to analysis, which knows no order,
would call every overridden method. Only a call that they make with `this` can see those stores. Where there is none,
a destructor's store is dropped, and a constructor's moves to the callers that make a whole object.
"""

from collections import defaultdict
from copy import copy

from dyetrace.stages.extract.ir import (
    BYTES,
    THIS,
    Address,
    Call,
    Function,
    Offset,
    Operation,
    Program,
    Store,
    Symbol,
    substitute,
)


def keep_final_vtables(program: Program) -> None:
    setters = {each: _Setter(each) for each in program.functions if _makes_or_ends(each.name) and _this(each)}
    hidden = {function: setter for function, setter in setters.items() if setter.stores and not setter.is_seen}
    called = set()
    for function in program.functions if hidden else ():
        own = setters.get(function)
        for block in function.blocks:
            for index, call in reversed(list(enumerate(block.operations))):
                if isinstance(call, Call) and isinstance(call.callee, Symbol):
                    called.update(callees := [each for each in call.callee.definitions if each in hidden])
                    is_of_base = own and own.stores and own.bases.intersection(call.arguments[:1])
                    if callees and not is_of_base and "~" not in callees[0].name:
                        block.operations[index:index] = hidden[callees[0]].replayed(function, call.arguments[0])
    for function, setter in hidden.items():
        for block in function.blocks if function in called or "~" in function.name else ():
            block.operations = [each for each in block.operations if each not in setter.stores]


def _this(function: Function) -> int:
    return next((each.value for each in function.parameters if each.position == THIS), 0)


def _makes_or_ends(name: str) -> bool:
    *_, class_name, member = "", "", *name.split("::")
    return member.removeprefix("~") == class_name


class _Setter:
    """The stores of vtables in a constructor or destructor."""

    def __init__(self, function: Function) -> None:
        self._this, operations = _this(function), function.operations()
        self.bases, tables = {self._this}, set()  # the values that point to base classes, and into vtables
        self._operations: list[Address | Offset | Store] = []
        for each in operations:
            if (isinstance(each, Address) and each.symbol.name.startswith("_ZTV")) or (
                isinstance(each, Offset) and each.base in tables
            ):
                tables.add(each.result)
            elif isinstance(each, Offset) and each.base in self.bases and each.how == BYTES:
                self.bases.add(each.result)
            elif not (isinstance(each, Store) and each.source in tables and each.pointer in self.bases):
                continue
            self._operations.append(each)
        self.stores = [each for each in self._operations if isinstance(each, Store)]
        self.is_seen = any(
            isinstance(each, Call)
            and not self.bases.isdisjoint(each.arguments)
            and not (isinstance(each.callee, Symbol) and _makes_or_ends(each.callee.written))
            for each in operations
        )

    def replayed(self, caller: Function, this: int) -> list[Operation]:
        value: dict[int, int] = defaultdict(caller.new_value, {0: 0, self._this: this})
        operations = list(map(copy, self._operations))
        for each in operations:
            substitute(each, value.__getitem__)
            if not isinstance(each, Store):
                each.result = value[each.result]
        return [*operations]
