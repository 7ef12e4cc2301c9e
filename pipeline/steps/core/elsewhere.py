"""Runs a stage's `make` as a task of a cluster. Its artifacts go through the store, and only the facts come back."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

from dyetrace.pipeline.solve.executors import InProcess, Worker
from dyetrace.pipeline.store import Store

from .resources import Observer, Ref, Resources, Shared

F = TypeVar("F")


@dataclass(frozen=True)
class StageTask(Generic[F]):
    make: Callable[[Any, Ref[Any], Resources], F]
    inputs: Any
    out: Ref[Any]

    @property
    def stage(self) -> str:
        return self.out.kind


def make_on_worker(task: StageTask[F], resources: Resources) -> F:
    read = next(it for field in fields(task.inputs) if isinstance(it := getattr(task.inputs, field.name), Ref))
    ((_, (facts, warnings)),) = resources.executor.map(make_artifact, [task], (read.kind, read.key))
    for warning in warnings:
        resources.store.warn(warning)
    return facts


def make_artifact(worker: Worker, store: Store, task: StageTask[F]) -> tuple[F, list[str]]:
    """The worker keeps the latest artifact of each kind, and so reads a graph once for all its queries."""
    warnings: list[str] = []
    store.warn, shared = warnings.append, worker.resident("latest artifacts", lambda: 0, Shared)
    resources = Resources(InProcess(store, worker.options, worker), worker.options.memory, Observer(), shared)
    resources.release(task.out.slot)
    return task.make(task.inputs, task.out, resources), warnings
