"""Both engines against the reference solver."""

import threading

import numpy as np
import pytest
from graphs import DIRECTIONS, PATHS, as_on_a_large_schedule, graph_of, random_graph, scheduled

from dyetrace.kernels import auto as engine_auto
from dyetrace.kernels.common.errors import DeviceError, DeviceMemoryError
from dyetrace.kernels.engine import open_engine
from dyetrace.kernels.gpu import banks, step
from dyetrace.kernels.gpu.engine import GpuEngine
from dyetrace.kernels.gpu.runtime.device import Device
from dyetrace.kernels.plan import Outlook
from dyetrace.stages.model.question import Cut, Seeds
from dyetrace.stages.reference.paths import Reference
from dyetrace.stages.solver.planning import Planner
from dyetrace.stages.solver.solve import Solver

UNCUT = Cut()


@pytest.fixture(scope="module")
def engine(engine_name):
    return open_engine(engine_name, threads=3)


def plan_of(ready, seeds):
    return Planner(ready, None).plan(seeds, by_sink=False)[0]


def assert_agrees(engine, graph, seeds, sinks=None, cut=UNCUT, paths="realizable", direction="forward"):
    reference = Reference(graph, cut, paths, direction)
    listed = np.arange(graph.nodes) if sinks is None else sinks
    expected = [
        np.flatnonzero(np.isin(listed, reference.reached(nodes))) for nodes in np.split(seeds.nodes, seeds.ptr[1:-1])
    ]
    solver, pieces = Solver(engine, scheduled(graph, cut, paths, direction), sinks, hits=True), []
    answer = solver.solve(seeds, pieces.append)
    assert answer.reached.tolist() == [len(each) for each in expected]
    assert np.array_equal(np.concatenate([[], *pieces]), np.concatenate(expected))
    assert np.array_equal(answer.hits, np.bincount(np.concatenate(expected), minlength=len(listed)))
    with as_on_a_large_schedule():
        in_parallel = solver.solve(seeds)
    assert np.array_equal(in_parallel.reached, answer.reached)
    assert np.array_equal(in_parallel.hits, answer.hits)


def some_nodes(rng, graph, count):
    return np.sort(rng.choice(graph.nodes, count, replace=False)).astype(np.uint32)


def plain_edges(nodes, src, dst):
    src, dst = np.broadcast_arrays(src, dst)
    return graph_of(nodes, np.stack([src, dst, *np.zeros((3, len(src)), int)], axis=1))


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("paths", PATHS)
def test_random_recursive_graphs(engine, paths, direction):
    for seed in range(25):
        graph = random_graph(seed)
        assert_agrees(engine, graph, Seeds.single(np.arange(graph.nodes)), paths=paths, direction=direction)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("paths", PATHS)
def test_few_seed_sets_few_sinks_and_a_cut(engine, paths, direction):
    for seed in range(25):
        rng, graph = np.random.default_rng(seed), random_graph(seed, nodes=120)
        sets = [some_nodes(rng, graph, size) for size in rng.integers(1, 4, rng.integers(1, 9))]
        seeds = Seeds(np.cumsum([0, *map(len, sets)]).astype(np.uint32), np.concatenate(sets))
        cut = Cut(int(rng.integers(4)), some_nodes(rng, graph, rng.integers(5)))
        assert_agrees(engine, graph, seeds, some_nodes(rng, graph, rng.integers(1, 60)), cut, paths, direction)


@pytest.mark.parametrize("sources", [127, 129, 257, 513, 1025, 2500, 13_000])
def test_lanes_on_either_side_of_a_slice(engine, sources):
    graph = random_graph(4, nodes=60)
    assert_agrees(engine, graph, Seeds.single(np.random.default_rng(sources).integers(60, size=sources)))


def test_planning_reads_nothing_left_in_recycled_memory(monkeypatch):
    graph = random_graph(3, nodes=120)
    ready, seeds = scheduled(graph), Seeds.single(np.arange(0, 120, 3))
    clean = plan_of(ready, seeds)
    for litter in range(1, ready.dag.rows):
        monkeypatch.setattr(np, "empty", lambda count, dtype, litter=litter: np.full(count, litter, dtype))
        plan = plan_of(ready, seeds)
        assert all(np.array_equal(getattr(plan, name), getattr(clean, name)) for name in ("ptr", "inputs", "weights"))


def test_nothing_to_solve(engine):
    none = np.empty(0, np.uint32)
    graph = random_graph(0)
    assert Solver(engine, scheduled(graph), None, hits=True).solve(Seeds.single(none)).hits.tolist() == [0] * 40
    assert Solver(engine, scheduled(graph_of(0, [])), None).solve(Seeds.single(none)).reached.tolist() == []
    assert_agrees(engine, graph, Seeds.single(np.arange(3)), none)
    assert_agrees(engine, graph_of(3, []), Seeds.single(np.arange(3)))


