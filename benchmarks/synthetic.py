"""A seeded generator of large, program-like rule tables. They are synthetic: no real program is behind them.

Procedures have log-normal sizes and lie in layers. Calls go a few layers down, most of them to a few popular callees,
and now and then back up, which makes recursion. Blocks form a line, with forward branches and loops. Each block is an
assignment or a call; calls pass arguments and the globals, and return a value and the globals.

    python benchmarks/synthetic.py FOLDER --nodes 30000000
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

LAYERS = 24
GLOBALS, PARAMETERS = 3, 3
RESULT = 1 + GLOBALS  # facts: zero, the globals, the result, the parameters, then other locals
FIRST_PARAMETER = RESULT + 1
FEWEST_FACTS = FIRST_PARAMETER + PARAMETERS + 2
CALLS, BRANCHES, LOOPS, RECURSION, OVERWRITES = 0.10, 0.25, 0.04, 0.002, 0.7

Columns = dict[str, np.ndarray]


@dataclass
class Program:
    rng: np.random.Generator
    blocks: np.ndarray  # by procedure; the last block is its exit
    facts: np.ndarray
    proc: np.ndarray  # by statement, which is every other block
    block: np.ndarray

    def variable(self, statements: np.ndarray, first: int = 1) -> np.ndarray:
        """A variable for each statement, the low-numbered ones more often."""
        choices = self.facts[self.proc[statements]] - first
        return first + (choices * self.rng.random(len(statements)) ** 1.5).astype(np.int64)

    def at(self, statements: np.ndarray, **others: np.ndarray) -> Columns:
        return {"proc": self.proc[statements], "block": self.block[statements], **others}


def write_program(folder: Path, nodes: int, seed: int = 0, sources: int = 65_536) -> None:
    """Write tables of at least this many nodes. The values of `sources` assignments are tagged `source`."""
    program = _outline(np.random.default_rng(seed), nodes)
    rng, statements = program.rng, np.arange(len(program.proc))
    is_call = rng.random(len(statements)) < CALLS
    calls, assignments = statements[is_call], statements[~is_call]
    target, result = program.variable(assignments), program.variable(calls, RESULT)
    overwrites = rng.random(len(assignments)) < OVERWRITES
    tagged = rng.choice(len(assignments), min(sources, len(assignments)), replace=False)
    source_nodes = program.at(assignments[tagged], fact=target[tagged], tag=np.full(len(tagged), "source"))
    tables = {
        "intra": _control_flow(program, assignments),
        "flow": [program.at(assignments, src_fact=program.variable(assignments), dst_fact=target) for _ in range(2)],
        "kill": [
            program.at(assignments[overwrites], fact=target[overwrites]),
            program.at(calls, fact=result),
            *(program.at(calls, fact=np.full(len(calls), fact)) for fact in range(1, RESULT)),
        ],
        "inter": _calls(program, calls, result),
        "facts": [dict(zip(("proc", "fact"), _spread(program.facts), strict=True))],
        "tags": [{**source_nodes, "block": source_nodes["block"] + 1}],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, parts in tables.items():
        pq.write_table(pa.concat_tables(map(pa.table, parts)), folder / f"{name}.parquet")


def _spread(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(i, j) for each j below sizes[i]."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]


def _outline(rng: np.random.Generator, nodes: int) -> Program:
    blocks = np.clip(rng.lognormal(3.5, 0.9, nodes // 400 + LAYERS), 4, 2_000).astype(np.int64)
    facts = FEWEST_FACTS + (2.5 * np.sqrt(blocks) * rng.lognormal(0, 0.4, len(blocks))).astype(np.int64)
    procs = max(int(np.searchsorted(np.cumsum(blocks * facts), nodes)) + 1, LAYERS)
    return Program(rng, blocks[:procs], facts[:procs], *_spread(blocks[:procs] - 1))


def _control_flow(program: Program, assignments: np.ndarray) -> list[Columns]:
    rng, exits = program.rng, program.blocks[program.proc] - 1
    branches, loops = (assignments[rng.random(len(assignments)) < share] for share in (BRANCHES, LOOPS))
    steps = [
        (np.arange(len(exits)), 1),
        (branches, 1 + rng.geometric(0.3, len(branches))),
        (loops, -rng.geometric(0.15, len(loops))),
    ]
    return [
        {
            "proc": program.proc[at],
            "src_block": program.block[at],
            "dst_block": (program.block[at] + step).clip(0, exits[at]),
        }
        for at, step in steps
    ]


def _calls(program: Program, calls: np.ndarray, result: np.ndarray) -> list[Columns]:
    """Calls from the last layer go to library functions, which have no rules."""
    rng, per_layer = program.rng, len(program.blocks) // LAYERS
    drop = np.where(
        rng.random(len(calls)) < RECURSION, -rng.integers(2, size=len(calls)), rng.geometric(0.5, len(calls))
    )
    layer = np.maximum(program.proc[calls] // per_layer + drop, 0)
    calls, result, layer = (column[layer < LAYERS] for column in (calls, result, layer))
    callee = layer * per_layer + (per_layer * rng.random(len(calls)) ** 2).astype(np.int64)
    caller, block, exits = program.proc[calls], program.block[calls], program.blocks[callee] - 1

    def rows(kind: str, src_fact: np.ndarray | int, dst_fact: np.ndarray | int) -> Columns:
        ends = (caller, block, callee, 0) if kind == "call" else (callee, exits, caller, block + 1)
        names = ["src_proc", "src_block", "dst_proc", "dst_block", "kind", "site", "src_fact", "dst_fact"]
        return dict(zip(names, map(np.array, np.broadcast_arrays(*ends, kind, calls, src_fact, dst_fact)), strict=True))

    return [
        *(rows("call", program.variable(calls), FIRST_PARAMETER + index) for index in range(PARAMETERS)),
        *(rows(kind, fact, fact) for kind in ("call", "return") for fact in range(1, RESULT)),
        rows("return", RESULT, result),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nodes", type=int, default=30_000_000)
    parser.add_argument("--sources", type=int, default=65_536)
    parser.add_argument("--seed", type=int, default=0)
    write_program(**vars(parser.parse_args()))
