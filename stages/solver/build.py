"""The `build` stage: refuse what cannot fit, explode the rules into a CSR, and hash its layout."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import xxhash

from dyetrace.kernels.common import (
    MAX_EDGES,
    MAX_NODES,
    Graph,
    MemoryRefusal,
    Rules,
    distinct,
    facts_by_block,
    pack_ends,
    progress_part,
    require_memory,
)
from dyetrace.kernels.gpu.runtime import held_bytes
from dyetrace.stages.model import InputError, advising_reached

Shape = tuple[int, int, int]

NODE_BYTES = 4.2  # a row pointer, and a bit of the KILL set
EDGE_BYTES = 13  # target, kind, site and labels
SORTED_EDGE_BYTES = 44  # more, for an edge that is made and sorted on the host
LISTED_EDGE_BYTES = 16  # more, for one that is only sorted
BLOCK_BYTES = 8


class Builder(Protocol):
    def build(self, rules: Rules) -> Graph: ...


@dataclass(frozen=True)
class Built:
    graph: Graph
    layout_hash: str


def build(engine: Builder, rules: Rules, shape: Shape | None) -> Built:
    with advising_reached(_has_facts(rules)):
        _refuse_too_large(rules)
    with progress_part(0.9):
        graph = engine.build(rules)
    return Built(graph, layout_hash(graph, shape))


def layout_hash(graph: Graph, shape: Shape | None) -> str:
    """xxh3-128 of the shape (or three zeros) as u64, followed by the xxh3-128 of each array, which threads share."""
    with ThreadPoolExecutor() as pool:
        digests = b"".join(pool.map(_digest, _arrays(graph)))
    return xxhash.xxh3_128_hexdigest(np.array(shape or (0, 0, 0), "<u8").tobytes() + digests)


def _digest(array: np.ndarray) -> bytes:
    digest = xxhash.xxh3_128()
    digest.update(np.ascontiguousarray(array).data)  # unlike the one-shot functions, always without the GIL
    return digest.digest()


def resident_bytes(graph: Graph) -> int:
    """What the CSR takes on a device. An empty array takes a word, and one that serves twice is held once."""
    return sum({id(array): held_bytes(array.nbytes) for array in _arrays(graph)}.values())


def _arrays(graph: Graph) -> tuple[np.ndarray, ...]:
    return graph.row_ptr, graph.col_idx, graph.kind, graph.site, graph.labels


def _has_facts(rules: Rules) -> bool:
    """Whether blocks have several facts, so that the graph may be far larger than its rules."""
    return bool((rules.fact_count > 1).any())


def _refuse_too_large(rules: Rules) -> None:
    nodes = int(np.diff(rules.block_ptr).astype(np.uint64) @ rules.fact_count.astype(np.uint64))
    if nodes > MAX_NODES:
        raise InputError(f"the graph would have {nodes:,} nodes, and the limit is {MAX_NODES:,}")
    if not (len(rules.intra.src) or len(rules.inter.src)):
        edges = len(rules.edges.src)
        needed = nodes * NODE_BYTES + int(rules.block_ptr[-1]) * BLOCK_BYTES + edges * (EDGE_BYTES + LISTED_EDGE_BYTES)
        return _require_room(nodes, edges, needed)
    # A count that overlooks kills and repeated rules needs no sort, and nearly always shows that all is well.
    rows = int(rules.block_ptr[-1]) + len(rules.intra.src) + len(rules.inter.src) + len(rules.kill_block)
    require_memory(SORTED_EDGE_BYTES * rows, f"counting the edges of a graph of {nodes:,} nodes")
    try:
        _require_room(nodes, *_size(rules, nodes, rules.kill_block[:0]))
    except (InputError, MemoryRefusal):
        tidy = replace(rules, intra=distinct(rules.intra), inter=distinct(rules.inter))
        kills = np.sort(pack_ends(rules.kill_block, rules.kill_fact))
        size = _size(tidy, nodes, np.delete(kills, np.flatnonzero(kills[1:] == kills[:-1])) >> np.uint64(32))
        del tidy, kills
        _require_room(nodes, *size)


def _size(rules: Rules, nodes: int, killing_blocks: np.ndarray) -> tuple[int, float]:
    """The graph's edges, and the bytes that building it takes. An edge that two rules give may count twice."""
    facts = facts_by_block(rules).astype(np.int64)
    ways_out = np.bincount(rules.intra.src, minlength=len(facts))
    listed = len(rules.edges.src) + int(ways_out[rules.flow_block].sum())
    edges = listed + int(facts @ ways_out - ways_out[killing_blocks].sum() + facts[rules.inter.src].sum())
    sorted_edges = listed + len(rules.intra.src) + 2 * len(rules.inter.src)
    graph_bytes = nodes * NODE_BYTES + edges * EDGE_BYTES
    return edges, graph_bytes + 2 * len(facts) * BLOCK_BYTES + sorted_edges * SORTED_EDGE_BYTES


def _require_room(nodes: int, edges: int, needed: float) -> None:
    size = f"{nodes:,} nodes and up to {edges:,} edges"
    if edges > MAX_EDGES:
        raise InputError(f"the graph would have {size}, and the limit is {MAX_EDGES:,} edges")
    require_memory(int(needed), f"a graph of {size}")
