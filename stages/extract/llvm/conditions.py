"""What the checks of a program depend on: its comparisons, its branches, and how it computes numbers."""

import re

from dyetrace.stages.extract.ir import Branch, Call, Formula, Symbol

from .operands import Operands, integer
from .syntax import NAME, Words, split

_TESTED = re.compile(rf"i\d+ (%{NAME}), label %({NAME})")
_CASE = re.compile(rf"i\d+ (-?\d+), label %({NAME})")
_SAME_VALUE = {"bitcast", "ptrtoint", "inttoptr", "addrspacecast", "freeze"}
_EXACT = {"add", "sub", "mul", "shl"}  # these have a form that cannot wrap around


def read_condition(operands: Operands, result: str, opcode: str, rest: str, location: str | None) -> None:
    """An icmp, br or switch."""
    if opcode == "icmp":
        (*_, predicate, type_word, left), right = _compared(rest)
        values = [operands.value([left]), operands.value(right)]
        formula = Formula(predicate, 8 * operands.types[type_word].size, values)
        operands.function.formulas[operands.local(result)] = formula
    elif tested := _TESTED.match(rest):
        cases: dict[str, list[int]] = {tested[2]: []}
        for number, label in _CASE.findall(rest) if opcode == "switch" else [("0", rest.rpartition("%")[2])]:
            cases.setdefault(label, []).append(int(number))
        at = (operands.module.position(location) if location else None) or operands.at
        operands.out.append(Branch(operands.local(tested[1]), list(cases.values())[1:], at))


def _compared(rest: str) -> tuple[Words, Words]:
    """Addresses are left out, as taking one would count as a use of it."""
    left, right = split(rest.removeprefix("samesign "))
    return [*left[:2], "poison" if "@" in left[-1] else left[-1]], ["poison"] if "@" in right[-1] else right


def note_formula(
    operands: Operands, value: int, opcode: str, parts: list[Words], sources: list[int], nsw: bool
) -> None:
    if opcode not in _SAME_VALUE:
        type_word = parts[0][-1 if opcode == "trunc" else 0]
        bits = 1 if type_word == "i1" else 8 * operands.types[type_word].size
        operator = f"{opcode} nsw" if nsw and opcode in _EXACT else opcode
        operands.function.formulas[value] = Formula(operator, bits, list(sources))


def note_call(operands: Operands, name: str, value: int) -> None:
    """For the rules that watch a number which no real call takes. The name has a model."""
    symbol = operands.module.program.exported.setdefault(name, Symbol(name, exported=True))
    operands.out.append(Call([], symbol, [value], "", False, operands.at, is_inlined=True))


def note_library_call(operands: Operands, name: str, arguments: list[Words]) -> None:
    """Clang turns memcpy, memmove and memset into intrinsics, but rules know them by those names."""
    values, signature = [operands.value(words) for words in arguments], operands.module.signature(arguments)
    symbol = operands.module.program.exported.setdefault(name, Symbol(name, exported=True))
    numbers = [integer(words[-1]) for words in arguments]
    operands.out.append(Call([], symbol, values, signature, False, operands.at, numbers=numbers, is_inlined=True))
