"""Measures against float64 NumPy and exact arithmetic, alone and through the solver; and rollups."""

import math
import statistics
from importlib import import_module

import numpy as np
import pyarrow as pa
import pytest
from graphs import as_on_a_large_schedule, graph_of, random_graph, scheduled

from dyetrace.kernels.common import PLAIN, parallel
from dyetrace.kernels.engine import open_engine
from dyetrace.pipeline.store import digest
from dyetrace.stages.measures import finish_measure, prepare_measure, rollup
from dyetrace.stages.measures.measure import REDUCERS
from dyetrace.stages.model.errors import InputError
from dyetrace.stages.model.question import Cut, Seeds
from dyetrace.stages.reference.paths import Reference
from dyetrace.stages.solver.solve import Solver

ROUNDING = 2.0**-24
NAN, INF = math.nan, math.inf


def prepared(reduce, values):
    return prepare_measure("m", "v", reduce, pa.table({"v": values}), len(values))


def measured(reduce, values, subsets):
    """The columns of a measure, for sources that reach these lists of sinks."""
    rows = [(len(values) + lane, sink, PLAIN, 0, 0) for lane, subset in enumerate(subsets) for sink in subset]
    measure, graph = prepared(reduce, values), graph_of(len(values) + len(subsets), rows)
    solver = Solver(open_engine("cpu"), scheduled(graph), np.arange(len(values), dtype=np.uint32), measures=[measure])
    answer = solver.solve(Seeds.single(len(values) + np.arange(len(subsets))))
    return [column.to_pylist() for column in finish_measure(measure, answer.measures[0], answer.reached).values()]


def assert_agrees(reduce, results, values, subset):
    """Within the tolerances that docs/measures.md states."""
    x, result = values[subset], results[0]
    if reduce == "sum":
        assert abs(result - x.sum()) <= (math.log2(len(values)) + 6) * ROUNDING * abs(x).sum()
    elif reduce == "prod":
        assert result == pytest.approx(x.prod(), rel=2 * len(x) * ROUNDING, abs=0)
    elif not len(x):
        assert set(results) == {None}
    elif reduce == "logsumexp":
        expected = np.logaddexp.reduce(x)
        assert abs(result - expected) <= (math.log2(len(values)) + 6 + abs(expected)) * ROUNDING
    elif reduce == "moments":
        assert list(results) == [statistics.mean(x.tolist()), statistics.pvariance(x.tolist())]
    else:
        assert result == (subset[getattr(x, reduce)()] if reduce.startswith("arg") else getattr(x, reduce)())


SAMPLES = {
    "normal": lambda rng, n: rng.normal(0, 3, n),
    "near one": lambda rng, n: rng.choice([-1, 1], n) * rng.uniform(0.9, 1.1, n),
    "large mean": lambda rng, n: rng.normal(1e12, 1, n),
    "far clusters": lambda rng, n: rng.normal(0, 1, n) + np.linspace(-3, 3, n).round() * 1e9,
    "wide": lambda rng, n: rng.choice([-1, 1], n) * 10 ** rng.uniform(-25, 25, n),
    "ties": lambda rng, n: rng.integers(-3, 4, n) / 2,
}


@pytest.mark.parametrize(
    ("reduce", "sample"),
    [(reduce, sample) for reduce in REDUCERS for sample in SAMPLES if reduce != "prod" or sample == "near one"],
)
def test_floats_agree_with_float64(reduce, sample):
    rng = np.random.default_rng(0)
    values = SAMPLES[sample](rng, 3000)
    subsets = [np.flatnonzero(rng.random(3000) < share) for share in (0, 0.001, 0.01, 0.5, 1)]
    subsets += [np.arange(start, start + size) for start, size in ((0, 1), (5, 200), (1400, 200), (2998, 2))]
    for subset, *results in zip(subsets, *measured(reduce, values, subsets), strict=True):
        assert_agrees(reduce, results, values, subset)


