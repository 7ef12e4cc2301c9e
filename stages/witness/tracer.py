"""Witnesses: for a source and a sink that it reaches, one short path that the query allows."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from dyetrace.kernels.common import (
    CALL,
    I64,
    JUMP,
    MAX_EDGES,
    NONE,
    RETURN,
    U8,
    U32,
    Graph,
    marked,
    progress,
    usable_cores,
)
from dyetrace.stages.model import Cut, Direction, Paths, Seeds
from dyetrace.stages.solver import Summaries, shrink, summarize

from .arcs import (
    START,
    SUMMARY,
    Arcs,
    Callees,
    Routes,
    arcs_of,
    callees_of,
    moves_of,
    transposed,
    turned,
    without_superseded,
)
from .search import Distances, Search
from .unfold import unfold

MAX_STEPS = 1000  # calls are opened while a witness stays within this; GitHub code scanning takes no more
MIN_BUDGET = 10_000_000  # steps in all routes, before calls are opened
BUDGET_PER_WITNESS = 100
SEARCHES_PER_TASK = 32
COST_OF_TRANSPOSING = 4  # in searches
MAX_THREADS = 8  # each has scratch space for the whole graph

Task = tuple[np.ndarray, Callable[[int], Routes]]  # some sources, and what finds their routes within a budget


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

    def count(self, is_chosen: np.ndarray) -> I64:
        """By witness: how many of its steps are chosen."""
        return np.diff(np.cumsum(np.append(0, is_chosen))[self.ptr])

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
        self.summaries = turned(None if paths == "any" else summaries, direction)
        self._all_arcs = arcs_of(graph, self.summaries, cut, direction)
        self.arcs, self._in_all = without_superseded(self._all_arcs, self.summaries)
        self.moves = moves_of(paths)
        self.max_steps = max_steps
        self._asked = graph, cut, paths, direction

    def avoiding(self, nodes: U32, needs_jumps: bool = True) -> "Tracer":
        """Finds the paths that pass none of these nodes, not even within a call. That takes summaries of its own."""
        if not len(nodes):
            return self
        graph, cut, paths, direction = self._asked
        cut = replace(cut, barriers=np.union1d(cut.barriers, nodes))
        summaries = None if paths == "any" else summarize(shrink(graph, cut))
        return Tracer(graph, summaries, cut, paths, direction, self.max_steps)

    @cached_property
    def inward(self) -> Arcs:
        return transposed(self.arcs)

    @cached_property
    def _callees(self) -> Callees:
        return callees_of(self.summaries)

    def reached(self, seeds: U32) -> U32:
        """Every node that the seeds reach, nearest first."""
        return Search(self.arcs, self.moves).reached(np.array(seeds, np.uint32), self._mask(None))

    def witness(self, seeds: U32, sink: int) -> Witnesses | None:
        if sink not in self.reached(seeds):
            return None
        source = Seeds(np.array([0, len(seeds)], np.uint32), seeds)
        return self.witnesses(source, np.array([sink], np.uint32), np.ones(1, np.uint32), 1)

    def witnesses(self, sources: Seeds, sinks: U32 | None, reached: U32, limit: int) -> Witnesses:
        """Of the first `limit` pairs, by source and then by sink. `reached` is each source's number of sinks.

        Paths along a chain add up to the square of its length. So the number of pairs is halved while their routes
        exceed a budget.
        """
        budget, bounds = min(max(MIN_BUDGET, BUDGET_PER_WITNESS * limit), MAX_EDGES), np.cumsum(reached, dtype=np.int64)
        limit = min(limit, int(bounds.max(initial=0)))
        while True:
            wanted = np.diff(np.minimum(bounds, limit), prepend=0)
            most = budget if limit > 1 else NONE
            if found := _gather(self._tasks(sources, self._mask(sinks), reached, wanted), most):
                break
            limit //= 2
        source, routes, lengths = found
        if not np.array_equal(np.bincount(source, minlength=len(wanted)), wanted):
            raise RuntimeError("the search for witnesses and the solver disagree on what is reached")
        return self.unfolded(source, routes, lengths)

    def between(self, sources: Seeds, goals: Seeds) -> Witnesses:
        """From each source to those of its own goals that it reaches, while the routes stay within a budget."""
        most, asked = max(MIN_BUDGET, BUDGET_PER_WITNESS * len(goals.nodes)), np.flatnonzero(np.diff(goals.ptr))
        search = Search(self.arcs, self.moves)
        routes, ends, owners = search.routes_between(sources.take(asked), goals.take(asked), min(most, MAX_EDGES))
        lengths = np.diff(ends, prepend=0).astype(np.int64)
        return self.unfolded(asked[owners].astype(np.uint32), routes, lengths)

    def _tasks(self, sources: Seeds, is_sink: U8, reached: U32, wanted: I64) -> Iterator[Task]:
        whole = np.flatnonzero((wanted == reached) & (wanted > 0))
        seeds = sources.take(whole)
        affordable = len(whole) - COST_OF_TRANSPOSING
        if (
            0 < wanted[whole].max(initial=0) <= affordable
            and len(sinks := self._sinks_of(seeds, is_sink)) <= affordable
        ):
            yield from ((whole, partial(self._routes_to, self.inward, seeds, part)) for part in _shared_out(sinks))
        else:
            for part in _shared_out(whole):
                yield part, partial(self._routes_from, sources.take(part), is_sink, wanted[part])
        for cut_short in np.flatnonzero((wanted < reached) & (wanted > 0)).reshape(-1, 1):
            seeds = sources.take(cut_short)
            first_sinks = self._mask(self._sinks_of(seeds, is_sink)[: wanted[cut_short[0]]])
            yield cut_short, partial(self._routes_from, seeds, first_sinks, wanted[cut_short])

    def _sinks_of(self, sources: Seeds, is_sink: U8) -> U32:
        nodes = self.reached(np.unique(sources.nodes))
        return np.sort(nodes[is_sink[nodes] != 0])

    def _mask(self, nodes: U32 | None) -> U8:
        mask = np.zeros(len(self.arcs.ptr) - 1, np.uint8)
        mask[slice(self.nodes) if nodes is None else nodes] = 1
        return mask

    def _routes_from(self, sources: Seeds, is_goal: U8, wanted: I64, most: int) -> Routes:
        return Search(self.arcs, self.moves).routes_from(sources, is_goal, wanted, most)

    def _routes_to(self, inward: Arcs, sources: Seeds, sinks: U32, most: int) -> Routes:
        return Distances(self.arcs, inward, self.moves).routes_to(sources, sinks, most)

    def last_nodes(self, routes: U32, lengths: I64) -> U32:
        last = routes[np.cumsum(lengths) - 1]
        last[lengths > 1] = self._arrivals(self.arcs, last[lengths > 1])[0]
        return last

    def unfolded(self, source: U32, routes: U32, lengths: I64) -> Witnesses:
        """The witnesses of routes, by source and then by sink."""
        ends, order = np.cumsum(lengths), np.lexsort((self.last_nodes(routes, lengths), source))
        if self._in_all is not None:
            routes, is_arc = routes.copy(), ~marked(len(routes), [ends - lengths])
            routes[is_arc] = self._in_all[routes[is_arc]]
        matched, bounds = Search(self._all_arcs, moves_of("matched")), ((ends - lengths)[order], ends[order])
        node, via, ptr = unfold(matched, self._callees, routes, *bounds, self.max_steps)
        site = np.full(ptr[-1], NONE, np.uint32)
        moved = via != START  # a start holds its node in place of an arc
        node[moved], site[moved] = self._arrivals(self._all_arcs, node[moved], via[moved] == CALL)
        return Witnesses(source[order], ptr, node, via, site)

    def _arrivals(self, arcs: Arcs, arc: U32, calling: np.ndarray | None = None) -> tuple[U32, U32]:
        """The node and site that each arc comes to. An opened summary edge is taken twice, first `calling`."""
        kind, node, detail = arcs.kind[arc], arcs.head[arc], arcs.detail[arc]
        site = np.where((kind == CALL) | (kind == RETURN), detail, np.uint32(NONE))
        summary = kind == SUMMARY
        node[summary], site[summary] = self.summaries.dst[detail[summary]], self.summaries.site[detail[summary]]
        if calling is not None:
            node[summary & calling] = self.summaries.entry[detail[summary & calling]]
        return node, site


def _gather(tasks: Iterable[Task], most: int) -> tuple[U32, U32, I64] | None:
    """The source of each route, the routes and their lengths; None if they have more than `most` steps."""
    found, steps = [], 0
    pool = ThreadPoolExecutor(min(usable_cores(), MAX_THREADS))
    try:
        submitted = [(chosen, pool.submit(find, most)) for chosen, find in tasks]
        advance = progress(len(submitted))
        for chosen, future in submitted:
            routes, ends, owners = future.result()
            advance(1)
            if (steps := steps + len(routes)) > most:
                return None
            found.append((chosen[owners].astype(np.uint32), routes, np.diff(ends.astype(np.int64), prepend=0)))
    finally:
        pool.shutdown(cancel_futures=True)
    source, routes, lengths = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return source, routes, lengths


def _shared_out(values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, len(values) // SEARCHES_PER_TASK + 1)
