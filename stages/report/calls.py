"""The calls by which input comes to a sink: which sources use each, and which belong to each finding.

A finding's *inner calls* have no finding of their own. They lie between its handing call and its sink, or bring the
input to that call within a struct. The gate watches them too, as a new one is a new way for input to reach the sink.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, U32, marked, reachable
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.solver import Solver
from dyetrace.stages.witness import Ways

from .results import Results
from .spots import numbered, spots
from .tags import ENCLOSED_PREFIX, PASSED_PREFIX


def call_numbers(results: Results) -> tuple[I64, I64]:
    """By node, the number of its call from 1, or 0: if it is passed, and if it is passed or enclosed."""
    passed, every = np.zeros((2, results.catalog.nodes), np.int64)
    if tagged := results.tagged(PASSED_PREFIX) | results.tagged(ENCLOSED_PREFIX):
        nodes, sizes = np.concatenate(list(tagged.values())), list(map(len, tagged.values()))
        ordinal = np.repeat(np.unique([tag.partition(":")[2] for tag in tagged], return_inverse=True)[1], sizes)
        every[nodes] = 1 + numbered(spots(results.catalog, nodes), ordinal)
        nodes = nodes[np.repeat([tag.startswith(PASSED_PREFIX) for tag in tagged], sizes)]
        passed[nodes] = every[nodes]
    return passed, every


def has_line(results: Results, nodes: U32) -> np.ndarray:
    return results.catalog.locate(nodes)["line"].fill_null(0).to_numpy() > 0


class Links(NamedTuple):
    """The calls that input takes on its way to one sink. A row is a call, a callee, and how the data gets there."""

    call: I64  # its number, ascending. The sink itself has 0, and is its own callee
    node: U32  # one that passes data to it
    caller: I64  # procedures are numbered
    callee: I64
    is_passed: np.ndarray  # or else the data is enclosed
    sources: np.ndarray  # a row of bits: those that take it

    def passing_calls(self) -> I64:
        return np.unique(self.call[self.is_passed & (self.call != 0)])

    def sources_passed_to(self, calls: list[int]) -> I64:
        bits = self._passed_to(np.isin(self.call, calls) & (self.call != 0))
        return np.flatnonzero(np.unpackbits(bits, bitorder="little"))

    def nodes(self, calls: I64) -> tuple[int, ...]:
        return tuple(self.node[np.searchsorted(self.call, calls)].tolist())

    def inner_calls(self, handing: int) -> I64:
        """Of the finding with this handing call, or with 0 of the one that has none. They may be handing calls."""
        own = self.call == handing
        if not (handing and own.any()):
            return self._above(self.callee[self.call == 0], self.call != 0)
        is_taken = (self.sources & self._passed_to(own)).any(axis=1) & (self.call != 0)
        passing = np.flatnonzero(is_taken & self.is_passed)
        below = passing[_reached(self.caller[passing], self.callee[passing], self.callee[own])]
        return np.union1d(self.call[below], self._above(self.caller[own], is_taken))

    def _passed_to(self, rows: np.ndarray) -> np.ndarray:
        return np.bitwise_or.reduce(self.sources[rows & self.is_passed])

    def _above(self, tops: I64, is_taken: np.ndarray) -> I64:
        """The calls that bring the data into these procedures within a struct, and all that lead to those."""
        first, rows = is_taken & ~self.is_passed & np.isin(self.callee, tops), np.flatnonzero(is_taken)
        further = rows[_reached(self.callee[rows], self.caller[rows], self.caller[first])]
        return np.union1d(self.call[first], self.call[further])


def links_of(results: Results, ways: Ways, spot: I64, is_passed: np.ndarray) -> dict[int, Links]:
    """By the spot of their sink. The last two arguments are by way."""
    if not ways.call.any():
        return {}
    is_start = marked(results.catalog.nodes, [ways.start])
    reaching, start = _reaching(results, np.flatnonzero(is_start).astype(np.uint32)), np.cumsum(is_start) - 1
    procedure = _procedures(results, np.flatnonzero(is_start | marked(len(is_start), [ways.entry])).astype(np.uint32))
    used = np.flatnonzero(np.count_nonzero(reaching, axis=1)[start[ways.start]])
    ways, spot, is_passed = ways.where(used), spot[used], is_passed[used]
    keys = spot << 32 | ways.call, procedure[ways.entry] << 1 | is_passed
    order = np.lexsort(keys[::-1])
    firsts = np.flatnonzero(np.diff(keys[0][order], prepend=-1) | np.diff(keys[1][order], prepend=-1))
    sources, ways = np.bitwise_or.reduceat(reaching[start[ways.start[order]]], firsts), ways.where(order[firsts])
    columns = ways.call, ways.start, procedure[ways.start], procedure[ways.entry], is_passed[order[firsts]], sources
    spots, bounds = np.unique(spot[order[firsts]], return_index=True)
    every = map(Links, *(np.split(column, bounds[1:]) for column in columns))
    return dict(zip(spots.tolist(), every, strict=True))


def _procedures(results: Results, nodes: U32) -> I64:
    """By node, for these nodes. In a graph with no procedures, all count as one."""
    numbers, parts = np.zeros(results.catalog.nodes, np.int64), results.catalog.columns(nodes)
    if "proc" in parts:
        numbers[nodes] = parts["proc"].dictionary_encode().indices.to_numpy()
    return numbers


def _reached(tails: I64, heads: I64, starts: I64) -> np.ndarray:
    """By edge: whether a path from the starts takes it."""
    count = 1 + max(each.max(initial=0) for each in (tails, heads, starts))
    return reachable(count, tails, heads, starts)[tails]


def _reaching(results: Results, nodes: U32) -> np.ndarray:
    """For each node, a row of bits: the sources that reach it."""
    assert results.schedule is not None
    seeds, pieces = results.sources.seeds, [np.empty(0, np.uint32)]
    answer = Solver(open_engine("cpu"), results.schedule(), nodes).solve(seeds, lambda it: pieces.append(it.copy()))
    source, bits = (
        np.repeat(np.arange(len(seeds)), answer.reached),
        np.zeros((len(nodes), len(seeds) // 8 + 1), np.uint8),
    )
    np.bitwise_or.at(bits, (np.concatenate(pieces), source >> 3), (1 << (source & 7)).astype(np.uint8))
    return bits
