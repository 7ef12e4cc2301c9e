"""The sinks of `unchecked-index`: loads and stores that are not proved to stay in their array."""

from collections.abc import Iterator
from functools import partial

from dyetrace.stages.extract.ir import ARRAY, INDEX, MEMBER, Call, Load, Move, Offset, Return, Store

from .checks import LARGEST, Checks
from .contexts import Contexts, Verdict
from .edits import Edits
from .suspects import add_sink, limits_of, operands_to_blame, suspects_of
from .symbolic import NEVER, Body, Frame, Prover, Term, argument, base_of, buffer_at, ordered_pairs
from .unchecked import Unchecked
from .unsized import Unsized, Use
from .walks import walks

RULE = "unchecked-index"


class Indices:
    def __init__(self, edits: Edits, contexts: Contexts, unchecked: Unchecked, unsized: Unsized) -> None:
        self._edits, self._contexts, self._unchecked, self._unsized = edits, contexts, unchecked, unsized

    def add_sinks(self, body: Body) -> None:
        """A macro that takes an element apart, as `(p[i] << 8 | p[i + 1])` does, has one sink for all its accesses."""
        frame, flagged = self._edits.frames.root(body), set()
        for offset in [each for each in body.definitions.values() if isinstance(each, Offset) and each.index]:
            is_sized = self._contexts.may_have_size(body, offset.base)
            for access, pointer, size in self._accesses(body, offset.result, offset.amount):
                use = Use(access, access.at or body.function.at, pointer, [], size)
                judge = self._unsized.judge if isinstance(access, Call) else self._judge
                if not (is_sized and not isinstance(access, Call)) and not self._unsized.is_at_risk(body, use):
                    continue
                if (verdict := self._contexts.judged(body, partial(judge, RULE, use))).suspects:
                    array = array_in_words(verdict.size, offset.amount)
                    blamed = frozenset(frame.term(each.value) for each in verdict.suspects)
                    if (flaw := (use.at, type(access), base_of(frame.term(pointer)), array, blamed)) not in flagged:
                        flagged.add(flaw)
                        self._add(body, use, array, verdict)
                    break
        for use in walks(self._edits.facts, frame):
            # A count that it is given is mostly right, for reasons that only its callers show.
            if not any(map(self._unchecked.decoded.has, self._unchecked.leaves(frame.term(use.counts[0][0])))):
                continue
            verdict = self._contexts.judged(body, partial(self._unsized.judge, RULE, use))
            text = f"decides how far a loop writes into {array_in_words(verdict.size, use.unit)}"
            add_sink(self._edits, body, use.operation, use.at, RULE, text, verdict.suspects)
        for call, (_, model, _) in body.calls.items():
            if model and (index := argument(call, model.index)) and not call.via:
                use = Use(call, call.at, 0, [], 1, index)
                if self._unsized.is_at_risk(body, use):
                    verdict = self._contexts.judged(body, partial(self._unsized.judge, RULE, use))
                    self._add(body, use, "a container", verdict)

    def _add(self, body: Body, use: Use, indexed: str, verdict: Verdict) -> None:
        text = f"indexes {indexed}{', and may be negative' * verdict.is_only_negative}"
        add_sink(self._edits, body, use.operation, use.at, RULE, text, verdict.suspects)

    def _judge(self, rule: str, use: Use, frame: Frame) -> Verdict:
        buffer, terms, size = buffer_at(frame, use.pointer), frame.terms, use.unit
        if not buffer or not (room := buffer.size.number):
            return self._unsized.judge(rule, use, frame)
        if buffer.offset.low >= 0 and buffer.offset.high <= room - size:
            return Verdict([])
        point = frame.body.points[use.operation]
        prover = self._contexts.prover(frame, point, use.at, buffer)
        is_below = prover.proves(buffer.offset, terms.number(room - size))
        checks = self._unchecked.checks(frame, prover.known, use.at, lambda _leaf, _is_limit: False)
        if is_below:
            prover = prover.assuming(checks.forward_cursors(buffer.offset))
        if NEVER in prover.known or (is_below and prover.proves(terms.number(0), buffer.offset)):
            return Verdict([])
        is_bounded = partial(_is_within, prover, most=room // size - 1)
        indices = [value for owner, value in buffer.moved_by if owner is frame]
        blamed = [part for index in indices for part in operands_to_blame(frame, index, is_bounded)]
        suspects = [each for value in blamed for each in suspects_of(frame, value, prover.known) if not each.is_text]
        if not is_below:
            suspects += [each for value in blamed for each in limits_of(frame, value, prover.known)]
        suspects = self._contexts.unaccepted(frame, point, rule, suspects)
        needs_caller = bool(suspects) and prover.search.needs_caller
        if suspects and not is_below and _is_below_variable(prover, checks, buffer.offset):
            suspects = [each._replace(is_direct=each.is_direct and each.value not in blamed) for each in suspects]
        return Verdict(suspects, needs_caller, room, is_below)

    def _accesses(self, body: Body, pointer: int, size: int) -> Iterator[tuple[Load | Store | Call | Return, int, int]]:
        """The operations that touch an element, each with the pointer and the size that must lie in the array."""
        todo: list[tuple[int, tuple[int, int] | None]] = [(pointer, None)]
        for value, element in todo:
            for user in body.users.get(value, ()):
                if isinstance(user, Load | Store) and user.pointer == value and user.size > 0:
                    yield user, *(element or (value, user.size))
                elif isinstance(user, Call) and self._follows(body, user, value):
                    yield user, *(element or (value, 1))
                elif isinstance(user, Return) and size > 1:  # a pointer to bytes may be an end, which its caller tests
                    yield user, *(element or (value, size))
                elif isinstance(user, Move) and body.origin(user.result) != user.result:
                    todo.append((user.result, element))
                elif isinstance(user, Offset) and (element or user.how != INDEX):
                    todo.append((user.result, element or ((value, size) if user.how in (MEMBER, ARRAY) else None)))

    def _follows(self, body: Body, call: Call, pointer: int) -> bool:
        """Whether a callee reads through a pointer with no test of its own. The rules for copies judge their calls."""
        if model := body.calls[call].model:
            return not (model.length or model.fills or model.allocation) and (model.strings or bool(model.format))
        if not (callee := self._edits.bodies.callee(body, call)):
            return False
        given = {
            each.value
            for each, value in zip(callee.function.parameters, call.arguments, strict=False)
            if value == pointer
        }
        first = callee.function.blocks[0].operations
        return any(isinstance(each, Load | Store) and callee.place(each.pointer).root in given for each in first)


def array_in_words(size: int | None, unit: int) -> str:
    return f"an array of {size // unit:,} elements" if size else "a buffer"


def _is_below_variable(prover: Prover, checks: Checks, offset: Term) -> bool:
    """Whether it is tested against a trusted limit of unknown value, which is probably the right one."""
    pairs = ordered_pairs(prover.known)
    is_tested = any(larger.number is None and smaller.parts & offset.parts for smaller, larger in pairs)
    if not is_tested or not checks.is_below(offset, 0) or not checks.is_natural(offset):
        return False
    return not prover.proves(offset, prover.search.terms.number(LARGEST))


def _is_within(prover: Prover, term: Term, most: int) -> bool:
    number = prover.search.terms.number
    return prover.proves(term, number(most)) and prover.proves(number(0), term)
