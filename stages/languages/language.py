"""A *language* on an input graph: a product whose paths of one kind are the input's paths that it accepts.

The query's own `paths` is one, the graph's grammar is one, and so is each grammar that the query requires.
"""

from dataclasses import dataclass, replace

import numpy as np

from dyetrace.kernels.common import (
    MAX_NODES,
    NONE,
    PLAIN,
    U32,
    Edges,
    Graph,
    marked,
    pack_ends,
    pointers,
    unlocked_cached_property,
)
from dyetrace.kernels.engine import Engine
from dyetrace.stages.grammar import Ends, Origins, Product, trimmed
from dyetrace.stages.model import Between, Cut, Direction, InputError, Paths
from dyetrace.stages.solver import (
    DROPPED,
    Schedule,
    Summaries,
    kinds_after,
    schedule,
    shrink,
    slice_of,
    summarize,
    tails_of,
)

from .lockstep import Lockstep


@dataclass(frozen=True)
class Language:
    graph: Product
    paths: Paths = "matched"
    engine: Engine | None = None

    @classmethod
    def of_paths(cls, graph: Graph, cut: Cut, paths: Paths, engine: Engine | None = None) -> "Language":
        nodes, walk = np.arange(graph.nodes, dtype=np.uint32), 2 * np.arange(len(graph.col_idx), dtype=np.uint32)
        site = np.where(graph.kind == PLAIN, np.uint32(0), graph.site)
        columns = graph.row_ptr, graph.col_idx, graph.kind, site, np.zeros_like(site)
        whole = cls(Product(*columns, Origins(Ends(graph.nodes, 0, 0), nodes, walk)), paths, engine)
        return whole.with_edges(kinds_after(graph, cut) != DROPPED)

    @unlocked_cached_property
    def summaries(self) -> Summaries | None:
        return None if self.paths == "any" else summarize(shrink(self.graph, Cut()), self.engine)

    def schedule(self, direction: Direction) -> Schedule:
        ends = self.graph.origins.ends
        whole = schedule(shrink(self.graph, Cut(), direction), self.summaries, self.paths)
        return whole.between(ends.nodes, *ends.firsts(direction))

    def slice(self, between: Between) -> np.ndarray:
        """By edge of the product. The sources and sinks are the input's."""
        own = self.graph.origins.ends.placed(replace(between, paths=self.paths))
        return slice_of(self.graph, self.summaries, Cut(), own)

    def with_edges(self, is_kept: np.ndarray) -> "Language":
        if is_kept.all():
            return self
        graph = self.graph
        ptr, origins = (
            pointers(tails_of(graph)[is_kept], graph.nodes),
            replace(graph.origins, walk=graph.origins.walk[is_kept]),
        )
        heads, kind, site, labels = (it[is_kept] for it in (graph.col_idx, graph.kind, graph.site, graph.labels))
        return replace(self, graph=Product(ptr, heads, kind.astype(np.uint8, copy=False), site, labels, origins))

    def on_inputs(self, is_kept: np.ndarray) -> "Language":
        """With only these edges of the input."""
        walk = self.graph.origins.walk
        return self.with_edges(np.append(is_kept, True)[np.minimum(walk >> 1, len(is_kept))])

    def inputs(self, count: int) -> np.ndarray:
        """Marks those of the input's edges that it has."""
        walk = self.graph.origins.walk
        return marked(count, [walk[walk != NONE] >> 1])

    def meet(self, other: "Language", starts: U32 | None = None, most_states: int | None = None) -> "Language":
        """The paths that both accept: all of them if the other is regular, or else some that leave the `starts`."""
        first, second = self.graph, other.graph
        ours, theirs = first.origins.ends, second.origins.ends
        order = np.argsort(pack_ends(tails_of(second), second.origins.walk))
        columns = (column[order] for column in (second.col_idx, second.kind, second.site, second.origins.walk))
        lockstep = Lockstep(first, first.origins.walk, (second.row_ptr, *columns))  # type: ignore[arg-type]
        entry, exit = (
            lockstep.number(*both, ours.nodes) for both in ((ours.entry, theirs.entry), (ours.exit, theirs.exit))
        )
        starts = np.arange(ours.nodes, dtype=np.uint32) if starts is None else starts
        most = MAX_NODES if most_states is None else min(MAX_NODES, exit + ours.nodes + most_states)
        if not lockstep.explore(starts, most) and most_states is None:
            raise InputError(f"with the required grammars the graph would have more than {MAX_NODES:,} nodes")
        node, tails, heads, edge = lockstep.release()
        edge = np.minimum(edge, len(first.kind))
        kind, site, walk = (
            np.append(column, np.array(none, column.dtype))[edge]
            for column, none in ((first.kind, PLAIN), (first.site, 0), (first.origins.walk, NONE))
        )
        found = trimmed(Edges(tails, heads, kind, site, walk), first.origins.node[node], Ends(ours.nodes, entry, exit))
        return replace(self, graph=found)
