"""The tabulation algorithm (Reps, Horwitz and Sagiv, POPL 1995), for 64 entries at a time, callees first.

    path(e, e)     :- call(_, e, _).
    path(e, w)     :- path(e, v), (plain(v, w) ; summary(v, w)).
    summary(i, o)  :- call(i, e, s), path(e, x), return(x, o, s).

The evaluation is semi-naive. A *record* holds the path edges from a group of 64 entries to one node, a bit for each,
and the bits that have not been passed on yet. Records are dropped when their stratum is finished.

This takes time in proportion to the path edges, however deep the calls nest. But there may be quadratically many, so
it works within a budget, and leaves the first stratum that exceeds it to rounds.py.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import U8, U32, compiled, subroutine, wide
from dyetrace.kernels.cpu import ONE, lowest_bit

from .calls import WORD_LANES, Calls, Crossings, Strata
from .digraph import Digraph, group
from .summaries import Derived

# Item 0 of either table is unused, so that 0 ends a linked list.
RECORD = np.dtype(
    [("lanes", "u8"), ("fresh", "u8")]
    + [(name, "u4") for name in ("node", "group", "in_bucket", "in_queue", "watcher", "newest_pair")]
    + [("is_queued", "?"), ("is_watching", "?")],
    align=True,
)
PAIR = np.dtype([(name, "u4") for name in ("src", "dst", "site", "entry", "exit", "in_bucket", "from_src")])
MIX = 0x9E3779B1


class Budget(NamedTuple):
    steps: int  # edges followed, and probes of a join
    records: int  # of one stratum
    pairs: int


class Tables(NamedTuple):
    """Two chained hash tables, and lists by node. The system backs only the pages that are touched."""

    records: np.ndarray
    record_buckets: U32
    pairs: np.ndarray
    pair_buckets: U32
    newest_pair: U32  # of the summary edges that leave the node
    watcher: U32  # the records at the node that have taken all of those
    is_input: U8


def tabulate(level: Digraph, calls: Calls, strata: Strata, first: int, budget: Budget) -> tuple[Derived, int]:
    """Summarise the strata from `first` on. Returns their summary edges, and the first stratum that is not finished.

    `level` has the plain edges and all earlier summaries.
    """
    rows = level.rows
    tables = Tables(
        np.empty(budget.records + WORD_LANES + 1, RECORD),
        np.zeros(1 << max(rows, budget.records // 4).bit_length(), np.uint32),
        np.empty(budget.pairs + 1, PAIR),
        np.zeros(1 << (budget.pairs // 4).bit_length(), np.uint32),
        np.zeros(rows, np.uint32),
        np.zeros(rows, np.uint32),
        np.zeros(rows, np.uint8),
    )
    tables.is_input[calls.calls.outer] = 1
    call_ptr, return_ptr = (group(each.inner, rows)[0] for each in (calls.calls, calls.returns))
    stop, found = _tabulate(
        level.ptr, level.heads, call_ptr, calls.calls, return_ptr, calls.returns, strata, first, budget, tables
    )
    pairs = tables.pairs[1:found]
    src, dst, site, entry, exit = (pairs[name].copy() for name in Derived._fields)
    return Derived(src, dst, site, entry, exit), stop


@compiled
def _tabulate(
    ptr: U32,
    heads: U32,
    call_ptr: U32,
    calls: Crossings,
    return_ptr: U32,
    returns: Crossings,
    strata: Strata,
    first: int,
    budget: Budget,
    tables: Tables,
) -> tuple[int, int]:
    records, buckets, pairs, pair_buckets, newest_pair, watcher, is_input = tables
    (call_sites, inputs), (return_sites, outputs), entries = calls[1:], returns[1:], strata.entries
    steps, found, front, back = 0, 1, 0, 0

    def bucket_of(node: int, group: int) -> int:
        """The nodes of one group keep their order, and so their locality."""
        return (node + group * MIX) & (len(buckets) - 1)

    for stratum in range(first, len(strata.ptr) - 1):
        used, known, end = 1, found, strata.ptr[stratum + 1]
        for start in range(strata.ptr[stratum], end, WORD_LANES):
            for lane in range(min(WORD_LANES, end - start)):
                node = wide(entries[start + lane])
                _add_record(records, used, buckets, bucket_of(node, start), node, start)
                records[used].lanes = records[used].fresh = ONE << np.uint64(lane)
                front, back = _enqueue(records, used, front, back)
                used += 1
            while front:
                if steps > budget.steps or used > budget.records:
                    return stratum, known
                record = records[front]
                node, own, fresh, taken = wide(record.node), wide(record.group), record.fresh, record.newest_pair
                record.fresh, record.is_queued, record.newest_pair = 0, False, newest_pair[node]
                if is_input[node] and not record.is_watching:
                    record.watcher, record.is_watching, watcher[node] = watcher[node], True, front
                front = wide(record.in_queue)

                # path(e, w) :- path(e, v), (plain(v, w) ; summary(v, w)).
                edge, pair = wide(ptr[node]) if fresh else wide(ptr[node + 1]), wide(newest_pair[node])
                while edge < ptr[node + 1] or pair > (0 if fresh else taken):
                    if edge < ptr[node + 1]:
                        head, lanes, edge = wide(heads[edge]), fresh, edge + 1
                    else:
                        head, lanes = wide(pairs[pair].dst), record.lanes if pair > taken else fresh
                        pair = wide(pairs[pair].from_src)
                    steps += 1
                    bucket = bucket_of(head, own)
                    there = wide(buckets[bucket])
                    while there and (records[there].node != head or records[there].group != own):
                        there = wide(records[there].in_bucket)
                    if not there:
                        if used > budget.records:
                            return stratum, known
                        _add_record(records, used, buckets, bucket, head, own)
                        there, used = used, used + 1
                    if lanes & ~records[there].lanes:
                        records[there].fresh |= lanes & ~records[there].lanes
                        records[there].lanes |= lanes
                        front, back = _enqueue(records, there, front, back)

                # summary(i, o) :- call(i, e, s), path(e, x), return(x, o, s).
                last_return = wide(return_ptr[node + 1])
                while fresh and return_ptr[node] < last_return:
                    entry, fresh = entries[own + lowest_bit(fresh)], fresh & (fresh - ONE)
                    call, last_call, match = wide(call_ptr[entry]), wide(call_ptr[entry + 1]), wide(return_ptr[node])
                    # A leapfrog join: a long list costs only where it matches.
                    while call < last_call:
                        steps += 1
                        site = call_sites[call]
                        match = _seek(return_sites, match, last_return, site)
                        if match == last_return:
                            break
                        if return_sites[match] != site:
                            call = _seek(call_sites, call, last_call, return_sites[match])
                            continue
                        src, call, each = wide(inputs[call]), call + 1, match
                        while each < last_return and return_sites[each] == site:
                            dst, each, steps = wide(outputs[each]), each + 1, steps + 1
                            bucket = (dst + src * MIX) & (len(pair_buckets) - 1)
                            pair = wide(pair_buckets[bucket])
                            while pair and (pairs[pair].src != src or pairs[pair].dst != dst):
                                pair = wide(pairs[pair].in_bucket)
                            if pair:
                                continue
                            if found > budget.pairs:
                                return stratum, known
                            new = pairs[found]
                            new.src, new.dst, new.site, new.entry, new.exit = src, dst, site, entry, node
                            new.in_bucket, new.from_src = pair_buckets[bucket], newest_pair[src]
                            pair_buckets[bucket] = newest_pair[src] = found
                            found += 1
                            while watcher[src]:
                                woken = wide(watcher[src])
                                watcher[src], records[woken].is_watching = records[woken].watcher, False
                                front, back = _enqueue(records, woken, front, back)
                        if steps > budget.steps:
                            return stratum, known
        for index in range(1, used):
            node = wide(records[index].node)
            buckets[bucket_of(node, wide(records[index].group))] = watcher[node] = 0
    return len(strata.ptr) - 1, found


@subroutine
def _add_record(records: np.ndarray, index: int, buckets: U32, bucket: int, node: int, group: int) -> None:
    record = records[index]
    record.node, record.group, record.in_bucket, buckets[bucket] = node, group, buckets[bucket], index
    record.lanes = record.fresh = record.newest_pair = 0
    record.is_queued = record.is_watching = False


@subroutine
def _enqueue(records: np.ndarray, index: int, front: int, back: int) -> tuple[int, int]:
    """Append a record to the worklist, unless it is there. Returns the two ends of the list."""
    if records[index].is_queued:
        return front, back
    records[index].is_queued, records[index].in_queue = True, 0
    if not front:
        return index, index
    records[back].in_queue = index
    return front, index


@subroutine
def _seek(sites: U32, low: int, high: int, site: int) -> int:
    """np.searchsorted in a range."""
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if sites[middle] < site else (low, middle)
    return low
