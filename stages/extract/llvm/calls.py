"""A call's arguments, and which parameter of the source each stands for."""

import re
from collections.abc import Callable

from dyetrace.stages.extract.ir import HIDDEN_RESULT, THIS, Call, decayed, written

from .operands import Operands, integer
from .syntax import Words

_NUMBER = re.compile(r"(unsigned )?(short|int|long|long long)|bool|float|(long )?double|void const\*|std::_Ios_\w+")
_HOLDER = re.compile(r"std::(vector|deque|\w*list|\w*map|\w*set|\w+_ptr|span|queue|stack)<")
_VIEWS = ("std::string_view", "std::reverse_iterator")


def add_arguments(
    operands: Operands, call: Call, listed: list[Words], takes_this: bool, is_second_half: Callable[[int], bool]
) -> None:
    position = -1
    for operand in listed:
        values = operands.values(operand)
        if any(word.startswith("sret(") for word in operand):
            own, call.returns_struct = HIDDEN_RESULT, True
        elif takes_this:
            own, takes_this = THIS, False
        else:
            own = position = position + (not any(map(is_second_half, values)))
        call.arguments += values
        call.positions += [own] * len(values)
        call.numbers += [integer(operand[-1])] * len(values)
        call.in_memory += values if any(word.startswith("byval(") for word in operand) else []


def note_types(call: Call, parameters: tuple[str, ...]) -> None:
    """One model serves all overloads of a standard function, so it must know where each has text."""
    for value, position in zip(call.arguments, call.positions, strict=True):
        type_ = parameters[position] if 0 <= position < len(parameters) else ""
        if _NUMBER.fullmatch(decayed(type_)):
            call.no_text.append(position)
        elif type_.endswith(("* const&", "*&", "*&&")) or (type_.endswith("&") and written(decayed(type_)) in _VIEWS):
            call.in_memory.append(value)


def note_parameters(call: Call, parameters: tuple[str, ...], is_read_only: Callable[[int], bool]) -> None:
    """Only in C++ does the callee's name give the types of its `parameters`."""
    for value, position in zip(call.arguments, call.positions, strict=True):
        type_ = parameters[position] if 0 <= position < len(parameters) else ""
        if type_.endswith(("const&", "const*")) or is_read_only(value):
            call.read_only.append(position)
        if _HOLDER.match(type_):
            call.containers.append(position)
