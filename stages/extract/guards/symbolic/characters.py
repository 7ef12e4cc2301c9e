"""What a condition rules out of one character, found by trying all 256, and what it rules out of a string.

Knowledge is a mask of what is ruled out. Its low 256 bits are characters. So two checks in a row add up by OR, and
what holds where two paths meet is their AND.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .frames import call_of, symbol_under, term_at, writer_of
from .libc import CASE_TABLES, CLASS_TABLE, CLASSES, OF_CHARACTER, RESOLVERS
from .terms import RELATIONS, Term, Terms, range_of
from .writes import TEXT, Writes

CHARACTERS = (1 << 256) - 1
ALL_BUT_NUL = CHARACTERS - 1
# A path is not "..", has no ".." in it, does not start with "/", and does not lead out of its folder.
NOT_PARENT, NO_PARENT, RELATIVE, CONFINED = (1 << bit for bit in range(256, 260))
FIRST_DECLARED = 260  # the bit for the first rule that a user's validator serves
EVERYTHING = -1  # the value is one that the program chose

_BYTES = np.arange(256)
_CLASS_LANES = {name: np.isin(_BYTES, list(members.encode())) for name, members in CLASSES.items()}
# Each entry of the table is big-endian, as it is read on a little-endian machine.
_CLASS_BITS = sum(lanes * (1 << (bit + 8) % 16) for bit, lanes in enumerate(_CLASS_LANES.values()))
_TABLES: dict[str, Any] = {
    **_CLASS_LANES,
    "toupper": _BYTES - 32 * _CLASS_LANES["islower"],
    "tolower": _BYTES + 32 * _CLASS_LANES["isupper"],
    CLASS_TABLE: _CLASS_BITS,
}
_BINARY: dict[str, Any] = {
    "sum": np.add, "product": np.multiply, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
    "floor": np.floor_divide,
}  # fmt: skip
_DEEPEST = 12


class LeadsInside(NamedTuple):
    """A name that resolves to a path in its folder. A part of it, or the link that it ends in, may lie outside."""

    text: Term


def mask_of(characters: Iterable[int]) -> int:
    return sum(1 << each for each in set(characters))


_DOT, _SLASH = mask_of(b"."), mask_of(b"/")


def closed(mask: int) -> int:
    """With all that follows from it for a path."""
    mask |= NO_PARENT if mask & _DOT else 0
    mask |= NOT_PARENT if mask & NO_PARENT else 0
    mask |= RELATIVE if mask & _SLASH else 0
    return mask | (CONFINED if (mask & NO_PARENT and mask & RELATIVE) or (mask & _SLASH and mask & NOT_PARENT) else 0)


def is_character(term: Term) -> bool:
    return (term.operator == "load" and term.operands[2] == TEXT) or (
        term.operator in ("call", "parameter", "phi", "signed") and term.low >= -128 and 127 <= term.high <= 255
    )


class Characters:
    def __init__(self) -> None:
        self._masks: dict[tuple[Any, ...], int] = {}

    def ruled_out(self, relation: str, left: Term, right: Term) -> tuple[Term, int] | None:
        """The one character that a comparison depends on, and the values that it then cannot have."""
        found: list[Term] = []
        if (first := _shape(left, found, 0)) is None:
            return None
        shapes = first, _shape(right, found, 0)
        if None in shapes or len(set(found)) != 1:
            return None
        key = relation, *shapes
        if key not in self._masks:
            holds = RELATIONS[relation](*map(_lanes, shapes))
            self._masks[key] = mask_of(np.flatnonzero(~holds).tolist())
        return found[0], self._masks[key]


def _shape(term: Term, found: list[Term], depth: int) -> Any:
    """The term without the name of its character, or None if it depends on more."""
    if term.number is not None:
        return term.number if abs(term.number) < 1 << 32 else None
    operator, operands = term.operator, term.operands
    if is_character(term) and not (operator == "signed" and _shape(operands[1], [], depth + 1) is not None):
        found.append(term)
        return ("signed", 8, ("byte",)) if term.high == 127 else ("byte",)
    if operator == "load" and (table := _table(operands[0])):
        operator, operands = table, (operands[0].operands[1],)
    elif operator == "strchr" and operands[0].operator == "literal":
        operands = operands[0].operands[0], operands[1]
    elif operator not in OF_CHARACTER and operator != "comparison" and operator not in (*_BINARY, "signed", "unsigned"):
        return None
    if depth == _DEEPEST:
        return None
    inner = [_shape(each, found, depth + 1) if isinstance(each, Term) else each for each in operands]
    return None if None in inner else (operator, *inner)


def _table(pointer: Term) -> str:
    """The macros of <ctype.h> index a table whose address a call gives."""
    if pointer.operator != "element" or (table := pointer.operands[0]).operator != "load":
        return ""
    name = made[0].body.calls[made[1]].name if (made := call_of(table.operands[0])) else ""
    return name if name == CLASS_TABLE else CASE_TABLES.get(name, "")


def _lanes(shape: Any) -> Any:
    if isinstance(shape, int):
        return np.full(256, shape)
    operator, *operands = shape
    if operator == "byte":
        return _BYTES
    last = _lanes(operands[-1])
    if operator in ("signed", "unsigned"):
        bits = min(operands[0], 48)  # wide enough to keep every order among the numbers that a shape may hold
        low, _ = range_of(operator, bits)
        return (last - low) % (1 << bits) + low
    if operator == "strchr":
        return np.isin(last & 255, [0, *operands[0].encode()]).astype(int)
    if operator == "comparison":
        return RELATIONS[operands[0]](_lanes(operands[1]), last).astype(int)
    if operator in _TABLES:
        return _TABLES[operator][last & 255].astype(int)
    return _BINARY[operator](_lanes(operands[0]), last)


def of_text(relation: str, left: Term, right: Term, writes: Writes) -> Iterator[tuple[Hashable, int]]:
    """The strings that a comparison examines with the C library, each with what it rules out, which may be nothing.

    A string with a length is a resolved path that stays in its folder if a slash stands at that place.
    """
    is_zero = relation in ("==", "<=") and right.number == 0 and (relation == "==" or left.low == 0)
    is_zero |= relation == "<" and right.number == 1 and left.low == 0
    if (name := left.operator) not in _TESTS:
        return
    text, other, length = (*left.operands, left, left)[:3]
    if "cmp" in name and _is_own(text, writes):
        text, other = other, text
    if text.operator != "text":
        return
    literal = other.operands[0] if other.operator == "literal" else None
    mask = 0
    if name in ("strspn", "strcspn"):
        is_whole = relation in ("==", ">=") and right.operator == "strlen" and right.operands[0] is text
        mask = spanned(left) if is_whole else 0
    elif name == "strlen":
        mask = ALL_BUT_NUL if is_zero else 0
    elif name in ("strchr", "strrchr"):
        mask = mask_of([other.number & 255]) if is_zero and other.number is not None else 0
    elif name == "strpbrk":
        mask = mask_of(literal.encode()) if is_zero and literal else 0
    elif name == "strstr" and literal:
        mask = (NO_PARENT if literal == ".." else 0 if literal[1:] else mask_of(literal.encode())) if is_zero else 0
        mask |= _prefix(text, literal) if relation == "==" and right is text.operands[0] else 0
    elif name in ("strcmp", "strcasecmp"):
        is_other = relation == "!=" and right.number == 0 and literal == ".."
        mask = EVERYTHING if is_zero and _is_own(other, writes) else NOT_PARENT if is_other else 0
    elif "cmp" in name and is_zero:
        mask = _with_length(text, other, length, literal)
        if literal and not mask and length.number == len(literal) and _prefix(text, f"{literal}/"):
            yield (text, len(literal)), 0
    if mask > 0 and mask & CONFINED and (resolved := writer_of(text, *RESOLVERS)):
        frame, call = resolved
        yield LeadsInside(frame.text(call.arguments[0], frame.body.points[call])), 0
    if mask or not (name == "strlen" or ("cmp" in name and not is_zero)):
        yield text, mask


_TESTS = {
    "strlen", "strspn", "strcspn", "strchr", "strrchr", "strpbrk", "strstr", "strcmp", "strcasecmp", "strncmp",
    "strncasecmp", "memcmp",
}  # fmt: skip


def _with_length(text: Term, other: Term, length: Term, literal: str | None) -> int:
    if literal and length.number is not None:
        return EVERYTHING if length.number > len(literal.encode()) else _prefix(text, literal[: length.number])
    is_whole = any(
        each.operator == "strlen" and each.operands[0] is other
        for each in (length, *length.operands[1:])
        if isinstance(each, Term)
    )
    return _prefix(text, None) if is_whole and length.operator != "sum" else 0


def _prefix(text: Term, folder: str | None) -> int:
    """A resolved path that starts with a folder. "/srv/pub" is also the start of "/srv/public", and so is none."""
    resolved = writer_of(text, *RESOLVERS)
    if not resolved or (folder is not None and not (folder[1:] and folder.endswith("/"))):
        return 0
    frame, call = resolved
    return CONFINED if text.operands[0] in (term_at(frame, call, 1), *map(frame.term, call.results)) else 0


def _is_own(text: Term, writes: Writes) -> bool:
    """A literal, or one from a table that the program never changes."""
    if text.operator != "text":
        return text.operator == "literal"
    pointer = text.operands[0]
    pointer = pointer.operands[0] if pointer.operator == "load" else pointer
    if pointer.operator == "phi":  # a cursor in the table
        frame, value = pointer.operands
        pointer = frame.term(frame.body.place(value).root)
    symbol = symbol_under(pointer)
    return (
        writes.is_constant(symbol)
        if symbol
        else pointer.operator == "element" and pointer.operands[0].operator == "literal"
    )


def spanned(span: Term) -> int:
    """What the characters that strspn or strcspn has passed cannot be."""
    if span.operands[1].operator != "literal":
        return 0
    listed = mask_of(span.operands[1].operands[0].encode())
    return listed if span.operator == "strcspn" else ALL_BUT_NUL & ~listed


def by_origin(text: Term) -> int:
    """The last part of a path has no slash."""
    if text.operator != "text":  # a literal
        return 0
    pointer, version = text.operands
    search = pointer.operands[0] if pointer.operator == "moved" and pointer.operands[1] == 1 else None
    if search and search.operator == "strrchr" and search.operands[1].number == ord("/"):
        pointer = search
    elif pointer.operator != "basename":
        return 0
    return _SLASH if pointer.operands[0].operands[1:] == (version,) else 0


def of_first(character: Term, mask: int, terms: Terms) -> tuple[Term, int]:
    """The string that starts with a character, and what follows for it."""
    text = terms.make("text", *character.operands[:2])
    if mask & ALL_BUT_NUL == ALL_BUT_NUL and not mask & 1:
        return text, CHARACTERS
    return text, (RELATIVE if mask & _SLASH else 0) | (NOT_PARENT if mask & _DOT else 0)
