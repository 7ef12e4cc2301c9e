"""What the pointers of one function point to, given the summaries of its callees.

The analysis is inclusion-based and field-sensitive. Values are in SSA form; memory is not, here. What the function
does to shared memory is not solved but noted, as constraints for `shared`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from dyetrace.stages.extract.ir import (
    ELEMENT,
    EXTENT,
    Address,
    Allocate,
    Call,
    Function,
    Load,
    Move,
    Offset,
    Operation,
    Store,
)

from .places import BEFORE, Kind, Objects, Place, overlap

MAX_DEPTH = 3  # pointers from a parameter or result: enough for a va_list, its arguments and their text
_PATIENT_PASSES = 24  # after these, offsets that still grow (casts in a loop) are given up


@dataclass(frozen=True)
class Summary:
    """What a caller needs to know of a function, in terms of its inputs and outputs."""

    reads: frozenset[Place] = frozenset()
    writes: frozenset[Place] = frozenset()
    stores: frozenset[tuple[Place, Place]] = frozenset()  # the first then holds a pointer to the second
    returns: frozenset[tuple[int, Place]] = frozenset()
    escapes: frozenset[int] = frozenset()  # inputs that the function treats as shared


class Frame:
    def __init__(self, function: Function, objects: Objects, summaries: Mapping[Function, Summary]) -> None:
        self.function, self.objects, self.summaries = function, objects, summaries
        self.points: dict[int, set[Place]] = defaultdict(set)
        self.contents: dict[int, dict[Place, set[Place]]] = defaultdict(dict)  # of private objects
        # Constraints on shared memory, over the names of `Objects.location`
        self.loads: set[tuple[int, Place]] = set()  # the unknown is whatever a pointer at the location points to
        self.stores: set[tuple[Place, Place]] = set()
        self.includes: set[tuple[int, Place]] = set()  # the unknown may be the location
        self.handed_over: set[int] = set()  # objects whose address goes to shared memory
        self.stale = False  # an object has escaped that was taken for private
        # A struct that is copied to shared memory as bytes is read there by its fields.
        self._copied_from: dict[Place, set[int]] = defaultdict(set)
        self._changed = False
        self._impatient = False

    def solve(self) -> None:
        for index, parameter in enumerate(self.function.parameters):
            if parameter.points:
                number = self.objects.child(Kind.INPUT, self.function, index, f"*{parameter.name}")
                self.points[parameter.value].add(Place(number))
        operations = [each for each in self.function.operations() if getattr(each, "points", True)]
        passes, self._changed = 0, True
        while self._changed:
            passes, self._changed, self._impatient = passes + 1, False, passes >= _PATIENT_PASSES
            for operation in operations:
                self._apply(operation)

    def cells(self, pointer: int, size: int) -> set[Place]:
        """The places that a load or store touches."""
        places = self.points[pointer]
        return places if size == EXTENT else {self.objects.within(place, 0, size) for place in places}

    def load(self, cells: Iterable[Place], key: Hashable) -> set[Place]:
        """What pointers in these places point to. `key` tells this load from the function's others."""
        found: set[Place] = set()
        for cell in cells:
            if cell.object in self.objects.shared:
                found.add(self._load_shared(self.objects.location(cell), key))
                continue
            for other, targets in self.contents[cell.object].items():
                if overlap(cell, other):
                    found |= targets
                    for target in targets if other.field and not cell.field else ():
                        self._copied_from[target].add(other.field)
            if self.objects.all[cell.object].kind is Kind.INPUT:
                found.add(self._input_behind(cell))
        return found

    def store(self, cells: set[Place], targets: set[Place], key: Hashable) -> None:
        shared = {cell for cell in cells if cell.object in self.objects.shared}
        for cell in cells - shared if targets else ():
            self.grow(self.contents[cell.object].setdefault(cell, set()), targets)
        if shared and targets:  # one name for all targets spares a constraint for each pair
            stored = self.objects.get(Kind.UNKNOWN, (self.function, "stores", key))
            self.includes.update([(stored, self.share(target)) for target in targets])
            self.stores.update((self.objects.location(cell), Place(stored)) for cell in shared)

    def share(self, place: Place) -> Place:
        self.escape(place.object)
        self.handed_over.add(place.object)
        location = self.objects.location(place)
        self.stores.update((Place(0, field=field), location) for field in self._copied_from.get(place, ()))
        return location

    def escape(self, number: int) -> None:
        if number not in self.objects.shared:
            self.objects.shared.add(number)
            self.stale = self._changed = True

    def _load_shared(self, location: Place, key: Hashable) -> Place:
        is_direct = not self.objects.is_indirect(location.object)
        unknown = self.objects.get(Kind.UNKNOWN, location if is_direct else (self.function, key))
        self.loads.add((unknown, location))
        return Place(unknown)

    def _input_behind(self, cell: Place) -> Place:
        """What the caller left a pointer to. Deep and recursive structures are shared."""
        number = self.objects.child(Kind.INPUT, self.function, cell._replace(precision=ELEMENT))
        above = self.objects.all[cell.object]
        recursive = cell.field and isinstance(above.parent, Place) and above.parent.field == cell.field
        if above.depth >= MAX_DEPTH or recursive:
            self.objects.shared.add(number)
        return Place(number)

    def grow(self, places: set[Place], more: set[Place]) -> None:
        if not more <= places:
            places |= more
            self._changed = True

    def _apply(self, operation: Operation) -> None:
        points, objects = self.points, self.objects
        match operation:
            case Offset(result, base, start, end, field, precision):
                start = BEFORE if self._impatient and start else start
                self.grow(points[result], {objects.within(at, start, end, field, precision) for at in points[base]})
            case Load(result, pointer, size):
                self.grow(points[result], self.load(self.cells(pointer, size), result))
            case Move(result, sources):
                for source in sources:
                    self.grow(points[result], points[source])
            case Call():
                for callee in operation.targets:
                    Binding(self, operation, callee).apply()
            case Store(source, pointer, size):
                self.store(self.cells(pointer, size), points[source], source)
            case Allocate(result, size, name, heap):
                number = objects.get(Kind.HEAP if heap else Kind.LOCAL, operation, name, size)
                self.grow(points[result], {Place(number, 0, size)})
            case Address(result, symbol) if symbol.signature is None:
                number = objects.get(Kind.GLOBAL, symbol, symbol.name)
                objects.declared_fields[number] = symbol.fields
                self.grow(points[result], {Place(number)})

    def relative(self, base: Place, place: Place) -> Place:
        start = BEFORE if self._impatient and place.start else place.start
        return self.objects.within(base, start, place.end, place.field, place.precision)


