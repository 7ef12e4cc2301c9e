"""Times dyetrace beside its peers on a folder of graphs, and checks every answer that it times.

    python benchmarks/compare.py GRAPHS [--only REGEX] [--json FILE]

The folder holds edge lists, and folders of rule tables. The expected counts come from the CPU engine; every peer must
match them, and so must the reference solver on a few sources, where the graph is small enough for it.
"""

import argparse
import json
import re
import shutil
import tempfile
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from peers.bfs import Bfs
from peers.frontier import GpuFrontier
from peers.souffle import run_souffle
from stopwatch import Timing, median_of
from whole_runs import WholeRuns
from workloads import load, workloads

from dyetrace.kernels.engine import open_engine
from dyetrace.kernels.gpu.runtime.adapters import hardware_adapters
from dyetrace.kernels.plan import Request
from dyetrace.stages.model.question import Cut, Seeds
from dyetrace.stages.reference.paths import Reference
from dyetrace.stages.solver.planning import Planner
from dyetrace.stages.solver.solve import Solver

PARTS = ["peers", "own", "processes", "stages"]
BASELINE = "one BFS a source"
WARM_UP_SECONDS = 0.5  # an idle GPU runs at a fifth of its clock
MOST_NODES_FOR_REFERENCE, REFERENCE_SOURCES = 500_000, 4
MOST_PAIRS_FOR_SOUFFLE, MOST_NODES_FOR_SOUFFLE = 200_000_000, 5_000_000  # it holds every pair, and every path edge


class Comparison:
    """One workload. Each method yields rows of (name, timing)."""

    def __init__(self, workload, engines, scratch, budget):
        self.engines, self.scratch, self.budget = engines, scratch, budget
        self.loaded = load(workload.make())
        self.sources = workload.choose(self.loaded)
        self.schedule, self.seeds = self.loaded.schedule, Seeds.single(self.sources)
        self.expected = Solver(engines[0], self.schedule, None).solve(self.seeds).reached
        self.whole_runs = WholeRuns(self.loaded, self.sources, scratch, self.check, budget)
        self.pairs = int(self.expected.sum(dtype=np.int64))
        if self.loaded.graph.nodes <= MOST_NODES_FOR_REFERENCE:
            reference, some = (
                Reference(self.loaded.graph, Cut(), "realizable", "forward"),
                self.sample(REFERENCE_SOURCES),
            )
            self.check([len(reference.reached([node])) for node in self.sources[some]], some)

    def sample(self, size):
        return np.sort(np.random.default_rng(1).permutation(len(self.sources))[:size])

    def check(self, counts, chosen=slice(None)):
        if not np.array_equal(counts, self.expected[chosen]):
            raise SystemExit("two methods disagree")

    def peers(self):
        whole = self.loaded.whole_schedule
        yield BASELINE, self.time_peer(Bfs(whole, self.scratch), probe=128)
        if find_spec("graphblas"):
            from peers.msbfs import MultiSourceBfs

            yield "GraphBLAS multi-source BFS", self.time_peer(MultiSourceBfs(whole), probe=128)
        for engine in self.engines[1:]:
            if max(whole.dag.heads.nbytes, whole.dag.ptr.nbytes) <= engine.gpu.max_binding:
                yield (
                    "GPU frontier, a source at a time",
                    self.time_peer(GpuFrontier(whole, engine.gpu), probe=8),
                )
        graph = self.loaded.graph
        if shutil.which("souffle") and self.pairs <= MOST_PAIRS_FOR_SOUFFLE and graph.nodes <= MOST_NODES_FOR_SOUFFLE:
            timing, counts = run_souffle(graph, self.sources, self.scratch)
            self.check(counts)
            yield "Soufflé, whole process", timing

    def time_peer(self, peer, probe):
        """On all sources if the budget allows, and otherwise on a random sample that fills it."""

        def on(size, budget):
            chosen = self.sample(size)
            timing = median_of(lambda: peer(self.sources[chosen]), lambda counts: self.check(counts, chosen), budget)
            scale = len(self.sources) / len(chosen)
            return Timing(timing.seconds * scale, timing.peak_bytes, len(chosen) if scale > 1 else None)

        on(1, 0)
        return on(max(int(len(self.sources) * self.budget / on(probe, 0).seconds), probe), self.budget / 3)

    def own(self):
        plan = Planner(self.schedule, None).plan(self.seeds, by_sink=False)[0]
        for engine in self.engines:
            yield f"{engine.name}: step, reduction, read-back", self.time_resident(engine, plan)
            yield f"{engine.name}: solve, planning included", self.time_solve(engine)

    def time_resident(self, engine, plan):
        sweep, request = engine.load(plan), Request(self.sources[:0])
        median_of(lambda: sweep.run(request).counts, self.check, WARM_UP_SECONDS)
        return median_of(lambda: sweep.run(request).counts, self.check, self.budget / 3)

    def time_solve(self, engine):
        return median_of(
            lambda: Solver(engine, self.schedule, None).solve(self.seeds).reached, self.check, self.budget / 3
        )

    def processes(self):
        return self.whole_runs.processes([engine.name for engine in self.engines])

    def stages(self):
        return self.whole_runs.stages()


def _print_row(name, timing, baseline):
    ratio = f"{baseline / timing.seconds:,.2f}" if baseline and timing.seconds else ""
    peak = f"{timing.peak_bytes / 1e6:,.0f}" if timing.peak_bytes > 0 else ""
    note = f"  scaled from {timing.sample:,} sources" if timing.sample else ""
    print(f"  {name:<44}{timing.seconds:>12.4f}{ratio:>14}{peak:>9}{note}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", type=Path)
    parser.add_argument("--only", default="", help="the workloads whose names match this pattern")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--budget", type=float, default=15, help="seconds for one method, past which a peer is sampled")
    parser.add_argument("--synthetic-nodes", type=int, default=30_000_000)
    parser.add_argument("--software-gpu", action="store_true", help="time wgpu even on a software adapter")
    parser.add_argument("--json", type=Path, help="write the figures here, for plot.py")
    options = parser.parse_args()
    engines = [open_engine("cpu"), *([open_engine("gpu")] if hardware_adapters() or options.software_gpu else [])]
    figures = {"hardware": [engine.device for engine in engines], "workloads": {}}
    print(" and ".join(figures["hardware"]))
    with tempfile.TemporaryDirectory() as scratch:
        for workload in workloads(options.graphs, Path(scratch), options.synthetic_nodes):
            if not re.search(options.only, workload.name):
                continue
            comparison = Comparison(workload, engines, Path(scratch), options.budget)
            nodes, sources = comparison.loaded.graph.nodes, len(comparison.sources)
            print(f"\n{workload.name}: {nodes:,} nodes, {sources:,} sources, {comparison.pairs:,} pairs")
            print(f"  {'':<44}{'median s':>12}{'BFS / this':>14}{'peak MB':>9}")
            rows = figures["workloads"][workload.name] = {}
            for name, timing in (row for part in options.parts for row in getattr(comparison, part)()):
                rows[name] = asdict(timing)
                _print_row(name, timing, rows.get(BASELINE, {}).get("seconds"))
                if options.json:
                    options.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
