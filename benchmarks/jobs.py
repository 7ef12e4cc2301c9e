"""Times job files as whole processes with an empty store, on each engine. All runs must write the same tables.

python benchmarks/jobs.py JOB... [--engines cpu gpu auto] [--runs 3]
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import xxhash
from stopwatch import time_process


def run(job, engine, folder):
    """Returns the timing, the seconds of each stage, what solved it, the pairs, and a digest of the tables."""
    timing = time_process([sys.executable, "-m", "dyetrace.pipeline", "run", job, "--engine", engine], folder)
    results = next((folder / "dyetrace-out").iterdir())
    summary, stages, digest = json.loads((results / "run.json").read_text()), Counter(), xxhash.xxh32()
    for stage in summary["stages"]:
        stages[stage["name"]] += stage["seconds"]
    for table in sorted(results.glob("*/*.csv")):
        digest.update(table.read_bytes())
    pairs = sum(query["pairs"] for query in summary["queries"].values())
    return timing, stages, summary["engine"], f"{pairs:,} pairs, tables {digest.hexdigest()}"


def time_job(job, engines, runs, folder):
    answers = set()
    for engine in engines:
        cold = []
        for _ in range(runs):
            shutil.rmtree(folder / ".dyetrace", ignore_errors=True)
            cold.append(run(job, engine, folder))
        answers.update(answer for *_, answer in cold)
        timing, stages, used, _ = sorted(cold, key=lambda each: each[0].seconds)[(runs - 1) // 2]
        parts = " ".join(f"{name} {seconds:.2f}" for name, seconds in stages.items())
        print(f"  {engine:<7}{timing.seconds:8.2f} s{timing.peak_bytes / 1e6:8,.0f} MB  {parts} ({used})", flush=True)
    timing, *_, answer = run(job, engines[-1], folder)
    print(f"  cached {timing.seconds:8.2f} s{timing.peak_bytes / 1e6:8,.0f} MB  {answer}", flush=True)
    if answers != {answer}:
        raise SystemExit("two runs disagree")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="+", type=Path)
    parser.add_argument("--engines", nargs="+", default=["cpu"], choices=["cpu", "gpu", "auto"])
    parser.add_argument("--runs", type=int, default=3, help="the median run is shown")
    options = parser.parse_args()
    for job in options.jobs:
        print(job)
        with tempfile.TemporaryDirectory() as scratch:
            time_job(job.resolve(), options.engines, options.runs, Path(scratch))


if __name__ == "__main__":
    main()
