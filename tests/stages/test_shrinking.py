"""The solver on skeletons, with parts so small that every way across and between them is taken."""

import numpy as np
import pytest
from graphs import DIRECTIONS, PATHS, UNCUT, graph_of, in_parts_of, random_graph, scheduled, summarized, with_budget

from dyetrace.kernels.common import CALL, JUMP, NONE, PLAIN, RETURN
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.model import Cut, Seeds
from dyetrace.stages.reference import Reference
from dyetrace.stages.solver import Solver, schedule, shrink

CPU = open_engine("cpu", threads=2)
SIZES = [1, 7, 32, 50, 1 << 16]


def program_like(seed, nodes=130):
    """Most edges are plain and short, so parts have chains, branches and loops between their ports."""
    rng = np.random.default_rng(seed)
    src = rng.integers(nodes, size=int(nodes * rng.uniform(1, 2)))
    kind = rng.choice([PLAIN, CALL, RETURN, JUMP], len(src), p=[0.84, 0.075, 0.075, 0.01])
    near = (src + rng.choice([-4, -1, 0, 1, 1, 1, 1, 2, 2, 3, 5], len(src))) % nodes
    dst = np.where(kind == PLAIN, near, rng.integers(nodes, size=len(src)))
    site = rng.integers(2, size=len(src)) * ((kind == CALL) | (kind == RETURN))
    return graph_of(nodes, np.stack([src, dst, kind, site, rng.choice(3, len(src), p=[0.9, 0.05, 0.05])], axis=1))


def some_nodes(rng, nodes, count):
    return np.sort(rng.choice(nodes, count, replace=False)).astype(np.uint32)


def assert_finds(expected, ready, seeds, sinks, listed):
    """`expected` has the nodes that each source reaches, and `listed` those that are sinks."""
    expected, pieces = [np.flatnonzero(np.isin(listed, each)) for each in expected], []
    answer = Solver(CPU, ready, sinks, hits=True).solve(seeds, pieces.append)
    assert answer.reached.tolist() == list(map(len, expected))
    assert np.array_equal(np.concatenate([[], *pieces]), np.concatenate(expected))
    assert np.array_equal(answer.hits, np.bincount(np.concatenate(expected), minlength=len(listed)))
    assert np.array_equal(Solver(CPU, ready, sinks).solve(seeds).reached, answer.reached)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("paths", PATHS)
def test_any_sources_sinks_and_cut_agree_with_the_reference(paths, direction):
    for seed in range(20):
        rng, graph = np.random.default_rng(seed), program_like(seed) if seed % 5 else random_graph(seed, 30)
        everything = np.arange(graph.nodes, dtype=np.uint32)
        cut = Cut(int(rng.integers(4)), some_nodes(rng, graph.nodes, rng.integers(4)))
        with in_parts_of(SIZES[seed % 5]):
            ready = scheduled(graph, cut, paths, direction)
        assert ready.interior is not None
        reference = Reference(graph, cut, paths, direction)
        expected = [reference.reached([node]) for node in everything]
        assert_finds(expected, ready, Seeds.single(everything), None, everything)
        sets = [some_nodes(rng, graph.nodes, size) for size in rng.integers(1, 4, rng.integers(1, 9))]
        seeds = Seeds(np.cumsum([0, *map(len, sets)]).astype(np.uint32), np.concatenate(sets))
        sinks = some_nodes(rng, graph.nodes, rng.integers(30))
        assert_finds(list(map(reference.reached, sets)), ready, seeds, sinks, sinks)


@pytest.mark.parametrize("size", SIZES[1:])
def test_summaries_are_between_the_same_nodes_and_rest_on_earlier_ones(size):
    for seed in range(8):
        graph = program_like(seed)
        whole = summarized(graph)
        with in_parts_of(size):
            found = summarized(graph)
        assert sorted(zip(found.src, found.dst, strict=True)) == sorted(zip(whole.src, whole.dst, strict=True))
        tails = np.repeat(np.arange(graph.nodes), np.diff(graph.row_ptr))
        edges = set(zip(*(each.tolist() for each in (tails, graph.col_idx, graph.kind, graph.site)), strict=True))
        level, made = [(*edge, 0) for edge in edges if edge[2] == PLAIN], found.derivation
        for src, dst, site, entry, exit in np.stack([made.src, made.dst, made.site, made.entry, made.exit], 1).tolist():
            assert {(src, entry, CALL, site), (exit, dst, RETURN, site)} <= edges
            assert exit in Reference(graph_of(graph.nodes, level), UNCUT, "any", "forward").reached([entry])
            level.append((src, dst, PLAIN, 0, 0))


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_hubs_follow_the_nodes_and_not_the_rows(direction):
    with_hubs = 0
    for seed in range(8):
        graph = program_like(seed)
        with in_parts_of(50), with_budget(0):
            summaries = summarized(graph)
            ready = scheduled(graph, UNCUT, "realizable", direction, summaries)
        made, everything = summaries.derivation, np.arange(graph.nodes, dtype=np.uint32)
        assert np.array_equal(made.entry == NONE, made.src >= graph.nodes)
        assert np.array_equal(made.exit == NONE, made.dst >= graph.nodes)
        reference = Reference(graph, UNCUT, "realizable", direction)
        expected = [reference.reached([node]) for node in everything]
        assert_finds(expected, ready, Seeds.single(everything), None, everything)
        with_hubs += summaries.hubs > 0
    assert with_hubs > 4


@pytest.mark.parametrize("sinks", [None, np.array([0, 3, 39], np.uint32)])
def test_sources_and_sinks_that_stand_at_other_nodes(sinks):
    for seed in range(8):
        graph = program_like(seed)
        with in_parts_of(32):
            ready = scheduled(graph).between(40, 20, 50)
        reference = Reference(graph, UNCUT, "realizable", "forward")
        expected = [reference.reached([20 + node]) for node in range(40)]
        assert_finds(
            expected, ready, Seeds.single(np.arange(40)), sinks, 50 + (np.arange(40) if sinks is None else sinks)
        )


def test_no_sources():
    with in_parts_of(32):
        answer = Solver(CPU, scheduled(program_like(0)), None, hits=True).solve(Seeds.single(np.arange(0)))
    assert answer.hits.tolist() == [0] * 130


def test_full_parts_of_a_chain_and_of_a_star():
    """Every row of a part is a gate, or a predecessor of one row: the most that its 16 bits must hold."""
    size, everything = 1 << 16, np.arange(3 << 16)
    dst = np.where(everything < 2 * size, everything + 1, everything[-1])
    graph = graph_of(3 * size, np.stack([everything, dst, *np.zeros((3, len(dst)), int)], axis=1))
    with in_parts_of(size):
        skeleton = shrink(graph, UNCUT)
    assert skeleton.rows == 4
    seeds = Seeds(np.array([0, 1, size + 1, 3 * size], np.uint32), everything.astype(np.uint32))
    answer = Solver(CPU, schedule(skeleton, None, "any"), None).solve(seeds)
    assert answer.reached.tolist() == [2 * size + 2, 2 * size + 1, 2 * size - 1]


def test_a_graph_whose_nodes_are_mostly_ports_is_its_own_skeleton(monkeypatch):
    monkeypatch.setattr(f"{shrink.__module__}.FEWEST_NODES_TO_SHRINK", 0)
    assert shrink(random_graph(0), UNCUT).interior is None
    assert shrink(graph_of(40, [(0, 1, CALL, 0, 0), (1, 2, PLAIN, 0, 0)]), UNCUT).rows == 2
