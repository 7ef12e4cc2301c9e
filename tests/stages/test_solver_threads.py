"""The solver's passes when threads share them, when memory is short, and when someone watches their progress."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pytest
from graphs import UNCUT, graph_of, in_parts_of, in_small_tasks, summarized, with_budget

from dyetrace.kernels.common import CALL, PLAIN, RETURN, MemoryRefusal
from dyetrace.kernels.common.fractions import Progress, reporting_to
from dyetrace.kernels.common.memory import Limit, limit_from_now, within_limit
from dyetrace.kernels.engine import open_engine
from dyetrace.pipeline.store import digest
from dyetrace.stages.model import Seeds
from dyetrace.stages.reference import Reference
from dyetrace.stages.solver import Solver, link, schedule, shrink, summarize
from dyetrace.stages.solver.cycles import collapse
from dyetrace.stages.solver.planning import Planner

CPU = open_engine("cpu", threads=2)


def procedures(seed, count=24, size=7):
    """Each has two entries and two exits. A site calls up to three, mostly later ones, from the same inputs."""
    rng, edges = np.random.default_rng(seed), []
    for proc in range(count):
        edges += [(*(proc * size + rng.integers(size, size=2)), PLAIN, 0, 0) for _ in range(size)]
        for site in range(2 * proc, 2 * proc + rng.integers(3)):
            src, dst = proc * size + rng.integers(size, size=(2, 2))
            for callee in rng.integers(0 if rng.random() < 0.1 else proc, count, rng.integers(1, 4)) * size:
                edges += [(src[at], callee + at, CALL, site, 0) for at in range(2)]
                edges += [(callee + size - 1 - at, dst[at], RETURN, site, 0) for at in range(2)]
    return graph_of(count * size, edges)


def pairs_of(summaries):
    return sorted(zip(summaries.src.tolist(), summaries.dst.tolist(), strict=True))


@pytest.mark.parametrize("budget", [None, 30, 200])
def test_waves_of_small_tasks_agree_with_the_reference(budget):
    for seed in range(8):
        graph = procedures(seed)
        with in_small_tasks(), with_budget(budget) if budget else nullcontext():
            summaries = summarize(skeleton := shrink(graph, UNCUT, "forward", 3))
            ready = schedule(skeleton, summaries, "matched")
        reference, everything = Reference(graph, UNCUT, "matched", "forward"), np.arange(graph.nodes)
        reached = Solver(CPU, ready, None).solve(Seeds.single(everything)).reached
        assert reached.tolist() == [len(reference.reached([node])) for node in everything]
        if not budget:
            assert pairs_of(summaries) == pairs_of(summarized(graph)) == sorted(set(pairs_of(summaries)))


@pytest.mark.parametrize("budget", [None, 200])
@pytest.mark.parametrize("part_nodes", [None, 100])
def test_threads_change_no_byte(part_nodes, budget):
    graph = procedures(0, 100)

    def made(threads):
        summaries = summarize(skeleton := shrink(graph, UNCUT, "forward", threads))
        ready = schedule(skeleton, summaries, "realizable")
        return digest(summaries, ready, Planner(ready, None, threads).plan(Seeds.single(np.arange(0, 700, 7)), True))

    with (
        in_small_tasks(),
        in_parts_of(part_nodes) if part_nodes else nullcontext(),
        with_budget(budget) if budget else nullcontext(),
    ):
        alone = made(1)
        assert made(5) == alone


@pytest.mark.parametrize("threads", [1, 7])
def test_collapsing_keeps_just_the_edges_between_components(threads):
    for seed in range(20):
        tails, heads = np.random.default_rng(seed).integers(200, size=(2, 100 + 30 * seed), dtype=np.uint32)
        with in_small_tasks():
            dag, component = collapse(link(200, [(tails, heads)], threads), threads)
        closure = np.eye(200, dtype=np.float32)
        closure[tails, heads] = 1
        for _ in range(8):
            closure = np.minimum(closure @ closure, 1)
        assert np.array_equal(component[:, None] == component, closure * closure.T > 0)
        between = {edge for edge in zip(component[tails], component[heads], strict=True) if edge[0] != edge[1]}
        assert sorted(zip(np.repeat(range(dag.rows), np.diff(dag.ptr)), dag.heads, strict=True)) == sorted(between)
        assert all(tail < head for tail, head in between)


@pytest.mark.parametrize("part_nodes", [None, 100])
def test_each_step_is_refused_without_memory_and_reports_its_progress_with_it(part_nodes):
    graph, seeds = procedures(0, 100), Seeds.single(np.arange(700))
    with in_parts_of(part_nodes) if part_nodes else nullcontext():
        summaries = summarize(skeleton := shrink(graph, UNCUT))
        solver = Solver(CPU, schedule(skeleton, summaries, "realizable"), None)
        steps = [lambda: summarize(skeleton), lambda: schedule(skeleton, summaries, "any"), lambda: solver.solve(seeds)]
        for step in [*steps, lambda: shrink(graph, UNCUT)][: 4 if part_nodes else 3]:
            with reporting_to(work := Progress()):
                step()
            assert 0.9 < work.fraction <= 1
            with (
                patch("dyetrace.stages.solver.sharing.SMALLEST_CHECKED_BYTES", 0),
                within_limit(Limit(100, 0, "--memory allows")),
                pytest.raises(MemoryRefusal, match=r"needs about .* and --memory allows 100 bytes"),
            ):
                step()


def test_a_table_that_outgrows_the_memory_is_stopped():
    """Each of 1,500 entries reaches each of 1,500 exits, at one site."""
    ends, hub = range(1500), 6000
    edges = [(at, 1500 + at, CALL, 0, 0) for at in ends] + [(3000 + at, 4500 + at, RETURN, 0, 0) for at in ends]
    edges += [(1500 + at, hub, PLAIN, 0, 0) for at in ends] + [(hub, 3000 + at, PLAIN, 0, 0) for at in ends]
    skeleton = shrink(graph_of(hub + 1, edges), UNCUT)
    with (
        with_budget(10**9),
        patch("dyetrace.kernels.common.memory.LIBRARY_BYTES", 0),
        within_limit(limit_from_now(20_000_000)),
        pytest.raises(MemoryRefusal, match=r"a growing table needs about .* and --memory allows 20 MB"),
    ):
        summarize(skeleton)


def test_rows_with_the_same_inputs_share_a_gate():
    graph = graph_of(50, [(src, dst, PLAIN, 0, 0) for src in range(10) for dst in range(10, 50)])
    plan, _ = Planner(schedule(shrink(graph, UNCUT), None, "any"), None).plan(Seeds.single(np.arange(10)), False)
    assert plan.weights[1:].tolist() == [*[1] * 10, 40]
