"""The sinks of `unchecked-allocation`, and the barriers where a size that leads to one is bounded.

The limit is the same for all allocations. So a bound is a barrier wherever it stands, and the search follows each
unbounded size back: from a parameter to its arguments, from a field to its stores, and from a call to its returns.
"""

from functools import partial

from dyetrace.stages.extract.ir import Call, Move, Position, Return, Store

from .checks import LARGEST
from .contexts import Contexts
from .edits import Edits
from .origins import origins
from .suspects import Suspect, add_sink, last_check, may_be_input, unbounded
from .symbolic import Allowance, Body, Known, Prover, Search, Term, argument, is_loop_variable, measured_text

RULE = "unchecked-allocation"
_STEPS = 16  # of a proof; a limit is seldom far from the size that it bounds
_FARTHEST = 3  # arguments, stores and returns between a bound and an allocation


class Allocations:
    def __init__(self, edits: Edits, contexts: Contexts) -> None:
        self._edits, self._contexts = edits, contexts
        self._followed: set[object] = set()
        self._todo: list[tuple[Body, int, int]] = []

    def add_sinks(self, body: Body) -> None:
        for call, (name, model, _) in body.calls.items():
            is_own = call.is_inlined or not call.via  # within the C++ library, the checks of a size are gone
            sizes = [argument(call, each) for each in model.allocation] if model and is_own else []
            suspects = [each for size in sizes for each in self._suspects(body, call, call.at, size)]
            text = f"decides how much {call.via or name}() allocates"
            add_sink(self._edits, body, call, call.at, RULE, text, suspects)
            self._todo += [(body, each.value, 0) for each in suspects]

    def add_barriers(self) -> None:
        edits = self._edits
        for body, value, distance in self._todo:
            for owner, user, source in (
                origins(edits.frames, body, value, self._followed) if distance < _FARTHEST else ()
            ):
                if (user, source) in self._followed or not may_be_input(edits.frames.root(owner).term(source)):
                    continue
                self._followed.add((user, source))
                at = user.at or owner.function.at
                suspects = [each.value for each in self._suspects(owner, user, at, source)]
                self._todo += [(owner, each, distance + 1) for each in suspects]
                if suspects != [source]:
                    points = not isinstance(user, Store) or user.points
                    bounded = edits.step(owner, user, [edits.current(user, source)], at, "is bounded", (RULE,), points)
                    edits.add(owner, user, Move(both := owner.function.new_value(), [bounded, *suspects], points))
                    edits.replace(user, source, both)

    def _suspects(self, body: Body, user: Call | Store | Return, at: Position, size: int) -> list[Suspect]:
        frame = self._edits.frames.root(body)
        if not size or not may_be_input(frame.term(size)):
            return []
        known = self._edits.facts.before(frame, body.points[user])
        values = unbounded(frame, size, partial(self._is_bounded, known, at))
        found = [Suspect(each, False, last_check(frame.term(each), known)) for each in values]
        return self._contexts.unaccepted(frame, body.points[user], RULE, found)

    def _is_bounded(self, known: Known, at: Position, size: Term) -> bool:
        """Any other value will do as a limit, and so will the length of a string that is in memory already."""
        terms = self._edits.frames.terms
        own = frozenset(each for each in size.parts if not any(map(measured_text, each.parts)))
        prover = Prover(Search(self._edits.facts, terms, at, Allowance(_STEPS), trusts=_is_other), known, own)
        return prover.proves(size, terms.number(LARGEST)) and prover.proves(terms.number(0), size)


def _is_other(atom: Term, suspects: frozenset[Term]) -> bool:
    return suspects.isdisjoint(atom.parts) and not is_loop_variable(atom)
