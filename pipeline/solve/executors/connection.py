"""A connection to a Dask scheduler. All tasks are submitted at once: Dask queues, balances and retries them."""

import asyncio
import pickle
import pkgutil
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from distributed import Client, Future, KilledWorker, LocalCluster

from dyetrace.kernels.common import raise_if_abandoned
from dyetrace.pipeline.version import VERSION
from dyetrace.stages.model import InputError

from .base import RunFailure
from .remote import Call, mismatch, packed
from .watchdog import KEPT, NO_SCHEDULER, Watchdog, ask_scheduler

ATTEMPTS = 3
CONNECT_SECONDS = 15
POLL_SECONDS = 0.5


class _Submitted(NamedTuple):
    position: int
    future: Future
    reply: futures.Future[bytes]  # Dask's own future cannot be waited for without the risk of blocking on a worker


class _Loss(NamedTuple):
    worker: str
    keys: list[str]  # of the tasks that it had been given


class Connection:
    def __init__(self, where: str | LocalCluster, stall_seconds: float) -> None:
        try:
            self._client = Client(where, timeout=min(CONNECT_SECONDS, stall_seconds), set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler address {where!r}: {error}") from error
        except (OSError, RuntimeError) as error:
            raise RunFailure(f"cannot reach a Dask scheduler at {where}: {error.__cause__ or error}") from error
        self._stall_seconds = stall_seconds
        self._listeners: set[SimpleQueue[_Loss]] = set()  # one for each call of `run` that is under way
        self._client.subscribe_topic("all", self._on_event)

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unsubscribe_topic("all")  # or the scheduler logs that it cannot tell us of our own leaving
        with suppress(OSError):  # a scheduler that does not answer must not hold up the message that says so
            self._client.close(timeout=2)

    def workers(self) -> int:
        return len(ask_scheduler(self._client, self._stall_seconds, "identity", n_workers=-1)["workers"])

    def run(self, calls: Iterable[Call], warn: Callable[[str], None]) -> Iterator[tuple[int, Any]]:
        """Yields each call's index and result as it finishes. Tasks that are left at the end are withdrawn."""
        losses: SimpleQueue[_Loss] = SimpleQueue()
        self._listeners.add(losses)
        pending: dict[str, _Submitted] = {}
        lost_workers: Counter[str] = Counter()  # by task
        watchdog = Watchdog(self._client, self._stall_seconds)
        try:
            if self._client.status != "running":
                raise RunFailure(NO_SCHEDULER)
            for index, call in enumerate(calls):
                key = f"{call.name}-{uuid.uuid4().hex}"
                pending[key] = self._submit(key, index, call)
            while pending:
                raise_if_abandoned()
                replies = [each.reply for each in pending.values()]
                done = futures.wait(replies, POLL_SECONDS, futures.FIRST_COMPLETED).done
                while not losses.empty():
                    loss = losses.get()
                    if ours := [key for key in loss.keys if key in pending]:
                        lost_workers.update(ours)
                        if max(lost_workers.values()) >= ATTEMPTS:
                            raise _too_many_losses(ATTEMPTS)
                        warn(f"worker {loss.worker} is gone; its batches will be solved again")
                for key in [key for key, each in pending.items() if each.reply in done]:
                    finished = pending.pop(key)
                    finished.future.release()
                    yield finished.position, self._result(finished.reply)
                if pending:
                    watchdog.check(pending, bool(done))
        finally:
            self._listeners.remove(losses)
            # This ends the replies too. Cancelling one would cancel the fetch that Dask shares among all queries.
            for each in pending.values():
                each.future.release()

    def _submit(self, key: str, index: int, call: Call) -> _Submitted:
        future = self._client.submit(pickle.loads, packed(call), key=key)

        async def reply() -> bytes:
            return await future

        loop: Any = self._client.loop
        return _Submitted(index, future, asyncio.run_coroutine_threadsafe(reply(), loop.asyncio_loop))

    def _on_event(self, event: tuple[float, Any]) -> None:
        _, message = event
        if isinstance(message, dict) and message.get("action") == "remove-worker" and not message["expected"]:
            for listener in list(self._listeners):
                listener.put(_Loss(message["worker"], list(message["processing-tasks"])))

    def _result(self, reply: futures.Future[bytes]) -> Any:
        try:
            outcome = pickle.loads(reply.result())
        except KilledWorker as error:  # the scheduler allows fewer failures than we do
            raise _too_many_losses(error.allowed_failures + 1) from error
        except futures.CancelledError as error:
            raise RunFailure(NO_SCHEDULER) from error
        except ImportError as error:
            raise self._other_dyetrace(error) from error
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _other_dyetrace(self, error: ImportError) -> RunFailure:
        """A worker could not even import `serve`, and so could not say who it is. This asks them all."""
        name, answers = "dyetrace.pipeline.version:VERSION", {}
        with suppress(OSError):
            answers = self._client.run(pkgutil.resolve_name, name, on_error="return", callback_timeout=CONNECT_SECONDS)
        for address, answer in answers.items():
            if answer != VERSION:
                theirs = f"dyetrace {answer}" if isinstance(answer, str) else "no dyetrace"
                return mismatch(address, theirs, f"dyetrace {VERSION}")
        return RunFailure(f"a worker has another installation than this run: {error}. Install the same on both")


def _too_many_losses(workers: int) -> RunFailure:
    advice = "If they ran out of memory, lower --memory or --batch-size"
    return RunFailure(f"{workers} workers in turn died on one batch. {advice}. {KEPT}")
