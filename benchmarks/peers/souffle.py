"""Compiled Soufflé, as a whole process from fact files. It finds its own summary edges. Compiling is not timed."""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from stopwatch import time_process
from workloads import KIND_NAMES

from dyetrace.kernels.common import usable_cores
from dyetrace.stages.solver.digraph import tails_of


@cache
def souffle_command(name, scratch):
    """Compiles the program of that name. The command reads its facts from the folder that it is run in."""
    subprocess.run(["souffle", "--jobs=auto", "-o", scratch / name, Path(__file__).with_name(f"{name}.dl")], check=True)
    return [scratch / name, "-j", str(usable_cores()), "-F", ".", "-D", "."]


def run_souffle(graph, sources, scratch):
    edges = np.stack([tails_of(graph), graph.col_idx, graph.site], axis=1)
    for kind, name in KIND_NAMES.items():
        columns = 3 if name in ("call", "return") else 2
        np.savetxt(scratch / f"{name}.facts", edges[graph.kind == kind, :columns], "%d", "\t")
    np.savetxt(scratch / "source.facts", sources, "%d")
    timing = time_process(souffle_command("realizable", scratch), scratch)
    reached = np.loadtxt(scratch / "reached.csv", np.int64, ndmin=2)
    return timing, reached[np.argsort(reached[:, 0]), 1]
