"""Times 10,000 witnesses, from the graph and its summary edges to witnesses.jsonl, and replays each one.

    python benchmarks/witnesses.py psql.vfg.gz

The cost follows the number of sources, each of which takes a search. So there are two workloads: many sinks for each
of a few sources, and one sink for each of 10,000.
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from dyetrace.kernels.engine import open_engine
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import Sinks, Sources
from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.model.question import Cut, Seeds
from dyetrace.stages.report.options import ReportOptions
from dyetrace.stages.report.results import Results
from dyetrace.stages.report.write import write_report
from dyetrace.stages.solver import schedule, shrink, summarize
from dyetrace.stages.solver.solve import Solver
from dyetrace.stages.witness.tracer import Tracer

WITNESSES = 10_000
VIA = {"call_i": "call", "ret_i": "return"}


def workloads(path: Path) -> Iterator[tuple[str, Results]]:
    ingested, engine = ingest(GraphInput(edges=path)), open_engine("cpu")
    graph = engine.build(ingested.rules)
    summaries = summarize(skeleton := shrink(graph, Cut()))
    question = graph, summaries, Cut(), "realizable", "forward"
    scheduled = schedule(skeleton, summaries, "realizable")

    def results(sources: np.ndarray, sinks: np.ndarray) -> Results:
        seeds, sinks = Seeds.single(np.sort(sources)), np.sort(sinks).astype(np.uint32)
        answer = Solver(engine, scheduled, sinks, hits=True).solve(seeds)
        ends = Sources(seeds, None), Sinks(sinks, pa.table({}))
        return Results(ingested.catalog, *ends, answer, tracer=lambda: Tracer(*question))

    rng = np.random.default_rng(0)
    sinks = np.sort(rng.choice(graph.nodes, 200, replace=False))
    scattered = results(rng.choice(graph.nodes, min(graph.nodes, 1000), replace=False), sinks)
    yield "random sources and sinks", scattered
    popular = sinks[[scattered.answer.hits.argmax()]]
    reaching = np.flatnonzero(results(np.arange(graph.nodes), popular).answer.reached)
    yield "one sink for each source", results(rng.permutation(reaching)[:WITNESSES], popular)


def replay(witness: dict, edges: set[tuple[str, ...]]) -> None:
    """A folded call is taken on trust here; the tests check those."""
    steps, stack = witness["steps"], []
    assert (steps[0]["node"], steps[-1]["node"]) == (witness["source"], witness["sink"])
    for before, step in pairwise(steps):
        assert step["via"] == "summary" or (before["node"], step["node"], step["via"], step["site"]) in edges
        if step["via"] == "call":
            stack.append(step["site"])
        elif step["via"] == "return" and stack:
            assert stack.pop() == step["site"]


def read_edges(path: Path) -> set[tuple[str, ...]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        rows = [line.split() for line in file]
    return {(src, dst, VIA.get(label, "flow"), site[0] if label in VIA else None) for src, dst, label, *site in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graph", type=Path, help="an edge list as SVF writes it")
    path = parser.parse_args().graph
    edges = read_edges(path)
    for name, results in workloads(path):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_report(folder, ReportOptions("warm", ("witnesses",), max_witnesses=1), results, folder)
            wall, cpu = time.perf_counter(), time.process_time()
            write_report(folder, ReportOptions("timed", ("witnesses",), max_witnesses=WITNESSES), results, folder)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            found = [json.loads(line) for line in (folder / "witnesses.jsonl").read_text().splitlines()]
        assert len(found) == min(WITNESSES, results.pair_count)
        for witness in found:
            replay(witness, edges)
        print(
            f"{name}: {len(found):,} witnesses from {len({w['source'] for w in found}):,} sources, "
            f"{sum(len(w['steps']) for w in found):,} steps, {sum(w['folded'] for w in found):,} folded: "
            f"{wall:.2f} s ({cpu:.2f} s of CPU)"
        )


if __name__ == "__main__":
    main()
