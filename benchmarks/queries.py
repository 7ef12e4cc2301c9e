"""Many queries on one graph, each with barriers of its own: on threads, and then on one-thread Dask workers.

Every run starts with an empty store, and must write the same bytes, which are checked against the reference solver.
The workers are up, and have compiled, before the clock starts.

    python benchmarks/queries.py psql.vfg.gz
"""

import argparse
import json
import os
import shutil
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scaling import cpu_worker
from stopwatch import time_process

from dyetrace.pipeline import run
from dyetrace.pipeline.store import digest_file
from dyetrace.stages.ingest import ingest
from dyetrace.stages.model import GraphInput

BARRIERS = 100
CHECKED_SOURCES = 2


def write_job(folder: Path, graph: Path, queries: int, sources: int) -> None:
    catalog, rng = ingest(GraphInput(edges=graph)).catalog, np.random.default_rng(0)

    def write_nodes(name: str, count: int) -> None:
        nodes = rng.choice(catalog.nodes, min(count, catalog.nodes), replace=False).astype(np.uint32)
        pyarrow.csv.write_csv(pa.table(catalog.columns(nodes)), folder / name)

    write_nodes("sources.csv", sources)
    text = f"[graph]\nedges = {json.dumps(str(graph.resolve()))}\n"
    for index in range(queries):
        write_nodes(f"barriers{index}.csv", BARRIERS)
        text += f'[[query]]\nname = "q{index}"\nsources = "sources.csv"\nbarriers = "barriers{index}.csv"\n'
    (folder / "job.toml").write_text(text)


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder, self.repeats = folder, repeats
        self.places = {"store": folder / ".dyetrace", "out": folder / "dyetrace-out"}
        self.expected: dict[str, str] | None = None

    def whole_process(self, *flags: str, env: dict[str, str] | None = None) -> float:
        command = [sys.executable, "-m", "dyetrace.pipeline", "run", "job.toml", "--engine", "cpu", *flags]
        return self._median(lambda: time_process(command, self.folder, env).seconds)

    def job_alone(self, **flags) -> float:
        """In this process, which has its libraries loaded."""
        return self._median(lambda: self.run(**flags).summary["seconds"])

    def run(self, **flags):
        return run(self.folder / "job.toml", engine="cpu", **self.places, **flags)

    def _median(self, timed) -> float:
        times = []
        for _ in range(self.repeats):
            for place in self.places.values():
                shutil.rmtree(place, ignore_errors=True)
            times.append(timed())
            written = {file.parent.name: digest_file(file) for file in self.places["out"].glob("job/*/counts.csv")}
            self.expected = self.expected or written
            if not written or written != self.expected:
                raise SystemExit("two runs wrote other bytes")
        return statistics.median(times)


def main(graph: Path, queries: int, sources: int, workers: int, repeats: int, baseline: str | None) -> None:
    with TemporaryDirectory() as folder:
        write_job(Path(folder), graph, queries, sources)
        bench = Bench(Path(folder), repeats)
        bench.run()  # loads the libraries
        print(f"{queries} queries of {sources:,} sources, {os.cpu_count()} cores; median seconds of {repeats}")
        print(f"{'':<24}{'whole process':>14}{'job alone':>11}")
        print(f"{'threads':<24}{bench.whole_process():>14.2f}{bench.job_alone():>11.2f}", flush=True)
        if baseline:
            print(f"{'baseline':<24}{bench.whole_process(env=os.environ | {'PYTHONPATH': baseline}):>14.2f}")
        if workers:
            on_workers(bench, workers)
        bench.run(check=CHECKED_SOURCES)
        print(f"All wrote the same bytes, and the reference solver agrees on {CHECKED_SOURCES} sources of each query.")


def on_workers(bench: Bench, most: int) -> None:
    rows = []
    with cpu_worker() as cluster:
        address = cluster.scheduler_address
        for workers in (1, most):
            cluster.scale(workers)
            cluster.wait_for_workers(workers)
            bench.run(scheduler=address, force="summarize")
            rows.append((bench.whole_process("--scheduler", address), bench.job_alone(scheduler=address)))
            print(f"{f'one-thread workers: {workers}':<24}{rows[-1][0]:>14.2f}{rows[-1][1]:>11.2f}", flush=True)
    print(f"{'speed-up':<24}{rows[0][0] / rows[1][0]:>14.2f}{rows[0][1] / rows[1][1]:>11.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graph", type=Path, help="an edge list")
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--sources", type=int, default=4096)
    parser.add_argument("--workers", type=int, default=4, help="0 leaves Dask out")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--baseline", help="a PYTHONPATH with another dyetrace, to time beside this one")
    main(**vars(parser.parse_args()))
