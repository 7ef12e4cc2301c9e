"""Interprocedural memory SSA (Chow et al., CC 1996), as in SVF (Sui and Xue, CC 2016).

A region that a callee may read is a further argument of the call, and one that it may write is a further result. So
data in memory keeps its order and calling context. It goes round a call, unless the callee may overwrite it.
What cannot be ordered so is left to `unordered`.
"""

import numpy as np

from dyetrace.kernels.common import I64, marked, reachable
from dyetrace.stages.extract.ir import distinct, grouped, spread
from dyetrace.stages.extract.pointsto import ANY
from dyetrace.stages.report import UNCERTAIN_TAG

from .call_facts import Budget, call_facts
from .crossings import LOW, Crossings, keys_of, pairs_of
from .graph import FlowGraph
from .local import NOTHING, RETURN_EVENT, STORE_EVENT
from .modref import KILL, MOD, NO_CALLS, REF, mod_ref
from .regions import Regions, find_regions, region_users
from .unordered import add_jumps
from .versions import EFFECT, connect_versions

# Regions may cross calls this often in all, and as often again as the program has events.
CROSSINGS = 200_000
HELPER_CROSSINGS = 200_000  # further ones, into helpers only
MINOR_WORK = 256  # steps that are spent on a region through which no source reaches a sink


def add_memory(graph: FlowGraph) -> None:
    facts = call_facts(graph)
    regions = find_regions(graph, facts)
    _tag_uncertain_stores(graph)
    order, major = _by_priority(graph, regions)
    afforded = CROSSINGS + len(graph.events)
    budget = Budget(major, afforded, afforded + HELPER_CROSSINGS, MINOR_WORK)
    verdicts, found = mod_ref(facts, region_users(graph, regions), order, budget)
    crossings = Crossings(graph, regions, verdicts, found)
    _add_versions(graph, regions, crossings)
    add_jumps(graph, regions, crossings, marked(len(regions), [order]))


def _tag_uncertain_stores(graph: FlowGraph) -> None:
    """A pointer that has come from a saturated one may point anywhere, so a store through it is a guess."""
    points_to = graph.points_to
    access, cell = points_to.touched.cells.T
    events = graph.events[graph.access_event[access[points_to.cells["object"][cell] == ANY]]]
    stores = events["node"][(events["kind"] == STORE_EVENT) & (events["node"] != NOTHING)]
    if points_to.has_saturated():
        graph.nodes()["tags"][stores] = graph.local.tags[UNCERTAIN_TAG,]


def _by_priority(graph: FlowGraph, regions: Regions) -> tuple[I64, int]:
    """The regions that a tagged node may reach, and how many come first as they may lie between a source and a sink.

    A way through an uncertain region does not count. In a large program that is everywhere, whatever else has order.
    """
    arcs, node = graph.arcs(), graph.events["node"]
    (read, load), (written, store) = pairs_of(regions.loads), pairs_of(regions.stores)
    src = np.concatenate((arcs.src, node[store], graph.size + read))
    dst = np.concatenate((arcs.dst, graph.size + written, node[load]))
    count = graph.size + len(regions)
    live = np.flatnonzero(reachable(count, src, dst, graph.tagged())[graph.size :])
    is_certain = np.append(np.ones(graph.size, bool), ~regions.is_uncertain)[dst]
    src, dst = src[is_certain], dst[is_certain]
    is_major = reachable(count, src, dst, graph.tagged("source:")) & reachable(count, dst, src, graph.tagged("sink:"))
    accesses = np.diff(regions.loads.indptr) + np.diff(regions.stores.indptr)
    return live[np.lexsort((accesses[live], ~is_major[graph.size + live]))], int(is_major[graph.size :].sum())


def _add_versions(graph: FlowGraph, regions: Regions, crossings: Crossings) -> None:
    events, ordered = graph.events, crossings.verdicts["crosses"] != NO_CALLS
    passed, passing, entered, entry = crossings.add_nodes(REF)
    received, receiving, left, exit_ = crossings.add_nodes(MOD)
    returns = np.flatnonzero(events["kind"] == RETURN_EVENT)
    by_instance = grouped(graph.event_instance[returns], returns, len(graph.points_to.is_root))
    places, index = spread(by_instance.ptr, left & LOW)
    loads, stores = keys_of(regions.loads, ordered), keys_of(regions.stores, ordered)
    overwrites = keys_of(regions.overwrites, ordered & (crossings.verdicts["is_single"] != 0))
    readers, is_uncertain = events["node"][loads & LOW], regions.is_uncertain[loads >> 32]
    readers[is_uncertain] = crossings.add_steps(loads[is_uncertain], readers[is_uncertain], REF, "read from ")
    columns = [
        ("use", loads, readers),
        ("use", passed, passing),
        ("use", left[index] & ~LOW | by_instance.members[places], exit_[index]),
        ("definition", stores, events["node"][stores & LOW]),
        ("definition", received, receiving),
        ("kills", np.append(overwrites, crossings.at_call[crossings.effects & KILL != 0]), 1),
    ]
    keys = distinct(np.concatenate([own for _, own, _ in columns]))
    effects = np.zeros(len(keys), EFFECT)
    effects["block"] = events["block"][keys & LOW]
    for column, own, values in columns:
        effects[column][np.searchsorted(keys, own)] = values
    group = crossings.in_instance(keys)
    first = np.flatnonzero(np.diff(group, prepend=-1))
    entries = np.zeros(len(first), np.int64)
    entries[np.searchsorted(group[first], entered)] = entry
    edges, made_by = connect_versions(graph.local, effects, np.append(first, len(keys)), entries, graph.size)
    graph.add_nodes(group[first][made_by] & LOW)
    graph.add_arcs(*edges.T)