@pytest.mark.parametrize(
    ("reduce", "values", "expected"),
    [
        ("sum", [2**62, 2**62 - 1, -(2**63), 0], [0, 2**62, 2**63 - 1, -1, -(2**63)]),
        ("prod", [3**20, -(3**19), 0, -1], [1, 3**20, -(3**39), 0, 0]),
        ("max", [2**62, 2**62 + 1, -(2**63), -1], [None, 2**62, 2**62 + 1, 2**62 + 1, -1]),
        ("min", [2**62 + 1, 2**62, -(2**63), -1], [None, 2**62 + 1, 2**62, -(2**63), -(2**63)]),
        ("argmax", [1, 1, 5, 5], [None, 0, 0, 2, 2]),
        ("argmin", [0.0, -0.0, 5, 5], [None, 0, 0, 0, 2]),
        ("sum", [-0.0, INF, -INF, 1], [0.0, 0.0, INF, NAN, -INF]),
        ("prod", [2.0**-1000, 2.0**-50, 2.0**1000, -(2.0**51)], [1.0, 2.0**-1000, 2.0**-1050, -2.0, -INF]),
        ("prod", [0.0, -2.0, INF, -1], [1.0, 0.0, -0.0, NAN, -INF]),
        ("prod", [1 - 2.0**-40, 2 - 2.0**-40, NAN, 1], [1.0, 1.0, 2.0, NAN, NAN]),
        ("max", [-INF, 1e300, NAN, INF], [None, -INF, 1e300, NAN, NAN]),
        ("argmin", [INF, -INF, NAN, NAN], [None, 0, 1, 2, 2]),
        ("logsumexp", [-INF, -(2.0**100), INF, 3], [None, -INF, -(2.0**100), INF, INF]),
        ("logsumexp", [3, NAN, -INF, -INF], [None, 3.0, NAN, NAN, -INF]),
    ],
)
def test_edge_values(reduce, values, expected):
    (results,) = measured(reduce, values, [[], [0], [0, 1], [0, 1, 2, 3], [2, 3]])
    assert repr(results) == repr(expected)


def test_moments_of_values_that_are_not_finite():
    means, variances = measured("moments", [1, 3, INF, -INF, NAN], [[0, 1], [0, 2], [0, 3], [2, 3], [0, 4]])
    assert repr((means, variances)) == repr(([2.0, INF, -INF, NAN, NAN], [1.0, NAN, NAN, NAN, NAN]))


def test_moments_keep_a_window_below_the_largest_value():
    assert measured("moments", [2.0**100, 2.0**-155, 2.0**-156], [[0], [1], [2]])[0] == [2.0**100, 2.0**-155, 0]


@pytest.mark.parametrize("reduce", REDUCERS)
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_no_sinks(reduce, dtype):
    assert measured(reduce, np.empty(0, dtype), [[]])[0] == [{"sum": 0, "prod": 1}.get(reduce)]


@pytest.mark.parametrize(
    ("reduce", "values", "message"),
    [
        ("sum", [2**62, -5, 2**62], "the sum could overflow 64 bits"),
        ("sum", [-(2**63), 5, -1], "the sum could overflow 64 bits"),
        ("sum", np.array([2**63], np.uint64), "the sum could overflow 64 bits"),
        ("prod", [2**32, 0, 2**31], "the product could overflow 64 bits"),
        ("prod", np.full(2_200_000, 1e-300), "the product's exponent could overflow"),
        ("sum", [1e39], r"1e\+39 is too large for f32"),
        ("logsumexp", [-1e39], r"-1e\+39 is too large for f32"),
    ],
)
def test_what_could_overflow_is_refused(reduce, values, message):
    with pytest.raises(InputError, match=f"measure 'm', value 'v': {message}"):
        prepared(reduce, values)


