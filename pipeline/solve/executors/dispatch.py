"""Hands batches to a cluster's workers, one each at a time, and notices when they die or nothing moves.

Dask could queue the batches itself, but then their sizes would be fixed before it is known how many workers there
are, and a cluster with no workers would wait for ever.
"""

from __future__ import annotations

import pickle
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from distributed import Client, KilledWorker

from dyetrace.kernels.common import DeviceError
from dyetrace.pipeline.store import Damaged, StoreError
from dyetrace.pipeline.version import VERSION

from .base import Kept, RunFailure, with_sources
from .remote import Order, serve

if TYPE_CHECKING:
    from dyetrace.kernels.common import I64
    from dyetrace.pipeline.solve import Backlog

ATTEMPTS = 3
POLL_SECONDS = 0.5
ASK_SECONDS = 5
LONGEST_TICK_SECONDS = 2
BATCH_PATIENCE = 30  # times the stall timeout: how long workers that still answer may finish nothing
KEPT = "Finished batches are kept, so running again goes on from here"


@dataclass(frozen=True)
class _Running:
    sources: I64
    future: Future[bytes | str]


class Dispatch:
    def __init__(
        self,
        client: Client,
        backlog: Backlog,
        order_for: Callable[[I64, int], Order],
        stall_seconds: float,
        warn: Callable[[str], None],
    ) -> None:
        self._client, self._backlog, self._order_for = client, backlog, order_for
        self._stall_seconds, self._warn = stall_seconds, warn
        self._running: dict[str, _Running] = {}  # by worker
        self._losses: Counter[bytes] = Counter()  # by a batch's first source
        self._heartbeats: dict[str, tuple[float, float]] = {}  # by worker: its time on the scheduler's clock, and ours
        self._same_python: set[str] = set()  # the workers that are known to have ours
        self._now = self._last_answer = self._last_batch = 0.0
        self._ticked = time.monotonic()

    def run(self) -> Iterator[tuple[str, I64]]:
        while self._backlog or self._running:
            self._tick()
            workers = self._answering_workers()
            for address, running in list(self._running.items()):
                if running.future.done():
                    yield from self._collect(address)
                elif address not in workers:
                    self._retry(address, self._running.pop(address).sources)
            self._check_progress()
            self._hand_out(workers)
            if self._running:
                wait([each.future for each in self._running.values()], POLL_SECONDS, FIRST_COMPLETED)
            elif self._backlog:
                time.sleep(POLL_SECONDS)

    def _tick(self) -> None:
        """Counts only the time that we were watching, so that a run suspended by Ctrl-Z does not blame its workers."""
        before, self._ticked = self._ticked, time.monotonic()
        self._now += min(self._ticked - before, LONGEST_TICK_SECONDS)

    def _answering_workers(self) -> dict[str, int]:
        """By address, each one's rank among the workers of its machine."""
        workers, now = self._ask_scheduler(), self._now
        ranks: dict[str, int] = {}
        on_host: Counter[str] = Counter()
        for address, worker in sorted(workers.items(), key=lambda each: str(each[1]["name"])):
            if address not in self._heartbeats or self._heartbeats[address][0] != worker["last_seen"]:
                self._heartbeats[address] = (worker["last_seen"], now)
            if now - self._heartbeats[address][1] <= self._stall_seconds:
                ranks[address] = on_host[worker["host"]]
                self._last_answer = max(self._last_answer, self._heartbeats[address][1])
            on_host[worker["host"]] += 1
        return ranks

    def _ask_scheduler(self) -> dict[str, dict[str, Any]]:
        scheduler = self._client.scheduler
        try:
            if scheduler is None:
                raise ConnectionError
            return self._client.sync(scheduler.identity, n_workers=-1, callback_timeout=self._stall_seconds)["workers"]
        except (OSError, RuntimeError, CancelledError) as error:
            raise RunFailure(f"the Dask scheduler no longer answers. {KEPT}") from error

    def _hand_out(self, workers: dict[str, int]) -> None:
        for address, rank in workers.items():
            if self._backlog and address not in self._running and self._can_serve(address):
                sources = self._backlog.take(len(workers))
                order = pickle.dumps(self._order_for(sources, rank))
                pinned = self._client.get_executor(workers=[address], pure=False)
                self._running[address] = _Running(sources, pinned.submit(_task(), VERSION, order))

    def _can_serve(self, address: str) -> bool:
        """Asked before any task goes there, since another Python would crash on the task's bytecode."""
        scheduler = self._client.scheduler
        if scheduler is not None and address not in self._same_python:
            question = {"msg": {"op": "versions"}, "workers": [address], "on_error": "ignore"}
            with suppress(OSError):  # it is asked again, unless it or the scheduler is gone by then
                answers = self._client.sync(scheduler.broadcast, **question, callback_timeout=ASK_SECONDS)
                if address in answers:
                    _check_python("the scheduler", self._client.sync(scheduler.versions, callback_timeout=ASK_SECONDS))
                    _check_python(f"worker {address}", answers[address])
                    self._same_python.add(address)
        return address in self._same_python

    def _collect(self, address: str) -> Iterator[tuple[str, I64]]:
        running = self._running.pop(address)
        try:
            reply = running.future.result()
        except (KilledWorker, CancelledError):
            self._retry(address, running.sources)
            return
        self._last_batch = self._now
        yield from with_sources(_kept(address, reply), running.sources)

    def _retry(self, address: str, sources: I64) -> None:
        self._losses[sources[:1].tobytes()] += 1
        if self._losses[sources[:1].tobytes()] == ATTEMPTS:
            raise RunFailure(
                f"{ATTEMPTS} workers in turn died on one batch of {len(sources):,} sources. "
                f"If they ran out of memory, lower --memory or --batch-size. {KEPT}"
            )
        self._warn(f"worker {address} is gone; its batch of {len(sources):,} sources will be solved again")
        self._backlog.put_back(sources)

    def _check_progress(self) -> None:
        now, advice = self._now, f"To wait longer, raise --stall-timeout. {KEPT}"
        if self._backlog and now - self._last_answer > self._stall_seconds:
            raise RunFailure(f"no progress: no worker has answered for {self._stall_seconds:g} s. {advice}")
        if now - self._last_batch > (limit := BATCH_PATIENCE * self._stall_seconds):
            raise RunFailure(f"no progress: no batch was finished in {limit:g} s. {advice}")


