"""Whether the tests on the way to a point bound an unchecked number.

A bound must hold on both sides. Its limit is a constant or a *trusted* value: one that is not unchecked, or that the
caller accepts. The range of a type is no bound.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

from dyetrace.stages.extract.ir import Position

from .cursors import compared_by_loop, steps_of
from .symbolic import (
    WIDEST,
    Allowance,
    Case,
    Comparison,
    Fact,
    Facts,
    Frame,
    Known,
    Prover,
    Search,
    Term,
    Terms,
    call_of,
    is_loop_variable,
    joined,
    ordered,
    ordered_pairs,
    tests_in,
    unwrapped,
)

LARGEST = 1 << 30  # of the constants that count as a limit
_STEPS = 16  # of a proof; a limit is seldom far from the number that it bounds
_DEEPEST_SUM = 8
_DEEPEST_CHOICE = 4
_GROWING = ("add", "sub", "mul", "shl", "or", "sext", "zext")

Trust = Callable[[Term, bool], bool]  # of an unchecked leaf, and whether it is only a limit: whether it is safe here


def any_limit(leaf: Term, is_limit: bool) -> bool:
    """The trust where no buffer is at hand, so that any limit may be its length."""
    return is_limit


@dataclass
class Checks:
    facts: Facts
    unchecked: Callable[[Term], frozenset[Term]]  # gives the unchecked leaves of a term
    frame: Frame
    known: Known
    at: Position
    trust: Trust = any_limit
    forward: frozenset[Term] = frozenset()  # the cursors whose steps are being checked: by induction, not negative

    def __post_init__(self) -> None:
        self._zero = self.frame.terms.number(0)
        self._provers: dict[tuple[Term, ...], Prover] = {}
        self.known = {key: fact for key, fact in self.known.items() if not _ends_a_count(key)}
        of_pointers = [each for pair in ordered_pairs(self.known) for each in _of_pointers(self.frame.terms, *pair)]
        self.known = dict.fromkeys(of_pointers, Fact(0, self.at)) | self.known
        self._tests = tests_in(self.known)
        self._ordered = ordered_pairs(self.known)
        self._compared = frozenset().union(
            *(side.parts for each in self._tests if each.relation != "!=" for side in each[1:])
        )

    def leaves(self, term: Term) -> list[Term]:
        return [each for each in self.unchecked(term) if not self.trust(each, False)]

    def _trusts(self, atom: Term, suspects: frozenset[Term]) -> bool:
        is_limit = suspects.isdisjoint(atom.parts)
        if is_limit and (made := call_of(atom)) and any(suspects & made[0].term(it).parts for it in made[1].arguments):
            return False  # as in `read(from, into, n) == n`
        if is_limit and self.trust is any_limit:  # with no need to trace it
            return True
        return all(self.trust(each, is_limit) for each in self.unchecked(atom))

    def prover(self, *suspects: Term) -> Prover:
        if suspects not in self._provers:
            search = Search(self.facts, self.frame.terms, self.at, Allowance(_STEPS), trusts=self._trusts, splits=False)
            self._provers[suspects] = Prover(search, self.known, frozenset().union(*(each.parts for each in suspects)))
        return self._provers[suspects]

    def _in_case(self, case: Case, outer: Known) -> "Checks":
        return replace(self, known=joined(outer, self.facts.in_case(case, self.at)))

    def is_below(self, term: Term, most: int = LARGEST) -> bool:
        return self.prover(term).is_checked(term, most)

    def is_natural(self, term: Term) -> bool:
        return term.low >= 0 or self.prover(term).assuming(self.forward_cursors(term)).proves(self._zero, term)

    def forward_cursors(self, term: Term) -> Iterator[Comparison]:
        """That those cursors in a term are not negative which start so, and take only bounded steps forward."""

        def is_forward(cursor: Term, step: Term, case: Case) -> bool:
            if step.low >= 0 and step.high <= LARGEST:
                return True
            checks = replace(self, known=self.facts.in_case(case, self.at), forward=self.forward | {cursor})
            is_step = case.before >= (case.block or 0) and checks.leaves(step)
            return checks.is_bounded(step) if is_step else checks.prover(step).proves(self._zero, step)

        for cursor in sorted(term.parts, key=lambda each: each.serial):
            if cursor in self.forward or ((steps := steps_of(cursor)) and all(is_forward(cursor, *it) for it in steps)):
                yield Comparison(">=", cursor, self._zero)

    def is_bounded(self, term: Term, most: int = LARGEST, depth: int = 0) -> bool:
        """On both sides, as a negative number is huge without its sign. The common forms need no search."""
        if not self.leaves(term):
            return True
        core = _without_sign(term)
        for smaller, larger in self._ordered:
            is_same = smaller.operator == "unsigned" and _without_sign(smaller) is core and core.high <= smaller.high
            if is_same and (larger.high <= most or (larger.number is None and self._trusts(larger, term.parts))):
                return True
        if not self._compared.isdisjoint(term.parts) and self._is_proved(term, most):
            return True
        if is_loop_variable(core) or depth == _DEEPEST_CHOICE:
            return False
        found = self.facts.possible(core, self.known)
        return bool(found) and all(
            self._in_case(each, self.known)._is_bounded_case(each, found, most, depth + 1) for each in found
        )

    def _is_bounded_case(self, case: Case, found: list[Case], most: int, depth: int) -> bool:
        """A case that is chosen for being the smaller of two is only a limit."""
        others = frozenset().union(*(each.term.parts for each in found)) - case.term.parts
        is_minimum = any(case.term.parts & smaller.parts and others & larger.parts for smaller, larger in self._ordered)
        if (
            is_minimum
            and self.leaves(case.term)
            and self._trusts(case.term, frozenset())
            and self.is_natural(case.term)
        ):
            return True
        return self.is_bounded(case.term, most, depth)

    def _is_proved(self, term: Term, most: int) -> bool:
        if self.is_below(term, most) and self.is_natural(term):
            return True
        is_read = term.low < 0 and any(each.left.operator == "unsigned" for each in self._tests)
        return is_read and self.is_below(self.frame.terms.wrapped("unsigned", WIDEST, term), most)

    def blamed(self, value: int, depth: int = 0) -> list[int]:
        """The unchecked parts of a number that have no bound. Bounded parts may still make a negative difference."""
        frame = self.frame
        term, formula = frame.term(value), frame.body.function.formulas.get(frame.body.origin(value))
        if self.is_bounded(term):
            return []
        if not formula or not formula.operator.startswith(_GROWING) or depth > _DEEPEST_SUM:
            return [value]
        if formula.operator.startswith("sub") and not self.is_natural(term):
            return [value]
        return [part for each in formula.operands for part in self.blamed(each, depth + 1)]


def _ends_a_count(fact: Hashable) -> bool:
    """Whether it says that a loop's counter has run up to a number, which is no bound on that number."""
    if not (isinstance(fact, Comparison) and (pair := ordered(fact)) and is_loop_variable(unwrapped(pair[1]))):
        return False
    return pair[0].number is None and unwrapped(pair[0]) in map(unwrapped, compared_by_loop(unwrapped(pair[1])))


def _of_pointers(terms: Terms, smaller: Term, larger: Term) -> Iterator[Comparison]:
    """What `p + n <= end` or `k <= end - (p + n)` says of n. The distance between the two bases is trusted."""
    if (left := _without_sign(larger)).operator == "distance":
        larger, smaller = left.operands
    offset, room = (_indices_in(terms, _without_sign(each)) for each in (smaller, larger))
    if offset.number is None:
        yield Comparison("<=", offset, terms.sum(room, terms.make("room", within=(0, LARGEST << 1))))


def _indices_in(terms: Terms, pointer: Term) -> Term:
    offset = terms.number(0)
    while pointer.operator in ("moved", "element"):
        offset = terms.sum(offset, pointer.operands[1]) if pointer.operator == "element" else offset
        pointer = pointer.operands[0]
    return offset


def _without_sign(term: Term) -> Term:
    """A number that was only read as unsigned. It is the same as the term wherever one of them is small."""
    is_reading = term.operator == "unsigned" and term.operands[1].high <= term.high
    return term.operands[1] if is_reading else term
