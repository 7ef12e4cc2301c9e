"""Queries with `chop`: what they share, and that nothing else tells them from the others."""

from pathlib import Path

import pytest
from jobs import dyetrace, run_job, snapshot, write

pytestmark = pytest.mark.usefixtures("project")

QUERIES = {
    "first": 'sources = ["x1"]\nsinks = ["r1", "r2"]',
    "second": 'sources = ["x2"]\nsinks = ["r2", "z"]',
    "barred": 'sources = ["x1", "x2"]\nsinks = ["r1", "r2", "z"]\nbarriers = ["r1"]',
    "sinkless": 'sources = ["x1"]\nsinks = []',
}


def write_job(chop):
    common = f'chop = {chop}\noutputs = ["counts", "pairs", "hits", "witnesses"]'
    queries = (f'[[query]]\nname = "{name}"\n{keys}\n{common}\n' for name, keys in QUERIES.items())
    write(".", {"job.toml": '[graph]\nedges = "edges.txt"\n' + "".join(queries)})


def results():
    return {name: snapshot(Path("dyetrace-out/job", name)) for name in QUERIES}


def test_queries_with_the_same_barriers_share_a_chop():
    write_job("true")
    planned = dyetrace("status", "job.toml", "--json").json["jobs"][0]["stages"]
    assert {stage["status"] for stage in planned} == {"would run"}
    stages, chopped = run_job()["stages"], results()
    summarized = [it["query"] for it in stages if (it["name"], it["status"]) == ("summarize", "ran")]
    assert summarized == ["first", "barred", "sinkless"]
    write_job("false")
    run_job()
    assert chopped == results() and chopped["second"]["pairs.csv"] == b"source,sink\nx2,r2\n"


def test_why_looks_outside_the_chop():
    write_job("true")
    assert dyetrace("why", "job.toml", "x2", "r2", "--query", "sinkless", "--json").json["reached"]


@pytest.mark.parametrize("chop", ["true", "false"])
def test_a_chop_under_a_grammar(chop):
    graph = '[graph]\nedges = "edges.txt"\ngrammar = "S -> a S b | a b"\n'
    query = f'[[query]]\nname = "q"\nsources = ["0", "1"]\nsinks = ["3", "4"]\noutputs = ["pairs"]\nchop = {chop}\n'
    write(".", {"job.toml": graph + query, "edges.txt": "0 1 a\n1 2 a\n2 3 b\n3 4 b\n2 5 b\n6 1 a\n"})
    run_job()
    assert Path("dyetrace-out/job/q/pairs.csv").read_text() == "source,sink\n0,4\n1,3\n"