class Binding:
    """Translates a callee's names for memory into those of one call."""

    def __init__(self, frame: Frame, call: Call, callee: Function) -> None:
        self._frame, self.call, self.callee = frame, call, callee
        self.summary = frame.summaries[callee]
        self._known: dict[int, set[Place]] = {}

    def apply(self) -> None:
        frame, results = self._frame, self.call.results
        for number in self.summary.escapes:
            frame.includes.update([(number, frame.share(place)) for place in self._pointers_to(number)])
        for cell, target in self.summary.stores:
            frame.store(self.places(cell), self.places(target), (self.call, target))
        for index, target in self.summary.returns:
            if index < len(results):
                frame.grow(frame.points[results[index]], self.places(target))

    def places(self, place: Place) -> set[Place]:
        return {self._frame.relative(base, place) for base in self._pointers_to(place.object)}

    def _pointers_to(self, number: int) -> set[Place]:
        if number not in self._known:
            self._known[number] = self._translate(number)
        return self._known[number]

    def _translate(self, number: int) -> set[Place]:
        frame, found = self._frame, self._frame.objects.all[number]
        if found.kind is Kind.OUTPUT:
            return {Place(frame.objects.get(Kind.RECEIVED, (self.call, number), f"memory from {self.callee.name}()"))}
        if found.kind is not Kind.INPUT:
            return {Place(number)}
        if isinstance(found.parent, Place):
            return frame.load(self.places(found.parent), (self.call, number))
        arguments = self.callee.bind(self.call.arguments)[found.parent]
        return {place for argument in arguments for place in frame.points[argument]}
