"""Reduces the graph to the nodes that matter: those that a tagged node reaches, without most that only join edges."""

import numpy as np

from dyetrace.kernels.common import I64, PLAIN, reachable
from dyetrace.stages.extract.ir import components, distinct
from dyetrace.stages.report import DESCRIBING_TAGS

from .graph import Arcs, FlowGraph
from .rewiring import bypassed, only, without_repeats

_ROUNDS = 2  # later ones remove little


def reduced(graph: FlowGraph) -> tuple[I64, Arcs]:
    """The nodes that are kept, and their edges. It works in place, and so uses up the graph's edges."""
    arcs, is_step = graph.arcs(), graph.nodes()["text"] != 0
    starts = graph.tagged()
    is_step[graph.tagged(DESCRIBING_TAGS)] = True  # such a step stays where a path needs it, but starts none
    arcs = only(arcs, reachable(graph.size, arcs.src, arcs.dst, starts)[arcs.src])
    arcs = only(arcs, reachable(graph.size, arcs.dst, arcs.src, np.flatnonzero(is_step[: graph.value_nodes]))[arcs.dst])
    tagged = _fold_clones(graph, arcs, starts)
    _merge_cycles(graph.size, arcs, is_step)
    arcs = without_repeats(arcs, graph.size)
    for _ in range(_ROUNDS):
        for _ in range(2):  # once as it is, and once reversed
            arcs = bypassed(arcs, is_step)
            arcs = arcs._replace(src=arcs.dst, dst=arcs.src)
        arcs = without_repeats(arcs, graph.size)
    is_kept = np.zeros(graph.size, bool)
    is_kept[tagged] = is_kept[arcs.src] = is_kept[arcs.dst] = True
    return np.flatnonzero(is_kept), arcs


def _fold_clones(graph: FlowGraph, arcs: Arcs, tagged: I64) -> I64:
    """The instances of a function in which no data goes through memory become one, as matched calls keep their
    contexts apart. All its instances share its sources and sinks. Returns the tagged nodes that are left."""
    points_to, instance = graph.points_to, graph.nodes()["instance"]
    in_memory = (arcs.src >= graph.value_nodes) | (arcs.dst >= graph.value_nodes)
    differing = [
        instance[arcs.src[in_memory]],
        instance[arcs.dst[in_memory]],
        points_to.caller[points_to.indirect_calls],
    ]
    role = graph.template << 32 | graph.nodes()["tags"][: graph.value_nodes]
    sources = graph.tagged("source:")
    variants = np.bincount(distinct(role[sources]) >> 32)
    differing += [instance[sources[variants[graph.template[sources]] > 1]]]  # in the kind of their input
    call, callee = points_to.links[~points_to.is_common()[points_to.links[:, 1]]].T
    is_plain = ~reachable(len(points_to.is_root), callee, points_to.caller[call], np.concatenate(differing))
    is_shared = is_plain[instance[: graph.value_nodes]]
    is_shared[graph.tagged(("source:", "sink:"))] = True
    node = np.append(_first_alike(role, is_shared), np.arange(graph.value_nodes, graph.size))
    site = np.append(0, 1 + _first_alike(points_to.call_row, is_plain[points_to.caller]))
    arcs.site[:] = site[arcs.site]
    _renumber(arcs, node)
    return np.unique(node[tagged])


def _first_alike(keys: I64, is_chosen: np.ndarray) -> I64:
    """For each chosen index, the first chosen one with its key. For each other, itself."""
    alike, chosen = np.arange(len(keys)), np.flatnonzero(is_chosen)
    _, first, index = np.unique(keys[chosen], return_index=True, return_inverse=True)
    alike[chosen] = chosen[first][index]
    return alike


def _merge_cycles(count: int, arcs: Arcs, is_step: np.ndarray) -> None:
    is_inner = (arcs.kind == PLAIN) & ~is_step[arcs.src] & ~is_step[arcs.dst]
    component = components(count, arcs.src[is_inner], arcs.dst[is_inner])
    leader = np.zeros(count, np.int64)
    leader[component] = np.arange(count)
    _renumber(arcs, leader[component])


def _renumber(arcs: Arcs, node: I64) -> None:
    for ends in (arcs.src, arcs.dst):
        ends[:] = node[ends]
