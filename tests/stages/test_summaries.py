"""Summary edges by tabulation, by rounds on both engines, and by turns of the two, against the reference solver."""

import numpy as np
import pytest
from graphs import DIRECTIONS, PATHS, graph_of, random_graph, random_program, scheduled, summarized, with_budget

from dyetrace.kernels.common import CALL, PLAIN, RETURN
from dyetrace.kernels.engine import open_engine
from dyetrace.pipeline.store import digest
from dyetrace.stages.model import Cut, Seeds
from dyetrace.stages.reference import Reference
from dyetrace.stages.solver import Solver
from dyetrace.stages.solver.summaries import rounds

UNCUT = Cut()
CPU = open_engine("cpu", threads=3)


def assert_right(graph, summaries, sources, cut=UNCUT, paths="matched", direction="forward"):
    reference, pieces = Reference(graph, cut, paths, direction), []
    expected = [sorted(reference.reached([source])) for source in sources]
    solver = Solver(CPU, scheduled(graph, cut, paths, direction, summaries), None)
    assert solver.solve(Seeds.single(np.array(sources)), pieces.append).reached.tolist() == list(map(len, expected))
    assert np.array_equal(np.concatenate(pieces), np.concatenate(expected))


@pytest.mark.parametrize("seed", range(30))
def test_summaries_are_the_matched_calls_and_rest_on_earlier_ones(seed):
    graph = random_graph(seed, nodes=30 if seed % 10 else 120)
    rows = np.repeat(np.arange(graph.nodes), np.diff(graph.row_ptr))
    edges = set(zip(*(column.tolist() for column in (rows, graph.col_idx, graph.kind, graph.site)), strict=True))
    matched = Reference(graph, UNCUT, "matched", "forward")
    expected = {
        (src, dst)
        for src, entry, kind, site in edges
        if kind == CALL
        for inside in [matched.reached([entry])]
        for exit, dst, other_kind, other_site in edges
        if (other_kind, other_site) == (RETURN, site) and exit in inside
    }
    found = summarized(graph, UNCUT)
    assert sorted(zip(found.src.tolist(), found.dst.tolist(), strict=True)) == sorted(expected)
    level = [(*edge, 0) for edge in edges if edge[2] == PLAIN]
    made = found.derivation
    for src, dst, site, entry, exit in np.stack([made.src, made.dst, made.site, made.entry, made.exit], 1).tolist():
        assert {(src, entry, CALL, site), (exit, dst, RETURN, site)} <= edges
        assert exit in Reference(graph_of(graph.nodes, level), UNCUT, "any", "forward").reached([entry])
        level.append((src, dst, PLAIN, 0, 0))


@pytest.mark.parametrize("recursive", [False, True])
def test_summaries_of_a_call_chain_10000_deep(recursive):
    depth = 10_000
    entry, exit = np.random.default_rng(0).permutation(2 * depth).reshape(2, depth).tolist()
    edges = [(entry[-1], exit[-1], PLAIN, 0, 0)]
    for caller in range(depth if recursive else depth - 1):
        callee = (caller + 1) % depth
        edges += [(entry[caller], entry[callee], CALL, caller, 0), (exit[callee], exit[caller], RETURN, caller, 0)]
    assert len(summarized(graph_of(2 * depth, edges), UNCUT)) == len(edges) // 2


@pytest.mark.parametrize(("steps", "most_rounds"), [(0, 64), (0, 1), (10, 1), (30, 2)])
def test_any_turns_of_tabulation_and_rounds_give_the_same_answers(engine_name, steps, most_rounds):
    engine, with_hubs = open_engine(engine_name), 0
    for seed in range(32):
        graph, cut = random_graph(seed), Cut(seed % 3, np.arange(seed % 2, dtype=np.uint32))
        with with_budget(steps, most_rounds):
            summaries = summarized(graph, cut, engine)
        with_hubs += summaries.hubs > 0
        assert_right(graph, summaries, range(graph.nodes), cut, PATHS[seed % 3], DIRECTIONS[seed // 3 % 2])
    assert with_hubs > 8


def test_entries_of_different_procedures_share_lanes(engine_name, monkeypatch):
    engine, shared, lanes_of = open_engine(engine_name), [], rounds._lanes

    def noted(*given):
        entries, lane, _ = found = lanes_of(*given)
        shared.append(len(set(lane)) < len(entries))
        return found

    monkeypatch.setattr(rounds, "MOST_UNSHARED_LANES", 1)
    monkeypatch.setattr(rounds, "_lanes", noted)
    for seed in range(40):
        graph = random_program(np.random.default_rng(seed))
        with with_budget(seed % 2 * 10, 1 + seed % 3):
            assert_right(graph, summarized(graph, UNCUT, engine), range(graph.nodes))
    assert sum(shared) > 30


@pytest.mark.parametrize("sites", [2, 300])
def test_rounds_over_several_slices_agree_with_tabulation_and_between_engines(engine_name, sites):
    rng, nodes = np.random.default_rng(sites), 4000
    kind = np.repeat([PLAIN, CALL, RETURN], [3000 if sites == 2 else 4100, 3500, 1200 if sites == 2 else 3500])
    site = rng.integers(sites, size=len(kind)) * (kind != PLAIN)
    graph = graph_of(nodes, np.stack([*rng.integers(nodes, size=(2, len(kind))), kind, site, 0 * kind], axis=1))
    with with_budget(0):
        by_rounds = summarized(graph, UNCUT, open_engine(engine_name))
        assert digest(by_rounds) == digest(summarized(graph, UNCUT, open_engine("cpu", threads=1)))
    with with_budget(1 << 22, steps_per_pair=1 << 10):
        by_pairs = summarized(graph, UNCUT)
    assert by_rounds.hubs > 0 == by_pairs.hubs
    one, other = (
        Solver(CPU, scheduled(graph, paths="matched", summaries=each), None, hits=True).solve(
            Seeds.single(np.arange(nodes))
        )
        for each in (by_rounds, by_pairs)
    )
    assert np.array_equal(one.reached, other.reached) and np.array_equal(one.hits, other.hits)


def test_many_inputs_that_reach_many_outputs_are_not_listed_in_pairs():
    ends = np.arange(2, 2002).reshape(2, -1).tolist()
    edges = [(0, 1, PLAIN, 0, 0), *((node, 0, CALL, 7, 0) for node in ends[0])]
    graph = graph_of(2002, edges + [(1, node, RETURN, 7, 0) for node in ends[1]])
    summaries = summarized(graph, UNCUT)
    assert len(summaries) == 2000
    assert_right(graph, summaries, [2, 1001])


def test_a_deep_chain_above_a_dense_callee_takes_few_rounds():
    width, depth = 600, 2000
    edges = [(0, 1, PLAIN, 0, 0)]
    for each in range(2, 2 + 2 * width, 2):
        edges += [(each, 0, CALL, 0, 0), (1, each + 1, RETURN, 0, 0)]
    for link in range(2 * width, 2 * (width + depth), 2):
        edges += [(link + 2, link, CALL, link, 0), (link + 1, link + 3, RETURN, link, 0)]
    graph = graph_of(2 * (width + depth) + 2, edges)
    summaries = summarized(graph, UNCUT)
    assert 0 < len(summaries.derivation.round_starts) < 20
    last = graph.nodes - 2
    solver = Solver(CPU, scheduled(graph, paths="matched", summaries=summaries), np.array([last + 1], np.uint32))
    assert solver.solve(Seeds.single(np.array([last, last - 2]))).reached.tolist() == [1, 0]
