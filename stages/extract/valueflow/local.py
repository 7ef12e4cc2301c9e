"""Each function's direct value flows, and its events: the loads, stores, calls and returns at which memory matters.

A node is a value, or stands for passing, returning or storing one. Data flows through a pointer as well as behind it:
what is loaded through a tainted pointer is tainted, so a string from outside needs no memory of its own.
"""

from collections import Counter
from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from dyetrace.stages.extract.ir import (
    THIS,
    Call,
    Function,
    Groups,
    Load,
    Move,
    Offset,
    Operation,
    Position,
    Return,
    Store,
    Versions,
    dominance,
    record,
    records,
    starts,
)
from dyetrace.stages.extract.models import OWN_PATH_TAG, names_configuration
from dyetrace.stages.extract.pointsto import Constraints, Rows
from dyetrace.stages.report import DESCRIBING_TAGS, PASSED_PREFIX

ARGUMENT_TAG = "argument"
NOTHING = 0  # the node of a constant, which no edge leaves
LOAD_EVENT, STORE_EVENT, CALL_EVENT, RETURN_EVENT = range(4)

LOCAL_NODE = record("at text tags")  # a node with a text is a step of paths; the others only join edges
FLOW = record("src dst")
EVENT = record("kind block node at text")  # a call's `text` says that memory is passed, and the next that it comes back

T = TypeVar("T", bound=Hashable)


class Numbers(dict[T, int], Generic[T]):
    """Numbers its keys as they are first asked for."""

    def __missing__(self, key: T) -> int:
        self[key] = len(self)
        return len(self) - 1


class LocalFlows:
    """Loads, stores and calls come in the order of `Constraints`, and `operands` are the nodes of its operands."""

    def __init__(self, constraints: Constraints) -> None:
        self.positions: Numbers[Position | None] = Numbers({None: 0})
        self.texts: Numbers[str] = Numbers({"": 0})
        self.tags: Numbers[tuple[str, ...]] = Numbers({(): 0})
        lowered = [
            _Lowering(self, function, results)
            for function, results in zip(constraints.functions, constraints.shapes["results"].tolist(), strict=True)
        ]
        self.nodes, self.flows, self.events = (
            Rows(
                starts([len(getattr(each, name)) for each in lowered]),
                records([row for each in lowered for row in getattr(each, name)], dtype),
            )
            for name, dtype in (("nodes", LOCAL_NODE), ("flows", FLOW), ("events", EVENT))
        )
        self.operands = np.array([node for each in lowered for node in each.operands], np.int64)
        self.call_ordinals = np.array([ordinal for each in lowered for ordinal in each.call_ordinals], np.int64)
        # Blocks are numbered through all functions.
        facts = [dominance(function.blocks) for function in constraints.functions]
        self.first_block = starts([len(each.dominator) for each in facts])
        self.dominator = np.concatenate(
            [np.array(each.dominator) + first for each, first in zip(facts, self.first_block, strict=False)]
        )
        self.predecessors = self._of_blocks([list(before) for each in facts for before in each.predecessors])
        self.frontier = self._of_blocks([sorted(joins) for each in facts for joins in each.frontier])

    def _of_blocks(self, lists: list[list[int]]) -> Groups:
        counts = list(map(len, lists))
        first = np.repeat(np.repeat(self.first_block[:-1], np.diff(self.first_block)), counts)
        return Groups(starts(counts), first + np.array([block for each in lists for block in each], np.int64))


