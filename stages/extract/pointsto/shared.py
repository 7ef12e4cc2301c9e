"""Shared memory: what its pointers point to, and which writes each read may see.

A *location* is a place in a global variable or in an escaped object, or else one field of all shared structs of a
type. It has no order of events and no calling context, so data enters and leaves it by jumps.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from enum import Enum, auto

from dyetrace.stages.extract.ir import postorder
from dyetrace.stages.extract.valueflow import FlowGraph

from .frames import Frame
from .inclusion import Inclusions, members
from .places import Kind, Objects, Place, contains, overlap

PROCEDURE = "(shared)"


class Role(Enum):
    WRITE = auto()
    READ = auto()
    # The function that owns an escaped object follows its own accesses in order, and asks only for those of others.
    OWNER_WRITE = auto()
    OWNER_READ = auto()
    CAST_READ = auto()  # of a field, in bytes that were written as a whole


class SharedMemory:
    def __init__(self, frames: list[Frame], objects: Objects, field_names: dict[int, str], graph: FlowGraph) -> None:
        self._objects, self._field_names, self._graph = objects, field_names, graph
        self._solver = Inclusions()
        self._numbers: dict[Place, int] = {}
        self._locations: list[Place] = []
        self._nodes: dict[Role, dict[Place, int]] = defaultdict(dict)
        self._regions: dict[Hashable, int] = {}
        self._taken = {number for number in objects.shared if objects.all[number].kind is not Kind.GLOBAL}
        self._taken.update(*(frame.handed_over for frame in frames))
        self._inner_fields = _closure(objects.nested)
        self._solve(frames)

    def writer(self, cell: Place) -> int:
        """The node that a write to a shared place jumps to."""
        return self._node(Role.OWNER_WRITE if self.is_owned(cell) else Role.WRITE, self._objects.location(cell))

    def readers(self, cell: Place) -> list[int]:
        """The nodes that a read of a shared place jumps from."""
        nodes = [self._node(Role.OWNER_READ if self.is_owned(cell) else Role.READ, self._objects.location(cell))]
        if cell.field and self._objects.is_indirect(cell.object):
            nodes.append(self._node(Role.CAST_READ, Place(cell.object)))
        return nodes

    def is_owned(self, cell: Place) -> bool:
        return self._objects.all[cell.object].kind in (Kind.LOCAL, Kind.HEAP, Kind.RECEIVED)

    def connect(self) -> None:
        """Join writes to reads, once all functions have asked for their nodes."""
        nodes = self._nodes
        for write, read in [(Role.WRITE, Role.READ), (Role.WRITE, Role.OWNER_READ), (Role.OWNER_WRITE, Role.READ)]:
            for written, seen_at in self._visible(nodes[write], nodes[read]):
                self._graph.edge(nodes[write][written], nodes[read][seen_at])
        for write in (Role.WRITE, Role.OWNER_WRITE):
            for written, seen_at in self._visible(nodes[write], nodes[Role.CAST_READ]):
                if written.object == seen_at.object and contains(written, seen_at):
                    self._graph.edge(nodes[write][written], nodes[Role.CAST_READ][seen_at])

    def _node(self, role: Role, location: Place) -> int:
        if not self._objects.is_indirect(location.object):
            if location not in self._nodes[role]:
                name = self._field_names.get(location.field) or self._objects.all[location.object].name
                self._nodes[role][location] = self._graph.node(PROCEDURE, name or "memory")
            return self._nodes[role][location]
        targets = self._solver.sets[self._unknown(location.object)]
        if (role, targets) not in self._regions:  # pointers with the same targets have one node between them
            region = self._regions[role, targets] = self._graph.node(PROCEDURE, "memory")
            for node in (self._node(role, self._locations[number]) for number in members(targets)):
                self._graph.edge(*((region, node) if role is Role.WRITE else (node, region)))
        return self._regions[role, targets]

    def _visible(self, writes: Collection[Place], reads: Collection[Place]) -> Iterator[tuple[Place, Place]]:
        """Each write with the reads that may see it."""
        by_object: dict[int, list[Place]] = defaultdict(list)
        by_field: dict[int, list[Place]] = defaultdict(list)
        for read in reads:
            if read.object:
                by_object[read.object].append(read)
            for field in self._fields(read):
                by_field[field].append(read)
        for write in writes:
            yield from ((write, read) for read in by_object[write.object] if overlap(write, read))
            for field in {inner for outer in self._fields(write) for inner in self._inner_fields.get(outer, [outer])}:
                yield from ((write, read) for read in by_field[field] if not (write.object and read.object))

    def _fields(self, location: Place) -> set[int]:
        """The fields as which pointers may reach a location. A global and its first field have one address."""
        if location.object and location.object not in self._taken:
            return set()
        return {location.field, self._objects.declared_fields.get(location.object, {}).get(location.start, 0)} - {0}

    def _solve(self, frames: list[Frame]) -> None:
        for frame in frames:
            self._constrain(frame)
        for written, seen_at in self._visible(self._locations, self._locations):
            self._solver.include(self._written_to(self._numbers[written]), self._read_from(self._numbers[seen_at]))
        self._solver.solve()
        # A pointer that nothing in the program sets points to memory from outside, which may hold such pointers too.
        loads = sorted(
            {load for frame in frames for load in frame.loads if not self._objects.is_indirect(load[1].object)}
        )
        for unknown, location in loads:
            if not self._solver.sets[self._unknown(unknown)]:
                outside = self._number(Place(self._objects.get(Kind.GLOBAL, location, "memory from outside")))
                self._solver.include(self._written_to(outside), self._read_from(outside))
                self._solver.add(self._unknown(unknown), 1 << outside)
                self._solver.add(self._read_from(outside), 1 << outside)
        self._solver.solve()

    def _constrain(self, frame: Frame) -> None:
        solver = self._solver
        for unknown, location in frame.includes:
            solver.include(self._pointer_to(location), self._unknown(unknown))
        for unknown, location in frame.loads:
            solver.load(self._pointer_to(location), self._unknown(unknown), self._read_from)
        for location, target in frame.stores:
            solver.store(self._pointer_to(location), self._pointer_to(target), self._written_to)

    def _pointer_to(self, location: Place) -> int:
        if self._objects.is_indirect(location.object):
            return self._unknown(location.object)
        variable = self._solver.variable(("address", location))
        self._solver.add(variable, 1 << self._number(location))
        return variable

    def _number(self, location: Place) -> int:
        if location not in self._numbers:
            self._numbers[location] = len(self._locations)
            self._locations.append(location)
        return self._numbers[location]

    def _unknown(self, number: int) -> int:
        return self._solver.variable(("unknown", number))

    def _written_to(self, number: int) -> int:
        return self._solver.variable(("into", number))

    def _read_from(self, number: int) -> int:
        return self._solver.variable(("from", number))


def _closure(pairs: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    after: dict[int, list[int]] = defaultdict(list)
    for outer, inner in sorted(pairs):
        after[outer].append(inner)
    return {outer: postorder([outer], lambda field: after.get(field, [])) for outer in after}
