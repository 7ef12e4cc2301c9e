"""The sinks of `unchecked-allocation`, and the barriers where a size that leads to one is bounded.

The limit is the same for all allocations. So a bound is a barrier wherever it stands, and the search follows each
unbounded size back: from a parameter to its arguments, from a field to its stores, and from a call to its returns.
"""

from collections.abc import Iterator
from functools import partial

from dyetrace.stages.extract.ir import Call, Load, Move, Position, Return, Store

from .barriers import Barriers
from .edits import Edits
from .suspects import Suspect, add_sink, last_check, may_be_input, unbounded
from .symbolic import Allowance, Body, Known, Prover, Search, Term, argument, measured_text, variable_at

RULE = "unchecked-allocation"
LARGEST = 1 << 30
_STEPS = 16  # of a proof; a limit is seldom far from the size that it bounds
_FARTHEST = 3  # arguments, stores and returns between a bound and an allocation


class Allocations:
    def __init__(self, edits: Edits, barriers: Barriers) -> None:
        self._edits, self._barriers = edits, barriers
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
            for owner, user, source in self._origins(body, value) if distance < _FARTHEST else ():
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
        found = []
        for value in unbounded(frame, size, partial(self._is_bounded, known, at)):
            if may_be_input(frame.term(value)) and not self._barriers.cleans(
                frame, value, False, body.points[user], RULE
            ):
                found.append(Suspect(value, False, last_check(frame.term(value), known)))
        return found

    def _is_bounded(self, known: Known, at: Position, size: Term) -> bool:
        """Any other value will do as a limit, and so will the length of a string that is in memory already."""
        terms = self._edits.frames.terms
        own = frozenset(each for each in size.parts if not any(map(measured_text, each.parts)))
        prover = Prover(Search(self._edits.facts, terms, at, Allowance(_STEPS)), known, own)
        return prover.proves(size, terms.number(LARGEST)) and prover.proves(terms.number(0), size)

    def _origins(self, body: Body, start: int) -> Iterator[tuple[Body, Call | Store | Return, int]]:
        """The operations that hand this value to its function, each with its operand."""
        bodies, seen = self._edits.bodies, [start]
        for value in seen:
            definition = body.definitions.get(value)
            formula = body.function.formulas.get(value)
            inner = formula.operands if formula else definition.sources if isinstance(definition, Move) else []
            seen += [each for each in dict.fromkeys(inner) if each not in seen and len(seen) < 64]
            key = variable_at(body, definition.pointer) if isinstance(definition, Load) else (body, value)
            if inner or not key or key in self._followed:
                continue
            self._followed.add(key)
            if isinstance(key, str):
                yield from (
                    (owner, each, each.source) for owner, each in bodies.by_field[key] if isinstance(each, Store)
                )
            elif isinstance(definition, Call) and (callee := bodies.callee(body, definition)):
                yield from ((callee, each, each.values[0]) for each in callee.returns if len(each.values) == 1)
            elif (index := body.parameters.get(value)) is not None:
                for caller, call in bodies.callers[body.function]:
                    yield from ((caller, call, each) for each in call.arguments[index : index + 1])
