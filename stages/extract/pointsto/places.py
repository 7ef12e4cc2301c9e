"""Abstract memory: objects, and places within them.

An object is *private* while only one chain of calls can reach it: a local, fresh heap memory, or what a parameter
points to. Each function names those in its own terms, so callers never mix. An object that *escapes* into a global
variable, or that a summary has no room for, is *shared*, and has one name in the whole program.

Everything here is a number or a tuple of numbers, so that sets iterate in the same order in every run.
"""

from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

from dyetrace.stages.extract.ir import ANYWHERE, EXACT, FIELD_BITS, UNBOUNDED

BEFORE = -1  # as a start: the place may lie anywhere in the object, even before the pointer to it


class Kind(Enum):
    LOCAL = auto()
    HEAP = auto()
    RECEIVED = auto()  # heap memory that a callee made, anew for each call site
    INPUT = auto()  # what a parameter points to, or a pointer within another input
    OUTPUT = auto()  # a summary's name for heap memory that the function hands back
    GLOBAL = auto()
    UNKNOWN = auto()  # what a pointer from shared memory points to
    FIELDS = auto()  # one object stands for the fields of all shared structs


class Place(NamedTuple):
    """The bytes from `start` to `end` of an object."""

    object: int
    start: int = 0
    end: int = UNBOUNDED
    field: int = 0
    precision: int = EXACT


class Object(NamedTuple):
    kind: Kind
    name: str = ""
    size: int = UNBOUNDED
    parent: Place | int = 0  # of an input or output: where the pointer to it is, or which parameter or result it is
    depth: int = 0  # how many pointers lead there
    root: int = 0  # the object at depth 1 of that chain


class Objects:
    def __init__(self) -> None:
        self.all = [Object(Kind.FIELDS)]
        self.shared = {0}
        self.nested: set[tuple[int, int]] = set()  # the second field has been reached through the first
        self.declared_fields: dict[int, dict[int, int]] = {}  # of globals, by offset
        self._numbers: dict[Hashable, int] = {}

    def get(self, kind: Kind, key: Hashable, name: str = "", size: int = UNBOUNDED) -> int:
        number = self._numbers.get((kind, key))
        return self._add(key, Object(kind, name, size)) if number is None else number

    def child(self, kind: Kind, owner: Hashable, parent: Place | int, name: str = "") -> int:
        """A function's input or output, named by the way that leads to it."""
        number = self._numbers.get((kind, (owner, parent)))
        if number is not None:
            return number
        if isinstance(parent, int):
            return self._add((owner, parent), Object(kind, name, UNBOUNDED, parent, 1, len(self.all)))
        above = self.all[parent.object]
        return self._add((owner, parent), Object(kind, above.name, UNBOUNDED, parent, above.depth + 1, above.root))

    def _add(self, key: Hashable, new: Object) -> int:
        number = self._numbers[new.kind, key] = len(self.all)
        self.all.append(new)
        if new.kind in (Kind.GLOBAL, Kind.UNKNOWN):
            self.shared.add(number)
        return number

    def is_indirect(self, number: int) -> bool:
        """Whether a shared object stands for a set of others, which only the whole program can tell."""
        return self.all[number].kind in (Kind.UNKNOWN, Kind.INPUT)

    def within(self, base: Place, start: int, end: int, field: int = 0, precision: int = EXACT) -> Place:
        """A place that is given relative to a pointer."""
        number, base_start, base_end, base_field, base_precision = base
        if field and base_field and field != base_field:
            self.nested.add((base_field, field))
        if self.all[number].kind is Kind.UNKNOWN:
            return Place(number, 0, UNBOUNDED, field or base_field)
        if start == BEFORE or (field and base_precision == ANYWHERE):  # as container_of does
            return Place(number, BEFORE, UNBOUNDED, field, ANYWHERE)
        if base_precision == ANYWHERE:
            return base
        start += base_start
        end = base_start + end if end < UNBOUNDED else base_end if start < base_end else UNBOUNDED
        return Place(number, start, end, field or base_field, max(precision, base_precision))

    def location(self, place: Place) -> Place:
        """The program-wide name of a shared place. Behind an unknown pointer, a field is that of every struct."""
        if self.is_indirect(place.object):
            return Place(0, field=place.field) if place.field else Place(place.object)
        return Place(*place[:4])


def overlap(one: Place, other: Place) -> bool:
    """Of two places in one object."""
    if one.field and other.field and one.field != other.field and one.field >> FIELD_BITS == other.field >> FIELD_BITS:
        return False
    return one.start < other.end and other.start < one.end


def contains(outer: Place, inner: Place) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
