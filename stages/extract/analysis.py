"""The whole way from parsed files to a value-flow graph."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dyetrace.kernels.common import progress
from dyetrace.stages.model import NumberedGraph

from .ir import Call, Program, Symbol, link, pass_long_jumps_up
from .models import Library, RuleSet
from .pointsto import PointsTo, add_dispatchers, solve
from .valueflow import FlowGraph, LocalFlows, add_memory, numbered, settle_streams


@dataclass(frozen=True)
class Extracted:
    graph: NumberedGraph
    unmodelled: tuple[str, ...]  # external functions
    unresolved: tuple[str, ...]  # where the indirect calls are that have no target
    without_lines: tuple[str, ...]  # files of IR that have no debug information


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """The analysis makes millions of small objects that it keeps, so searching them for garbage only takes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_cycle_collection()
def analyze(files: Iterable[bytes], rules: RuleSet) -> Extracted:
    """`files` are encoded programs."""
    advance = progress(4)
    program, library = Program(), Library(rules)
    for encoded in files:
        link(program, encoded)
    library.expand_direct_calls(program)
    advance(1)
    points_to, callees = _points_to(program, library)
    advance(1)
    pass_long_jumps_up(program.functions)
    graph = FlowGraph(points_to, LocalFlows(points_to.constraints))
    add_memory(graph)
    settle_streams(graph, rules)
    advance(1)
    unresolved = sorted({call.at for call, symbols in callees.items() if not symbols})
    places = tuple(f"{at.file}:{at.line}:{at.column}" for at in unresolved)
    return Extracted(numbered(graph), tuple(sorted(library.unmodelled)), places, tuple(program.without_lines))


def _points_to(program: Program, library: Library) -> tuple[PointsTo, dict[Call, list[Symbol]]]:
    """What the indirect calls turn out to reach may change the program, which is then solved again."""
    effort = None
    while True:
        points_to = solve(program, library.is_plain, effort)
        callees = points_to.callees()
        changed = library.expand_indirect_calls(program, callees)
        if effort is None:
            plain = {call: symbols for call, symbols in callees.items() if all(map(library.is_plain, symbols))}
            changed |= add_dispatchers(program, plain)
            changed |= any(call.returns_pointer and len(call.targets) == 1 for call in callees)  # perhaps an allocator
        if not changed:
            return points_to, callees
        effort = points_to.effort
        del points_to
