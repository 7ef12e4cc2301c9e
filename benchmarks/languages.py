"""Times `require` and `slice`, as whole processes with an empty store, and checks what they give.

    python benchmarks/languages.py fields GRAPH... [--peer FOLDER]    calls and fields together
    python benchmarks/languages.py typestate GRAPH                    eight states, against the product built by hand
    python benchmarks/languages.py slice GRAPH...                     between 100 sources and 100 sinks

For `fields`, rows are `src dst label index` with the labels op, cp, ob and cb, and FOLDER is a build of
sdingcn/mutual-refinement. The other graphs are SVF's edge lists.
"""

import argparse
import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
from stopwatch import PastLimit, time_process

FIELDS = 'paths = "matched"\nrequire = "Fields -> (ob_i Fields cb_i)*"\noutputs = ["counts", "slice"]\n'
STATES, EVENT_SHARE, ENDS = 8, 0.03, 100
# How many files are open, up to a limit; the last state is a use with none open.
MOVES = {
    (state, event): target
    for state in range(STATES - 1)
    for event, target in (
        ("open", min(state + 1, STATES - 2)),
        ("close", max(state - 1, 0)),
        ("use", state or STATES - 1),
    )
} | {(STATES - 1, event): STATES - 1 for event in ("open", "close", "use")}


def run(folder, graph, query, engine):
    """Returns the process's timing, the seconds of its stages after `ingest`, and the query's figures."""
    shutil.rmtree(folder / ".dyetrace", ignore_errors=True)
    (folder / "job.toml").write_text(f"[graph]\n{graph}\n[[query]]\n{query}")
    timing = time_process([sys.executable, "-m", "dyetrace.pipeline", "run", "job.toml", "--engine", engine], folder)
    summary = json.loads((folder / "dyetrace-out/job/run.json").read_text())
    seconds = sum(stage["seconds"] for stage in summary["stages"] if stage["name"] != "ingest")
    return timing, seconds, summary["queries"]["query"]


def show(name, timing, seconds, note):
    print(
        f"{name:<24}{timing.seconds:7.2f} s{timing.peak_bytes / 1e6:7,.0f} MB{seconds:7.2f} s after ingest  {note}",
        flush=True,
    )


def result(folder, name):
    return pyarrow.csv.read_csv(folder / f"dyetrace-out/job/query/{name}.csv")


def rows_of(graph):
    return [line.split() for line in pa.input_stream(graph).read().decode().splitlines()]


def write_rows(path, rows):
    path.write_text("".join(" ".join(row) + "\n" for row in rows))


def fields(folder, graph, options):
    source = f'edges = "{graph}"\nlabels = {{ call = "op", return = "cp" }}'
    timing, seconds, figures = run(folder, source, f'sources = "all"\n{FIELDS}', options.engine)
    pairs, name = figures["pairs"] - figures["sources"], graph.name.partition(".")[0]
    show(name, timing, seconds, f"{pairs:,} pairs of two nodes, {figures['slice_edges']:,} edges left")
    if options.peer:
        inputs = [options.peer.resolve() / "exp/taint" / f"{name}.{suffix}" for suffix in ("grammar", "dot")]
        try:
            timing = time_process([options.peer.resolve() / "main", *inputs, "refine"], folder, limit=options.limit)
        except PastLimit as stopped:
            return print(f"{'  mutual-refinement':<24}{stopped}")
        theirs = int(re.search(r"Pairs.*?(\d+)", (folder / "process.log").read_text())[1])
        print(f"{'  mutual-refinement':<24}{timing.seconds:7.2f} s{timing.peak_bytes / 1e6:7,.0f} MB")
        assert theirs == pairs, f"the peer has {theirs:,} pairs"


def typestate(folder, graph, options):
    rng, rows = random.Random(0), rows_of(graph)
    for row in rows:
        if len(row) == 3 and rng.random() < EVENT_SHARE:
            row[2] = rng.choice(["open", "close", "use"])
    write_rows(folder / "events.txt", rows)
    timing, plain, _ = run(folder, 'edges = "events.txt"', 'sources = "all"', options.engine)
    show("plain", timing, plain, "")
    rules = [f"S{state} -> {event} S{target}" for (state, event), target in MOVES.items()]
    require = "; ".join([*rules, f"S{STATES - 1} -> eps"])
    timing, seconds, figures = run(
        folder, 'edges = "events.txt"', f'sources = "all"\nrequire = "{require}"', options.engine
    )
    show(f"{STATES} states", timing, seconds, f"{seconds / plain:.1f} times plain, {figures['pairs']:,} pairs")
    counts, nodes = result(folder, "counts"), sorted({int(name) for row in rows for name in row[:2]})
    layers = [
        [str(int(src) * STATES + state), str(int(dst) * STATES + MOVES.get((state, rest[0]), state)), *rest]
        for src, dst, *rest in rows
        for state in range(STATES)
    ]
    write_rows(
        folder / "product.txt", layers + [[str(node * STATES + at)] * 2 for node in nodes for at in (0, STATES - 1)]
    )
    for name, state in ("sources", 0), ("sinks", STATES - 1):
        write_rows(folder / f"{name}.csv", [["node"], *([str(node * STATES + state)] for node in nodes)])
    timing, seconds, _ = run(
        folder, 'edges = "product.txt"', 'sources = "sources.csv"\nsinks = "sinks.csv"', options.engine
    )
    show("the product, by hand", timing, seconds, "")
    assert figures["exact"] and result(folder, "counts")["reached"].equals(counts["reached"]), "the two differ"


def slices(folder, graph, options):
    """The slice must join the same pairs as the whole graph."""
    rng, nodes = random.Random(0), sorted({int(name) for row in rows_of(graph) for name in row[:2]})
    ends = f'sources = {rng.sample(nodes, ENDS)}\nsinks = {rng.sample(nodes, ENDS)}\nmissing = "skip"\n'
    timing, seconds, figures = run(folder, f'edges = "{graph}"', ends + 'outputs = ["pairs", "slice"]', options.engine)
    show(graph.name, timing, seconds, f"{figures['slice_edges']:,} edges for {figures['pairs']:,} pairs")
    pairs = result(folder, "pairs")
    shutil.copy(folder / "dyetrace-out/job/query/slice.csv", folder)
    again = run(folder, 'edges = "slice.csv"', ends + 'outputs = ["pairs", "slice"]', options.engine)[2]
    assert again["slice_edges"] == figures["slice_edges"], "the slice of the slice is smaller"
    assert [
        it for it in pairs.to_pylist() if it not in result(folder, "pairs").to_pylist() and it["source"] != it["sink"]
    ] == []


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=(tasks := {"fields": fields, "typestate": typestate, "slice": slices}))
    parser.add_argument("graphs", nargs="+", type=Path)
    parser.add_argument("--engine", default="cpu", choices=["cpu", "gpu", "auto"])
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--limit", type=float, default=60, help="seconds, past which the peer is stopped")
    options = parser.parse_args()
    for graph in options.graphs:
        with tempfile.TemporaryDirectory() as scratch:
            tasks[options.what](Path(scratch), graph.resolve(), options)


if __name__ == "__main__":
    main()