def test_a_chain_of_200000_nodes_none_of_which_contracts(engine):
    """Each source is a set of seeds, spread so that every node is a gate and a level of its own."""
    nodes = 200_000
    graph = plain_edges(nodes, np.arange(nodes - 1), np.arange(1, nodes))
    members = np.arange(nodes, dtype=np.uint32).reshape(100, -1)
    seeds = Seeds(np.arange(0, nodes + 1, members.shape[1], dtype=np.uint32), members.ravel())
    ready = scheduled(graph)
    assert plan_of(ready, seeds).rows > nodes
    answer = Solver(engine, ready, None, hits=True).solve(seeds)
    assert answer.reached.tolist() == (nodes - members[:, 0]).tolist()
    assert np.array_equal(answer.hits, np.arange(nodes) // members.shape[1] + 1)
    assert_agrees(engine, graph, Seeds.single(np.array([0, nodes - 70_000])))


def test_a_node_with_200000_predecessors(engine):
    spokes = 200_000
    graph = plain_edges(spokes + 1, np.arange(spokes), spokes)
    ptr = np.array([0, 1, 70_000, spokes - 1, spokes], np.uint32)
    assert_agrees(engine, graph, Seeds(ptr, np.arange(spokes, dtype=np.uint32)), paths="any")


def test_weights_with_many_bits(engine):
    """A chain that one source covers is one row, which stands for all its nodes."""
    graph = plain_edges(70_000, np.arange(69_999), np.arange(1, 70_000))
    starts = np.array([0, 4_465, 69_999])
    assert Solver(engine, scheduled(graph), None).solve(Seeds.single(starts)).reached.tolist() == [70_000, 65_535, 1]


def test_small_bindings_take_banks_waves_and_parts(device):
    small = Device(device.adapter, {"max-storage-buffer-binding-size": 300_000})
    graph = plain_edges(40_000, np.arange(39_999), np.arange(1, 40_000))
    assert_agrees(GpuEngine(small), graph, Seeds.single(np.array([0, 39_000, 5])))
    seeds = Seeds.single(np.random.default_rng(1).integers(100, size=7_000))
    assert_agrees(GpuEngine(small, memory=800_000), random_graph(3, 100), seeds)


def test_a_slice_with_more_rows_than_expected_runs_again(device, monkeypatch):
    monkeypatch.setattr(banks, "USUAL_ROWS", 1030)
    engine = GpuEngine(device)
    assert_agrees(engine, random_graph(3, 300), Seeds.single(np.arange(1_500) % 300))
    assert engine.banks.rows > 1030


def test_a_card_with_less_memory_than_assumed(device, monkeypatch):
    allocate = device.zeros

    def allocate_little(nbytes):
        if nbytes > 400_000:
            raise DeviceMemoryError("full")
        return allocate(nbytes)

    monkeypatch.setattr(device, "zeros", allocate_little)
    graph, seeds = random_graph(2, 100), Seeds.single(np.arange(4_000) % 100)
    assert_agrees(GpuEngine(device), graph, seeds, np.array([5], np.uint32))


def test_a_batch_that_cannot_fit_says_so(engine_name):
    graph = random_graph(0, nodes=400)
    with pytest.raises(DeviceMemoryError, match="the limit is 1,000"):
        Solver(open_engine(engine_name, threads=1, memory=1_000), scheduled(graph), None).solve(
            Seeds.single(np.arange(400))
        )


def test_a_loop_that_the_driver_ends_early_is_never_a_wrong_answer(device, monkeypatch):
    """Lavapipe ends loops after 65,535 turns. Other drivers run them out."""
    nodes = np.arange(80_000, dtype=np.uint32)
    solver = Solver(GpuEngine(device), scheduled(plain_edges(len(nodes), nodes[:-1], nodes[1:]), paths="any"), None)
    seeds = Seeds(np.array([0, len(nodes)], np.uint32), nodes)
    assert solver.solve(seeds).reached.tolist() == [len(nodes)]
    monkeypatch.setattr(step, "MOST_TURNS", 10**7)
    if "llvmpipe" in device.adapter.name:
        with pytest.raises(DeviceError, match="ended a loop of the step kernel early"):
            solver.solve(seeds)
    else:
        assert solver.solve(seeds).reached.tolist() == [len(nodes)]


def test_auto_starts_a_gpu_only_once_it_would_have_paid(device, monkeypatch):
    looked = []
    monkeypatch.setattr(engine_auto, "hardware_adapters", lambda: looked.append(True) or [device.adapter])
    engine, graph = open_engine("auto"), random_graph(0)
    assert_agrees(engine, graph, Seeds.single(np.arange(40)))
    assert (engine.name, looked) == ("cpu", [])
    monkeypatch.setattr(engine_auto, "CPU_INPUT_LANES_PER_SECOND", 1)
    assert_agrees(engine, graph, Seeds.single(np.arange(40)))
    assert (engine.name, looked) == ("gpu", [True])


def test_auto_starts_a_gpu_ahead_only_for_a_large_query(monkeypatch):
    looked = threading.Event()
    monkeypatch.setattr(engine_auto, "hardware_adapters", looked.set)
    engine = open_engine("auto", threads=16)
    engine.expect(Outlook(10**6, 10**4))
    assert not looked.wait(0.05)
    engine.expect(Outlook(10**7, 10**7))
    assert looked.wait(60)


def test_a_chain_contracts_to_its_sources():
    ready = scheduled(plain_edges(1_000, np.arange(999), np.arange(1, 1_000)))
    assert plan_of(ready, Seeds.single(np.array([10, 500]))).weights.tolist() == [0, 490, 500]
