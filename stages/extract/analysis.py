"""The whole way from parsed files to a value-flow graph."""

from collections.abc import Container, Sequence

from dyetrace.kernels.common import progress, require_memory
from dyetrace.stages.model import Extraction

from .cxx import call_constructors, inline_library, keep_final_vtables, offer_methods, pass_exceptions_up
from .garbage import without_cycle_collection
from .guards import apply_guards
from .ir import Call, Program, Symbol, link, pass_long_jumps_up
from .models import Library, RuleSet, add_outside_callers
from .pointsto import FEW_TARGETS, PointsTo, add_dispatchers, guess_targets, solve, with_unknown_class
from .valueflow import FlowGraph, LocalFlows, add_memory, numbered, settle_kinds

_LEAST_EXPANSION = 20  # bytes for each byte of the encoded files. Real programs take 100 and more at their peak


@without_cycle_collection()
def analyze(
    files: Sequence[bytes], rules: RuleSet, entries: Sequence[str] = (), kept: Sequence[Container[int]] | None = None
) -> Extraction:
    """`files` are encoded programs, each with the symbols that are `kept` of it. `entries` are globs of names."""
    require_memory(_LEAST_EXPANSION * (sum(map(len, files)) if kept is None else max(map(len, files))), "the analysis")
    advance = progress(4)
    program, library = Program(), Library(rules)
    for number, encoded in enumerate(files):
        link(program, encoded, kept[number] if kept else None)
    keep_final_vtables(program)
    inline_library(program, library.is_plain)
    apply_guards(program, library, rules, add_outside_callers(program, entries, rules))
    library.expand_direct_calls(program)
    call_constructors(program)
    pass_exceptions_up(program)
    advance(1)
    points_to, callees = _points_to(program, library)
    advance(1)
    pass_long_jumps_up(program.functions)
    graph = FlowGraph(points_to, LocalFlows(points_to.constraints))
    add_memory(graph)
    settle_kinds(graph, rules)
    advance(1)
    # The C++ library has calls that only manage an object, which may well be empty.
    own = (call for call in callees if not call.via or call.via.endswith("operator()"))
    unresolved = sorted({call.at for call in own if not callees[call]})
    places = tuple(f"{at.file}:{at.line}:{at.column}" for at in unresolved)
    return Extraction(numbered(graph), unmodelled=tuple(sorted(library.unmodelled)), unresolved=places)


def _points_to(program: Program, library: Library) -> tuple[PointsTo, dict[Call, list[Symbol]]]:
    """What the indirect calls turn out to reach may change the program, which is then solved again."""
    effort = None
    guess_targets(program)
    while True:
        points_to = solve(program, library.is_plain, effort)
        callees = points_to.callees()
        guessed = {call: set(call.targets if len(call.targets) <= FEW_TARGETS else ()) for call in callees}
        changed = library.expand_indirect_calls(program, callees, points_to.stray_calls())
        if effort is None:
            plain = {call: symbols for call, symbols in callees.items() if all(map(library.is_plain, symbols))}
            changed |= add_dispatchers(program, plain)
            changed |= offer_methods(program, with_unknown_class(points_to))
            changed |= any(len(call.targets) <= FEW_TARGETS and set(call.targets) - guessed[call] for call in callees)
        if not changed:
            return points_to, callees
        effort = points_to.effort
        del points_to
