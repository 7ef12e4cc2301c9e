"""What the tests of single characters show of a string: of its start, and of all of it at the end of a loop."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from dyetrace.stages.extract.ir import Position

from .characters import ALL_BUT_NUL, CHARACTERS, CONFINED, by_origin, closed, mask_of, of_first, spanned
from .frames import Case, cases, is_loop_variable
from .known import Comparison, Fact, Known, joined
from .terms import Term, Terms, unwrapped
from .writes import TEXT

_NO_SEPARATOR = ALL_BUT_NUL & ~mask_of(b"/")


class Scan(NamedTuple):
    """A cursor has gone through a text to its end, one character at a time."""

    cursor: Term
    base: Term | None  # that it is an index of
    text: Term


class Strings:
    def __init__(self, terms: Terms, after: Callable[[Case, Position, Comparison | None], Known]) -> None:
        """`after` gives what is known in a case, if its term also passes a test."""
        self._terms, self._after = terms, after

    def completed(self, implied: Known, before: Known) -> Known:
        """New facts, with all that follows from them for strings."""
        more: Known = {}
        for key, fact in implied.items():
            if isinstance(key, Term) and key.operator == "load" and key.operands[2] == TEXT:
                mask = fact.mask | (before[key].mask if key in before else 0)
                more = joined(more, self._of_character(key, fact._replace(mask=mask), before))
            elif isinstance(key, Comparison):
                more = joined(more, self._of_comparison(key, fact.at, before))
        return joined(implied, more)

    def _of_character(self, character: Term, fact: Fact, before: Known) -> Known:
        (pointer, version, _), make = character.operands, self._terms.make
        if fact.mask == CHARACTERS:  # it was replaced by a constant
            return {}
        text, follows = of_first(character, fact.mask, self._terms)
        found: Known = {text: fact._replace(mask=closed(follows | by_origin(text)))} if follows else {}
        if pointer.operator == "moved" and not _NO_SEPARATOR & ~fact.mask:
            whole = make("text", pointer.operands[0], version)
            if (whole, pointer.operands[1]) in before:
                found[whole] = fact._replace(mask=CONFINED)
        if fact.mask & CHARACTERS != ALL_BUT_NUL:
            return found
        if pointer.operator != "element":
            start = _start(pointer)
            return found | self._of_scan(Scan(pointer, None, make("text", start, version)), fact.at) if start else found
        text, index = make("text", pointer.operands[0], version), unwrapped(pointer.operands[1])
        if index.operator in ("strspn", "strcspn") and index.operands[0] is text:
            return {text: Fact(closed(spanned(index) | by_origin(text)), fact.at, index.operator)}
        return self._of_scan(Scan(index, pointer.operands[0], text), fact.at)

    def _of_comparison(self, test: Comparison, at: Position, before: Known) -> Known:
        left, right = unwrapped(test.left), unwrapped(test.right)
        if "phi" not in (left.operator, right.operator):
            return {}
        for ways, cursor, length in (((">=", "=="), left, right), (("<=", "=="), right, left)):
            if test.relation in ways and length.operator == "strlen" and length.operands[0].operator == "text":
                return self._of_scan(Scan(cursor, length.operands[0].operands[0], length.operands[0]), at)
        if not is_loop_variable(left) or right.number is None:
            return {}
        # A flag that has its good value at the end has had it in every round.
        rounds, flag = _rounds(left), test._replace(left=left)
        for scan in (key for key in before if isinstance(key, Scan) and _rounds(key.cursor)[0][1:] == rounds[0][1:]):
            passed = [self._after(each, at, flag) for each in rounds]
            if all(flag in each or test in each for each in passed):
                return _of_rounds(scan, passed, at)
        return {}

    def _of_scan(self, scan: Scan, at: Position) -> Known:
        cursor, base, text = scan
        if not (start := _start(cursor)) or (base and start.number != 0):
            return {}
        rounds = _rounds(cursor)
        step = self._terms.sum(cursor, self._terms.number(1)) if base else self._terms.moved(cursor, 1)
        is_written = text.operands[1] == (rounds[0].frame, rounds[0].block)
        if is_written or any(unwrapped(each.term) is not step for each in rounds):
            return {}
        return {scan: Fact(0, at)} | _of_rounds(scan, (self._after(each, at, None) for each in rounds), at)


def _of_rounds(scan: Scan, rounds: Iterable[Known], at: Position) -> Known:
    """Each character has passed the tests on one of the ways round the loop."""
    mask = CHARACTERS
    for known in rounds:
        mask &= next((fact.mask for key, fact in known.items() if _is_at_cursor(key, scan)), 0)
    return {scan.text: Fact(closed(mask | by_origin(scan.text)), at)} if mask & ALL_BUT_NUL else {}


def _rounds(variable: Term) -> list[Case]:
    return [each for each in cases(variable) if each.before >= (each.block or 0)]


def _start(cursor: Term) -> Term | None:
    entering = (
        {each.term for each in cases(cursor) if each.before < (each.block or 0)} if is_loop_variable(cursor) else set()
    )
    return entering.pop() if len(entering) == 1 else None


def _is_at_cursor(key: Hashable, scan: Scan) -> bool:
    if not isinstance(key, Term) or key.operator != "load" or key.operands[1:] != (scan.text.operands[1], TEXT):
        return False
    pointer = key.operands[0]
    if scan.base and pointer.operator == "element":
        return pointer.operands[::2] == (scan.base, 1) and unwrapped(pointer.operands[1]) is scan.cursor
    return not scan.base and pointer is scan.cursor
