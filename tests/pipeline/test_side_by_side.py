"""Queries that run at once leave what they would have left in turn."""

import threading
import time
from pathlib import Path

import pytest
from damage import flip_a_bit
from jobs import dyetrace, run_job, snapshot, write

from dyetrace.kernels.common import MemoryRefusal, progress
from dyetrace.pipeline.solve.executors import Executor
from dyetrace.pipeline.steps import summarize
from dyetrace.pipeline.store import Store
from dyetrace.stages import solver
from dyetrace.stages.model import InputError

pytestmark = pytest.mark.usefixtures("project")

QUERIES = [
    'sources = ["x1"]',
    'sources = ["x1", "x2"]\noutputs = ["counts", "witnesses"]\nmax_witnesses = 1',
    'sources = "all"\nbarriers = ["r1"]\nsinks = ["y", "r2"]\noutputs = ["pairs", "sarif"]\nmax_witnesses = 2',
    'sources = "all"\nbarriers = ["r1"]\npaths = "matched"',
    'sources = "all"\nbarriers = ["z"]\nsinks = ["y"]\noutputs = ["hits", "sarif"]',
    'sources = "all"\npaths = "any"',
    'sources = ["x2", "x1"]',
]


@pytest.fixture(autouse=True)
def job(project, monkeypatch):
    queries = "".join(f'[[query]]\nname = "q{index}"\n{keys}\n' for index, keys in enumerate(QUERIES))
    write(".", {"job.toml": '[graph]\nedges = "edges.txt"\n' + queries})
    monkeypatch.setattr(Executor, "queries_at_once", lambda self: len(QUERIES))


@pytest.fixture
def before_summarize(monkeypatch):
    """Has a function called with the number of the query's barriers."""

    def install(hook):
        real = summarize.skeleton_of
        monkeypatch.setattr(summarize, "skeleton_of", lambda *given: hook(len(given[1].barriers)) or real(*given))

    return install


def outcome(name, *flags):
    summary = run_job("--store", f"{name}-store", "--out", name, *flags)
    for each in (summary, *summary["stages"]):
        del each["seconds"]
    files = snapshot(f"{name}/job")
    del files["run.json"], summary["folder"]
    return repr(summary), files


def in_turn(monkeypatch, *flags):
    with monkeypatch.context() as patch:
        patch.setattr(Executor, "queries_at_once", lambda self: 1)
        return outcome("in-turn", *flags)


def test_the_outcome_is_that_of_running_in_turn_and_equal_keys_are_made_once(monkeypatch, before_summarize):
    expected, calls, all_three = in_turn(monkeypatch), [], threading.Barrier(3, timeout=60)

    def meet(barriers):
        calls.append(all_three.wait())
        time.sleep(0 if barriers else 0.2)  # the first query falls behind

    before_summarize(meet)
    assert outcome("at-once") == expected
    assert len(calls) == 3


def test_a_query_that_does_not_fit_beside_others_runs_alone(monkeypatch, before_summarize):
    def refuse_in_company(barriers):
        if barriers and threading.current_thread() is not threading.main_thread():
            raise MemoryRefusal("no room")

    expected = in_turn(monkeypatch)
    before_summarize(refuse_in_company)
    assert outcome("at-once")[1] == expected[1]


def test_the_first_failure_in_the_job_is_reported_and_ends_the_other_queries(before_summarize):
    def fail(barriers):
        if not barriers:
            time.sleep(0.2)
            raise InputError("the first")
        advance, deadline = progress(1), time.monotonic() + 60
        while time.monotonic() < deadline:
            advance(0)
            time.sleep(0.01)
        unstopped.append(barriers)

    unstopped = []
    before_summarize(fail)
    ended = dyetrace("run", "job.toml")
    assert (ended.status, ended.err, unstopped) == (2, "error: the first\n", [])
    assert not Path("dyetrace-out/job/run.json").exists()


def test_damage_that_several_queries_meet_is_repaired():
    expected, backend = outcome("first")[1], Store("first-store").backend
    for file in backend.walk("artifacts/build"):
        if not file.path.endswith(".json"):
            flip_a_bit(backend, file.path)
    assert outcome("first", "--force", "summarize")[1] == expected


def test_workers_summarize_and_schedule(monkeypatch, before_summarize):
    expected = in_turn(monkeypatch)
    before_summarize(lambda barriers: 1 / 0)  # in this process only
    monkeypatch.setattr(solver, "schedule", lambda *_: 1 / 0)
    assert outcome("on-workers", "--workers", 2)[1] == expected[1]
