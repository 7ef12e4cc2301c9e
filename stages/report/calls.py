"""The calls by which input comes to a sink: which sources use each, and which belong to each finding.

A finding's *inner calls* have no finding of their own. They lie between its handing call and its sink, or bring the
input to that call within a struct. The gate watches them too, as a new one is a new way for input to reach the sink.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import I64, U32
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


@dataclass
class Link:
    """A call that input takes on its way to one sink. Its sets of sources are bits."""

    node: int  # one that passes data to it
    caller: str
    callees: set[str] = field(default_factory=set)
    passing: int = 0
    enclosing: int = 0


def links_of(results: Results, ways: Ways, spot: I64, is_passed: np.ndarray) -> dict[int, dict[int, Link]]:
    """By the spot of their sink, and by the number of their call. The last two arguments are by way."""
    links: dict[int, dict[int, Link]] = defaultdict(dict)
    if not (is_call := ways.call != 0).any():
        return links
    ways, spot, is_passed = ways.where(is_call), spot[is_call], is_passed[is_call]
    (starts, start), (entries, entry) = (np.unique(nodes, return_inverse=True) for nodes in (ways.start, ways.entry))
    reaching, callers, callees = _reaching(results, starts), procedures(results, starts), procedures(results, entries)
    used = np.flatnonzero(reaching.max(axis=1)[start])
    alike = numbered(spot[used], ways.call[used], is_passed[used], callees.indices.to_numpy()[entry[used]])
    order = np.argsort(alike, kind="stable")
    used, firsts = used[order], np.flatnonzero(np.diff(alike[order], prepend=-1))
    for way, row in zip(used[firsts].tolist(), np.bitwise_or.reduceat(reaching[start[used]], firsts), strict=True):
        blank, bits = Link(int(ways.start[way]), callers[start[way]].as_py()), int.from_bytes(row.tobytes(), "little")
        link = links[int(spot[way])].setdefault(int(ways.call[way]), blank)
        link.callees.add(callees[entry[way]].as_py())
        link.passing |= bits if is_passed[way] else 0
        link.enclosing |= 0 if is_passed[way] else bits
    return links


def procedures(results: Results, nodes: U32) -> pa.DictionaryArray:
    """In a graph with no procedures, all nodes count as one."""
    parts = results.catalog.columns(nodes)
    return (parts["proc"] if "proc" in parts else pa.repeat("", len(nodes))).dictionary_encode()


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


def sources_in(bits: int) -> I64:
    row = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(row, bitorder="little"))


class CallGraph:
    """The links to one sink. Its findings share searches, as most have the same sources and lie in few procedures."""

    def __init__(self, links: dict[int, Link], with_findings: set[int]) -> None:
        self._links, self._with_findings = links, with_findings
        self._made_in: dict[str, list[int]] = defaultdict(list)
        self._into: dict[str, list[int]] = defaultdict(list)
        for call, link in links.items():
            self._made_in[link.caller].append(call)
            for callee in link.callees:
                self._into[callee].append(call)
        self._below, self._above = cache(self._search_below), cache(self._search_above)

    def inner_calls(self, handing: int, sink_procedure: str) -> tuple[int, ...]:
        """A node of each, for the finding with this handing call, or with 0 for the one that has none."""
        if own := self._links.get(handing):
            calls = self._below(frozenset(own.callees), own.passing) | self._above(own.caller, own.passing)
        else:
            calls = self._above(sink_procedure, -1)
        return self.nodes(calls)

    def nodes(self, calls: set[int]) -> tuple[int, ...]:
        return tuple(self._links[call].node for call in sorted(calls & self._links.keys()))

    def _search_below(self, callees: frozenset[str], sources: int) -> set[int]:
        found, procs, seen = set(), list(callees), set(callees)
        for proc in procs:
            for call in self._made_in[proc]:
                if (link := self._links[call]).passing & sources:
                    found.add(call)
                    procs += link.callees - seen
                    seen |= link.callees
        return found - self._with_findings

    def _search_above(self, top: str, sources: int) -> set[int]:
        found = {call for call in self._into[top] if self._links[call].enclosing & sources}
        seen = {self._links[call].caller for call in found}
        for proc in (procs := list(seen)):
            for call in self._into[proc]:
                if ((link := self._links[call]).passing | link.enclosing) & sources:
                    found.add(call)
                    if link.caller not in seen:
                        seen.add(link.caller)
                        procs.append(link.caller)
        return found - self._with_findings
