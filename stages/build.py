"""The `build` stage: refuse what cannot fit, explode the rules into a CSR, and hash its layout."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import xxhash

from ..kernels.blueprint import facts_by_block
from ..kernels.csr import MAX_EDGES, MAX_NODES, Graph, Rules
from ..kernels.device import held_bytes
from ..kernels.edge_sort import distinct, pack_ends
from .errors import InputError

Shape = tuple[int, int, int]

NODE_BYTES = 5  # a row pointer, and the KILL set before it is packed
EDGE_BYTES = 13  # target, kind, site and labels
SORTED_EDGE_BYTES = 64  # more, for an edge that is sorted on the host
BLOCK_BYTES = 48


class Builder(Protocol):
    def build(self, rules: Rules) -> Graph: ...


@dataclass(frozen=True)
class Built:
    graph: Graph
    layout_hash: str


def build(engine: Builder, rules: Rules, shape: Shape | None, memory: int | None) -> Built:
    _refuse_too_large(rules, memory)
    graph = engine.build(rules)
    return Built(graph, layout_hash(graph, shape))


def layout_hash(graph: Graph, shape: Shape | None) -> str:
    """xxh3-128 of the node and edge counts and the shape (or three zeros) as u64, and then of the CSR's arrays."""
    digest = xxhash.xxh3_128(np.array([graph.nodes, len(graph.col_idx), *(shape or (0, 0, 0))], "<u8").data)
    for array in _arrays(graph):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def resident_bytes(graph: Graph) -> int:
    """What the CSR takes on a device. An empty array takes a word, and one that serves twice is held once."""
    return sum({id(array): held_bytes(array.nbytes) for array in _arrays(graph)}.values())


def _arrays(graph: Graph) -> tuple[np.ndarray, ...]:
    return graph.row_ptr, graph.col_idx, graph.kind, graph.site, graph.labels


def _refuse_too_large(rules: Rules, memory: int | None) -> None:
    blocks = int(rules.block_ptr[-1])
    nodes = int(np.diff(rules.block_ptr).astype(np.uint64) @ rules.fact_count.astype(np.uint64))
    if nodes > MAX_NODES:
        raise InputError(f"the graph would have {nodes:,} nodes, and the limit is {MAX_NODES:,}")
    needed = nodes * NODE_BYTES + blocks * BLOCK_BYTES
    _refuse_over_memory(f"{nodes:,} nodes", needed, memory)  # before the edges are counted, block by block
    carried, listed = _count_edges(rules)
    size = f"{nodes:,} nodes and up to {carried + listed:,} edges"
    if carried + listed > MAX_EDGES:
        raise InputError(f"the graph would have {size}, and the limit is {MAX_EDGES:,} edges")
    sorted_edges = listed + len(rules.intra.src) + 2 * len(rules.inter.src)
    _refuse_over_memory(size, needed + (carried + listed) * EDGE_BYTES + sorted_edges * SORTED_EDGE_BYTES, memory)


def _refuse_over_memory(size: str, needed: int, memory: int | None) -> None:
    if memory is not None and needed > memory:
        raise InputError(
            f"the graph would have {size}, which need at least {needed:,} bytes to build, "
            f"but --memory allows {memory:,}"
        )


def _count_edges(rules: Rules) -> tuple[int, int]:
    """The edges that blocks carry for every fact, and the others. One that two rules give may count twice."""
    facts = facts_by_block(rules).astype(np.int64)
    ways_out = np.bincount(distinct(rules.intra).src, minlength=len(facts))
    kills = np.sort(pack_ends(rules.kill_block, rules.kill_fact))
    kills = np.delete(kills, np.flatnonzero(kills[1:] == kills[:-1]))
    carried = facts @ ways_out - ways_out[kills >> np.uint64(32)].sum() + facts[distinct(rules.inter).src].sum()
    return int(carried), len(rules.edges.src) + int(ways_out[rules.flow_block].sum())
