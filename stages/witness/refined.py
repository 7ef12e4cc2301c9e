"""Witnesses of a superset. A path that every language accepts *proves* its pair, so such a path is looked for first.

The search is in the product of the languages, with the stacks of all but the query's own cut off where it grows too
large. A pair that it does not join gets a path of the query's own language, on the edges that refinement left.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dyetrace.kernels.common import U32, pack_ends, pointers, unlocked_cached_property
from dyetrace.stages.languages import Input, Language, Required
from dyetrace.stages.model import Direction, Seeds

from .joining import joined
from .labelled import LabelledTracer, LabelledWitnesses

# The product may have this many states, which take about a second, and so many more for each edge of the graph.
FREE_STATES, STATES_PER_EDGE = 500_000, 4
MOST_STATES_PER_EDGE = 500  # in a tiny graph, more would only pile the same cycles onto the stacks


def tracer_of(given: Input, language: Language, direction: Direction) -> LabelledTracer:
    graph = language.graph
    return LabelledTracer(given, graph, graph.origins, language.summaries, language.paths, direction)


class RefinedTracer(LabelledTracer):
    """The graph that it is made with has only the pairs, and so says which need a path."""

    def __init__(self, given: Input, pairs: Required, languages: Sequence[Language], direction: Direction) -> None:
        super().__init__(given, pairs, pairs.origins, None, "any", direction)
        is_left = np.zeros(len(given.edges.src), bool)
        is_left[pairs.kept] = True
        self.own, *self.required = (language.on_inputs(is_left) for language in languages)

    @unlocked_cached_property
    def _own_tracer(self) -> LabelledTracer:
        return tracer_of(self.given, self.own, self.direction)

    def witnesses(self, sources: Seeds, sinks: U32 | None, reached: U32, limit: int) -> LabelledWitnesses:
        sinks = np.arange(self.origins.ends.nodes, dtype=np.uint32) if sinks is None else sinks
        pairs = self.tracer.witnesses(self._placed(sources), sinks + self.first_sink, reached, limit)
        start, sink = pairs.node[pairs.ptr[:-1]] - self.first_source, pairs.sink - self.first_sink
        wanted = pack_ends(pairs.source, sink)
        sure = self._proofs(sources, Seeds(pointers(pairs.source, len(sources)), sink))
        rest = ~np.isin(wanted, pack_ends(sure.source, sure.sink))
        others = self._own_paths(pairs.source[rest], start[rest], sink[rest])
        found = joined([replace(it, proved=np.full(len(it), it is sure)) for it in (sure, others)])
        order = np.argsort(pack_ends(found.source, found.sink))
        is_unbroken = pack_ends(found.source, found.sink)[order] == wanted[: len(found)]  # paths may run out of room
        return joined([found], order[np.logical_and.accumulate(is_unbroken)])

    def _proofs(self, sources: Seeds, goals: Seeds) -> LabelledWitnesses:
        seeds = sources.take(np.flatnonzero(np.diff(goals.ptr))).nodes
        firsts, common = np.unique(seeds if self.direction == "forward" else goals.nodes), self.own
        edges = len(self.own.graph.col_idx) + 1
        most_states = min(FREE_STATES + STATES_PER_EDGE * edges, MOST_STATES_PER_EDGE * edges)
        for language in self.required:
            common = common.meet(language, firsts, most_states)
        return tracer_of(self.given, common, self.direction).between(sources, goals)

    def _own_paths(self, source: U32, start: U32, sink: U32) -> LabelledWitnesses:
        """Each from the very seed that the pair is counted for."""
        keys, group = np.unique(pack_ends(source, start), return_inverse=True)
        goals = Seeds(pointers(group.astype(np.uint32), len(keys)), sink[np.argsort(group, kind="stable")])
        found = self._own_tracer.between(Seeds.single(keys.astype(np.uint32)), goals)
        return replace(found, source=(keys >> np.uint64(32)).astype(np.uint32)[found.source])
