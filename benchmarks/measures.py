"""Times `solve` with one measure of each kind, beside counts alone. Every node of the edge list is a sink.

    python benchmarks/measures.py GRAPH [--engine cpu] [--engine gpu] [--every 1]

Sampled sources are checked against float64 NumPy over their pairs, and the engines against each other, bit for bit.
The digest that is printed is the same on every device.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import xxhash
from workloads import Loaded

from dyetrace.kernels.engine import open_engine
from dyetrace.stages.measures import Measure, finish_measure, prepare_measure
from dyetrace.stages.model.question import Seeds
from dyetrace.stages.solver.solve import Answer, Solver

RUNS, SAMPLED_SOURCES = 3, 50
MEASURES = [  # reduce, column, the same in NumPy, relative tolerance
    ("sum", "whole", np.sum, 0),
    ("sum", "real", np.sum, 2e-6),
    ("prod", "real", np.prod, 1e-4),
    ("argmax", "real", np.max, 0),
    ("logsumexp", "real", np.logaddexp.reduce, 2e-6),
    ("moments", "whole", np.var, 1e-12),
    ("moments", "real", np.var, 1e-9),
]


def sink_columns(sinks: int) -> pa.Table:
    """From integers alone, so that they are the same on every machine."""
    draws = np.random.default_rng(0).integers(0, 2**40, sinks)
    return pa.table({"whole": draws % 10, "real": 0.99 + draws / 2**40 / 50})


def timed(solver: Solver, seeds: Seeds) -> tuple[float, Answer]:
    solver.solve(seeds.take(np.arange(1)))
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        answer = solver.solve(seeds)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), answer


def sampled_pairs(loaded: Loaded, seeds: Seeds) -> dict[int, np.ndarray]:
    sample, pieces = np.arange(0, len(seeds), max(1, len(seeds) // SAMPLED_SOURCES)), []
    answer = Solver(open_engine("cpu"), loaded.schedule, None).solve(seeds.take(sample), pieces.append)
    return dict(zip(sample.tolist(), np.split(np.concatenate(pieces), np.cumsum(answer.reached)[:-1]), strict=True))


def check(measure: Measure, answer: Answer, values: np.ndarray, expected: dict[int, float], tolerance: float) -> None:
    *_, column = finish_measure(measure, answer.measures[0], answer.reached).values()
    found = column.take(list(expected)).to_numpy()
    np.testing.assert_allclose(values[found] if measure.names_a_sink else found, list(expected.values()), tolerance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--engine", action="append", choices=["cpu", "gpu"])
    parser.add_argument("--every", type=int, default=1, help="take every so many nodes as a source")
    arguments = parser.parse_args()
    loaded = Loaded(arguments.graph)
    seeds, table = Seeds.single(loaded.everything()[:: arguments.every]), sink_columns(loaded.graph.nodes)
    pairs, digests = sampled_pairs(loaded, seeds), {}
    for engine in map(open_engine, arguments.engine or ["cpu"]):
        seconds, answer = timed(Solver(engine, loaded.schedule, None), seeds)
        print(
            f"{engine.device}: {len(seeds):,} sources, {answer.reached.sum():,} pairs\n  counts alone{seconds:16.3f} s"
        )
        for reduce, column, plainly, tolerance in MEASURES:
            measure, values = prepare_measure("m", column, reduce, table, len(table)), table[column].to_numpy()
            seconds, answer = timed(Solver(engine, loaded.schedule, None, measures=[measure]), seeds)
            check(
                measure, answer, values, {source: plainly(values[sinks]) for source, sinks in pairs.items()}, tolerance
            )
            digest = xxhash.xxh3_64_hexdigest(answer.measures[0].tobytes())
            print(f"  {f'{reduce}({column})':<20}{seconds:8.3f} s  {digest}")
            if digests.setdefault((reduce, column), digest) != digest:
                raise SystemExit("the engines differ")


if __name__ == "__main__":
    main()
