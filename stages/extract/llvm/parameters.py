"""Which parameter of the source each operand of the IR stands for."""

import re

from dyetrace.stages.extract.ir import HIDDEN_RESULT, THIS, Allocate, Parameter

from .copies import copy_struct
from .module import Body
from .operands import Operands
from .syntax import Words, unescape


def read_parameters(operands: Operands, body: Body) -> None:
    function, position, awaits_this = operands.function, -1, operands.module.cxx.takes_this(body.word)
    for words in body.parameters:
        if any(word.startswith("sret(") for word in words):
            own = HIDDEN_RESULT
        elif awaits_this:
            own, awaits_this = THIS, False
        else:
            own = position = position + (not words[-1].endswith(".coerce1"))
        if words[0] == "...":
            function.variadic = True
            function.parameters.append(Parameter(function.new_value(), "...", True, own))
            continue
        name = re.sub(r"\.coerce\d*$", "", unescape(words[-1][1:])) if not words[-1][1].isdigit() else ""
        shown = {HIDDEN_RESULT: "the result", THIS: "this"}.get(own) or name or f"argument {own + 1}"
        for value, (_, scalar) in zip(operands.values(words), operands.types[words[0]].registers(), strict=True):
            function.parameters.append(Parameter(_by_reference(operands, value, words), shown, scalar.points, own))


def _by_reference(operands: Operands, value: int, words: Words) -> int:
    """The value that the caller passes. A struct passed by value is copied, so the caller's cannot change."""
    attribute = next((word for word in words if word.startswith(("sret(", "byval("))), None)
    if attribute is None:
        return value
    struct = operands.pointee[value] = operands.types[attribute[attribute.index("(") + 1 : -1]]
    if attribute.startswith("sret"):
        return value
    passed = operands.function.new_value()
    operands.out.append(Allocate(value, struct.size, unescape(words[-1][1:]), heap=False))
    copy_struct(operands, value, passed, struct.leaves(), shown=False)
    return passed
