"""SSA form for values (Cytron et al., TOPLAS 1991), and the facts about control flow that memory SSA shares with it.

Dominators are Cooper, Harvey and Kennedy's ("A Simple, Fast Dominance Algorithm"). Merges stand at the iterated
dominance frontier of a variable's writes, and are made only where a read needs them.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

from .operations import Block

Variable = TypeVar("Variable", bound=Hashable)

_WIDEST_JOIN = 8


def reverse_postorder(blocks: list[Block]) -> list[Block]:
    """The blocks that the first one reaches, renumbered."""
    order = postorder([0], lambda index: blocks[index].successors)[::-1]
    number = {old: new for new, old in enumerate(order)}
    return [Block(blocks[old].operations, [number[after] for after in blocks[old].successors]) for old in order]


def postorder(roots: list[Variable], successors: Callable[[Variable], list[Variable]]) -> list[Variable]:
    order, seen = [], set()
    stack: list[tuple[Variable | None, Iterator[Variable]]] = [(None, iter(roots))]
    while stack:
        node, rest = stack[-1]
        for after in rest:
            if after not in seen:
                seen.add(after)
                stack.append((after, iter(successors(after))))
                break
        else:
            stack.pop()
            if node is not None:
                order.append(node)
    return order


def in_loops(blocks: list[Block]) -> list[bool]:
    """Whether each block may run twice: each cycle through a block has an edge that leads back across it."""
    change = [0] * (len(blocks) + 1)
    for index, block in enumerate(blocks):
        for after in block.successors:
            if after <= index:
                change[after] += 1
                change[index + 1] -= 1
    return [open_edges > 0 for open_edges in accumulate(change[:-1])]


def with_narrow_joins(blocks: list[Block]) -> list[Block]:
    """Edges into a block meet in a tree of empty blocks. Else n variables over the n cases of a switch cost n * n."""
    for join, before in enumerate(_predecessors(blocks)):
        while len(before) > _WIDEST_JOIN:
            first = len(blocks)
            for index, block in enumerate(before):
                if index % _WIDEST_JOIN == 0:
                    blocks.append(Block([], [join]))
                after = blocks[block].successors
                after[after.index(join)] = len(blocks) - 1
            before = list(range(first, len(blocks)))
    return blocks


class Dominance(NamedTuple):
    """By block."""

    predecessors: list[list[int]]
    dominator: list[int]  # the immediate one
    frontier: list[set[int]]


def dominance(blocks: list[Block]) -> Dominance:
    predecessors = _predecessors(blocks)
    dominator = _dominators(predecessors)
    return Dominance(predecessors, dominator, _frontiers(predecessors, dominator))


def _predecessors(blocks: list[Block]) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in blocks]
    for index, block in enumerate(blocks):
        for after in block.successors:
            predecessors[after].append(index)
    return predecessors


class Versions(Generic[Variable]):
    """Call `enter`, `read` and `write` in the order of each block's operations, and then `merges` once."""

    def __init__(self, blocks: list[Block], fresh: Callable[[], int]) -> None:
        self._fresh = fresh
        self._predecessors, self._dominator, self._frontier = dominance(blocks)
        self._written: dict[Variable, dict[int, int]] = defaultdict(dict)  # the last version in each block
        self._exposed: dict[Variable, dict[int, int]] = defaultdict(dict)  # stands for the version on entry
        self._block = 0

    def enter(self, block: int) -> None:
        self._block = block

    def write(self, variable: Variable, version: int) -> None:
        self._written[variable][self._block] = version

    def read(self, variable: Variable) -> int:
        if (version := self._written[variable].get(self._block)) is not None:
            return version
        exposed = self._exposed[variable]
        if self._block not in exposed:
            exposed[self._block] = self._fresh()
        return exposed[self._block]

    def merges(self, initial: Callable[[Variable], int]) -> Iterator[tuple[Variable, int, int, list[int]]]:
        """For each version that was made here: its variable, its block, itself, and its version in each predecessor."""
        for variable in self._exposed:
            for block, version, sources in self._resolve(variable, initial):
                yield variable, block, version, sources

    def _resolve(self, variable: Variable, initial: Callable[[Variable], int]) -> Iterator[tuple[int, int, list[int]]]:
        written, on_entry = self._written[variable], dict(self._exposed[variable])
        joins, todo = self._joins(written), list(on_entry)

        def on_exit(block: int) -> int:
            while block not in written and block not in on_entry and block not in joins and block:
                block = self._dominator[block]
            if block not in written and block not in on_entry:
                on_entry[block] = self._fresh()
                todo.append(block)
            return written[block] if block in written else on_entry[block]

        while todo:
            block = todo.pop()
            before = self._predecessors[block] if block in joins else [self._dominator[block]]
            yield block, on_entry[block], list(map(on_exit, before)) if block else [initial(variable)]

    def _joins(self, written: dict[int, int]) -> set[int]:
        joins: set[int] = set()
        todo = list(written)
        while todo:
            new = self._frontier[todo.pop()] - joins
            joins |= new
            todo.extend(new)
        return joins


def _dominators(predecessors: list[list[int]]) -> list[int]:
    dominator = [0] + [-1] * (len(predecessors) - 1)
    changed = True
    while changed:
        changed = False
        for block in range(1, len(predecessors)):
            common, *others = [before for before in predecessors[block] if dominator[before] >= 0]
            for other in others:
                while common != other:
                    common, other = (dominator[common], other) if common > other else (common, dominator[other])
            changed |= dominator[block] != common
            dominator[block] = common
    return dominator


def _frontiers(predecessors: list[list[int]], dominator: list[int]) -> list[set[int]]:
    frontier: list[set[int]] = [set() for _ in predecessors]
    for block, before in enumerate(predecessors):
        for runner in before:
            while runner != dominator[block] and block not in frontier[runner]:
                frontier[runner].add(block)
                runner = dominator[runner]
    return frontier
