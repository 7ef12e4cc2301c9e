"""The versions of memory within one function, and the nodes at which it crosses calls.

A function takes each of its inputs to be distinct from all else. Where a caller knows better, two more channels
carry what that view hides: what others write after the function has overwritten an input, and what the function
writes to one but overwrites again before it returns.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from dyetrace.kernels.common import JUMP
from dyetrace.stages.extract.ir import EXACT, Allocate, Function, Versions, in_loops, postorder
from dyetrace.stages.extract.pointsto import Interface, Kind, Place, SharedMemory, contains, overlap

from .graph import NOTHING, FlowGraph

_UNTOUCHED = -1  # the version of a place that the function has not written

Variable = tuple[str, Place]  # "read", for all that a place holds; or "left", for what was written to just that place


class Boundary:
    """The nodes at which data enters and leaves functions."""

    def __init__(self, graph: FlowGraph) -> None:
        self._graph = graph
        self._nodes: dict[Hashable, int] = {}
        self.overwritten: set[Place] = set()  # inputs that their function overwrites on every path
        self.read_meanwhile: dict[Place, int] = {}
        self.written_meanwhile: dict[Place, int] = {}

    def entry(self, function: Function, what: Place | int) -> int:
        return self._node(function, "in", what)

    def exit(self, function: Function, what: Place | int) -> int:
        return self._node(function, "out", what)

    def entry_meanwhile(self, function: Function, cell: Place) -> int:
        return self.read_meanwhile.setdefault(cell, self._node(function, "in meanwhile", cell))

    def exit_meanwhile(self, function: Function, cell: Place) -> int:
        return self.written_meanwhile.setdefault(cell, self._node(function, "out meanwhile", cell))

    def _node(self, function: Function, *key: Hashable) -> int:
        if (function, key) not in self._nodes:
            self._nodes[function, key] = self._graph.node(function)
        return self._nodes[function, key]


class Memory:
    """The versions of the places that one function reads, and of those that it leaves to its callers."""

    def __init__(self, interface: Interface, graph: FlowGraph, boundary: Boundary, shared: SharedMemory) -> None:
        self._interface, self._graph, self._boundary, self._shared = interface, graph, boundary, shared
        self._function, self._objects = interface.frame.function, interface.frame.objects
        self.versions: Versions[Variable] = Versions(self._function.blocks, self._new_node)
        self._variables: dict[int, list[Variable]] = defaultdict(list)
        self._left = sorted(cell for cell in interface.writes if interface.exported(cell))
        for role, cells in (("read", sorted(filter(self._is_followed, interface.reads))), ("left", self._left)):
            for cell in cells:
                self._variables[cell.object].append((role, cell))
        self._earlier: dict[int, list[int]] = {}
        self._written: dict[Variable, list[int]] = defaultdict(list)
        self._last: dict[Place, list[int]] = defaultdict(list)
        self._cleared_inputs: set[Place] = set()
        self._made_once = self._heap_made_once()

    def read(self, cells: Iterable[Place], node: int) -> None:
        for cell in cells:
            if self._is_followed(cell):
                self._graph.edge(self.versions.read(("read", cell)), node)
            self._read_shared(cell, node)

    def write(self, cells: Iterable[Place], node: int) -> None:
        """Add to what the places hold."""
        for cell in cells:
            for variable in self._variables[cell.object]:
                if variable[1] == cell or (variable[0] == "read" and overlap(cell, variable[1])):
                    self._extend(variable, node)
            self._write_shared(cell, node)

    def read_meanwhile(self, cells: Iterable[Place], node: int) -> None:
        for cell in cells:
            self._read_shared(cell, node)
            if self._interface.is_private_input(cell.object):
                self._graph.edge(self._boundary.entry_meanwhile(self._function, cell), node)

    def write_meanwhile(self, cells: Iterable[Place], node: int) -> None:
        for cell in cells:
            self._write_shared(cell, node)
            if self._interface.is_private_input(cell.object):
                self._graph.edge(node, self._boundary.exit_meanwhile(self._function, cell))

    def clear(self, cells: set[Place], size: int) -> None:
        """Forget what a place held, if it is one place in one object and `size` bytes cover it."""
        cell = next(iter(cells)) if len(cells) == 1 else None
        if cell and cell.precision == EXACT and size >= cell.end - cell.start and self._is_single(cell.object):
            whole = cell.start == 0 and cell.end >= self._objects.all[cell.object].size and not cell.field
            for role, place in self._variables[cell.object]:
                if contains(cell, place) and (whole or place.precision == EXACT):
                    self.versions.write((role, place), NOTHING)
                    if role == "read" and self._interface.is_private_input(place.object):
                        self._cleared_inputs.add(place)

    def disturb(self, written: set[Place] | None = None) -> None:
        """A call, or a write to these places, may refill an input by another name."""
        for cell in self._cleared_inputs:
            if written is None or any(self._may_be_one(cell, other) for other in written):
                self._extend(("read", cell), self._boundary.entry_meanwhile(self._function, cell))

    def leave(self) -> None:
        for cell in self._left:
            self._last[cell].append(self.versions.read(("left", cell)))

    def finish(self) -> None:
        for _, _, version, sources in self.versions.merges(self._initial):
            self._merge(version, sources)
        for cell in self._left:
            name = self._interface.exported(cell)
            assert name is not None
            for version in self._last[cell]:
                self._graph.edge(version, self._boundary.exit(self._function, name))
            if name == cell:
                self._finish_input(cell)

    def _finish_input(self, cell: Place) -> None:
        returned = set(postorder(self._last[cell], lambda version: self._earlier.get(version, [])))
        if _UNTOUCHED not in returned:
            self._boundary.overwritten.add(cell)
        for version in self._written["left", cell]:
            if version not in returned:
                self._graph.edge(version, self._boundary.exit_meanwhile(self._function, cell))

    def _read_shared(self, cell: Place, node: int) -> None:
        for source in self._shared.readers(cell) if cell.object in self._objects.shared else ():
            self._graph.edge(source, node, JUMP)

    def _write_shared(self, cell: Place, node: int) -> None:
        if cell.object in self._objects.shared:
            self._graph.edge(node, self._shared.writer(cell), JUMP)

    def _new_node(self) -> int:
        return self._graph.node(self._function)

    def _may_be_one(self, input_: Place, other: Place) -> bool:
        elsewhere = other.object != input_.object and not self._shared.is_owned(other)
        return elsewhere and (input_.field == other.field or not input_.field or not other.field)

    def _is_followed(self, cell: Place) -> bool:
        return cell.object not in self._objects.shared or self._shared.is_owned(cell)

    def _is_single(self, number: int) -> bool:
        found = self._objects.all[number]
        if found.kind is Kind.INPUT:
            return isinstance(found.parent, int) and self._function.parameters[found.parent].name != "..."
        return found.kind is Kind.LOCAL or number in self._made_once

    def _heap_made_once(self) -> set[int]:
        repeated, blocks = in_loops(self._function.blocks), enumerate(self._function.blocks)
        once = (operation for index, block in blocks if index not in repeated for operation in block.operations)
        return {self._objects.get(Kind.HEAP, each) for each in once if isinstance(each, Allocate) and each.heap}

    def _extend(self, variable: Variable, node: int) -> None:
        version = self._new_node()
        self._merge(version, [self.versions.read(variable)])
        self._graph.edge(node, version)
        self.versions.write(variable, version)
        self._written[variable].append(version)

    def _merge(self, version: int, sources: list[int]) -> None:
        self._earlier[version] = sources
        for source in sources:
            if source != _UNTOUCHED:
                self._graph.edge(source, version)

    def _initial(self, variable: Variable) -> int:
        role, cell = variable
        if role == "left":
            return _UNTOUCHED
        return self._boundary.entry(self._function, cell) if cell in self._interface.summary.reads else NOTHING
