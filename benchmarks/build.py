"""Times the CSR build of synthetic rules, 4,096 procedures x 64 blocks x 128 facts, and of a tenth as many.

    python benchmarks/build.py [--engine cpu] [--engine gpu] [--procs 4096]

A time covers the whole stage: the size check, the host's sorting, the kernels, the read-back and the layout hash.
Each size runs in a fresh process, whose peak memory is printed, after a tiny build has compiled the kernels. Sampled
rows are checked against the rules, and the engines' layout hashes against each other.
"""

import argparse
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import numpy as np

from dyetrace.kernels.common.codes import CALL, PLAIN, RETURN
from dyetrace.kernels.common.csr import Edges, Graph, Rules
from dyetrace.kernels.common.edge_sort import columns
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.solver.build import build

BLOCKS, FACTS = 64, 128
CALLS, KILLS, FLOWS = 4, 4, 2  # calls a procedure; kills a block; gen and flow rules a block
RUNS, SAMPLED_ROWS = 5, 300


@dataclass(frozen=True)
class Result:
    device: str
    nodes: int
    edges: int
    layout_hash: str
    seconds: list[float]
    cpu_seconds: float
    peak_bytes: int
    idle_bytes: int


def edges(src, dst, kind, site, labels) -> Edges:
    src, dst, kind, site, labels = (
        each.astype(np.uint32) for each in np.broadcast_arrays(src, dst, kind, site, labels)
    )
    return Edges(src, dst, kind.astype(np.uint8), site, labels)


def synthetic_rules(procs: int) -> Rules:
    """Each procedure is a chain of blocks, a quarter of which also branch. Calls pass every fact."""
    rng = np.random.default_rng(0)
    blocks = np.arange(procs * BLOCKS, dtype=np.uint32)
    chain, forks = blocks[blocks % BLOCKS < BLOCKS - 1], blocks[rng.random(len(blocks)) < 0.25]
    targets = np.concatenate([chain + 1, forks - forks % BLOCKS + rng.integers(0, BLOCKS, len(forks))])
    intra = edges(np.concatenate([chain, forks]), targets, PLAIN, 0, rng.random(len(targets)) < 0.1)
    callers, entries = rng.choice(chain, procs * CALLS), rng.integers(0, procs, procs * CALLS) * BLOCKS
    ends = np.concatenate([callers, entries + BLOCKS - 1]), np.concatenate([entries, callers + 1])
    inter = edges(*ends, np.repeat([CALL, RETURN], len(callers)), np.tile(np.arange(len(callers)), 2), 0)
    killing, flowing = (rng.permutation(np.repeat(blocks, count)) for count in (KILLS, FLOWS))
    killed, (src, dst) = (rng.integers(1, FACTS, size, np.uint32) for size in (len(killing), (2, len(flowing))))
    src[::2] = 0
    layout = np.arange(procs + 1, dtype=np.uint32) * BLOCKS, np.full(procs, FACTS, np.uint32)
    return Rules(*layout, intra, inter, edges(blocks[:0], 0, 0, 0, 0), killing, killed, flowing, src, dst, 0 * dst)


def expected_row(rules: Rules, node: int) -> list[tuple[int, ...]]:
    block, fact = divmod(node, FACTS)
    flows = (rules.flow_block == block) & (rules.flow_src == fact)
    survives = fact not in rules.kill_fact[rules.kill_block == block]
    row = set()
    for table, facts in ((rules.intra, [*rules.flow_dst[flows].tolist(), *[fact] * survives]), (rules.inter, [fact])):
        for _, dst, *rest in zip(*(column[table.src == block].tolist() for column in columns(table)), strict=True):
            row |= {(dst * FACTS + each, *rest) for each in facts}
    return sorted(row)


def check(rules: Rules, graph: Graph) -> None:
    rng = np.random.default_rng(1)
    ruled = rules.flow_block * FACTS + rules.flow_src, rules.kill_block * FACTS + rules.kill_fact
    for node in np.concatenate([rng.choice(nodes, SAMPLED_ROWS // 3) for nodes in (graph.nodes, *ruled)]).tolist():
        row = slice(*graph.row_ptr[node : node + 2])
        found = zip(
            *(each[row].tolist() for each in (graph.col_idx, graph.kind, graph.site, graph.labels)), strict=True
        )
        if list(found) != expected_row(rules, node):
            raise SystemExit(f"row {node} is wrong")


def measure(engine_name: str, procs: int) -> Result:
    engine = open_engine(engine_name)
    build(engine, synthetic_rules(1), (1, BLOCKS, FACTS))
    idle_bytes, rules, seconds = peak_bytes(), synthetic_rules(procs), []
    cpu_start = time.process_time()
    for _ in range(RUNS):
        built = None
        start = time.perf_counter()
        built = build(engine, rules, (procs, BLOCKS, FACTS))
        seconds.append(time.perf_counter() - start)
    cpu_seconds, graph = (time.process_time() - cpu_start) / RUNS, built.graph
    check(rules, graph)
    size = graph.nodes, len(graph.col_idx)
    return Result(engine.device, *size, built.layout_hash, seconds, cpu_seconds, peak_bytes(), idle_bytes)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def report(engine_name: str, procs: int) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        result = process.submit(measure, engine_name, procs).result()
    median = statistics.median(result.seconds)
    print(
        f"{result.device}: {result.nodes:,} nodes, {result.edges:,} edges: median {median:.3f} s "
        f"(first {result.seconds[0]:.3f} s, CPU {result.cpu_seconds:.2f} s), peak {result.peak_bytes / 1e9:.2f} GB, "
        f"layout {result.layout_hash[:16]}"
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", action="append", choices=["cpu", "gpu"])
    parser.add_argument("--procs", type=int, default=4096)
    arguments, hashes = parser.parse_args(), set()
    for engine_name in arguments.engine or ["cpu"]:
        small, large = (report(engine_name, procs) for procs in (round(arguments.procs / 10), arguments.procs))
        slower = statistics.median(large.seconds) / statistics.median(small.seconds)
        larger = (large.peak_bytes - large.idle_bytes) / max(1, small.peak_bytes - small.idle_bytes)
        print(f"  10 x the input: {slower:.1f} x the time, {larger:.1f} x the memory above an idle process's")
        hashes.add((small.layout_hash, large.layout_hash))
    if len(hashes) > 1:
        raise SystemExit("the engines built different graphs")


if __name__ == "__main__":
    main()
