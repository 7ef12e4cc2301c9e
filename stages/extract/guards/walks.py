"""A *walk* is a loop that stores through a pointer and moves it on, as often as one counter says.

It is judged as a copy of so many elements to where the pointer starts.
"""

from collections.abc import Iterator

from dyetrace.stages.extract.ir import BYTES, ELEMENTS, Offset, Store

from .cursors import steps_of
from .suspects import loop_limits
from .symbolic import WIDEST, Comparison, Facts, Frame, Known, Term, base_of, is_loop_variable, ordered, unwrapped
from .unsized import Use, values_of


def walks(facts: Facts, frame: Frame) -> Iterator[Use]:
    body, formulas = frame.body, frame.body.function.formulas
    stores = {body.origin(each.pointer): each for each in reversed(body.points) if isinstance(each, Store)}
    for pointer, store in stores.items():
        if not (phi := formulas.get(pointer)) or phi.operator != "phi" or len(phi.operands) != 2 or not store.at:
            continue
        start, step = phi.operands[0], body.definitions.get(body.origin(phi.operands[1]))
        if not isinstance(step, Offset) or step.how not in (BYTES, ELEMENTS) or body.origin(step.base) != pointer:
            continue
        known = facts.before(frame, body.points[store])
        if step.amount > 0 and (counter := _only_tested(frame.term(pointer), known)):
            for count, stops_at_zero in _rounds(frame, counter, known):
                bits = body.widths.get(body.origin(count), WIDEST)
                yield Use(store, store.at, start, [(count, bits)], step.amount, is_natural=stops_at_zero)


def _only_tested(pointer: Term, known: Known) -> Term | None:
    """The one variable of the pointer's loop that a test mentions, if that is not the pointer itself."""
    body = pointer.operands[0].body
    parts = {part for each in known if isinstance(each, Comparison) for side in each[1:] for part in side.parts}
    parts |= {inner for each in parts if each.operator == "distance" for inner in each.operands}
    header = body.points[body.definitions[pointer.operands[1]]].block
    tested = [
        each
        for each in set(map(base_of, parts))
        if is_loop_variable(each) and each.operands[0] is pointer.operands[0]
        if body.points[body.definitions[each.operands[1]]].block == header
    ]
    return tested[0] if len(tested) == 1 and tested[0] is not pointer else None


def _rounds(frame: Frame, counter: Term, known: Known) -> Iterator[tuple[int, bool]]:
    """The value that says how often a loop runs, and whether it does not run at all for a negative one."""
    steps = [step for step, _ in steps_of(counter)]
    if [each.number for each in steps] == [0, 1] and len(limits := list(loop_limits(counter, known))) == 1:
        yield from ((each, limits[0].operator != "unsigned") for each in values_of(frame, limits[0]))
    elif len(steps) == 2 and steps[1].number == -1:
        tests = filter(None, (ordered(each) for each in known if isinstance(each, Comparison)))
        stops_at_zero = any(larger is counter and smaller.low >= 0 for smaller, larger in tests)
        yield from ((each, stops_at_zero) for each in values_of(frame, unwrapped(steps[0])))
