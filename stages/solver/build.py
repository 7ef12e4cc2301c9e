"""The `build` stage: refuse what cannot fit, explode the rules into a CSR, and hash its layout."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import xxhash

from dyetrace.kernels.common import MAX_EDGES, MAX_NODES, Graph, Rules, distinct, facts_by_block, pack_ends
from dyetrace.kernels.gpu.runtime import held_bytes
from dyetrace.stages.model import InputError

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


def _refuse_too_large(rules: Rules, memory: int | None) -> None:
    nodes = int(np.diff(rules.block_ptr).astype(np.uint64) @ rules.fact_count.astype(np.uint64))
    if nodes > MAX_NODES:
        raise InputError(f"the graph would have {nodes:,} nodes, and the limit is {MAX_NODES:,}")
    # A count that overlooks kills and repeated rules needs no sort, and nearly always shows that all is well.
    if _objection(rules, nodes, rules.kill_block[:0], memory):
        tidy = replace(rules, intra=distinct(rules.intra), inter=distinct(rules.inter))
        kills = np.unique(pack_ends(rules.kill_block, rules.kill_fact))
        if objection := _objection(tidy, nodes, kills >> np.uint64(32), memory):
            raise InputError(objection)


def _objection(rules: Rules, nodes: int, killing_blocks: np.ndarray, memory: int | None) -> str | None:
    """Why the graph cannot be built, if so. An edge that two rules give may count twice."""
    facts = facts_by_block(rules).astype(np.int64)
    ways_out = np.bincount(rules.intra.src, minlength=len(facts))
    listed = len(rules.edges.src) + int(ways_out[rules.flow_block].sum())
    edges = listed + int(facts @ ways_out - ways_out[killing_blocks].sum() + facts[rules.inter.src].sum())
    size = f"the graph would have {nodes:,} nodes and up to {edges:,} edges"
    if edges > MAX_EDGES:
        return f"{size}, and the limit is {MAX_EDGES:,} edges"
    sorted_edges = listed + len(rules.intra.src) + 2 * len(rules.inter.src)
    needed = nodes * NODE_BYTES + len(facts) * BLOCK_BYTES + edges * EDGE_BYTES + sorted_edges * SORTED_EDGE_BYTES
    if memory is not None and needed > memory:
        return f"{size}, which need about {needed:,} bytes to build, but --memory allows {memory:,}"
    return None
