"""Exceptions and casts, as the Itanium C++ ABI has clang write them. `cxx.exceptions` joins the functions.

What goes from a `throw` to a landing pad is a *carrier*, with a slot for each type. The thrown object is put in the
slots of its class and of that class's bases, and a handler reads the slot of the type that it catches.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator

from dyetrace.stages.extract.ir import (
    BYTES,
    INDEX,
    MEMBER,
    UNBOUNDED,
    Address,
    Allocate,
    Call,
    Load,
    Move,
    Return,
    Store,
    Symbol,
)
from dyetrace.stages.extract.llvm.operands import Operands, integer
from dyetrace.stages.extract.llvm.syntax import NAME, Words

UNWIND = re.compile(rf" unwind label %({NAME})")
_HANDLER = re.compile(rf"@llvm\.eh\.typeid\.for[.\w]*\(ptr (@{NAME})\).*\n.*\n  br i1 %{NAME}, label %({NAME})")
_ARRAY_SIZE = re.compile(
    rf"%{NAME} = call .* @llvm\.umul\.with\.overflow\.(i\d+)\(i\d+ (\S+), i\d+ (\d+)\)(.*)\n"
    rf"(?:.* = extractvalue .*\n){{2}}  (%\d+) = select i1 %\d+, i\d+ -1, .*(?=\n.* @_Zna)"
)
_BASE = re.compile(r'ptr (@_ZTI[\w$.]+|@"_ZTI[^"]*")(?:, i\d\d (-?\d+))?')
_POINTER, _UNKNOWN = "@_ZTIP", ""  # all pointers share a slot. Each handler also reads that of unknown bases
_SLOTS = 1 << 20
_STANDARD_BASES = {
    f"@_ZTISt{len(name)}{name}": f"ptr @_ZTISt{len(base)}{base}" if base else ""
    for base, names in (
        ("", "exception"),
        ("exception", "logic_error runtime_error bad_alloc bad_cast"),
        ("logic_error", "invalid_argument domain_error length_error out_of_range"),
        ("runtime_error", "range_error overflow_error underflow_error system_error"),
    )
    for name in names.split()
}
_HANDLED = "the exception that is being handled"
_WHAT = "@_ZNKSt13runtime_error4whatEv"
_WHAT_SLOT = 2  # in the vtable of std::exception, behind the two destructors


def with_plain_array_sizes(text: str) -> str:
    """`new T[n]` saturates its size instead of wrapping around, which would hide a bound on `n`."""
    return _ARRAY_SIZE.sub(r"\5 = mul \1 \2, \3\4", text) if "umul.with.overflow" in text else text


def set_exception_vtable(operands: Operands, exception: int) -> None:
    """The library's own vtables are not in the program."""
    size, table = operands.types.pointer.size, operands.function.new_value()
    operands.module.declare(f"ptr {_WHAT}(ptr nonnull align 1)")
    operands.out.append(Allocate(table, UNBOUNDED, "", heap=True))
    slot = operands.moved(table, MEMBER, _WHAT_SLOT * size, size)
    operands.out.append(Store(operands.value([_WHAT]), slot, size, True))
    operands.out.append(Store(table, exception, size, True))


