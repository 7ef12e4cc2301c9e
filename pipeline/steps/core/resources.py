"""What a stage's function works with. None of it belongs to a job, so a worker can have its own."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field, make_dataclass
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from dyetrace.kernels.common import Limit, Progress
from dyetrace.pipeline.solve.executors import Executor

A = TypeVar("A")
Values = dict[str, tuple[str, Any]]  # by slot: the latest artifact, with its key


class Observer:
    """Is told how a job is getting on. This base class shows nothing."""

    @contextmanager
    def working(self, title: str, progress: Progress) -> Iterator[None]:
        """Surrounds a piece of work. Several may be under way, on any threads."""
        yield

    def warn(self, message: str) -> None:
        pass

    def overrun(self, message: str) -> None:
        """A stage has passed the memory limit, and is going on. Called on another thread."""
        self.warn(message)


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


@dataclass(eq=False)
class QueryContext:
    """What belongs to one query while it runs beside others."""

    values: Values = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # held back until those of earlier queries are given
    abandoned: threading.Event = field(default_factory=threading.Event)


QUERY_CONTEXT: ContextVar[QueryContext | None] = ContextVar("query", default=None)


@dataclass
class Shared:
    """What the jobs of one run share besides their store."""

    values: Values = field(default_factory=dict)
    made: set[str] = field(default_factory=set)  # keys, so that --force makes each artifact once
    limits: dict[int | None, Limit] = field(default_factory=dict)  # by --memory; each begins with the first stage
    reading: dict[str, threading.Lock] = field(default_factory=dict)  # so that queries share one reading
    contexts: list[QueryContext] = field(default_factory=list)  # those that are running


class Resources:
    """The store, the engine, the memory limit and an observer.

    The latest artifact of each kind stays in memory, and so does the latest of each query that is running.
    """

    def __init__(
        self, executor: Executor, memory: int | None, observer: Observer, shared: Shared | None = None
    ) -> None:
        self.executor, self.store, self.memory, self.observer = executor, executor.store, memory, observer
        self.shared = shared or Shared()
        self.unstored_kinds: Collection[str] = ()  # those that are of use to the current question only
        self._unstored: dict[str, tuple[str, Any, Any]] = {}  # by kind: the latest of those, with its key and facts

    @contextmanager
    def in_context(self, context: QueryContext) -> Iterator[None]:
        token = QUERY_CONTEXT.set(context)
        self.shared.contexts.append(context)
        try:
            with self.executor.one_of_several():
                yield
        finally:
            self.shared.contexts.remove(context)
            context.values.clear()
            QUERY_CONTEXT.reset(token)

    def put(self, ref: Ref[A], value: A, facts: Any) -> None:
        self.hold(ref, value)
        if ref.kind in self.unstored_kinds:
            self._unstored[ref.kind] = ref.key, value, facts
        else:
            self.store.put(ref.kind, ref.key, value, asdict(facts))

    def unstored_facts(self, kind: str, key: str) -> Any:
        """None if that artifact is not the latest, which is then let go."""
        if self._unstored.get(kind, (key,))[0] != key:
            del self._unstored[kind]
        return self._unstored[kind][2] if kind in self._unstored else None

    def load(self, ref: Ref[A]) -> A:
        return self._once(ref, ref.slot, lambda: self._read(ref, resolve_name(ref.type)))

    def made(self, ref: Ref[A], make: Callable[[], A]) -> A:
        """For what stays in memory but is not stored. Queries that need it at the same time make it once."""
        return self._once(ref, ref.key, make)

    def _once(self, ref: Ref[A], lock: str, make: Callable[[], A]) -> A:
        if (value := self.held(ref)) is not None:
            return value
        with self.shared.reading.setdefault(lock, threading.Lock()):
            if (value := self.held(ref)) is not None:
                return value
            self.release(ref.slot)
            return self.hold(ref, make())

    def _read(self, ref: Ref[A], cls: type[A]) -> A:
        if (unstored := self._unstored.get(ref.kind)) and unstored[0] == ref.key:
            return getattr(unstored[1], ref.field) if ref.field else unstored[1]
        if ref.field is None:
            return self.store.get(ref.kind, ref.key, cls)
        return getattr(self.store.get(ref.kind, ref.key, make_dataclass("Part", [(ref.field, cls)])), ref.field)

    def hold(self, ref: Ref[A], value: A) -> A:
        for values in self._own_values():
            values[ref.slot] = ref.key, value
        return value

    def held(self, ref: Ref[A]) -> A | None:
        for values in (self.shared.values, *(context.values for context in list(self.shared.contexts))):
            if (entry := values.get(ref.slot)) and entry[0] == ref.key:
                return self.hold(ref, entry[1])
        return None

    def release(self, *slots: str) -> None:
        for values in self._own_values():
            for slot in slots:
                values.pop(slot, None)

    def release_all_but(self, *slots: str) -> None:
        self.release(*{slot for values in self._own_values() for slot in list(values)}.difference(slots))

    def make_room(self, *kept: str) -> None:
        """Lets go of whatever can be read from the store again. What a stage is using stays, since it refers to it."""
        self.release_all_but(*kept)
        self.executor.make_room()
        self.store.flush()

    def _own_values(self) -> list[Values]:
        return [self.shared.values, context.values] if (context := QUERY_CONTEXT.get()) else [self.shared.values]
