"""A path for each way in which input arrives at a sink: within the sink's procedure, or by each handing call.

A call is *passing* if it gives the data to its callee as an argument. A path ends in a descent of passing calls, which
may be empty. The first call of the longest such descent is its *handing call*.

The *region* is all that has a descent to a sink. A search from the sources gets a second copy of the region, into which
passing calls lead, and which any other call, a return or a jump leaves. So it comes to a node itself only by a path on
which no descent has begun. A passing call from there is a handing call, and a search from the sink has the rest.

A chop inlines no call that is open at a sink, so those that it does inline count as whole calls.
"""

import numpy as np

from dyetrace.kernels.common import CALL, I64, JUMP, NONE, RETURN, U32, marked

from .arcs import BLOCKED, Arcs
from .chopped import ChopTracer
from .descents import Descents, Ways, arcs_in, nearest
from .search import Search
from .tracer import MIN_BUDGET, Tracer, Witnesses


def _parts(tracer: Tracer | ChopTracer) -> tuple[Tracer, U32]:
    """The one that searches, and the number in the whole graph of each of its nodes."""
    if isinstance(tracer, ChopTracer):
        return tracer.tracer, tracer.chop.origin
    return tracer, np.arange(tracer.nodes, dtype=np.uint32)


def ways_to(tracer: Tracer | ChopTracer, sinks: U32, calls: I64) -> Ways:
    """Whether input takes them or not. `calls` is as Descents takes it, and all nodes are those of the whole graph."""
    inner, origin = _parts(tracer)
    return Descents(inner, np.searchsorted(origin, sinks).astype(np.uint32), calls[origin]).ways().renamed(origin)


