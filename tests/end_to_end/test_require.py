"""Queries with `require` and `slice`, from the command line and from Python."""

import json
import re
from pathlib import Path

import pytest
from jobs import dyetrace, edit, ran, run_job, snapshot, write

from dyetrace.pipeline import InputError, prepare, run

FIELDS = "Fields -> (store_i Fields load_i)*"
# Calls alone and fields alone each join a with y and z, but by other paths.
EDGES = "a p call 1\na q call 2\np box store f\nq box store g\nbox b ret 1\nbox c ret 2\nb x load f\nb y load g\n"
EDGES += "c z load f\n"
JOB = f"""\
[graph]
edges = "edges.txt"

[[query]]
name = "q"
sources = ["a"]
sinks = ["x", "y", "z"]
require = "{FIELDS}"
outputs = ["counts", "pairs", "witnesses", "slice"]
"""
RESULTS = Path("dyetrace-out/job/q")


@pytest.fixture(autouse=True)
def job(project):
    write(project, {"edges.txt": EDGES, "job.toml": JOB})


def rows(name):
    return (RESULTS / f"{name}.csv").read_text().split()[1:]


def witnesses():
    return [json.loads(line) for line in (RESULTS / "witnesses.jsonl").read_text().splitlines()]


def test_a_superset_says_so_and_its_witnesses_are_proved_where_they_can_be():
    ended = dyetrace("run", "job.toml", "--check", "9")
    assert (ended.status, "a superset" in ended.out) == (0, True)
    assert rows("pairs") == ["a,x", "a,y", "a,z"]  # one language's path to y keeps edges that the other needs for z
    assert [(each["sink"], each["proved"]) for each in witnesses()] == [("x", True), ("y", False), ("z", False)]
    assert [(step["label"], step["index"]) for step in witnesses()[0]["steps"][2::2]] == [("store", "f"), ("load", "f")]
    assert "a may reach y" in dyetrace("why", "job.toml", "a", "y").out
    summary = run_job()
    assert (ran(summary), summary["queries"]["q"]["exact"], summary["warnings"]) == ([], False, [])


@pytest.mark.parametrize(
    "keys", ['sources = ["a"]\nsinks = ["y"]', 'sources = ["y"]\nsinks = ["a"]\ndirection = "backward"']
)
def test_refinement_drops_a_pair_that_each_language_joins_alone(keys):
    edit("job.toml", 'sources = ["a"]\nsinks = ["x", "y", "z"]', keys)
    assert run_job("--check", "1")["queries"]["q"]["pairs"] == len(rows("slice")) == len(witnesses()) == 0
    told = dyetrace("why", "job.toml", *re.findall(r'\["(.)"\]', keys), "--json").json
    assert (told["reached"], told["causes"], told["language"]) == (False, ["require"], "Fields")


@pytest.mark.parametrize("keys", ["", "chop = true", 'paths = "matched"', 'ignore = ["jump"]\ngroup = "sink"'])
def test_a_regular_grammar_is_exact_and_its_product_serves_other_ends(keys):
    edit("job.toml", f'"{FIELDS}"', f'["Once -> store_i load_i", "Any -> (store | load)+"]\n{keys}')
    figures = run_job("--check", "1")["queries"]["q"]
    assert (figures["exact"], rows("pairs"), "proved" in witnesses()[0]) == (True, ["a,x"], False)
    assert rows("slice") == ["a,p,call,1", "b,x,load,f", "box,b,return,1", "p,box,store,f"]
    assert "the required grammar Once stands in the way" in dyetrace("why", "job.toml", "a", "y").out
    edit("job.toml", '["x", "y", "z"]', '["y"]')
    assert ran(run_job()) == ["summarize", "schedule"] * ("chop" in keys) + ["solve", "slice", "report"]


def test_findings_of_a_superset_say_so():
    edit("job.toml", '"slice"]', '"sarif", "html"]\ngroup = "sink"')
    assert run_job()["queries"]["q"]["findings"] == 3
    assert all("superset" in (RESULTS / name).read_text() for name in ("findings.sarif", "report.html"))


def test_workers_give_the_same_bytes():
    write(".", {"fields.grammar": FIELDS})
    edit("job.toml", FIELDS, "fields.grammar")
    run_job()
    run_job("--workers", "2", "--store", "other", "--out", "spread")
    assert snapshot("spread/job/q") == snapshot(RESULTS)


def test_status_knows_the_stages():
    assert "require" in dyetrace("status", "job.toml").out
    run_job()
    edit("job.toml", "load_i)*", "load_i | store)*")
    assert "require changed" in dyetrace("status", "job.toml").out


def test_rule_tables_and_a_graph_with_its_own_grammar():
    intra = [("p", 0, 1, "open"), ("p", 1, 2, "close"), ("p", 2, 3, "use"), ("p", 1, 4, "use")]
    found = prepare({"tables": {"intra": intra}}).solve(
        sources=["p:0:0"], require="M -> open close use", outputs="slice"
    )
    assert [tuple(row.values())[:5] for row in found["slice"].to_pylist()][1] == (
        "p:1:0",
        "p:2:0",
        "close",
        None,
        "flow",
    )
    graph = prepare({"edges": [(1, 2, "a"), (3, 2, "b"), (4, 2, "a")], "grammar": "S -> a (~a | ~b)"})
    found = graph.solve(sources=[1], require="R -> a b", outputs=["pairs", "slice"])
    assert (found["pairs"]["sink"].to_pylist(), found["slice"].column_names[3], len(found["slice"])) == (
        ["3"],
        "index",
        2,
    )


