"""Class hierarchy analysis (Dean, Grove and Chambers, ECOOP 1995), for the objects that a library is given.

Nothing shows their class, and the IR has no types. So a virtual call that has no other target may go to each method
that has its slot in some vtable, and takes its arguments.
"""

from collections import defaultdict
from collections.abc import Iterable

from dyetrace.stages.extract.ir import Address, Call, Load, Move, Offset, Program, Store, Symbol


def offer_methods(program: Program, unresolved: Iterable[Call]) -> bool:
    """Returns whether some call has got a target."""
    calls = {call for call in unresolved if not call.via}
    if "main" in program.exported or not calls or not (methods := _by_slot(program)):
        return False
    offered = False
    for function in (each for each in program.functions if not calls.isdisjoint(each.calls())):
        operations = function.operations()
        slots = {each.result: each.amount for each in operations if isinstance(each, Offset)}
        slot_of = {each.result: slots.get(each.pointer, 0) for each in operations if isinstance(each, Load)}
        for call in (each for each in function.calls() if each in calls):
            assert isinstance(call.callee, int)
            for method in methods.get((slot_of.get(call.callee, -1), call.signature), ()):
                if method.definitions and method.definitions[0].results == len(call.results):
                    address = Address(function.new_value(), method, call.at)
                    function.blocks[0].operations[:0] = [address, Move(call.callee, [address.result], True)]
                    offered = True
    return offered


def _by_slot(program: Program) -> dict[tuple[int, str | None], dict[Symbol, None]]:
    """By offset and signature. The offsets count from the start of each run of methods in a vtable."""
    found: dict[tuple[int, str | None], dict[Symbol, None]] = defaultdict(dict)
    for initializer in program.initializers:
        places: dict[int, tuple[Symbol, int]] = {}
        start, following = 0, None
        for each in initializer.operations():
            if isinstance(each, Address):
                places[each.result] = each.symbol, 0
            elif isinstance(each, Offset) and each.base in places:
                places[each.result] = places[each.base][0], places[each.base][1] + each.amount
            elif isinstance(each, Store) and each.pointer in places and each.source in places:
                (table, at), (method, _) = places[each.pointer], places[each.source]
                start, following = start if (table, at) == following else at, (table, at + each.size)
                if table.name.startswith("_ZTV") and "~" not in method.written:
                    found[at - start, method.signature][method] = None
    return found
