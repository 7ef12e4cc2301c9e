"""Exceptions and casts, as the Itanium C++ ABI has clang write them. `ir.exceptions` joins the functions."""

import re
from collections import defaultdict

from dyetrace.stages.extract.ir import BYTES, INDEX, MEMBER, UNBOUNDED, Allocate, Call, Load, Move, Return, Store

from .operands import Operands, integer
from .syntax import NAME, Words

UNWIND = re.compile(rf" unwind label %({NAME})")
_WHAT = "@_ZNKSt13runtime_error4whatEv"
_WHAT_SLOT = 2  # in the vtable of std::exception, behind the two destructors


def set_exception_vtable(operands: Operands, exception: int) -> None:
    """The library's own vtables are not in the program."""
    size, table = operands.types.pointer.size, operands.function.new_value()
    operands.module.declare(f"ptr {_WHAT}(ptr nonnull align 1)")
    operands.out.append(Allocate(table, UNBOUNDED, "", heap=True))
    operands.out.append(
        Store(operands.value([_WHAT]), operands.moved(table, MEMBER, _WHAT_SLOT * size, size), size, True)
    )
    operands.out.append(Store(table, exception, size, True))


class Runtime:
    """For one function."""

    def __init__(self, operands: Operands) -> None:
        self._operands, self._function = operands, operands.function
        self._raised: dict[str, int] = defaultdict(self._function.new_value)  # what reaches each landing pad
        self._handled: list[int] = []
        self._rethrown: list[Move] = []

    def raises(self, line: str) -> int:
        """The value that takes an exception from the call on this line, if it has a landing pad."""
        pad = UNWIND.search(line) if " unwind label " in line else None
        return self._raised[pad[1]] if pad else 0

    def land(self, label: str, result: str, clauses: str) -> None:
        self._function.catches |= "catch " in clauses and not self._function.is_library
        self._operands.out.append(Move(self._operands.local(result), [self._raised[label]], True))

    def leave(self, exception: int) -> None:
        self._function.unwinds = True
        self._operands.out.append(Return([exception], self._operands.at, raises=True))

    def finish(self) -> None:
        for move in self._rethrown:
            move.sources = self._handled.copy()

    def lowers(self, name: str, call: Call, operands: list[Words]) -> bool:
        """Spells out a call if it is one of the runtime's."""
        own, out, word = self._operands, self._operands.out, self._operands.types.pointer.size
        if name == "@__cxa_allocate_exception":
            out.append(Allocate(call.results[0], UNBOUNDED, "the exception", heap=True))
        elif name == "@__cxa_throw":
            thrown = call.arguments[0]
            if "@_ZTIP" in operands[1][-1]:  # a handler gets a thrown pointer itself
                out.append(Load(thrown := self._function.new_value(), call.arguments[0], word, True))
            self._throw(call, [thrown])
        elif name == "@__cxa_rethrow":
            self._rethrown.append(self._throw(call, []))
        elif name in ("@__cxa_begin_catch", "@__cxa_get_exception_ptr"):
            out.append(Allocate(others := self._function.new_value(), UNBOUNDED, "the exception", heap=True))
            set_exception_vtable(own, others)  # it stands for those that the library throws
            out.append(Move(call.results[0], [call.arguments[0], others], True, call.at, "caught"))
            self._handled.append(call.arguments[0])
        elif name == "@__dynamic_cast":
            offset = integer(operands[3][-1])  # of the base in the derived class, or negative if that is not fixed
            how, amount = (INDEX, 1) if offset is None or offset < 0 else (BYTES, -offset)
            moved = own.moved(call.arguments[0], how, amount) if amount else call.arguments[0]
            out.append(Move(call.results[0], [moved], True))
        else:
            return False
        return True

    def _throw(self, call: Call, sources: list[int]) -> Move:
        self._function.throws = True
        move = Move(call.raises or self._function.new_value(), sources, True, call.at, "thrown")
        self._operands.out.append(move)
        if not call.raises and not self._function.is_library:
            self.leave(move.result)
        return move
