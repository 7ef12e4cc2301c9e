"""The operands by which rule files name a function's arguments and results, such as `*arg1` or `return`."""

import re
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import PlainValidator

from dyetrace.stages.extract.ir import THIS

_OPERAND = re.compile(r"(\*{0,3})(?:arg(\d+)(\.\.\.)?|(return|state(?::[\w-]+)?|data|reply|this))")


class Operand(NamedTuple):
    root: str  # arg, return, state, state:NAME, data or reply
    position: int  # of an argument, from 0
    rest: bool  # and every argument after it
    stars: int  # pointers to follow

    def takes(self, position: int) -> bool:
        return position == self.position or (self.rest and position > self.position)


EVERY_ARGUMENT = Operand("arg", 0, True, 1)
RESULT = Operand("return", 0, False, 0)


def _operand(text: Any) -> Operand:
    match = _OPERAND.fullmatch("".join(text.split()).lower()) if isinstance(text, str) else None
    if not match:
        raise ValueError(f'expected an operand such as "*arg0", "*arg1..." or "return", not {text!r}')
    stars, position, rest, root = match.groups()
    if root == "this":
        return Operand("arg", THIS, False, len(stars))
    return Operand(root or "arg", int(position or 0), bool(rest), len(stars))


def _target(text: Any) -> Operand:
    operand = _operand(text)
    if not operand.stars and operand.root not in ("return", "data"):
        raise ValueError(f'a function cannot change {text!r}, only what it points to; write "*{text.strip()}"')
    return operand


def _pointee(text: Any) -> Operand:
    """C passes text by pointer, so `arg0` is meant as `*arg0` wherever data is read."""
    operand = _operand(text)
    return operand._replace(stars=max(operand.stars, 1))


def _one_argument(read: Callable[[Any], Operand]) -> PlainValidator:
    def parse(text: Any) -> Operand:
        operand = read(text)
        if operand.root != "arg" or operand.rest or operand.stars > 1:
            raise ValueError(f'expected one argument, such as "arg0" or "*arg0", not {text!r}')
        return operand

    return PlainValidator(parse)


def _arrow(left: Any) -> Any:
    def parse(text: Any) -> tuple[Operand, Operand]:
        if not isinstance(text, str) or text.count("->") != 1:
            raise ValueError(f'expected two operands with an arrow, such as "*arg1 -> *arg0", not {text!r}')
        source, target = text.split("->")
        return left(source), _target(target)

    return PlainValidator(parse)


Value = Annotated[Operand, PlainValidator(_operand)]
Data = Annotated[Operand, PlainValidator(_pointee)]
Argument = Annotated[Operand, _one_argument(_operand)]
ArgumentData = Annotated[Operand, _one_argument(_pointee)]
Target = Annotated[Operand, PlainValidator(_target)]
DataFlow = Annotated[tuple[Operand, Operand], _arrow(_pointee)]
PointerFlow = Annotated[tuple[Operand, Operand], _arrow(_operand)]
