"""Sets of facts. Each has a mask of what is ruled out, so two checks add up by OR, and two paths agree on their AND."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from dyetrace.stages.extract.ir import Position

from .characters import CHARACTERS, EVERYTHING, closed, is_character
from .terms import Term, Terms, unwrapped

MOST_FACTS = 64  # older ones are forgotten
LARGEST_LISTED = 4096

NEVER = "never"  # the key of the fact that no run gets here, as where a caller passes a constant for a switch


class Comparison(NamedTuple):
    relation: str
    left: Term
    right: Term


class Listed(NamedTuple):
    """A number is one of a few small ones. The mask has all others."""

    term: Term


class Fact(NamedTuple):
    mask: int
    at: Position  # of the last test
    by: str = ""  # the function that tests


# By the term of a string, a character or a validated number, or by one of the kinds above. Two more kinds of key are
# (frame, block), whose mask has the predecessors that were not taken, and those of `strings`.
Known = dict[Hashable, Fact]


def joined(first: Known, second: Known) -> Known:
    """Both hold."""
    if not second:
        return first
    both = first | second
    for key in first.keys() & second.keys():
        mask = first[key].mask | second[key].mask
        both[key] = Fact(closed(mask) if isinstance(key, Term) else mask, *second[key][1:])
    return both if len(both) <= MOST_FACTS else dict(islice(both.items(), len(both) - MOST_FACTS, None))


def agreed(ways: list[Known], null: Term) -> Known:
    """One of them holds. A null pointer leads to no string, and so contradicts nothing that is known of one."""
    first = ways[0]
    for second in ways[1:]:
        if second is first:
            continue
        both = {key: _either(fact, other) for key, fact in first.items() if (other := second.get(key))}
        for one, another in ((first, second), (second, first)):
            for key in [key for key in one if key not in both and isinstance(key, Term) and key.operator == "text"]:
                if ("==", key.operands[0], null) in another:
                    both[key] = one[key]
            both |= {key: fact for key, fact in one.items() if _holds_for_zero(key, another, null)}
        first = both
    return first


def _holds_for_zero(key: Hashable, known: Known, zero: Term) -> bool:
    """Whether it bounds a product of which a factor is known to be 0, as after `if (n && size > MAX / n)`."""
    if not (isinstance(key, Comparison) and key.relation == "<=" and key.left.operator == "product"):
        return False
    return key.right.low >= 0 and any(("==", unwrapped(each), zero) in known for each in key.left.operands)


def _either(one: Fact, other: Fact) -> Fact:
    return one if one is other else Fact(one.mask & other.mask, *(other if one.mask == EVERYTHING else one)[1:])


def comparisons(known: Known, terms: Terms) -> Iterator[Comparison]:
    """With the bounds of each number and character that can have only some values."""
    for key, fact in known.items():
        if isinstance(key, Comparison):
            yield key
        elif isinstance(key, Listed) or (isinstance(key, Term) and is_character(key) and key.high == 127):
            term, left = (key, ~fact.mask & CHARACTERS) if isinstance(key, Term) else (key.term, ~fact.mask)
            if left and (term is not key or left < 1 << 128):
                yield Comparison(">=", term, terms.number((left & -left).bit_length() - 1))
                yield Comparison("<=", term, terms.number(left.bit_length() - 1))


def ordered(test: Comparison) -> tuple[Term, Term] | None:
    """The smaller side, and the larger."""
    return {"<": (test.left, test.right), ">": (test.right, test.left)}.get(test.relation[0])


def tests_in(known: Known) -> list[Comparison]:
    """The comparisons that are facts themselves, without those that `comparisons` derives."""
    return [each for each in known if isinstance(each, Comparison)]


def ordered_pairs(known: Known) -> list[tuple[Term, Term]]:
    """The smaller and the larger side of each test that orders two terms."""
    return list(filter(None, map(ordered, tests_in(known))))


def compared_by(tests: Iterable[Comparison]) -> frozenset[Term]:
    """The parts of all their sides."""
    return frozenset().union(*(side.parts for each in tests for side in each[1:]))


def intervals(tests: list[Comparison]) -> dict[Term, tuple[int, int]]:
    """Of the terms that are compared with numbers."""
    found: dict[Term, tuple[int, int]] = {}
    for relation, term, bound in (each for each in tests if each.right.number is not None):
        low, high = found.get(term, (term.low, term.high))
        if relation == "!=":
            found[term] = low + (low == bound.low), high - (high == bound.low)
            continue
        low = low if relation[0] == "<" else max(low, bound.low + (relation == ">"))
        high = high if relation[0] == ">" else min(high, bound.low - (relation == "<"))
        found[term] = low, high
        if term.operator == "unsigned":  # a small unsigned number is the same with a sign
            inner, most = term.operands[1], term.high >> 1
            if high <= most and -most - 1 <= inner.low and inner.high <= most:
                least, largest = found.get(inner, (low, high))
                found[inner] = max(least, low), min(largest, high)
    return found
