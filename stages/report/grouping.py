"""Decides which pairs make one finding, and which of their paths it shows.

Sinks are grouped from the list of all pairs, and not from the witnesses, which stop at `max_witnesses`. So a sink that
many sources reach crowds out no other, and a finding always has the level of its worst source.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from dyetrace.kernels.common import I64, JUMP, U32
from dyetrace.stages.model import Catalog, Seeds
from dyetrace.stages.witness import ChopTracer, LabelledTracer, Tracer, Witnesses, joined

from .evidence import UNCERTAIN, Evidence
from .grades import Grades
from .options import ReportOptions
from .results import Results
from .traced import Traced
from .triage import LEVELS, UNCERTAIN_TAG, Inputs, Level

MAX_PATHS = 4
MAX_LISTED_SOURCES = 100  # as many as GitHub code scanning shows

_LOW = (1 << 32) - 1


class Group(NamedTuple):
    """The pairs of one finding."""

    paths: range  # of the witnesses
    sources: list[int]  # first those of the paths
    source_count: int
    inputs: Inputs
    level: Level
    is_uncertain: bool = False  # its first path


@dataclass(frozen=True)
class Grouped:
    groups: list[Group]
    traced: Traced
    left_out: Counter[Level]  # findings for which there is no path


def by_pair(options: ReportOptions, results: Results, grades: Grades, traced: Traced) -> Grouped:
    source = traced.witnesses.source
    graded = zip(source.tolist(), grades.of(grades.class_of[source], traced.witnesses.sink).tolist(), strict=True)
    groups = [Group(range(at, at + 1), [each], 1, *grades.together(grade)) for at, (each, grade) in enumerate(graded)]
    untraced = results.answer.reached - np.bincount(source, minlength=len(grades.class_of))
    return Grouped(groups, traced, grades.count_levels(grades.of(grades.class_of), untraced))


def by_sink(options: ReportOptions, results: Results, grades: Grades, traced: Traced) -> Grouped:
    if not results.pair_count:
        return Grouped([], traced, Counter())
    sinks = _Sinks(results, grades, options.uncertain_level)
    wanted = np.argsort(sinks.worst_grade, kind="stable")[: options.max_witnesses]
    found = joined([traced.witnesses, *sinks.surer_witnesses(wanted)])
    found = joined([found, *sinks.missing_witnesses(wanted, found)])
    shown = np.intersect1d(wanted, sinks.covered(found))
    chosen, bounds = sinks.best_witnesses(found, shown)
    sources, is_uncertain = found.source[chosen].tolist(), sinks.graded(found).is_uncertain[chosen].tolist()
    groups = [
        sinks.group(each, range(start, end), sources[start:end], is_uncertain[start])
        for each, start, end in zip(shown.tolist(), bounds.tolist(), bounds[1:].tolist(), strict=False)
    ]
    left_out = grades.count_levels(np.delete(sinks.worst_grade, shown))
    return Grouped(groups, Traced.of(joined([found], chosen), []), left_out)


class _Graded(NamedTuple):
    """By witness."""

    group: I64
    grade: I64
    is_uncertain: np.ndarray


class _Sinks:
    """The reached sinks in groups of one location each, which are numbered in the order of their files and lines.

    An *origin* is the sources of one class at one location, which are listed once. An *arrival* is a class, and a sink
    that it reaches. Both are kept by group, the worst first.
    """

    def __init__(self, results: Results, grades: Grades, uncertain_level: Level | None) -> None:
        self._results, self._grades = results, grades
        self._evidence = Evidence(results, grades.tagged(UNCERTAIN_TAG) if uncertain_level else None)
        self._uncertain_cap = LEVELS.index(uncertain_level or LEVELS[-1])
        catalog, seeds = results.catalog, results.sources.seeds
        self._nodes = np.arange(catalog.nodes, dtype=np.uint32) if results.sinks.nodes is None else results.sinks.nodes
        spot = _spots(catalog, self._nodes)
        source_spot = np.arange(len(seeds)) if results.sources.names is not None else _spots(catalog, seeds.nodes)
        _, self._source_of, self._origin = np.unique(
            grades.class_of << 32 | source_spot, return_index=True, return_inverse=True
        )
        origins, arrivals = [], []
        for source, sink in _pairs(results):
            origins.append(np.unique(spot[sink] << 32 | self._origin[source]))
            arrivals.append(np.unique(grades.class_of[source] << 32 | sink))
        self._origins, arrived = (np.unique(np.concatenate(each)) for each in (origins, arrivals))
        reached, first = np.unique(self._origins >> 32, return_index=True)
        self._origin_bounds = np.append(first, len(self._origins))
        self._group = np.searchsorted(reached, spot)  # of each sink that is reached

        self._arrived, self._rank = arrived, np.empty(len(arrived), np.int64)
        for each in np.unique(arrived >> 32):
            own = arrived >> 32 == each
            self._rank[own] = self._evidence.best(self._seeds_of(each)[0], self._nodes[arrived[own] & _LOW])
        group, grade = self._group[arrived & _LOW], self._grades_of(arrived, self._rank == UNCERTAIN)
        order = np.lexsort((grade, group))
        self._arrival_grades = grade[order]
        self._arrival_bounds = np.searchsorted(group[order], np.arange(len(reached) + 1))
        worst = order[self._arrival_bounds[:-1]]
        self._worst_arrival, self.worst_grade = arrived[worst], grade[worst]

    def _seeds_of(self, class_: int) -> tuple[U32, I64]:
        """With the first source of each."""
        grades = self._grades
        own = np.flatnonzero(grades.class_of[grades.owner] == class_)
        seeds, first = np.unique(self._results.sources.seeds.nodes[own], return_index=True)
        return seeds, grades.owner[own[first]]

    def _grades_of(self, arrivals: I64, is_uncertain: np.ndarray) -> I64:
        at_most = np.where(is_uncertain, self._uncertain_cap, len(LEVELS) - 1)
        return self._grades.of(arrivals >> 32, self._nodes[arrivals & _LOW], at_most)

    def graded(self, found: Witnesses) -> _Graded:
        arrivals = self._grades.class_of[found.source] << 32 | np.searchsorted(self._nodes, found.sink)
        is_uncertain = self._evidence.passes_uncertain(found)
        is_uncertain |= self._rank[np.searchsorted(self._arrived, arrivals)] == UNCERTAIN  # if only in a folded call
        return _Graded(self._group[arrivals & _LOW], self._grades_of(arrivals, is_uncertain), is_uncertain)

    def covered(self, found: Witnesses) -> I64:
        """The groups that have a path of their worst grade."""
        group, grade, _ = self.graded(found)
        return np.unique(group[grade == self.worst_grade[group]])

    def surer_witnesses(self, wanted: I64) -> Iterator[Witnesses]:
        """For each arrival in these groups, a path of the best rank that it has."""
        is_wanted = np.isin(self._group[self._arrived & _LOW], wanted)
        for rank, tracer in enumerate(self._evidence.tracers):
            yield from self._traced(tracer, self._arrived[is_wanted & (self._rank == rank)])

    def missing_witnesses(self, wanted: I64, found: Witnesses) -> Iterator[Witnesses]:
        """Covers the other wanted groups."""
        missing = self._worst_arrival[np.setdiff1d(wanted, self.covered(found))]
        if len(missing):
            assert self._results.tracer is not None
            yield from self._traced(self._results.tracer(), missing)

    def _traced(self, tracer: Tracer | ChopTracer | LabelledTracer, arrivals: I64) -> Iterator[Witnesses]:
        """One search from all sources of a class finds the nearest to each sink."""
        for each in np.unique(arrivals >> 32):
            goals = self._nodes[np.sort(arrivals[arrivals >> 32 == each] & _LOW)]
            starts, owners = self._seeds_of(each)
            together = Seeds(np.array([0, len(starts)], np.uint32), starts)
            more = tracer.witnesses(together, goals, np.array([len(goals)], np.uint32), len(goals))
            source = owners[np.searchsorted(starts, more.node[more.ptr[:-1]])]
            yield replace(more, source=source.astype(np.uint32))

    def best_witnesses(self, found: Witnesses, groups: I64) -> tuple[I64, I64]:
        """A few witnesses for each of these groups, and where each group's start.

        The most convincing has the highest level, then no uncertain step, then the fewest jumps, then the worst kind of
        input, then the fewest steps. The best of each other grade comes next.
        """
        group, grade, is_uncertain = self.graded(found)
        jumps = found.count(found.via == JUMP)
        order = np.lexsort((np.diff(found.ptr), grade, jumps, is_uncertain, -self._grades.level[grade], group))
        order = order[np.isin(group[order], groups)]
        order = order[_is_first(group[order] << 32 | self._origin[found.source[order]])]
        order = order[np.lexsort((~_is_first(group[order] << 32 | grade[order]), group[order]))]
        order = order[np.arange(len(order)) - np.searchsorted(group[order], group[order]) < MAX_PATHS]
        return order, np.append(np.searchsorted(group[order], groups), len(order))

    def group(self, number: int, paths: range, with_paths: list[int], is_uncertain: bool) -> Group:
        origins = self._origins[self._origin_bounds[number] : self._origin_bounds[number + 1]] & _LOW
        shown = set(self._origin[with_paths].tolist())
        others = [origin for origin in origins[:MAX_LISTED_SOURCES].tolist() if origin not in shown]
        grades = self._arrival_grades[self._arrival_bounds[number] : self._arrival_bounds[number + 1]]
        listed = (with_paths + self._source_of[others].tolist())[:MAX_LISTED_SOURCES]
        return Group(paths, listed, len(origins), *self._grades.together(*set(grades.tolist())), is_uncertain)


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


def _spots(catalog: Catalog, nodes: U32) -> I64:
    """Numbers the nodes by file, line and column. One with no line has a number to itself."""
    located = catalog.locate(nodes)
    files = located["file"].fill_null("").combine_chunks()
    line, column = (located[name].fill_null(0).to_numpy().astype(np.int64) for name in ("line", "column"))
    file = pc.rank(files, tiebreaker="dense").to_numpy().astype(np.int64)
    alone = np.where((line > 0) & (pc.binary_length(files).to_numpy() > 0), 0, np.arange(1, len(nodes) + 1))
    return np.unique(np.stack((file, line, column, alone), axis=1), axis=0, return_inverse=True)[1].reshape(-1)
