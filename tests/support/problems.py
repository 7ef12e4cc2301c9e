"""A scheduled random graph in a store, and the check of a `solve` stage over it against the reference solver."""

import numpy as np
import pyarrow as pa
from graphs import random_graph, scheduled

from dyetrace.pipeline.solve.problem import Problem, Targets
from dyetrace.pipeline.store.hashing import digest
from dyetrace.stages.measures import finish_measure, prepare_measure
from dyetrace.stages.model.question import Cut, Seeds
from dyetrace.stages.reference.paths import Reference


def seeds_of(sets):
    nodes = [node for each in sets for node in sorted(each)]
    return Seeds(np.cumsum([0, *map(len, sets)]).astype(np.uint32), np.array(nodes, np.uint32))


def lone(nodes):
    return Seeds.single(np.array(nodes, np.uint32))


class Scheduled:
    def __init__(self, store, seed=4, nodes=120):
        graph, self.key = random_graph(seed, nodes), digest(seed, nodes)
        self.reference = Reference(graph, Cut(), "realizable", "forward")
        self.schedule = scheduled(graph)
        self.nbytes = store.put("schedule", self.key, self.schedule).nbytes
        self.sinks = np.arange(0, nodes, 2, dtype=np.uint32)
        self.measure = prepare_measure("total", "index", "sum", pa.table({}), len(self.sinks))

    def problem(self, **options):
        return Problem(self.key, Targets(self.sinks, (self.measure,)), **options)

    def check(self, solved, problem, seeds):
        sets = [seeds.nodes[start:stop] for start, stop in zip(seeds.ptr[:-1], seeds.ptr[1:], strict=True)]
        reached = [np.flatnonzero(np.isin(self.sinks, self.reference.reached(each))).tolist() for each in sets]
        pairs = [sink for each in reached for sink in each]
        answer = solved.answer
        assert answer.reached.tolist() == list(map(len, reached))
        totals = finish_measure(self.measure, answer.measures[0], answer.reached)["total"]
        assert totals.to_pylist() == list(map(sum, reached))
        if problem.hits:
            assert answer.hits.tolist() == np.bincount(np.array(pairs, int), minlength=len(self.sinks)).tolist()
        if problem.pairs:
            assert [sink for piece in solved.pairs() for sink in piece.tolist()] == pairs
