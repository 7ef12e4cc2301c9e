"""Notices what Dask would wait on for minutes or for ever: a silent worker, no workers at all, or no progress."""

import time
from collections.abc import Collection
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client

from .base import RunFailure

SHORTEST_TICK_SECONDS, LONGEST_TICK_SECONDS = 0.4, 2
BATCH_PATIENCE = 30  # times the stall timeout: how long workers that still answer may finish nothing
KEPT = "Finished batches are kept, so running again goes on from here"
NO_SCHEDULER = f"the Dask scheduler no longer answers. {KEPT}"


def ask_scheduler(client: Client, seconds: float, question: str, **arguments: Any) -> Any:
    try:
        if client.scheduler is None:
            raise ConnectionError
        return client.sync(getattr(client.scheduler, question), callback_timeout=seconds, **arguments)
    except (OSError, RuntimeError, CancelledError) as error:
        raise RunFailure(NO_SCHEDULER) from error


class Watchdog:
    """Its clock counts only the time that it was watching, so that a run suspended by Ctrl-Z blames no worker."""

    def __init__(self, client: Client, stall_seconds: float) -> None:
        self._client, self._stall_seconds = client, stall_seconds
        self._heartbeats: dict[str, tuple[float, float]] = {}  # each worker's latest, by the scheduler's clock and ours
        self._now = self._last_answer = self._last_progress = 0.0
        self._ticked = time.monotonic()

    def check(self, pending: Collection[str], tasks_done: bool) -> None:
        """`pending` has the keys of the tasks that are waited for. Raises RunFailure if waiting is hopeless."""
        if time.monotonic() - self._ticked < SHORTEST_TICK_SECONDS:  # quick tasks should not each cost a question
            self._last_progress = self._now if tasks_done else self._last_progress
            return
        before, self._ticked = self._ticked, time.monotonic()
        self._now += min(self._ticked - before, LONGEST_TICK_SECONDS)
        if tasks_done:
            self._last_progress = self._now
        for address, worker in self._ask("identity", n_workers=-1)["workers"].items():
            if address not in self._heartbeats or self._heartbeats[address][0] != worker["last_seen"]:
                self._heartbeats[address] = worker["last_seen"], self._now
                self._last_answer = self._now
            elif self._now - self._heartbeats[address][1] > self._stall_seconds:
                self._take_tasks_from(address, pending)
        advice = f"To wait longer, raise --stall-timeout. {KEPT}"
        if self._now - self._last_answer > self._stall_seconds:
            raise RunFailure(f"no progress: no worker has answered for {self._stall_seconds:g} s. {advice}")
        if self._now - self._last_progress > (limit := BATCH_PATIENCE * self._stall_seconds):
            raise RunFailure(f"no progress: no batch was finished in {limit:g} s. {advice}")

    def _take_tasks_from(self, address: str, pending: Collection[str]) -> None:
        """Dask retries the tasks of a worker that is removed. One that has none of ours is not ours to remove."""
        if any(key in pending for key in self._ask("processing").get(address, ())):
            self._ask("unregister", address=address, stimulus_id="dyetrace-stall-timeout")

    def _ask(self, question: str, **arguments: Any) -> Any:
        return ask_scheduler(self._client, self._stall_seconds, question, **arguments)
