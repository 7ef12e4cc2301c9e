"""`--check` of measures: it passes every right answer, and catches a wrong one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from jobs import dyetrace, edit

from dyetrace.pipeline import run
from dyetrace.stages.measures.measure import REDUCERS
from dyetrace.stages.solver.solve import Solver

pytestmark = pytest.mark.usefixtures("project")

AWKWARD = [0.0, -0.0, np.inf, -np.inf, np.nan, 3e38, -3e38, 1e-38, -1.2e-38, 1e-45, 1e-300, 1.0, 1.0, -5000.0]
VALUES = {
    "normal": lambda rng, n: rng.normal(0, 3, n),
    "wide": lambda rng, n: rng.normal(0, 1, n) * 10.0 ** rng.integers(-300, 37, n),
    "huge": lambda rng, n: rng.normal(0, 1, n) * 10.0 ** rng.integers(-320, 307, n),
    "large mean": lambda rng, n: 1e15 + rng.normal(0, 1, n),
    "awkward": lambda rng, n: rng.choice(AWKWARD, n),
    "integers": lambda rng, n: rng.choice([-2, -1, 0, 1, 3], n, p=[0.05, 0.4, 0.02, 0.48, 0.05]),
}


@pytest.mark.parametrize("kind", VALUES)
def test_right_measures_pass(kind):
    rng, sinks = np.random.default_rng(1), 150
    reaches = rng.random((60, sinks)) < np.geomspace(0.003, 1, 60)[:, None]
    edges = [f"{1000 + source} {sink}\n" for source, sink in np.argwhere(reaches)]
    Path("edges.txt").write_text("".join(edges) + "999 998\n")
    table = pa.table({"node": np.arange(sinks), "v": VALUES[kind](rng, sinks)})
    reductions = [each for each in REDUCERS if kind != "huge" or each not in ("sum", "logsumexp")]
    measures = [{"name": each, "value": "v", "reduce": each} for each in reductions]
    query = {"name": "q", "sources": "all", "sinks": table, "measure": measures}
    figures = run({"graph": {"edges": "edges.txt"}, "query": [query]}, check=1000).summary["queries"]["q"]
    assert figures["checked"] == figures["sources"]


@pytest.mark.parametrize("value", ["index + 1", "index / 3 + 1"])
@pytest.mark.parametrize("reduce", REDUCERS)
def test_a_wrong_measure_is_caught(monkeypatch, reduce, value):
    edit("job.toml", "sources =", f'measure = [{{ name = "m", value = "{value}", reduce = "{reduce}" }}]\nsources =')
    real = Solver.solve

    def spoiled(solver, *arguments):
        """By one rank, or by 256 units in the last place."""
        answer = real(solver, *arguments)
        error = np.uint64(1 if reduce.endswith(("max", "min")) else 256)
        return replace(answer, measures=(answer.measures[0] - error,))

    monkeypatch.setattr(Solver, "solve", spoiled)
    ended = dyetrace("run", "job.toml", "--check", 2)
    assert (ended.status, "for the measure 'm" in ended.err) == (3, True)
    assert not list(Path().rglob("counts.csv"))
