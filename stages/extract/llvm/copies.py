"""Copies of memory. Clang assigns a struct with an untyped memcpy, which is taken apart here to keep fields apart."""

from collections.abc import Iterable

from dyetrace.stages.extract.ir import EXACT, EXTENT, Load, Store

from .operands import Operands
from .syntax import Leaf, Type

_MAX_GUESSES = 4  # structs of the right size, where nothing else shows which one is copied
_MAX_WORDS = 32


def copy_memory(
    operands: Operands, target: int, source: int, size: int, aligned: bool, shown: list[Type], used: list[Type]
) -> None:
    """`size` is 0 unless it is constant. The pointers are known to point to `shown`, and elsewhere `used` as such."""
    exact = [type_ for type_ in shown + used if type_.element().number and type_.size == size]
    arrays = [type_.element() for type_ in shown + used if type_.element().number and aligned]
    word = operands.types.pointer.size
    if exact:
        copy_struct(operands, target, source, exact[0].leaves())
    elif aligned and 0 < size <= _MAX_WORDS * word and not any(type_.kind != "struct" for type_ in shown + used):
        guesses = [struct for struct in operands.types.structs if struct.size == size]
        words = [Leaf(start, min(start + word, size), 0, EXACT, word, True) for start in range(0, size, word)]
        fields = [leaf for struct in guesses for leaf in struct.leaves()] if len(guesses) <= _MAX_GUESSES else []
        copy_struct(operands, target, source, words + fields)
    else:
        is_text = any(type_.element().size == 1 for type_ in shown)
        data = operands.function.new_value()
        operands.out.append(Load(data, source, EXTENT, not is_text))
        text = f"copied to {operands.names.get(target) or 'memory'}"
        operands.out.append(Store(data, target, EXTENT, not is_text, size, operands.at, text))
        if arrays:
            copy_struct(operands, target, source, Type("array", 0, 1, arrays[:1]).leaves())


def copy_struct(operands: Operands, target: int, source: int, leaves: Iterable[Leaf], shown: bool = True) -> None:
    for leaf in leaves:
        data = 0
        if source not in operands.function.constants:
            data = operands.function.new_value()
            operands.out.append(Load(data, operands.part(source, leaf), leaf.size, leaf.points))
        pointer = operands.part(target, leaf)
        text = f"copied to {operands.names[pointer] or 'a struct'}" if shown else ""
        operands.out.append(Store(data, pointer, leaf.size, leaf.points, leaf.end - leaf.start, operands.at, text))
