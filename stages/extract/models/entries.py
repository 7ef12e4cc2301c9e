"""The functions of a library that code outside it calls, with input in every parameter."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from dyetrace.stages.extract.ir import Block, Call, Function, Move, Operation, Program, Return

from .rules import API, GLOB_SIGNS, RuleSet
from .shipped import as_glob


def is_entry(name: str, globs: Sequence[str]) -> bool:
    return name in globs or any(fnmatchcase(name, as_glob(glob)) for glob in globs if not GLOB_SIGNS.isdisjoint(glob))


def add_outside_callers(program: Program, globs: Sequence[str], rules: RuleSet) -> None:
    """Each entry gets a caller of its own. So where the library calls it with constants, no input comes back."""
    entries = [each for each in program.functions if each.is_shown and is_entry(each.name, globs)]
    program.functions += [_caller(entry, rules.source_tags([API])) for entry in entries]


def _caller(entry: Function, tags: tuple[str, ...]) -> Function:
    caller = Function(f"caller of {entry.name}", entry.at)
    caller.parameters = [each._replace(value=caller.new_value()) for each in entry.parameters]
    operations: list[Operation] = []
    for parameter in (each for each in caller.parameters if each.position >= 0):
        source, text = caller.new_value(), f"input comes to {entry.name}() in {parameter.name}"
        operations += [Move(source, [], False, entry.at, text, tags), Move(parameter.value, [source], False)]
    call = Call([], 0, [each.value for each in caller.parameters], "", False, entry.at, targets=[entry])
    caller.blocks = [Block([*operations, call, Return([], entry.at)], [])]
    return caller
