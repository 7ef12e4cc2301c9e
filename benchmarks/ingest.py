"""Times ingest on synthetic tables of two sizes, ten times apart, and checks every number that it gives.

    python benchmarks/ingest.py [--rows 10000000] [--case names.csv ...]

Rows are shuffled, the worst order. Each measurement is a process of its own, so that its peak memory is its own, and
the figures are medians.
"""

import argparse
import gzip
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from dyetrace.kernels.common.codes import CALL, PLAIN
from dyetrace.stages.ingest.graph import ingest
from dyetrace.stages.ingest.select import select_sources
from dyetrace.stages.model.inputs import GraphInput, ReadOptions, find_tables

CASES = ["shape.csv", "names.csv", "names.parquet", "edges.txt", "named-edges.txt.gz"]
# Only on request, as they are far slower. The opening, an edge with a site, one without, and the closing:
MARKUP = {
    "edges.dot": ("digraph {", '{} -> {} [label="call", site={}];', '{} -> {} [label="a"];', "}"),
    "edges.graphml": (
        '<graphml><graph edgedefault="directed">',
        '<edge source="{}" target="{}"><data key="label">call</data><data key="site">{}</data></edge>',
        '<edge source="{}" target="{}"><data key="label">a</data></edge>',
        "</graph></graphml>",
    ),
}
BLOCKS, FACTS = 64, 128
ROWS_A_PROCEDURE = {"intra": 640, "kill": 700, "gen": 300, "flow": 700, "inter": 100}
PROCEDURE_ROWS = sum(ROWS_A_PROCEDURE.values())  # 10 million rows are 4,098 procedures, with 33 million nodes
PREFIXES = {"proc": "function_", "block": "bb", "fact": "v", "site": "call", "src": "value_", "dst": "value_"}
COLUMNS = {
    "intra": ["proc", "src_block", "dst_block"],
    "kill": ["proc", "block", "fact"],
    "gen": ["proc", "block", "fact"],
    "flow": ["proc", "block", "src_fact", "dst_fact"],
    "inter": ["src_proc", "src_block", "dst_proc", "dst_block", "site", "src_fact", "dst_fact"],
}


def rule_tables(rows):
    """Integer columns, in which every block has a way out and every procedure names every fact."""
    rng, procs = np.random.default_rng(1), rows // PROCEDURE_ROWS
    ranges = {"proc": (0, procs), "block": (0, BLOCKS), "fact": (1, FACTS), "site": (0, 1)}
    tables = {}
    for name, columns in COLUMNS.items():
        count = procs * ROWS_A_PROCEDURE[name]
        table = tables[name] = {column: rng.integers(*ranges[part_of(column)], count) for column in columns}
        table[columns[0]], turn = np.divmod(rng.permutation(count), ROWS_A_PROCEDURE[name])
        if name == "intra":
            table["src_block"] = turn % BLOCKS
        elif name == "kill":
            table["fact"] = 1 + turn % (FACTS - 1)
    tables["inter"]["site"] = rng.permutation(len(tables["inter"]["site"]))
    return tables, (procs, BLOCKS, FACTS)


