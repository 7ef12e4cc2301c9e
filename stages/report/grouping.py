"""Decides which pairs make one finding, and which of their paths it shows.

Sinks are grouped from the list of all pairs, and not from the witnesses, which stop at `max_witnesses`. So a sink that
many sources reach crowds out no other, and a finding always has the level of its worst source. Where the graph tells
which nodes are arguments, a sink has a finding for each handing call: see witness/handing.py.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, JUMP, U32
from dyetrace.stages.model import Seeds
from dyetrace.stages.witness import LabelledTracer, Witnesses, handing_steps, joined, ways_to

from .calls import Links, call_numbers, has_line, links_of
from .evidence import Evidence, assumptions, may_be_uncertain
from .grades import Grades
from .options import ReportOptions
from .results import Results
from .spots import numbered, ordinals, spots
from .tags import UNCERTAIN_TAG
from .traced import Traced
from .triage import LEVELS, Inputs, Level

MAX_PATHS = 4
MAX_LISTED_SOURCES = 100  # as many as GitHub code scanning shows
# Where pointers saturate, thousands of calls seem to pass input to one sink. Past this many the sink is *crowded*: a
# reviewer learns nothing from one more guess, so the calls with no sure path share a finding, as its inner calls.
MAX_GUESSED_CALLS = 16

_LOW = (1 << 32) - 1


class Group(NamedTuple):
    """The pairs of one finding."""

    paths: range  # of the witnesses
    sources: list[int]  # first those of the paths
    source_count: int
    inputs: Inputs
    level: Level
    full_level: Level  # as if no path were uncertain
    is_uncertain: bool = False  # its first path
    inner_calls: tuple[int, ...] = ()  # a node of each call between its handing call and its sink


@dataclass(frozen=True)
class Grouped:
    groups: list[Group]
    traced: Traced
    left_out: Counter[Level]  # findings for which there is no path
    handing: I64  # by witness: the index, within it, of the step that passes data to its handing call, or -1


def by_pair(options: ReportOptions, results: Results, grades: Grades, traced: Traced) -> Grouped:
    source = traced.witnesses.source
    graded = map(grades.together, grades.of(grades.class_of[source], traced.witnesses.sink).tolist())
    groups = [
        Group(range(at, at + 1), [each], 1, inputs, level, level)
        for at, (each, (inputs, level)) in enumerate(zip(source.tolist(), graded, strict=True))
    ]
    untraced = results.answer.reached - np.bincount(source, minlength=len(grades.class_of))
    return Grouped(groups, traced, grades.count_levels(grades.of(grades.class_of), untraced), np.full(len(groups), -1))


def by_sink(options: ReportOptions, results: Results, grades: Grades, traced: Traced) -> Grouped:
    if not results.pair_count:
        return Grouped([], traced, Counter(), np.empty(0, np.int64))
    sinks = _Sinks(options, results, grades)
    paths = _Paths(options, results, grades, sinks, traced.witnesses)
    chosen = paths.best()
    bounds = np.append(np.flatnonzero(np.diff(paths.finding[chosen], prepend=-1)), len(chosen)).tolist()
    groups = [paths.group(chosen[start:end], range(start, end)) for start, end in pairwise(bounds)]
    left_out = grades.count_levels(np.delete(sinks.worst_grade, paths.shown))
    return Grouped(groups, Traced.of(joined([paths.found], chosen), []), left_out, paths.handing[chosen])


class _Sinks:
    """The reached sinks in *spots* of one location each, which are numbered in the order of their files and lines.

    An *origin* is the sources of one class at one location, which are listed once. An *arrival* is a class, and a sink
    that it reaches.
    """

    def __init__(self, options: ReportOptions, results: Results, grades: Grades) -> None:
        catalog, seeds = results.catalog, results.sources.seeds
        self._nodes = np.arange(catalog.nodes, dtype=np.uint32) if results.sinks.nodes is None else results.sinks.nodes
        spot = spots(catalog, self._nodes)
        if options.of_program:
            spot = numbered(spot, ordinals(catalog, self._nodes, spot))
        source_spot = np.arange(len(seeds)) if results.sources.names is not None else spots(catalog, seeds.nodes)
        _, self.source_of, self.origin = np.unique(
            grades.class_of << 32 | source_spot, return_index=True, return_inverse=True
        )
        origins, arrivals = [], []
        for source, sink in _pairs(results):
            origins.append(np.unique(spot[sink] << 32 | self.origin[source]))
            arrivals.append(np.unique(grades.class_of[source] << 32 | self._nodes[sink]))
        self._origins, arrived = (np.unique(np.concatenate(each)) for each in (origins, arrivals))
        reached, first = np.unique(self._origins >> 32, return_index=True)
        self._origin_bounds = np.append(first, len(self._origins))
        self._spot = np.searchsorted(reached, spot)  # of each sink that is reached

        own = self.spot_of(arrived & _LOW)
        self.worst_grade = np.full(len(reached), _LOW)
        np.minimum.at(self.worst_grade, own, grades.of(arrived >> 32, (arrived & _LOW).astype(np.uint32)))
        self.wanted = np.argsort(self.worst_grade, kind="stable")[: options.max_witnesses]
        self.arrivals = arrived[np.isin(own, self.wanted)]  # at the wanted spots

    def spot_of(self, sinks: np.ndarray) -> I64:
        return self._spot[np.searchsorted(self._nodes, sinks)]

    def origins(self, spot: int) -> I64:
        """The worst first."""
        return self._origins[self._origin_bounds[spot] : self._origin_bounds[spot + 1]] & _LOW


class _Paths:
    """Witnesses for all arrivals at the wanted spots, and for all their handing calls. The arrays are by witness."""

    def __init__(
        self, options: ReportOptions, results: Results, grades: Grades, sinks: _Sinks, given: Witnesses
    ) -> None:
        self._results, self._grades, self._sinks = results, grades, sinks
        self._weighs = options.uncertain_level is not None
        self._calls, self._all_calls = call_numbers(results)
        self._links: dict[int, Links] = {}
        self._crowded: dict[int, I64] = {}  # by spot: the calls that pass input
        parts = [(given, False), *self._further(given)]
        self.found = found = joined([part for part, _ in parts])
        uncertain = results.nodes_of(UNCERTAIN_TAG)[: None if self._weighs else 0]
        is_certain = np.repeat([known for _, known in parts], [len(part) for part, _ in parts])
        self._is_uncertain = may_be_uncertain(found, uncertain) & ~is_certain

        classes, top = grades.class_of[found.source], len(LEVELS) - 1
        caps = np.where(self._is_uncertain, LEVELS.index(options.uncertain_level or LEVELS[top]), top)
        self._grade, self._full_grade = grades.of(classes, found.sink, caps), grades.of(classes, found.sink)
        self._spot = sinks.spot_of(found.sink)
        self.shown = np.intersect1d(sinks.wanted, self._spot[self._full_grade == sinks.worst_grade[self._spot]])
        self.handing, self._call = self._handing_calls()
        self._pool_guessed_calls()
        self.finding = numbered(self._spot, self._call)
        self._order = np.argsort(self.finding, kind="stable")
        self._bounds = np.searchsorted(self.finding[self._order], np.arange(self.finding.max(initial=-1) + 2))
        self._calls_at: dict[int, set[int]] = defaultdict(set)
        for key in np.unique(self._spot << 32 | self._call).tolist():
            self._calls_at[key >> 32].add(key & _LOW)

    def _further(self, given: Witnesses) -> Iterator[tuple[Witnesses, bool]]:
        """As Evidence.witnesses. One search from all sources of a class finds the nearest to each sink."""
        results, grades, arrivals = self._results, self._grades, self._sinks.arrivals
        assert results.tracer is not None
        tracer, evidence = results.tracer(), None
        if len(arrivals) and (self._weighs or self._calls.any()) and not isinstance(tracer, LabelledTracer):
            ends = np.unique(arrivals & _LOW).astype(np.uint32)
            ways = ways_to(tracer, ends, self._all_calls)
            self._links = links_of(results, ways, self._sinks.spot_of(ways.sink), self._calls[ways.start] != 0)
            passing = {spot: links.passing_calls() for spot, links in self._links.items()}
            self._crowded = {spot: calls for spot, calls in passing.items() if len(calls) > MAX_GUESSED_CALLS}
            crowded = ends[np.isin(self._sinks.spot_of(ends), list(self._crowded))]
            evidence = Evidence(results, tracer, ends, self._calls, self._weighs, crowded)
        else:
            arrivals = np.setdiff1d(arrivals, grades.class_of[given.source] << 32 | given.sink)
        for each in np.unique(arrivals >> 32):
            goals = (arrivals[arrivals >> 32 == each] & _LOW).astype(np.uint32)
            own = np.flatnonzero(grades.class_of[grades.owner] == each)
            starts, first = np.unique(results.sources.seeds.nodes[own], return_index=True)
            together, count = Seeds(np.array([0, len(starts)], np.uint32), starts), np.array([len(goals)], np.uint32)
            parts = (
                evidence.witnesses(starts, goals)
                if evidence
                else [(tracer.witnesses(together, goals, count, len(goals)), False)]
            )
            for part, is_certain in parts:
                source = grades.owner[own[first]][np.searchsorted(starts, part.node[part.ptr[:-1]])]
                yield replace(part, source=source.astype(np.uint32)), is_certain

    def _handing_calls(self) -> tuple[I64, I64]:
        """As Grouped.handing, and the number of that call, or 0."""
        found = self.found
        if not (self._links and len(found)):
            return np.full(len(found), -1), np.zeros(len(found), np.int64)
        is_passing = self._calls[found.node] != 0
        is_named = is_passing.copy()
        is_named[is_passing] = has_line(self._results, found.node[is_passing])
        steps = handing_steps(found, is_passing, is_named)
        return np.where(steps < 0, -1, steps - found.ptr[:-1]), self._calls[found.node[steps]] * (steps >= 0)

    def _pool_guessed_calls(self) -> None:
        """Gives their witnesses to the finding that has no handing call."""
        if self._crowded:
            keys = self._spot << 32 | self._call
            is_guess = reduce(or_, assumptions(self._results, self.found).values(), self._is_uncertain)
            is_pooled = np.isin(self._spot, list(self._crowded)) & ~np.isin(keys, keys[~is_guess])
            self.handing[is_pooled], self._call[is_pooled] = -1, 0

    def best(self) -> I64:
        """A few witnesses for each finding at the shown spots, in the order of the findings.

        The most convincing has the highest level, then no uncertain step, then the fewest jumps, then no unmodelled
        step, then the worst kind of input, then the fewest steps. The best of each other grade comes next.
        """
        found, finding, grade = self.found, self.finding, self._grade
        guesses = assumptions(self._results, found)["unmodelled"], found.count(found.via == JUMP), self._is_uncertain
        order = np.lexsort((np.diff(found.ptr), grade, *guesses, -self._grades.level[grade], finding))
        order = order[np.isin(self._spot[order], self.shown)]
        order = order[_is_first(finding[order] << 32 | self._sinks.origin[found.source[order]])]
        order = order[np.lexsort((~_is_first(finding[order] << 32 | grade[order]), finding[order]))]
        return order[np.arange(len(order)) - np.searchsorted(finding[order], finding[order]) < MAX_PATHS]

    def group(self, best: I64, paths: range) -> Group:
        finding, spot, call = (int(each[best[0]]) for each in (self.finding, self._spot, self._call))
        own, sinks = self._order[self._bounds[finding] : self._bounds[finding + 1]], self._sinks
        origins = self._origins(spot, call, self.found.source[own])
        with_paths = self.found.source[best]
        others = origins[:MAX_LISTED_SOURCES][~np.isin(origins[:MAX_LISTED_SOURCES], sinks.origin[with_paths])]
        listed = [*with_paths.tolist(), *sinks.source_of[others].tolist()][:MAX_LISTED_SOURCES]
        inputs, level = self._grades.together(*set(self._grade[own].tolist()))
        full_level = self._grades.together(int(self._full_grade[own].min()))[1]
        inner = self._inner_calls(spot, call) if spot in self._links else ()
        return Group(paths, listed, len(origins), inputs, level, full_level, bool(self._is_uncertain[best[0]]), inner)

    def _inner_calls(self, spot: int, call: int) -> tuple[int, ...]:
        """Those that are pooled belong to the sink's first finding, which as a rule has no handing call."""
        links, with_findings = self._links[spot], self._calls_at[spot]
        calls = links.inner_calls(call)
        if spot in self._crowded:
            calls = (np.union1d if call == min(with_findings) else np.setdiff1d)(calls, self._crowded[spot])
        return links.nodes(np.setdiff1d(calls, list(with_findings)))

    def _origins(self, spot: int, call: int, traced: U32) -> I64:
        """Those that pass the handing call, or with none, those that pass no other. `traced` are some of them."""
        sinks, calls = self._sinks, self._calls_at[spot]
        origins = sinks.origins(spot)
        if len(calls) == 1:
            return origins
        passing = self._links[spot].sources_passed_to([call] if call else list(calls))
        is_own = np.isin(origins, sinks.origin[passing], invert=not call)
        is_own &= np.isin(self._grades.class_of[sinks.source_of[origins]], self._grades.class_of[traced])
        return np.union1d(origins[is_own], sinks.origin[traced])


def _is_first(keys: I64) -> np.ndarray:
    first = np.zeros(len(keys), bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return first


def _pairs(results: Results) -> Iterator[tuple[I64, I64]]:
    """The positions of sources and of sinks, piece by piece."""
    assert results.pairs is not None
    bounds, start = np.cumsum(results.answer.reached, dtype=np.int64), 0
    for sinks in results.pairs():
        yield np.searchsorted(bounds, np.arange(start, start + len(sinks)), side="right"), sinks.astype(np.int64)
        start += len(sinks)
