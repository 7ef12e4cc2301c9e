"""The product of a labelled graph with a recursive state machine: an exploded graph whose facts are states.

The start derives a path from u to v just if a matched path leads from (u, its entry) to (v, its exit). Nodes that lie
on no path from such an entry to such an exit are left out. The others are numbered by state, and then by position.
"""

from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import (
    CALL,
    MAX_NODES,
    PLAIN,
    RETURN,
    U32,
    Edges,
    Graph,
    distinct,
    pointers,
    take,
)
from dyetrace.stages.model import Direction, InputError, LiteralCut, rank
from dyetrace.stages.solver import link, reached_from

from .labelled import LabelledGraph
from .layers import Bundle, Layers
from .machine import compile_grammar


@dataclass(frozen=True)
class Ends:
    """Input node u has the nodes `entry + u` and `exit + u` in the product."""

    nodes: int
    entry: int
    exit: int

    def firsts(self, direction: Direction) -> tuple[int, int]:
        """Where node 0 starts as a source, and where it is reached as a sink."""
        return (self.entry, self.exit) if direction == "forward" else (self.exit, self.entry)


@dataclass(frozen=True)
class Origins:
    """What the parts of a product stand for."""

    ends: Ends
    node: U32  # by node: the input's node
    walk: U32  # by edge: twice the input's edge, plus 1 if it is walked backwards; NONE for an empty move


@dataclass(frozen=True)
class Product(Graph):
    origins: Origins


def product(labelled: LabelledGraph, start: str, cut: LiteralCut, memory: int | None = None) -> Product:
    """The cut is made here, so nothing is left to cut from the product."""
    machine, nodes = compile_grammar(labelled, start), labelled.nodes
    layers = Layers(machine, labelled, cut, memory)
    for move in machine.moves:
        layers.add(*move)
    base = np.cumsum([0, *map(layers.size, range(len(machine.domains)))])
    entries, exits = (base[state] + np.arange(nodes) for state in machine.boxes[machine.start])
    bundles = layers.bundles
    tails, heads = (base[it.state] + it.tail for it in bundles), (base[it.target] + it.head for it in bundles)
    keys, (ids,) = rank([np.concatenate([entries, exits, *tails, *heads])])
    if len(keys) > MAX_NODES:
        raise InputError(f"with this grammar the graph would have {len(keys):,} nodes, and the limit is {MAX_NODES:,}")
    ends, (src, dst) = ids[: 2 * nodes], np.split(ids[2 * nodes :], 2)
    _, (site,) = rank([_column(bundles, "site", np.int64)])
    found = Edges(src, dst, _column(bundles, "kind", np.uint8), site, _column(bundles, "walk", np.uint32))
    bundles.clear()
    found, is_kept = _useful(found, len(keys), ends[:nodes], ends[nodes:])
    keys = keys[is_kept]
    graph, walk = _as_graph(found, is_kept)
    first = (int(np.searchsorted(keys, base[state])) for state in machine.boxes[machine.start])
    state = np.searchsorted(base, keys, side="right") - 1
    origins = Origins(Ends(nodes, *first), layers.nodes_at(state, keys - base[state]), walk)
    return Product(**vars(graph), origins=origins)


def _column(bundles: list[Bundle], name: str, dtype: type) -> np.ndarray:
    parts = [np.broadcast_to(getattr(bundle, name), len(bundle.tail)) for bundle in bundles]
    return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype, casting="unsafe")


def _useful(edges: Edges, nodes: int, entries: U32, exits: U32) -> tuple[Edges, np.ndarray]:
    """The edges and nodes on some path from an entry to an exit, matched or not. Those ends are all kept."""
    edges = _paired(edges)
    is_kept = np.ones(nodes, bool)
    for seeds, tails, heads in ((entries, edges.src, edges.dst), (exits, edges.dst, edges.src)):
        is_kept &= reached_from(link(nodes, [(tails, heads)]), seeds)
    edges = _paired(take(edges, is_kept[edges.src] & is_kept[edges.dst]))
    is_kept[entries] = is_kept[exits] = True
    return edges, is_kept


def _paired(edges: Edges) -> Edges:
    """Without the calls and returns whose site lacks the other."""
    sides = np.zeros((RETURN + 1, int(edges.site.max(initial=0)) + 1), bool)
    sides[edges.kind, edges.site] = True
    return take(edges, (edges.kind == PLAIN) | (sides[CALL] & sides[RETURN])[edges.site])


def _as_graph(edges: Edges, is_kept: np.ndarray) -> tuple[Graph, U32]:
    """`labels` holds each edge's walk. Of edges that differ in nothing else, one is enough."""
    number = np.cumsum(is_kept, dtype=np.uint32) - np.uint32(1)
    site = np.where(edges.kind == PLAIN, np.uint32(0), edges.site)
    edges = distinct(Edges(number[edges.src], number[edges.dst], edges.kind, site, edges.labels))
    is_last = np.ones(len(edges.site), bool)
    is_last[:-1] = np.any(
        [column[1:] != column[:-1] for column in (edges.src, edges.dst, edges.kind, edges.site)], axis=0
    )
    edges = take(edges, is_last)
    row_ptr = pointers(edges.src, int(np.count_nonzero(is_kept)))
    return Graph(row_ptr, edges.dst, edges.kind, edges.site, np.zeros_like(edges.site)), edges.labels
