"""Takes each query through its stages, in `QueryRun.run`.

A job's queries run side by side, but records, warnings and errors are those of running them in the job's order.
"""

import threading
from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any

from dyetrace.kernels.common import DeviceMemoryError, memory_left, shared_between
from dyetrace.pipeline.stage_names import StageName, comes_before
from dyetrace.pipeline.steps import (
    BUILD,
    MEASURE,
    SCHEDULE,
    SOLVE,
    STAGES,
    Batches,
    Selection,
    chop_key,
    report_options,
)
from dyetrace.pipeline.steps.core import QueryContext, Scope, Stage, TooLarge, Workspace, limited
from dyetrace.pipeline.store import Damaged

from .side_by_side import Turns, side_by_side

Figures = dict[str, Any]  # what run.json shows

# The room that a query is given before another may run beside it. One that needs more is run again, alone.
BYTES_PER_NODE_OR_EDGE = 150
BYTES_PER_QUERY = 50_000_000


class QueryRun:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.work, self.context = scope, scope.work, QueryContext()
        self.figures: Figures | None = None  # once it is finished
        self.solved_by: tuple[str, str] | None = None
        self.turns = Turns({}, {})

    def run(self, is_last: bool = False) -> None:
        scope, batches = self.scope, self.scope.once(Batches)
        figures = {"pairs": None, "summary_edges": 0 if reaches(self.work, "summarize") else None}
        if not MEASURE.applies(scope):
            self._expect_solving()
        for stage in stages_of(scope):
            self.turns.wait(stage.name)
            figures |= self._solve(is_last) if stage is SOLVE else run_stage(scope, stage)
            self.turns.end([stage.name])
            if stage is MEASURE:
                self._expect_solving()
        if reaches(self.work, "solve"):  # the report may have solved lost batches again, on another engine
            self.solved_by = batches.solved_by or (scope.facts(SOLVE).engine, scope.facts(SOLVE).device)
        self.figures = figures | {"exact": scope.once(Selection).is_exact, "solved": batches.solved_sources}
        batches.forget()  # or memory would grow with the number of queries
        scope.once(Selection).forget()

    def run_beside_others(self) -> None:
        try:
            with self.work.resources.in_context(self.context):
                self.run()
        finally:
            self.turns.end()

    def _expect_solving(self) -> None:
        scope, work = self.scope, self.work
        is_plain = not (scope.job.graph.grammar or scope.query.require)  # so that the job's graph is the one solved
        if reaches(work, "solve") and not work.dry and is_plain and not scope.is_cached(SCHEDULE):
            from dyetrace.kernels.plan import Outlook

            outlook = Outlook(scope.facts(BUILD).edges, scope.once(Selection).facts.sources)
            if MEASURE.applies(scope):
                measured = scope.facts(MEASURE)
                outlook = outlook._replace(folded=measured.folded, operators=tuple(measured.operators))
            work.resources.executor.expect(outlook)

    def _solve(self, is_last: bool) -> Figures:
        """Runs the solve stage, and any check of its answers before a report is made of them."""
        scope, work = self.scope, self.work
        is_traced = scope.once(report_options).needs_witnesses or "slice" in scope.query.outputs
        if is_last and not is_traced and not work.settings.check:
            work.resources.release("build", "require", "chop", "origins", "summarize")  # nothing reads them again
        figures = run_stage(scope, SOLVE)
        if scope.query.has_own_sinks:
            figures["findings"] = figures["pairs"]
        if work.settings.check and not work.dry:
            from .check import check

            with work.running(f"check {scope.query.name}"):
                figures["checked"] = check(scope, work.settings.check)
        return figures


def run_queries(runs: Sequence[QueryRun]) -> None:
    """Cached queries need no threads. One that did not fit in memory beside others is run when they are finished."""
    rest = deque(runs)
    while len(rest) > 1 and not _has_work(rest[0].scope):
        rest.popleft().run()
    if len(rest) > 1 and (width := min(len(rest), _most_at_once(rest[0].scope))) > 1:
        _run_side_by_side(list(rest), width)
    for each in rest:
        if each.figures is None:
            each.run(is_last=each is runs[-1])


def _has_work(scope: Scope) -> bool:
    return not scope.work.dry and any(not scope.is_cached(stage) for stage in stages_of(scope)[-1:])


def _most_at_once(scope: Scope) -> int:
    graph, resources = scope.facts(BUILD), scope.work.resources
    with limited("queries", resources):
        room = memory_left() // (BYTES_PER_QUERY + BYTES_PER_NODE_OR_EDGE * (graph.nodes + graph.edges))
    return min(room, resources.executor.queries_at_once())


def _run_side_by_side(runs: Sequence[QueryRun], width: int) -> None:
    work, damage = runs[0].work, None
    last: dict[Hashable, threading.Event] = {}
    for each in runs:
        each.turns = Turns(_in_common(each.scope), last)
    with (
        shared_between(width),
        side_by_side(QueryRun.run_beside_others, runs, width, lambda each: each.context.abandoned.set()) as outcomes,
    ):
        for each, outcome in zip(runs, outcomes, strict=True):
            error = outcome.exception()
            work.warn(*each.context.warnings)
            if isinstance(error, Damaged):
                damage = damage or error  # the other queries go on, since the job will
            elif error and not isinstance(error, TooLarge | DeviceMemoryError):
                raise error
    if damage:
        raise damage


def _in_common(scope: Scope) -> dict[str, Hashable]:
    """By stage, what is equal for queries that share its artifact, or for `solve` that may share batches.

    The keys themselves would do, but under a grammar they are not known until the query has built its own graph.
    """
    asked, query = scope.once(Selection), scope.query
    cut = asked.facts.cut, query.start, asked.digests.get("require"), chop_key(scope)
    schedule = cut, asked.paths, query.direction
    common = {
        "measure": asked.facts.columns,
        "require": cut,
        "summarize": cut,
        "schedule": schedule,
        "solve": (schedule, asked.facts.targets),
    }
    return {stage.name: common[stage.name] for stage in stages_of(scope) if stage.name in common}


def reaches(work: Workspace, stage: StageName) -> bool:
    return not comes_before(work.settings.until, stage)


def stages_of(scope: Scope) -> list[Stage[Any, Any, Any]]:
    per_query = scope is not scope.graph
    return [it for it in STAGES if it.per_query == per_query and reaches(scope.work, it.name) and it.applies(scope)]


def run_stage(scope: Scope, stage: Stage[Any, Any, Any]) -> Figures:
    """Runs the stage unless it is cached, and returns what run.json shows of it."""
    facts = scope.facts(stage)
    return {name: getattr(facts, name) for name in stage.figures}
