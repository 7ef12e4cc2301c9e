"""Which values are to blame when a bound has no proof, and the sink that reads them."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from dyetrace.stages.extract.ir import Move, Operation, Position
from dyetrace.stages.extract.models import tag
from dyetrace.stages.report import cap_tag

from .edits import Edits
from .symbolic import (
    ARITHMETIC,
    Body,
    Comparison,
    Frame,
    Known,
    Term,
    call_of,
    cases,
    is_loop_variable,
    measured_text,
    ordered,
)

_SUMS = ("add", "sub", "mul", "shl", "or", "sext", "zext")
_DEEPEST_SUM = 8
_MOST_TERMS = 64


class Suspect(NamedTuple):
    value: int
    is_text: bool = False  # the value points to a string whose length is not bounded
    checked_at: Position | None = None
    is_direct: bool = True  # else it is only worth a note, as a number that the program has kept as its state


def unbounded(frame: Frame, value: int, is_bounded: Callable[[Term], bool], depth: int = 0) -> list[int]:
    return [] if is_bounded(frame.term(value)) else operands_to_blame(frame, value, is_bounded, depth)


def operands_to_blame(frame: Frame, value: int, is_bounded: Callable[[Term], bool], depth: int = 0) -> list[int]:
    """The operands of a sum that are too large on their own. If there are none, then the sum is."""
    formula = frame.body.function.formulas.get(frame.body.origin(value))
    if (
        not formula
        or not formula.operator.startswith(_SUMS)
        or frame.term(value).operator == "distance"
        or depth > _DEEPEST_SUM
    ):
        return [value]
    operands = [each for each in formula.operands if frame.term(each).number is None]
    search = operands_to_blame if len(formula.operands) == 1 else unbounded  # a wider type makes nothing smaller
    return [part for each in operands for part in search(frame, each, is_bounded, depth + 1)] or [value]


def leaves(term: Term, stops: Callable[[Term], bool] | None = None) -> list[Term]:
    """What a term is made of, through arithmetic, choices and small functions."""
    seen, found = [term], []
    for each in seen:
        if stops and stops(each):
            continue
        inner = [part for part in each.operands if isinstance(part, Term)] if each.operator in ARITHMETIC else []
        inner = inner or ([case.term for case in cases(each)] if len(seen) < _MOST_TERMS else [])
        found += [] if inner or each.number is not None else [each]
        seen += [part for part in dict.fromkeys(inner) if part not in seen]
    return found


def may_be_input(term: Term) -> bool:
    """A counter is none, and neither is the number of bytes that were read."""
    for leaf in leaves(term):
        model = made[0].body.calls[made[1]].model if (made := call_of(leaf)) else None
        gives = [operand for operands in model.source.values() for operand in operands] if model else []
        is_silent = model and not model.flows and all(operand.root != "return" for operand in gives)
        if leaf.operator != "comparison" and not (is_silent and made and not made[0].body.calls[made[1]].targets):
            return True
    return False


def suspects_of(frame: Frame, value: int, known: Known, source: int = 0) -> list[Suspect]:
    """The value, and the strings whose length it is. `source` stands in for a string that a caller measured."""
    term = frame.term(value)
    if not may_be_input(term):
        return []
    at, found = last_check(term, known), []
    for text in filter(None, map(measured_text, leaves(term))):
        own = [value for value, each in frame.values.items() if each is text.operands[0]]
        found += [Suspect(pointer, True, at) for pointer in own[:1] or [source] if pointer]
    return [Suspect(value, False, at), *found]


def loop_limits(index: Term, known: Known) -> dict[Term, Position]:
    """The values at which the loops end that a counter runs in, each with its test."""
    counters = {each for each in index.parts if is_loop_variable(each)}
    tests = ((ordered(key), fact.at) for key, fact in known.items() if isinstance(key, Comparison))
    return {pair[1]: at for pair, at in tests if pair and not counters.isdisjoint(pair[0].parts)}


def limits_of(frame: Frame, value: int, known: Known) -> list[Suspect]:
    found = []
    for limit, at in loop_limits(frame.term(value), known).items():
        inner = limit.operands[1] if limit.operator == "unsigned" else limit
        is_kept = (
            inner.operator == "load" and inner.origin.field
        )  # a count beside its array was checked when it was stored
        values = [] if is_kept else [value for value, term in frame.values.items() if term in (limit, inner)]
        found += [each._replace(checked_at=at) for each in suspects_of(frame, values[0], known)] if values else []
    return found


def last_check(term: Term, known: Known) -> Position | None:
    atoms = {each for each in term.parts if each.operator not in ARITHMETIC}
    atoms.update(part for atom in list(atoms) for case in cases(atom) for part in case.term.parts)
    for key, fact in reversed(known.items()):
        if isinstance(key, Comparison) and not atoms.isdisjoint(key.left.parts | key.right.parts):
            return fact.at
    return None


def add_sink(
    edits: Edits,
    body: Body,
    user: Operation,
    at: Position,
    rule: str,
    text: str,
    suspects: list[Suspect],
    after: bool = False,
) -> None:
    sources: dict[bool, list[int]] = {True: [], False: []}
    for value, is_text, checked_at, is_direct in {
        each[:2]: each for each in sorted(suspects, key=attrgetter("is_direct"))
    }.values():
        source = edits.text(body, user, value, at, after) if is_text else value
        if checked_at and not after:
            source = edits.step(body, user, [source], checked_at, "checked, which is not known to be enough")
        sources[is_direct].append(source)
    for is_direct, values in sources.items():
        tags = (tag("sink", rule),) if is_direct else (tag("sink", rule), cap_tag("note"))
        if values:
            edits.add(body, user, Move(body.function.new_value(), values, False, at, text, tags), after)
