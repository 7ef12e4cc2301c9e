"""The program as the analysis sees it: functions of basic blocks of a few kinds of operation.

A value is a number within its function, and 0 is any constant. Data flows through every value; `points` says
whether it may also be a pointer.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

UNBOUNDED = 1 << 40  # the size of an object whose end is not known
EXTENT = 0  # as the size of an access: all of the array, field or object that the pointer points into

# How well a pointer's position is known
EXACT = 0
ELEMENT = 1  # at this offset of some element of an array
ANYWHERE = 2  # moved by a number of bytes

FIELD_BITS = 20  # a field's number is its struct's, shifted by this, plus its position from 1; 0 is no field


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


@dataclass(slots=True, eq=False)
class Address:
    result: int
    symbol: "Symbol"
    at: Position


@dataclass(slots=True, eq=False)
class Offset:
    """A pointer to the bytes from `start` to `end` behind `base`."""

    result: int
    base: int
    start: int = 0
    end: int = UNBOUNDED
    field: int = 0
    precision: int = EXACT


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


@dataclass(slots=True, eq=False)
class Call:
    results: list[int]  # several, for a struct that is returned in registers
    callee: "Symbol | int"  # or the value that points to it
    arguments: list[int]
    signature: str  # for each argument: p for a pointer, or n and the size of a number
    returns_pointer: bool
    at: Position
    targets: list["Function"] = field(default_factory=list)
    returns_struct: bool = False  # through a hidden first argument


@dataclass(slots=True, eq=False)
class Return:
    values: list[int]
    at: Position


Operation = Allocate | Address | Offset | Move | Load | Store | Call | Return


@dataclass(slots=True, eq=False)
class Block:
    operations: list[Operation]
    successors: list[int]


class Parameter(NamedTuple):
    value: int
    name: str
    points: bool


@dataclass(eq=False)
class Function:
    name: str
    at: Position
    parameters: list[Parameter] = field(default_factory=list)  # if variadic, the last is all further arguments
    variadic: bool = False
    returns_struct: bool = False  # through a hidden first parameter
    blocks: list[Block] = field(default_factory=list)  # in reverse postorder
    constants: dict[int, str] = field(default_factory=dict)  # the values that point to a string literal
    function_addresses: set[int] = field(default_factory=set)
    values: int = 1

    def new_value(self) -> int:
        self.values += 1
        return self.values - 1

    def operations(self) -> list[Operation]:
        return [operation for block in self.blocks for operation in block.operations]

    def calls(self) -> list[Call]:
        return [operation for operation in self.operations() if isinstance(operation, Call)]

    def bind(self, arguments: list[int]) -> list[list[int]]:
        """The arguments of a call that go to each parameter."""
        bound = [arguments[index : index + 1] for index in range(len(self.parameters))]
        if self.variadic:
            bound[-1] = arguments[len(bound) - 1 :]
        return bound


@dataclass(eq=False)
class Symbol:
    """A global variable or function. One with external linkage is the same object in every file."""

    name: str
    exported: bool
    signature: str | None = None  # None for a variable; ends in * if variadic
    definitions: list[Function] = field(default_factory=list)  # several, if the files make several programs
    fields: dict[int, int] = field(default_factory=dict)  # of a struct variable: the innermost at each offset


@dataclass
class Program:
    functions: list[Function] = field(default_factory=list)
    initializers: list[Function] = field(default_factory=list)  # these store addresses in global variables
    exported: dict[str, Symbol] = field(default_factory=dict)
    structs: dict[str, int] = field(default_factory=dict)
    field_names: dict[int, str] = field(default_factory=dict)
