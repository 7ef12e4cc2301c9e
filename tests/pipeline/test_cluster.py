"""The `solve` stage on Dask. Whole runs, with faults, are in test_faults.py."""

import asyncio
import pickle
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import urlopen

import distributed.client
import faults
import psutil
import pytest
from damage import truncate
from distributed import Client, LocalCluster, Security
from problems import Scheduled, lone
from servers import dask_scheduler, dask_worker, s3_server, wait_until

from dyetrace.pipeline.solve.batches import solve_in_batches
from dyetrace.pipeline.solve.executors import RunFailure, connection, open_executor, watchdog
from dyetrace.pipeline.solve.executors.local_cluster import start_workers
from dyetrace.pipeline.store import Damaged, Store

SEEDS = lone(range(120))


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def store(tmp_path, warnings):
    return Store(tmp_path / "store", warnings.append)


@pytest.fixture
def scheduled(store):
    return Scheduled(store)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with dask_scheduler(tmp_path_factory.mktemp("scheduler")) as (address, _):
        yield address


@pytest.fixture
def dead_end():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def solve(store, scheduled, address=None, stall_seconds=60):
    with open_executor("cpu", None, address, store, stall_seconds=stall_seconds) as executor:
        solve_on(executor, scheduled)


def solve_on(executor, scheduled):
    problem = scheduled.problem(hits=True, pairs=True, force=True)
    scheduled.check(solve_in_batches(executor.store, executor, problem, SEEDS, batch_sources=20), problem, SEEDS)


def faulty_worker(folder, address, name="worker", **env):
    return dask_worker(folder / name, address, "--preload", faults.__file__, env={"FAULT_FOLDER": str(folder), **env})


def test_a_local_cluster_is_private_reports_damage_and_leaves_nothing(store, scheduled):
    me = psutil.Process()
    before = {each.laddr for each in me.net_connections()}
    with open_executor("cpu", 2, None, store) as executor:
        truncate(store.backend, f"artifacts/schedule/{scheduled.key}/parts/0")
        with pytest.raises(Damaged, match="schedule"):
            solve_on(executor, scheduled)
        store.put("schedule", scheduled.key, scheduled.schedule)
        solve_on(executor, scheduled)
        workers = [child for child in me.children() if "spawn_main" in " ".join(child.cmdline())]
        sockets = [each for process in (me, *workers) for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN" and each.laddr not in before} == {
            "127.0.0.1"
        }
    assert len(workers) == 2 and not any(worker.is_running() for worker in workers)


def test_a_query_that_ends_early_does_not_disturb_another(scheduler, tmp_path, monkeypatch):
    """The scheduler is slow to hand results over, so that one query ends while Dask fetches those of both."""
    ask = distributed.client.retry_operation

    async def ask_slowly(*arguments, **keywords):
        await asyncio.sleep(1)
        return await ask(*arguments, **keywords)

    monkeypatch.setattr(distributed.client, "retry_operation", ask_slowly)
    monkeypatch.setattr(connection, "packed", lambda call: pickle.dumps(pickle.dumps(call.task)))
    calls = [SimpleNamespace(name="echo", task=number) for number in range(30)]
    with closing(connection.Connection(scheduler, 60)) as shared, ThreadPoolExecutor(2) as pool:

        def end_early():
            with closing(shared.run(calls, print)) as results:
                next(results)

        queries = pool.submit(end_early), pool.submit(lambda: sorted(shared.run(calls, print)))
        with dask_worker(tmp_path, scheduler):
            assert [each.result() for each in queries] == [None, [(number, number) for number in range(30)]]


def test_a_local_cluster_serves_only_those_who_have_its_certificate():
    with ExitStack() as cleanup:
        cluster = start_workers(1, cleanup)
        with Client(cluster, set_as_default=False) as owner:
            assert owner.submit(abs, -1).result() == 1
            (worker,) = owner.scheduler_info()["workers"].values()
            pages = [owner.scheduler_info()["services"]["dashboard"], worker["services"]["dashboard"]]
        address, theirs = cluster.scheduler_address, Security.temporary()
        for where, security in (address.replace("tls:", "tcp:"), None), (address, theirs):
            with (
                pytest.raises(OSError),
                Client(where, timeout=0.5, set_as_default=False, security=security) as stranger,
            ):
                stranger.submit(abs, -1).result()
        assert [worker["nanny"][:4], *(each[:4] for each in cluster.scheduler_info["workers"])] == ["tls:", "tls:"]
        for port in pages:
            with pytest.raises(HTTPError, match="404"):
                urlopen(f"http://127.0.0.1:{port}/health")


