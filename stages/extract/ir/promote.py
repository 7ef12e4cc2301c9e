"""Turn local variables whose address is never taken into SSA values, and drop the copies that this leaves.

LLVM's own pass for this (SROA) also splits structs into untyped bytes, which loses their fields, and forgets the
assignments that make a path readable.
"""

from collections.abc import Callable

from .operations import Allocate, Branch, Call, Formula, Function, Load, Move, Offset, Operation, Return, Store
from .ssa import Versions


def promote(function: Function, scalars: dict[int, str]) -> None:
    """`scalars` gives the name, if it has one, of each local variable that is one pointer or number."""
    variables = dict(scalars)
    for operation in function.operations():
        for value in _uses_as_data(operation):
            variables.pop(value, None)
    versions: Versions[int] = Versions(function.blocks, function.new_value)
    pointers: set[int] = set()
    for index, block in enumerate(function.blocks):
        versions.enter(index)
        block.operations = [
            new for old in block.operations for new in _rewrite(old, function, variables, versions, pointers)
        ]
    for variable, index, version, sources in versions.merges(lambda _: 0):
        distinct = list(dict.fromkeys(sources))
        function.blocks[index].operations.insert(0, Move(version, distinct, variable in pointers))
        if len(distinct) > 1:
            function.formulas[version] = Formula("phi", 0, sources)
    drop_copies(function)


def _rewrite(
    operation: Operation, function: Function, variables: dict[int, str], versions: Versions[int], pointers: set[int]
) -> list[Operation]:
    if isinstance(operation, Load) and operation.pointer in variables:
        return [Move(operation.result, [versions.read(operation.pointer)], operation.points)]
    if isinstance(operation, Store) and operation.pointer in variables:
        version, name = function.new_value(), variables[operation.pointer]
        versions.write(operation.pointer, version)
        if operation.points:
            pointers.add(operation.pointer)
        shown = name and operation.at and operation.source and operation.source not in function.constants
        return [
            Move(version, [operation.source], operation.points, operation.at, f"assigned to {name}" if shown else "")
        ]
    return [] if isinstance(operation, Allocate) and operation.result in variables else [operation]


def operands_of(operation: Operation) -> list[int]:
    return _uses_as_data(operation) + ([operation.pointer] if isinstance(operation, Load | Store) else [])


def _uses_as_data(operation: Operation) -> list[int]:
    match operation:
        case Move():
            return operation.sources
        case Store():
            return [operation.source]
        case Offset():
            return [operation.base]
        case Call():
            return [*operation.arguments, operation.callee if isinstance(operation.callee, int) else 0]
        case Return():
            return operation.values
    return []


def drop_copies(function: Function) -> None:
    original: dict[int, int] = {}

    def resolve(value: int) -> int:
        while value in original:
            value = original[value]
        return value

    for block in function.blocks:
        kept = []
        for operation in block.operations:
            if isinstance(operation, Move) and _is_copy(operation, function):
                if (source := resolve(operation.sources[0])) != operation.result:
                    original[operation.result] = source
            else:
                kept.append(operation)
        block.operations = kept
    for operation in function.operations():
        substitute(operation, resolve)
    for formula in function.formulas.values():
        formula.operands[:] = map(resolve, formula.operands)


def _is_copy(move: Move, function: Function) -> bool:
    return not move.text and len(move.sources) == 1 and move.result not in function.formulas


def substitute(operation: Operation, resolve: Callable[[int], int]) -> None:
    match operation:
        case Move():
            operation.sources = [resolve(value) for value in operation.sources]
        case Load():
            operation.pointer = resolve(operation.pointer)
        case Store():
            operation.source, operation.pointer = resolve(operation.source), resolve(operation.pointer)
        case Offset():
            operation.base, operation.index = resolve(operation.base), resolve(operation.index)
        case Branch():
            operation.value = resolve(operation.value)
        case Call():
            operation.arguments = [resolve(value) for value in operation.arguments]
            operation.in_memory = [resolve(value) for value in operation.in_memory]
            if isinstance(operation.callee, int):
                operation.callee = resolve(operation.callee)
        case Return():
            operation.values = [resolve(value) for value in operation.values]
