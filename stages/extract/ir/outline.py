"""What a linker needs to know of a file: the symbols that it defines or lacks, and which refer to which."""

from collections.abc import Mapping
from typing import NamedTuple

from .operations import Address, Call, Function, Move, Offset, Program, Store, Symbol


class Outline(NamedTuple):
    """Symbols are numbered within the file."""

    strong: dict[str, int]  # one program has only one definition of such a name
    weak: dict[str, int]
    undefined: dict[str, int]
    functions: list[tuple[int, str]]  # those with a body here, and the names that results give them
    uses: list[list[int]]  # by symbol: those that its body or its initial value names
    caveats: list[str]


def outline(program: Program, numbers: Mapping[Symbol, int]) -> Outline:
    uses = {symbol: {used for body in symbol.definitions for used in _named_in(body)} for symbol in numbers}
    for initializer in program.initializers:
        _add_initial_values(initializer, uses)
    needed = set().union(*uses.values())
    found = Outline({}, {}, {}, [], [sorted(numbers[used] for used in each) for each in uses.values()], program.caveats)
    for symbol, number in numbers.items():
        found.functions.extend((number, body.name) for body in symbol.definitions[:1] if not body.is_library)
        if not symbol.exported:
            continue
        if symbol.definitions or symbol.size:
            # Old programs define a plain variable in several files, for -fcommon to make one of them.
            is_weak = symbol.weak or not (symbol.definitions or uses[symbol])
            (found.weak if is_weak else found.strong)[symbol.name] = number
        elif symbol in needed:
            found.undefined[symbol.name] = number
    return found


def _named_in(function: Function) -> list[Symbol]:
    operations = function.operations()
    called = [each.callee for each in operations if isinstance(each, Call) and isinstance(each.callee, Symbol)]
    return called + [each.symbol for each in operations if isinstance(each, Address)]


def _add_initial_values(initializer: Function, uses: dict[Symbol, set[Symbol]]) -> None:
    within: dict[int, list[Symbol]] = {}  # by value: what it points into
    for each in initializer.operations():
        if isinstance(each, Address):
            within[each.result] = [each.symbol]
        elif isinstance(each, Offset | Move):
            sources = [each.base] if isinstance(each, Offset) else each.sources
            within[each.result] = [symbol for source in sources for symbol in within.get(source, ())]
        elif isinstance(each, Store):
            for variable in within.get(each.pointer, ()):
                uses[variable].update(within.get(each.source, ()))
