"""Field-based guesses at the targets of indirect calls (Feldthaus et al., ICSE 2013), made before anything is solved.

A call through a field probably reaches the functions whose addresses are stored in that field. A guess links nothing.
It only has a context ready, without which a reader such as `stream->read` would mix all its callers' buffers.
"""

from collections import defaultdict

from dyetrace.stages.extract.ir import Address, Call, Function, Load, Offset, Program, Store


def guess_targets(program: Program) -> None:
    stored: dict[str, dict[Function, None]] = defaultdict(dict)
    calls: list[tuple[Call, str]] = []
    for function in program.functions + program.initializers:
        operations = function.operations()
        indirect = [each for each in operations if isinstance(each, Call) and isinstance(each.callee, int)]
        if not (indirect or function.function_addresses):
            continue
        fields = {each.result: each.field for each in operations if isinstance(each, Offset) and each.field}
        symbols = {each.result: each.symbol for each in operations if isinstance(each, Address)}
        loaded = {each.result: fields.get(each.pointer, "") for each in operations if isinstance(each, Load)}
        for each in operations:
            if isinstance(each, Store) and each.source in symbols and each.pointer in fields:
                stored[fields[each.pointer]] |= dict.fromkeys(symbols[each.source].definitions)
        calls += [
            (each, loaded.get(each.callee, "")) for each in indirect if isinstance(each.callee, int) and each.callee
        ]
    for call, field in calls:
        call.targets = list(stored.get(field, ()))
