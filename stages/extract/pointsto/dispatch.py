"""Many calls through one table of many functions meet in a dispatcher, so that n and n of them cost 2n, not n * n."""

from collections import defaultdict

from dyetrace.stages.extract.ir import Block, Call, Function, Parameter, Program, Return, Symbol

_MOST_LINKS = 256  # that one set of calls may have without a dispatcher


def add_dispatchers(program: Program, callees: dict[Call, list[Symbol]]) -> bool:
    """Returns whether it added any."""
    alike: dict[tuple, list[Call]] = defaultdict(list)
    for call, symbols in callees.items():
        if not call.concurrent:
            alike[tuple(symbols), call.signature, len(call.arguments), len(call.results)].append(call)
    crowds = [
        calls
        for (symbols, *_), calls in alike.items()
        if min(len(calls), len(symbols)) > 2 and len(calls) * len(symbols) > _MOST_LINKS
    ]
    for calls in crowds:
        program.functions.append(dispatcher := _dispatcher(calls[0]))
        symbol = Symbol(dispatcher.name, exported=False)
        for call in calls:
            assert isinstance(call.callee, int)
            call.arguments, call.callee, call.targets = [*call.arguments, call.callee], symbol, [dispatcher]
    return bool(crowds)


def _dispatcher(like: Call) -> Function:
    function = Function("(function pointer)", like.at, synthetic=True)
    *arguments, pointer = values = [function.new_value() for _ in range(len(like.arguments) + 1)]
    function.parameters = [Parameter(value, "", True) for value in values]
    results = [function.new_value() for _ in like.results]
    call = Call(
        results, pointer, arguments, like.signature, like.returns_pointer, like.at, like.positions, targets=like.targets
    )
    function.blocks = [Block([call, Return(results, like.at)], [])]
    return function
