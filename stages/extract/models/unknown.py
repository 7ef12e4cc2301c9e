"""What a function that has neither a body nor a model is taken to do.

- Its result depends on every argument. A method of C++ may also keep what it is given in its object.
- A function that it is passed may be called later, with what was passed along with it.
- If it is given a pointer, which may be a handle, it may keep the structs that it is given. It may hand back any that
  a library keeps: as its result, to a callback, or in a local variable whose address it is given.
"""

from collections.abc import Iterator

from dyetrace.stages.extract.ir import (
    EXTENT,
    KEPT_BY_LIBRARIES,
    THIS,
    Address,
    Allocate,
    Call,
    Function,
    Move,
    Operation,
    Store,
)

from .operands import EVERY_ARGUMENT, RESULT, Operand
from .rules import Model

_OBJECT = Operand("arg", THIS, False, 1)
_CALLBACK_ARGUMENTS = 6
_LARGEST_POINTER = 8


def data_model(call: Call) -> Model:
    of_method = [(_OBJECT, RESULT), (EVERY_ARGUMENT, _OBJECT)] if THIS in call.positions else []
    return Model(flows=[(EVERY_ARGUMENT, RESULT), *of_method])


def small_variables(function: Function) -> set[int]:
    """The addresses of the local variables that hold one pointer at most."""
    variables = (each for each in function.blocks[0].operations if isinstance(each, Allocate) and not each.heap)
    return {each.result for each in variables if each.size <= _LARGEST_POINTER}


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
    for callback in sorted(function.function_addresses.intersection(given)):
        yield Move(context := function.new_value(), [kept, *(each for each in given if each != callback)], True)
        yield Call([], callback, [context] * _CALLBACK_ARGUMENTS, "", False, call.at, concurrent=True)
