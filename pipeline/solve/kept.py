"""Finds the sources of a query in batches that earlier runs kept. A source is identified by its seeds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import I64, U64
from dyetrace.pipeline.store import Damaged, Store
from dyetrace.stages.model import Seeds

from .problem import Batch, Problem


@dataclass(frozen=True)
class Match:
    """The batch's source `rows[i]` is the query's source `sources[i]`. Rows ascend; so do sources, for pairs."""

    key: str
    batch: Batch
    rows: I64
    sources: I64


def kept_matches(store: Store, problem: Problem, seeds: Seeds) -> Iterator[Match]:
    """No source is matched twice. The largest batches go first, since hits can be reused only from a whole batch."""
    keys = [] if problem.force else _serving_keys(store, problem)
    if not keys:
        return
    wanted = _Wanted(seeds)
    for key in keys:
        if not wanted.left:
            return
        try:
            batch = store.get("batch", key, Batch)
        except Damaged as damage:
            store.warn(f"{damage}; its sources will be solved again")
            continue
        match = Match(key, batch, *wanted.find(batch.seeds))
        if _is_usable(match, problem, seeds):
            wanted.strike(match.sources)
            yield match


def _serving_keys(store: Store, problem: Problem) -> list[str]:
    manifests = {key: store.manifest("batch", key) for key in store.keys_under("batch", problem.key)}
    sizes = {
        key: manifest.facts["sources"]
        for key, manifest in manifests.items()
        if manifest and manifest.facts["hits"] >= problem.hits and manifest.facts["pairs"] >= problem.pairs
    }
    return sorted(sizes, key=lambda key: -sizes[key])


def _is_usable(match: Match, problem: Problem, seeds: Seeds) -> bool:
    if not len(match.rows):
        return False
    if problem.hits and len(match.rows) < len(match.batch.seeds):
        return False  # hits are a sum over all its sources
    if problem.pairs and (np.diff(match.sources) < 0).any():
        return False  # pairs are read from front to back, and these sources have been renamed into another order
    ours, theirs = seeds.take(match.sources), match.batch.seeds.take(match.rows)
    return np.array_equal(ours.ptr, theirs.ptr) and np.array_equal(ours.nodes, theirs.nodes)


class _Wanted:
    """The query's sources that have no answer yet. Two named sources may have the same seeds; each needs its own."""

    def __init__(self, seeds: Seeds) -> None:
        self._by_source = fingerprints(seeds)
        self._order = np.argsort(self._by_source, kind="stable")
        self._sorted = self._by_source[self._order]
        self._struck = np.zeros(len(seeds) + 1, np.uint32)  # at the first of equal fingerprints: how many are answered
        self.left = len(seeds)

    def find(self, seeds: Seeds) -> tuple[I64, I64]:
        marks = fingerprints(seeds)
        first = np.searchsorted(self._sorted, marks)
        slots = first + self._struck[first] + _equal_ones_before(marks)
        rows = np.flatnonzero(slots < np.searchsorted(self._sorted, marks, "right"))
        return rows, self._order[slots[rows]]

    def strike(self, sources: I64) -> None:
        np.add.at(self._struck, np.searchsorted(self._sorted, self._by_source[sources]), np.uint32(1))
        self.left -= len(sources)


def fingerprints(seeds: Seeds) -> U64:
    """A single seed is its own fingerprint, so the usual query is already sorted. Sets are hashed, and can collide."""
    mixed = seeds.nodes.astype(np.uint64) + np.uint64(1)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    marks = np.diff(np.concatenate((np.zeros(1, np.uint64), np.cumsum(mixed)))[seeds.ptr]) | np.uint64(1 << 63)
    lone = np.diff(seeds.ptr) == 1
    marks[lone] = seeds.nodes[seeds.ptr[:-1][lone]]
    return marks


def _equal_ones_before(values: U64) -> I64:
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts
