"""Interval analysis of terms under what is known. It settles most questions before the prover has to search."""

from .frames import cases
from .known import Comparison, Known, comparisons, intervals
from .terms import WIDEST, Term, Terms

_CHOICES = "phi", "select", "call"
_MOST_CHOICES = 32  # assignments of one variable; a long decoder has a dozen or two


class Ranges:
    def __init__(self, known: Known, terms: Terms) -> None:
        self._known, self._terms = known, terms
        self.comparisons = list(comparisons(known, terms))
        self._intervals = intervals(self.comparisons)

    def narrowed(self, term: Term) -> tuple[int, int]:
        """Its interval, by the comparisons with numbers alone."""
        low, high = self._intervals.get(term, (term.low, term.high))
        if term.operator in ("sum", "product") and (number := term.operands[1].number) is not None:
            ends = [
                each + number if term.operator == "sum" else each * number for each in self.narrowed(term.operands[0])
            ]
            return max(low, min(ends)), min(high, max(ends))
        if term.operator == "product":
            first, second = map(self.narrowed, term.operands)
            ends = [one * other for one in first for other in second]
            return max(low, min(ends)), min(high, max(ends))
        if (
            term.operator == "or"
            and min((pair := [self.narrowed(each) for each in term.operands])[0][0], pair[1][0]) >= 0
        ):
            return max(low, 0), min(high, pair[0][1] + pair[1][1])
        if term.operator == "power":  # of two
            return low, min(high, 1 << min(max(self.narrowed(term.operands[0])[1], 0), WIDEST))
        if term.operator == "floor":
            least, most = (each // term.operands[1].low for each in self.narrowed(term.operands[0]))
            return max(low, least), min(high, most)
        if term.operator in _CHOICES:
            least, most = self._range_of_choices(term)
            return max(low, least), min(high, most)
        if term.operator in ("signed", "unsigned"):
            least, most = self.narrowed(term.operands[1])
            is_reading = term.operator == "unsigned" and -term.high <= least and most <= term.high
            if is_reading and Comparison("!=", term.operands[1], self._terms.number(0)) in self._known:
                low = max(low, 1)
            if is_reading and Comparison("!=", term.operands[1], self._terms.number(-1)) in self._known:
                high = min(high, term.high - 1) if least >= -term.high // 2 else high
            return (max(low, least), min(high, most)) if term.low <= least and most <= term.high else (low, high)
        return low, high

    def _range_of_choices(self, term: Term) -> tuple[int, int]:
        """The intervals of all that it may be chosen from, in any round of a loop, as for a ring buffer's index."""
        seen, low, high = [term], term.high, term.low
        for each in seen:
            if each.operator in _CHOICES and cases(each) and len(seen) < _MOST_CHOICES:
                seen += [case.term for case in cases(each) if case.term not in seen]
                continue
            # A helper may put together what deeper ones return. What is known here holds for one round only.
            inner = (part.operands[0].depth for part in each.parts if part.operator in _CHOICES)
            is_deeper = term.operator == "call" and min(inner, default=0) > term.operands[0].depth
            least, most = Ranges({}, self._terms).narrowed(each) if is_deeper else (each.low, each.high)
            low, high = min(low, least), max(high, most)
        return (low, high) if low <= high else (term.low, term.high)
