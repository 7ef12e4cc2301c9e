"""The product of a labelled graph with a recursive state machine: an exploded graph whose facts are states.

The start derives a path from u to v just if a matched path leads from (u, its entry) to (v, its exit). Nodes that lie
on no path from such an entry to such an exit are left out. The others are numbered by state, and then by position.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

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
from dyetrace.stages.model import Between, Direction, InputError, LiteralCut, rank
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

    def placed(self, between: Between) -> Between:
        """With the product's nodes for the input's."""
        first_source, first_sink = map(np.uint32, self.firsts(between.direction))
        return replace(between, sources=between.sources + first_source, sinks=between.sinks + first_sink)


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
    src, dst = np.split(ids[2 * nodes :], 2)
    _, (site,) = rank([_column(bundles, "site", np.int64)])
    found = Edges(src, dst, _column(bundles, "kind", np.uint8), site, _column(bundles, "walk", np.uint32))
    bundles.clear()
    first = (int(np.searchsorted(keys, base[state])) for state in machine.boxes[machine.start])
    state = np.searchsorted(base, keys, side="right") - 1
    return trimmed(found, layers.nodes_at(state, keys - base[state]), Ends(nodes, *first), _paired)


def trimmed(edges: Edges, node: U32, ends: Ends, usable: Callable[[Edges], Edges] = lambda edges: edges) -> Product:
    """The product of the edges and nodes on some path from an entry to an exit, matched or not, and of all those ends.

    The `labels` of the edges hold their walks, and `node` gives the input's node for each of theirs.
    """
    edges, is_kept = usable(edges), np.ones(len(node), bool)
    entries, exits = (np.arange(first, first + ends.nodes, dtype=np.uint32) for first in (ends.entry, ends.exit))
    for seeds, tails, heads in ((entries, edges.src, edges.dst), (exits, edges.dst, edges.src)):
        is_kept &= reached_from(link(len(node), [(tails, heads)]), seeds)
    edges = usable(take(edges, is_kept[edges.src] & is_kept[edges.dst]))
    is_kept[entries] = is_kept[exits] = True
    before = np.concatenate([np.zeros(1, np.uint32), np.cumsum(is_kept, dtype=np.uint32)])
    site = np.where(edges.kind == PLAIN, np.uint32(0), edges.site)
    edges = distinct(Edges(before[edges.src], before[edges.dst], edges.kind, site, edges.labels))
    origins = Origins(Ends(ends.nodes, int(before[ends.entry]), int(before[ends.exit])), node[is_kept], edges.labels)
    row_ptr = pointers(edges.src, int(before[-1]))
    return Product(row_ptr, edges.dst, edges.kind, edges.site, np.zeros_like(edges.site), origins)


def _column(bundles: list[Bundle], name: str, dtype: type) -> np.ndarray:
    parts = [np.broadcast_to(getattr(bundle, name), len(bundle.tail)) for bundle in bundles]
    return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype, casting="unsafe")


def _paired(edges: Edges) -> Edges:
    """Without the calls and returns whose site lacks the other."""
    sides = np.zeros((RETURN + 1, int(edges.site.max(initial=0)) + 1), bool)
    sides[edges.kind, edges.site] = True
    return take(edges, (edges.kind == PLAIN) | (sides[CALL] & sides[RETURN])[edges.site])
