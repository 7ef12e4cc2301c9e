"""`explode = "reached"`: explodes rules on demand, as an IFDS solver does (Naeem, Lhoták and Rodriguez, CC 2010).

    node(b, 0).
    node(b, d)  :- tagged(b, d).
    node(c, d)  :- node(b, d), intra(b, c), not kill(b, d).
    node(c, d)  :- node(b, d), inter(b, c).
    node(c, e)  :- node(b, d), intra(b, c), flow(b, d, e).
    node(c, e)  :- node(b, d), passes(b, d, c, e).

Calls and returns are not matched, and no label is ignored. So no edge leaves the set, and a path between two of its
nodes is the same as in the whole graph. Here a node is the key `block << 32 | fact`, and keys sort in node order.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import (
    I64,
    MAX_EDGES,
    MAX_NODES,
    PLAIN,
    Edges,
    Rules,
    by_slices,
    concatenate,
    distinct,
    facts_by_block,
    in_parallel,
    listed_rules,
    pointers,
    progress,
    progress_part,
    require_memory,
    slices,
    spread,
    take,
)
from dyetrace.stages.model import ABSENT, InputError, owned, search

from .reached_search import ReachedSearch

_FACT = (1 << 32) - 1
_NODE_BYTES = 16
_EDGE_BYTES = 40
_RULE_BYTES = 100


class _Steps(NamedTuple):
    """The rules, by what they apply to. Each `*_ptr` gives a block's range in the sorted arrays after it."""

    carried_ptr: I64  # by 2 * block, plus one for a fact that the block kills
    carried_dst: I64  # a block
    kill_ptr: I64
    kills: I64
    listed_ptr: I64
    listed_src: I64
    listed_dst: I64


def explode_reached(rules: Rules, zero: np.ndarray, tagged: I64) -> tuple[Rules, I64]:
    """Returns rules that list the edges of the reached nodes, and the rows that those have in the whole graph.

    `zero` has each procedure's zero fact. `tagged` and the ends of `rules.edges` are rows of the whole graph.
    """
    blocks = int(rules.block_ptr[-1])
    count = blocks + len(rules.kill_block) + sum(len(it.src) for it in (rules.intra, rules.inter, rules.edges))
    require_memory(_RULE_BYTES * count, f"sorting {count:,} blocks and rules")
    first_node = np.concatenate(([0], np.cumsum(facts_by_block(rules), dtype=np.int64)))

    def keys_of(rows: np.ndarray) -> np.ndarray:
        block = np.searchsorted(first_node, rows, side="right") - 1
        return owned(block, rows - first_node[block])

    lists = [(rules.intra, 0), (rules.inter, 0), (rules.inter, 1)]
    carried = distinct(concatenate(*(replace(edges, src=2 * edges.src + killed) for edges, killed in lists)))
    passes = replace(rules.edges, src=keys_of(rules.edges.src), dst=keys_of(rules.edges.dst))
    listed = concatenate(passes, _flow_edges(rules, blocks))
    listed = take(listed, np.argsort(listed.src, kind="stable"))
    kills, bounds = np.sort(owned(rules.kill_block, rules.kill_fact)), np.arange(blocks + 1) << 32
    steps = _Steps(
        carried_ptr=pointers(carried.src, 2 * blocks).astype(np.int64),
        carried_dst=carried.dst.astype(np.int64),
        kill_ptr=np.searchsorted(kills, bounds),
        kills=kills,
        listed_ptr=np.searchsorted(listed.src, bounds),
        listed_src=listed.src.astype(np.int64, copy=False),
        listed_dst=listed.dst.astype(np.int64, copy=False),
    )
    zeros = owned(np.arange(blocks), np.repeat(zero, np.diff(rules.block_ptr)))
    with progress_part(0.6):
        nodes = _search(steps, np.concatenate((zeros, keys_of(tagged))))

    def leaving(rows: slice) -> Edges:
        keys = nodes[rows]
        which = 2 * (keys >> 32) + (search(kills, keys) != ABSENT)
        node, way = spread(steps.carried_ptr[which], steps.carried_ptr[which + 1])
        ways = take(carried, way)
        return _between(ways, node + rows.start, np.searchsorted(nodes, owned(ways.dst, keys[node] & _FACT)))

    src = search(nodes, listed.src)
    live = take(listed, src != ABSENT)
    parts = _between(live, src[src != ABSENT], np.searchsorted(nodes, live.dst))
    edges = concatenate(parts, *in_parallel(leaving, slices(len(nodes))))
    in_whole = by_slices(lambda keys: first_node[keys >> 32] + (keys & _FACT), np.int64, nodes)
    return listed_rules(len(nodes), edges), in_whole


def _between(edges: Edges, src: np.ndarray, dst: np.ndarray) -> Edges:
    return replace(edges, src=src.astype(np.uint32), dst=dst.astype(np.uint32))


def _flow_edges(rules: Rules, blocks: int) -> Edges:
    intra = distinct(rules.intra)
    ptr = pointers(intra.src, blocks)
    flows = int(np.diff(ptr)[rules.flow_block].sum())
    require_memory(_RULE_BYTES * flows, f"following the gen and flow rules along {flows:,} intra edges")
    rule, way = spread(ptr[rules.flow_block], ptr[1:][rules.flow_block])
    ends: list[np.ndarray] = [
        owned(rules.flow_block, rules.flow_src)[rule],
        owned(intra.dst[way], rules.flow_dst[rule]),
    ]
    kind, site = np.full(len(rule), PLAIN, np.uint8), np.zeros(len(rule), np.uint32)
    return Edges(ends[0], ends[1], kind, site, intra.labels[way] | rules.flow_labels[rule])


def _search(steps: _Steps, seeds: I64) -> I64:
    """Each time the nodes have doubled, it checks that the graph so far could be made."""
    walk = ReachedSearch(steps, seeds)
    while walk.done < walk.found:
        walk.advance(2 * walk.found)
        size = f"at least {walk.found:,} nodes and {walk.edges:,} edges"
        if walk.found > MAX_NODES or walk.edges > MAX_EDGES:
            raise InputError(f"{size} are reached, and the limits are {MAX_NODES:,} and {MAX_EDGES:,}")
        require_memory(_NODE_BYTES * walk.found + _EDGE_BYTES * walk.edges, f"exploding what is reached, {size},")
        progress(walk.found, "nodes found so far")(walk.done)
    return np.sort(walk.nodes())
