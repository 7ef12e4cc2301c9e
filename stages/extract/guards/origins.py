"""Where a number comes from: the operations that hand it to its function."""

from collections.abc import Iterator
from typing import NamedTuple

from dyetrace.stages.extract.ir import Call, Load, Move, Offset, Return, Store

from .suspects import leaves
from .symbolic import Bodies, Body, Frames, variable_at

_MOST_VALUES = 64  # that one number is computed from


class Handover(NamedTuple):
    body: Body
    operation: Call | Store | Return
    value: int


def stores_to(bodies: Bodies, variable: str) -> list[Handover]:
    """Of a field or a global variable."""
    return [Handover(body, each, each.source) for body, each in bodies.by_field[variable] if isinstance(each, Store)]


def arguments_for(bodies: Bodies, body: Body, parameter: int) -> list[Handover]:
    index, callers = body.parameters[parameter], bodies.callers[body.function]
    return [Handover(caller, call, each) for caller, call in callers for each in call.arguments[index : index + 1]]


def returns_of(callee: Body, result: int) -> list[Handover]:
    """A small struct is several results."""
    return [Handover(callee, each, value) for each in callee.returns for value in each.values[result : result + 1]]


def computed_from(frames: Frames, body: Body, start: int) -> dict[int, list[int]]:
    """The values of one function that go into a number, each with its operands. The number itself is the first."""
    todo, found, frame = [start], {}, frames.root(body)
    for value in todo:
        definition, formula = body.definitions.get(value), body.function.formulas.get(value)
        inner = formula.operands if formula else definition.sources if isinstance(definition, Move) else []
        if formula and formula.operator == "select":
            inner = inner[1:]
        elif isinstance(definition, Load) and not isinstance(body.definitions.get(definition.pointer), Offset):
            # A helper may have put it there, as one that multiplies with a check does.
            given = (each for each in leaves(frame.term(value)) if each.operator == "parameter")
            inner = [each.operands[1] for each in given if each.operands[0] is frame]
        found[value] = inner
        todo += [each for each in dict.fromkeys(inner) if each not in todo and len(todo) < _MOST_VALUES]
    return found


def origins(frames: Frames, body: Body, start: int, followed: set[object]) -> Iterator[Handover]:
    """It leaves out what was `followed` before, and adds to that."""
    bodies = frames.bodies
    for value, operands in computed_from(frames, body, start).items():
        definition = body.definitions.get(value)
        key = variable_at(body, definition.pointer) if isinstance(definition, Load) else (body, value)
        if operands or not key or key in followed:
            continue
        followed.add(key)
        if isinstance(key, str):
            yield from stores_to(bodies, key)
        elif isinstance(definition, Call) and (callee := bodies.callee(body, definition)):
            yield from returns_of(callee, definition.results.index(value))
        elif value in body.parameters:
            yield from arguments_for(bodies, body, value)
