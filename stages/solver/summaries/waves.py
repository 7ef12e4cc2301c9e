"""Runs tabulation on every core. Strata of one height do not depend on each other, so they form a *wave* of tasks.

The tasks of a wave run side by side, and their summary edges are then made known in the order of the tasks. How strata
fall into tasks depends on the graph alone, and so does the result.

Tabulation takes time in proportion to the path edges, however deep the calls nest. But there may be quadratically many,
so it works within a budget, and leaves the first stratum that exceeds it to rounds.py.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, U8, U32, compiled, memory_left, require_memory, wide

from ..digraph import Digraph, count_into
from ..threads import reserve, threads_for
from .calls import WORD_LANES, Calls, Strata
from .edges import Derived
from .tables import BUCKET_BYTES, KEY, USED, Table, add, find
from .tabulation import PAIR, RECORD, Lists, Rules, run_task

CALLS_PER_TASK = 2048
MOST_TASKS_PER_WAVE = 32
BYTES_PER_ROW = 25
KNOWN_PAIR = np.dtype(KEY)
KNOWN_BYTES = 12
TABLE_BYTES = RECORD.itemsize + PAIR.itemsize + 2 * BUCKET_BYTES  # for one item in each of a task's tables


class Budget(NamedTuple):
    steps: int  # edges followed, and probes of a join
    records: int  # of one stratum
    pairs: int


class _Outcome(NamedTuple):
    unfinished: int  # the first such stratum
    steps: int
    pairs: Derived
    lacked_room: bool  # where the budget would have allowed more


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
    reserve(BYTES_PER_ROW * level.rows, f"summarizing {level.rows:,} rows")
    rules, calls_many = _rules(level, calls, strata)
    newest_known, newest_pair, watcher = np.zeros((3, level.rows), np.uint32)
    lists = Lists(newest_known, np.empty((budget.pairs + 1, 2), np.uint32), newest_pair, watcher)
    seen, found, known, steps = Table.empty(KNOWN_PAIR, budget.pairs), [], 0, 0
    threads = threads_for(level.rows + len(level.heads), threads)
    pool = ThreadPoolExecutor(threads)
    try:
        for wave in _waves(rules, first):
            run = partial(_run, rules, lists, budget._replace(steps=budget.steps - steps))
            room = memory_left() // (2 * TABLE_BYTES * min(threads, len(wave)))
            # A task that fails ends the loop, and those behind it are cancelled.
            outcomes = (pool.map if min(threads, len(wave)) > 1 else map)(partial(run, room), wave)
            finished, listed = [], known
            for task, outcome in zip(wave, outcomes, strict=True):
                larger = room
                while outcome.lacked_room:
                    larger = 2 * larger + WORD_LANES
                    require_memory(TABLE_BYTES * larger, f"a table of {larger:,} path edges")
                    _forget(rules, lists, task)
                    outcome = run(larger, task)
                if listed + len(outcome.pairs.src) > budget.pairs:
                    break
                finished.append(outcome.pairs)
                listed, steps, first = listed + len(outcome.pairs.src), steps + outcome.steps, outcome.unfinished
                if first < task.stop or steps > budget.steps:
                    break
            reserve(KNOWN_BYTES * (listed - known), f"a list of {listed:,} summary edges")
            for pairs in finished:
                kept = _make_known(pairs, calls_many, seen, newest_known, lists.known, known)
                found.append(Derived(*(column[:kept] for column in pairs)))
                known += kept
            report(int(strata.ptr[first]))
            if first < wave[-1].stop:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    return found, first


def _rules(level: Digraph, calls: Calls, strata: Strata) -> tuple[Rules, U8]:
    """Also marks the inputs that call several strata, as only their summary edges can be found twice."""
    call_ptr, return_ptr = np.zeros((2, level.rows + 1), np.uint32)
    for ptr, crossings in ((call_ptr, calls.calls), (return_ptr, calls.returns)):
        count_into(ptr[1:], crossings.inner)
        np.cumsum(ptr, out=ptr)
    open_until, calls_many = np.zeros(level.rows, np.uint32), np.zeros(level.rows, np.uint8)
    _mark_inputs(strata, call_ptr, calls.calls.outer, open_until, calls_many)
    rules = Rules(level.ptr, level.heads, call_ptr, calls.calls, return_ptr, calls.returns, strata, open_until)
    return rules, calls_many


def _waves(rules: Rules, first: int) -> Iterator[list[range]]:
    """A height with many calls is split into tasks. The heights between two such make one task, and a wave of it."""
    entries, ptr, height = rules.strata
    calls_before: I64 = np.append(0, np.cumsum(np.diff(rules.call_ptr)[entries], dtype=np.int64))[ptr]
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


def _run(rules: Rules, lists: Lists, budget: Budget, room: int, task: range) -> _Outcome:
    allowed = budget.records + WORD_LANES, budget.pairs
    tables = Table.empty(RECORD, min(room, allowed[0])), Table.empty(PAIR, min(room, allowed[1]))
    unfinished, end, steps = run_task(rules, lists, task.start, task.stop, budget.steps, *tables)
    is_full = [room < most and room < table.state[USED] for table, most in zip(tables, allowed, strict=True)]
    pairs = tables[1].items[1:end]
    src, dst, site, entry, exit = (pairs[name].copy() for name in ("high", "low", "site", "entry", "exit"))
    return _Outcome(unfinished, steps, Derived(src, dst, site, entry, exit), unfinished < task.stop and any(is_full))


def _forget(rules: Rules, lists: Lists, task: range) -> None:
    """Undoes what a task wrote, so that it can run again."""
    own = (rules.open_until > task.start) & (rules.open_until <= task.stop)
    lists.newest_pair[own] = lists.watcher[own] = 0


@compiled
def _mark_inputs(strata: Strata, call_ptr: U32, inputs: U32, open_until: U32, calls_many: U8) -> None:
    for stratum in range(len(strata.height)):
        for entry in strata.entries[strata.ptr[stratum] : strata.ptr[stratum + 1]]:
            for node in inputs[call_ptr[entry] : call_ptr[entry + 1]]:
                calls_many[node] |= 0 < open_until[node] <= stratum
                open_until[node] = stratum + 1


@compiled
def _make_known(pairs: Derived, calls_many: U8, seen: Table, newest: U32, known: U32, before: int) -> int:
    """Lists the pairs that are new after the `before` known ones, and moves them to the front. Returns their number."""
    (src, dst, site, entry, exit), kept = pairs, 0
    for at in range(len(src)):
        tail, head = wide(src[at]), wide(dst[at])
        if calls_many[tail]:
            if find(seen, head, tail):
                continue
            add(seen, head, tail)
        src[kept], dst[kept], site[kept], entry[kept], exit[kept] = tail, head, site[at], entry[at], exit[at]
        kept += 1
        known[before + kept, 0], known[before + kept, 1], newest[tail] = head, newest[tail], before + kept
    return kept
