"""The functions of a library that code outside it calls, with input in every parameter but its own handles."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from dyetrace.stages.extract.ir import Block, Call, Function, Move, Operation, Program, Return, Symbol

from .rules import API, GLOB_SIGNS, RuleSet
from .shipped import as_glob


def is_entry(name: str, globs: Sequence[str]) -> bool:
    return name in globs or any(fnmatchcase(name, as_glob(glob)) for glob in globs if not GLOB_SIGNS.isdisjoint(glob))


def add_outside_callers(program: Program, globs: Sequence[str], rules: RuleSet) -> set[Function]:
    """Each entry gets a caller of its own. So where the library calls it with constants, no input comes back.

    Returns the entries. A caller that passes a handle is exported, so that all of them share what a handle holds.
    """
    entries = [each for each in program.functions if each.is_shown and is_entry(each.name, globs)]
    made = {name for each in program.functions for name in each.handles[:1]}
    made |= {name[1:] for each in program.functions for name in each.handles[1:] if name.startswith("*")}
    made = set() if "main" in program.exported else made - {""}
    for entry in entries:
        handles = {position for position, name in enumerate(entry.handles[1:]) if name.lstrip("*") in made}
        program.functions.append(caller := _caller(entry, rules.source_tags([API]), handles))
        if handles:
            program.exported[caller.name] = Symbol(caller.name, exported=True, signature="", definitions=[caller])
    return set(entries)


def _caller(entry: Function, tags: tuple[str, ...], handles: set[int]) -> Function:
    caller = Function(f"caller of {entry.name}", entry.at)
    caller.parameters = [each._replace(value=caller.new_value()) for each in entry.parameters]
    operations: list[Operation] = []
    for parameter in (each for each in caller.parameters if each.position >= 0 and each.position not in handles):
        source, text = caller.new_value(), f"input comes to {entry.name}() in {parameter.name}"
        operations += [Move(source, [], False, entry.at, text, tags), Move(parameter.value, [source], False)]
    call = Call([], 0, [each.value for each in caller.parameters], "", False, entry.at, targets=[entry])
    caller.blocks = [Block([*operations, call, Return([], entry.at)], [])]
    return caller
