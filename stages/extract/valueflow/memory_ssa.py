"""Interprocedural memory SSA (Chow et al., CC 1996), as in SVF (Sui and Xue, CC 2016).

A region that a callee may read is a further argument of the call, and one that it may write is a further result. So
data in memory keeps its order and calling context. It goes round a call, unless the callee may overwrite it.

Two things remain unordered, and are joined by jumps from each store to each load: accesses from code that may run at
any time, such as a thread or a signal handler; and regions that are not worth their cost, or that exceed the budget.

Where not even a field's name tells the memory of saturated pointers apart, each read is a step tagged `uncertain`.
"""

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import CALL, I64, JUMP, PLAIN, RETURN
from dyetrace.stages.extract.ir import grouped, reachable, spread
from dyetrace.stages.extract.pointsto import ANY, WORDS
from dyetrace.stages.report import UNCERTAIN_TAG

from . import local
from .graph import FlowGraph
from .modref import KILL, MOD, REF, Budget, ModRef, mod_ref
from .regions import Regions, find_regions, region_names
from .versions import EFFECT, connect_versions

# Regions may cross calls this often in all, and as often again as the program has events.
CROSSINGS = 200_000
MINOR_WORK = 256  # steps that are spent on a region through which no source reaches a sink
_LOW = (1 << 32) - 1  # a key is a region, shifted by 32, and an event or instance


def add_memory(graph: FlowGraph) -> None:
    regions = find_regions(graph)
    order, major = _by_priority(graph, regions)
    effects = mod_ref(graph, regions, order, Budget(major, CROSSINGS + len(graph.events), MINOR_WORK))
    memory = _Memory(graph, regions, effects, order)
    memory.add_ordered()
    memory.add_unordered()


def _pairs(matrix: csr_array) -> tuple[I64, I64]:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices.astype(np.int64)


def _by_priority(graph: FlowGraph, regions: Regions) -> tuple[I64, int]:
    """The regions that a tagged node may reach, and how many come first as they may lie between a source and a sink."""
    arcs, node = graph.arcs(), graph.events["node"]
    (read, load), (written, store) = _pairs(regions.loads), _pairs(regions.stores)
    src = np.concatenate((arcs.src, node[store], graph.size + read))
    dst = np.concatenate((arcs.dst, graph.size + written, node[load]))
    count = graph.size + len(regions)
    is_major = reachable(count, src, dst, graph.tagged("source:")) & reachable(count, dst, src, graph.tagged("sink:"))
    live = np.flatnonzero(reachable(count, src, dst, graph.tagged())[graph.size :])
    accesses = np.diff(regions.loads.indptr) + np.diff(regions.stores.indptr)
    return live[np.lexsort((accesses[live], ~is_major[graph.size + live]))], int(is_major[graph.size :].sum())