def test_an_adaptive_cluster_starts_workers_for_queries_from_several_threads(store, scheduled):
    queries = [scheduled, Scheduled(store, seed=5)]
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=0, **loopback) as cluster:
        cluster.adapt(maximum=2)
        with open_executor("cpu", None, cluster.scheduler_address, store) as executor, ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda each: solve_on(executor, each), queries))


def test_a_busy_worker_with_many_threads_leaves_its_other_batches_to_a_late_one(store, scheduled, scheduler, tmp_path):
    env = {"FAULT_FOLDER": str(tmp_path), "FAULT": "1 WAIT"}
    busy = dask_worker(tmp_path / "busy", scheduler, "--preload", faults.__file__, "--nthreads", 16, env=env)
    with busy, ThreadPoolExecutor(1) as pool:
        solving = pool.submit(solve, store, scheduled, scheduler)
        try:
            wait_until((tmp_path / "began-1").exists)
            with faulty_worker(tmp_path, scheduler):
                wait_until(lambda: len(faults.solved_seeds(tmp_path)) == 100)
                (tmp_path / "go").touch()
                solving.result()
        finally:
            (tmp_path / "go").touch()


def test_a_frozen_worker_loses_its_batch_to_another(store, scheduled, scheduler, tmp_path, warnings):
    first, second = (faulty_worker(tmp_path, scheduler, name, FAULT="2 SIGSTOP") for name in "ab")
    with first, second:
        solve(store, scheduled, scheduler, stall_seconds=6)
    assert set(faults.solved_seeds(tmp_path)) == set(range(120))
    assert "will be solved again" in warnings[0]


def test_a_batch_that_kills_every_worker_ends_the_run(store, scheduled, scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "ATTEMPTS", 1)
    with faulty_worker(tmp_path, scheduler, FAULT="* SIGKILL"), pytest.raises(RunFailure, match="died on one batch"):
        solve(store, scheduled, scheduler)


def test_a_batch_that_never_ends_ends_the_run(store, scheduled, scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "BATCH_PATIENCE", 0.05)
    with faulty_worker(tmp_path, scheduler, FAULT="* WAIT"), pytest.raises(RunFailure, match="no batch was finished"):
        solve(store, scheduled, scheduler)


def test_a_worker_of_another_version_is_named(store, scheduled, scheduler, tmp_path):
    message = r"worker tcp://127.* has dyetrace 0\.0\.1, and this run"
    with faulty_worker(tmp_path, scheduler, FAULT_VERSION="0.0.1"), pytest.raises(RunFailure, match=message):
        solve(store, scheduled, scheduler)


def test_a_worker_without_dyetrace_is_named(store, scheduled, scheduler, tmp_path):
    hidden = dask_worker(tmp_path, scheduler, "--preload", "import sys; sys.modules['dyetrace'] = None")
    with hidden, pytest.raises(RunFailure, match=r"worker tcp://127.* has no dyetrace, and this run"):
        solve(store, scheduled, scheduler)


def test_a_worker_with_another_python_is_named_before_it_solves_a_batch(store, scheduled, scheduler, tmp_path):
    message = r"worker tcp://127.* has Python 3\.99, and this run has Python 3"
    with faulty_worker(tmp_path, scheduler, FAULT_PYTHON="3.99.1.final.0"), pytest.raises(RunFailure, match=message):
        solve(store, scheduled, scheduler)
    assert not faults.solved_seeds(tmp_path)


def test_a_worker_with_no_way_to_the_store_is_named(scheduler, tmp_path):
    with s3_server() as url, dask_worker(tmp_path, scheduler, env={"AWS_ALLOW_HTTP": "false"}):
        store = Store(url)
        with pytest.raises(RunFailure, match=r"worker tcp://127.* no way to the store"):
            solve(store, Scheduled(store), scheduler)


def test_a_worker_with_another_disk_is_named(store, scheduled, scheduler, tmp_path):
    store.location = str(tmp_path / "as the worker sees it")
    with dask_worker(tmp_path, scheduler), pytest.raises(RunFailure, match="does not see this run's files"):
        solve(store, scheduled, scheduler)


def test_no_scheduler_is_a_clear_error(store, scheduled, dead_end):
    with pytest.raises(RunFailure, match="cannot reach a Dask scheduler"):
        solve(store, scheduled, f"tcp://{dead_end}", stall_seconds=1)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_having_no_workers_or_losing_the_scheduler_ends_the_run(store, scheduled, tmp_path, fate):
    with (
        dask_scheduler(tmp_path / "scheduler") as (address, process),
        open_executor("cpu", None, address, store, stall_seconds=3) as executor,
    ):
        with pytest.raises(RunFailure, match="no worker has answered for 3 s"):
            solve_on(executor, scheduled)
        process.send_signal(fate)
        with pytest.raises(RunFailure, match="scheduler no longer answers"):
            solve_on(executor, scheduled)
