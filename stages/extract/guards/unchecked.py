"""Which numbers may be as input chose them, with no check on the way. This decides where no buffer's size shows.

A term is *unchecked* if it is decoded from bytes, if it is loaded from memory that has no name, or if some argument,
store or return hands an unchecked value to it. A bound on the way ends that.
The steps of a cursor are left out: it is taken to stay in its buffer if it starts there.
"""

from collections.abc import Callable, Hashable, Iterator

from dyetrace.stages.extract.ir import Move, Position

from .checks import Checks, Trust, any_limit
from .cursors import is_cursor, summands
from .decoded import Decoded, variable_of
from .edits import Edits
from .origins import Handover, arguments_for, returns_of, stores_to
from .symbolic import ARITHMETIC, Frame, Known, Term, call_of, cases, is_mask

_FARTHEST = 8  # arguments, stores and returns between a decoded number and its use
_MOST_TERMS = 96  # that one number is computed from


class Unchecked:
    def __init__(self, edits: Edits, decoded: Decoded, heeds_bounds: bool = True) -> None:
        """If it heeds no bounds, it tells which numbers input may have had any part in."""
        self._edits, self.decoded, self._heeds_bounds = edits, decoded, heeds_bounds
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
                if len(seen) >= _MOST_TERMS and not self._heeds_bounds or (inner is None and self._is_unchecked(each)):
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
            is_bound = self._heeds_bounds and (is_mask(term) or (term.operator == "remainder" and term.low >= 0))
            return [] if is_bound and not all(map(self.leaves, operands)) else operands
        if found := cases(term):
            starts = [each for each in found if each.before < (each.block or 0)]
            return [each.term for each in (starts if self._heeds_bounds and is_cursor(term) else found)]
        if term.operator == "unknown":
            if not isinstance(frame := term.operands[0], Frame):
                return []
            if isinstance(move := frame.body.definitions.get(term.operands[1]), Move) and not move.tags:
                return [frame.term(each) for each in move.sources if each]
            return None if move else []
        return None

    def _is_unchecked(self, leaf: Term) -> bool:
        bodies = self._edits.bodies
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
            return is_open or self._is_handed((body, value), lambda: iter(arguments_for(bodies, body, value)))
        if not (made := call_of(leaf)):
            return False
        frame, call = made
        if callee := bodies.callee(frame.body, call):
            return self._is_handed(callee, lambda: iter(returns_of(callee)))
        model = frame.body.calls[call].model
        return not model or bool(model.flows)

    def _assignments(self, variable: str) -> Iterator[Handover]:
        for each in stores_to(self._edits.bodies, variable):
            if each.value and each.value not in each.body.function.constants:
                added = summands(self._edits.frames.root(each.body).term(each.value))
                if not added[1:] or not self._heeds_bounds or variable not in map(variable_of, added):
                    yield each

    def _is_handed(self, key: Hashable, handovers: Callable[[], Iterator[Handover]]) -> bool:
        if key not in self._handed and self._depth < _FARTHEST:
            self._handed[key], self._depth = False, self._depth + 1
            kept, self._leaves = self._leaves, {}  # what is found meanwhile rests on this answer being no
            self._handed[key] = any(map(self._hands_unchecked, handovers()))
            self._leaves, self._depth = kept, self._depth - 1
        return self._handed.get(key, not self._heeds_bounds)

    def _hands_unchecked(self, handover: Handover) -> bool:
        body, operation, value = handover
        frame = self._edits.frames.root(body)
        if not value or not self.leaves(frame.term(value)):
            return False
        if not self._heeds_bounds:
            return True
        known = self._edits.facts.before(frame, body.points[operation])
        return bool(self.checks(frame, known, operation.at or body.function.at).blamed(value))
