"""Random rule tables, from files to answers, against the textbook solver."""

import csv
import random
from itertools import product

import pyarrow.parquet
import pytest
from graphs import DIRECTIONS, PATHS
from tables import table_of
from tabulation import Tabulation, nodes_of

from dyetrace.pipeline import prepare

PARTS = "proc block fact"
LABELS = ["", "", "", "alias", "heap"]


def random_tables(rng, shape):
    """Few names, so that rules meet and calls recurse. Without a shape, each procedure draws its own."""
    procs = ["0", "1", "2"] if shape else ["main", "a:b", "7", "007"]
    blocks = {proc: ["0", "1", "2", "3"] if shape else rng.sample(["0", "1", "10", "9", "exit"], 3) for proc in procs}
    facts = {proc: ["0", "1", "2"] if shape else ["0", *rng.sample(["-1", "00", "NA", "x", "é"], 2)] for proc in procs}

    def rule(*parts):
        proc = rng.choice(procs)
        return proc, *(rng.choice(LABELS if part is LABELS else part[proc]) for part in parts)

    def inter():
        (src_proc, src, src_fact), (dst_proc, dst, dst_fact) = rule(blocks, facts), rule(blocks, facts)
        kind = rng.choices(["call", "return", "jump", ""], [10, 10, 1, 1])[0]
        caller = {"call": src_proc, "return": dst_proc}.get(kind)
        site = f"{rng.choice('sst')}{procs.index(caller)}" if caller else ""
        passed = (src_fact, dst_fact) if rng.random() < 0.8 else ("", "")
        return src_proc, src, dst_proc, dst, kind, site, *passed, rng.choice(LABELS)

    tables = {
        "intra": [rule(blocks, blocks, LABELS) for _ in range(rng.randint(6, 14))],
        "kill": [rule(blocks, facts) for _ in range(rng.randint(0, 8))],
        "gen": [rule(blocks, facts) for _ in range(rng.randint(0, 4))],
        "flow": [rule(blocks, facts, facts, LABELS) for _ in range(rng.randint(0, 8))],
        "inter": [inter() for _ in range(rng.randint(2, 14))],
        "facts": [rule(facts) for _ in range(rng.randint(0, 2))],
    }
    # A name that nothing defines is refused beside its near miss.
    tables["intra"] += [(proc, *rng.sample(blocks[proc], 2), "") for proc in procs if proc.endswith("7")]
    tables["facts"] += [(proc, "00") for proc in procs if "00" in facts[proc]]
    left_only_by_inter = {row[:2] for row in tables["inter"]} - {row[:2] for row in tables["intra"]}
    for role in ("gen", "flow"):  # such a rule is refused
        tables[role] = [row for row in tables[role] if row[:2] not in left_only_by_inter]
    return tables


def write_in_any_format(rng, folder, role, rows):
    table, suffix = table_of(role, rows), rng.choice([".csv", ".tsv", ".facts", ".parquet"])
    if suffix == ".parquet":
        pyarrow.parquet.write_table(table, folder / (role + suffix))
        return
    with (folder / (role + suffix)).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=rng.choice(",;") if suffix == ".csv" else "\t")
        writer.writerows(rows if suffix == ".facts" else [table.column_names, *rows])


def nodes_in(table, role):
    return list(zip(*(table[f"{role}_{part}"].to_pylist() for part in PARTS.split()), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_agree_with_tabulation(seed, engine_name, tmp_path):
    rng = random.Random(f"{engine_name} {seed}")
    shape = (3, 4, 3) if seed % 3 == 0 else None
    tables = random_tables(rng, shape)
    for role, rows in tables.items():
        write_in_any_format(rng, tmp_path, role, rows)
    graph = {"tables": tmp_path, "shape": shape and dict(zip(["procs", "blocks", "facts"], shape, strict=True))}
    prepared = prepare(graph, store=tmp_path / "store", engine=engine_name)
    nodes = nodes_of(tables, shape)
    for paths, direction in product(PATHS, DIRECTIONS):
        ignore, barriers = (
            rng.sample(["alias", "heap"], rng.randint(0, 2)),
            rng.sample(sorted(nodes), rng.randint(0, 3)),
        )
        textbook = Tabulation(tables, nodes, paths, direction, ignore, barriers)
        query = {"paths": paths, "direction": direction, "ignore": ignore, "barriers": table_of(PARTS, barriers)}

        pairs = prepared.solve(query, sources="all", outputs=["pairs"])["pairs"]
        found = zip(nodes_in(pairs, "source"), nodes_in(pairs, "sink"), strict=True)
        assert sorted(found) == sorted((node, sink) for node in nodes for sink in textbook.reached([node]))

        seeds = rng.sample(sorted(nodes), 3)
        named = table_of(f"{PARTS} name", [(*seed, "together") for seed in seeds])
        pairs = prepared.solve(query, sources=named, outputs=["pairs"])["pairs"]
        assert sorted(nodes_in(pairs, "sink")) == sorted(textbook.reached(seeds))
