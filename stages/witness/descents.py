"""The *descents* to some sinks: paths of chosen calls that do not return, with plain edges and whole calls between."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import CALL, I64, JUMP, NONE, U32, marked
from dyetrace.stages.model import Seeds

from .arcs import BLOCKED, Arcs, moves_of
from .search import Search
from .tracer import Tracer

_MOVES = moves_of("descending")
_MOVES[:, JUMP] = BLOCKED
# Where pointers saturate, nearly every call has a descent to every sink. This many ways take about a gigabyte.
MOST_WAYS = 4_000_000


class Ways(NamedTuple):
    """Each is a sink, and the edge of a call with which a descent to it starts. Each sink also has one with no call."""

    sink: U32
    call: I64  # its number, or 0
    start: U32  # the edge's tail, or the sink
    entry: U32  # its head, or the sink
    arc: U32

    @classmethod
    def with_no_call(cls, sinks: U32) -> "Ways":
        return cls(sinks, np.zeros(len(sinks), np.int64), sinks, sinks, np.full(len(sinks), NONE, np.uint32))

    @classmethod
    def joined(cls, parts: list["Ways"]) -> "Ways":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: np.ndarray) -> "Ways":
        return Ways(*(column[chosen] for column in self))

    def renamed(self, nodes: U32) -> "Ways":
        return self._replace(sink=nodes[self.sink], start=nodes[self.start], entry=nodes[self.entry])

    @property
    def key(self) -> I64:
        return self.sink.astype(np.int64) << 32 | self.call


class Descents:
    """`calls` has the number of the call that each node passes data to, or 0 if a descent takes no call from there.

    They pass no row that `is_avoided`, other than within a whole call.
    """

    def __init__(self, tracer: Tracer, sinks: U32, calls: I64, is_avoided: np.ndarray | None = None) -> None:
        inward, self._rows, self._calls = tracer.inward, len(tracer.arcs.ptr) - 1, calls
        arcs, kind = np.flatnonzero(inward.kind == CALL), inward.kind.copy()
        kind[arcs] = np.where(calls[inward.head[arcs]] != 0, CALL, JUMP)  # the moves rule out jumps
        if is_avoided is not None:
            kind[is_avoided[inward.head]], sinks = JUMP, sinks[~is_avoided[sinks]]
        self._inward, self._sinks = inward._replace(kind=kind), sinks
        self._search = Search(self._inward, _MOVES)
        self.arcs = inward.detail[arcs[kind[arcs] == CALL]]  # the tracer's, of the chosen calls
        self._is_entry = marked(self._rows, [tracer.arcs.head[self.arcs]]).view(np.uint8)

    def region(self) -> U32:
        """The rows that have a descent to any of the sinks, ascending."""
        return np.sort(self._search.reached(self._sinks, np.ones(self._rows, np.uint8)))

    def ways(self) -> Ways:
        """Those of each sink come nearest first, up to its share of MOST_WAYS."""
        inward, sinks = self._inward, self._sinks
        found = [Ways.with_no_call(sinks)]
        for sink in sinks if len(self.arcs) else ():
            arcs, entry = arcs_in(inward, self._search.reached(np.array([sink]), self._is_entry))
            is_call = np.flatnonzero(inward.kind[arcs] == CALL)[: MOST_WAYS // len(sinks)]
            arcs, start = arcs[is_call], inward.head[arcs[is_call]]
            found.append(Ways(np.full(len(arcs), sink), self._calls[start], start, entry[is_call], inward.detail[arcs]))
        return Ways.joined(found)

    def routes(self, ways: Ways) -> Iterator[U32]:
        """The tracer's arcs along each of these ways, which are in the order of their sinks."""
        inward = self._inward
        for own in np.split(np.arange(len(ways.sink)), np.flatnonzero(np.diff(ways.sink)) + 1):
            onward = {}
            if len(entries := np.unique(ways.entry[own[ways.call[own] != 0]])):
                routes, ends = nearest(self._search, self._rows, ways.sink[own[:1]], entries, NONE)
                for route in np.split(routes, ends[:-1]):
                    onward[inward.head[route[-1]] if len(route) > 1 else route[0]] = inward.detail[route[:0:-1]]
            for index in own:
                yield np.append(ways.arc[index], onward[ways.entry[index]]) if ways.call[index] else ways.arc[:0]


def nearest(search: Search, rows: int, seeds: U32, goals: U32, most: int) -> tuple[U32, I64]:
    """A route from the nearest seed to each goal that is reached, and where each ends."""
    is_goal, bounds = marked(rows, [goals]).view(np.uint8), np.array([0, len(seeds)], np.uint32)
    routes, ends, _ = search.routes_from(Seeds(bounds, seeds), is_goal, np.array([len(goals)]), most)
    return routes, ends.astype(np.int64)


def arcs_in(arcs: Arcs, rows: U32) -> tuple[U32, U32]:
    """The arcs of these rows, and the row of each."""
    starts = arcs.ptr[rows].astype(np.int64)
    sizes = arcs.ptr[rows + 1] - starts
    numbers = np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
    return numbers.astype(np.uint32), np.repeat(rows, sizes)
