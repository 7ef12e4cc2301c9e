"""How one job scales over Dask workers: one single-threaded CPU worker, then four, then two that share one GPU.

The job ranks every node of a synthetic program by measures over all that it reaches. A pilot run chooses how many
measures keep one worker busy for `--seconds`. The CPU workers are up, and have compiled, before the clock starts; the
GPU's time includes starting its cluster. Every run must write the same bytes, which are checked against the reference.

    python benchmarks/scaling.py
"""

import argparse
import logging
import math
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import LocalCluster
from synthetic import write_program

from dyetrace.kernels.gpu.runtime.adapters import hardware_adapters
from dyetrace.pipeline import Result, run
from dyetrace.pipeline.store.hashing import digest_file

CHECKED_SOURCES = 4


class Bench:
    def __init__(self, folder: Path, nodes: int) -> None:
        self.folder = folder
        write_program(folder / "tables", nodes, seed=0, sources=256)

    def run(self, measures: int, sources: Any = "all", **flags: Any) -> Result:
        ranking = [{"name": f"m{index}", "value": f"sin(index + {index})"} for index in range(measures)]
        query = {"name": "q", "sources": sources, "measure": ranking}
        job = {"graph": {"tables": self.folder / "tables"}, "query": [query]}
        return run(job, **{"engine": "cpu", "force": "solve", **flags}, store=self.folder / "store", out=self.folder)

    def warm_up(self, **flags: Any) -> None:
        self.run(1, {"tag": "source"}, **flags)


def solve_seconds(result: Result) -> float:
    return next(stage["seconds"] for stage in result.summary["stages"] if stage["name"] == "solve")


class Table:
    def __init__(self) -> None:
        self.first: tuple[float, float, str] | None = None
        print(f"{'workers':<8}{'solve, s':>10}{'speed-up':>10}{'whole job, s':>14}{'speed-up':>10}  device")

    def add(self, workers: int, result: Result) -> None:
        solve, whole, counts = solve_seconds(result), result.summary["seconds"], result.folder / "q" / "counts.csv"
        self.first = first_solve, first_whole, digest = self.first or (solve, whole, digest_file(counts))
        if digest_file(counts) != digest:
            raise SystemExit(f"{workers} workers on {result.summary['device']} wrote other bytes")
        figures = f"{solve:>10.2f}{first_solve / solve:>10.2f}{whole:>14.2f}{first_whole / whole:>10.2f}"
        print(f"{workers:<8}{figures}  {result.summary['device']}", flush=True)


def cpu_worker() -> LocalCluster:
    private = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    return LocalCluster(n_workers=1, threads_per_worker=1, memory_limit=0, silence_logs=logging.CRITICAL, **private)


def main(nodes: int, seconds: float, workers: int) -> None:
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), nodes)
        with cpu_worker() as cluster:
            there = {"scheduler": cluster.scheduler_address}
            bench.warm_up(**there)
            pilot = bench.run(1, **there)
            measures = math.ceil(seconds / solve_seconds(pilot))
            print(f"{pilot.summary['queries']['q']['sources']:,} sources, {measures} measures, {os.cpu_count()} cores")
            table = Table()
            table.add(1, bench.run(measures, **there))
            cluster.scale(workers)
            cluster.wait_for_workers(workers)
            bench.warm_up(**there)
            table.add(workers, bench.run(measures, **there))
        if hardware_adapters():
            os.environ["DYETRACE_WORKER_GPU"] = "0"
            table.add(2, bench.run(measures, engine="gpu", workers=2))
        else:
            print("No hardware GPU, so two workers on one were not run.")
        bench.run(measures, force=None, check=CHECKED_SOURCES)
        print(f"All wrote the same bytes, and the reference solver agrees on {CHECKED_SOURCES} sources.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=90_000)
    parser.add_argument("--seconds", type=float, default=33, help="how long the job should take one worker")
    parser.add_argument("--workers", type=int, default=4)
    main(**vars(parser.parse_args()))
