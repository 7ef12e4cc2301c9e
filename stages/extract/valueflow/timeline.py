"""When each event may run, on one scale for the whole program. If a's `first` is after b's `last`, a never precedes b.

The *spine* is `main`, and each instance whose one call stands in the spine and in no loop. Its events are numbered as
if all of it were inlined, in the order of the blocks. Only an edge that closes a loop leads to a lower number, so all
events between its ends share their span. Any other instance spans its calls, and what unseen code calls has no end.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import starts

from .graph import FlowGraph

NEVER = (1 << 31) - 1


class Spans(NamedTuple):
    first: I64
    last: I64


def timeline(graph: FlowGraph) -> Spans:
    """By event."""
    points_to, instance = graph.points_to, graph.event_instance
    call, callee = points_to.links.T
    event, is_later, loop = graph.call_event[call], points_to.spawns()[call], _loops(graph)
    calls = np.bincount(callee, minlength=len(points_to.is_root))
    is_main = np.array([each.name == "main" for each in points_to.constraints.functions])[points_to.instances.function]
    is_spine = is_main & (calls == 0) & (is_main.sum() == 1)
    is_only = (calls[callee] == 1) & ~points_to.is_root[callee] & ~is_later & (loop[event] < 0)
    levels: list[I64] = []  # of the links within the spine
    while len(level := np.flatnonzero(is_only & is_spine[instance[event]] & ~is_spine[callee])):
        is_spine[callee[level]] = True
        levels.append(level)
    inlined = _inlined(graph, [(event[level], callee[level]) for level in levels], loop)

    is_free = points_to.is_root & ~is_spine
    own = Spans(np.where(is_free, 0, NEVER), np.where(is_free, NEVER, 0))  # by instance

    def of(events: I64) -> Spans:
        owner = instance[events]
        return Spans(*(np.where(is_spine[owner], a[events], b[owner]) for a, b in zip(inlined, own, strict=True)))

    while True:
        first, last = of(event)
        last[is_later] = NEVER
        if not ((first < own.first[callee]) | (last > own.last[callee])).any():
            return of(np.arange(len(instance)))
        np.minimum.at(own.first, callee, first)
        np.maximum.at(own.last, callee, last)


def _loops(graph: FlowGraph) -> I64:
    """By event: a number for the run of blocks that overlapping loops cover, or -1."""
    ptr, before = graph.local.predecessors
    count = len(ptr) - 1
    block = np.repeat(np.arange(count), np.diff(ptr))
    heads, tails = (np.bincount(each[before >= block], minlength=count) for each in (block, before))
    leads_on = np.cumsum(heads - tails) > 0  # a loop has both this block and the next
    run = starts(~leads_on)[:-1]
    return np.where(leads_on | (tails > 0), run, -1)[graph.events["block"]]


def _inlined(graph: FlowGraph, levels: list[tuple[I64, I64]], loop: I64) -> Spans:
    """For the events of the spine. Each of the `levels` has the events of some calls, and their callees."""
    instance = graph.event_instance
    ptr = starts(np.bincount(instance, minlength=len(graph.points_to.is_root)))
    length = np.ones(len(instance), np.int64)  # of each event, with its callees
    for events, callees in reversed(levels):
        np.add.at(length, events, np.diff(starts(length)[ptr])[callees])
    total, base = starts(length), np.zeros(len(ptr) - 1, np.int64)
    within = total[:-1] - total[ptr[instance]]
    for events, callees in levels:
        base[callees] = base[instance[events]] + within[events] + 1
    first = base[instance] + within
    is_start = (loop < 0) | (np.diff(loop, prepend=-1) != 0) | (np.diff(instance, prepend=-1) != 0)
    bounds, group = np.append(np.flatnonzero(is_start), len(instance)), np.cumsum(is_start) - 1
    return Spans(first[bounds[group]], (first + length - 1)[bounds[group + 1] - 1])
