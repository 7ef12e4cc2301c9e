"""Witnesses: for a source and a sink that it reaches, one short path that the query allows."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kernels.arrays import I64, U8, U32
from ...kernels.codes import CALL, JUMP, NONE, RETURN
from ...kernels.csr import Graph
from ..question import Cut, Direction, Paths, Seeds
from ..summarize import Summaries
from .arcs import START, SUMMARY, arcs_of, moves_of
from .search import Queue, find_routes, search, unfold

MAX_STEPS = 1000  # calls are opened while a witness stays within this; GitHub code scanning takes no more
SOURCES_PER_TASK = 64


@dataclass(frozen=True)
class Witnesses:
    """Witness i leads from source[i] along the steps ptr[i]:ptr[i + 1]. A step says how it came to its node."""

    source: U32
    ptr: I64
    node: U32
    via: U8
    site: U32  # NONE unless the step is a call, a return or a summary

    @classmethod
    def none(cls) -> "Witnesses":
        empty = np.empty(0, np.uint32)
        return cls(empty, np.zeros(1, np.int64), empty, np.empty(0, np.uint8), empty)

    def __len__(self) -> int:
        return len(self.source)

    @property
    def sink(self) -> U32:
        return self.node[self.ptr[1:] - 1]

    @cached_property
    def folded(self) -> np.ndarray:
        return np.logical_or.reduceat(self.via == SUMMARY, self.ptr[:-1])

    @cached_property
    def depth(self) -> I64:
        """Each step's call depth. The outermost procedure since the start, or since the last jump, has depth 0."""
        level = np.cumsum((self.via == CALL).astype(np.int64) - (self.via == RETURN))
        starts = np.flatnonzero((self.via == START) | (self.via == JUMP))
        return level - np.repeat(np.minimum.reduceat(level, starts), np.diff(starts, append=len(level)))


class Tracer:
    def __init__(
        self,
        graph: Graph,
        summaries: Summaries | None,
        cut: Cut,
        paths: Paths,
        direction: Direction,
        max_steps: int = MAX_STEPS,
    ) -> None:
        self.nodes = graph.nodes
        self.arcs = arcs_of(graph, None if paths == "any" else summaries, cut, direction)
        self.moves = moves_of(paths)
        self.max_steps = max_steps

    def reached(self, seeds: U32) -> U32:
        """Every node that the seeds reach, nearest first."""
        queue, everything = Queue.blank(self.nodes), np.ones(self.nodes, np.uint8)
        count = search(self.arcs, self.moves, np.array(seeds, np.uint32), everything, self.nodes, NONE, queue)
        return queue.node[queue.found[:count]]

    def witness(self, seeds: U32, sink: int) -> Witnesses | None:
        if sink not in self.reached(seeds):
            return None
        source = Seeds(np.array([0, len(seeds)], np.uint32), seeds)
        return self.witnesses(source, np.array([sink], np.uint32), np.ones(1, np.uint32), 1)

    def witnesses(self, sources: Seeds, sinks: U32 | None, reached: U32, limit: int) -> Witnesses:
        """Of the first `limit` pairs, by source and then by sink. `reached` is each source's number of sinks."""
        wanted = np.diff(np.minimum(np.cumsum(reached, dtype=np.int64), limit), prepend=0)
        is_sink = self._mask(sinks)
        whole = np.flatnonzero((wanted == reached) & (wanted > 0))
        tasks = [(part, is_sink) for part in np.array_split(whole, len(whole) // SOURCES_PER_TASK + 1)]
        for last in np.flatnonzero((wanted < reached) & (wanted > 0)):
            nodes = self.reached(sources.take(np.array([last])).nodes)
            tasks.append((np.array([last]), self._mask(np.sort(nodes[is_sink[nodes] != 0])[: wanted[last]])))
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            found = list(pool.map(lambda task: self._routes(sources.take(task[0]), task[1], wanted[task[0]]), tasks))
        routes, lengths = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return self._unfolded(np.repeat(np.arange(len(sources), dtype=np.uint32), wanted), routes, lengths)

    def _mask(self, nodes: U32 | None) -> U8:
        mask = np.zeros(self.nodes, np.uint8)
        mask[slice(None) if nodes is None else nodes] = 1
        return mask

    def _routes(self, sources: Seeds, is_goal: U8, wanted: I64) -> tuple[U32, I64]:
        queue = Queue.blank(self.nodes)
        routes, bounds = find_routes(self.arcs, self.moves, sources.ptr, sources.nodes, is_goal, wanted, queue)
        return routes, np.diff(bounds)

    def _unfolded(self, source: U32, routes: U32, lengths: I64) -> Witnesses:
        ends = np.cumsum(lengths)
        sink = routes[ends - 1]
        sink[lengths > 1] = self.arcs.head[sink[lengths > 1]]
        order = np.lexsort((sink, source))
        starts, queue = ends - lengths, Queue.blank(self.nodes)
        steps, ptr = unfold(self.arcs, moves_of("matched"), routes, starts[order], ends[order], self.max_steps, queue)
        via = steps[1::2].astype(np.uint8)
        return Witnesses(source, ptr, *self._nodes_and_sites(steps[0::2], via))

    def _nodes_and_sites(self, arc: U32, via: U8) -> tuple[U32, U8, U32]:
        """A start holds its node in place of an arc, and an opened summary edge stands for its call and its return."""
        arcs = self.arcs
        first_summary = len(arcs.head) - len(arcs.rank)
        node, site = arc.copy(), np.full(len(arc), NONE, np.uint32)
        moved, at_site = via != START, np.isin(via, (CALL, RETURN, SUMMARY))
        opened = (via == CALL) & (arc >= first_summary)
        node[moved] = arcs.head[arc[moved]]
        node[opened] = arcs.entry[arc[opened] - first_summary]
        site[at_site] = arcs.site[arc[at_site]]
        return node, via, site
