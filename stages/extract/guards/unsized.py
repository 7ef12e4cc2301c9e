"""Judges the use of a buffer by its unchecked numbers alone. That needs no size, but takes one into account.

An unchecked index, offset or count must be bounded, unless it is one of the buffer's own lengths. So must the limit of
a loop whose counter is the index, and the step of a cursor that is itself not tested.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from dyetrace.stages.extract.ir import ARRAY, INDEX, MEMBER, Call, Load, Offset, Position, Return, Store

from .checks import Checks
from .contexts import Contexts, Verdict
from .copies import product_of
from .cursors import compared_by_loop, steps_of, summands
from .decoded import variable_of
from .edits import Edits
from .lengths import LengthFinder, Lengths
from .short_tests import is_tested_short, whole_lengths
from .suspects import Suspect, last_check, loop_limits
from .symbolic import (
    CASE_TABLES,
    CLASS_TABLE,
    NEVER,
    WIDEST,
    Allowance,
    Body,
    Buffer,
    Comparison,
    Fact,
    Frame,
    Known,
    Prover,
    Search,
    Term,
    argument,
    base_of,
    buffer_at,
    is_loop_variable,
)
from .unchecked import Unchecked

_TABLE = 256  # elements of a table that any byte may index
_STEPS = 96  # of the proof that a test against a whole length is enough. Each sum in its way takes a few


class Use(NamedTuple):
    """An operation that touches `unit` bytes behind a pointer, times its counts."""

    operation: Load | Store | Call | Return
    at: Position
    pointer: int
    counts: list[tuple[int, int]]  # with their bits
    unit: int
    subscript: int = 0  # of a container, which has no pointer
    is_natural: bool = False  # it is not done with a negative count


class Unsized:
    def __init__(self, edits: Edits, contexts: Contexts, unchecked: Unchecked) -> None:
        self._edits, self._contexts, self._unchecked = edits, contexts, unchecked
        self._lengths, self._terms = LengthFinder(edits.frames), edits.frames.terms
        self._at_risk: dict[tuple[Body, Load | Store | Call | Return, int], bool] = {}

    def is_at_risk(self, body: Body, use: Use) -> bool:
        """A quick test, which most uses fail."""
        if (body, use.operation, use.pointer) not in self._at_risk:
            self._at_risk[body, use.operation, use.pointer] = self._find_risk(self._edits.frames.root(body), use)
        return self._at_risk[body, use.operation, use.pointer]

    def _find_risk(self, frame: Frame, use: Use) -> bool:
        body = frame.body
        values = [*_indices(body, use), *(value for value, _ in use.counts)]
        if all(each in body.function.constants for each in values) or _is_character_table(body, use.pointer):
            return False
        if any(self._is_suspect(frame.term(each)) for each in values):
            return True
        if not any(self._is_suspect(each) for counter in _counters(frame, use) for each in _around(counter)):
            return False
        known = self._edits.facts.before(frame, body.points[use.operation])
        return any(self._is_suspect(frame.term(value)) for value, _ in self._drivers(frame, use, known))

    def _is_suspect(self, term: Term) -> bool:
        """What the program keeps as its state is mostly right for reasons that no single function shows."""
        return self._contexts.is_direct(term) and bool(self._unchecked.leaves(term))

    def judge(self, rule: str, use: Use, frame: Frame) -> Verdict:
        body, point = frame.body, frame.body.points[use.operation]
        buffer = buffer_at(frame, use.pointer) if use.pointer else None
        may_get_size = not buffer and self._contexts.may_have_size(*_outermost(frame, use.pointer))
        if not self.is_at_risk(body, use):
            return Verdict([], may_get_size)
        if NEVER in (known := self._edits.facts.before(frame, point)):
            return Verdict([])
        for count, _ in use.counts if use.is_natural else ():
            known = known | {Comparison(">=", frame.term(count), self._terms.number(0)): Fact(0, use.at)}
        lengths = self._lengths.of(frame, use.pointer)
        is_walked = body.place(use.pointer).root in body.parameters and bool(_counters(frame, use))
        checks = self._unchecked.checks(frame, known, use.at, cache(partial(self._trusts, lengths, is_walked)))
        blamed = [
            each for each in self._blamed(frame, use, checks, lengths, buffer) if self._is_suspect(frame.term(each))
        ]
        suspects = [Suspect(each, False, last_check(frame.term(each), known)) for each in blamed]
        suspects = self._contexts.unaccepted(frame, point, rule, suspects)
        size, indices = buffer.size.number if buffer else lengths.size, _indices(body, use)
        is_below = bool(suspects and indices and not use.counts and not size)
        is_below = is_below and all(frame.term(each).low < 0 and checks.is_below(frame.term(each)) for each in indices)
        # Only a caller can tell whether a parameter is the length of the buffer, or has been checked.
        asked = blamed or [*indices, *(value for value, _ in use.counts)] * lengths.is_given
        asked += [value for value, _ in self._drivers(frame, use, known)] if lengths.is_given and not use.counts else []
        leaves = [leaf for each in asked for leaf in self._unchecked.leaves(frame.term(each))]
        is_open = any(leaf.operator == "parameter" for leaf in leaves) and (bool(blamed) or lengths.is_given)
        is_open |= lengths.is_given and bool(blamed) and not any(map(self._unchecked.decoded.has, leaves))
        return Verdict(suspects, may_get_size or is_open, size, is_below)

    def _trusts(self, lengths: Lengths, is_walked: bool, leaf: Term, is_limit: bool) -> bool:
        """A loop over a buffer that it is given is taken to be given its length too, unless that was just decoded."""
        if lengths.has(leaf) or (is_walked and not lengths.size and not self._unchecked.decoded.has(leaf)):
            return True
        if not is_limit or self._unchecked.decoded.has(leaf):
            return False
        variable = variable_of(leaf)
        return not variable or self._unchecked.decoded.is_foreign(variable) or self._lengths.is_length(variable)

    def _blamed(self, frame: Frame, use: Use, checks: Checks, lengths: Lengths, buffer: Buffer | None) -> list[int]:
        terms, indices = self._terms, _indices(frame.body, use)
        offset = buffer.offset if buffer else _offset(frame, use)
        end = terms.sum(offset, product_of(frame, use.counts, use.unit))
        size = buffer.size if buffer else terms.number(lengths.size) if lengths.size else None
        if not use.counts and not size and not lengths.is_allocated:
            indices = [each for each in indices if frame.term(each).low < 0 or frame.term(each).high >= _TABLE]
        values = [*indices, *(value for value, _ in use.counts)]
        if size:
            point = frame.body.points[use.operation]
            prover = self._contexts.prover(frame, point, use.at, Buffer(size, offset))
            prover = replace(prover, known=checks.known) if use.is_natural else prover
            if prover.proves(end, size):
                is_exact = use.counts or (size.number and prover.proves(terms.number(0), offset))
                lows = (each for each in indices if checks.leaves(frame.term(each)) and not is_exact)
                return [each for each in lows if not checks.is_natural(offset)]
            if not size.number and not use.counts and prover.proves(offset, size):  # off by one
                return [*indices, *(value for value, _ in self._drivers(frame, use, checks.known))]
            if size.number and checks.leaves(end) and not checks.is_below(end, size.number):
                wrong = [each for each in values if not checks.is_bounded(frame.term(each), 0)]
                return [part for each in wrong for part in checks.blamed(each)] or wrong
        blamed = [part for each in values for part in checks.blamed(each)]
        if blamed and len(values) > 1 and checks.is_bounded(end):
            blamed = [each for each in blamed if not checks.is_natural(frame.term(each))]
        for value, known in self._drivers(frame, use, checks.known, checks.leaves) if not use.counts else ():
            blamed += replace(checks, known=known).blamed(value)
        return blamed or self._tested_short(checks, use, lengths, buffer, end)

    def _tested_short(self, checks: Checks, use: Use, lengths: Lengths, buffer: Buffer | None, end: Term) -> list[int]:
        frame, known = checks.frame, checks.known
        if use.subscript or not (wholes := whole_lengths(frame, lengths, buffer, _source_of(frame, use))):
            return []
        values = [*(value for value, _ in use.counts), *_indices(frame.body, use)]
        numbers = [each for each in map(frame.term, values) if each.number is None]
        if not buffer and any(lengths.terms & self._unchecked.leaves(each) for each in numbers):
            return []  # the buffer may have been grown for this very access
        values += [value for value, _ in self._drivers(frame, use, known)] if not use.counts else []
        search = Search(self._edits.facts, self._terms, use.at, Allowance(_STEPS), is_lenient=True)
        return values if is_tested_short(Prover(search, known), numbers, end, wholes) else []

    def _drivers(
        self, frame: Frame, use: Use, known: Known, leaves: Callable[[Term], object] | None = None
    ) -> Iterator[tuple[int, Known]]:
        """The numbers that decide how far an index runs in its loop, each with what is known of it.

        No limit does if another has no unchecked `leaves`.
        """
        for index in map(frame.term, _indices(frame.body, use)):
            limits = [each for each in loop_limits(index, known) if each.operator != "number"]
            is_tested = bool(last_check(index, known))
            if limits and all(map(leaves or self._unchecked.leaves, loop_limits(index, known))):
                yield from ((value, known) for value in values_of(frame, limits[0]))
            for step, case in (each for cursor in summands(index) if not is_tested for each in steps_of(cursor)):
                values = values_of(frame, step) if step.number is None and case.frame is frame else []
                yield from ((value, self._edits.facts.in_case(case, use.at)) for value in values)


def _source_of(frame: Frame, use: Use) -> Term | None:
    """The start of the buffer, if a library reads from it."""
    if not isinstance(call := use.operation, Call) or not (model := frame.body.calls[call].model):
        return None
    return None if use.pointer == argument(call, model.fills) else base_of(frame.term(use.pointer))


def _counters(frame: Frame, use: Use) -> list[Term]:
    indices = [] if use.counts else _indices(frame.body, use)
    return [part for each in indices for part in frame.term(each).parts if is_loop_variable(part)]


def _around(counter: Term) -> list[Term]:
    """A loop's steps, and what its tests compare. They show without the facts, which cost more."""
    return [*(step for step, _ in steps_of(counter)), *compared_by_loop(counter)]


