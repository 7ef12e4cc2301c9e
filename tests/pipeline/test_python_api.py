"""dyetrace.pipeline from Python."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from jobs import COUNTS, STAGES, dyetrace, ran, snapshot, write

from dyetrace.kernels.common.errors import DeviceMemoryError
from dyetrace.pipeline import Graph, InputError, Job, Query, prepare, run
from dyetrace.pipeline.job.file import sections_of
from dyetrace.pipeline.job.schema import Settings
from dyetrace.stages.solver.solve import Solver

pytestmark = pytest.mark.usefixtures("project")
DOCS = Path(__file__).parents[2] / "docs"


def rows(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def test_run_takes_a_file_and_flags_and_gives_arrow():
    result = run("job.toml", out="here", engine="cpu")
    assert (result.folder / "q/counts.csv").read_text() == COUNTS
    assert ran(result.summary) == STAGES
    assert rows(result.tables()["counts"]) == rows(result.tables("q")["counts"]) == [("x1", 6), ("x2", 4)]


def test_a_result_keeps_its_tables_when_the_input_changes():
    write(".", {"g.grammar": "S -> call copy?"})
    weights = np.array([3])
    query = Query(sources="sources.csv", sinks={"node": ["in"], "w": weights}, measure={"name": "m", "value": "w"})
    results = [run("job.toml"), run({"graph": {"edges": "edges.txt", "grammar": "g.grammar"}, "query": query})]
    weights[0] = 4
    write(".", {"g.grammar": "S -> ret", "sources.csv": "node\ny\n", "edges.txt": "y z\n"})
    assert rows(run("job.toml").tables()["counts"]) == [("y", 2)]
    write(".", {"sources.csv": None})
    assert [rows(it.tables()["counts"]) for it in results] == [[("x1", 6), ("x2", 4)], [("x1", 1, 3), ("x2", 1, 3)]]
    shutil.rmtree(".dyetrace")
    with pytest.raises(InputError, match="changed since"):
        results[0].tables()


def test_a_result_is_solved_again_if_only_the_store_is_gone():
    result = run("job.toml")
    shutil.rmtree(".dyetrace")
    assert rows(result.tables()["counts"]) == [("x1", 6), ("x2", 4)]


def test_each_repr_says_what_it_holds():
    graph = prepare("edges.txt")
    assert repr(graph) == f"<Prepared graph {graph.id}: 8 nodes, 7 edges>"
    assert repr(graph.solve(sources=["x1"])) == "{'counts': <1 row: source, reached>}"
    assert re.fullmatch(r"<Result in .*job; q: 10 pairs>", repr(run("job.toml")))


@pytest.mark.parametrize("table", [pa.table, pd.DataFrame, lambda it: {k: np.array(v) for k, v in it.items()}])
def test_tables_in_memory_are_cached_by_content(table):
    def job(last):
        graph = Graph(tables={"intra": table({"proc": [0, 0], "src_block": [0, 1], "dst_block": [1, last]})})
        sources = table({"proc": [0], "block": [1], "fact": [0]})
        return Job(graph=graph, query=[Query(sources=sources, outputs=["pairs"])])

    assert run(job(2)).tables()["pairs"]["sink"].to_pylist() == ["0:1:0", "0:2:0"]
    assert ran(run(job(2)).summary) == []
    assert run(job(3)).tables()["pairs"]["sink"].to_pylist() == ["0:1:0", "0:3:0"]


def test_a_prepared_graph_answers_many_questions_without_its_files_or_new_artifacts(engine_name):
    graph = prepare("edges.txt", engine=engine_name)
    Path("edges.txt").unlink()
    assert rows(graph.solve(sources=["x2", "x1"])["counts"]) == [("x1", 6), ("x2", 4)]
    stored = snapshot(".")
    sinks = {"node": np.array(["y", "z"]), "weight": np.array([10, 1])}
    tables = graph.solve(Query(sources="sources.csv"), sinks=sinks, measure={"name": "w", "value": "weight"})
    assert rows(tables["counts"]) == [("x1", 2, 11), ("x2", 0, 0)]
    assert snapshot(".") == stored
    backward = graph.solve({"sources": np.array(["r2"]), "direction": "backward", "outputs": "pairs"})
    assert backward["pairs"]["sink"].to_pylist() == ["in", "out", "r2", "x2"]
    assert rows(prepare({"stored": graph.id}).solve(sources=["x2"])["counts"]) == [("x2", 4)]


def test_solve_gives_what_run_gives_even_where_batches_must_be_split(monkeypatch):
    query = Query(
        sources="all", outputs=["counts", "pairs", "hits", "witnesses"], measure={"name": "m", "value": "index"}
    )
    expected, real = run({"graph": {"edges": "edges.txt"}, "query": query}).tables(), Solver.solve

    def cramped(solver, seeds, emit):
        if len(seeds) > 3:
            raise DeviceMemoryError("no room")
        return real(solver, seeds, emit)

    monkeypatch.setattr(Solver, "solve", cramped)
    assert prepare("job.toml").solve(query) == expected


def test_the_examples_in_the_docs_hold():
    examples = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})


def test_the_docs_list_every_job_key_and_the_flags_match_them():
    text = (DOCS / "jobs.md").read_text() + (DOCS / "cli.md").read_text()
    keys = {name for _, model in sections_of(Job) for name in model.model_fields}
    assert {key for key in keys if not re.search(rf"[`\[ -]{key.replace('_', '[_-]')}[`\] ]", text)} == set()
    flags = set(re.findall(r"--[a-z-]+", dyetrace("run", "--help").out))
    assert {f"--{name.replace('_', '-')}" for name in Settings.model_fields} <= flags


def test_warnings_are_logged(caplog):
    prepare("edges.txt").solve(sources=["x1"], ignore=["nothing"])
    assert caplog.messages == ["query 'query': ignore: no edge has the ignored label 'nothing'"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: run("job.toml", engin="cpu"), "did you mean 'engine'"),
        (lambda: run("job.toml", until="build").tables(), "there is none"),
        (lambda: prepare({"tables": {"intro": {"proc": [0]}}}), "did you mean 'intra'"),
        (lambda: prepare("edges.txt").solve(source=["x1"]), "did you mean 'sources'"),
        (lambda: prepare("edges.txt").solve(sources=["x3"]), "'x3' is no node"),
        (lambda: prepare("edges.txt").solve(sources="all", sinks=["y"], outputs="html"), "html is a file"),
    ],
)
def test_mistakes_raise_input_error(call, message):
    with pytest.raises(InputError, match=message):
        call()
