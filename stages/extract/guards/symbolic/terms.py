"""Terms: the values of a program as expressions, in which equal expressions are one object (global value numbering).

A term stands for a mathematical integer, that of its bits read with a sign. Arithmetic is exact, and the terms `signed`
and `unsigned` say where it wraps around. Each term has the interval that its form alone allows.
"""

import operator
from collections.abc import Callable, Hashable
from typing import Any

WIDEST = 64
LONGEST_TEXT = (1 << 31) - 2
RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
SWAPPED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
ARITHMETIC = {
    "sum", "product", "power", "signed", "unsigned", "quotient", "remainder", "floor", "ratio", "and", "or", "xor",
}  # fmt: skip

_LARGEST_TERM = 48
_FARTHEST = 1 << 40  # bytes by which a pointer is taken to move without wrapping around
_WHOLE_BYTES = (0xFF, 0xFF00, 0xFF0000, 0xFFFF, 0xFFFFFF)
_PREDICATES = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


class Term:
    __slots__ = ("_parts", "cases", "high", "low", "number", "operands", "operator", "origin", "serial", "size")

    def __init__(self, operator: str, operands: tuple[Any, ...], low: int, high: int, serial: int, origin: Any) -> None:
        self.operator, self.operands, self.low, self.high, self.serial = operator, operands, low, high, serial
        self.origin = origin  # where it was first met, for those who need more than its form
        self.number = low if operator == "number" else None
        self.size: int = 1
        if operator in ARITHMETIC:
            self.size += sum([each.size for each in operands if isinstance(each, Term)])
        if self.size > _LARGEST_TERM:  # as in a hash function, whose tree would be huge
            self.operator, self.size = "complex", 1
        self.cases: list[Any] | None = None  # `frames.cases` keeps them here
        self._parts: frozenset[Term] | None = None

    @property
    def parts(self) -> "frozenset[Term]":
        """Itself, and all that it is calculated from."""
        if self._parts is None:
            inner = [each.parts for each in self.operands if isinstance(each, Term) and self.operator in ARITHMETIC]
            self._parts = frozenset(() if self.operator == "number" else (self,)).union(*inner)
        return self._parts


def range_of(reading: str, bits: int) -> tuple[int, int]:
    if reading == "unsigned" or bits == 1:
        return 0, (1 << bits) - 1
    return -(1 << bits - 1), (1 << bits - 1) - 1


_ANY = range_of("signed", WIDEST)


