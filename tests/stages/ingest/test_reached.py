"""`explode = "reached"`, against the whole graph."""

import random

import pytest
from jobs import dyetrace, edit, run_job, snapshot, write
from tables import edges_of, ingest_rules, names_of

from dyetrace.kernels.common import MemoryRefusal, limit_from_now, parallel, within_limit
from dyetrace.pipeline import prepare
from dyetrace.stages.model import InputError


def random_tables(rng, facts):
    def proc():
        return rng.choice("012")

    def block():
        return rng.choice("0123")

    def fact():
        return rng.choice(facts)

    def label():
        return rng.choice(["", "", "slow"])

    def inter():
        passed = (fact(), fact()) if rng.random() < 0.8 else ("", "")
        kind, src, dst = rng.choice(["call", "return", "jump"]), proc(), proc()
        return src, block(), dst, block(), kind, rng.choice("st") + (src if kind == "call" else dst), *passed

    makers = {
        "intra": lambda: (proc(), block(), block(), label()),
        "kill": lambda: (proc(), block(), fact()),
        "gen": lambda: (proc(), block(), fact()),
        "flow": lambda: (proc(), block(), fact(), fact(), label()),
        "inter": inter,
        "tags": lambda: (proc(), block(), fact(), rng.choice("ab")),
        "locations": lambda: (proc(), block(), "a.c", rng.choice("123")),
    }
    tables = {role: [make() for _ in range(rng.choice([0, 3, 14]))] for role, make in makers.items()}
    dead_ends = {row[:2] for row in tables["inter"]} - {row[:2] for row in tables["intra"]}
    return tables | {role: [row for row in tables[role] if row[:2] not in dead_ends] for role in ("gen", "flow")}


@pytest.mark.parametrize("shape", [None, (3, 4, 6)])
def test_the_graph_is_what_zero_facts_and_tags_reach_in_the_whole(monkeypatch, shape):
    left_out = 0
    for seed in range(40):
        monkeypatch.setattr(parallel, "SLICE_ROWS", 1000 if seed % 8 else 9)
        tables = random_tables(random.Random(seed), "012345" if shape else ["0", "-1", "7", "x", "y", "z"])
        whole, part = (ingest_rules(shape, reached, **tables) for reached in (False, True))
        names, edges = names_of(whole.catalog), edges_of(whole)
        tagged = names_of(whole.catalog, whole.catalog.tags.nodes)
        found = {name for name in names if name.endswith(":0")}.union(tagged)
        while more := {dst for src, dst, *_ in map(str.split, edges) if src in found} - found:
            found |= more
        rows = [row for row, name in enumerate(names) if name in found]
        assert names_of(part.catalog) == [names[row] for row in rows]
        assert edges_of(part) == {edge for edge in edges if edge.split()[0] in found}
        assert names_of(part.catalog, part.catalog.tags.nodes) == tagged
        assert part.catalog.locate(range(len(rows))) == whole.catalog.locate(rows)
        assert [part.catalog.find_text(names[row]) for row in rows[-3:]] == list(range(len(rows)))[-3:]
        assert part.warnings == whole.warnings
        left_out += len(names) - len(rows)
    assert left_out > 400


def test_the_whole_graph_may_be_past_every_limit():
    many = [str(i) for i in range(70_000)]
    tables = {
        "intra": [("p", i, i) for i in many] + [("q", "0", "1")],
        "facts": [("p", i) for i in many],
        "inter": "p 69999 q 0 jump - 69999 x",
        "tags": "p 69999 69999 t",
    }
    with pytest.raises(InputError, match=r'4,900,000,004 nodes .* set explode = "reached"'):
        ingest_rules(**tables)
    catalog = ingest_rules(reached=True, **tables).catalog
    assert names_of(catalog)[69_999:] == ["p:69999:0", "p:69999:69999", "q:0:0", "q:0:x", "q:1:0", "q:1:x"]
    shaped = ingest_rules((2, 3, 10**9), True, intra="1 1 2", inter="1 0 1 1 jump - 0 999999999")
    assert names_of(shaped.catalog)[-3:] == ["1:1:999999999", "1:2:0", "1:2:999999999"]


def test_the_search_stops_at_the_memory_limit():
    chain = [("p", str(i), str(i + 1)) for i in range(5000)]
    ingest_rules(reached=True, intra=chain[:1])
    with within_limit(limit_from_now(10**7)), pytest.raises(MemoryRefusal, match=r"is reached, at least [\d,]+ nodes"):
        ingest_rules(reached=True, intra=chain, gen=[("p", "0", f"v{i}") for i in range(5000)])


FILES = {
    "rules/intra.csv": "proc,src_block,dst_block\np,0,1\np,1,2\nq,0,1\n",
    "rules/gen.csv": "proc,block,fact\np,0,x\n",
    "rules/flow.csv": "proc,block,src_fact,dst_fact\nq,0,a,b\np,0,dead,y\n",
    "rules/inter.csv": "src_proc,src_block,dst_proc,dst_block,kind,site,src_fact,dst_fact\n"
    "p,1,q,0,call,s,x,a\nq,1,p,2,return,s,b,y\n",
    "rules/tags.csv": "proc,block,fact,tag\np,0,0,in\np,1,y,in\n",
    "rules/locations.csv": "proc,block,file,line\np,0,a.c,1\np,2,a.c,3\nq,1,a.c,9\n",
    "job.toml": '[graph]\ntables = "rules"\nexplode = "all"\n\n[[query]]\nname = "q"\nsources = { tag = "in" }\n'
    'sinks = ["p:2:y", "q:1:b"]\noutputs = ["counts", "pairs", "hits", "witnesses", "sarif", "html"]\n',
}


@pytest.fixture
def job(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


def test_a_job_gives_the_files_of_the_whole_graph_also_when_stored(job):
    def results():
        return run_job("--check", 9)["graph_id"], snapshot("dyetrace-out/job/q")

    whole_id, expected = results()
    why = dyetrace("why", "job.toml", "p:0:0", "p:2:y")
    edit("job.toml", '"all"', '"reached"')
    graph_id, files = results()
    assert graph_id != whole_id
    assert files == expected
    edit("job.toml", 'tables = "rules"\nexplode = "reached"', f'stored = "{graph_id}"')
    assert results() == (graph_id, expected)
    assert dyetrace("inspect", "job.toml", "--json").json["nodes"] == 12
    assert "q:1:b" in why.out
    assert dyetrace("why", "job.toml", "p:0:0", "p:2:y").out == why.out


def test_naming_a_node_that_is_not_reached(job):
    graph = prepare({"tables": "rules", "explode": "reached"})
    with pytest.raises(InputError, match=r"'p:0:dead' is no node: no path leads to it .* give it a tag"):
        graph.solve(name="q", sources=["p:0:dead"])
    with pytest.raises(InputError, match="'p' has no fact 'ded'"):
        graph.solve(name="q", sources=["p:0:ded"])
    counts = graph.solve(name="q", sources=["p:0:dead", "q:0:a"], missing="skip")["counts"]
    assert counts["reached"].to_pylist() == [4]


def test_it_is_for_rule_tables():
    with pytest.raises(InputError, match="explode: goes with tables, not with edges"):
        prepare({"edges": [(1, 2)], "explode": "reached"})
