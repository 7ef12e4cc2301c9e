"""The program as the analysis sees it: functions of basic blocks of a few kinds of operation.

A value is a number within its function, and 0 is any constant that is no integer or string. Data flows through every
value; `points` says whether it may also be a pointer.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

UNBOUNDED = 1 << 29  # the size of an object whose end is not known

# In place of the size of an access
EXTENT = 0  # the rest of the array, field or object that the pointer points into
STRING = -1  # the same, but it does not run on from a struct's leading array into the fields behind it

# In place of the position of an argument
HIDDEN_RESULT = -1  # the pointer to where a struct is returned
THIS = -2

# How an `Offset` moves a pointer
MEMBER = 0  # to the member at `amount`, which has `size` bytes
ARRAY = 1  # the same, for an array: later arithmetic stays within it
ELEMENTS = 2  # by a constant number of elements, which make `amount` bytes
BYTES = 3  # by `amount` bytes
INDEX = 4  # by an unknown number of elements of `amount` bytes each


class Position(NamedTuple):
    file: str
    line: int
    column: int


@dataclass(slots=True, eq=False)
class Allocate:
    result: int
    size: int
    name: str
    heap: bool
    is_many: bool = False  # it stands for several objects, as the one element of a container does


@dataclass(slots=True, eq=False)
class Address:
    result: int
    symbol: "Symbol"
    at: Position


@dataclass(slots=True, eq=False)
class Offset:
    """Address arithmetic."""

    result: int
    base: int
    how: int
    amount: int
    size: int = 0
    field: str | None = None  # `struct+offset` of the field that it leads to; empty for none, and None for the base's
    index: int = 0  # the value that counts the elements of an INDEX
    is_last: bool = False  # an ARRAY ends its struct, so that a larger allocation may extend it


@dataclass(slots=True, eq=False)
class Move:
    """A copy, a phi or arithmetic. One with a text is a step of a path, and may carry tags."""

    result: int
    sources: list[int]
    points: bool
    at: Position | None = None
    text: str = ""
    tags: tuple[str, ...] = ()
    replaces: int = 0  # a value whose later uses mean this result


@dataclass(slots=True, eq=False)
class Load:
    result: int
    pointer: int
    size: int
    points: bool
    at: Position | None = None
    text: str = ""


@dataclass(slots=True, eq=False)
class Store:
    source: int
    pointer: int
    size: int
    points: bool
    overwrites: int = 0  # how many bytes are certain to lose what they held
    at: Position | None = None
    text: str = ""
    puts_back: bool = False  # what that same place held, after a check. It counts only where it overwrites


@dataclass(slots=True, eq=False)
class Call:
    results: list[int]  # several, for a struct that is returned in registers
    callee: "Symbol | int"  # or the value that points to it
    arguments: list[int]
    signature: str  # for each argument: p for a pointer, or n and the size of a number
    returns_pointer: bool
    at: Position
    positions: list[int] = field(default_factory=list)  # of each argument in the C source, if not its own index
    numbers: list[int | None] = field(default_factory=list)  # the value of each argument that is a constant integer
    in_memory: list[int] = field(default_factory=list)  # the arguments that point to a struct passed by value
    returns_struct: bool = False  # through a hidden first argument
    is_inlined: bool = False  # the operations that follow do its work, as for memcpy
    no_text: list[int] = field(default_factory=list)  # the positions at which a C++ overload takes a number
    read_only: list[int] = field(default_factory=list)  # the positions of pointers to something constant
    containers: list[int] = field(default_factory=list)  # the positions of C++ objects that point to their content
    raises: int = 0  # the value that takes an exception to the call's landing pad, if it has one
    via: str = ""  # the library function in which it was, before that was inlined
    concurrent: bool = False  # the callee may run at any later time, as a thread or a library's callback does
    targets: list["Function"] = field(default_factory=list)  # of an indirect call: those found so far


@dataclass(slots=True, eq=False)
class Return:
    values: list[int]
    at: Position
    raises: bool = False  # the last value is an exception


@dataclass(slots=True, eq=False)
class Branch:
    """Ends a block. Its first successor is the default."""

    value: int
    cases: list[list[int]]  # the numbers that lead to each further successor
    at: Position


Operation = Allocate | Address | Offset | Move | Load | Store | Call | Return | Branch


class Formula(NamedTuple):
    """How a value is computed, where checks may depend on that. Data flows by the operations alone."""

    # LLVM's opcode or predicate. `phi` has an operand for each predecessor, in their order. `entry` is a load from a
    # constant table, with its least and its largest number.
    operator: str
    bits: int  # of the operands, but for `trunc` of the result
    operands: list[int]


@dataclass(slots=True, eq=False)
class Block:
    operations: list[Operation]
    successors: list[int]


class Parameter(NamedTuple):
    value: int
    name: str
    points: bool
    position: int = 0  # in the C source, where a struct is one parameter however it is passed


@dataclass(eq=False)
class Function:
    name: str
    at: Position
    parameters: list[Parameter] = field(default_factory=list)  # if variadic, the last is all further arguments
    variadic: bool = False
    returns_pointer: bool = False
    blocks: list[Block] = field(default_factory=list)  # in reverse postorder
    constants: dict[int, str | int] = field(default_factory=dict)  # string literals, and integers with their sign
    formulas: dict[int, Formula] = field(default_factory=dict)
    function_addresses: set[int] = field(default_factory=set)
    handles: list[str] = field(default_factory=list)  # the opaque struct behind its result, and behind each parameter
    values: int = 1
    results: int = 0  # how many values it returns
    long_jumps: bool = False
    throws: bool = False
    catches: bool = False
    unwinds: bool = False  # an exception may leave it from a `throw` or a landing pad
    runs_first: bool = False  # before `main`
    is_library: bool = False  # of the C++ standard library
    synthetic: bool = False  # the analysis made it up, so paths show none of its steps

    @property
    def is_shown(self) -> bool:
        return not (self.synthetic or self.is_library)

    def new_value(self) -> int:
        self.values += 1
        return self.values - 1

    def operations(self) -> list[Operation]:
        return [operation for block in self.blocks for operation in block.operations]

    def calls(self) -> list[Call]:
        return [operation for operation in self.operations() if isinstance(operation, Call)]


@dataclass(eq=False)
class Symbol:
    """A global variable or function. One with external linkage is the same object in every file."""

    name: str
    exported: bool
    signature: str | None = None  # None for a variable; ends in * if variadic
    definitions: list[Function] = field(default_factory=list)  # several, if the files make several programs
    size: int = 0  # of a variable; 0 if the program only declares it
    leading_array: int = 0  # the size of the array that a struct variable starts with
    weak: bool = False  # other files of one program may define it too
    cxx_name: str = ""  # where `name` is mangled

    @property
    def written(self) -> str:
        """The name in the source, by which rules and results know it."""
        return self.cxx_name or self.name


# A pointer that is stored here is given to a library, and one to here may be any struct that a library was given.
KEPT_BY_LIBRARIES = Symbol("what libraries keep", exported=False)


@dataclass
class Program:
    """One file, or many that are linked."""

    functions: list[Function] = field(default_factory=list)
    initializers: list[Function] = field(default_factory=list)  # these store addresses in global variables
    exported: dict[str, Symbol] = field(default_factory=dict)
    field_names: dict[str, str] = field(default_factory=dict)  # by `Offset.field`
    caveats: list[str] = field(default_factory=list)  # of one file: how the way it was compiled harms the analysis