class _Memory:
    def __init__(self, graph: FlowGraph, regions: Regions, found: ModRef, live: I64) -> None:
        self._graph, self._points_to, self._regions, self._verdicts = graph, graph.points_to, regions, found.verdicts
        self._name = np.array([graph.names[name] for name in region_names(graph.points_to, regions)], np.int64)
        cells = graph.points_to.cells[regions.cell]
        self._is_uncertain = (cells["object"] == ANY) & (cells["field"] <= WORDS)
        self._is_live = np.isin(np.arange(len(regions)), live)
        self._region, link, self._effects = found.crossings.T
        self._call, self._callee = graph.points_to.links[link].T

    def add_ordered(self) -> None:
        graph, events, ordered = self._graph, self._graph.events, self._verdicts["is_ordered"] != 0
        at_call = self._region << 32 | graph.call_event[self._call]
        passed, passing, entered, entry = self._cross(REF, at_call)
        received, receiving, left, exit_ = self._cross(MOD, at_call)
        returns = np.flatnonzero(events["kind"] == local.RETURN)
        by_instance = grouped(graph.event_instance[returns], returns, len(self._points_to.is_root))
        places, index = spread(by_instance.ptr, left & _LOW)
        loads, stores = self._keys(self._regions.loads, ordered), self._keys(self._regions.stores, ordered)
        overwrites = self._keys(self._regions.overwrites, ordered & (self._verdicts["is_single"] != 0))
        columns = [
            ("use", loads, self._readers(loads)),
            ("use", passed, passing),
            ("use", left[index] & ~_LOW | by_instance.members[places], exit_[index]),
            ("definition", stores, events["node"][stores & _LOW]),
            ("definition", received, receiving),
            ("kills", np.append(overwrites, at_call[self._effects & KILL != 0]), 1),
        ]
        keys = _distinct(np.concatenate([own for _, own, _ in columns]))
        effects = np.zeros(len(keys), EFFECT)
        effects["block"] = events["block"][keys & _LOW]
        for column, own, values in columns:
            effects[column][np.searchsorted(keys, own)] = values
        group = keys & ~_LOW | graph.event_instance[keys & _LOW]
        first = np.flatnonzero(np.diff(group, prepend=-1))
        entries = np.zeros(len(first), np.int64)
        entries[np.searchsorted(group[first], entered)] = entry
        edges, made_by = connect_versions(graph.local, effects, np.append(first, len(keys)), entries, graph.size)
        graph.add_nodes(group[first][made_by] & _LOW)
        graph.add_arcs(*edges.T)

    def _readers(self, loads: I64) -> I64:
        """The node at which each load takes what its region holds."""
        nodes, chosen = self._graph.events["node"][loads & _LOW], self._is_uncertain[loads >> 32]
        steps = self._steps(loads[chosen], "read from ", is_read=True)
        self._graph.add_arcs(steps, nodes[chosen])
        nodes[chosen] = steps
        return nodes

    def _steps(self, keys: I64, text: str, is_read: bool) -> I64:
        """A node for each access that names its region. Regions of one name share it."""
        graph, names = self._graph, self._name[keys >> 32]
        steps, first, index = np.unique(names << 32 | keys & _LOW, return_index=True, return_inverse=True)
        at, is_uncertain = graph.events["at"][steps & _LOW], self._is_uncertain[keys[first] >> 32] & is_read
        texts, tags = graph.local.texts[text] * (at != 0), graph.local.tags[UNCERTAIN_TAG,] * is_uncertain
        return graph.add_nodes(graph.event_instance[steps & _LOW], at, texts, steps >> 32, tags)[index]

    def _cross(self, effect: int, at_call: I64) -> tuple[I64, I64, I64, I64]:
        """Adds the nodes at which regions enter callees, or leave them. Returns the keys and nodes at the calls, and
        those in the callees."""
        graph, chosen, functions = self._graph, self._effects & effect != 0, self._points_to.constraints.functions
        outer, outer_index = np.unique(at_call[chosen], return_inverse=True)
        inner, inner_index = np.unique((self._region << 32 | self._callee)[chosen], return_inverse=True)
        calls, caller = graph.events[outer & _LOW], graph.event_instance[outer & _LOW]
        is_shown = np.array([each.is_shown for each in functions])[self._points_to.instances.function[caller]]
        text = (calls["text"] + (effect == MOD)) * is_shown
        outside = graph.add_nodes(caller, calls["at"], text, self._name[outer >> 32])
        inside = graph.add_nodes(inner & _LOW)
        ends = outside[outer_index], inside[inner_index]
        graph.add_arcs(
            *(ends if effect == REF else ends[::-1]), CALL if effect == REF else RETURN, self._call[chosen] + 1
        )
        return outer, outside, inner, inside

    def add_unordered(self) -> None:
        """Each store reaches the unordered loads, and each unordered store the other loads."""
        loads, stores = (self._keys(each, self._is_live) for each in (self._regions.loads, self._regions.stores))
        concurrent = self._concurrent()
        free_loads, free_stores = (
            (self._verdicts["is_ordered"][keys >> 32] == 0)
            | np.isin(keys & ~_LOW | self._graph.event_instance[keys & _LOW], concurrent)
            for keys in (loads, stores)
        )
        self._join(stores, loads[free_loads])
        self._join(stores[free_stores], loads[~free_loads])

    def _concurrent(self) -> I64:
        """The keys of the instances that may access a region at any time."""
        points_to, graph, constraints = self._points_to, self._graph, self._points_to.constraints
        callers, callees = self._region << 32 | points_to.caller[self._call], self._region << 32 | self._callee
        is_global = (self._verdicts["is_global"] != 0) & (self._verdicts["is_ordered"] != 0)
        own = np.concatenate([self._keys(each, is_global) for each in (self._regions.loads, self._regions.stores)])
        keys = _distinct(np.concatenate((callers, callees, own & ~_LOW | graph.event_instance[own & _LOW])))
        is_main = np.array([each.name == "main" for each in constraints.functions])[points_to.instances.function]
        # What has escaped is visible at every call, which says nothing of whether dead code can get at it.
        is_apart = points_to.is_dead[keys & _LOW] & (self._verdicts["has_escaped"][keys >> 32] != 0)
        entered = np.flatnonzero((points_to.is_root & ~is_main)[keys & _LOW] & is_global[keys >> 32] & ~is_apart)
        spawns = np.array([each.concurrent for each in constraints.call_list], bool)[points_to.call_row[self._call]]
        src, dst = np.searchsorted(keys, callers), np.searchsorted(keys, callees)
        return keys[reachable(len(keys), src, dst, np.append(entered, dst[spawns]))]

    def _join(self, stores: I64, loads: I64) -> None:
        graph, events = self._graph, self._graph.events
        regions = np.intersect1d(_distinct(stores >> 32), _distinct(loads >> 32))
        stores, loads = (keys[np.isin(keys >> 32, regions)] for keys in (stores, loads))
        hubs = graph.add_nodes(graph.event_instance[stores[np.searchsorted(stores >> 32, regions)] & _LOW])
        for keys, text in ((stores, "left in "), (loads, "read, perhaps before or long after that write, from ")):
            nodes, hub = self._steps(keys, text, keys is loads), hubs[np.searchsorted(regions, keys >> 32)]
            for near, far, kind in ((events["node"][keys & _LOW], nodes, PLAIN), (nodes, hub, JUMP)):
                src, dst = (near, far) if keys is stores else (far, near)
                graph.add_arcs(src, dst, kind)

    @staticmethod
    def _keys(matrix: csr_array, chosen: np.ndarray) -> I64:
        region, event = _pairs(matrix)
        return (region << 32 | event)[chosen[region]]


def _distinct(keys: I64) -> I64:
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) != 0]