class Arrivals:
    """`calls` has the numbers of the passing calls, and all nodes are those of the whole graph.

    Its paths pass no node that is `avoided`, other than within a call that returns. Only one thread may use it.
    A sink that is `pooled` has one way only, which is any path to it, unless paths go on from there.
    """

    def __init__(
        self,
        tracer: Tracer | ChopTracer,
        sinks: U32,
        calls: I64,
        pooled: U32,
        avoided: U32 | None = None,
        jumps: bool = True,
    ) -> None:
        self._told = tracer.told if isinstance(tracer, ChopTracer) else None
        self._tracer, self._origin = _parts(tracer)
        self._is_avoided = np.zeros(len(self._tracer.arcs.ptr) - 1, bool)
        if avoided is not None:
            self._is_avoided[: len(self._origin)] = marked(len(calls), [avoided])[self._origin]
        is_avoided = None if avoided is None else self._is_avoided
        ends, pooled, ptr = self._own(sinks), self._own(pooled), self._tracer.arcs.ptr
        pooled = pooled[ptr[pooled] == ptr[pooled + 1]]  # so it lies outside the region, and has no second copy
        self._descents = Descents(self._tracer, np.setdiff1d(ends, pooled), calls[self._origin], is_avoided)
        self._ways = Ways.joined([Ways.with_no_call(pooled), self._descents.ways()])
        arcs, self._copied = self._with_second_region(is_avoided is not None)
        moves = self._tracer.moves.copy()
        if not jumps:
            moves[:, JUMP] = BLOCKED
        self._search, self._rows = Search(arcs, moves), len(arcs.ptr) - 1
        self.keys = self._ways.renamed(self._origin).key  # as Ways has them

    def paths(self, seeds: U32, keys: I64) -> tuple[Witnesses, I64]:
        """A path from the seeds for each of these keys that has one, and those keys."""
        wanted = np.flatnonzero(np.isin(self.keys, keys))
        if not len(wanted):
            return Witnesses.none(), keys[:0]
        routes, ends, reached = self._routes(self._own(seeds), np.unique(self._ways.start[wanted]))
        if not len(reached):
            return Witnesses.none(), keys[:0]
        lengths, order = np.diff(ends, prepend=0), np.argsort(reached)
        wanted = wanted[np.isin(self._ways.start[wanted], reached)]
        route = order[np.searchsorted(reached, self._ways.start[wanted], sorter=order)]
        shortest = np.argsort(lengths[route], kind="stable")
        keys, first = np.unique(self.keys[wanted[shortest]], return_index=True)
        route, descents = route[shortest[first]], self._descents.routes(self._ways.where(wanted[shortest[first]]))
        whole = [
            np.append(routes[end - length : end], descent)
            for end, length, descent in zip(ends[route], lengths[route], descents, strict=True)
        ]
        numbers = np.arange(len(whole), dtype=np.uint32)
        found = self._tracer.unfolded(numbers, np.concatenate(whole), np.array(list(map(len, whole))))
        return self._told(found) if self._told else found, keys

    def _own(self, nodes: U32) -> U32:
        return np.searchsorted(self._origin, nodes).astype(np.uint32)

    def _with_second_region(self, avoids: bool) -> tuple[Arcs, U32]:
        """The arcs, with the region's copy in further rows, and the arc that each further one copies."""
        arcs, rows, region = self._tracer.arcs, len(self._is_avoided), self._descents.region()
        second, copied = np.arange(rows, dtype=np.uint32), arcs_in(arcs, region)[0]
        second[region] = rows + np.arange(len(region))
        kind, head = arcs.kind[copied], np.append(arcs.head, second[arcs.head[copied]])
        head[self._descents.arcs] = second[head[self._descents.arcs]]
        leaving = np.flatnonzero(np.isin(kind, (CALL, RETURN, JUMP)))
        head[len(arcs.head) + leaving] = head[copied[leaving]]
        ptr = arcs.ptr[-1] + np.cumsum(np.append(np.diff(arcs.ptr)[region], 0), dtype=np.uint32)
        detail = np.append(arcs.detail, arcs.detail[copied])
        doubled = Arcs(np.append(arcs.ptr, ptr), head, np.append(arcs.kind, kind), detail)
        if avoids:  # such an arc leads to the last row, which has none
            head[np.append(self._is_avoided, self._is_avoided[region]).take(head)] = rows + len(region)
        return doubled, copied

    def _routes(self, seeds: U32, goals: U32) -> tuple[U32, I64, U32]:
        """Routes in the tracer's own arcs, where each ends, and its goal."""
        # A sink that gets no path is counted as left out. A handing call would be missed, so those have no budget.
        most = NONE if len(self._descents.arcs) else MIN_BUDGET
        routes, ends = nearest(self._search, self._rows, seeds[~self._is_avoided[seeds]], goals, most)
        own, is_start = len(self._tracer.arcs.head), marked(len(routes), [np.append(0, ends)[:-1]])
        copies = np.flatnonzero(~is_start & (routes >= own))
        routes[copies] = self._copied[routes[copies] - own]
        return routes, ends, self._tracer.last_nodes(routes, np.diff(ends, prepend=0))


def handing_steps(found: Witnesses, is_passing: np.ndarray, is_named: np.ndarray) -> I64:
    """By witness, the step that passes the data to its handing call, or -1. The masks are by step.

    A call that is not named, as within a library, leaves that to the next of its descent.
    """
    step, owner = np.arange(len(found.node)), np.repeat(np.arange(len(found)), np.diff(found.ptr))
    level = np.cumsum((found.via == CALL).astype(np.int64) - (found.via == RETURN)) + owner * (2 * len(step))
    is_open = (found.via == CALL) & (level == np.minimum.accumulate(level[::-1])[::-1])
    ends_descent = (found.via == JUMP) | (is_open & ~np.roll(is_passing, 1))
    last_end = np.maximum.reduceat(np.where(ends_descent, step, 0), found.ptr[:-1])
    calls = np.flatnonzero(is_open & np.roll(is_named, 1) & (step > last_end[owner]))
    handing = np.full(len(found), -1)
    owners, first = np.unique(owner[calls], return_index=True)
    handing[owners] = calls[first] - 1
    return handing
