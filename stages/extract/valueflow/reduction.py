"""Reduces the graph to the nodes that matter: those that a tagged node reaches, without most that only join edges."""

import numpy as np

from dyetrace.kernels.common import I64, JUMP, PLAIN
from dyetrace.stages.extract.ir import components, reachable
from dyetrace.stages.report import UNCERTAIN_TAG

from .graph import Arcs, FlowGraph

_ROUNDS = 2  # later ones remove little


def reduced(graph: FlowGraph) -> tuple[I64, Arcs]:
    """The nodes that are kept, and their edges."""
    arcs, is_step = graph.arcs(), graph.nodes()["text"] != 0
    uncertain = graph.tagged(UNCERTAIN_TAG)  # such a step stays where a path needs it, but starts none
    is_step[uncertain], starts = True, np.setdiff1d(graph.tagged(), uncertain, assume_unique=True)
    arcs = arcs.where(reachable(graph.size, arcs.src, arcs.dst, starts)[arcs.src])
    arcs = arcs.where(reachable(graph.size, arcs.dst, arcs.src, np.flatnonzero(is_step[: graph.value_nodes]))[arcs.dst])
    tagged, arcs = _fold_clones(graph, arcs, starts)
    arcs = _without_cycles(graph.size, arcs, is_step)
    for _ in range(_ROUNDS):
        for _ in range(2):  # once as it is, and once reversed
            arcs = _merge_forward(graph.size, arcs, is_step)
            arcs = arcs._replace(src=arcs.dst, dst=arcs.src)
        arcs = _distinct(arcs)
    is_kept = np.zeros(graph.size, bool)
    is_kept[tagged] = is_kept[arcs.src] = is_kept[arcs.dst] = True
    return np.flatnonzero(is_kept), arcs


def _fold_clones(graph: FlowGraph, arcs: Arcs, tagged: I64) -> tuple[I64, Arcs]:
    """The instances of a function in which no data goes through memory become one, as matched calls keep their
    contexts apart. All its instances share its sources and sinks. Returns the tagged nodes that are left, too."""
    points_to, instance = graph.points_to, graph.nodes()["instance"]
    in_memory = arcs.where(np.maximum(arcs.src, arcs.dst) >= graph.value_nodes)
    differing = instance[in_memory.src], instance[in_memory.dst], points_to.caller[points_to.indirect_calls]
    call, callee = points_to.links[~points_to.is_common()[points_to.links[:, 1]]].T
    is_plain = ~reachable(len(points_to.is_root), callee, points_to.caller[call], np.concatenate(differing))
    is_shared = is_plain[instance[: graph.value_nodes]]
    is_shared[graph.tagged(("source:", "sink:"))] = True
    node = np.append(_first_alike(graph.template, is_shared), np.arange(graph.value_nodes, graph.size))
    site = np.append(0, 1 + _first_alike(points_to.call_row, is_plain[points_to.caller]))
    return np.unique(node[tagged]), Arcs(node[arcs.src], node[arcs.dst], arcs.kind, site[arcs.site])


def _first_alike(keys: I64, is_chosen: np.ndarray) -> I64:
    """For each chosen index, the first chosen one with its key. For each other, itself."""
    alike, chosen = np.arange(len(keys)), np.flatnonzero(is_chosen)
    _, first, index = np.unique(keys[chosen], return_index=True, return_inverse=True)
    alike[chosen] = chosen[first][index]
    return alike


def _without_cycles(count: int, arcs: Arcs, is_step: np.ndarray) -> Arcs:
    inner = arcs.where((arcs.kind == PLAIN) & ~is_step[arcs.src] & ~is_step[arcs.dst])
    component = components(count, inner.src, inner.dst)
    leader = np.zeros(count, np.int64)
    leader[component] = np.arange(count)
    return _distinct(arcs._replace(src=leader[component[arcs.src]], dst=leader[component[arcs.dst]]))


def _merge_forward(count: int, arcs: Arcs, is_step: np.ndarray) -> Arcs:
    """Bypasses each joining node that has one edge out, unless an edge would have to be two calls or returns."""
    is_only = ~is_step[arcs.src] & (np.bincount(arcs.src, minlength=count)[arcs.src] == 1)
    follower, plain = np.arange(count), is_only & (arcs.kind == PLAIN)
    follower[arcs.src[plain]] = arcs.dst[plain]
    for _ in range(count.bit_length()):
        follower, before = follower[follower], follower
        if np.array_equal(follower, before):
            break
    arcs = arcs._replace(dst=follower[arcs.dst]).where(~plain)
    # One call, return or jump out moves to the edges that come in, if it can. Two jumps in a row are one.
    out = np.full(count, -1)
    out[arcs.src[is_only[~plain]]] = np.flatnonzero(is_only[~plain])
    after = out[arcs.dst]
    out[arcs.dst[(arcs.kind != PLAIN) & ((arcs.kind != JUMP) | (arcs.kind[after] != JUMP))]] = -1
    out[arcs.src[out[arcs.dst] >= 0]] = -1  # of two in a row, only the second is bypassed now
    edge = np.where(out[arcs.dst] >= 0, after, np.arange(len(after)))
    return Arcs(arcs.src, arcs.dst[edge], arcs.kind[edge], arcs.site[edge]).where(out[arcs.src] < 0)


def _distinct(arcs: Arcs) -> Arcs:
    arcs = arcs.where((arcs.src != arcs.dst) | (arcs.kind != PLAIN))
    ends, mark = arcs.src << 32 | arcs.dst, arcs.site << 8 | arcs.kind
    # This brings equal edges together, sooner than two keys would. Their order by source keeps later reads near.
    order = np.argsort(ends ^ (mark * 0x9E3779B1 & 0xFFFFFFFF))
    return arcs.where(order[(np.diff(ends[order], prepend=-1) != 0) | (np.diff(mark[order], prepend=-1) != 0)])
