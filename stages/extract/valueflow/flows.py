"""The value-flow graph of one function.

A node is a value, or one version of a place in memory. Data flows through a pointer as well as behind it: what is
loaded through a tainted pointer is tainted, so a string from outside needs no object of its own. Private memory is
in SSA form, and crosses a call as further arguments and results, so that calls stay matched.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dyetrace.kernels.common import CALL, RETURN
from dyetrace.stages.extract.ir import Call, Load, Move, Offset, Operation, Return, Store, Versions
from dyetrace.stages.extract.pointsto import Binding, Interface, Place, SharedMemory, overlap

from .graph import NOTHING, FlowGraph
from .memory import Boundary, Memory

ARGUMENT_TAG = "argument"


class _Crossing(NamedTuple):
    """Memory at a call of one function."""

    binding: Binding
    site: int
    passed: dict[int, list[tuple[int, Place, int]]]  # by the caller's object: the input, its place, and its node

    def aliases(self, written: Place, places: set[Place]) -> Iterator[int]:
        """The nodes that pass the same memory as another input, where the callee may read what it wrote."""
        for place in places:
            for other, read, node in self.passed.get(place.object, ()):
                if other != written.object and overlap(place, read):
                    yield node


class FunctionFlows:
    def __init__(
        self, interface: Interface, graph: FlowGraph, boundary: Boundary, shared: SharedMemory, names: dict[int, str]
    ) -> None:
        self._frame, self._function = interface.frame, interface.frame.function
        self._graph, self._boundary, self._field_names = graph, boundary, names
        self._memory = Memory(interface, graph, boundary, shared)
        operations = self._function.operations()
        self._bases = {each.result: each.base for each in operations if isinstance(each, Offset)}
        self._replaced = {self._root(each.replaces) for each in operations if isinstance(each, Move) and each.replaces}
        self._replacements: Versions[int] = Versions(self._function.blocks, lambda: graph.node(self._function))
        self._nodes = {0: NOTHING} | dict.fromkeys(self._function.constants, NOTHING)

    def add(self) -> None:
        function = self._function
        for index, parameter in enumerate(function.parameters):
            node = self._nodes[parameter.value] = self._boundary.entry(function, index)
            self._graph.describe(node, function.at, f"enters {function.name}() as {parameter.name}", (ARGUMENT_TAG,))
        for index, block in enumerate(function.blocks):
            self._memory.versions.enter(index)
            self._replacements.enter(index)
            for operation in block.operations:
                self._add_operation(operation)
        self._memory.finish()
        for _, _, version, sources in self._replacements.merges(self._node):
            for source in sources:
                self._graph.edge(source, version)

    def _root(self, value: int) -> int:
        """A pointer into an object carries the same data as the pointer that it was made from."""
        while value in self._bases:
            value = self._bases[value]
        return value

    def _node(self, value: int) -> int:
        if value not in self._nodes:
            self._nodes[value] = self._graph.node(self._function)
        return self._nodes[value]

    def _define(self, value: int) -> int:
        if value in self._replaced:
            self._replacements.write(value, self._node(value))
        return self._node(value)

    def _use(self, value: int) -> int:
        value = self._root(value)
        return self._replacements.read(value) if value in self._replaced else self._node(value)

    def _add_operation(self, operation: Operation) -> None:
        graph = self._graph
        match operation:
            case Move(result, sources, _, at, text, tags, replaces):
                for source in sources:
                    graph.edge(self._use(source), self._node(result))
                graph.describe(self._define(result), at, text, tags)
                if replaces:
                    self._replacements.write(self._root(replaces), self._node(result))
            case Load(result, pointer, size, _, at, text):
                graph.edge(self._use(pointer), self._node(result))
                self._memory.read(self._frame.cells(pointer, size), self._node(result))
                graph.describe(self._define(result), at, text)
            case Store():
                self._add_store(operation)
            case Call():
                self._add_call(operation)
            case Return(values, at):
                self._memory.leave()
                for index, value in enumerate(values):
                    graph.edge(self._use(value), exit_ := self._boundary.exit(self._function, index))
                    graph.describe(exit_, at, f"returned by {self._function.name}()")

    def _add_store(self, store: Store) -> None:
        cells, source = self._frame.cells(store.pointer, store.size), self._use(store.source)
        self._memory.clear(cells, store.overwrites)
        if source != NOTHING and cells:
            node = self._graph.node(self._function)
            self._graph.describe(node, store.at, store.text)
            self._graph.edge(source, node)
            self._memory.write(cells, node)
            self._memory.disturb(cells)

    def _add_call(self, call: Call) -> None:
        if not call.targets:
            return
        site = self._graph.site(self._function, call.at)
        name = f"{call.targets[0].name}()" if len(call.targets) == 1 else "a function pointer"
        self._pass_values(call, site, name)
        self._memory.disturb()
        crossings = [self._pass_memory(Binding(self._frame, call, callee), site) for callee in call.targets]
        if len(crossings) == 1 and not isinstance(call.callee, int):
            binding = crossings[0].binding
            for cell in binding.summary.writes & self._boundary.overwritten:
                self._memory.clear(binding.places(cell), cell.end - cell.start)
            self._memory.disturb()
        for crossing in crossings:
            self._receive_memory(crossing)
        for index, result in enumerate(call.results):
            self._graph.describe(self._define(result), call.at, f"comes back from {name}")
            for callee in call.targets:
                self._graph.edge(self._boundary.exit(callee, index), self._node(result), RETURN, site)

    def _pass_values(self, call: Call, site: int, name: str) -> None:
        nodes = [self._step(call, f"passed to {name}") for _ in call.arguments]
        for argument, node in zip(call.arguments, nodes, strict=True):
            self._graph.edge(self._use(argument), node)
        for callee in call.targets:
            for index, bound in enumerate(callee.bind(nodes)):
                for node in bound:
                    self._graph.edge(node, self._boundary.entry(callee, index), CALL, site)

    def _pass_memory(self, binding: Binding, site: int) -> _Crossing:
        crossing, callee = _Crossing(binding, site, defaultdict(list)), binding.callee
        for cell in binding.summary.reads:
            places = binding.places(cell)
            channels = [(self._memory.read, self._boundary.entry(callee, cell))]
            channels.append((self._memory.read_meanwhile, self._boundary.read_meanwhile.get(cell, NOTHING)))
            for read, entry in channels:
                if places and entry != NOTHING:
                    node = self._step(binding.call, f"passed to {callee.name}() in {self._name(places)}")
                    read(places, node)
                    self._graph.edge(node, entry, CALL, site)
                    for place in places:
                        crossing.passed[place.object].append((cell.object, place, node))
        return crossing

    def _receive_memory(self, crossing: _Crossing) -> None:
        binding, callee = crossing.binding, crossing.binding.callee
        for cell in binding.summary.writes:
            places = binding.places(cell)
            channels = [(self._memory.write, self._boundary.exit(callee, cell))]
            channels.append((self._memory.write_meanwhile, self._boundary.written_meanwhile.get(cell, NOTHING)))
            for write, exit_ in channels:
                if places and exit_ != NOTHING:
                    node = self._step(binding.call, f"comes back from {callee.name}() in {self._name(places)}")
                    self._graph.edge(exit_, node, RETURN, crossing.site)
                    write(places, node)
                    for passing in crossing.aliases(cell, places):
                        self._graph.edge(node, passing)

    def _step(self, call: Call, text: str) -> int:
        node = self._graph.node(self._function)
        self._graph.describe(node, call.at, text)
        return node

    def _name(self, places: set[Place]) -> str:
        place = min(places)
        return self._field_names.get(place.field) or self._frame.objects.all[place.object].name or "memory"
