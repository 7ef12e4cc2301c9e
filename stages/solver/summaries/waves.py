"""Runs tabulation on every core. Strata of one height do not depend on each other, so they form a *wave* of tasks.

The tasks of a wave run side by side, and their summary edges are then made known in the order of the tasks. How strata
fall into tasks depends on the graph alone, and so does the result.

Tabulation takes time in proportion to the path edges, however deep the calls nest. But there may be quadratically many,
so it works within a budget, and leaves the first stratum that exceeds it to rounds.py.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, U32, in_parallel

from ..digraph import Digraph
from ..sharing import reserve, threads_for
from .calls import WORD_LANES, CallIndex, Calls, Strata
from .edges import Derived
from .tabulation import Tabulation

CALLS_PER_TASK = 2048  # fewer take less time than handing them to a thread does
MOST_TASKS_PER_WAVE = 32  # two for each of 16 cores
BYTES_PER_ROW, BYTES_PER_CALL = 25, 16


class Budget(NamedTuple):
    steps: int  # edges followed, and probes of a join
    paths: int  # of one stratum: pairs of a group of entries and a node
    summaries: int


class _Outcome(NamedTuple):
    unfinished: int  # the first such stratum
    steps: int
    edges: U32  # a row for each field of Derived


def tabulate(
    level: Digraph,
    calls: Calls,
    strata: Strata,
    first: int,
    budget: Budget,
    threads: int | None,
    report: Callable[[int], None],
) -> tuple[list[Derived], int]:
    """Summarise the strata from `first` on. Returns their summary edges, and the first stratum that is not finished.

    `level` has the plain edges and all earlier summaries. `report` is told how many entries are finished.
    """
    reserve(BYTES_PER_ROW * level.rows + BYTES_PER_CALL * len(calls.calls.site), f"summarizing {level.rows:,} rows")
    index = CallIndex.of(level.rows, calls, strata)
    tabulation = Tabulation(level, calls, strata, index, budget.paths + WORD_LANES, budget.summaries)
    threads, steps_left, known = threads_for(level.rows + len(level.heads), threads), budget.steps, 0
    found: list[Derived] = []
    for wave in _waves(strata, index.call_ptr, first):
        for task, outcome in zip(wave, _run(tabulation, wave, steps_left, threads), strict=True):
            assert outcome is not None
            if known + outcome.edges.shape[1] > budget.summaries:
                return found, first
            kept = tabulation.make_known(outcome.edges)
            found.append(Derived(*outcome.edges[:, :kept]))
            first, known, steps_left = outcome.unfinished, known + kept, steps_left - outcome.steps
            if first < task.stop or steps_left < 0:
                break
        report(int(strata.ptr[first]))
        if first < wave[-1].stop:
            break
    return found, first


def _run(tabulation: Tabulation, wave: list[range], steps: int, threads: int) -> list[_Outcome | None]:
    """A task is not begun if one before it is known to have failed, or if those before it have used up the steps."""
    spent = [0] * len(wave)

    def attempt(index: int) -> _Outcome | None:
        if sum(spent[:index]) > max(steps, 0):
            return None
        task = wave[index]
        outcome = _Outcome(*tabulation.run_task(task.start, task.stop, steps))
        spent[index] = outcome.steps if outcome.unfinished == task.stop else max(steps, 0) + 1
        return outcome

    return in_parallel(attempt, range(len(wave)), threads)


def _waves(strata: Strata, call_ptr: U32, first: int) -> Iterator[list[range]]:
    """A height with many calls is split into tasks. The heights between two such make one task, and a wave of it."""
    entries, ptr, height = strata
    calls_before: I64 = np.append(0, np.cumsum(np.diff(call_ptr)[entries], dtype=np.int64))[ptr]
    starts = np.append(first + np.flatnonzero(np.diff(height[first:], prepend=0)), len(height))
    tasks = np.minimum(np.diff(calls_before[starts]) // CALLS_PER_TASK, MOST_TASKS_PER_WAVE)
    for index in np.flatnonzero(tasks > 1):
        start, stop = starts[index : index + 2].tolist()
        if first < start:
            yield [range(first, start)]
        even = np.linspace(calls_before[start], calls_before[stop], tasks[index] + 1)
        yield [range(*ends) for ends in pairwise(np.unique(np.searchsorted(calls_before, even)).tolist())]
        first = stop
    if first < len(height):
        yield [range(first, len(height))]
