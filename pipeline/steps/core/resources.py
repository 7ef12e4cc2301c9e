"""What a stage's function works with. None of it belongs to a job, so a worker can have its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, make_dataclass
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from dyetrace.kernels.common import Limit, Progress
from dyetrace.pipeline.solve.executors import Executor

A = TypeVar("A")


class Observer:
    """Is told how a job is getting on. This base class shows nothing."""

    @contextmanager
    def working(self, title: str, progress: Progress) -> Iterator[None]:
        """Surrounds a piece of work. Several may be under way, on any threads."""
        yield

    def compiling(self) -> None:
        """Kernels are being compiled, as on the first run after installing."""

    def warn(self, message: str) -> None:
        pass


@dataclass(frozen=True)
class Ref(Generic[A]):
    """Names an artifact in the store, or one field of it."""

    kind: str
    key: str
    type: str  # "module:Class", which is imported only when the artifact is read
    field: str | None = None

    @property
    def slot(self) -> str:
        return self.field or self.kind


@dataclass
class Shared:
    """What the jobs of one run share besides their store."""

    values: dict[str, tuple[str, Any]] = field(default_factory=dict)  # by slot: the latest artifact, with its key
    made: set[str] = field(default_factory=set)  # keys, so that --force makes each artifact once
    limits: dict[int | None, Limit] = field(default_factory=dict)  # by --memory; each begins with the first stage


class Resources:
    """The store, the engine, the memory limit and an observer. The latest artifact of each kind stays in memory."""

    def __init__(
        self, executor: Executor, memory: int | None, observer: Observer, shared: Shared | None = None
    ) -> None:
        self.executor, self.store, self.memory, self.observer = executor, executor.store, memory, observer
        self.shared = shared or Shared()

    def put(self, ref: Ref[A], value: A, facts: Any) -> None:
        self.hold(ref, value)
        self.store.put(ref.kind, ref.key, value, asdict(facts))

    def load(self, ref: Ref[A]) -> A:
        if (value := self.held(ref)) is not None:
            return value
        self.release(ref.slot)
        return self.hold(ref, self._read(ref, resolve_name(ref.type)))

    def _read(self, ref: Ref[A], cls: type[A]) -> A:
        if ref.field is None:
            return self.store.get(ref.kind, ref.key, cls)
        return getattr(self.store.get(ref.kind, ref.key, make_dataclass("Part", [(ref.field, cls)])), ref.field)

    def hold(self, ref: Ref[A], value: A) -> A:
        self.shared.values[ref.slot] = ref.key, value
        return value

    def held(self, ref: Ref[A]) -> A | None:
        key, value = self.shared.values.get(ref.slot, (None, None))
        return value if key == ref.key else None

    def release(self, *slots: str) -> None:
        for slot in slots:
            self.shared.values.pop(slot, None)

    def release_all_but(self, slot: str) -> None:
        self.release(*self.shared.values.keys() - {slot})
