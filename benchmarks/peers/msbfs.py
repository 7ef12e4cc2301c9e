"""Multi-source BFS on SuiteSparse:GraphBLAS: a frontier matrix times the graph, masked by what has been seen."""

import graphblas as gb
import numpy as np

from dyetrace.stages.solver.digraph import tails_in

MOST_CELLS = 1 << 30  # sources at once times rows: small enough for GraphBLAS to choose a bitmap


class MultiSourceBfs:
    def __init__(self, schedule):
        self.schedule, dag = schedule, schedule.dag
        self.graph = gb.Matrix.from_coo(tails_in(dag), dag.heads, True, nrows=dag.rows, ncols=dag.rows)
        self.weights = gb.Vector.from_dense(np.bincount(schedule.lower, minlength=schedule.dag.rows).astype(np.uint32))

    def __call__(self, sources):
        batches = -(-len(sources) * self.graph.nrows // MOST_CELLS)
        return np.concatenate([self._batch(batch) for batch in np.array_split(sources, batches)])

    def _batch(self, sources):
        lanes = np.tile(np.arange(len(sources)), 2)
        starts = np.concatenate([self.schedule.lower[sources], self.schedule.upper[sources]])
        frontier = gb.Matrix.from_coo(lanes, starts, True, nrows=len(sources), ncols=self.graph.nrows)
        seen = frontier.dup()
        seen.ss.config["sparsity_control"] = "bitmap"
        while frontier.nvals:
            frontier(~seen.S, replace=True) << gb.semiring.any_pair[bool](frontier @ self.graph)
            seen(frontier.S) << True
        return gb.semiring.plus_second["UINT32"](seen @ self.weights).new().to_dense(fill_value=0)
