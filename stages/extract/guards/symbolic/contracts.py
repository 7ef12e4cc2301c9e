"""What the C library promises of the numbers that it gives, as pairs of terms of which the first is not the larger."""

from collections.abc import Iterator

from .bodies import argument
from .buffers import buffer_at
from .frames import call_of, term_at, writer_of
from .libc import SEARCHES
from .terms import LONGEST_TEXT, WIDEST, Term, Terms

_ENDS_ITS_TEXT = {"fgets": 1, "snprintf": 1, "vsnprintf": 1, "strlcpy": 2}  # with the position of the size


def length_of(text: Term, terms: Terms) -> Term:
    if text.operator == "literal":
        return terms.number(len(text.operands[0].encode()))
    return terms.make("strlen", text, within=(0, LONGEST_TEXT))


def measured_text(term: Term) -> Term | None:
    """The string whose content decides this number."""
    if term.operator in ("strlen", "strnlen", "strspn", "strcspn"):
        return term.operands[0]
    if term.operator == "distance" and (search := term.operands[0]).operator in SEARCHES:
        text = search.operands[0]
        return text if text.operator == "text" and text.operands[0] is term.operands[1] else None
    return None


def promises(term: Term, terms: Terms) -> Iterator[tuple[Term, Term]]:
    one = terms.number(1)
    if term.operator == "strlen" and (text := term.operands[0]).origin:
        if (buffer := buffer_at(*text.origin)) and buffer.size.number:
            yield terms.sum(term, terms.sum(one, terms.number(max(buffer.offset.low, 0)))), buffer.size
        if (written := writer_of(text, *_ENDS_ITS_TEXT)) and term_at(*written, 0) is text.operands[0]:
            position = _ENDS_ITS_TEXT[written[0].body.calls[written[1]].name]
            yield terms.sum(term, one), terms.wrapped("unsigned", WIDEST, term_at(*written, position))
    elif term.operator != "strlen" and (measured := measured_text(term)):
        yield from ((terms.number(0), term), (term, length_of(measured, terms)))
        if term.operator == "strnlen":
            yield term, terms.wrapped("unsigned", WIDEST, term.operands[1])
    elif made := call_of(term):
        model = made[0].body.calls[made[1]].model
        if model and model.source and model.length and not made[1].returns_pointer:  # how much was read
            count = made[0].term(argument(made[1], model.length[-1]))
            least = terms.number(0 if model.length[1:] else -1)  # a count of items, as fread gives, shows no error
            yield from ((least, term), (term, terms.wrapped("unsigned", WIDEST, count)))
    elif term.operator in ("abs", "labs", "llabs"):
        yield terms.number(0), term
    elif term.operator == "load" and (written := writer_of(term, "regexec")):
        yield from _of_match(term, term_at(*written, 3), terms)


def _of_match(end: Term, matches: Term, terms: Terms) -> Iterator[tuple[Term, Term]]:
    """A match does not end before it starts."""
    pointer, version, size = end.operands
    if pointer.operator == "moved" and pointer.operands[1] % (2 * size) == size:
        base = pointer.operands[0]
        if matches in (base, base.operands[0] if base.operator == "element" else None):
            start = terms.make(
                "load", terms.moved(pointer, -size), version, size, within=(end.low, end.high), origin=end.origin
            )
            yield start, end
