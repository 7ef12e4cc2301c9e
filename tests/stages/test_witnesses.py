import gzip
import json
import random
from dataclasses import replace

import pytest
from answers import Program, pairs, program, table_of
from graphs import DIRECTIONS, PATHS, random_edges, with_budget
from replay import Replayer

from dyetrace.stages.model.inputs import GraphInput
from dyetrace.stages.report.options import ReportOptions
from dyetrace.stages.report.write import result_tables, write_report
from dyetrace.stages.witness import tracer
from dyetrace.stages.witness.tracer import COST_OF_BACKWARD_SEARCH, COST_OF_TRANSPOSING, MAX_STEPS, Tracer


def witnesses(results, folder, **options):
    write_report(folder, ReportOptions("q", ("witnesses",), **options), results, folder)
    return [json.loads(line) for line in (folder / "witnesses.jsonl").read_text().splitlines()]


def ends(found):
    return [(witness["source"], witness["sink"]) for witness in found]


def route(witness):
    return " ".join(f"{step['via']}:{step['node']}" for step in witness["steps"])


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("paths", PATHS)
def test_every_pair_of_random_recursive_graphs_has_a_witness_that_replays(paths, direction, tmp_path):
    vias = set()
    for seed in range(25):
        edges = random_edges(seed)
        query = {"paths": paths, "direction": direction}
        query |= {"barriers": [edges[0][0]], "ignore": ["alias"]} if seed % 2 else {}
        results = program(edges).results(**query)
        found, replayer = witnesses(results, tmp_path), Replayer(edges, **query)
        assert ends(found) == pairs(results)
        for witness in found:
            replayer.check(witness, [witness["source"]])
            vias |= {step["via"] for step in witness["steps"]}
    assert vias == {"start", "flow", "call", "return"} | ({"jump"} if paths != "matched" else set())


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(("steps", "rounds", "max_steps"), [(0, 64, MAX_STEPS), (10, 1, MAX_STEPS), (0, 2, 6)])
def test_witnesses_through_hubs_replay(direction, steps, rounds, max_steps, tmp_path):
    with_hubs = 0
    for seed in range(15):
        edges, query = random_edges(seed), {"paths": PATHS[seed % 3], "direction": direction}
        with with_budget(steps, rounds):
            results, question = program(edges).results(**query), program(edges).question(**query)
        with_hubs += question[1].hubs > 0
        found = witnesses(replace(results, tracer=lambda q=question: Tracer(*q, max_steps=max_steps)), tmp_path)
        assert ends(found) == pairs(results)
        replayer = Replayer(edges, **query)
        for witness in found:
            replayer.check(witness, [witness["source"]])
            assert max_steps < MAX_STEPS or not witness["folded"]
    assert with_hubs > 5


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_folded_witnesses_replay_and_fold_only_what_is_too_long(direction, tmp_path):
    folded = 0
    for seed in range(15):
        edges = random_edges(seed)
        graph = program(edges)
        results, question = graph.results(direction=direction), graph.question(direction=direction)
        short = witnesses(replace(results, tracer=lambda q=question: Tracer(*q, max_steps=6)), tmp_path)
        replayer = Replayer(edges, direction=direction)
        for witness, whole in zip(short, witnesses(results, tmp_path), strict=True):
            replayer.check(witness, [witness["source"]])
            assert len(whole["steps"]) > 6 if witness["folded"] else witness == whole
            folded += witness["folded"]
    assert folded > 50


