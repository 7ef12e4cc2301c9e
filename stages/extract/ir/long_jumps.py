"""The control flow of setjmp and longjmp, which the IR does not show."""

from collections import defaultdict

from .operations import Block, Call, Function, Operation, Return, Symbol
from .ssa import postorder

_SETJMP = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"}
_LONGJMP = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"}


def with_long_jumps(function: Function, blocks: list[Block]) -> list[Block]:
    """Any call after a setjmp may come back through it. A longjmp hands memory to the caller, as a return does."""
    calls = [each for block in blocks for each in block.operations if isinstance(each, Call)]
    if not any(_calls(call, _SETJMP) or _calls(call, _LONGJMP) for call in calls):
        return blocks
    pieces = _cut_after_calls(blocks)
    calling = {index: piece.operations[-1] for index, piece in enumerate(pieces) if _ends_in_call(piece)}
    for landing in [pieces[index].successors[0] for index, call in calling.items() if _calls(call, _SETJMP)]:
        for index in postorder([landing], lambda index: pieces[index].successors):
            if index in calling and landing not in pieces[index].successors:
                pieces[index].successors.append(landing)
    for index, call in calling.items():
        if isinstance(call, Call) and _calls(call, _LONGJMP):
            pieces[index].operations.append(Return([], call.at))
            function.long_jumps = True
    return pieces


def pass_long_jumps_up(functions: list[Function]) -> None:
    """A function that a longjmp may unwind hands its memory to its caller at that call, too."""
    callers: dict[Function, list[Function]] = defaultdict(list)
    for function in functions:
        for call in function.calls():
            for callee in call.targets:
                callers[callee].append(function)
    jumping = [function for function in functions if function.long_jumps]
    unwound = set(postorder(jumping, lambda function: callers[function]))
    for block in (block for function in unwound for block in function.blocks):
        for index, each in reversed(list(enumerate(block.operations))):
            if isinstance(each, Call) and unwound.intersection(each.targets):
                block.operations.insert(index + 1, Return([], each.at))


def _calls(operation: Operation, names: set[str]) -> bool:
    return isinstance(operation, Call) and isinstance(operation.callee, Symbol) and operation.callee.name in names


def _ends_in_call(block: Block) -> bool:
    return bool(block.operations) and isinstance(block.operations[-1], Call)


def _cut_after_calls(blocks: list[Block]) -> list[Block]:
    """The first piece of each block keeps the block's number."""
    pieces = [Block([], []) for _ in blocks]
    for index, block in enumerate(blocks):
        piece = pieces[index]
        for operation in block.operations:
            piece.operations.append(operation)
            if isinstance(operation, Call):
                piece.successors.append(len(pieces))
                pieces.append(piece := Block([], []))
        piece.successors += block.successors
    return pieces
