"""Times the pipeline as users run it, with its store and result files. Each method yields rows of (name, timing)."""

import json
import logging
import shutil
import statistics
import sys
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from stopwatch import Timing, median_of, time_process

from dyetrace.pipeline import run

STAGES = ("ingest", "build", "summarize", "schedule", "solve", "report")
MOST_COLD_RUNS = 5

logging.getLogger("dyetrace").setLevel(logging.ERROR)  # or a graph's warnings are repeated at every run


class WholeRuns:
    def __init__(self, loaded, sources, scratch, check, budget):
        self.scratch, self.check, self.budget = scratch, check, budget
        self.job, self.results = scratch / "job.toml", scratch / "dyetrace-out" / "job"
        pq.write_table(pa.table(loaded.catalog.columns(sources)), scratch / "sources.parquet")
        graph = f"{'tables' if loaded.path.is_dir() else 'edges'} = {json.dumps(str(loaded.path.resolve()))}"
        self.job.write_text(f'[graph]\n{graph}\n[[query]]\nname = "all"\nsources = "sources.parquet"\n')

    def processes(self, engines):
        """New processes, which start Python and load compiled code."""
        for engine in engines:
            runs = []
            while not runs or (len(runs) < MOST_COLD_RUNS and sum(each.seconds for each, _ in runs) < self.budget):
                shutil.rmtree(self.scratch / ".dyetrace", ignore_errors=True)
                runs.append(self._run_process(engine))
            yield f"{engine}: whole process, empty store", _median([timing for timing, _ in runs])
            for stage in STAGES:
                yield f"    {engine}: {stage}", Timing(statistics.median(stages[stage] for _, stages in runs), 0)
        yield "whole process, cached", _median([self._run_process(engine)[0] for _ in range(3)])

    def stages(self):
        """Each stage by itself in this process, its inputs read from the store; then `solve` as a cold run meets it."""
        for stage in STAGES:
            yield f"stage {stage}", self._time_stage(stage, force=stage)
        self._checked_stages()
        yield "stage solve, schedule in memory", replace(self._time_stage("solve", force="schedule"), peak_bytes=0)

    def _time_stage(self, stage, force):
        flags = {"store": self.scratch / ".dyetrace", "out": self.results.parent, "engine": "cpu"}
        seconds = []
        timing = median_of(
            lambda: run(self.job, force=force, until=stage, **flags).summary,
            lambda summary: seconds.append(_seconds_by_stage(summary)[stage]),
            self.budget / 3,
        )
        return replace(timing, seconds=statistics.median(seconds))

    def _run_process(self, engine):
        command = [sys.executable, "-m", "dyetrace.pipeline", "run", self.job, "--engine", engine]
        return time_process(command, self.scratch), self._checked_stages()

    def _checked_stages(self):
        self.check(pyarrow.csv.read_csv(self.results / "all" / "counts.csv")["reached"])
        return _seconds_by_stage(json.loads((self.results / "run.json").read_text()))


def _seconds_by_stage(summary):
    return {stage["name"]: stage["seconds"] for stage in summary["stages"]}


def _median(timings):
    return Timing(statistics.median(each.seconds for each in timings), max(each.peak_bytes for each in timings))
