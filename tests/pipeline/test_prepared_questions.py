"""Questions to a prepared graph: `why`, and what they leave in the store."""

from pathlib import Path

import pytest
from jobs import dyetrace, write

from dyetrace.pipeline import prepare

pytestmark = pytest.mark.usefixtures("project")

POINTS_TO = {
    "edges": "points.txt",
    "grammar": "P -> (assign | load_i P ~P store_i)* alloc",
}
POINTS = "p box alloc\nq p assign\nx o alloc\nq x store 1\ny p load 1\nz p load 2\n"


def stored():
    return {path: path.stat().st_size for path in Path("store").rglob("*") if path.is_file()}


def pairs_of(tables):
    return {(row["source"], row["sink"]) for row in tables["pairs"].to_pylist()}


@pytest.mark.parametrize("sink", ["r1", "r2"])
def test_why_is_the_commands(sink):
    told = prepare("job.toml").why("x1", sink, name="q")
    assert told == dyetrace("why", "job.toml", "x1", sink, "--json").json and told["reached"] == (sink == "r1")


def test_why_takes_a_querys_keys():
    assert not prepare("job.toml").why("x1", "r1", barriers=["in"])["reached"]


def test_steps_have_their_labels_without_a_grammar():
    write(".", {"labelled.txt": "a b copy\nb c call 1\nc d load\n"})
    (witness,) = (
        prepare("labelled.txt").solve(sources=["a"], sinks=["d"], outputs=["witnesses"])["witnesses"].to_pylist()
    )
    assert [step["label"] for step in witness["steps"]] == [None, "copy", "call", "load"]


@pytest.mark.parametrize(
    ("graph", "source", "sink", "barrier"), [("job.toml", "x1", "r1", "in"), (POINTS_TO, "y", "o", "x")]
)
def test_trying_barriers_leaves_the_store_as_it_was(graph, source, sink, barrier):
    write(".", {"points.txt": POINTS})
    prepared, asked = prepare(graph, store="store"), {"sources": [source], "sinks": [sink], "outputs": ["pairs"]}
    assert pairs_of(prepared.solve(**asked)) == {(source, sink)}
    before = stored()
    assert pairs_of(prepared.solve(**asked, barriers=[barrier])) == set()
    assert pairs_of(prepared.solve(**asked, barriers=["z"], chop=True)) == {(source, sink)}
    assert stored() == before