@pytest.mark.parametrize("seed", range(2))
def test_the_solver_gives_the_same_bits_on_any_engine_and_in_any_batches(engine_name, seed):
    graph, rng = random_graph(seed, nodes=1500), np.random.default_rng(seed)
    plan = scheduled(graph)
    sinks = np.flatnonzero(rng.random(graph.nodes) < 0.8).astype(np.uint32)
    values = SAMPLES["near one"](rng, len(sinks))
    wide = rng.integers(-(2**50), 2**50, len(sinks)) >> rng.choice([0, 49], len(sinks))  # with carries, and with ties
    given = [*((reduce, values) for reduce in REDUCERS), *((reduce, wide) for reduce in ("sum", "argmin", "max"))]
    measures = [prepared(*each) for each in given]
    seeds = Seeds.single(np.arange(0, graph.nodes, 5))
    whole = Solver(open_engine("cpu"), plan, sinks, measures=measures).solve(seeds)
    solver = Solver(open_engine(engine_name), plan, sinks, measures=measures)
    with as_on_a_large_schedule():
        batches = [solver.solve(seeds.take(some)) for some in np.split(np.arange(len(seeds)), [1, 40])]
    reference = Reference(graph, Cut(), "realizable", "forward")
    subsets = [np.flatnonzero(np.isin(sinks, reference.reached([node]))) for node in seeds.nodes[:60]]
    for index, (measure, raw) in enumerate(zip(measures, whole.measures, strict=True)):
        np.testing.assert_array_equal(np.concatenate([batch.measures[index] for batch in batches]), raw)
        columns = [column.to_pylist() for column in finish_measure(measure, raw, whole.reached).values()]
        for subset, *results in zip(subsets, *columns, strict=False):
            assert_agrees(measure.reduce, results, given[index][1], subset)


@pytest.mark.parametrize(
    "value",
    [
        "index % 7 - 3",
        "sqrt(index) - 9",
        "where(index > 90, 2**63 + index, 1)",
        "2 ** (50 - index)",
        "threefry(index, 7) % 100",
        "where(index == 70, nan, 1 / (index - 40))",
        "100 // (index - 80)",
    ],
)
@pytest.mark.parametrize("reduce", REDUCERS)
def test_values_in_slices_are_those_of_the_whole(monkeypatch, value, reduce):
    def outcome():
        try:
            return digest(prepare_measure("m", value, reduce, pa.table({}), 100))
        except InputError as error:
            return str(error)

    whole = outcome()
    monkeypatch.setattr(parallel, "SLICE_ROWS", 7)
    monkeypatch.setattr(import_module("dyetrace.stages.measures.evaluate"), "SLICE_ROWS", 7)
    assert outcome() == whole


SINKS = pa.table({"File": ["b.c", "10", "b.c", None, "9", "b.c"], "severity": [3, 1, 5, 7, 2, 4]})
HITS = np.array([1, 2, 2, 1, 0, 1], np.uint32)


@pytest.mark.parametrize(("combine", "of_b"), [("add", 17), ("max", 10), ("min", 3), ("set", 4)])
def test_a_rollup_combines_each_group_and_lists_them_in_node_order(combine, of_b):
    table = rollup("file", "hits * severity", combine, SINKS, HITS)
    assert table.to_pydict() == {"file": ["9", "10", "b.c", None], "value": [0, 2, of_b, 7]}
    assert rollup("file", "hits", combine, SINKS.slice(0, 0), HITS[:0]).to_pydict() == {"file": [], "value": []}


def test_a_rollup_by_numbers_of_floats():
    table = rollup("line", "hits / 2", "add", pa.table({"line": [10, -1, 10, None, 9, -1]}), HITS)
    assert table.to_pydict() == {"line": [-1, 9, 10, None], "value": [1.5, 0.0, 1.5, 0.5]}


def test_a_rollup_refuses_an_unknown_column_and_a_sum_that_overflows():
    with pytest.raises(InputError, match=r"no column 'Files'.*did you mean 'File'"):
        rollup("Files", "hits", "add", SINKS, HITS)
    with pytest.raises(InputError, match="a sum overflows 64 bits"):
        rollup("file", "2 ** 62", "add", SINKS, HITS)
    assert rollup("severity", "2 ** 62", "add", SINKS, HITS)["value"].to_pylist() == 6 * [2**62]
