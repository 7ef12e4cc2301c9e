"""All passes that read conditions. They run on the linked program, before its calls are bound to their models."""

from collections.abc import Container
from dataclasses import replace

from dyetrace.stages.extract.ir import Function, Program
from dyetrace.stages.extract.models import CONFIGURATION, Library, RuleSet

from . import allocations, indices, overflows
from .barriers import Barriers
from .bounds import COPY_RULE, READ_RULE, Bounds
from .contexts import Contexts
from .counts import add_count_sinks
from .decoded import Decoded
from .edits import Edits
from .emptying import empty_at_call, empty_at_stores, widen_sanitized
from .forwarding import forward_constants, forward_scratch
from .numbers import becomes_character, follow_case_tables, guard_printed_digits, guard_printed_numbers
from .operator_input import mark_response_file, reads_keyboard
from .programs import with_fixed_program
from .symbolic import Bodies, Body
from .translations import follow_searches, follow_tables, guard_escaped, guard_scansets
from .unchecked import Unchecked
from .unsized import Unsized


def apply_guards(program: Program, library: Library, rules: RuleSet, entries: Container[Function]) -> None:
    edits = Edits(Bodies(program, library), rules)
    barriers, enabled = Barriers(edits), {rule.name for rule in rules.enabled}
    decoded = Decoded(edits.frames)
    contexts, unchecked = Contexts(edits, barriers, decoded), Unchecked(edits, decoded)
    unsized = Unsized(edits, contexts, unchecked)
    bounds, sizes = Bounds(edits, contexts, unsized), allocations.Allocations(edits, contexts)
    sinks = {
        COPY_RULE: bounds.add_copies,
        READ_RULE: bounds.add_reads,
        indices.RULE: indices.Indices(edits, contexts, unchecked, unsized).add_sinks,
        allocations.RULE: sizes.add_sinks,
        overflows.RULE: overflows.Overflows(edits, contexts, unchecked).add_sinks,
    }
    for body in (edits.bodies.of[function] for function in program.functions if not function.is_library):
        if library.takes_input(body.function) or body.function in entries:
            forward_constants(edits, body)
        forward_scratch(edits, body)
        barriers.add(body)
        guard_scansets(edits, body)  # before the sinks, which read what a scan has written
        for add_sinks in (each for rule, each in sinks.items() if rule in enabled):
            add_sinks(body)
        _refine_calls(edits, body, library, tuple(sinks))
        add_count_sinks(edits, body)
        guard_printed_digits(edits, body)
        follow_tables(edits, body)
        follow_searches(edits, body)
        empty_at_stores(edits, body)
    sizes.add_barriers()
    edits.apply()


def _refine_calls(edits: Edits, body: Body, library: Library, of_sizes: tuple[str, ...]) -> None:
    for call, (_, model, _) in body.calls.items():
        if not model:
            guard_printed_numbers(edits, body, call, of_sizes)
            guard_escaped(edits, body, call)
        elif model.program:
            library.refined[call] = with_fixed_program(edits, body, call, model)
        elif model.number and becomes_character(edits, body, call.results):
            library.refined[call] = replace(model, number=False)
        else:
            follow_case_tables(edits, body, call)
            empty_at_call(edits, body, call)
            widen_sanitized(edits, body, call, model)
        if model and model.opens:
            mark_response_file(edits, body, call, model)
        if model and list(model.source) == ["file"] and reads_keyboard(edits, body, call, model):
            model = library.refined.get(call, model)
            library.refined[call] = replace(model, source={CONFIGURATION: model.source["file"]})
