"""The sinks of `unbounded-copy` and `unchecked-index`: writes and reads that are not proved to stay in their buffer.

Where the buffer or the bound comes from a caller, the proof is tried again for each chain of calls that leads there.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

from dyetrace.stages.extract.ir import ARRAY, INDEX, MEMBER, Call, Load, Move, Offset, Position, Store
from dyetrace.stages.extract.models import Model

from .barriers import Barriers
from .copies import Copy, copies_of, source_of
from .edits import Edits
from .suspects import Suspect, add_sink, last_check, limits_of, may_be_input, operands_to_blame, suspects_of, unbounded
from .symbolic import (
    NEVER,
    Allowance,
    Body,
    Buffer,
    Comparison,
    Fact,
    Frame,
    Known,
    Point,
    Prover,
    Search,
    Term,
    argument,
    buffer_at,
    is_loop_variable,
    length_of,
    longest_text,
    variable_at,
)

COPY_RULE, INDEX_RULE = "unbounded-copy", "unchecked-index"
_STEPS = 96
_LONGEST_CHAIN = 3
_MOST_CHAINS = 24


class Verdict(NamedTuple):
    suspects: list[Suspect]
    needs_caller: bool = False
    size: int | None = None


class Bounds:
    def __init__(self, edits: Edits, barriers: Barriers) -> None:
        self._edits, self._barriers, self._terms = edits, barriers, edits.frames.terms
        self._allowances: dict[Body, Allowance] = defaultdict(lambda: Allowance(_STEPS))
        self._sized: dict[tuple[Body, int], bool] = {}

    def add_copies(self, body: Body) -> None:
        for call, (name, model, _) in body.calls.items():
            if not model or not (model.fills or model.scans) or call.via:
                continue
            for copy in copies_of(body, call, model):
                if self._may_have_size(body, copy.target):
                    verdict = self._in_contexts(body, partial(self._judge_copy, call, model, copy))
                    room = f", with room for {verdict.size:,} bytes" if verdict.size else ""
                    text = f"decides how much {name}() writes{room}"
                    add_sink(
                        self._edits,
                        body,
                        call,
                        call.at,
                        COPY_RULE,
                        text,
                        verdict.suspects,
                        not copy.counts and not copy.texts,
                    )

    def add_indices(self, body: Body) -> None:
        for offset in [each for each in body.definitions.values() if isinstance(each, Offset) and each.index]:
            if not self._may_have_size(body, offset.base):
                continue
            for access, pointer, size in _accesses(body, offset.result, offset.amount):
                at = access.at or body.function.at
                verdict = self._in_contexts(body, partial(self._judge_index, body.points[access], at, pointer, size))
                if verdict.suspects and verdict.size:
                    text = f"indexes an array of {verdict.size // offset.amount:,} elements"
                    add_sink(self._edits, body, access, at, INDEX_RULE, text, verdict.suspects)
                    break

    def _may_have_size(self, body: Body, pointer: int, depth: int = 0) -> bool:
        if buffer_at(self._edits.frames.root(body), pointer):
            return True
        index = body.parameters.get(body.place(pointer).root)
        if index is not None and (body, index) not in self._sized and depth < _LONGEST_CHAIN:
            self._sized[body, index] = False
            self._sized[body, index] = any(
                self._may_have_size(caller, each, depth + 1)
                for caller, call in self._edits.bodies.callers[body.function]
                for each in call.arguments[index : index + 1]
            )
        return index is not None and self._sized.get((body, index), False)

    def _in_contexts(self, body: Body, judge: Callable[[Frame], Verdict]) -> Verdict:
        bodies, suspects, sizes = self._edits.bodies, [], []
        chains: list[tuple[Body, list[tuple[Call, Body]]]] = [(body, [])]
        for top, chain in chains:
            verdict = judge(reduce(lambda frame, link: frame.enter(*link), chain, self._edits.frames.root(top)))
            callers = bodies.callers[top.function]
            is_final = bool(verdict.suspects) and (
                bodies.has_unseen_callers(top) or len(chains) + len(callers) > _MOST_CHAINS
            )
            if verdict.needs_caller and len(chain) < _LONGEST_CHAIN and not is_final:
                chains += [
                    (caller, [(call, top), *chain]) for caller, call in callers[: max(_MOST_CHAINS - len(chains), 0)]
                ]
            elif verdict.suspects:
                suspects += verdict.suspects
                sizes += [verdict.size] if verdict.size else []
        return Verdict(suspects, False, min(sizes, default=None))

    def _prover(self, frame: Frame, point: Point, at: Position, buffer: Buffer) -> Prover:
        """A buffer of computed size is taken to be computed without overflow, which is another rule's matter."""
        search = Search(
            self._edits.facts, self._terms, at, self._allowances[frame.body], is_lenient=buffer.size.number is None
        )
        return Prover(search, self._edits.facts.before(frame, point))

    def _unaccepted(self, frame: Frame, point: Point, rule: str, suspects: list[Suspect]) -> list[Suspect]:
        return [each for each in suspects if not self._barriers.cleans(frame, each.value, each.is_text, point, rule)]

    def _judge_index(self, point: Point, at: Position, pointer: int, size: int, frame: Frame) -> Verdict:
        buffer, terms = buffer_at(frame, pointer), self._terms
        if not buffer or not (room := buffer.size.number):
            return Verdict([], not buffer)
        if buffer.offset.low >= 0 and buffer.offset.high <= room - size:
            return Verdict([])
        prover = self._prover(frame, point, at, buffer)
        is_below = prover.proves(buffer.offset, terms.number(room - size))
        if NEVER in prover.known or (is_below and prover.proves(terms.number(0), buffer.offset)):
            return Verdict([])
        is_bounded = partial(_is_within, prover, most=room // size - 1)
        indices = [value for owner, value in buffer.moved_by if owner is frame]
        blamed = [part for index in indices for part in operands_to_blame(frame, index, is_bounded)]
        suspects = [each for value in blamed for each in suspects_of(frame, value, prover.known) if not each.is_text]
        if not is_below:
            suspects += [each for value in blamed for each in limits_of(frame, value, prover.known)]
        suspects = self._unaccepted(frame, point, INDEX_RULE, suspects)
        return Verdict(suspects, bool(suspects) and prover.search.needs_caller, room)

    def _judge_copy(self, call: Call, model: Model, copy: Copy, frame: Frame) -> Verdict:
        buffer, point = buffer_at(frame, copy.target), frame.body.points[call]
        if not buffer or not (copy.counts or buffer.size.number):
            return Verdict([], not buffer)
        if (
            copy.counts
            and buffer.offset.number is not None
            and not any(may_be_input(frame.term(each)) for each, _ in copy.counts)
        ):
            return Verdict([])
        prover = self._prover(frame, point, call.at, buffer)
        if NEVER in prover.known:
            return Verdict([])
        if buffer.moved_by and all(_is_fill_level(*each) for each in buffer.moved_by):
            within = (
                Comparison(">=", buffer.offset, self._terms.number(0)),
                Comparison("<=", buffer.offset, buffer.size),
            )
            prover = _assuming(prover, within)
        if copy.counts:
            suspects = self._of_counts(frame, prover, buffer, copy, model, argument(call, source_of(model)))
        elif copy.texts:
            suspects = self._of_texts(frame, prover, buffer, copy, model, point)
        elif copy.more * model.unit > (buffer.size.number or 0) or not copy.more:
            return Verdict([Suspect(copy.target, True)], False, buffer.size.number)
        else:
            suspects = []
        suspects = self._unaccepted(frame, point, COPY_RULE, suspects)
        return Verdict(suspects, bool(suspects) and prover.search.needs_caller, buffer.size.number)

    def _fits(self, prover: Prover, buffer: Buffer, length: Term, unit: int) -> bool:
        terms = self._terms
        return prover.proves(terms.sum(buffer.offset, terms.product(length, terms.number(unit))), buffer.size)

    def _of_counts(
        self, frame: Frame, prover: Prover, buffer: Buffer, copy: Copy, model: Model, source: int
    ) -> list[Suspect]:
        terms = self._terms
        length = reduce(
            terms.product, (terms.wrapped("unsigned", bits, frame.term(each)) for each, bits in copy.counts)
        )
        if not may_be_input(terms.sum(length, buffer.offset)) or self._fits(prover, buffer, length, model.unit):
            return []

        def is_bounded(term: Term) -> bool:
            return prover.proves(terms.number(0), term) and prover.proves(term, buffer.size)

        values = [value for value, _ in copy.counts] + [value for owner, value in buffer.moved_by if owner is frame]
        blamed = [part for value in values for part in unbounded(frame, value, is_bounded)] or values
        return [each for value in blamed for each in suspects_of(frame, value, prover.known, source)]

    def _of_texts(
        self, frame: Frame, prover: Prover, buffer: Buffer, copy: Copy, model: Model, point: Point
    ) -> list[Suspect]:
        terms, lengths = self._terms, {}
        total, checks = terms.number(copy.more), prover.known
        within = (
            Comparison("<=", length_of(frame.text(pointer, point), terms), terms.number(longest))
            for pointer, _ in copy.texts
            if (longest := longest_text(frame, pointer)) is not None
        )
        prover = _assuming(prover, within)
        for pointer, most in copy.texts:
            length = length_of(frame.text(pointer, point), terms)
            if most is not None and not prover.proves(length, terms.number(most)):
                length = terms.number(most)
            lengths[pointer], total = length, terms.sum(total, length)
        held = length_of(frame.text(copy.target, point), terms) if model.appends else terms.number(0)
        # What a buffer already holds is seldom known, so a string that leaves room for anything is let pass.
        if self._fits(prover, buffer, terms.sum(total, held), model.unit) or (
            model.appends and self._fits(prover, buffer, terms.sum(total, terms.number(1)), model.unit)
        ):
            return []
        start = buffer._replace(offset=terms.number(0))
        blamed = [
            each
            for each, length in lengths.items()
            if not self._fits(prover, start, terms.sum(length, terms.number(1)), model.unit)
        ]
        pointers = [each for each in blamed or lengths if frame.term(each).operator != "literal"]
        return [Suspect(each, True, last_check(lengths[each], checks)) for each in pointers]


def _assuming(prover: Prover, assumed: Iterable[Comparison]) -> Prover:
    facts: Known = dict.fromkeys(assumed, Fact(0, prover.search.at))
    return Prover(prover.search, facts | prover.known) if facts else prover


def _is_within(prover: Prover, term: Term, most: int) -> bool:
    number = prover.search.terms.number
    return prover.proves(term, number(most)) and prover.proves(number(0), term)


def _is_fill_level(frame: Frame, value: int) -> bool:
    """A count that the function itself advances. It stays in the buffer if each write does, so that is assumed."""
    body = frame.body
    while (formula := body.function.formulas.get(value := body.origin(value))) and formula.operator.endswith("ext"):
        value = formula.operands[0]
    name = variable_at(body, load.pointer) if isinstance(load := body.definitions.get(value), Load) else ""
    stores = (each for each in body.points if isinstance(each, Store) and variable_at(body, each.pointer) == name)
    return (
        any(frame.term(value) in frame.term(each.source).parts for each in stores)
        if name
        else is_loop_variable(frame.term(value))
    )


def _accesses(body: Body, pointer: int, size: int) -> Iterator[tuple[Load | Store, int, int]]:
    """The loads and stores in an element, each with the pointer and the size that must lie in the array."""
    todo: list[tuple[int, tuple[int, int] | None]] = [(pointer, None)]
    for value, element in todo:
        for user in body.users.get(value, ()):
            if isinstance(user, Load | Store) and user.pointer == value and user.size > 0:
                yield user, *(element or (value, user.size))
            elif isinstance(user, Move) and body.origin(user.result) != user.result:
                todo.append((user.result, element))
            elif isinstance(user, Offset) and (element or user.how != INDEX):
                todo.append((user.result, element or ((value, size) if user.how in (MEMBER, ARRAY) else None)))
