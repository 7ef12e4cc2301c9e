"""Copies of memory. Clang assigns a struct with an untyped memcpy, which is taken apart here to keep fields apart."""

from collections.abc import Iterable

from dyetrace.stages.extract.ir import EXTENT, INDEX, Load, Store

from .operands import Operands
from .syntax import Leaf, Type

_MAX_WORDS = 32


def copy_memory(
    operands: Operands, target: int, source: int, size: int, alignment: int, shown: list[Type], used: list[Type]
) -> None:
    """`size` is 0 unless it is constant. The pointers are known to point to `shown`, and elsewhere `used` as such."""
    exact = [type_ for type_ in shown + used if type_.size == size and (type_.element().tag or type_ in shown)]
    word = operands.types.pointer if alignment >= operands.types.pointer.size else operands.types["i32"]
    if size and exact:
        copy_struct(operands, target, source, exact[0].leaves())
    elif alignment >= word.size and 0 < size <= _MAX_WORDS * word.size and size % word.size == 0:
        copy_struct(operands, target, source, [Leaf(start, word, "") for start in range(0, size, word.size)])
    else:
        copy_bytes(operands, target, source, size, holds_pointers=True)


def counted_struct(operands: Operands, length: int, shown: list[Type]) -> Type | None:
    """The struct that both pointers are shown to point to, if the length is a count times its size."""
    formula = operands.function.formulas.get(length)
    if not formula or not formula.operator.startswith("mul") or len(shown) != 2 or shown[0] != shown[1]:
        return None
    factors = map(operands.function.constants.get, formula.operands)
    return shown[0] if shown[0].kind == "struct" and shown[0].size in factors else None


def copy_elements(operands: Operands, target: int, source: int, struct: Type) -> None:
    target, source = (operands.moved(pointer, INDEX, struct.size) for pointer in (target, source))
    copy_struct(operands, target, source, struct.leaves())


def copy_bytes(operands: Operands, target: int, source: int, size: int, holds_pointers: bool) -> None:
    text = f"copied to {operands.names.get(target) or 'memory'}"
    loads = [
        Load(operands.function.new_value(), source, size or EXTENT, points, operands.at)
        for points in {False, holds_pointers}
    ]
    operands.out += loads
    for load, overwrites in zip(loads, (size, 0), strict=False):
        operands.out.append(Store(load.result, target, load.size, load.points, overwrites, operands.at, text))


def copy_struct(operands: Operands, target: int, source: int, leaves: Iterable[Leaf], shown: bool = True) -> None:
    for leaf in leaves:
        data, size = 0, leaf.type.size
        points = leaf.type.element().points
        if source not in operands.function.constants:
            data = operands.function.new_value()
            operands.out.append(Load(data, operands.part(source, leaf), size, points, operands.at))
        pointer = operands.part(target, leaf)
        text = f"copied to {operands.names[pointer] or 'a struct'}" if shown else ""
        operands.out.append(Store(data, pointer, size, points, size, operands.at, text))