def _outermost(frame: Frame, pointer: int) -> tuple[Body, int]:
    """The function of a chain of calls that first has a pointer, and its value there."""
    while outer := frame.given(frame.body.place(pointer).root):
        frame, pointer = outer
    return frame.body, pointer


def _is_character_table(body: Body, pointer: int) -> bool:
    """What macros such as isdigit and tolower index."""
    load = body.definitions.get(body.place(pointer).root)
    call = body.definitions.get(load.pointer) if isinstance(load, Load) else None
    return isinstance(call, Call) and body.calls[call].name in (CLASS_TABLE, *CASE_TABLES)


def values_of(frame: Frame, term: Term) -> list[int]:
    inner = term.operands[1] if term.operator == "unsigned" and term.operands[0] in (32, WIDEST) else term
    return [value for value, each in frame.values.items() if each in (term, inner)][:1]


def _steps(body: Body, pointer: int) -> Iterator[Offset]:
    """The arithmetic on a pointer within its array."""
    while isinstance(step := body.definitions.get(body.origin(pointer)), Offset) and step.how not in (MEMBER, ARRAY):
        yield step
        pointer = step.base


def _indices(body: Body, use: Use) -> list[int]:
    return [use.subscript] if use.subscript else [each.index for each in _steps(body, use.pointer) if each.index]


def _offset(frame: Frame, use: Use) -> Term:
    terms = frame.terms
    offset = frame.term(use.subscript) if use.subscript else terms.number(0)
    for step in _steps(frame.body, use.pointer):
        count = frame.term(step.index) if step.how == INDEX else terms.number(1)
        offset = terms.sum(offset, terms.product(count, terms.number(step.amount)))
    return offset
