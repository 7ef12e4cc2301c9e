"""Summaries of all functions, callees first, to a fixpoint.

A summary has a bounded size. Where a function touches too much behind one parameter or result, the deepest of it
is made shared: that costs precision, never a flow, and keeps the graph near linear in the size of the program.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from dyetrace.stages.extract.ir import Call, Function, Load, Return, Store, postorder

from .frames import MAX_DEPTH, Binding, Frame, Summary
from .places import Kind, Objects, Place

MAX_PLACES = 48  # in a summary, behind each parameter and result
MAX_VISITS = 30  # a recursive function that has not settled by then shares all that it is given and gives


def callees_first(functions: list[Function]) -> list[Function]:
    return postorder(functions, lambda function: [callee for call in function.calls() for callee in call.targets])


def summarize(functions: list[Function], objects: Objects) -> list["Interface"]:
    """`functions` come callees first."""
    callers: dict[Function, set[Function]] = defaultdict(set)
    for function in functions:
        for callee in (callee for call in function.calls() for callee in call.targets):
            callers[callee].add(function)
    summaries = dict.fromkeys(functions, Summary())
    interfaces: dict[Function, Interface] = {}
    dirty, visits = set(functions), Counter[Function]()
    while dirty:
        for function in filter(dirty.__contains__, functions):
            dirty.remove(function)
            visits[function] += 1
            interfaces[function] = _analyze(function, objects, summaries, visits[function] > MAX_VISITS)
            if interfaces[function].summary != summaries[function]:
                summaries[function] = interfaces[function].summary
                dirty |= callers[function]
    return [interfaces[function] for function in functions]


def _analyze(function: Function, objects: Objects, summaries: dict[Function, Summary], share_all: bool) -> "Interface":
    while True:
        frame = Frame(function, objects, summaries)
        frame.solve()
        if not frame.stale:
            interface = Interface(frame, share_all)
            if not frame.stale:
                return interface


class Interface:
    """A solved frame as its callers see it. Making one may make objects escape, and the frame stale."""

    def __init__(self, frame: Frame, share_all: bool) -> None:
        self.frame, self._objects, self._share_all = frame, frame.objects, share_all
        self.outputs: dict[int, int] = {}  # the summary's name for each heap object that is handed back
        self.reads: set[Place] = set()
        self.writes: set[Place] = set()
        self._pending: list[int] = []
        self._find_accesses()
        returns = frozenset(
            (index, name) for index, targets in self._returned() for name in self._export(index, targets)
        )
        self.summary = Summary(
            returns=returns,
            stores=frozenset(self._export_stores()),
            reads=frozenset(cell for cell in self.reads if self.is_private_input(cell.object)),
            writes=frozenset(name for cell in self.writes if (name := self.exported(cell))),
            escapes=frozenset(self._escaped_inputs()),
        )
        self._keep_within_bounds()

    def exported(self, cell: Place) -> Place | None:
        """The summary's name for a place, if callers can see it."""
        if cell.object in self.outputs:
            return cell._replace(object=self.outputs[cell.object])
        return cell if self.is_private_input(cell.object) else None

    def is_private_input(self, number: int) -> bool:
        return self._objects.all[number].kind is Kind.INPUT and number not in self._objects.shared

    def _find_accesses(self) -> None:
        frame = self.frame
        for operation in frame.function.operations():
            if isinstance(operation, Load):
                self.reads |= frame.cells(operation.pointer, operation.size)
            elif isinstance(operation, Store) and (operation.source or operation.overwrites):
                self.writes |= frame.cells(operation.pointer, operation.size)
            elif isinstance(operation, Call):
                for binding in (Binding(frame, operation, callee) for callee in operation.targets):
                    self.reads.update(*map(binding.places, binding.summary.reads))
                    self.writes.update(*map(binding.places, binding.summary.writes))

    def _returned(self) -> list[tuple[int, set[Place]]]:
        returns = [operation for operation in self.frame.function.operations() if isinstance(operation, Return)]
        return [(index, self.frame.points[value]) for each in returns for index, value in enumerate(each.values)]

    def _export_stores(self) -> Iterable[tuple[Place, Place]]:
        self._pending += sorted(filter(self.is_private_input, self.frame.contents))
        for number in self._pending:  # grows, as more heap objects are found
            for cell, targets in sorted(self.frame.contents[number].items()):
                holder = self.exported(cell)
                assert holder is not None
                yield from ((holder, name) for name in self._export(holder, targets))

    def _export(self, holder: Place | int, targets: set[Place]) -> Iterable[Place]:
        """Names for what a result, or a pointer that callers can see, points to."""
        objects, function = self._objects, self.frame.function
        for target in sorted(targets):
            kind = objects.all[target.object].kind
            if kind is Kind.LOCAL:
                continue  # it ends with the call
            if kind is Kind.INPUT and not self._share_all:
                yield target
            elif target.object in objects.shared or self._share_all:
                unknown = objects.get(Kind.UNKNOWN, (function, "hands back", holder))
                self.frame.includes.add((unknown, self.frame.share(target)))
                yield Place(unknown)
            else:
                yield target._replace(object=self._output(target.object, holder))

    def _output(self, number: int, holder: Place | int) -> int:
        if number not in self.outputs:
            self.outputs[number] = self._objects.child(Kind.OUTPUT, self.frame.function, holder)
            if self._objects.all[self.outputs[number]].depth > MAX_DEPTH:
                self.frame.escape(number)
            self._pending.append(number)
        return self.outputs[number]

    def _escaped_inputs(self) -> set[int]:
        frame, objects = self.frame, self._objects
        used = {cell.object for cell in self.reads | self.writes} | frame.handed_over
        return {number for number in used & objects.shared if objects.all[number].kind is Kind.INPUT}

    def _keep_within_bounds(self) -> None:
        summary, objects = self.summary, self._objects
        numbers = [cell.object for cell in summary.reads | summary.writes] + list(summary.escapes)
        numbers += [place.object for pair in summary.stores for place in pair] + [
            to.object for _, to in summary.returns
        ]
        by_root: dict[Hashable, list[int]] = defaultdict(list)
        for number in numbers:
            by_root[objects.all[number].root].append(number)
        for root, group in by_root.items():
            if root and len(group) > (0 if self._share_all else MAX_PLACES):
                self._share_deepest(group)

    def _share_deepest(self, numbers: list[int]) -> None:
        objects, private = self._objects, set()
        for number in numbers:
            while number in objects.shared and isinstance(parent := objects.all[number].parent, Place):
                number = parent.object
            if number not in objects.shared:
                private.add(number)
        depth = max((objects.all[number].depth for number in private), default=0)
        deepest = {number for number in private if objects.all[number].depth == depth}
        inputs = [number for number in deepest if objects.all[number].kind is Kind.INPUT]
        for number in inputs + [own for own, name in self.outputs.items() if name in deepest]:
            self.frame.escape(number)
