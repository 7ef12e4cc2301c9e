"""The value-flow graph while it is built, and its reduction to the nodes that matter."""

from typing import NamedTuple

from dyetrace.kernels.common import PLAIN
from dyetrace.stages.extract.ir import Function, Position, postorder

NOTHING = 0  # the node of a constant, which no edge leaves

Edge = tuple[int, int, int]  # the other end, the kind and the site


class Step(NamedTuple):
    """What a path shows of a node."""

    at: Position
    text: str
    tags: tuple[str, ...]


class FlowGraph:
    def __init__(self) -> None:
        self.owners: list[Function | str] = [""]
        self.names: dict[int, str] = {}
        self.steps: dict[int, Step] = {}  # the other nodes only join edges
        self.sites: list[tuple[Function, Position] | None] = [None]
        self.edges: list[list[Edge]] = [[]]

    def node(self, owner: Function | str, name: str = "") -> int:
        if name:
            self.names[len(self.owners)] = name
        self.owners.append(owner)
        self.edges.append([])
        return len(self.owners) - 1

    def describe(self, node: int, at: Position | None, text: str, tags: tuple[str, ...] = ()) -> None:
        if at and text:
            self.steps.setdefault(node, Step(at, text, tags))

    def site(self, caller: Function, at: Position) -> int:
        self.sites.append((caller, at))
        return len(self.sites) - 1

    def edge(self, source: int, target: int, kind: int = PLAIN, site: int = 0) -> None:
        if source != NOTHING:
            self.edges[source].append((target, kind, site))

    def reduced(self) -> dict[int, set[Edge]]:
        """The out-edges of the nodes that a tagged node reaches. A joining node is bypassed if that adds no edge."""
        tagged = [node for node, step in self.steps.items() if step.tags]
        live = postorder(tagged, lambda node: [target for target, _, _ in self.edges[node]])
        after = {node: set(self.edges[node]) - {(node, PLAIN, 0)} for node in live}
        before: dict[int, set[Edge]] = {node: set() for node in live}
        for node, edges in after.items():
            for target, kind, site in edges:
                before[target].add((node, kind, site))
        todo = [node for node in live if node not in self.steps]
        while todo:
            bypassed = [node for node in todo if _bypass(node, before, after)]
            todo = [node for node in todo if node in after] if bypassed else []
        return after


def _bypass(node: int, before: dict[int, set[Edge]], after: dict[int, set[Edge]]) -> bool:
    entering, leaving = before[node], after[node]
    if len(entering) * len(leaving) > len(entering) + len(leaving):
        return False
    if any(kind != PLAIN for _, kind, _ in entering) and any(kind != PLAIN for _, kind, _ in leaving):
        return False  # an edge is at most one of a call, a return and a jump
    for source, kind, site in entering:
        after[source].remove((node, kind, site))
    for target, kind, site in leaving:
        before[target].remove((node, kind, site))
    for source, first_kind, first_site in entering:
        for target, second_kind, second_site in leaving:
            kind, site = (second_kind, second_site) if first_kind == PLAIN else (first_kind, first_site)
            if source != target or kind != PLAIN:
                after[source].add((target, kind, site))
                before[target].add((source, kind, site))
    del before[node], after[node]
    return True
