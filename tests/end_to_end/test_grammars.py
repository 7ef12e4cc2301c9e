"""Jobs with a grammar, from the command line and from Python."""

import json
from pathlib import Path

import pytest
from grammars import ALIAS
from jobs import dyetrace, edit, ran, run_job, write

from dyetrace.pipeline import InputError, prepare, run

FILES = {
    "edges.txt": "x in open 1\ny in open 2\nin out a\nout p close 1\nout q close 2\nw q B\nx z a\nx z b\n",
    "flow.grammar": "Flow -> (Call | a | ~B)+\nCall -> open_i a* close_i\n",
    "job.toml": """\
[graph]
edges = "edges.txt"
grammar = "flow.grammar"

[[query]]
name = "q"
sources = ["x", "y"]
outputs = ["counts", "pairs", "hits", "witnesses"]
""",
}
RESULTS = Path("dyetrace-out/job/q")


@pytest.fixture(autouse=True)
def job(project):
    write(project, FILES)


def pairs():
    return " ".join((RESULTS / "pairs.csv").read_text().split()[1:])


def witnesses():
    return [json.loads(line) for line in (RESULTS / "witnesses.jsonl").read_text().splitlines()]


def ask(keys):
    edit("job.toml", 'name = "q"', f'name = "q"\n{keys}')


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", "x,p x,z y,q y,w"),
        ('start = "Call"', "x,p y,q"),
        ('barriers = ["out"]', "x,z"),
        ('ignore = ["B", "close_i"]', "x,z"),
        ('ignore = ["b"]', "x,p x,z y,q y,w"),
        ('sinks = ["w", "p"]\nmeasure = { name = "twice", value = "2" }', "x,p y,w"),
    ],
)
def test_answers_are_checked_and_then_cached(keys, expected):
    ask(keys)
    summary = run_job("--engine", "cpu", "--check", "9")
    assert (pairs(), summary["queries"]["q"]["checked"], summary["warnings"]) == (expected, 2, [])
    assert " ".join(f"{each['source']},{each['sink']}" for each in witnesses()) == expected
    assert ran(run_job()) == []
    assert ran(run_job("--force", "solve")) == ["solve", "report"]


def test_a_witness_has_labels_and_indices_in_either_direction():
    run_job()
    steps = [tuple(step[key] for key in ("node", "via", "label", "index")) for step in witnesses()[-1]["steps"]]
    assert steps == [
        ("y", "start", None, None),
        ("in", "flow", "open", "2"),
        ("out", "flow", "a", None),
        ("q", "flow", "close", "2"),
        ("w", "back", "B", None),
    ]
    edit("job.toml", '["x", "y"]', '["w"]\ndirection = "backward"')
    run_job("--check", "1")
    assert pairs() == "w,q w,y"
    assert [step["via"] for step in witnesses()[-1]["steps"]] == ["start", "flow", "back", "back", "back"]


def test_findings_show_the_edges():
    edit("job.toml", '"witnesses"]', '"sarif", "html"]\nsinks = ["w"]')
    run_job()
    assert all(edge in (RESULTS / "findings.sarif").read_text() for edge in ("open", "~B w"))
    assert "close[2]" in (RESULTS / "report.html").read_text()


def test_each_change_repeats_only_what_it_must():
    first = run_job()
    edit("job.toml", '["x", "y"]', '["x"]')
    assert ran(run_job()) == ["solve", "report"]
    edit("flow.grammar", "a*", "(eps | a+)")
    assert ran(run_job()) == ["build", "report"]
    edit("flow.grammar", " | ~B", "")
    planned = dyetrace("status", "job.toml")
    assert (planned.status, "flow.grammar changed" in planned.out) == (0, True)
    changed = run_job()
    assert ran(changed) == ["build", "summarize", "schedule", "solve", "report"]
    assert (changed["graph_id"], changed["layout_hash"] != first["layout_hash"]) == (first["graph_id"], True)


def test_grammars_with_one_layout_keep_their_own_witnesses():
    write(".", {"edges.txt": "x y a\nx y b\n"})
    for label in "ab":
        write(".", {"flow.grammar": f"S -> {label}"})
        run_job()
        assert witnesses()[0]["steps"][1]["label"] == label


