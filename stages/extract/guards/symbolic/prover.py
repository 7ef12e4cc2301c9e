"""Proves linear inequalities on demand, after ABCD (Bodík, Gupta and Sarkar, PLDI 2000).

A goal is a sum that must not be positive. The search ends when the intervals of its atoms show that. Else it takes an
atom out of the goal, by a known inequality (a step of Fourier-Motzkin elimination), by going through the atom's cases,
or by induction over its loop. Arithmetic that may wrap around is an atom until it is shown not to. Each question has
a fixed number of steps, and one that runs out has no proof.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import permutations

from dyetrace.stages.extract.ir import Position

from .contracts import promises
from .facts import Facts
from .frames import Case, cases, is_loop_variable, writer_of
from .known import Comparison, Fact, Known, compared_by, joined, ordered
from .ranges import Ranges
from .terms import ARITHMETIC, WIDEST, Term, Terms, is_mask, range_of, unwrapped

Sum = dict[Term | None, int]  # the factor of each atom; that of None is the constant

_MOST_ELIMINATED = 5
_MOST_NESTED = 12
_FEWEST_STEPS = 16
_TRUSTED = 1 << 20  # what a limit of unknown value is taken to be
_ENDLESS = 1 << 2 * WIDEST


@dataclass
class Allowance:
    """The steps of each proof in one function. They halve whenever they run out, which bounds the cost of failures."""

    steps: int


@dataclass
class Search:
    """What all parts of one proof share."""

    facts: Facts
    terms: Terms
    at: Position
    allowance: Allowance
    is_lenient: bool = False  # nothing is negative, and nothing wraps around
    trusts: Callable[[Term, frozenset[Term]], bool] | None = None  # whether an atom is small, given the `suspects`
    splits: bool = True  # it goes through cases and loops, which is most of the cost of a failure
    needs_check: bool = False  # the range of a type does not count as a bound
    steps: int = 0
    nested: int = 0
    needs_caller: bool = False  # it met a value that only a caller knows


@dataclass
class Prover:
    search: Search
    known: Known
    suspects: frozenset[Term] = frozenset()  # what is to be bounded, as against the limits
    chosen: dict[Term, Term] = field(default_factory=dict)  # the case of each atom that is being gone through
    assumed: list[Sum] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._sums: dict[Term, Sum] = {}
        self._busy: set[Hashable] = set()
        ranges = Ranges(self.known, self.search.terms)
        self._comparisons, self.narrowed = ranges.comparisons, ranges.narrowed
        self._ordered = set(map(ordered, self._comparisons))
        self._compared = compared_by(self._comparisons)

    def proves(self, smaller: Term, larger: Term) -> bool:
        """Whether the first is at most the second."""
        if smaller is larger or (smaller, larger) in self._ordered:
            return True
        return self.narrowed(smaller)[1] <= self.narrowed(larger)[0] or self._starts(smaller, larger, False)

    def is_checked(self, term: Term, most: int) -> bool:
        """Whether checks keep it at most this far above the trusted values. Its type alone does not do that."""
        return self._starts(term, self.search.terms.number(most), True)

    def _starts(self, smaller: Term, larger: Term, needs_check: bool) -> bool:
        if not self.search.nested:
            self.search.steps = self.search.allowance.steps
        if self.search.steps <= 0 or self.search.nested >= _MOST_NESTED:
            return False
        self.search.nested += 1
        outer, self.search.needs_check = self.search.needs_check, needs_check
        holds = self._holds(self._difference(smaller, larger), frozenset())
        self.search.needs_check = outer
        self.search.nested -= 1
        if not self.search.nested and self.search.steps <= 0:
            self.search.allowance.steps = max(self.search.allowance.steps // 2, _FEWEST_STEPS)
        return holds

    def assuming(self, assumed: Iterable[Comparison]) -> "Prover":
        facts: Known = dict.fromkeys(assumed, Fact(0, self.search.at))
        return Prover(self.search, facts | self.known) if facts else self

    def _difference(self, left: Term, right: Term, more: int = 0) -> Sum:
        return _combined(_combined(self._sum(left), 1, self._sum(right), -1), 1, {None: more}, 1)

    def _sum(self, term: Term) -> Sum:
        if term.number is not None:
            return {None: term.number}
        if term in self.chosen and self.chosen[term] is not term:
            return self._sum(self.chosen[term])
        if term.operator == "sum":
            return _combined(self._sum(term.operands[0]), 1, self._sum(term.operands[1]), 1)
        if term.operator == "product" and term.operands[1].number is not None:
            return _combined(self._sum(term.operands[0]), term.operands[1].number, {}, 0)
        if term.operator in ("signed", "unsigned") and term not in self._sums and term not in self._busy:
            self._busy.add(term)
            exact = self._without_wrapping(term)
            self._busy.remove(term)
            if exact:
                self._sums[term] = self._sum(exact)
                self.assumed = [*self.assumed, _combined(self._sums[term], -1, {None: term.low}, 1)]
            elif (
                len(self._busy) < 2 or not self.search.splits
            ):  # else it may have failed only for want of a term that is being worked on
                self._sums[term] = {term: 1}
        return self._sums.get(term, {term: 1})

    def _without_wrapping(self, term: Term) -> Term | None:
        (bits, inner), number = term.operands, self.search.terms.number
        if self.search.is_lenient and bits >= 32:
            return inner
        low, high = range_of("signed", bits)
        is_reading = term.operator == "unsigned" and low <= inner.low and inner.high <= high
        proves = self.proves
        has_more = self.search.splits and (bool(self.assumed) or any(map(_has_more, term.parts)))
        is_deep = not self.search.splits and len(self._busy) > 2
        if is_deep or (not has_more and not self._is_compared_inside(term)):
            self.search.needs_caller |= any(map(_comes_from_caller, term.parts))
            proves = self._is_evident  # a search would only use up steps
        is_small = self.proves if bits >= 32 and term in self._compared and inner.size == 1 else proves
        if is_reading and is_small(term, number(high)):
            return inner
        for exact in dict.fromkeys((inner, self._unsigned_operands(inner, bits))):
            if exact is not term and proves(number(term.low), exact) and proves(exact, number(term.high)):
                return exact
        return None

    def _is_compared_inside(self, term: Term) -> bool:
        """Whether something is known of its parts, and not only of the whole."""

        def mentions(side: Term) -> bool:
            if side is term or side.parts.isdisjoint(term.parts):
                return False
            return term not in side.parts or any(mentions(each) for each in side.operands if isinstance(each, Term))

        return not self._compared.isdisjoint(term.parts) and any(
            mentions(side) for each in self._comparisons if each.relation != "!=" for side in each[1:]
        )

    def _is_evident(self, smaller: Term, larger: Term) -> bool:
        is_narrow = self.narrowed(smaller)[1] <= self.narrowed(larger)[0]
        return is_narrow or (bool(self.search.trusts) and self._highest(self._difference(smaller, larger), False) <= 0)

    def _highest(self, goal: Sum, needs_check: bool) -> int:
        ends = (factor * self._interval(atom, needs_check)[factor > 0] for atom, factor in goal.items() if atom)
        return goal.get(None, 0) + sum(ends)

    def _unsigned_operands(self, term: Term, bits: int) -> Term:
        """A term with the same lowest bits."""
        terms = self.search.terms
        if term.operator in ("sum", "product"):
            left, right = (self._unsigned_operands(each, bits) for each in term.operands)
            return terms.sum(left, right) if term.operator == "sum" else terms.product(left, right)
        if term.operator == "signed" and term.operands[0] >= bits:
            return self._unsigned_operands(term.operands[1], bits)
        return term if term.number is not None else terms.wrapped("unsigned", bits, term)

    def _interval(self, atom: Term, needs_check: bool) -> tuple[int, int]:
        search = self.search
        if search.trusts and search.trusts(atom, self.suspects):
            return max(atom.low, 0), 0 if needs_check else min(atom.high, _TRUSTED)
        low, high = self.narrowed(atom) if atom.operator == "product" else (atom.low, atom.high)
        return max(low, 0) if search.is_lenient else low, _ENDLESS if needs_check else high

    def _holds(self, goal: Sum, used: frozenset[Hashable]) -> bool:
        if self._highest(goal, self.search.needs_check) <= 0:
            return True
        atoms = sorted((atom for atom in goal if atom), key=lambda atom: -atom.serial)
        self.search.steps -= 1
        if self.search.steps <= 0 or len(used) > _MOST_ELIMINATED:
            return False
        for atom in atoms:
            self.search.needs_caller |= any(map(_comes_from_caller, atom.parts))
            for key, bound in self._bounds(atom, used):
                if (factor := bound.get(atom, 0)) * goal[atom] > 0:
                    rest = _combined(goal, abs(factor), bound, -abs(goal[atom]))
                    if self._holds(_combined(rest, 1, {None: 1 - abs(factor)}, 1), used | {key}):
                        return True
        if not self.search.splits:
            return False
        parts = sorted(
            {part for atom in atoms for part in atom.parts} - self.chosen.keys(), key=lambda part: -part.serial
        )
        return any(self._in_each_case(goal, part) for part in parts if part.operator not in ARITHMETIC)

    def _bounds(self, atom: Term, used: frozenset[Hashable]) -> Iterator[tuple[Hashable, Sum]]:
        """The inequalities that may have this atom in them."""
        names = {atom, *(term for term, case in self.chosen.items() if atom in case.parts)}
        names.update(atom.operands[1:] if atom.operator == "unsigned" else ())
        names.update(term for term, case in reversed(self.chosen.items()) if not names.isdisjoint(case.parts))
        for key in () if self._compared.isdisjoint(names) else reversed(self._comparisons):
            relation, left, right = key
            if key in used or (names.isdisjoint(left.parts) and names.isdisjoint(right.parts)):
                continue
            if relation == "!=" and key not in self._busy:
                self._busy.add(key)
                proves = self.proves if right.number is None else self._is_evident
                relation = ">" if proves(right, left) else "<" if proves(left, right) else relation
                self._busy.remove(key)
            if relation in ("<", "<=", "=="):
                yield key, self._difference(left, right, relation == "<")
            if relation in (">", ">=", "=="):
                yield key, self._difference(right, left, relation == ">")
        yield from ((id(each), self._expanded(each)) for each in self.assumed if id(each) not in used)
        if atom not in used and (atom, "defined") not in self._busy:
            self._busy.add((atom, "defined"))
            defined = list(self._by_definition(atom))
            self._busy.remove((atom, "defined"))
            yield from ((atom, self._difference(*pair)) for pair in defined)

    def _by_definition(self, atom: Term) -> Iterator[tuple[Term, Term]]:
        terms = self.search.terms
        zero = terms.number(0)
        if atom.operator in ("floor", "quotient") and (atom.operator == "floor" or self.proves(zero, atom.operands[0])):
            whole = terms.product(atom, atom.operands[1])
            yield from (
                (whole, atom.operands[0]),
                (atom.operands[0], terms.sum(whole, terms.number(atom.operands[1].low - 1))),
            )
        elif atom.operator == "ratio":
            if all(self.proves(zero, each) for each in atom.operands):
                yield from ((zero, atom), (atom, atom.operands[0]))
        elif atom.operator == "power":
            yield from [(atom, terms.number(most))] if (most := self.narrowed(atom)[1]) < atom.high else ()
        elif atom.operator == "product":
            yield from self._of_product(atom)
        elif is_loop_variable(atom):
            yield from self._of_countdown(atom)
        elif atom.operator == "and" and (mask := atom.operands[1].number or 0) < 0:  # it rounds down
            yield from ((atom, atom.operands[0]), (atom.operands[0], terms.sum(atom, terms.number(~mask))))
        elif atom.operator == "and" and self.search.needs_check and not is_mask(atom):
            yield from ((atom, each) for each in atom.operands[:1] if self.proves(zero, each))
        elif atom.operator in ("and", "remainder"):
            for index, operand in enumerate(atom.operands):
                if self.proves(zero, operand):
                    is_divisor = atom.operator == "remainder" and index
                    yield from (
                        [(terms.sum(atom, terms.number(1)), operand)] if is_divisor else [(zero, atom), (atom, operand)]
                    )
        else:
            yield from promises(atom, terms)

    def _of_countdown(self, counter: Term) -> Iterator[tuple[Term, Term]]:
        """One that goes down by 1 until its loop's test finds it at 0 lies between that and its start."""
        terms, (start, *steps) = self.search.terms, cases(counter)
        zero, lower = terms.number(0), terms.sum(counter, terms.number(-1))
        if not all(unwrapped(each.term) is lower for each in steps):
            return
        rounds = [self.search.facts.in_case(each, self.search.at) for each in steps]
        readings = counter, *(terms.wrapped("unsigned", bits, counter) for bits in (32, WIDEST))
        stops = {Comparison(relation, each, zero) for relation in ("!=", ">") for each in readings}
        if all(stops & known.keys() for known in rounds) and self.proves(zero, start.term):
            yield from ((zero, counter), (counter, start.term))
        elif all(each.term is lower for each in steps):  # signed arithmetic does not wrap around
            yield counter, start.term

    def _of_product(self, product: Term) -> Iterator[tuple[Term, Term]]:
        """A bound by division: for numbers that are not negative, a <= m / b gives a * b <= m."""
        zero = self.search.terms.number(0)
        ratios = sorted((each for each in self._compared if each.operator == "ratio"), key=lambda each: each.serial)
        if not ratios or not all(self.proves(zero, each) for each in product.operands):
            return
        for ratio in ratios:
            whole, divisor = ratio.operands
            for other, one in sorted(permutations(product.operands), key=lambda pair: pair[0] is not divisor):
                if self.proves(other, divisor) and self.proves(zero, whole) and self.proves(one, ratio):
                    yield product, whole

    def _in_each_case(self, goal: Sum, atom: Term) -> bool:
        search = self.search
        found = search.facts.possible(atom, self.known)
        if not found or search.nested >= _MOST_NESTED or search.steps <= 0:
            return False
        is_loop = is_loop_variable(atom)
        others = [each for each in goal if each and _bare(each) is not atom]
        if is_loop and any(_bare(each).operator != "parameter" for each in others):
            return False
        search.nested += 1
        holds = all(
            self._by_induction(goal, atom, case) if is_loop else self._in_case(goal, atom, case) for case in found
        )
        search.nested -= 1
        return holds

    def _for_case(self, atom: Term, case: Case, known: Known, chosen: dict[Term, Term], assumed: list[Sum]) -> "Prover":
        self.search.steps -= 1
        suspects = self.suspects | case.term.parts
        return replace(
            self, known=known, suspects=suspects, chosen=chosen | {atom: chosen.get(atom, case.term)}, assumed=assumed
        )

    def _in_case(self, goal: Sum, atom: Term, case: Case) -> bool:
        known = joined(self.known, self.search.facts.in_case(case, self.search.at))
        inner = self._for_case(atom, case, known, self.chosen, self.assumed)
        return inner._holds(inner._expanded(goal), frozenset())

    def _by_induction(self, goal: Sum, atom: Term, case: Case) -> bool:
        """What is known here holds for one round of the loop only, so each round starts from what its edge knows."""
        assumed = [goal] if case.before >= (case.block or 0) else []
        rounds = {each: each for each, chosen in self.chosen.items() if each is chosen} | {atom: atom}
        inner = self._for_case(atom, case, self.search.facts.in_case(case, self.search.at), rounds, assumed)
        after: Sum = {}
        for each, factor in goal.items():
            if each and _bare(each) is atom:
                each = case.term if each is atom else self.search.terms.wrapped("unsigned", each.operands[0], case.term)
            after = _combined(after, 1, {each: 1}, factor)
        return inner._holds(inner._expanded(after), frozenset())

    def _expanded(self, goal: Sum) -> Sum:
        total: Sum = {}
        for atom, factor in goal.items():
            total = _combined(total, 1, self._sum(atom) if atom else {None: 1}, factor)
        return total


def _has_more(term: Term) -> bool:
    """Whether more can be learnt of it than its interval."""
    return (
        term.operator not in ("sum", "product", "or", "signed", "unsigned", "parameter", "unknown", "load")
        or bool(cases(term))
        or bool(writer_of(term, "regexec"))
    )


def _bare(atom: Term) -> Term:
    return atom.operands[1] if atom.operator == "unsigned" else atom


def _comes_from_caller(term: Term) -> bool:
    if term.operator in ("load", "text"):
        return term.operands[1].write == 0
    return term.operator == "parameter" or (term.operator == "strlen" and _comes_from_caller(term.operands[0]))


def _combined(left: Sum, left_factor: int, right: Sum, right_factor: int) -> Sum:
    total = {atom: factor * left_factor for atom, factor in left.items()}
    for atom, factor in right.items():
        total[atom] = total.get(atom, 0) + factor * right_factor
    return {atom: factor for atom, factor in total.items() if factor}
