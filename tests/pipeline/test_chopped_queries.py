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


def test_a_grammar_has_no_chop():
    job = '[graph]\nedges = "edges.txt"\ngrammar = "a.grammar"\n[[query]]\nsources = "all"\nchop = true\n'
    write(".", {"job.toml": job, "a.grammar": "S -> a\n"})
    ended = dyetrace("run", "job.toml")
    assert ended.status == 2 and "job.toml:6" in ended.err and "has no chop" in ended.err