def test_a_warning_is_repeated_by_a_cached_run():
    edit("flow.grammar", "open_i", "enter_i")
    warning = "flow.grammar, line 2: 'enter_i' has no rule, and no edge has that label"
    assert run_job()["warnings"] == run_job()["warnings"] == [warning]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("job.toml", 'name = "q"', 'paths = "matched"', "job.toml:6: query.paths: the grammar says which paths"),
        ("job.toml", 'name = "q"', 'uncertain_level = "note"', "job.toml:6: query.uncertain_level: paths are weighed"),
        ("job.toml", 'name = "q"', 'uncertain_level = "note"\ngroup = "sink"', "paths are not weighed"),
        ("job.toml", 'name = "q"', 'start = "Cal"', "job.toml:6: query.start: flow.grammar has no rule named 'Cal';"),
        ("job.toml", 'grammar = "flow.grammar"\n\n[[query]]', '[[query]]\nstart = "S"', "[graph] has no grammar"),
        ("job.toml", "flow.grammar", "flaw.grammar", "job.toml:3: graph.grammar: flaw.grammar: no such file; did"),
        ("job.toml", "edges =", "tables =", "graph.grammar: goes with edges or stored, not with tables"),
        ("job.toml", "edges =", 'labels = { call = "open" }\nedges =', "graph.labels: with a grammar"),
        ("flow.grammar", "a*", "(a*", "flow.grammar, line 2: a '(' is never closed"),
    ],
)
def test_mistakes(file, old, new, message):
    edit(file, old, new)
    ended = dyetrace("run", "job.toml")
    assert ended.status == 2
    assert message in " ".join(ended.err.split())


@pytest.mark.parametrize(
    ("keys", "sink", "causes", "shown"),
    [
        ("", "p", [], "close[1] p"),
        ("", "q", ["grammar"], "Flow does not derive the labels of this path"),
        ('barriers = ["out"]', "p", ["barrier"], "out is a barrier"),
        ('ignore = ["a"]', "z", ["ignored_label"], "labelled a, which the query ignores"),
        ("", "y", [], "no edges lead there. The flow ends at: w p z"),
    ],
)
def test_why(keys, sink, causes, shown):
    ask(keys)
    assert shown in " ".join(dyetrace("why", "job.toml", "x", sink).out.split())
    assert dyetrace("why", "job.toml", "x", sink, "--json").json["causes"] == causes


def test_a_stored_graph_takes_any_grammar_but_needs_one():
    stored = {"stored": run_job()["graph_id"]}
    write(".", {"other.cfg": "S\tb\n"})
    counts = prepare(stored | {"grammar": "other.cfg"}).solve(sources=["x"])["counts"]
    assert counts["reached"].to_pylist() == [1]
    with pytest.raises(InputError, match="was stored for a grammar"):
        prepare(stored)


def test_a_prepared_graph_answers_each_start():
    graph = prepare({"edges": [(1, 2, "open", 7), (2, 3, "close", 7), (3, 4, "a", None)], "grammar": "flow.grammar"})
    for start, sinks in (("Flow", ["3", "4"]), ("Call", ["3"]), (None, ["3", "4"])):
        found = graph.solve(sources=[1], start=start, outputs=["witnesses"])["witnesses"]
        assert found["sink"].to_pylist() == sinks
    assert len(graph.solve(sources=[4], outputs=["witnesses"])["witnesses"]) == 0


def test_an_empty_graph():
    write(".", {"edges.txt": ""})
    edit("job.toml", '["x", "y"]', '"all"')
    assert run_job()["queries"]["q"]["pairs"] == 0


@pytest.mark.parametrize(("name", "total"), [("xz.g.gz", 205_164), ("leela.g.gz", 3_968_276)])
def test_real_alias_graphs(corpus, engine_name, name, total):
    write(".", {"alias.grammar": ALIAS})
    graph = {"edges": corpus / "alias" / name, "grammar": "alias.grammar"}
    result = run({"graph": graph, "query": {"sources": "all"}}, engine=engine_name)
    assert result.summary["queries"]["query"]["pairs"] == total
