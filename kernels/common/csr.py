"""The exploded graph, and the integer rules that it is built from."""

from dataclasses import dataclass

import numpy as np

from .arrays import U8, U32

MAX_NODES = 2**30 - 1  # the solver numbers two layers of them in 31 bits
MAX_EDGES = 2**31 - 1
MAX_LABELS = 32


@dataclass(frozen=True)
class Edges:
    """Edges as columns. `labels` is a bit mask.

    `site` is that of a call or a return. A plain edge has 0 there, or one more than the number of its index.
    """

    src: U32
    dst: U32
    kind: U8
    site: U32
    labels: U32


@dataclass(frozen=True)
class Rules:
    """What the build kernels explode. Rows come in any order, and may repeat.

    Blocks are numbered through the whole program, and facts within their procedure. Nodes are numbered by
    block, then by fact. An edge list is one procedure with one fact, a block for each node, and only `edges`.
    """

    block_ptr: U32  # procedure p has the blocks block_ptr[p] to block_ptr[p + 1] - 1
    fact_count: U32  # by procedure
    intra: Edges  # between blocks; plain
    inter: Edges  # between blocks of procedures with the same facts: every fact to itself, never killed
    edges: Edges  # between nodes, as they are
    kill_block: U32
    kill_fact: U32
    flow_block: U32  # a gen rule is a flow from the zero fact
    flow_src: U32
    flow_dst: U32
    flow_labels: U32


def listed_rules(nodes: int, edges: Edges) -> Rules:
    """The rules of a graph whose edges are all listed."""
    none: U32 = np.empty(0, np.uint32)
    no_edges = Edges(none, none, np.empty(0, np.uint8), none, none)
    return Rules(np.array([0, nodes], np.uint32), np.ones(1, np.uint32), no_edges, no_edges, edges, *[none] * 6)


@dataclass(frozen=True)
class Graph:
    """A CSR of out-edges. Each row is sorted by (col_idx, kind, site, labels) and free of exact duplicates."""

    row_ptr: U32
    col_idx: U32
    kind: U8
    site: U32
    labels: U32

    @property
    def nodes(self) -> int:
        return len(self.row_ptr) - 1
