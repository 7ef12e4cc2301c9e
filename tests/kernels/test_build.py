"""The CSR build: both twins against rules exploded with sets, the layout hash, and the limits."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from rules import assert_same_graph, exploded, random_tables, rules_of

from dyetrace.kernels.common import MemoryRefusal, limit_from_now, within_limit
from dyetrace.kernels.common.codes import CALL, PLAIN
from dyetrace.kernels.common.errors import DeviceError, DeviceMemoryError
from dyetrace.kernels.cpu import build as build_cpu
from dyetrace.kernels.gpu import build as build_gpu
from dyetrace.kernels.gpu.runtime.device import Device
from dyetrace.stages.model.errors import InputError
from dyetrace.stages.solver.build import build, layout_hash, resident_bytes

CPU = SimpleNamespace(build=partial(build_cpu.build_csr, threads=2))
NEVER = SimpleNamespace(build=lambda rules: pytest.fail("the build began"))


@pytest.fixture
def build_csr(engine_name, request):
    return CPU.build if engine_name == "cpu" else partial(build_gpu.build_csr, request.getfixturevalue("device"))


@pytest.fixture(scope="module")
def small_device(device):
    return Device(device.adapter, {"max-storage-buffer-binding-size": 1024})


def test_random_rules_explode_as_defined(build_csr):
    for seed in range(80):
        tables = random_tables(seed)
        assert_same_graph(build_csr(rules_of(**tables)), exploded(**tables))


def test_pieces_give_the_same_graph(small_device):
    for seed in range(6):
        tables = random_tables(seed, size=24)
        assert_same_graph(build_gpu.build_csr(small_device, rules_of(**tables)), exploded(**tables))


def test_kill_spares_gen_and_inter_edges(build_csr):
    rules = rules_of([2], [2], [(0, 1, PLAIN, 0, 0)], [(0, 1, CALL, 7, 0)], kill=[(0, 0), (0, 1)], flow=[(0, 0, 1, 0)])
    graph = build_csr(rules)
    assert graph.row_ptr.tolist() == [0, 2, 3, 3, 3]
    assert list(zip(graph.col_idx, graph.kind, graph.site, strict=True)) == [(2, CALL, 7), (3, PLAIN, 0), (3, CALL, 7)]


@pytest.mark.parametrize(
    "rules",
    [rules_of([], []), rules_of([3], [2]), rules_of([2], [1], [(0, 1, PLAIN, 0, 0)], kill=[(0, 0)])],
    ids=["no nodes", "no rules", "all killed"],
)
def test_a_graph_may_have_no_edges(build_csr, rules):
    graph = build_csr(rules)
    assert graph.row_ptr.tolist() == [0] * (np.diff(rules.block_ptr) @ rules.fact_count + 1)
    assert len(graph.col_idx) == len(graph.kind) == len(graph.site) == len(graph.labels) == 0


def test_a_row_of_200_000_edges_from_both_lists(build_csr):
    targets = np.random.default_rng(0).permutation(200_000)
    rows = np.zeros((len(targets), 5), np.uint32)
    rows[:, 1] = targets
    graph = build_csr(rules_of([len(targets)], [1], intra=rows[:120_000], edges=rows[80_000:]))
    assert graph.row_ptr[1] == graph.row_ptr[-1]
    np.testing.assert_array_equal(graph.col_idx, np.arange(200_000))


def test_a_row_that_no_binding_holds_is_refused(small_device):
    rules = rules_of([100], [1], intra=[(0, target, PLAIN, 0, 0) for target in range(100)])
    with pytest.raises(DeviceMemoryError, match="2,000 bytes, and this device binds at most 1,024"):
        build_gpu.build_csr(small_device, rules)


@pytest.mark.parametrize(("blocks", "facts"), [(100, 1), (2, 100)], ids=["in count", "in fill"])
def test_a_loop_that_ends_early_is_an_error(device, monkeypatch, blocks, facts):
    monkeypatch.setattr(build_gpu, "MAX_STEPS", 3)
    with pytest.raises(DeviceError, match="ended a loop of the build early"):
        build_gpu.build_csr(device, rules_of([blocks], [facts], intra=[(0, 1, PLAIN, 0, 0)]))


def test_the_hash_ignores_the_order_and_repetition_of_rules():
    tables = random_tables(1)
    reordered = tables | {name: 2 * tables[name][::-1] for name in ("intra", "inter", "edges", "kill", "flow")}
    assert build(CPU, rules_of(**tables), None).layout_hash == (build(CPU, rules_of(**reordered), None).layout_hash)


def test_the_hash_covers_the_shape_and_every_array():
    graph = CPU.build(rules_of(**random_tables(1)))
    changed = [replace(graph, **{name: array ^ 1}) for name, array in vars(graph).items()]
    hashes = [layout_hash(each, None) for each in (graph, *changed)]
    hashes += [layout_hash(graph, shape) for shape in ((1, 2, 3), (3, 2, 1))]
    assert len(set(hashes)) == 8


def test_resident_bytes_are_those_of_real_buffers(device):
    empty, three = (CPU.build(rules_of([2], [3], intra=rows)) for rows in ([], [(0, 1, PLAIN, 0, 0)]))
    for graph in (empty, three):
        assert resident_bytes(graph) == sum(device.upload(array).size for array in vars(graph).values())
    assert resident_bytes(replace(three, labels=three.site)) == resident_bytes(three) - 12


def test_too_many_nodes_are_refused_at_once():
    with pytest.raises(InputError, match="17,592,186,044,416 nodes, and the limit is 1,073,741,823"):
        build(NEVER, rules_of([2**22], [2**22]), None)


def test_too_many_edges_are_refused_at_once():
    intra = [(0, target, PLAIN, 0, 0) for target in range(4096)]
    with pytest.raises(InputError, match="up to 2,457,600,000 edges, and the limit is 2,147,483,647"):
        build(NEVER, rules_of([4096], [1000], intra, flow=[(0, i // 1000, i % 1000, 0) for i in range(599_000)]), None)


def test_a_graph_that_cannot_fit_in_memory_is_refused_with_the_numbers():
    rules = rules_of([2], [10**6], intra=3 * [(0, 1, PLAIN, 0, 0)], kill=2 * [(0, 5)])
    refusal = r'2,000,000 nodes and up to 999,999 edges needs about 21 MB.* allows 20 MB; .* set explode = "reached"'
    with within_limit(limit_from_now(2 * 10**7)), pytest.raises(MemoryRefusal, match=refusal):
        build(NEVER, rules, None)
    with within_limit(limit_from_now(5 * 10**7)):
        assert len(build(CPU, rules, None).graph.col_idx) == 999_999
