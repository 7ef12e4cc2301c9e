"""The solve stage: which sinks each source reaches.

The answers are stored batch by batch, by pipeline/solve, which also decides where each batch runs. This stage's own
artifact only records that all batches were finished, and their total.
"""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from .core import Key, Ref, Resources, Scope, Stage
from .measure import MEASURE, measures_of
from .schedule import SCHEDULE
from .selection import Selection, report_options

if TYPE_CHECKING:
    from dyetrace.pipeline.solve import Solved


@dataclass(frozen=True)
class Facts:
    pairs: int
    engine: str
    device: str


class Batches:
    """A query's batches. Even when the stage was cached, some may have left the store, and are then solved again."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._joined: Solved | None = None
        self.solved_sources = 0  # how many sources this run solved, because no stored batch held them
        self.solved_by: tuple[str, str] | None = None  # the engine and the device, once the batches are joined

    @property
    def joined(self) -> Solved:
        """Not a cached_property: in Python 3.11 that has one lock for all instances, and queries would take turns."""
        self._joined = self._joined or self._join()
        return self._joined

    def forget(self) -> None:
        self._joined = None

    def _join(self) -> Solved:
        scope, work = self._scope, self._scope.work
        step, resolved, options = scope.step(SOLVE), scope.once(Selection).resolved, scope.once(report_options)
        with work.timing(step) as record, ExitStack() as stack:
            if record.status == "cached":
                stack.enter_context(work.running(step.title, SOLVE.reads))
            from dyetrace.pipeline.solve import Problem, Targets, solve_in_batches

            schedule, targets = scope.ref(SCHEDULE), Targets(resolved.sinks.nodes, measures_of(scope))
            hits, pairs, held = options.needs_hits, options.needs_pairs, work.resources.held(schedule)
            problem = Problem(schedule.key, targets, hits, pairs, work.is_forced(step), held, SOLVE.version)
            executor, seeds, size = work.resources.executor, resolved.sources.seeds, work.settings.batch_size
            solution = solve_in_batches(work.store, executor, problem, seeds, size)
            if solution.solved and record.status == "cached":
                record.status, record.reason = "ran", "some batches were damaged, or no longer in the store"
        self.solved_sources, self.solved_by = solution.solved, (solution.engine, solution.device)
        return solution


def _key(scope: Scope) -> Key:
    schedule, selection, options = scope.key(SCHEDULE).digest, scope.once(Selection), scope.once(report_options)
    wanted = [options.needs_hits, options.needs_pairs]
    causes = {"schedule": schedule, **selection.causes("sources", "sinks"), "outputs": wanted}
    causes["measures"] = [[measure.value, measure.reduce] for measure in scope.query.measure]
    values = scope.facts(MEASURE).values if MEASURE.applies(scope) else None
    return Key(SOLVE.digest(schedule, selection.facts.seeds, selection.facts.targets, values, wanted), causes)


def _make(batches: Batches, out: Ref[None], resources: Resources) -> Facts:
    solution = batches.joined
    facts = Facts(int(solution.answer.reached.sum(dtype="int64")), solution.engine, solution.device)
    resources.store.put(out.kind, out.key, facts=asdict(facts))
    return facts


SOLVE: Stage[Batches, None, Facts] = Stage(
    name="solve",
    version=2,
    needs=(MEASURE, SCHEDULE),
    per_query=True,
    key=_key,
    inputs=lambda scope: scope.once(Batches),
    make=_make,
    facts=Facts,
    figures=("pairs",),
    unchanged="schedule, sources and sinks unchanged",
)
