"""An exception is one more result of each function that it may leave, so it keeps its order and calling context.

A call that has a landing pad hands that result to the pad. Any other returns it at once, along with the memory as it
is then.
"""

from collections import defaultdict

from dyetrace.stages.extract.ir import Address, Call, Function, Move, Operation, Program, Return, postorder

Callee = Function | str  # a signature stands for all functions that a call through a pointer may reach


def pass_exceptions_up(program: Program) -> None:
    """Call it once the direct calls have their targets."""
    raising = _raising(program) if any(function.catches for function in program.functions) else set()
    for function in program.functions:
        for block in function.blocks if raising or function.unwinds else ():
            block.operations = [new for old in block.operations for new in _rewrite(function, old, raising)]


def _callees(call: Call) -> list[Callee]:
    return [] if call.concurrent else [call.signature] if isinstance(call.callee, int) else [*call.targets]


def _raising(program: Program) -> set[Callee]:
    """What may end in an exception that the program throws, and below a handler."""
    callees: dict[Callee, list[Callee]] = defaultdict(list)
    callers: dict[Callee, list[Callee]] = defaultdict(list)  # those that let an exception through
    for function in program.functions + program.initializers:
        for each in function.operations():
            if isinstance(each, Call):
                callees[function] += _callees(each)
                for callee in _callees(each) if function.unwinds or not each.raises else ():
                    callers[callee].append(function)
            elif isinstance(each, Address) and (signature := each.symbol.signature) is not None:
                callees[signature] += each.symbol.definitions
                for callee in each.symbol.definitions:
                    callers[callee].append(signature)
    throwing: list[Callee] = [function for function in program.functions if function.throws and function.unwinds]
    tried = [callee for function in program.functions if function.catches for callee in callees[function]]
    return set(postorder(throwing, callers.__getitem__)) & set(postorder(tried, callees.__getitem__))


def _rewrite(function: Function, operation: Operation, raising: set[Callee]) -> list[Operation]:
    nothing = [0] * function.results
    if isinstance(operation, Return) and operation.raises:
        return [Return(nothing + operation.values, operation.at, raises=True)] if function in raising else []
    if not isinstance(operation, Call) or raising.isdisjoint(_callees(operation)):
        return [operation]
    if not operation.raises and function not in raising:
        return [operation]
    operation.results = [*operation.results, exception := function.new_value()]
    if operation.raises:
        return [operation, Move(operation.raises, [exception], True)]
    return [operation, Return([*nothing, exception], operation.at, raises=True)]
