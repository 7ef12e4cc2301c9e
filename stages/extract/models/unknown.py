"""What a function that has neither a body nor a model is taken to do.

- Its result depends on every argument, and it may fill what one argument points to from the others.
- A method of C++ may also keep what it is given in its object, and return a pointer into that.
- A function that it is passed may be called later, with what was passed along with it. So may one that is passed to a
  function whose model does not call it.
- If it is given a pointer, which may be a handle, it may keep the structs that it is given. It may hand back any that
  a library keeps: as its result, to a callback, or in a local variable whose address it is given.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dyetrace.stages.extract.ir import (
    EXTENT,
    HIDDEN_RESULT,
    KEPT_BY_LIBRARIES,
    THIS,
    Address,
    Allocate,
    Call,
    Function,
    Move,
    Offset,
    Operation,
    Store,
    Symbol,
)

from .formats import conversions
from .operands import EVERY_ARGUMENT, RESULT, Operand
from .rules import Model

_OBJECT = Operand("arg", THIS, False, 1)
_CALLBACK_ARGUMENTS = 6
LARGEST_POINTER = 8


class Uses(NamedTuple):
    """What a function's own code shows of its values."""

    variables: set[int]  # the addresses of the local variables that hold one pointer at most
    structs: set[int]  # it uses their fields
    handles: set[int]  # an unknown function has returned them


def uses_in(function: Function, is_unknown: Callable[[Symbol], bool]) -> Uses:
    uses = Uses(set(), set(), set())
    for each in function.operations():
        if isinstance(each, Allocate) and not each.heap and each.size <= LARGEST_POINTER:
            uses.variables.add(each.result)
        elif isinstance(each, Offset) and each.field:
            uses.structs.add(each.base)
        elif isinstance(each, Call) and isinstance(each.callee, Symbol) and is_unknown(each.callee):
            uses.handles.update(each.results)
        elif isinstance(each, Move) and not uses.handles.isdisjoint(each.sources):
            uses.handles.add(each.result)
    return uses


def data_model(function: Function, call: Call, name: str, uses: Uses) -> Model:
    positions = call.positions or range(len(call.arguments))
    given = {at: value for at, value in zip(positions, call.arguments, strict=True) if at != HIDDEN_RESULT}
    flows = [(EVERY_ARGUMENT, RESULT)] + [
        (_pointee(source), _pointee(target))
        for target in filled_positions(function, call, name)
        for source, value in given.items()
        if value and value != given[target] and value not in function.constants
        if not (value in uses.structs and given[target] in uses.handles)  # that struct is kept, and not copied
    ]
    if THIS not in given:
        return Model(flows=flows)
    model = Model(flows=[*flows, (_OBJECT, RESULT), (EVERY_ARGUMENT, _OBJECT)])
    if call.returns_pointer:
        model.allocates, model.points_into = [RESULT], [(_OBJECT._replace(stars=0), RESULT)]
    return model


def filled_positions(function: Function, call: Call, name: str) -> list[int]:
    """Those of the pointers that it may write through. What follows a format is only printed, unless it is scanned."""
    found, positions = [], call.positions or range(len(call.arguments))
    for at, value, kind in zip(positions, call.arguments, re.findall(r"p|n\d+", call.signature), strict=False):
        text = function.constants.get(value)
        if isinstance(text, str) and 0 < len(conversions(text)) == max(positions) - at and "scan" not in name.lower():
            break
        is_fixed = text is not None or value in function.function_addresses or value in call.in_memory
        if kind == "p" and value and at >= 0 and not is_fixed and at not in call.read_only:
            found.append(at)
    return found


def _pointee(position: int) -> Operand:
    return Operand("arg", position, False, 1)


def pointer_effects(function: Function, call: Call, variables: set[int]) -> Iterator[Operation]:
    if "p" not in call.signature:
        return
    yield Address(kept := function.new_value(), KEPT_BY_LIBRARIES, call.at)
    given = [each for each in call.arguments if each and each not in function.constants]
    for value in given:
        yield Store(value, kept, EXTENT, True)
        if value in variables:
            yield Store(kept, value, EXTENT, True)
    if call.returns_pointer:
        yield from (Move(result, [kept], True) for result in call.results)
    yield from _call_back(function, call, function.function_addresses.intersection(given), [kept, *given])


def other_callbacks(function: Function, call: Call, expanded: list[Operation]) -> Iterator[Operation]:
    """The calls of the functions that a modelled one is given, and that its `expanded` model leaves alone."""
    if callbacks := function.function_addresses.intersection(call.arguments):
        calls = [each for each in expanded if isinstance(each, Call)]
        given = [each for each in call.arguments if each and each not in function.constants]
        if not any(each.targets for each in calls):
            yield from _call_back(function, call, callbacks - {each.callee for each in calls}, given)


def _call_back(function: Function, call: Call, callbacks: set[int], given: list[int]) -> Iterator[Operation]:
    others = [each for each in given if each not in function.function_addresses]
    for callback in sorted(callbacks) if others else ():
        yield Move(context := function.new_value(), others.copy(), True)
        yield Call([], callback, [context] * _CALLBACK_ARGUMENTS, "", False, call.at, concurrent=True)