def _check_python(who: str, versions: dict[str, Any]) -> None:
    """`versions` is Dask's account of a process. Bytecode changes with the second number of a release."""
    theirs, ours = ".".join(versions["host"]["python"].split(".")[:2]), "{}.{}".format(*sys.version_info)
    if theirs != ours:
        raise RunFailure(f"{who} has Python {theirs}, and this run has Python {ours}. Install the same on both")


def _kept(address: str, reply: bytes | str) -> Kept:
    if isinstance(reply, str):
        raise RunFailure(f"worker {address} has {reply}, and this run has dyetrace {VERSION}. Install the same on both")
    outcome = pickle.loads(reply)
    if isinstance(outcome, Damaged):
        raise outcome
    if isinstance(outcome, StoreError | DeviceError | RunFailure):
        raise type(outcome)(f"worker {address}: {outcome}")
    return outcome


def _task() -> Callable[[str, bytes], bytes | str]:
    """A nested function travels by value, so it can speak for a worker that has another dyetrace, or none."""
    serving_module = serve.__module__

    def solve_batch(version: str, order: bytes) -> bytes | str:
        from importlib import import_module

        try:
            installed = import_module("dyetrace.pipeline.version").VERSION
        except ImportError:
            return "no dyetrace"
        return import_module(serving_module).serve(order) if installed == version else f"dyetrace {installed}"

    return solve_batch
