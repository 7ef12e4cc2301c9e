"""Times the alias grammar on a folder of program expression graphs, beside the peers that are installed.

    python benchmarks/alias.py GRAPHS [--only REGEX] [--limit SECONDS]

The graphs are POCR's: `*.g` or `*.dig`, gzipped or not. Each solver is a whole process that counts the pairs in V, and
all that finish must agree. The peers are python-graphblas, and `souffle` and POCR's `aa` on the PATH.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from peers.souffle import souffle_command
from stopwatch import PastLimit, time_process

from dyetrace.kernels.gpu.runtime import hardware_adapters

GRAMMAR = "V -> (M? abar)* (M | fbar_i V f_i)? (a M?)*\nM -> dbar V d\n"
JOB = '[graph]\nedges = "graph.tsv"\ngrammar = "alias.grammar"\n[[query]]\nname = "all"\nsources = "all"\n'
SOLVER_STAGES = ("summarize", "schedule", "solve")


def write_inputs(graph, folder):
    """The graph as each solver reads it."""
    text = pa.input_stream(graph).read().decode()
    (folder / "graph.tsv").write_text(text)
    (folder / "alias.grammar").write_text(GRAMMAR)
    (folder / "job.toml").write_text(JOB)
    rows = np.array([[*line.split(), "0"][:4] for line in text.splitlines()])
    nodes, ends = np.unique(rows[:, :2], return_inverse=True)
    numbered = np.column_stack([ends.reshape(-1, 2), np.unique(rows[:, 3], return_inverse=True)[1]])
    np.savetxt(folder / "node.facts", range(len(nodes)), "%d")
    for name, label, columns in (("a", "a", 2), ("d", "d", 2), ("f", "f_i", 3)):
        np.savetxt(folder / f"{name}.facts", numbered[rows[:, 2] == label, :columns], "%d", "\t")


def run_dyetrace(engine, folder, limit):
    shutil.rmtree(folder / ".dyetrace", ignore_errors=True)
    command = [sys.executable, "-m", "dyetrace.pipeline", "run", "job.toml", "--engine", engine]
    timing, results = time_process(command, folder, limit=limit), folder / "dyetrace-out" / "job"
    stages = json.loads((results / "run.json").read_text())["stages"]
    solving = sum(stage["seconds"] for stage in stages if stage["name"] in SOLVER_STAGES)
    pairs = int(np.sum(pyarrow.csv.read_csv(results / "all" / "counts.csv")["reached"]))
    return timing, pairs, f"{solving:.2f} s in {', '.join(SOLVER_STAGES)}"


def peer(command, total):
    """`total` finds the number of pairs in what the command prints."""

    def run(folder, limit):
        timing = time_process(command, folder, limit=limit)
        return timing, int(re.search(total, (folder / "process.log").read_text())[1]), ""

    return run


def solvers(folder, with_peers):
    for engine in ["cpu", "gpu", "auto"] if hardware_adapters() else ["cpu"]:
        yield f"dyetrace, {engine}", lambda folder, limit, engine=engine: run_dyetrace(engine, folder, limit)
    if with_peers and find_spec("graphblas"):
        yield (
            "GraphBLAS",
            peer([sys.executable, Path(__file__).resolve().parent / "peers/alias_matrices.py"], r"(\d+)$"),
        )
    if with_peers and shutil.which("souffle"):
        yield "Soufflé", peer(souffle_command("alias", folder), r"value\s+(\d+)")
    if with_peers and shutil.which("aa"):
        yield "POCR", peer(["aa", "-focr", "graph.tsv"], r"#SEdges\s+(\d+)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", type=Path)
    parser.add_argument("--only", default="", help="the graphs whose names match this pattern")
    parser.add_argument("--limit", type=float, default=60, help="seconds, past which a solver is stopped")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    graphs = [path for path in options.graphs.iterdir() if {".g", ".dig"} & set(path.suffixes)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        chosen = dict(solvers(folder, not options.no_peers))
        for graph in sorted(graphs, key=lambda path: path.stat().st_size):
            if not re.search(options.only, graph.name):
                continue
            print(graph.name)
            write_inputs(graph, folder)
            totals = set()
            for name, run in chosen.items():
                try:
                    timing, pairs, note = run(folder, options.limit)
                except PastLimit as stopped:
                    print(f"  {name:<16}{stopped}", flush=True)
                    continue
                megabytes = timing.peak_bytes / 1e6
                print(f"  {name:<16}{timing.seconds:8.2f} s{megabytes:8,.0f} MB{pairs:15,} pairs  {note}", flush=True)
                totals.add(pairs)
            if len(totals) > 1:
                raise SystemExit("two solvers disagree")


if __name__ == "__main__":
    main()
