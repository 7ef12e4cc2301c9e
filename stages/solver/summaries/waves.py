"""Runs tabulation on every core. Strata of one height do not depend on each other, so they form a *wave* of tasks.

The tasks of a wave run side by side, and their summary edges are then made known in the order of the tasks. How strata
fall into tasks depends on the graph alone, and so does the result.

Tabulation takes time in proportion to the path edges, however deep the calls nest. But there may be quadratically many,
so it works within a budget, and leaves the first stratum that exceeds it to rounds.py.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, U8, U32, compiled, gather, in_parallel, memory_left, require_memory, wide

from ..digraph import Digraph, count_into
from ..sharing import reserve, threads_for
from .calls import WORD_LANES, Calls, Strata
from .edges import Derived
from .tables import BUCKET_BYTES, HIGH, KEY, USED, Keys, Table, add, find
from .tabulation import PAIR, RECORD, Lists, Rules, run_task

CALLS_PER_TASK = 2048
MOST_TASKS_PER_WAVE = 32
BYTES_PER_ROW, BYTES_PER_CALL = 25, 16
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
    reserve(BYTES_PER_ROW * level.rows + BYTES_PER_CALL * len(calls.calls.site), f"summarizing {level.rows:,} rows")
    rules, calls_many = _rules(level, calls, strata)
    newest_known, newest_pair, watcher = np.zeros((3, level.rows), np.uint32)
    lists = Lists(newest_known, np.empty((budget.pairs + 1, 2), np.uint32), newest_pair, watcher)
    tasks = _Tasks(rules, lists, budget, threads_for(level.rows + len(level.heads), threads))
    seen, known = Table.empty(KNOWN_PAIR, budget.pairs).keys, 0
    found: list[Derived] = []
    for wave in _waves(rules, first):
        for outcome in tasks.run(wave):
            if known + len(outcome.pairs.src) > budget.pairs:
                return found, first
            reserve(KNOWN_BYTES * len(outcome.pairs.src), f"a list of more than {known:,} summary edges")
            kept = _make_known(outcome.pairs, calls_many, seen, newest_known, lists.known, known)
            found.append(Derived(*(column[:kept] for column in outcome.pairs)))
            first, known = outcome.unfinished, known + kept
        report(int(strata.ptr[first]))
        if first < wave[-1].stop:
            break
    return found, first


class _Tasks:
    """Runs tasks within the budget. A task that outgrows its thread's share of the memory is run again, alone."""

    def __init__(self, rules: Rules, lists: Lists, budget: Budget, threads: int) -> None:
        self.rules, self.lists, self.threads, self.steps_left = rules, lists, threads, budget.steps
        self.allowed = budget.records + WORD_LANES, budget.pairs
        self.room = memory_left() // (4 * TABLE_BYTES * threads)
        self.idle: SimpleQueue[tuple[Table, Table]] = SimpleQueue()
        for _ in range(threads):
            self.idle.put(self._tables(self.room))

    def run(self, wave: list[range]) -> list[_Outcome]:
        """The outcomes of the tasks, up to the first that fails or uses up the steps."""
        spent, allowed, outcomes = [0] * len(wave), self.steps_left, []

        def attempt(index: int) -> _Outcome | None:
            if sum(spent[:index]) > max(allowed, 0):
                return None
            outcome = self._run(wave[index], allowed, tables := self.idle.get())
            self.idle.put(tables)
            if not outcome.lacked_room:
                spent[index] = outcome.steps if outcome.unfinished == wave[index].stop else max(allowed, 0) + 1
            return outcome

        for task, outcome in zip(wave, in_parallel(attempt, range(len(wave)), self.threads), strict=True):
            assert outcome is not None
            room = self.room
            while outcome.lacked_room:
                room = 2 * room + WORD_LANES
                require_memory(TABLE_BYTES * room, f"a table of {room:,} path edges")
                own = (self.rules.open_until > task.start) & (self.rules.open_until <= task.stop)
                self.lists.newest_pair[own] = self.lists.watcher[own] = 0
                outcome = self._run(task, allowed, self._tables(room))
            outcomes.append(outcome)
            self.steps_left -= outcome.steps
            if outcome.unfinished < task.stop or self.steps_left < 0:
                break
        return outcomes

    def _tables(self, room: int) -> tuple[Table, Table]:
        return Table.empty(RECORD, min(room, self.allowed[0])), Table.empty(PAIR, min(room, self.allowed[1]))

    def _run(self, task: range, most_steps: int, tables: tuple[Table, Table]) -> _Outcome:
        unfinished, end, steps = run_task(self.rules, self.lists, task.start, task.stop, most_steps, *tables)
        is_full = (
            len(items) == keys.state[USED] <= most for (items, keys), most in zip(tables, self.allowed, strict=True)
        )
        fields = tables[1].keys.words[1:end, HIGH : HIGH + len(Derived._fields)]
        return _Outcome(unfinished, steps, Derived(*fields.T.copy()), unfinished < task.stop and any(is_full))


def _rules(level: Digraph, calls: Calls, strata: Strata) -> tuple[Rules, U8]:
    """Also marks the inputs that call several strata, as only their summary edges can be found twice."""
    call_ptr, return_ptr = np.zeros((2, level.rows + 1), np.uint32)
    for ptr, crossings in ((call_ptr, calls.calls), (return_ptr, calls.returns)):
        count_into(ptr[1:], crossings.inner)
        np.cumsum(ptr, out=ptr)
    open_until, calls_many = np.zeros(level.rows, np.uint32), np.zeros(level.rows, np.uint8)
    until_entry, (entry, _, inputs) = np.zeros(level.rows, np.uint32), calls.calls
    until_entry[strata.entries] = np.repeat(np.arange(1, len(strata.ptr), dtype=np.uint32), np.diff(strata.ptr))
    until_call = gather(until_entry, entry)
    np.maximum.at(open_until, inputs, until_call)
    calls_many[inputs[until_call < gather(open_until, inputs)]] = 1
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


@compiled
def _make_known(pairs: Derived, calls_many: U8, seen: Keys, newest: U32, known: U32, before: int) -> int:
    """Lists the pairs that are new after the `before` known ones, and moves them to the front. Returns their number."""
    (src, dst, site, entry, exit), kept = pairs, wide(0)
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
