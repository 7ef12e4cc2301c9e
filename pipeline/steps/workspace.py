"""Runs a stage only if the store lacks what it makes, and keeps the record of what ran, why, and for how long."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from dyetrace.pipeline.job import Job, Settings
from dyetrace.pipeline.solve.executors import Executor
from dyetrace.pipeline.store import UNKNOWN, Damaged, Manifest, Stage, Step, Store, StoreError, comes_before

from .history import History
from .libraries import start_for

T = TypeVar("T")
Facts = Mapping[str, Any]


class Observer:
    """Hears how a job is getting on. This one says nothing."""

    def working(self, title: str) -> None:
        pass

    def progress(self, done: int, total: int) -> None:
        pass

    def warn(self, message: str) -> None:
        pass


@dataclass
class StageRecord:
    name: Stage
    query: str | None
    status: Literal["ran", "cached", "would run", "may run"]
    seconds: float
    reason: str


@dataclass
class Memory:
    """What the jobs of one run share besides their store."""

    values: dict[str, tuple[str, Any]] = field(default_factory=dict)  # the latest of each kind, with its key
    made: set[str] = field(default_factory=set)  # keys, so that --force makes each once


class Workspace:
    """One job's dealings with the store. A dry one runs no stage, and gives UNKNOWN for what that stage would tell."""

    def __init__(
        self, job: Job, settings: Settings, executor: Executor, memory: Memory, observer: Observer, dry: bool = False
    ) -> None:
        self.job, self.settings, self.executor, self.observer, self.dry = job, settings, executor, observer, dry
        self.store: Store = executor.store
        self.records: dict[str, StageRecord] = {}
        self.warnings: list[str] = []
        self._memory = memory
        self._damaged: dict[str, Damaged] = {}
        self._timed_seconds = 0.0
        self.store.warn = self.warn
        self.history = History(self.store, f"{job._file.path.resolve() if job._file else ''}:{job.name}")

    def warn(self, *messages: str) -> None:
        for message in messages:
            if message not in self.warnings:
                self.warnings.append(message)
                self.observer.warn(message)

    def is_forced(self, step: Step) -> bool:
        force = self.settings.force
        return force is not None and not comes_before(step.stage, force) and step.key not in self._memory.made

    def ensure(self, step: Step, make: Callable[[], Manifest]) -> Facts:
        """The facts of the step's artifact. `make` puts it into the store."""
        with self.timing(step) as record:
            forced = self.is_forced(step)
            manifest = None if forced or step.key == UNKNOWN else self.store.manifest(step.stage, step.key)
            if manifest is None:
                record.reason = self._why_missing(step, forced)
                if self.dry:
                    unsure = step.key == UNKNOWN and not forced and self.history.knows(step)
                    record.status = "may run" if unsure else "would run"
                    return defaultdict(lambda: UNKNOWN)
                record.status = "ran"
                self.observer.working(step.title)
                if self.start_libraries(step.stage):
                    self.observer.working(f"{step.title} (compiling, on the first run only)")
                manifest = make()
                self._memory.made.add(step.key)
            self.history.remember(step)
            return manifest.facts

    def _why_missing(self, step: Step, forced: bool) -> str:
        if forced:
            return "forced"
        return "its artifact was damaged" if step.key in self._damaged else self.history.why_missing(step)

    @contextmanager
    def timing(self, step: Step) -> Iterator[StageRecord]:
        """Time within goes to this step, unless a step further in takes it."""
        if step.title not in self.records:
            self.records[step.title] = StageRecord(step.stage, step.query, "cached", 0.0, self.history.why_cached(step))
        record, start, timed = self.records[step.title], time.perf_counter(), self._timed_seconds
        try:
            yield record
        finally:
            own = time.perf_counter() - start - (self._timed_seconds - timed)
            record.seconds += own
            self._timed_seconds += own

    def start_libraries(self, stage: Stage) -> bool:
        """`start_for`, in no stage's time."""
        start = time.perf_counter()
        compiles = start_for(stage)
        self._timed_seconds += time.perf_counter() - start
        return compiles

    def hold(self, kind: str, key: str, value: T) -> T:
        self._memory.values[kind] = key, value
        return value

    def held(self, kind: str, key: str) -> Any:
        """The value if it is in memory, or None."""
        held_key, value = self._memory.values.get(kind, (None, None))
        return value if held_key == key else None

    def value(self, kind: str, key: str, load: Callable[[], T]) -> T:
        if (value := self.held(kind, key)) is not None:
            return value
        self.release(kind)
        return self.hold(kind, key, load())

    def stored(self, kind: str, key: str, cls: type[T]) -> T:
        return self.value(kind, key, lambda: self.store.get(kind, key, cls))

    def release(self, *kinds: str) -> None:
        for kind in kinds:
            self._memory.values.pop(kind, None)

    def despite_damage(self, work: Callable[[], T]) -> T:
        """A damaged artifact leaves the store as it is found, so doing the work again also makes that again."""
        while True:
            try:
                return work()
            except Damaged as damage:
                if damage.key in self._damaged:
                    raise StoreError(f"{damage}, even after it was made again; check the store's disk") from damage
                self._damaged[damage.key] = damage
                self.warn(f"{damage}; it will be made again")
