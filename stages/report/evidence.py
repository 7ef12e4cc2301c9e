"""Ranks paths by what they have to assume.

An *ordered* path assumes nothing. An *unordered* one has a jump, which is taken without regard to order or caller. An
*uncertain* one passes a node with the tag `uncertain`, where the front end could not tell what data goes where.
"""

from functools import cached_property

import numpy as np

from dyetrace.kernels.common import I64, U32
from dyetrace.stages.witness import ChopTracer, Tracer, Witnesses

from .results import Results

ORDERED, UNORDERED, UNCERTAIN = range(3)


class Evidence:
    """A query that does not weigh its paths has no `uncertain` nodes, and searches for none but its witnesses."""

    def __init__(self, results: Results, uncertain: U32 | None) -> None:
        self._results, self._uncertain = results, uncertain

    @cached_property
    def tracers(self) -> list[Tracer | ChopTracer]:
        """Those that find only ordered paths, and only paths that are not uncertain."""
        if self._uncertain is None:
            return []
        assert self._results.tracer is not None
        tracer = self._results.tracer()
        assert isinstance(tracer, Tracer | ChopTracer), "a query under a grammar has no uncertain_level"
        certain = tracer.avoiding(self._uncertain)
        return [certain.without_jumps(), certain]

    def best(self, seeds: U32, sinks: U32) -> I64:
        """The best rank of any path from these seeds to each sink, all of which they reach."""
        ranks = np.full(len(sinks), len(self.tracers))
        for rank, tracer in reversed(list(enumerate(self.tracers))):
            ranks[np.isin(sinks, tracer.reached(seeds))] = rank
        return ranks

    def passes_uncertain(self, found: Witnesses) -> np.ndarray:
        if self._uncertain is None:
            return np.zeros(len(found), bool)
        return found.count(np.isin(found.node, self._uncertain)) > 0