class Runtime:
    """For one function."""

    def __init__(self, operands: Operands, text: str) -> None:
        self._operands, self._function, self._word = operands, operands.function, operands.types.pointer.size
        self._raised: dict[str, int] = defaultdict(self._function.new_value)  # what reaches each landing pad
        self._catches = {label: type_ for type_, label in _HANDLER.findall(text)} if "eh.typeid" in text else {}
        self._handled: list[int] = []  # the carriers that its own handlers have got so far

    def raises(self, line: str) -> int:
        """The value that takes an exception from the call on this line, if it has a landing pad."""
        pad = UNWIND.search(line) if " unwind label " in line else None
        return self._raised[pad[1]] if pad else 0

    def land(self, label: str, result: str, clauses: str) -> None:
        self._function.catches |= "catch " in clauses and not self._function.is_library
        self._operands.out.append(Move(self._operands.local(result), [self._raised[label]], True))

    def leave(self, carrier: int) -> None:
        self._function.unwinds = True
        self._operands.out.append(Return([carrier], self._operands.at, raises=True))

    def lowers(self, name: str, call: Call, operands: list[Words], label: str) -> bool:
        """Spells out a call in the block of that label, if it is one of the runtime's."""
        out = self._operands.out
        if name == "@__cxa_allocate_exception":
            out.append(Allocate(call.results[0], UNBOUNDED, "the exception", heap=True))
        elif name == "@__cxa_throw":
            self._throw(call, [self._carrier(call, operands[1][-1])])
        elif name == "@__cxa_rethrow":
            self._throw(call, self._handled.copy() or [self._load(self._being_handled())])
        elif name == "@_ZSt17current_exceptionv":
            out.append(Store(self._load(self._being_handled()), call.arguments[0], self._word, True))
        elif name.startswith("@_ZSt17rethrow_exception"):
            self._throw(call, [self._load(call.arguments[0])])
        elif name in ("@__cxa_begin_catch", "@__cxa_get_exception_ptr"):
            self._catch(call, self._catches.get(label))
        elif name == "@__dynamic_cast":
            offset = integer(operands[3][-1]) or 0  # of the base in the derived class; negative if that is not fixed
            out.append(Move(call.results[0], [self._shifted(call.arguments[0], None if offset < 0 else -offset)], True))
        else:
            return False
        return True

    def _carrier(self, call: Call, type_: str) -> int:
        own, thrown = self._operands, call.arguments[0]
        own.out.append(Allocate(carrier := self._function.new_value(), UNBOUNDED, "the exception", heap=True))
        if type_.startswith(_POINTER):  # a handler gets a thrown pointer itself
            thrown, type_ = self._load(thrown), _POINTER
        for base, offset in self._bases(type_, 0):
            own.out.append(
                Store(self._shifted(thrown, offset), self._slot(carrier, base), self._word, True, 0, call.at)
            )
        return carrier

    def _bases(self, type_: str, offset: int | None) -> Iterator[tuple[str, int | None]]:
        """A type and its bases, each with its place in the object, if that is fixed."""
        yield type_, offset
        variable = self._operands.module.variables.get(type_)
        listed = variable.initializer[-1] if variable and variable.initializer else _STANDARD_BASES.get(type_)
        if listed is None and len(type_) > len(_POINTER):  # a number's name has one letter
            yield _UNKNOWN, offset
        for base, flags in _BASE.findall(listed or ""):
            place, is_virtual = int(flags or 0) >> 8, int(flags or 0) & 1
            yield from self._bases(base, None if offset is None or is_virtual else offset + place)

    def _throw(self, call: Call, carriers: list[int]) -> None:
        self._function.throws = True
        move = Move(call.raises or self._function.new_value(), carriers, True, call.at, "thrown")
        self._operands.out.append(move)
        if not call.raises and not self._function.is_library:
            self.leave(move.result)

    def _catch(self, call: Call, type_: str | None) -> None:
        own, carrier = self._operands, call.arguments[0]
        self._handled.append(carrier)
        own.out.append(Store(carrier, self._being_handled(), self._word, True))
        slots = [_POINTER] if type_ and type_.startswith(_POINTER) else [type_, _UNKNOWN] if type_ else []
        caught = [self._load(self._slot(carrier, each)) for each in slots]
        if type_ and "St" in type_[:9]:  # the library throws these too
            own.out.append(Allocate(of_library := self._function.new_value(), UNBOUNDED, "the exception", heap=True))
            set_exception_vtable(own, of_library)
            caught.append(of_library)
        own.out.append(Move(call.results[0], caught, True, call.at, "caught"))

    def _slot(self, carrier: int, type_: str) -> int:
        start = zlib.crc32(type_.encode()) % _SLOTS * self._word
        return self._operands.moved(carrier, MEMBER, start, self._word, f"carrier+{start}")

    def _being_handled(self) -> int:
        exported = self._operands.module.program.exported
        symbol = exported.setdefault(_HANDLED, Symbol(_HANDLED, exported=True, size=self._word, weak=True))
        self._operands.out.append(Address(value := self._function.new_value(), symbol, self._operands.at))
        return value

    def _shifted(self, pointer: int, offset: int | None) -> int:
        if offset is None:
            return self._operands.moved(pointer, INDEX, 1)
        return self._operands.moved(pointer, BYTES, offset) if offset else pointer

    def _load(self, pointer: int) -> int:
        self._operands.out.append(Load(value := self._function.new_value(), pointer, self._word, True))
        return value