@pytest.mark.parametrize(("paths", "direction"), [(paths, direction) for paths in PATHS for direction in DIRECTIONS])
def test_witnesses_of_a_real_graph_replay(corpus, paths, direction, tmp_path):
    path = corpus / "graphs" / "art.vfg.gz"
    edges = [line.split() for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    sources = sorted({edge[0] for edge in edges})[::150]
    results = Program.of(GraphInput(edges=path)).results(sources, paths=paths, direction=direction)
    found, replayer = witnesses(results, tmp_path), Replayer(edges, paths, direction)
    assert ends(found) == pairs(results)
    for witness in found:
        replayer.check(witness, [witness["source"]])


def test_the_replayer_rejects_a_mismatched_return(tmp_path):
    edges = [("x", "in", "call", "1"), ("in", "y", "ret", "2")]
    (witness,) = witnesses(program(edges).results(["x"], ["y"], paths="any"), tmp_path)
    with pytest.raises(AssertionError):
        Replayer(edges).check(witness, ["x"])


def test_a_witness_passes_a_callee_twice(tmp_path):
    graph = program("x f call 1; f i call 3; i o a; o fo ret 3; fo t ret 1; t f call 2; fo y ret 2")
    (witness,) = witnesses(graph.results(["x"], ["y"], paths="matched"), tmp_path)
    inner = "call:f call:i flow:o return:fo"
    assert route(witness) == f"start:x {inner} return:t {inner} return:y"
    assert [step["site"] for step in witness["steps"][:6]] == [None, "1", "3", None, "3", "1"]


def test_a_few_edges_beat_a_call_and_ties_go_to_the_first_node(tmp_path):
    graph = program("x in call 1; in out a; out y ret 1; x b a; x a a; b y a; a y a")
    assert route(*witnesses(graph.results(["x"], ["y"]), tmp_path)) == "start:x flow:a flow:y"


def test_exponential_expansion_is_folded_from_the_inside(tmp_path):
    edges = [("in40", "out40", "a")]
    for level in range(40):
        inner = level + 1
        edges += [(f"in{level}", f"in{inner}", "call", f"a{level}"), (f"out{inner}", f"mid{level}", "ret", f"a{level}")]
        edges += [
            (f"mid{level}", f"in{inner}", "call", f"b{level}"),
            (f"out{inner}", f"out{level}", "ret", f"b{level}"),
        ]
    (witness,) = witnesses(program(edges).results(["in0"], ["out0"]), tmp_path)
    Replayer(edges).check(witness, ["in0"])
    assert witness["folded"] and MAX_STEPS - 3 < len(witness["steps"]) <= MAX_STEPS
    assert {step["site"][1:] for step in witness["steps"] if step["via"] == "summary"} == {"7", "8"}


def test_a_set_of_seeds_starts_at_its_nearest_seed(tmp_path):
    graph = program("far a a; a y a; near y a; far z a")
    sources = table_of("node name", [("far", "input"), ("near", "input")])
    found = witnesses(graph.results(sources, ["y", "z"]), tmp_path)
    assert [(witness["source"], route(witness)) for witness in found] == [
        ("input", "start:near flow:y"),
        ("input", "start:far flow:z"),
    ]


@pytest.mark.parametrize("limit", [0, 1, 37, 100])
def test_a_cap_keeps_the_first_witnesses_and_says_how_many_are_left(limit, tmp_path):
    results = program(random_edges(5)).results()
    whole = witnesses(results, tmp_path)
    assert witnesses(results, tmp_path, max_witnesses=limit) == whole[:limit]
    written = write_report(tmp_path, ReportOptions("q", ("witnesses",), max_witnesses=limit), results, tmp_path)
    assert f"{len(whole) - limit} were left out" in written.notices[0]


@pytest.mark.parametrize(("sources", "sinks", "kept"), [([0], "all", 25), ("all", [99], 6)])
def test_the_pairs_are_halved_until_their_paths_fit_a_budget(sources, sinks, kept, tmp_path, monkeypatch):
    results = program([(node, node + 1, "a") for node in range(99)]).results(sources, sinks)
    whole = witnesses(results, tmp_path)
    monkeypatch.setattr(tracer, "MIN_BUDGET", 1000)
    monkeypatch.setattr(tracer, "BUDGET_PER_WITNESS", 0)
    assert witnesses(results, tmp_path) == whole[:kept]
    (notice,) = write_report(tmp_path, ReportOptions("q", ("witnesses",)), results, tmp_path).notices
    assert notice.endswith(f"{100 - kept} were left out (their paths are too long in all)")


def test_the_order_of_rows_changes_no_witness(tmp_path):
    edges = random_edges(3, nodes=150)
    assert witnesses(program(edges).results(), tmp_path) == witnesses(program(edges[::-1]).results(), tmp_path)


def test_rule_tables_give_the_parts_of_each_name_and_arrow_gives_the_same(tmp_path):
    intra = table_of("proc src_block dst_block", [("a::f", "entry", "exit")])
    results = Program.of(GraphInput(tables={"intra": intra})).results([["a::f", "entry", "0"]])
    found = witnesses(results, tmp_path)
    assert list(found[1])[:4] == ["source", "sink", "steps", "folded"]
    assert (found[1]["sink"], found[1]["sink_proc"], found[1]["source_block"]) == ("a::f:exit:0", "a::f", "entry")
    assert found[1]["steps"][1]["node_block"] == "exit"
    assert result_tables(ReportOptions("q", ("witnesses",)), results)["witnesses"].to_pylist() == found


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("paths", PATHS)
def test_searching_from_a_few_sinks_finds_the_same_witnesses(paths, direction, tmp_path):
    edges = [edge for seed in range(3) for edge in random_edges(seed, nodes=60)]
    graph, names = program(edges), sorted({edge[0] for edge in edges})
    sets = table_of(
        "node name", [(node, index) for index in range(150) for node in random.Random(index).sample(names, 2)]
    )
    sinks, query = names[::6], {"paths": paths, "direction": direction}
    results = graph.results(sets, sinks, **query)
    assert (results.answer.reached > 0).sum() > COST_OF_TRANSPOSING + COST_OF_BACKWARD_SEARCH * len(sinks)
    from_sources = witnesses(graph.results(sets, "all", **query), tmp_path)
    assert witnesses(results, tmp_path) == [witness for witness in from_sources if witness["sink"] in sinks]


def test_a_count_that_no_path_bears_out_is_an_error(tmp_path):
    results = program("x y a; z y a").results(["x"], ["y", "z"])
    results.answer.reached[0] = 2
    with pytest.raises(RuntimeError, match="disagree"):
        witnesses(results, tmp_path)
