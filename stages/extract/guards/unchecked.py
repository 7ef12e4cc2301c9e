"""Traces a number back to where it was decoded, without regard to whether those bytes were input.

A term is *unchecked* if it is decoded from bytes, if it is loaded from memory that has no name, or if some argument,
store or return hands an unchecked value to it. A bound on the way ends that. The steps of a cursor are left out: it is
taken to stay in its buffer if it starts there. Two more questions are answered so, with no regard to bounds.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum, auto

from dyetrace.stages.extract.ir import Call, Move, Position, Store

from .checks import Checks, Trust, any_limit
from .cursors import is_cursor, summands
from .decoded import Decoded, variable_of
from .edits import Edits
from .origins import Handover, arguments_for, returns_of, stores_to
from .symbolic import ARITHMETIC, BYTE_SWAPS, Facts, Frame, Known, Term, call_of, cases, is_mask

_FARTHEST = 8  # arguments, stores and returns between a decoded number and its use
_MOST_TERMS = 96  # that one number is computed from


class Question(Enum):
    UNCHECKED = auto()
    CHOSEN = auto()  # whether input may have had any part in it
    DIRECT = auto()  # whether it is decoded, and kept only in variables that hold nothing else


class Unchecked:
    def __init__(self, edits: Edits, decoded: Decoded, question: Question = Question.UNCHECKED) -> None:
        self._edits, self.decoded, self._question = edits, decoded, question
        self._heeds_bounds = question is Question.UNCHECKED
        self._leaves: dict[Term, frozenset[Term]] = {}
        self._handed: dict[Hashable, bool] = {}
        self._depth = 0

    def leaves(self, term: Term) -> frozenset[Term]:
        """The unchecked values that a term is computed from."""
        if term not in self._leaves:
            self._leaves[term] = frozenset()  # a mask in a loop asks for its own operands
            seen, found = {term: None}, set()
            todo = [term]
            for each in todo:
                inner = self._operands(each)
                is_cut_short = len(seen) >= _MOST_TERMS and self._question is Question.CHOSEN
                if is_cut_short or (inner is None and self._is_unchecked(each)):
                    found.add(each)
                new = [part for part in dict.fromkeys(inner or ()) if part not in seen and len(seen) < _MOST_TERMS]
                seen |= dict.fromkeys(new)
                todo += new
            self._leaves[term] = frozenset(found)
        return self._leaves[term]

    def checks(self, frame: Frame, known: Known, at: Position, trust: Trust = any_limit) -> Checks:
        return Checks(self._edits.facts, self.leaves, frame, known, at, trust)

    def _operands(self, term: Term) -> list[Term] | None:
        """None for a leaf."""
        if term.number is not None or term.operator == "comparison":
            return []
        if term.operator in (*ARITHMETIC, "complex", "abs", "labs", "llabs", "tolower", "toupper"):
            operands = [each for each in term.operands if isinstance(each, Term)]
            if self._heeds_bounds and term.operator == "remainder" and term.low >= 0:
                return operands[1:]
            if self._heeds_bounds and is_mask(term):  # the operand that is more likely the mask
                return [
                    min(
                        operands,
                        key=lambda each: (any(map(self.decoded.has, self.leaves(each))), len(self.leaves(each))),
                    )
                ]
            return operands
        if found := cases(term):
            starts = [each for each in found if each.before < (each.block or 0)]
            return [each.term for each in (starts if self._heeds_bounds and is_cursor(term) else found)]
        if term.operator == "load" and not variable_of(term) and not self.decoded.has(term):
            return _assigned_in_loop(term) or None
        if term.operator == "unknown":
            if not isinstance(frame := term.operands[0], Frame):
                return []
            if isinstance(move := frame.body.definitions.get(term.operands[1]), Move) and not move.tags:
                return [frame.term(each) for each in move.sources if each]
            return None if move else []
        return None

    def _is_unchecked(self, leaf: Term) -> bool:
        bodies = self._edits.bodies
        if leaf.operator == "load" and self._question is Question.DIRECT:
            return self._is_direct(leaf)
        if self.decoded.has(leaf) or leaf.operator == "unknown":
            return True
        if leaf.operator == "load":
            variable = variable_of(leaf)
            if not variable or self.decoded.is_foreign(variable):
                return True
            return self._is_handed(variable, lambda: self._assignments(variable))
        if leaf.operator == "parameter":
            body, value = leaf.operands[0].body, leaf.operands[1]
            is_open = bodies.has_unseen_callers(body)
            return is_open or self._is_handed((body, value), lambda: arguments_for(bodies, body, value))
        if not (made := call_of(leaf)):
            return False
        frame, call = made
        if callee := bodies.callee(frame.body, call):
            result = call.results.index(leaf.operands[1])
            return self._is_handed((callee, "result", result), lambda: returns_of(callee, result))
        model = frame.body.calls[call].model
        return not model or bool(model.flows)

    def _is_direct(self, load: Term) -> bool:
        if not (variable := variable_of(load)):
            return self.decoded.has(load) or load.operands[0].operator != "element"
        if self.decoded.is_filled(load):
            return True
        if not any(self._assignments(variable)):
            return self.decoded.has(load) or self.decoded.is_foreign(variable)
        return self._is_handed(variable, lambda: self._assignments(variable), all)

    def _assignments(self, variable: str) -> Iterator[Handover]:
        """Less those of constants, and as a rule those that only copy, move or reorder its own value."""
        for each in stores_to(self._edits.bodies, variable):
            if each.value and each.value not in each.body.function.constants:
                term = self._edits.frames.root(each.body).term(each.value)
                added = summands(term.operands[0] if term.operator in BYTE_SWAPS else term)
                if self._question is Question.CHOSEN or variable not in map(variable_of, added):
                    yield each

    def _is_handed(
        self, key: Hashable, handovers: Callable[[], Iterable[Handover]], joins: Callable[[Iterable[bool]], bool] = any
    ) -> bool:
        if key not in self._handed and self._depth < _FARTHEST:
            self._handed[key], self._depth = False, self._depth + 1
            kept, self._leaves = self._leaves, {}  # what is found meanwhile rests on this answer being no
            self._handed[key] = joins(map(self._hands_unchecked, handovers()))
            self._leaves, self._depth = kept, self._depth - 1
        return self._handed.get(key, self._question is Question.CHOSEN)

    def _hands_unchecked(self, handover: Handover) -> bool:
        body, operation, value = handover
        frame = self._edits.frames.root(body)
        if not value or not self.leaves(frame.term(value)):
            return False
        if not self._heeds_bounds:
            return True
        at = operation.at or body.function.at

        def is_bounded(known: Known) -> bool:
            return not self.checks(frame, known, at).blamed(value)

        if is_bounded(self._edits.facts.before(frame, body.points[operation])):
            return False
        after = list(_successes(self._edits.facts, frame, operation, at)) if isinstance(operation, Store) else []
        return not (after and all(map(is_bounded, after)))


def _successes(facts: Facts, frame: Frame, store: Store, at: Position) -> Iterator[Known]:
    """What is known on each way from a store out of its function, unless that tells its callers of a failure."""
    body, start = frame.body, frame.body.points[store].block
    callers = frame.shared.bodies.callers[body.function]
    is_heeded = bool(callers) and all(
        any(each in caller.users or each in caller.widths for each in call.results) for caller, call in callers
    )
    for left in body.returns:
        ways = cases(frame.term(left.values[0])) if left.values else []
        if not ways or ways[0].frame is not frame or ways[0].block != body.points[left].block:
            yield facts.before(frame, body.points[left])
            continue
        for way in (each for each in ways if each.before >= start):
            is_failure = way.term.high < 0 or (way.term.number == 0 and body.function.returns_pointer)
            if not (is_failure and is_heeded):
                yield facts.in_case(way, at)


def _assigned_in_loop(load: Term) -> list[Term]:
    """What a loop stores at a place, such as a count that a helper gives through a pointer, if no call does."""
    pointer, (frame, write), _ = load.operands
    if not isinstance(write, int) or not write or pointer.operator == "element":
        return []
    places = {value for value, term in frame.values.items() if term is pointer}
    users = [each for value in sorted(places) for each in frame.body.users.get(value, ())]
    if any(isinstance(each, Call) for each in users):
        return []
    return [frame.term(each.source) for each in users if isinstance(each, Store) and each.pointer in places]
