"""A stage as a value, and the scope that runs it when the store lacks its artifact."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dyetrace.pipeline.job import Query
from dyetrace.pipeline.stage_names import StageName, comes_before

from .keys import UNKNOWN, Key, Step, key_of, read_facts, unknown_facts
from .resources import Ref, Resources
from .workspace import StageRecord, Workspace

P = TypeVar("P")
A = TypeVar("A")
F = TypeVar("F")
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage(Generic[P, A, F]):
    """Makes an artifact `A` from inputs `P`. Its facts `F` go in the manifest, and are all that a cached run reads.

    `key` and `inputs` read the job. `make` does not, so a stage whose inputs can be pickled can run on any worker.
    """

    name: StageName
    version: int  # raise it whenever the stage would store something else for the same inputs
    needs: tuple[Stage[Any, Any, Any], ...] = ()
    per_query: bool = False
    applies: Callable[[Scope], bool] = lambda scope: True

    key: Callable[[Scope], Key]  # called on every run
    inputs: Callable[[Scope], P]  # called only if the stage runs
    make: Callable[[P, Ref[A], Resources], F]  # puts the artifact into the store
    after: Callable[[Scope, F], None] = lambda scope, facts: None  # called whether it ran or was cached

    artifact: str = ""  # its type, as "module:Class"; none if the stage stores only facts or files
    facts: type[F]
    is_current: Callable[[F], bool] = lambda facts: True  # for a stage whose key cannot hold its version
    figures: tuple[str, ...] = ()  # the facts that run.json shows
    unchanged: str  # the reason to give for skipping it
    on_workers: bool = False  # where there is a cluster. Its inputs are then a dataclass with at least one Ref

    @property
    def reads(self) -> tuple[str, ...]:
        """The slots in memory that it is likely to use."""
        return "rules", *(needed.name for needed in self.needs)

    def digest(self, *parts: Any) -> str:
        return key_of(self.name, self.version, *parts)


class Scope:
    """The stages of a job's graph, or of one query on that graph. Asking for a stage first runs those that it needs."""

    def __init__(self, work: Workspace, query: Query | None = None, graph: Scope | None = None) -> None:
        self.work, self.job, self._query, self._graph = work, work.job, query, graph
        self._facts: dict[str, Any] = {}
        self._keys: dict[str, Key] = {}  # of the stages that are finished, which can no longer change
        self._once: dict[object, Any] = {}

    @property
    def graph(self) -> Scope:
        return self._graph or self

    @property
    def query(self) -> Query:
        assert self._query is not None, "a stage that reads the query must be per_query"
        return self._query

    def for_query(self, query: Query) -> Scope:
        return Scope(self.work, query, self.graph)

    def once(self, compute: Callable[[Scope], T]) -> T:
        """`compute(self)`, remembered."""
        if compute not in self._once:
            self._once[compute] = compute(self)
        return self._once[compute]

    def key(self, stage: Stage[Any, Any, Any]) -> Key:
        home = self._home(stage)
        return home._keys.get(stage.name) or stage.key(home)

    def step(self, stage: Stage[Any, Any, Any]) -> Step:
        key, query = self.key(stage), self.query.name if stage.per_query else None
        return Step(
            stage.name, query, key.digest, {**key.causes, "the stage's version": stage.version}, stage.unchanged
        )

    def facts(self, stage: Stage[Any, Any, F]) -> F:
        """Runs the stage unless it is cached. A dry run gives UNKNOWN for each fact instead."""
        home = self._home(stage)
        if stage.name not in home._facts:
            for needed in stage.needs:
                if needed.applies(home):
                    home.facts(needed)
            facts = home._ensure(stage)
            stage.after(home, facts)
            home._keys[stage.name], home._facts[stage.name] = stage.key(home), facts
        return home._facts[stage.name]

    def is_cached(self, stage: Stage[Any, Any, Any]) -> bool:
        step = self.step(stage)
        return not self.work.is_forced(step) and self.work.store.manifest(step.stage, step.key) is not None

    def ref(self, stage: Stage[Any, A, Any]) -> Ref[A]:
        self.facts(stage)
        return Ref(stage.name, self.key(stage).digest, stage.artifact)

    def load(self, stage: Stage[Any, A, Any]) -> A:
        return self.work.resources.load(self.ref(stage))

    def _home(self, stage: Stage[Any, Any, Any]) -> Scope:
        return self if stage.per_query else self.graph

    def _ensure(self, stage: Stage[Any, Any, F]) -> F:
        work, step = self.work, self.step(stage)
        with work.timing(step) as record:
            facts = self._cached(stage, step, record)
            if facts is None and work.dry:
                unsure = step.key == UNKNOWN and not work.is_forced(step) and work.history.knows(step)
                record.status = "may run" if unsure else "would run"
                return unknown_facts(stage.facts)
            if facts is None:
                record.status = "ran"
                work.resources.release(stage.name)
                with work.running(step.title, stage.reads):
                    if comes_before(stage.name, "report") and not comes_before(work.settings.until, "build"):
                        work.resources.executor.start_device()
                    facts = self._make(stage, Ref(stage.name, step.key, stage.artifact))
                work.resources.shared.made.add(step.key)
                step = self.step(stage)  # a stage may learn, as it runs, what else its key holds
            work.history.remember(step)
            return facts

    def _make(self, stage: Stage[Any, A, F], out: Ref[A]) -> F:
        resources = self.work.resources
        if stage.on_workers and resources.executor.is_remote:
            from .elsewhere import StageTask, make_on_worker

            return make_on_worker(StageTask(stage.make, stage.inputs(self), out), resources)
        return stage.make(stage.inputs(self), out, resources)

    def _cached(self, stage: Stage[Any, Any, F], step: Step, record: StageRecord) -> F | None:
        """The stored facts, if they may be used. If not, the record is given the reason."""
        work, given = self.work, self.key(stage).given
        if work.is_forced(step) and not given:
            record.reason = "forced"
            return None
        if stage.per_query and (unstored := work.resources.unstored_facts(step.stage, step.key)):
            return unstored
        manifest = None if step.key == UNKNOWN else work.store.manifest(step.stage, step.key)
        if manifest is None:
            record.reason = work.why_missing(step)
            return None
        facts = read_facts(stage.facts, manifest.facts)
        if given:
            record.reason = "a stored graph"
        elif not stage.is_current(facts):
            record.reason = "the stage's version changed"
            return None
        return facts
