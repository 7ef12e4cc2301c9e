"""One job's settings and resources, and its record of which stages ran, why, and for how long."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeVar

from dyetrace.kernels.common import Progress, raise_if_abandoned, reporting_to
from dyetrace.pipeline.job import Job, Settings
from dyetrace.pipeline.libraries import start_libraries
from dyetrace.pipeline.results_folder import ResultsFolder
from dyetrace.pipeline.stage_names import StageName, comes_before
from dyetrace.pipeline.store import Damaged, StoreError

from .guard import limited
from .history import History
from .keys import Step
from .resources import QUERY_CONTEXT, Resources

T = TypeVar("T")

CROWDED = 0.4  # of the memory limit


class _Clock(threading.local):
    timed_seconds = 0.0  # that this thread has already put down to a stage, or to none


@dataclass
class StageRecord:
    name: StageName
    query: str | None
    status: Literal["ran", "cached", "would run", "may run"]
    seconds: float
    reason: str


class Workspace:
    """In a dry workspace no stage runs, and nothing is written."""

    def __init__(self, job: Job, settings: Settings, resources: Resources, dry: bool = False) -> None:
        self.job, self.settings, self.resources, self.dry = job, settings, resources, dry
        self.store, self.observer = resources.store, resources.observer
        self.records: dict[str, StageRecord] = {}
        self.warnings: list[str] = []
        self.keeps_selections = True  # `prepare` asks too many questions to store something for each
        self._damaged: set[str] = set()
        self._clock = _Clock()
        self.store.warn = self.warn
        self.history = History(self.store, f"{job._file.path.resolve() if job._file else ''}:{job.name}")
        self.folder = ResultsFolder(settings.out / job.name, self.history.files_in(settings.out / job.name))

    def warn(self, *messages: str) -> None:
        if context := QUERY_CONTEXT.get():
            return context.warnings.extend(messages)
        for message in messages:
            if message not in self.warnings:
                self.warnings.append(message)
                self.observer.warn(message)

    def is_forced(self, step: Step) -> bool:
        force = self.settings.force
        return force is not None and not comes_before(step.stage, force) and step.key not in self.resources.shared.made

    def why_missing(self, step: Step) -> str:
        return "its artifact was damaged" if step.key in self._damaged else self.history.why_missing(step)

    @contextmanager
    def running(self, title: str, reads: Sequence[str] = ()) -> Iterator[None]:
        """Shows the block's progress, and holds it to the memory limit. The libraries' start is no stage's time.

        Where memory is short, only the kinds of artifact that it `reads` stay in it.
        """
        context, resources, start = QUERY_CONTEXT.get(), self.resources, time.perf_counter()
        progress = Progress(context.abandoned if context else None)
        with self.observer.working(title, progress), reporting_to(progress):
            raise_if_abandoned()
            start_libraries()
            with limited(title, resources) as limit:
                self._clock.timed_seconds += time.perf_counter() - start
                if limit.used() > CROWDED * limit.allowed:
                    resources.make_room(*reads)
                yield

    @contextmanager
    def timing(self, step: Step) -> Iterator[StageRecord]:
        """Adds the block's time to the step's record, less the time of any steps nested in it."""
        if step.title not in self.records:
            self.records[step.title] = StageRecord(step.stage, step.query, "cached", 0.0, self.history.why_cached(step))
        record, start, timed = self.records[step.title], time.perf_counter(), self._clock.timed_seconds
        try:
            yield record
        finally:
            own = time.perf_counter() - start - (self._clock.timed_seconds - timed)
            record.seconds += own
            self._clock.timed_seconds += own

    def despite_damage(self, work: Callable[[], T]) -> T:
        """Repeats the work if it meets a damaged artifact. The store has removed that, so its stage runs again."""
        while True:
            try:
                return work()
            except Damaged as damage:
                if damage.key in self._damaged:
                    raise StoreError(f"{damage}, even after it was made again; check the store's disk") from damage
                self._damaged.add(damage.key)
                self.warn(f"{damage}; it will be made again")
