"""Jumps from stores to loads, for the accesses that memory SSA cannot order.

An access is *free* if its code may run at any time, as a thread or a signal handler does, or if the budget does not
let its region cross all calls. Each store reaches each free load, and each free store each load, unless
`timeline` shows that the load can only run before the store.

A jump forgets the calling context. So an access in a helper counts as one at the calls that hand it the region: data
returns to there before it jumps, and is passed down from there. What `copy` is given by one caller reaches no other.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, JUMP, marked, reachable
from dyetrace.stages.extract.ir import among, distinct

from .crossings import LOW, Crossings, keys_of
from .graph import FlowGraph
from .modref import ALL_CALLS, MOD, REF
from .regions import Regions
from .timeline import Spans, timeline


class _Accesses(NamedTuple):
    keys: I64
    nodes: I64

    def where(self, chosen: np.ndarray) -> "_Accesses":
        return _Accesses(self.keys[chosen], self.nodes[chosen])


def add_jumps(graph: FlowGraph, regions: Regions, crossings: Crossings, is_live: np.ndarray) -> None:
    concurrent = _concurrent(graph, regions, crossings)
    is_unordered = crossings.verdicts["crosses"] != ALL_CALLS
    chosen = is_live & (is_unordered | marked(len(regions), [concurrent >> 32]))
    loads = _outside_helpers(graph, crossings, keys_of(regions.loads, chosen), REF, chosen)
    stores = _outside_helpers(graph, crossings, keys_of(regions.stores, chosen), MOD, chosen)
    free_loads, free_stores = (
        is_unordered[each.keys >> 32] | among(crossings.in_instance(each.keys), concurrent) for each in (loads, stores)
    )
    spans = timeline(graph)
    _join(graph, crossings, spans, stores, loads.where(free_loads))
    _join(graph, crossings, spans, stores.where(free_stores), loads.where(~free_loads))


def _concurrent(graph: FlowGraph, regions: Regions, crossings: Crossings) -> I64:
    """The keys of the instances that may access a region at any time."""
    points_to, verdicts = graph.points_to, crossings.verdicts
    callers, callees = crossings.in_instance(crossings.at_call), crossings.in_callee
    is_global = (verdicts["is_global"] != 0) & (verdicts["crosses"] == ALL_CALLS)
    own = np.concatenate([keys_of(each, is_global) for each in (regions.loads, regions.stores)])
    keys = distinct(np.concatenate((callers, callees, crossings.in_instance(own))))
    is_main = np.array([each.name == "main" for each in points_to.constraints.functions])[points_to.instances.function]
    # What has escaped is visible at every call, which says nothing of whether dead code can get at it.
    is_apart = points_to.is_dead[keys & LOW] & (verdicts["has_escaped"][keys >> 32] != 0)
    entered = np.flatnonzero((points_to.is_root & ~is_main)[keys & LOW] & is_global[keys >> 32] & ~is_apart)
    src, dst = np.searchsorted(keys, callers), np.searchsorted(keys, callees)
    return keys[reachable(len(keys), src, dst, np.append(entered, dst[points_to.spawns()[crossings.call]]))]


def _outside_helpers(graph: FlowGraph, crossings: Crossings, keys: I64, effect: int, chosen: np.ndarray) -> _Accesses:
    """Links each of these loads or stores that a helper makes to the calls that lead there, which take its place."""
    to_helpers = chosen[crossings.region] & (crossings.of_helper & effect != 0)
    calls, at_calls, helpers, in_helpers = crossings.add_nodes(effect, to_helpers)
    found = _Accesses(np.append(keys, calls), np.append(graph.events["node"][keys & LOW], at_calls))
    instances = crossings.in_instance(found.keys)
    is_within = among(instances, helpers)
    ends = found.nodes[is_within], in_helpers[np.searchsorted(helpers, instances[is_within])]
    graph.add_arcs(*(ends if effect == MOD else ends[::-1]))
    return found.where(~is_within)


def _join(graph: FlowGraph, crossings: Crossings, spans: Spans, stores: _Accesses, loads: _Accesses) -> None:
    """Each region has a chain of hubs in the order of time, so that n stores and n loads take 2n jumps.

    A hub is named by its region and a time at which some load ends. It has the stores that may begin by then.
    """
    begins = stores.keys & ~LOW | spans.first[stores.keys & LOW]
    ends = loads.keys & ~LOW | spans.last[loads.keys & LOW]
    deadlines = np.append(distinct(ends), -1)
    begins = deadlines[np.searchsorted(deadlines[:-1], begins)]
    is_read = begins >> 32 == stores.keys >> 32
    stores, begins = stores.where(is_read), begins[is_read]
    times = distinct(begins)
    latest = np.searchsorted(times, ends, side="right") - 1
    is_written = np.append(times, -1)[latest] >> 32 == ends >> 32
    owner = np.zeros(len(crossings.verdicts), np.int64)
    owner[stores.keys >> 32] = graph.event_instance[stores.keys & LOW]
    hubs, chained = graph.add_nodes(owner[times >> 32]), np.flatnonzero(np.diff(times >> 32) == 0)
    written = crossings.add_steps(*stores, MOD, "left in ")
    read = crossings.add_steps(*loads.where(is_written), REF, "read, perhaps before or long after that write, from ")
    graph.add_arcs(written, hubs[np.searchsorted(times, begins)], JUMP)
    graph.add_arcs(hubs[chained], hubs[chained + 1])
    graph.add_arcs(hubs[latest[is_written]], read, JUMP)
