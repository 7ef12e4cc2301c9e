"""Folds the C++ standard library into the lines that call it.

Unoptimised, a call such as `unique_ptr::get` is a chain of tiny functions. Inlining them, callees first, gives each use
its own context at little cost, and puts each step at the user's line. What is too large for that stays a function
whose steps no path shows.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import copy

from dyetrace.stages.extract.ir import (
    Address,
    Allocate,
    Block,
    Branch,
    Call,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Program,
    Return,
    Store,
    Symbol,
    drop_copies,
    operands_of,
    postorder,
    substitute,
)

_LARGEST = 160  # operations of a function that is inlined


def inline_library(program: Program, is_plain: Callable[[Symbol], bool]) -> None:
    """A function is inlined only if it `is_plain`, as rules apply to calls."""
    library = [function for function in program.functions if function.is_library]
    if not library:
        return
    small: set[Function] = set()

    def inlined(call: Operation) -> Function | None:
        if isinstance(call, Call) and isinstance(call.callee, Symbol) and call.callee.definitions:
            callee = call.callee.definitions[0]
            if callee in small and len(call.arguments) == len(callee.parameters) and is_plain(call.callee):
                return callee
        return None

    for function in postorder(library, _library_named):
        _inline_calls(function, inlined)
        function.formulas = {}
        drop_copies(function)
        _drop_unused(function)
        operations = function.operations()
        if len(operations) <= _LARGEST and not function.variadic and any(isinstance(x, Return) for x in operations):
            small.add(function)
    own = [function for function in program.functions if not function.is_library]
    for function in own:
        _inline_calls(function, inlined)
    used = set(postorder(own + program.initializers, _library_named))
    program.functions = [function for function in program.functions if function in used]


def _library_named(function: Function) -> list[Function]:
    operations = function.operations()
    symbols = [each.symbol for each in operations if isinstance(each, Address)]
    symbols += [each.callee for each in operations if isinstance(each, Call) and isinstance(each.callee, Symbol)]
    return [each for symbol in symbols for each in symbol.definitions if each.is_library]


def _inline_calls(function: Function, inlined: Callable[[Operation], Function | None]) -> None:
    """New blocks stand where the call stood, which keeps the order of the blocks and of each one's predecessors."""
    blocks: list[Block] = []
    first, last = [], []
    for block in function.blocks:
        first.append(len(blocks))
        blocks.append(piece := Block([], []))
        for operation in block.operations:
            if not (callee := inlined(operation)):
                piece.operations.append(operation)
                continue
            assert isinstance(operation, Call)
            body, results = _instance(function, operation, callee)
            piece.operations += body[0].operations
            if body[1:]:
                entry, after = len(blocks) - 1, len(blocks) - 1 + len(body)
                blocks += [*body[1:], piece := Block([], [])]
                for index, original in enumerate(callee.blocks):
                    returns = any(isinstance(each, Return) for each in original.operations)
                    blocks[entry + index].successors = [entry + each for each in original.successors] + [
                        after
                    ] * returns
            piece.operations += results
        last.append(piece)
    for block, piece in zip(function.blocks, last, strict=True):
        piece.successors = [first[each] for each in block.successors]
    function.blocks = blocks


def _instance(function: Function, call: Call, callee: Function) -> tuple[list[Block], list[Move]]:
    """The callee's blocks in the caller's values, and the moves that give the call its results."""
    value: dict[int, int] = defaultdict(function.new_value, {0: 0})
    value |= {parameter.value: each for parameter, each in zip(callee.parameters, call.arguments, strict=True)}
    function.constants |= {value[own]: constant for own, constant in callee.constants.items()}
    function.function_addresses |= {value[own] for own in callee.function_addresses}
    results = [Move(result, [], True, call.at, f"comes back from {callee.name}()") for result in call.results]
    if function.is_library:
        for move in results:
            move.text = ""
    blocks = [Block([], []) for _ in callee.blocks]
    for block, original in zip(blocks, callee.blocks, strict=True):
        for operation in (copy(each) for each in original.operations if not isinstance(each, Branch)):
            substitute(operation, value.__getitem__)
            if isinstance(operation, Return):
                for move, returned in zip(results, operation.values, strict=False):
                    move.sources.append(returned)
                continue
            if isinstance(operation, Call):
                operation.results = [value[result] for result in operation.results]
                operation.raises, operation.via = call.raises, callee.name
            elif hasattr(operation, "result"):
                operation.result = value[operation.result]
            if isinstance(operation, Load | Move | Store):
                operation.text = f"stored by {callee.name}()" if isinstance(operation, Store) else ""
            if isinstance(operation, Offset):
                operation.index = 0  # the branches that check it are gone
            if hasattr(operation, "at"):
                operation.at = call.at
            block.operations.append(operation)
    return blocks, results


def _drop_unused(function: Function) -> None:
    """Much of the library only counts and compares."""
    operands: dict[int, list[int]] = defaultdict(list)
    for operation in function.operations():
        operands[getattr(operation, "result", 0)] += operands_of(operation)
        if isinstance(operation, Allocate):
            operation.name = ""
    used = set(postorder([0], operands.__getitem__))
    for block in function.blocks:
        block.operations = [
            each for each in block.operations if getattr(each, "result", 0) in used and not isinstance(each, Branch)
        ]
