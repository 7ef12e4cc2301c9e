"""What the rules for buffers share.

Where a buffer or a bound comes from a caller, a proof is tried again for each chain of calls that leads there.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from dyetrace.stages.extract.ir import Call, Position

from .barriers import Barriers
from .decoded import Decoded
from .edits import Edits
from .suspects import Suspect
from .symbolic import Allowance, Body, Buffer, Frame, Point, Prover, Search, Term, buffer_at
from .unchecked import Question, Unchecked

_STEPS = 96
_LONGEST_CHAIN = 3
_MOST_CHAINS = 24


class Verdict(NamedTuple):
    suspects: list[Suspect]
    needs_caller: bool = False
    size: int | None = None
    is_only_negative: bool = False  # the upper bound has a proof


class Contexts:
    def __init__(self, edits: Edits, barriers: Barriers, decoded: Decoded) -> None:
        self._chosen, self._direct = (Unchecked(edits, decoded, each) for each in (Question.CHOSEN, Question.DIRECT))
        self._edits, self._barriers, self._terms = edits, barriers, edits.frames.terms
        self._allowances: dict[Body, Allowance] = defaultdict(lambda: Allowance(_STEPS))
        self._sized: dict[tuple[Body, int], bool] = {}

    def may_have_size(self, body: Body, pointer: int, depth: int = 0) -> bool:
        if buffer_at(self._edits.frames.root(body), pointer):
            return True
        index = body.parameters.get(body.place(pointer).root)
        if index is not None and (body, index) not in self._sized and depth < _LONGEST_CHAIN:
            self._sized[body, index] = False
            self._sized[body, index] = any(
                self.may_have_size(caller, each, depth + 1)
                for caller, call in self._edits.bodies.callers[body.function]
                for each in call.arguments[index : index + 1]
            )
        return index is not None and self._sized.get((body, index), False)

    def judged(self, body: Body, judge: Callable[[Frame], Verdict]) -> Verdict:
        bodies, suspects, sizes, is_only_negative = self._edits.bodies, [], [], True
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
                is_only_negative &= verdict.is_only_negative
                if not verdict.size:  # no other chain would change what the finding says
                    break
                sizes.append(verdict.size)
        return Verdict(suspects, False, min(sizes, default=None), is_only_negative)

    def prover(self, frame: Frame, point: Point, at: Position, buffer: Buffer) -> Prover:
        """A buffer of computed size is taken to be computed without overflow, which is another rule's matter."""
        search = Search(
            self._edits.facts, self._terms, at, self._allowances[frame.body], is_lenient=buffer.size.number is None
        )
        return Prover(search, self._edits.facts.before(frame, point))

    def unaccepted(self, frame: Frame, point: Point, rule: str, suspects: list[Suspect]) -> list[Suspect]:
        """Less those that a validator accepts, and numbers that the program makes up all by itself."""
        suspects = [each for each in suspects if each.is_text or self._chosen.leaves(frame.term(each.value))]
        return [
            each._replace(is_direct=each.is_text or self.is_direct(frame.term(each.value)))
            for each in suspects
            if not self._barriers.cleans(frame, each.value, each.is_text, point, rule)
        ]

    def is_direct(self, term: Term) -> bool:
        return bool(self._direct.leaves(term))