def test_a_label_with_a_site_needs_a_grammar_that_names_it(caplog):
    graph = prepare("edges.txt")
    tables = graph.solve(sources=["a"], require=FIELDS)
    assert (tables["counts"].schema.metadata, "superset" in caplog.text) == ({b"exact": b"false"}, True)
    assert graph.why("a", "x", require=FIELDS)["proved"]
    with pytest.raises(InputError, match=r"edges\.txt, line 3: the label 'store' comes with the site 'f'.*`require`"):
        graph.solve(sources=["a"])


@pytest.mark.parametrize("form", ["_{}", "--{}", "_f{}"])
@pytest.mark.parametrize("fields", [2, 40])
def test_an_index_in_the_label(form, fields):
    stores = [(f"in{k}", "box", "store" + form.format(k)) for k in range(fields)]
    graph = prepare(stores + [("box", f"out{k}", "load" + form.format(k)) for k in range(fields)])
    assert graph.solve(sources=["in1"], require=FIELDS, outputs="pairs")["pairs"]["sink"].to_pylist() == ["in1", "out1"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("store_i Fields", "~store_i Fields", "job.toml:8: query.require: a required grammar .* no use for '~'"),
        ("load_i)*", "load_i*", "job.toml:8: query.require, line 1: a '.' is never closed"),
        (FIELDS, "feilds.grammar", "job.toml:8: query.require: feilds.grammar: no such file"),
    ],
)
def test_mistakes(old, new, message):
    edit("job.toml", old, new)
    ended = dyetrace("run", "job.toml")
    assert (ended.status, bool(re.search(message, " ".join(ended.err.split())))) == (2, True), ended.err


@pytest.mark.parametrize(
    ("name", "pairs", "edges"),
    [
        ("loozfon", 424, 134),
        ("uranai", 148, 183),
        ("droidkongfu", 5442, 962),
        ("batterydoc", 5484, 1563),
        ("roidsec", 16425, 951),
    ],
)
def test_real_graphs_with_calls_and_fields(corpus, engine_name, name, pairs, edges):
    graph = {"edges": corpus / "two-languages" / f"{name}.tsv.gz", "labels": {"call": "op", "return": "cp"}}
    query = {"sources": "all", "paths": "matched", "require": "F -> (ob_i F cb_i)*", "outputs": ["counts", "slice"]}
    figures = run({"graph": graph, "query": query}, engine=engine_name).summary["queries"]["query"]
    assert (figures["pairs"] - figures["sources"], figures["slice_edges"]) == (pairs, edges)


MANY = "".join(f"a{at} b{at} store_{at}\n" for at in range(10, 50))


def joined(edges, require, **keys):
    write(".", {"e.txt": edges})
    pairs = prepare("e.txt").solve(sources=["0"], require=require, outputs=["pairs"], **keys)["pairs"]
    return set(pairs["sink"].to_pylist()) - {"0"}


@pytest.mark.parametrize("more", ["", MANY], ids=["few labels", "many"])
@pytest.mark.parametrize("ignored", ["load", "LOAD_i"])
@pytest.mark.parametrize("form", ["{}_{}", "{} {}", "{}_i {}", "{}.f{}", "{}<{}>"])
def test_ignore_knows_each_spelling_that_require_does(form, ignored, more):
    rows = ("0 1", "store", 1), ("1 2", "load", 1), ("1 3", "load", 2)
    edges, require = "".join(f"{ends} {form.format(*label)}\n" for ends, *label in rows) + more, "M -> store_i load_i"
    assert (joined(edges, require), joined(edges, require, ignore=[ignored])) == ({"2"}, set())


def test_many_labels_do_not_make_another_label_of_a_numbered_one():
    edges, require = "0 1 close\n1 2 use_1\n3 4 use\n", ["M -> close use", "N -> store_i*"]
    assert joined(edges, require) == set()
    with pytest.raises(InputError, match=r"'use_1'.*name use_i in `require`"):
        joined(edges + MANY, require)


def test_a_name_with_one_index():
    assert joined("0 1 call_f\n1 2 ret_f\n4 1 call_g\n1 5 ret_g\n", "M -> call_f ret_f") == {"2"}
    assert joined("0 1 store 1\n1 2 load 1\n1 3 load 2\n", "M -> store_1 load_1") == {"2"}


@pytest.mark.parametrize(
    ("edges", "require", "message"),
    [
        ("0 1 a\n1 2 A\n", "M -> a A", "'a' and 'A' are one label"),
        ("0 1 a 1\n1 2 b 1\n", "M -> R b_i; R_i -> a_i", "did you mean 'R_i'"),
        ("0 1 load_1\n1 2 store_1\n", "M -> load_f store_f", "did you mean 'load_i'"),
        ("0 1 callsite1\n1 2 retsite2\n2 3 a\n", "M -> a", "may be a call or a return"),
        ('0 1 "call_1"\n1 2 "ret_2"\n2 3 a\n', "M -> a", "may be a call or a return"),
    ],
)
def test_slips_that_would_change_the_answer(edges, require, message):
    with pytest.raises(InputError, match=message):
        joined(edges, require)


def test_a_longer_label_is_not_another_letter_case():
    write(".", {"e.txt": "0 1 load 1\n1 2 load_r 1\n1 4 store 1\n"})
    tables = prepare({"edges": "e.txt", "grammar": "S -> load_i store_i"}).solve(sources=["0"], outputs=["pairs"])
    assert tables["pairs"]["sink"].to_pylist() == ["4"]
