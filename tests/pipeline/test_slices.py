"""A few sources read a large schedule in slices, straight from its files."""

from pathlib import Path

import numpy as np
import pytest
from damage import DAMAGES
from jobs import dyetrace, ran, run_job, snapshot, write
from problems import Scheduled, lone, seeds_of

from dyetrace.pipeline.solve.batches import solve_stage
from dyetrace.pipeline.solve.executors import open_executor
from dyetrace.pipeline.steps import query as query_stages
from dyetrace.pipeline.store import Damaged, Store, arrays, slices
from dyetrace.pipeline.store.backends import Folder
from dyetrace.pipeline.store.upkeep import list_entries
from dyetrace.stages.solver import contract, solve
from dyetrace.stages.solver.digraph import Digraph

KEY = "a" * 32
CHAINS, LENGTH = 20, 300
JOB = """
graph.edges = "edges.txt"
run.engine = "cpu"
[[query]]
name = "q"
sources = ["{}"]
outputs = ["counts", "pairs", "hits"]
"""


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """Blocks, chunks and windows end at different places."""
    monkeypatch.setattr(slices, "BLOCK_BYTES", 64)
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 3000)
    monkeypatch.setattr(contract, "WINDOW_ROWS", 1 << contract.PAGE_BITS)
    monkeypatch.setattr(contract, "SPARSE_ROWS_PER_SOURCE", 1)
    monkeypatch.setattr(query_stages, "FEWEST_ROWS_TO_VIEW", 0)


@pytest.fixture
def bytes_read(monkeypatch):
    sizes, real = [], Folder.read_part
    monkeypatch.setattr(Folder, "read_part", lambda *given: sizes.append(len(given[-1])) or real(*given))
    return sizes


@pytest.mark.parametrize("length", [0, 1, 15, 16, 17, 750, 751, 2000])
def test_slices_and_gathers_are_those_of_the_array(tmp_path, length):
    rng, store = np.random.default_rng(length), Store(tmp_path)
    values = rng.integers(1, 1 << 32, length, np.uint32)
    store.put("test", KEY, Digraph(values, values[:0]), viewable=True)
    stored = store.view("test", KEY, Digraph).ptr
    assert len(stored) == length
    assert np.array_equal(stored[:], values)
    for start, stop in rng.integers(0, length + 20, (60, 2), np.uint32):
        assert np.array_equal(stored[start:stop], values[start:stop])
    for count in (0, 1, 7, 500) if length else (0,):
        indices = rng.integers(0, length, count, np.uint32)
        assert np.array_equal(stored[indices], values[indices])


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("path", ["ptr/c/1", "ptr.sums/c/0"])
def test_damage_is_noticed_in_what_is_read(tmp_path, damage, path):
    store, values = Store(tmp_path), np.arange(2000, dtype=np.uint32)
    store.put("test", KEY, Digraph(values, values), viewable=True)
    damage(store.backend, f"artifacts/test/{KEY}/{path}")
    with pytest.raises(Damaged):
        store.view("test", KEY, Digraph).ptr[990:1010]
    assert store.manifest("test", KEY) is None


def test_an_artifact_without_block_checksums_has_no_view(tmp_path):
    store, values = Store(tmp_path), np.arange(5, dtype=np.uint32)
    store.put("test", KEY, Digraph(values, values))
    assert store.view("test", KEY, Digraph) is None


@pytest.mark.parametrize("seed", range(6))
def test_answers_agree_with_the_reference(tmp_path, monkeypatch, bytes_read, engine_name, seed):
    monkeypatch.setattr(solve, "FEWEST_ROWS_TO_SHARE", 0)
    rng, store = np.random.default_rng(seed), Store(tmp_path)
    scheduled = Scheduled(store, seed, nodes=700)
    store.put("schedule", scheduled.key, scheduled.schedule, {"rows": scheduled.schedule.dag.rows}, viewable=True)
    sets = seeds_of([set(rng.integers(0, 700, 3).tolist()) for _ in range(4)])
    for seeds, pairs in ((sets, True), (lone(range(seed, 700, 5)), False)):
        problem = scheduled.problem(hits=True, pairs=pairs)
        bytes_read.clear()
        with open_executor(engine_name, None, None, store) as executor:
            scheduled.check(solve_stage(store, executor, problem, seeds), problem, seeds)
        assert bytes_read


@pytest.fixture
def chains(tmp_path, monkeypatch):
    """The store holds the schedule of disjoint chains, and the job has a new source on one of them."""
    monkeypatch.chdir(tmp_path)
    edges = "".join(f"{node} {node + 1} copy\n" for node in range(CHAINS * LENGTH) if (node + 1) % LENGTH)
    write(".", {"edges.txt": edges, "job.toml": JOB.format(0)})
    run_job()
    write(".", {"job.toml": JOB.format(7 * LENGTH + 100)})
    return next(entry for entry in list_entries(Store(".dyetrace")) if entry.kind == "schedule")


def test_a_source_reads_little_more_than_it_reaches(chains, bytes_read):
    write(".", {"job.toml": Path("job.toml").read_text().replace(', "pairs", "hits"', "")})
    run_job()
    assert Path("dyetrace-out/job/q/counts.csv").read_text() == f"source,reached\n{7 * LENGTH + 100},200\n"
    assert 0 < sum(bytes_read) < Store(".dyetrace").manifest("schedule", chains.key).nbytes / 10


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_run_that_meets_damage_ends_with_the_clean_bytes(chains, damage):
    run_job("--store", "empty", "--out", "clean")
    store = Store(".dyetrace")
    damage(store.backend, f"artifacts/schedule/{chains.key}/lower/c/2")
    assert "schedule" in ran(run_job())
    assert snapshot("dyetrace-out/job/q") == snapshot("clean/job/q")
    assert dyetrace("cache", "verify", "--json").json["faults"] == []
