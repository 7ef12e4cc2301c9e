"""Value-flow graphs of real programs, against the totals that come with them."""

from functools import cache

import numpy as np
import pytest
from graphs import PATHS, scheduled, summarized

from dyetrace.kernels.engine import open_engine
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.model.question import Seeds
from dyetrace.stages.solver.solve import Solver

SMALL = ["art.vfg.gz", "xz.g.gz", "nab.g.gz", "leela.g.gz"]
LARGE = ["x264.g.gz", "i3.vfg.gz", "psql.vfg.gz"]

engine_named = cache(open_engine)


def right_answers(folder, name):
    rows = [
        line.replace("*", "").replace(",", "").split("|") for line in (folder / "README.md").read_text().splitlines()
    ]
    (row,) = [row for row in rows if row[1:2] == [f" {name} "]]
    return [int(cell) for cell in row[2:-1]]


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_totals(corpus, engine_name, name):
    engine = engine_named(engine_name)
    if name in LARGE and engine_name == "gpu" and engine.gpu.adapter.is_software:
        pytest.skip("takes minutes without a hardware GPU")
    graph = engine.build(ingest(GraphInput(edges=corpus / "graphs" / name)).rules)
    summaries, everything = summarized(graph), Seeds.single(np.arange(graph.nodes))
    solvers = (Solver(engine, scheduled(graph, paths=paths, summaries=summaries), None) for paths in PATHS)
    totals = [solver.solve(everything).reached.sum(dtype=np.int64) for solver in solvers]
    assert [graph.nodes, len(graph.col_idx), len(summaries), *totals] == right_answers(corpus / "graphs", name)
