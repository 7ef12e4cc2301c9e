import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from answers import Program, program, table_of
from graphs import random_edges

from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.reference.paths import Reference
from dyetrace.stages.report.options import ReportOptions, Rollup
from dyetrace.stages.report.tables import files, streams
from dyetrace.stages.report.write import result_tables, write_report

EVERY_TABLE = ("counts", "pairs", "hits")
ODD_NAMES = ["=1+1", "+x", "-2", "@SUM(A1)", "007", "17", "1:2:0", "'a", 'say "hi", é', "a;=b", "two\nlines", "NA"]


def written(results, folder, outputs=EVERY_TABLE, **options):
    write_report(folder, ReportOptions("q", outputs, **options), results, folder)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_counts_pairs_and_hits_are_in_node_order_with_a_row_for_everyone(tmp_path):
    results = program("10 9 a; 9 b a; a 10 a; c c a").results(["a", "c", 10], ["b", 9, "a"])
    assert written(results, tmp_path) == {
        "counts.csv": b"source,reached\n10,2\na,3\nc,0\n",
        "pairs.csv": b"source,sink\n10,9\n10,b\na,9\na,a\na,b\n",
        "hits.csv": b"sink,hits\n9,2\na,1\nb,2\n",
    }


def test_measures_and_rollups_have_their_columns(tmp_path):
    sinks = pa.table({"node": ["y", "z"], "severity": [-2, 5], "file": ["b.c", "a,c"]})
    measures = [("risk", "severity", "sum"), ("worst", "severity", "argmax"), ("size", "severity", "moments")]
    results = program("w y a; x y a; x z a; v v a").results(["v", "w", "x"], sinks, measures)
    files = written(results, tmp_path, ("counts",), rollups=(Rollup("by_file", "file", "hits * severity", "add"),))
    assert files == {
        "counts.csv": b"source,reached,risk,worst,size_mean,size_var\nv,0,0,,,\nw,1,-2,y,-2,0\nx,2,3,z,1.5,12.25\n",
        "rollup-by_file.csv": b'file,value\n"a,c",5\nb.c,-4\n',
    }


def test_a_rollup_may_go_by_the_sinks_own_name_or_file(tmp_path):
    results = program("x y a; y z a", [("y", "a.c", 1), ("z", "a.c", 2)]).results()
    rollups = (Rollup("nodes", "Node", "hits", "max"), Rollup("files", "file", "hits", "add"))
    assert written(results, tmp_path, (), rollups=rollups) == {
        "rollup-nodes.csv": b"Node,value\nx,1\ny,2\nz,3\n",
        "rollup-files.csv": b"file,value\na.c,5\n,1\n",
    }


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_the_parts_of_a_name_follow_even_where_two_nodes_read_alike(form, tmp_path):
    intra = table_of("proc src_block dst_block", [("a", "b:c", "b:c"), ("a:b", "c", "c")])
    results = Program.of(GraphInput(tables={"intra": intra})).results()
    written(results, tmp_path, format=form)
    path = tmp_path / f"pairs.{form}"
    read = pq.read_table(path).to_pylist() if form == "parquet" else None
    header, *rows = rows_of(path) if read is None else [list(read[0]), *(list(row.values()) for row in read)]
    assert " ".join(header) == "source sink source_proc source_block source_fact sink_proc sink_block sink_fact"
    assert rows == [["a:b:c:0"] * 2 + ["a", "b:c", "0"] * 2, ["a:b:c:0"] * 2 + ["a:b", "c", "0"] * 2]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_bytes_depend_on_neither_the_engine_nor_the_cuts_of_the_stream(form, engine_name, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "PIECE_ROWS", 16)
    graph = program(random_edges(1, nodes=50))
    expected = written(graph.results(), tmp_path, format=form)
    monkeypatch.setattr(files, "CSV_BATCH_ROWS", 3)
    results = graph.results(engine=engine_name)
    stream = np.concatenate(list(results.pairs()))
    for seed in range(3):
        pieces = np.split(stream, np.sort(np.random.default_rng(seed).integers(0, len(stream), 10**seed)))
        assert written(replace(results, pairs=pieces.__iter__), tmp_path, format=form) == expected


@pytest.mark.parametrize("piece_rows", [1, 7, 1000])
def test_arrow_parquet_and_csv_hold_the_reference_solvers_pairs(piece_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "PIECE_ROWS", piece_rows)
    graph = program(random_edges(2))
    names = graph.catalog.text(np.arange(graph.catalog.nodes)).to_pylist()
    results = graph.results(sinks=names[::5])
    reference = Reference(graph.graph, *graph.question()[2:])
    expected = [[name, names[row]] for at, name in enumerate(names) for row in reference.reached([at]) if row % 5 == 0]
    written(results, tmp_path)
    written(results, tmp_path, format="parquet")
    assert rows_of(tmp_path / "pairs.csv")[1:] == expected
    for name, table in result_tables(ReportOptions("q", EVERY_TABLE), results).items():
        assert table.equals(pq.read_table(tmp_path / f"{name}.parquet"))
        assert [[str(cell) for cell in row.values()] for row in table.to_pylist()] == rows_of(tmp_path / f"{name}.csv")[
            1:
        ]


@pytest.mark.parametrize(("sources", "sinks"), [([], "all"), ("all", []), (["y"], ["x"])])
def test_an_empty_result_still_has_its_columns(sources, sinks, tmp_path):
    results = program("x y a").results(sources, sinks)
    files = written(results, tmp_path, (*EVERY_TABLE, "witnesses", "sarif", "html"))
    assert (files["pairs.csv"], files["witnesses.jsonl"]) == (b"source,sink\n", b"")
    written(results, tmp_path, format="parquet")
    assert pq.read_table(tmp_path / "pairs.parquet").schema == pa.schema({"source": pa.string(), "sink": pa.string()})


def test_a_stream_that_lost_pairs_is_an_error(tmp_path):
    results = replace(program("x y a").results(), pairs=lambda: iter([np.array([0, 1], np.uint32)]))
    with pytest.raises(RuntimeError, match="counted 3 pairs but listed 2"):
        written(results, tmp_path)


def test_names_can_be_kept_exact(tmp_path):
    written(program([(name, name, "a") for name in ODD_NAMES]).results(), tmp_path, spreadsheet_safe=False)
    assert sorted(rows_of(tmp_path / "pairs.csv")[1:]) == [[name, name] for name in sorted(ODD_NAMES)]


def test_the_spreadsheet_form_marks_as_text_what_would_be_a_formula_a_time_or_another_number(tmp_path):
    results = program([(name, name, "a") for name in ODD_NAMES]).results(measures=[("debt", "-1", "sum")])
    written(results, tmp_path, spreadsheet_safe=True)
    safe = [
        "'=1+1",
        "'+x",
        "'-2",
        "'@SUM(A1)",
        "'007",
        "17",
        "'1:2:0",
        "''a",
        'say "hi", é',
        "a;'=b",
        "two\nlines",
        "NA",
    ]
    assert sorted(rows_of(tmp_path / "counts.csv")[1:]) == [[name, "1", "-1"] for name in sorted(safe)]
    assert sorted(rows_of(tmp_path / "pairs.csv")[1:]) == [[name, name] for name in sorted(safe)]


def test_what_a_cached_run_needs_imports_no_heavy_library():
    modules = ", ".join(
        f"dyetrace.stages.report.{name}" for name in ("options", "outputs", "source_text", "merge", "terminal")
    )
    script = f"import sys, {modules}; print(*sorted({{'numpy', 'pyarrow'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
