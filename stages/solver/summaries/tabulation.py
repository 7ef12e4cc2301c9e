"""The tabulation algorithm (Reps, Horwitz and Sagiv, POPL 1995), for 64 entries at a time, callees first.

    path(e, e)     :- call(_, e, _).
    path(e, w)     :- path(e, v), (plain(v, w) ; summary(v, w)).
    summary(i, o)  :- call(i, e, s), path(e, x), return(x, o, s).

The evaluation is semi-naive. A *record* holds the path edges from a group of 64 entries to one node, a bit for each,
and the bits that have not been passed on yet. Records are dropped when their stratum is finished.

One call runs a *task*: some strata in a row. It reads the summary edges of earlier tasks, and keeps its own apart, so
that tasks may run side by side (waves.py). Only the task with an input's last callee can both reach that input and add
to its edges. So that task alone uses the input's places in `newest_pair` and `watcher`.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import U32, compiled, seek, subroutine, wide
from dyetrace.kernels.cpu import ONE, lowest_bit

from .calls import WORD_LANES, Crossings, Strata
from .tables import KEY, USED, Table, add, clear, find

# The key of a record is its node and its group. That of a pair is its output and its input, and from there
# on its fields are the columns of Derived.
RECORD = np.dtype(
    KEY
    + [(name, "u4") for name in ("in_queue", "watcher", "newest_pair")]
    + [("lanes", "u8"), ("fresh", "u8")]
    + [("is_queued", "?"), ("is_watching", "?")],
    align=True,
)
PAIR = np.dtype(KEY + [(name, "u4") for name in ("site", "entry", "exit", "from_src")])


class Rules(NamedTuple):
    """What every task reads."""

    ptr: U32  # with `heads`: the plain edges, and the summary edges from before this tabulation
    heads: U32
    call_ptr: U32  # by entry
    calls: Crossings
    return_ptr: U32  # by exit
    returns: Crossings
    strata: Strata
    open_until: U32  # by node: 1 + the last stratum that it calls, or 0


class Lists(NamedTuple):
    """The heads of linked lists, by node."""

    newest_known: U32  # of the summary edges that earlier tasks found
    known: U32  # the output of each of those, and the next in its list
    newest_pair: U32  # of the running task's
    watcher: U32  # the records at the node that have taken all of those


@compiled
def run_task(
    rules: Rules, lists: Lists, first: int, stop: int, most_steps: int, records: Table, pairs: Table
) -> tuple[int, int, int]:
    """Returns the first stratum that is not finished, where the pairs of the earlier ones end, and the steps taken.

    It gives up after so many steps, or when a table is full.
    """
    ptr, heads, call_ptr, (_, call_sites, inputs), return_ptr, (_, return_sites, outputs), strata, open_until = rules
    (newest_known, known, newest_pair, watcher), entries = lists, strata.entries
    (paths, path_keys), (found, pair_keys) = records, pairs
    steps = front = back = wide(0)
    clear(pair_keys)
    for stratum in range(first, stop):
        before, end = pair_keys.state[USED], strata.ptr[stratum + 1]
        clear(path_keys)
        for start in range(strata.ptr[stratum], end, WORD_LANES):
            for lane in range(min(WORD_LANES, end - start)):
                there = _new_record(paths, add(path_keys, wide(entries[start + lane]), wide(start)))
                if not there:
                    return stratum, before, steps
                paths[there].lanes = paths[there].fresh = ONE << np.uint64(lane)
                front, back = _enqueue(paths, there, front, back)
            while front:
                if steps > most_steps:
                    return stratum, before, steps
                record = paths[front]
                node, own, fresh, taken = wide(record.low), wide(record.high), record.fresh, record.newest_pair
                edge = last_edge = older = pair = wide(0)
                if fresh:
                    edge, last_edge = wide(ptr[node]), wide(ptr[node + 1])
                until = open_until[node]
                if until:
                    older = wide(newest_known[node]) if fresh else 0
                    pair = wide(newest_pair[node]) if until > first else 0
                    if until > stratum and not record.is_watching:
                        record.watcher, record.is_watching, watcher[node] = watcher[node], True, front
                record.fresh, record.is_queued, record.newest_pair = 0, False, pair
                front = wide(record.in_queue)

                # path(e, w) :- path(e, v), (plain(v, w) ; summary(v, w)).
                while edge < last_edge or older or pair > (0 if fresh else taken):
                    if edge < last_edge:
                        head, lanes, edge = wide(heads[edge]), fresh, edge + 1
                    elif older:
                        head, lanes, older = wide(known[older, 0]), fresh, wide(known[older, 1])
                    else:
                        head, lanes = wide(found[pair].low), record.lanes if pair > taken else fresh
                        pair = wide(found[pair].from_src)
                    steps += 1
                    there = find(path_keys, head, own) or _new_record(paths, add(path_keys, head, own))
                    if not there:
                        return stratum, before, steps
                    reached = paths[there]
                    if lanes & ~reached.lanes:
                        reached.fresh |= lanes & ~reached.lanes
                        reached.lanes |= lanes
                        front, back = _enqueue(paths, there, front, back)

                # summary(i, o) :- call(i, e, s), path(e, x), return(x, o, s).
                first_return, last_return = wide(return_ptr[node]), wide(return_ptr[node + 1])
                while fresh and first_return < last_return:
                    entry, fresh = entries[own + lowest_bit(fresh)], fresh & (fresh - ONE)
                    call, last_call, match = wide(call_ptr[entry]), wide(call_ptr[entry + 1]), first_return
                    # A leapfrog join: a long list costs only where it matches.
                    while call < last_call:
                        steps += 1
                        site = call_sites[call]
                        match = seek(return_sites, match, last_return, site)
                        if match == last_return:
                            break
                        if return_sites[match] != site:
                            call = seek(call_sites, call, last_call, return_sites[match])
                            continue
                        src, call, each = wide(inputs[call]), call + 1, match
                        while each < last_return and return_sites[each] == site:
                            dst, each, steps = wide(outputs[each]), each + 1, steps + 1
                            if find(pair_keys, dst, src):
                                continue
                            pair = add(pair_keys, dst, src)
                            if not pair:
                                return stratum, before, steps
                            new = found[pair]
                            new.site, new.entry, new.exit = site, entry, node
                            if open_until[src] > stop:
                                continue
                            new.from_src, newest_pair[src] = newest_pair[src], pair
                            while open_until[src] == stratum + 1 and watcher[src]:
                                woken = wide(watcher[src])
                                watcher[src], paths[woken].is_watching = paths[woken].watcher, False
                                front, back = _enqueue(paths, woken, front, back)
                        if steps > most_steps:
                            return stratum, before, steps
    return stop, pair_keys.state[USED], steps


@subroutine
def _new_record(records: np.ndarray, index: int) -> int:
    """Blanks the record that `add` made, and returns its index, which is 0 if there was no room."""
    record = records[index]
    record.lanes = record.fresh = record.newest_pair = 0
    record.is_queued = record.is_watching = False
    return index


@subroutine
def _enqueue(records: np.ndarray, index: int, front: int, back: int) -> tuple[int, int]:
    """Append a record to the worklist, unless it is there. Returns the two ends of the list."""
    record = records[index]
    if record.is_queued:
        return front, back
    record.is_queued, record.in_queue = True, 0
    if not front:
        return index, index
    records[back].in_queue = index
    return front, index