class _Lowering:
    def __init__(self, owner: LocalFlows, function: Function, results: int) -> None:
        self._owner, self._function = owner, function
        self.nodes: list[tuple[int, int, int]] = [(0, 0, 0)]
        self.flows: list[tuple[int, int]] = []
        self.events: list[tuple[int, int, int, int, int]] = []
        self.operands: list[int] = []
        self.call_ordinals: list[int] = []  # of each call among those at its position
        self._calls_at = Counter[Position]()
        operations = function.operations()
        self._bases = {each.result: each.base for each in operations if isinstance(each, Offset)}
        self._of_value = {0: NOTHING} | dict.fromkeys(function.constants, NOTHING)
        for value in (value for value, constant in function.constants.items() if names_configuration(constant)):
            self._of_value[value] = self._new()
            self._describe(self._of_value[value], function.at, "a constant path", (OWN_PATH_TAG,))
        self._replaced = {self._root(each.replaces) for each in operations if isinstance(each, Move) and each.replaces}
        self._versions: Versions[int] = Versions(function.blocks if self._replaced else function.blocks[:0], self._new)
        self._exits = [self._new() for _ in range(results)]
        entries = [self._node(parameter.value) for parameter in function.parameters]
        for node, parameter in zip(entries, function.parameters, strict=True):
            self._describe(node, function.at, f"enters {function.name}() as {parameter.name}", (ARGUMENT_TAG,))
        for index, block in enumerate(function.blocks):
            self._versions.enter(index)
            for operation in block.operations:
                self._add(operation, index)
        for _, _, version, sources in self._versions.merges(self._node):
            self.flows += [(source, version) for source in sources]
        self.operands += entries + self._exits

    def _new(self) -> int:
        self.nodes.append((0, 0, 0))
        return len(self.nodes) - 1

    def _describe(self, node: int, at: Position | None, text: str, tags: tuple[str, ...] = ()) -> None:
        only_describes = bool(tags) and tags[0].startswith(DESCRIBING_TAGS)
        if only_describes and not self._function.is_shown:
            self.nodes[node] = 0, 0, self._owner.tags[tags]
        elif at and text and (self._function.is_shown or tags not in ((), (ARGUMENT_TAG,))) and not self.nodes[node][1]:
            self.nodes[node] = self._owner.positions[at], self._owner.texts[text], self._owner.tags[tags]

    def _root(self, value: int) -> int:
        """A pointer into an object carries the same data as the pointer that it was made from."""
        while value in self._bases:
            value = self._bases[value]
        return value

    def _node(self, value: int) -> int:
        if value not in self._of_value:
            self._of_value[value] = self._new()
        return self._of_value[value]

    def _define(self, value: int) -> int:
        if value in self._replaced:
            self._versions.write(value, self._node(value))
        return self._node(value)

    def _flow(self, value: int, node: int) -> None:
        value = self._root(value)
        if source := self._versions.read(value) if value in self._replaced else self._node(value):
            self.flows.append((source, node))

    def _add(self, each: Operation, block: int) -> None:
        at = self._owner.positions[None if self._function.is_library else getattr(each, "at", None)]
        if isinstance(each, Load):
            self._flow(each.pointer, self._node(each.result))
            self._describe(node := self._define(each.result), each.at, each.text)
            self.events.append((LOAD_EVENT, block, node, at, 0))
        elif isinstance(each, Move):
            for source in each.sources:
                self._flow(source, self._node(each.result))
            self._describe(node := self._define(each.result), each.at, each.text, each.tags)
            if each.replaces:
                self._versions.write(self._root(each.replaces), node)
        elif isinstance(each, Store):
            node = NOTHING
            if self._of_value.get(each.source) != NOTHING:
                self._flow(each.source, node := self._new())
                self._describe(node, each.at, each.text)
            self.events.append((STORE_EVENT, block, node, at, 0))
        elif isinstance(each, Call):
            self._add_call(each, block)
        elif isinstance(each, Return):
            for value, node in zip(each.values, self._exits, strict=False):
                self._flow(value, node)
                if value or not each.raises:
                    self._describe(
                        node, each.at, f"{'thrown' if each.raises else 'returned'} by {self._function.name}()"
                    )
            self.events.append((RETURN_EVENT, block, NOTHING, at, 0))

    def _add_call(self, call: Call, block: int) -> None:
        is_named = len(call.targets) == 1 and not call.targets[0].synthetic
        name = (
            f"{call.targets[0].name}()"
            if is_named
            else "a virtual method"
            if THIS in call.positions
            else "a function pointer"
        )
        if call.via and not (is_named and call.targets[0].is_shown):
            name = f"{call.via}()"
        self._calls_at[call.at] += 1
        self.call_ordinals.append(self._calls_at[call.at])
        for argument in call.arguments:
            self._flow(argument, node := self._new())
            self._describe(node, call.at, f"passed to {name}", (f"{PASSED_PREFIX}{self._calls_at[call.at]}",))
            self.operands.append(node)
        for result in call.results:
            self._describe(node := self._define(result), call.at, f"comes back from {name}")
            self.operands.append(node)
        text = self._owner.texts[f"passed to {name} in "]
        self._owner.texts.setdefault(f"comes back from {name} in ", text + 1)
        self.events.append((CALL_EVENT, block, NOTHING, self._owner.positions[call.at], text))
