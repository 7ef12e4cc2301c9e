import threading

import numpy as np
import pytest
from damage import DAMAGES
from problems import Scheduled, lone, seeds_of

from dyetrace.kernels.common.errors import DeviceMemoryError
from dyetrace.pipeline.solve import kept, pairs, split
from dyetrace.pipeline.solve.batches import solve_in_batches
from dyetrace.pipeline.solve.executors import open_executor
from dyetrace.pipeline.solve.split import SMALLEST_BATCH, plan_batches
from dyetrace.pipeline.store import Damaged, Store, arrays
from dyetrace.stages.solver.solve import Solver


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def store(tmp_path, warnings, monkeypatch):
    monkeypatch.setattr(arrays, "STREAM_CHUNK_BYTES", 256)
    monkeypatch.setattr(pairs, "PIECE_PAIRS", 37)
    return Store(tmp_path, warnings.append)


@pytest.fixture
def scheduled(store):
    return Scheduled(store)


@pytest.fixture
def solve(store, scheduled):
    """Checks the answer, and gives the number of sources that were solved for it."""
    with open_executor("cpu", None, None, store) as executor:

        def run(seeds, batch_sources=None, **options):
            problem = scheduled.problem(**options)
            solved = solve_in_batches(store, executor, problem, seeds, batch_sources=batch_sources)
            scheduled.check(solved, problem, seeds)
            return solved.solved

        yield run


@pytest.fixture
def batches_solved(monkeypatch):
    sizes, real = [], Solver.solve
    monkeypatch.setattr(
        Solver, "solve", lambda self, seeds, *rest: sizes.append(len(seeds)) or real(self, seeds, *rest)
    )
    return sizes


def test_batches_that_run_side_by_side_give_the_same_answer(engine_name, store, scheduled, monkeypatch):
    monkeypatch.setattr(split, "SMALLEST_SCHEDULE_TO_OVERLAP", 0)
    monkeypatch.setattr(split, "usable_cores", lambda: 4)
    threads, real = set(), Solver.solve
    monkeypatch.setattr(Solver, "solve", lambda *given: threads.add(threading.get_ident()) or real(*given))
    problem, seeds = scheduled.problem(hits=True, pairs=True), lone(range(120))
    with open_executor(engine_name, None, None, store) as executor:
        scheduled.check(solve_in_batches(store, executor, problem, seeds, batch_sources=7), problem, seeds)
    assert len(threads) > 1


def test_only_new_sources_are_solved(solve, batches_solved):
    assert solve(lone(range(0, 120, 4)), hits=True, pairs=True) == 30
    assert solve(lone(range(0, 120, 2)), hits=True, pairs=True) == 30
    assert solve(lone(range(120)), hits=True, pairs=True) == 60
    assert solve(lone(range(120)), hits=True, pairs=True) == 0
    assert batches_solved == [30, 30, 60]


def test_a_part_of_a_batch_serves_except_for_hits(solve):
    solve(lone(range(120)), 40, hits=True, pairs=True)
    assert solve(lone(range(5, 120, 3)), pairs=True) == 0
    assert solve(lone(range(1, 120)), hits=True) == 39


def test_a_batch_serves_only_what_it_holds(solve):
    assert solve(lone(range(50))) == 50
    assert solve(lone(range(50)), hits=True) == 50
    assert solve(lone(range(50)), pairs=True) == 50
    assert solve(lone(range(50)), force=True) == 50


def test_no_sources(solve):
    assert solve(lone([]), hits=True, pairs=True) == 0


@pytest.mark.parametrize("seed", range(8))
def test_any_history_of_queries_gives_the_right_answers(solve, seed):
    """The pool has sets that repeat, overlap or are empty, and they sometimes come in a new order."""
    rng = np.random.default_rng(seed)
    pool = [set(rng.integers(0, 12, rng.integers(0, 3)).tolist()) for _ in range(30)]
    solved = asked = 0
    for _ in range(14):
        chosen = [each for each in pool if rng.random() < 0.8]
        if rng.random() < 0.2:
            rng.shuffle(chosen)
        hits, with_pairs = (rng.random(2) < 0.6).tolist()
        solved += solve(seeds_of(chosen), int(rng.integers(2, 20)), hits=hits, pairs=with_pairs)
        asked += len(chosen)
    assert solved < asked


