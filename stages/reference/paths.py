"""The plain solver. It is the definition that every fast path is tested against, and what `--check` runs.

It shares nothing with them but the CSR: no summary edges from the store, no layers, no bits. A search state is a
node and whether an unmatched return may still follow. Matched calls are tabulated on demand, as by Reps, Horwitz
and Sagiv, "Precise interprocedural dataflow analysis via graph reachability", POPL 1995.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np

from dyetrace.kernels.common import CALL, JUMP, PLAIN, RETURN, Graph
from dyetrace.stages.model import Cut, Direction, Paths


class Reference:
    def __init__(self, graph: Graph, cut: Cut, paths: Paths, direction: Direction) -> None:
        self.paths = paths
        src, dst, kind = (
            np.repeat(np.arange(graph.nodes, dtype=np.uint32), np.diff(graph.row_ptr)),
            graph.col_idx,
            graph.kind,
        )
        kept = (graph.labels & cut.ignored_labels == 0) & ~np.isin(src, cut.barriers) & ~np.isin(dst, cut.barriers)
        if direction == "backward":
            src, dst, kind = dst, src, np.where(kind == CALL, RETURN, np.where(kind == RETURN, CALL, kind))
        order = np.flatnonzero(kept)[np.argsort(src[kept], kind="stable")]
        ptr = np.searchsorted(src[order], np.arange(graph.nodes + 1))
        edges = np.stack([dst[order], kind[order], graph.site[order]], axis=1, dtype=np.uint32, casting="unsafe")
        self.edges_from = cache(lambda node: edges[ptr[node] : ptr[node + 1]].tolist())
        self.same_level: set[tuple[int, int]] = set()  # (entry, node): a matched path joins them
        self.waiting: dict[tuple[int, int], set[int]] = defaultdict(set)  # (entry, site): entries that call it there
        self.returns: dict[tuple[int, int], set[int]] = defaultdict(set)  # (entry, site): where such a call ends

    def reached(self, seeds: Iterable[int]) -> list[int]:
        """The nodes that any of the seeds reaches, in order."""
        seen = {(int(seed), self.paths == "realizable") for seed in seeds}
        todo = list(seen)
        while todo:
            for state in self._next(*todo.pop()):
                if state not in seen:
                    seen.add(state)
                    todo.append(state)
        return sorted({node for node, _ in seen})

    def _next(self, node: int, may_return: bool) -> Iterable[tuple[int, bool]]:
        for target, kind, site in self.edges_from(node):
            if kind == PLAIN or self.paths == "any" or (kind == RETURN and may_return):
                yield target, may_return
            elif kind == JUMP and self.paths != "matched":
                yield target, True
            elif kind == CALL:
                self._tabulate(target)
                yield from ((after, may_return) for after in self.returns[target, site])
                if self.paths != "matched":
                    yield target, False

    def _tabulate(self, start: int) -> None:
        """Complete `returns` for this entry, and for all that it calls."""
        todo = [(start, start)]
        while todo:
            entry, node = todo.pop()
            if (entry, node) in self.same_level:
                continue
            self.same_level.add((entry, node))
            for target, kind, site in self.edges_from(node):
                if kind == PLAIN:
                    todo.append((entry, target))
                elif kind == CALL:
                    self.waiting[target, site].add(entry)
                    todo.append((target, target))
                    todo.extend((entry, after) for after in self.returns[target, site])
                elif kind == RETURN:
                    self.returns[entry, site].add(target)
                    todo.extend((caller, target) for caller in self.waiting[entry, site])
