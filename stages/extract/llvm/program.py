"""One file of IR as a program: its functions, and the initial values of its variables."""

from pathlib import Path

from dyetrace.stages.extract.ir import Block, Function, Position, Store, encode

from .caveats import caveats
from .function import FunctionReader
from .module import Module, normalized_text
from .operands import Operands
from .syntax import Leaf, Repeat, Words, inside

_LONGEST_TABLE = 512  # the elements of a longer array are initialised as one


def parse(name: str, content: bytes, root: Path) -> bytes:
    """The encoded program of a file of text or bitcode. Locations are relative to `root`."""
    text = normalized_text(name, content)
    module = Module(name, text, root)
    program = module.program
    for body in module.bodies:
        function = FunctionReader(module, body).read()
        body.symbol.definitions.append(function)
        program.functions.append(function)
    operands = Operands(module, Function(name, Position(name, 1, 1), synthetic=True))
    for word, variable in module.variables.items():
        if variable.initializer and module.string(word) is None:
            _initialize(operands, operands.value([word]), variable.initializer)
    operands.function.blocks = [Block(operands.out, [])]
    program.initializers.append(operands.function)
    program.caveats = caveats(text) if module.bodies else []
    return encode(program)


def _initialize(
    operands: Operands, variable: int, words: Words, start: int = 0, field: str = "", repeat: Repeat | None = None
) -> None:
    """Store each address in a constant into its part of the variable."""
    type_ = operands.types[words[0]]
    if "@" not in words[-1] or words[-1].startswith('c"'):
        return
    if type_.is_scalar:
        if (value := operands.value(words)) not in operands.function.constants:
            operands.out.append(
                Store(value, operands.part(variable, Leaf(start, type_, field, repeat)), type_.size, True)
            )
        return
    members = inside(words[-1])
    stride = type_.members[0].size
    if type_.kind == "array" and len(members) > _LONGEST_TABLE and not repeat:
        start, stride, repeat = 0, 0, Repeat(start, type_.size, stride)
    for index, member in enumerate(members):
        if type_.kind == "array":
            _initialize(operands, variable, member, start + index * stride, field, repeat)
        else:
            _initialize(
                operands, variable, member, start + type_.offsets[index], type_.field_at(index) or field, repeat
            )
