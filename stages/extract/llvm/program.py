"""Adds a module's functions, and the initial values of its variables, to the program."""

from dyetrace.stages.extract.ir import ELEMENT, Block, Function, Offset, Position, Store

from .function import FunctionReader
from .module import Module
from .operands import Operands
from .syntax import Words, inside


def read_module(module: Module) -> None:
    for body in module.bodies:
        function = FunctionReader(module, body).read()
        body.symbol.definitions.append(function)
        module.program.functions.append(function)
    operands = Operands(module, Function(module.name, Position(module.name, 1, 1)))
    for word, variable in module.variables.items():
        if variable.initializer and module.string(word) is None:
            _initialize(operands, operands.value([word]), variable.initializer)
    operands.function.blocks = [Block(operands.out, [])]
    module.program.initializers.append(operands.function)


def _initialize(operands: Operands, variable: int, words: Words, start: int = 0, field: int = 0) -> None:
    """Store each address in a constant into its part of the variable."""
    type_ = operands.types[words[0]]
    if "@" not in words[-1] or words[-1].startswith('c"'):
        return
    if type_.is_scalar:
        if (value := operands.value(words)) not in operands.function.constants:
            pointer = operands.function.new_value()
            operands.out.append(Offset(pointer, variable, start, start + type_.size, field, ELEMENT))
            operands.out.append(Store(value, pointer, type_.size, True))
        return
    for index, member in enumerate(inside(words[-1])):
        # A type of no name stands for an array with a tail of zeros, or for a struct with a union in it.
        is_array = type_.kind == "array" or words[0].startswith("<{")
        offset = start + (0 if is_array else type_.offsets[index])
        _initialize(operands, variable, member, offset, type_.field_number(index) or field)