class Terms:
    def __init__(self) -> None:
        self._known: dict[tuple[Hashable, ...], Term] = {}

    def make(self, operator: str, *operands: Hashable, within: tuple[int, int] = _ANY, origin: Any = None) -> Term:
        key = operator, *operands
        if (term := self._known.get(key)) is None:
            term = self._known[key] = Term(operator, operands, *within, len(self._known), origin)
        elif term.origin is None:
            term.origin = origin
        return term

    def unknown(self, bits: int = WIDEST) -> Term:
        return self.make("unknown", len(self._known), within=range_of("signed", bits))

    def number(self, value: int) -> Term:
        return self._known.get(("number", value)) or self.make("number", value, within=(value, value))

    def _within(self, low: int, high: int, operator: str, *operands: Hashable) -> Term:
        return self.number(low) if low == high else self.make(operator, *operands, within=(low, high))

    def sum(self, left: Term, right: Term) -> Term:
        if left.number == 0 or right.number == 0:
            return right if left.number == 0 else left
        return self._within(left.low + right.low, left.high + right.high, "sum", *_ordered(left, right))

    def product(self, left: Term, right: Term) -> Term:
        if left.number == 1 or right.number == 1:
            return right if left.number == 1 else left
        ends = [a * b for a in (left.low, left.high) for b in (right.low, right.high)]
        return self._within(min(ends), max(ends), "product", *_ordered(left, right))

    def wrapped(self, reading: str, bits: int, term: Term) -> Term:
        """The lowest bits of a term, read as `signed` or `unsigned`."""
        low, high = range_of(reading, bits)
        if low <= term.low and term.high <= high:
            return term
        if term.number is not None:
            return self.number((term.number - low) % (1 << bits) + low)
        if term.operator in ("signed", "unsigned") and term.operands[0] >= bits:
            return self.wrapped(reading, bits, term.operands[1])
        return self.make(reading, bits, term, within=(low, high))

    def moved(self, pointer: Term, amount: int) -> Term:
        if pointer.operator == "moved":
            pointer, amount = pointer.operands[0], pointer.operands[1] + amount
        return self.make("moved", pointer, amount) if amount else pointer

    def offsets(self, left: Term, right: Term) -> tuple[Term, Term] | None:
        """Of two pointers from their common base, in bytes, if neither can wrap around."""
        if base_of(left) is not base_of(right) or left is right:
            return None
        offsets = self._offset(left), self._offset(right)
        return offsets if all(max(-each.low, each.high) < _FARTHEST for each in offsets) else None

    def _offset(self, pointer: Term) -> Term:
        if pointer.operator not in ("moved", "element"):
            return self.number(0)
        inner, step, *unit = pointer.operands
        return self.sum(self._offset(inner), self.product(step, self.number(*unit)) if unit else self.number(step))

    def computed(self, opcode: str, bits: int, operands: list[Term]) -> Term | None:
        """The result of one of LLVM's instructions."""
        opcode, _, cannot_wrap = opcode.partition(" ")
        if opcode in ("sext", "zext", "trunc"):
            return self.wrapped("unsigned" if opcode == "zext" else "signed", bits, operands[0])
        if len(operands) != 2 or not bits:
            return None
        if opcode[0] == "u" or opcode == "lshr":
            operands = [self.wrapped("unsigned", bits, each) for each in operands]
        if relation := _PREDICATES.get(opcode[-2:]) if len(opcode) <= 3 else None:
            return self.make("comparison", relation, *operands, within=(0, 1))
        if opcode == "shl" and operands[1].number is None:  # a shift by all the bits, or more, is undefined
            opcode, operands = "mul", [operands[0], self.make("power", operands[1], within=(1, 1 << bits - 1))]
        exact = self._exact(opcode, *operands)
        return exact if cannot_wrap or not exact else self.wrapped("signed", bits, exact)

    def _exact(self, opcode: str, left: Term, right: Term) -> Term | None:
        if opcode in ("add", "sub"):
            return self.sum(left, right if opcode == "add" else self.product(self.number(-1), right))
        if opcode in ("shl", "lshr", "ashr"):
            if right.number is None or not 0 <= right.number < WIDEST:
                return None
            right = self.number(1 << right.number)
        if opcode in ("mul", "shl"):
            return self.product(left, right)
        if opcode in ("udiv", "lshr", "ashr", "sdiv") and right.number is not None and right.number > 0:
            kind = "quotient" if opcode == "sdiv" and left.low < 0 else "floor"
            high = max(left.high, 0 if kind == "quotient" else left.high) // right.number
            return self._within(left.low // right.number, high, kind, left, right)
        if opcode in ("udiv", "sdiv"):  # by a variable; it rounds towards zero
            most = max(-left.low, left.high)
            return self._within(0 if min(left.low, right.low) >= 0 else -most, most, "ratio", left, right)
        if opcode in ("urem", "srem"):
            most = max(-right.low, right.high, 1) - 1
            return self._within(max(-most, min(left.low, 0)), min(most, max(left.high, 0)), "remainder", left, right)
        if opcode in ("and", "or", "xor"):
            return self._bitwise(opcode, left, right)
        return None

    def _bitwise(self, opcode: str, left: Term, right: Term) -> Term:
        if left.number is not None and right.number is not None:
            return self.number(getattr(operator, f"__{opcode}__")(left.number, right.number))
        natural = [each.high for each in (left, right) if each.low >= 0]
        top = (1 << max(max(~each.low, each.high) for each in (left, right)).bit_length()) - 1
        low, high = (0, min(natural)) if opcode == "and" and natural else (0 if natural[1:] else ~top, top)
        return self._within(low, high, opcode, *_ordered(left, right))


def base_of(pointer: Term) -> Term:
    while pointer.operator in ("moved", "element"):
        pointer = pointer.operands[0]
    return pointer


def unwrapped(term: Term) -> Term:
    """For counts and verdicts, which a conversion to another type does not change."""
    while term.operator in ("signed", "unsigned") and (
        term.operands[0] >= 32 or term.operands[1].operator in ("call", "phi")
    ):
        term = term.operands[1]
    return term


def is_mask(term: Term) -> bool:
    """An `and` that is meant as a bound. One that takes whole bytes, or drops a sign or a few low bits, is none."""
    number = term.operands[1].number if term.operator == "and" else -1
    return number is None or (0 <= number < 1 << 24 and number not in _WHOLE_BYTES)


def _ordered(left: Term, right: Term) -> tuple[Term, Term]:
    """A number comes last."""
    swap = left.number is not None or (right.number is None and left.serial > right.serial)
    return (right, left) if swap else (left, right)
