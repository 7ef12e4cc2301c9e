"""Reduces the graph to the nodes that matter: those that a tagged node reaches, without most that only join edges."""

import numpy as np

from dyetrace.kernels.common import I64, JUMP, PLAIN, compiled, subroutine, wide
from dyetrace.stages.extract.ir import components, reachable
from dyetrace.stages.report import DESCRIBING_TAGS

from .graph import Arcs, FlowGraph

_ROUNDS = 2  # later ones remove little
_WAITS, _STAYS, _UNSEEN = -1, -2, -3  # in place of the one edge out of a node
_MIX = 0x2545F4914F6CDD1D


def reduced(graph: FlowGraph) -> tuple[I64, Arcs]:
    """The nodes that are kept, and their edges. It works in place, and so uses up the graph's edges."""
    arcs, is_step = graph.arcs(), graph.nodes()["text"] != 0
    starts = graph.tagged()
    is_step[graph.tagged(DESCRIBING_TAGS)] = True  # such a step stays where a path needs it, but starts none
    arcs = _only(arcs, reachable(graph.size, arcs.src, arcs.dst, starts)[arcs.src])
    arcs = _only(
        arcs, reachable(graph.size, arcs.dst, arcs.src, np.flatnonzero(is_step[: graph.value_nodes]))[arcs.dst]
    )
    tagged = _fold_clones(graph, arcs, starts)
    _merge_cycles(graph.size, arcs, is_step)
    arcs = _distinct(arcs)
    for _ in range(_ROUNDS):
        for _ in range(2):  # once as it is, and once reversed
            arcs = _merge_forward(arcs, is_step)
            arcs = arcs._replace(src=arcs.dst, dst=arcs.src)
        arcs = _distinct(arcs)
    is_kept = np.zeros(graph.size, bool)
    is_kept[tagged] = is_kept[arcs.src] = is_kept[arcs.dst] = True
    return np.flatnonzero(is_kept), arcs


def _fold_clones(graph: FlowGraph, arcs: Arcs, tagged: I64) -> I64:
    """The instances of a function in which no data goes through memory become one, as matched calls keep their
    contexts apart. All its instances share its sources and sinks. Returns the tagged nodes that are left."""
    points_to, instance = graph.points_to, graph.nodes()["instance"]
    in_memory = (arcs.src >= graph.value_nodes) | (arcs.dst >= graph.value_nodes)
    differing = instance[arcs.src[in_memory]], instance[arcs.dst[in_memory]], points_to.caller[points_to.indirect_calls]
    call, callee = points_to.links[~points_to.is_common()[points_to.links[:, 1]]].T
    is_plain = ~reachable(len(points_to.is_root), callee, points_to.caller[call], np.concatenate(differing))
    is_shared = is_plain[instance[: graph.value_nodes]]
    is_shared[graph.tagged(("source:", "sink:"))] = True
    node = np.append(_first_alike(graph.template, is_shared), np.arange(graph.value_nodes, graph.size))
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


def _only(arcs: Arcs, is_kept: np.ndarray) -> Arcs:
    count = _compact(arcs, is_kept)
    return Arcs(*(column[:count] for column in arcs))


@compiled
def _compact(arcs: Arcs, is_kept: np.ndarray) -> int:
    count = 0
    for edge in range(len(is_kept)):
        arcs.src[count], arcs.dst[count] = arcs.src[edge], arcs.dst[edge]
        arcs.kind[count], arcs.site[count] = arcs.kind[edge], arcs.site[edge]
        count += is_kept[edge]
    return count


def _merge_forward(arcs: Arcs, is_step: np.ndarray) -> Arcs:
    """Bypasses each joining node that has one edge out, unless an edge would have to be two calls or returns."""
    out, is_kept = np.where(is_step, np.int32(_STAYS), np.int32(_UNSEEN)), np.empty(len(arcs.src), bool)
    _bypass(arcs, out, is_kept)
    return _only(arcs, is_kept)


@compiled
def _bypass(arcs: Arcs, out: np.ndarray, is_kept: np.ndarray) -> None:
    """`out` gets the one edge of each node that is bypassed. Joining nodes must have no cycle of plain edges."""
    src, dst, kind, site = arcs
    for edge in range(len(src)):
        out[src[edge]] = edge if out[src[edge]] == _UNSEEN else _STAYS
    for edge in range(len(src)):
        end = dst[edge]
        while out[end] >= 0 and kind[out[end]] == PLAIN:
            end = dst[out[end]]
        link = edge
        while dst[link] != end:  # each chain is walked once
            dst[link], link = end, wide(out[dst[link]])
        is_kept[edge] = out[src[edge]] < 0 or kind[edge] != PLAIN
    # One call, return or jump out moves to the edges that come in, if it can. Two jumps in a row are one.
    for edge in range(len(src)):
        after = out[dst[edge]]
        if after >= 0 and kind[edge] != PLAIN and (kind[edge] != JUMP or kind[after] != JUMP):
            out[dst[edge]] = _STAYS
    for edge in range(len(src)):
        if is_kept[edge] and out[src[edge]] >= 0 and out[dst[edge]] >= _WAITS:
            out[src[edge]] = _WAITS  # of two in a row, only the second is bypassed now
    for edge in range(len(src)):
        is_kept[edge], after = out[src[edge]] < 0, out[dst[edge]]
        if is_kept[edge] and after >= 0:
            dst[edge], kind[edge], site[edge] = dst[after], kind[after], site[after]


def _distinct(arcs: Arcs) -> Arcs:
    """Also without plain loops."""
    slots, is_kept = np.full(1 << (2 * len(arcs.src)).bit_length(), -1, np.int32), np.zeros(len(arcs.src), bool)
    _mark_first(arcs, slots, is_kept)
    return _only(arcs, is_kept)


@compiled
def _mark_first(arcs: Arcs, slots: np.ndarray, is_first: np.ndarray) -> None:
    """`slots` is a hash table of edges."""
    src, dst, kind, site = arcs
    for edge in range(len(src)):
        if src[edge] == dst[edge] and kind[edge] == PLAIN:
            continue
        slot = (((src[edge] * _MIX + dst[edge]) * _MIX + site[edge]) * _MIX >> 32) & (len(slots) - 1)
        while slots[slot] >= 0 and not _are_equal(arcs, edge, wide(slots[slot])):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], is_first[edge] = edge, True


@subroutine
def _are_equal(arcs: Arcs, one: int, other: int) -> bool:
    src, dst, kind, site = arcs
    return src[one] == src[other] and dst[one] == dst[other] and kind[one] == kind[other] and site[one] == site[other]
