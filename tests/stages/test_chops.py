"""A query gives the same answers on its chop as on the whole graph, with witnesses that the whole graph has."""

import numpy as np
import pytest
from graphs import DIRECTIONS, PATHS, UNCUT, graph_of, random_program, summarized
from replay import Replayer

from dyetrace.kernels.common import CALL, JUMP, NONE, PLAIN, RETURN
from dyetrace.kernels.engine import open_engine
from dyetrace.stages.model import Between, Cut, Seeds
from dyetrace.stages.reference import Reference
from dyetrace.stages.solver import Solver, chop, chopping, schedule, shrink, tails_of
from dyetrace.stages.witness import ChopTracer
from dyetrace.stages.witness.arcs import VIA

LABELS = {PLAIN: "flow", CALL: "call", RETURN: "ret", JUMP: "jump"}


@pytest.fixture(autouse=True)
def inlining(monkeypatch):
    monkeypatch.setattr(chopping, "FEWEST_CROSSINGS_TO_INLINE", 0)


def nodes_of(*nodes):
    return np.array(nodes, np.uint32)


def between(sources, sinks):
    return Between(nodes_of(*sources), nodes_of(*sinks), "realizable", "forward")


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("paths", PATHS)
def test_the_answers_are_those_of_the_whole_graph(paths, direction):
    engine, inlined, pairs = open_engine("cpu"), 0, 0
    for seed in range(150 if paths == "realizable" else 20):
        rng = np.random.default_rng(seed)
        graph = random_program(rng)
        sources, sinks, barriers = (np.unique(rng.integers(graph.nodes, size=n)).astype(np.uint32) for n in (4, 6, 1))
        cut, listed = Cut(1, barriers), None if seed % 10 == 0 else sinks
        sinks = np.arange(graph.nodes, dtype=np.uint32) if listed is None else sinks
        reference = Reference(graph, cut, paths, direction)
        expected = [(at, to) for at, it in enumerate(sources) for to in reference.reached([it]) if to in sinks]

        part, seeds, pieces = (
            chop(graph, cut, Between(sources, sinks, paths, direction)),
            Seeds.single(sources),
            [nodes_of()],
        )
        summaries = summarized(part.graph)
        made = schedule(shrink(part.graph, UNCUT, direction), summaries, paths).of_chop(part.origin)
        reached = Solver(engine, made, listed).solve(seeds, pieces.append).reached
        assert (
            list(zip(np.repeat(range(len(sources)), reached), sinks[np.concatenate(pieces)], strict=True)) == expected
        )

        if expected:
            found = ChopTracer.of(part, summaries).witnesses(seeds, listed, reached, len(expected))
            assert list(zip(found.source, found.sink, strict=True)) == expected
            replay(graph, cut, paths, direction, sources, found)
        inlined, pairs = inlined + np.count_nonzero(part.kind != part.graph.kind), pairs + len(expected)
    assert pairs and bool(inlined) == (paths == "realizable")


def replay(graph, cut, paths, direction, sources, found):
    rows = zip(tails_of(graph), graph.col_idx, map(LABELS.get, graph.kind), graph.site, graph.labels, strict=True)
    replayer = Replayer([row for *row, ignored in rows if not ignored], paths, direction, set(cut.barriers))
    steps = [
        {"node": node, "via": VIA[via], "site": None if site == NONE else site}
        for node, via, site in zip(found.node, found.via, found.site, strict=True)
    ]
    for at, source in enumerate(found.source):
        own = steps[found.ptr[at] : found.ptr[at + 1]]
        replayer.check({"steps": own, "sink": found.sink[at], "folded": False}, [sources[source]])


def test_a_path_that_avoids_nodes_or_jumps():
    edges = [(1, 2, PLAIN), (2, 7, PLAIN), (1, 3, JUMP), (3, 4, PLAIN), (4, 7, PLAIN), (1, 0, PLAIN)]
    part = chop(graph_of(8, [(*edge, 0, 0) for edge in edges]), UNCUT, between([1], [7]))
    tracer = ChopTracer.of(part, summarized(part.graph)).avoiding(nodes_of(0, 2, 6))
    assert tracer.reached(nodes_of(1)).tolist() == [1, 3, 4, 7]
    assert ChopTracer.of(part, summarized(part.graph)).avoiding(nodes_of(2), needs_jumps=False).reached(
        nodes_of(1)
    ).tolist() == [1]


def test_what_is_kept_and_what_is_inlined(monkeypatch):
    once, twice = [(0, 1, CALL, 0), (1, 2, RETURN, 0)], [(2, 3, CALL, 1), (3, 4, RETURN, 1), (4, 3, CALL, 2)]
    aside = [(3, 5, RETURN, 2), (0, 6, PLAIN, 0), (7, 5, PLAIN, 0), (0, 8, PLAIN, 0), (8, 5, PLAIN, 0)]
    graph = graph_of(10, [(*edge, 0) for edge in once + twice + aside])
    part = chop(graph, Cut(0, nodes_of(8)), between([0], [5, 9]))
    assert part.origin.tolist() == [0, 1, 2, 3, 4, 5, 9]
    assert part.graph.kind.tolist() == [PLAIN, PLAIN, CALL, RETURN, RETURN, CALL]
    nowhere = chop(graph, UNCUT, between([0], []))
    assert (nowhere.origin.tolist(), len(nowhere.kind)) == ([0], 0)
    monkeypatch.setattr(chopping, "FEWEST_CROSSINGS_TO_INLINE", 7)
    small = chop(graph, UNCUT, between([0], [5]))
    assert small.graph.kind.tolist() == small.kind.tolist()