def edge_list(rows):
    rng, nodes = np.random.default_rng(2), rows // 2
    site = np.where(rng.random(rows) < 0.2, rng.integers(0, rows // 50, rows), -1)
    return {"src": rng.permutation(rows) % nodes, "dst": rng.integers(0, nodes, rows), "site": site}, nodes


def part_of(column):
    return column.rpartition("_")[2]


def spell(column, ids, named):
    """Padded, so that the order of the names is that of the numbers behind them."""
    digits = pa.array(ids).cast(pa.string())
    width = 3 if part_of(column) in ("block", "fact") else 8
    return (
        pc.binary_join_element_wise(PREFIXES[part_of(column)], pc.ascii_lpad(digits, width, "0"), "")
        if named
        else digits
    )


def write_case(case, rows, folder):
    named = case.startswith("name")
    if case in MARKUP:
        opening, call, plain, closing = MARKUP[case]
        lines = (
            (plain if edge[2] < 0 else call).format(*edge) for edge in zip(*edge_list(rows)[0].values(), strict=True)
        )
        (folder / case).write_text("\n".join([opening, *lines, closing]))
        return
    if "edges" in case:
        edges, _ = edge_list(rows)
        call = pc.binary_join_element_wise("call_i", spell("site", edges["site"].clip(0), False), "\t")
        ends = [spell(end, edges[end], named) for end in ("src", "dst")]
        lines = pc.binary_join_element_wise(*ends, pc.if_else(edges["site"] < 0, "a", call), "\t")
        data = pc.binary_join(pa.ListArray.from_arrays([0, rows], lines), "\n")[0].as_buffer().to_pybytes()
        (folder / case).write_bytes(gzip.compress(data, 1) if case.endswith(".gz") else data)
        return
    write = pyarrow.parquet.write_table if case.endswith(".parquet") else pyarrow.csv.write_csv
    for name, columns in rule_tables(rows)[0].items():
        table = pa.table({column: spell(column, ids, named) if named else ids for column, ids in columns.items()})
        table = table.append_column("kind", pa.repeat("call", len(table))) if name == "inter" else table
        write(table, folder / (name + Path(case).suffix))


def verify_edges(result, rows):
    edges, nodes = edge_list(rows)
    got, calls = result.rules.edges, edges["site"] >= 0
    assert result.catalog.nodes == nodes
    assert np.array_equal(got.src, edges["src"]) and np.array_equal(got.dst, edges["dst"])
    assert np.array_equal(got.kind, np.where(calls, CALL, PLAIN))
    assert np.array_equal(result.catalog.sites.cast(pa.int64()).take(got.site[calls]), edges["site"][calls])


def verify_rules(result, rows):
    (tables, shape), rules = rule_tables(rows), result.rules
    intra, kill, gen, flow, inter = tables.values()
    ends = [(inter[f"{end}_proc"] * BLOCKS + inter[f"{end}_block"]) * FACTS for end in ("src", "dst")]
    assert result.catalog.nodes == np.prod(shape)
    for got, *expected in [
        (rules.intra.src, intra["proc"] * BLOCKS + intra["src_block"]),
        (rules.intra.dst, intra["proc"] * BLOCKS + intra["dst_block"]),
        (rules.kill_block, kill["proc"] * BLOCKS + kill["block"]),
        (rules.kill_fact, kill["fact"]),
        (rules.flow_block, gen["proc"] * BLOCKS + gen["block"], flow["proc"] * BLOCKS + flow["block"]),
        (rules.flow_src, 0 * gen["fact"], flow["src_fact"]),
        (rules.flow_dst, gen["fact"], flow["dst_fact"]),
        (rules.edges.src, ends[0] + inter["src_fact"], ends[0]),
        (rules.edges.dst, ends[1] + inter["dst_fact"], ends[1]),
        (rules.edges.site, inter["site"], inter["site"]),
    ]:
        assert np.array_equal(got, np.concatenate(expected))


def time_selection(catalog, count):
    """Names some nodes, and finds them again by those names."""
    rows = np.unique(np.random.default_rng(3).integers(0, catalog.nodes, count))
    table = pa.table(catalog.columns(rows))
    start = time.perf_counter()
    sources = select_sources(table, catalog, ReadOptions(), "error", "sources")
    seconds = time.perf_counter() - start
    assert np.array_equal(sources.seeds.nodes, rows)
    return seconds


def measure(case, rows, folder):
    shape = (rows // PROCEDURE_ROWS, BLOCKS, FACTS) if case.startswith("shape") else None
    graph = (
        GraphInput(edges=folder / case) if "edges" in case else GraphInput(tables=find_tables(folder)[0], shape=shape)
    )
    pa.array([0])  # Arrow finishes its imports at the first array
    start, cpu_start = time.perf_counter(), time.process_time()
    result = ingest(graph)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    assert not result.warnings, result.warnings
    (verify_edges if "edges" in case else verify_rules)(result, rows)
    return result.catalog.nodes, wall, cpu, peak, time_selection(result.catalog, 65_536)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--case", choices=[*CASES, *MARKUP], nargs="+", default=CASES)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{'case':20}{'rows':>12}{'nodes':>12}{'wall s':>8}{'CPU s':>8}{'peak GiB':>10}{'select 65,536 s':>17}")
    for case in options.case:
        for rows in (options.rows // 10, options.rows):
            with tempfile.TemporaryDirectory() as folder:
                in_new_process(write_case, case, rows, Path(folder))
                runs = [in_new_process(measure, case, rows, Path(folder)) for _ in range(options.repeats)]
            nodes, wall, cpu, peak, select = np.median(runs, axis=0)
            print(f"{case:20}{rows:12,}{nodes:12,.0f}{wall:8.2f}{cpu:8.2f}{peak:10.2f}{select:17.3f}", flush=True)


if __name__ == "__main__":
    main()
