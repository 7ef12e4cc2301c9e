"""Medians of wall time, and peak memory. Peak memory is read from /proc, so the benchmarks need Linux."""

import math
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

MOST_RUNS = 15
MOST_BYTES = psutil.virtual_memory().total // 2


class PastLimit(Exception):
    """A process was stopped for its time or its memory."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int
    sample: int | None = None  # how many sources were run, where `seconds` is scaled up from some of them


def median_of(work: Callable[[], object], check: Callable[[object], None], budget: float) -> Timing:
    """Runs at least once, and again while the budget lasts. Peak memory is what the runs add to the process."""
    Path("/proc/self/clear_refs").write_text("5")
    before, times = _high_water_mark(), []
    while not times or (len(times) < MOST_RUNS and sum(times) + times[-1] <= budget):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        check(result)
    return Timing(statistics.median(times), _high_water_mark() - before)


def time_process(
    command: Sequence[str | Path],
    folder: Path,
    env: dict[str, str] | None = None,
    limit: float = math.inf,
    statuses: Sequence[int] = (0,),
) -> Timing:
    """A child's rusage starts from its parent's memory, so its own peak is sampled while it runs."""
    log, peak, start = folder / "process.log", 0, time.perf_counter()
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as child:
        while child.poll() is None:
            peak = max(peak, _high_water_mark(child.pid))
            if (seconds := time.perf_counter() - start) > limit or peak > MOST_BYTES:
                child.kill()
                raise PastLimit(f"stopped after {seconds:.0f} s, at {peak / 1e6:,.0f} MB")
            time.sleep(0.005)
    if child.returncode not in statuses:
        raise SystemExit(f"{command[0]} failed:\n{log.read_text()}")
    return Timing(time.perf_counter() - start, peak)


def _high_water_mark(process: int | str = "self") -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) << 10 if found else 0
