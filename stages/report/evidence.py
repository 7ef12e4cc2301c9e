"""Looks for the paths that assume least, and says what a path assumes.

A path is *unordered* if it has a jump, which is taken without regard to order or caller. It is *uncertain* if it passes
a node with the tag `uncertain`, where the front end could not tell what data goes where.

To avoid such nodes within calls too takes summary edges of its own. Where jumps are allowed, those cost more than all
the searches. So that search first uses the query's, and the others are made only if it finds an uncertain path.
"""

from collections.abc import Iterator

import numpy as np

from dyetrace.kernels.common import I64, JUMP, U32, unlocked_cached_property
from dyetrace.stages.witness import Arrivals, ChopTracer, Tracer, Witnesses, joined

from .results import Results
from .tags import UNCERTAIN_TAG, UNMODELLED_TAG


class Evidence:
    """Paths to `sinks`. `calls` is as Arrivals takes it. A query that does not weigh its paths takes the shortest.

    A sink that is `crowded` gets all its sure paths, and only one of each other sort.
    """

    def __init__(
        self, results: Results, tracer: Tracer | ChopTracer, sinks: U32, calls: I64, weighs: bool, crowded: U32
    ) -> None:
        self._crowded = crowded if weighs else crowded[:0]
        self._tracer, self._sinks, self._calls, self._weighs = tracer, sinks, calls, weighs
        self._uncertain = results.nodes_of(UNCERTAIN_TAG)
        self._any = Arrivals(tracer, sinks, calls, self._crowded)
        self._settled = self._any.keys[:0]  # the ways that have a certain path, as `_pooled` gives them

    @unlocked_cached_property
    def _ordered(self) -> Arrivals:
        tracer = self._tracer.avoiding(self._uncertain, needs_jumps=False)
        return Arrivals(tracer, self._sinks, self._calls, self._crowded[:0], jumps=False)

    @unlocked_cached_property
    def _likely_certain(self) -> Arrivals:
        return Arrivals(self._tracer, self._sinks, self._calls, self._crowded, self._uncertain)

    @unlocked_cached_property
    def _certain(self) -> Arrivals:
        tracer = self._tracer.avoiding(self._uncertain)
        return self._any if tracer is self._tracer else Arrivals(tracer, self._sinks, self._calls, self._crowded)

    def witnesses(self, seeds: U32, sinks: U32) -> Iterator[tuple[Witnesses, bool]]:
        """For each way that the seeds take to these sinks, its best path among others. Ask for the worst input first.

        Each part comes with whether its paths are known to be certain, which those with a folded call cannot show.
        """
        found, keys = self._any.paths(seeds, _at(self._any.keys, sinks))
        yield found, False
        if not (self._weighs and len(found)):
            return
        is_doubtful = may_be_uncertain(found, self._uncertain)
        self._settle(keys[~is_doubtful])
        unsure, crowded = keys[is_doubtful | (found.count(found.via == JUMP) > 0)], np.intersect1d(sinks, self._crowded)
        if len(unsure) or len(crowded):
            found, ordered = self._ordered.paths(seeds, np.append(unsure, _at(self._ordered.keys, crowded)))
            self._settle(ordered)
            yield found, True
        if len(keys := self._unsettled(keys)):
            found, keys = self._likely_certain.paths(seeds, keys)
            is_doubtful = may_be_uncertain(found, self._uncertain)
            self._settle(keys[~is_doubtful])
            yield joined([found], np.flatnonzero(~is_doubtful)), True
        if len(keys := self._unsettled(keys)):
            found, keys = self._certain.paths(seeds, np.append(keys, self._pooled(keys)))
            self._settle(keys)
            yield found, True

    def _pooled(self, keys: I64) -> I64:
        """All the ways to a crowded sink count as its way with no call."""
        return np.where(np.isin(keys >> 32, self._crowded), keys >> 32 << 32, keys)

    def _settle(self, keys: I64) -> None:
        self._settled = np.union1d(self._settled, self._pooled(keys))

    def _unsettled(self, keys: I64) -> I64:
        return keys[~np.isin(self._pooled(keys), self._settled)]


def _at(keys: I64, sinks: U32) -> I64:
    return keys[np.isin(keys >> 32, sinks)]


def _is_on(found: Witnesses, nodes: U32) -> np.ndarray:
    """By step. There may be far more such nodes than steps, which NumPy would then sort."""
    return np.isin(found.node, nodes, kind="table")


def may_be_uncertain(found: Witnesses, uncertain: U32) -> np.ndarray:
    if not (len(found) and len(uncertain)):
        return np.zeros(len(found), bool)
    return (found.count(_is_on(found, uncertain)) > 0) | found.folded


def assumptions(results: Results, found: Witnesses) -> dict[str, np.ndarray]:
    """For each thing that a path may take for granted, the witnesses that do."""
    steps = {
        "unordered": found.via == JUMP,
        "merged-memory": _is_on(found, results.nodes_of(UNCERTAIN_TAG)),
        "unmodelled": _is_on(found, results.nodes_of(UNMODELLED_TAG)),
    }
    return {name: found.count(is_chosen) > 0 for name, is_chosen in steps.items()}