def test_sets_with_one_fingerprint_are_not_confused(solve, monkeypatch):
    monkeypatch.setattr(kept, "fingerprints", lambda seeds: np.zeros(len(seeds), np.uint64))
    solve(seeds_of([{1, 2}]))
    assert solve(seeds_of([{3, 4}])) == 1


def test_an_interrupted_stage_resumes(scheduled, solve, batches_solved, monkeypatch):
    def interrupted(*given):
        if len(batches_solved) == 3:
            raise KeyboardInterrupt
        return real(*given)

    real = Solver.solve
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Solver, "solve", interrupted)
        solve(lone(range(120)), 20, hits=True, pairs=True)
    solve(lone(range(120)), hits=True, pairs=True)
    assert batches_solved == [20, 20, 20, 60]


@pytest.mark.parametrize("shortage", [DeviceMemoryError, MemoryError])
def test_a_batch_that_does_not_fit_is_split(store, scheduled, solve, monkeypatch, shortage):
    real, room = Solver.solve, 25

    def within_room(self, seeds, *rest):
        if len(seeds) > room:
            raise shortage("no room")
        return real(self, seeds, *rest)

    monkeypatch.setattr(Solver, "solve", within_room)
    solve(lone(range(101)), hits=True, pairs=True)
    sizes = [
        store.manifest("batch", key).facts["sources"] for key in store.keys_under("batch", scheduled.problem().key)
    ]
    assert sorted(sizes) == [13, 13, 25, 25, 25]
    room = 0
    with pytest.raises(DeviceMemoryError, match="not even one source"):
        solve(lone(range(120)))


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_batch_is_reported_and_solved_again(store, scheduled, solve, warnings, monkeypatch, damage):
    monkeypatch.setattr("dyetrace.pipeline.store.arrays.SMALL_BYTES", 0)  # so that the pairs are read apart
    solve(lone(range(120)), 40, pairs=True)
    first, second, _ = store.keys_under("batch", scheduled.problem().key)
    damage(store.backend, f"artifacts/batch/{first}/answer.reached/c/0")
    assert solve(lone(range(120)), pairs=True) == 40
    assert len(warnings) == 1 and "damaged" in warnings[0]
    damage(store.backend, f"artifacts/batch/{second}/pairs/c/0")
    with pytest.raises(Damaged):
        solve(lone(range(120)), pairs=True)
    assert solve(lone(range(120)), pairs=True) == 40


def test_schedules_are_loaded_once_and_evicted_within_the_budget(store, monkeypatch):
    a, b, c = (Scheduled(store, seed, 2000) for seed in range(3))
    loaded, real = [], store.get
    monkeypatch.setattr(store, "get", lambda kind, key, cls: loaded.append(key) or real(kind, key, cls))
    room_for_two = a.nbytes + b.nbytes + c.nbytes - 1
    with open_executor("cpu", None, None, store, room_for_two) as executor:
        for each in (a, b, a, c, a, b):
            solve_in_batches(store, executor, each.problem(force=True), lone(range(10)), batch_sources=5)
    assert [key for key in loaded if "/" not in key] == [a.key, b.key, c.key, b.key]


@pytest.mark.parametrize("sources", [1, 5, 10_000, 300_000, 3_000_000])
@pytest.mark.parametrize("workers", [1, 2, 4, 7])
def test_batches_are_few_and_busy_every_worker(sources, workers):
    batches = plan_batches(np.arange(sources), workers, 262_144)
    sizes = list(map(len, batches))
    assert np.array_equal(np.concatenate(batches), np.arange(sources))
    assert max(sizes) <= min(262_144, -(-sources // workers))
    if workers == 1:
        assert len(batches) == -(-sources // 262_144)
    else:
        assert max(sizes) <= max(2 * SMALLEST_BATCH, sources / workers / 8 + 1)
        assert len(batches) <= max(-(-sources // 262_144), 8 * workers)
