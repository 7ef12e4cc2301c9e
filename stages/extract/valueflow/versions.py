"""SSA form for one region in one instance at a time (Cytron et al., TOPLAS 1991).

Phis stand at the iterated dominance frontier of the definitions. The version that reaches a block is that of its
nearest dominator that has one. A definition that does not kill also takes in the version before it.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, compiled, subroutine
from dyetrace.stages.extract.ir import Groups, Records, record

from .local import NOTHING, LocalFlows

# What an event does to a region. Its `use` and `definition` are nodes, or NOTHING.
EFFECT = record("block use definition kills")
_BLOCK = record("has_exit exit has_phi phi")  # `has_` is the last group, plus one, for which the version is set


class _ControlFlow(NamedTuple):
    predecessors: Groups
    dominator: I64
    frontier: Groups


def connect_versions(flows: LocalFlows, effects: Records, ptr: I64, entries: I64, first_node: int) -> tuple[I64, I64]:
    """Group i has effects[ptr[i]:ptr[i + 1]], in order of execution, and starts with the version entries[i].

    Returns the edges as rows, and the group of each new node.
    """
    control = _ControlFlow(flows.predecessors, flows.dominator, flows.frontier)
    blocks, queue = np.zeros(len(flows.dominator), _BLOCK), np.zeros(2 * len(flows.dominator), np.int64)
    made, edges = np.zeros(len(entries), np.int64), np.zeros((4 * len(effects), 2), np.int64)
    while (count := _connect(control, effects, ptr, entries, first_node, blocks, queue, made, edges)) > len(edges):
        blocks[:], edges = 0, np.zeros((count, 2), np.int64)
    return edges[:count], np.repeat(np.arange(len(entries)), made)


@compiled
def _connect(
    control: _ControlFlow,
    effects: Records,
    ptr: I64,
    entries: I64,
    node: int,
    blocks: Records,
    queue: I64,
    made: I64,
    edges: I64,
) -> int:
    count = 0
    for group in range(len(entries)):
        mark, first, defining = group + 1, node, 0
        for index in range(ptr[group], ptr[group + 1]):
            effect, own = effects[index], blocks[effects[index].block]
            if effect.kills or effect.definition:
                if own.has_exit != mark:
                    queue[defining] = effect.block
                    defining += 1
                own.has_exit, own.exit = mark, effect.definition if effect.kills else node
                node += not effect.kills
        front, queued = 0, defining
        while front < queued:
            for index in range(control.frontier.ptr[queue[front]], control.frontier.ptr[queue[front] + 1]):
                join = control.frontier.members[index]
                if blocks[join].has_phi != mark:
                    blocks[join].has_phi, blocks[join].phi, queue[queued] = mark, node, join
                    node, queued = node + 1, queued + 1
            front += 1
        for join in queue[defining:queued]:
            for index in range(control.predecessors.ptr[join], control.predecessors.ptr[join + 1]):
                version = _on_exit(control.dominator, blocks, control.predecessors.members[index], mark, entries[group])
                count = _edge(edges, count, version, blocks[join].phi)
        made[group], block, version = node - first, -1, NOTHING
        for index in range(ptr[group], ptr[group + 1]):
            effect = effects[index]
            if effect.block != block:
                block, version = effect.block, entries[group]
                if blocks[block].has_phi == mark:
                    version = blocks[block].phi
                elif control.dominator[block] != block:
                    version = _on_exit(control.dominator, blocks, control.dominator[block], mark, entries[group])
            count = _edge(edges, count, version, effect.use)
            if effect.kills:
                version = effect.definition
            elif effect.definition:
                count = _edge(edges, _edge(edges, count, version, first), effect.definition, first)
                version, first = first, first + 1
    return count


@subroutine
def _on_exit(dominator: I64, blocks: Records, start: int, mark: int, entry: int) -> int:
    """The version at the end of a block. The blocks on the way remember it."""
    block = start
    while blocks[block].has_exit != mark and blocks[block].has_phi != mark and dominator[block] != block:
        block = dominator[block]
    own = blocks[block]
    version = own.exit if own.has_exit == mark else own.phi if own.has_phi == mark else entry
    while start != block:
        blocks[start].has_exit, blocks[start].exit = mark, version
        start = dominator[start]
    return version


@subroutine
def _edge(edges: I64, count: int, src: int, dst: int) -> int:
    if src == NOTHING or dst == NOTHING:
        return count
    if count < len(edges):
        edges[count, 0], edges[count, 1] = src, dst
    return count + 1
