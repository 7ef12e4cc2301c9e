"""The stages that answer one query: summarize, schedule and solve. Heavy modules load only when one runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from dyetrace.pipeline.job import Query
from dyetrace.pipeline.store import Manifest, Step, key_of
from dyetrace.stages.report import FINDINGS_OUTPUTS, ReportOptions, Rollup

from .graph import GraphStages
from .selection import Selection
from .workspace import Facts

if TYPE_CHECKING:
    from dyetrace.kernels.common import U32
    from dyetrace.pipeline.solve import Solved
    from dyetrace.stages.report import Results
    from dyetrace.stages.solver import Answer, Schedule, Summaries
    from dyetrace.stages.witness import Tracer


class QueryStages:
    """A stage's method gives the facts of its artifact. Those before it must have been called."""

    def __init__(self, graph: GraphStages, query: Query, keep_selection: bool = True) -> None:
        self.graph, self.work, self.query = graph, graph.work, query
        self.selection = Selection(graph, query, keep_selection)
        self.solved_sources = 0  # in this run: those that no kept batch held
        self.solved_by: tuple[str, str] | None = None  # the engine and the device, once the batches have been joined

    @cached_property
    def options(self) -> ReportOptions:
        query, settings, file = self.query, self.work.settings, self.work.job._file
        shows_findings = FINDINGS_OUTPUTS.intersection(query.outputs)
        return ReportOptions(
            query.name,
            tuple(sorted(set(query.outputs))),
            settings.format,
            settings.spreadsheet_safe,
            tuple(Rollup(**each.model_dump()) for each in query.rollup),
            job_file=file.path.name if file and shows_findings else ReportOptions.job_file,
            **query.model_dump(include={"max_witnesses", "message", "level", "description", "help", "cwe"}),
        )

    @cached_property
    def summarize_step(self) -> Step:
        layout = self.graph.built["layout_hash"]
        causes = {"layout hash": layout, "ignore": self.query.ignore, **self.selection.causes("barriers")}
        return Step("summarize", self.query.name, key_of("summarize", layout, self.selection.facts["cut"]), causes)

    def summarize(self) -> Facts:
        if self.query.paths == "any":  # every path counts, so none needs summing up
            return {"summary_edges": 0}
        return self.work.ensure(self.summarize_step, self._summarize)

    def _summarize(self) -> Manifest:
        from dyetrace.stages.solver import summarize

        key = self.summarize_step.key
        summaries = self.work.hold("summarize", key, summarize(self.graph.csr(), self.selection.resolved.cut))
        return self.work.store.put("summarize", key, summaries, {"summary_edges": len(summaries)})

    def summaries(self) -> Summaries | None:
        from dyetrace.stages.solver import Summaries

        return None if self.query.paths == "any" else self.work.stored("summarize", self.summarize_step.key, Summaries)

    @cached_property
    def schedule_step(self) -> Step:
        before, choices = self.summarize_step, {"paths": self.query.paths, "direction": self.query.direction}
        return Step("schedule", self.query.name, key_of("schedule", before.key, choices), {**before.causes, **choices})

    def schedule(self) -> Facts:
        return self.work.ensure(self.schedule_step, self._schedule)

    def _schedule(self) -> Manifest:
        from dyetrace.stages.solver import schedule

        query, key = self.query, self.schedule_step.key
        self.work.release("schedule")
        made = schedule(self.graph.csr(), self.summaries(), self.selection.resolved.cut, query.paths, query.direction)
        self.work.hold("schedule", key, made)
        return self.work.store.put("schedule", key, made, {"rows": made.dag.rows})

    def scheduled(self) -> Schedule:
        from dyetrace.stages.solver import Schedule

        return self.work.stored("schedule", self.schedule_step.key, Schedule)

    @cached_property
    def solve_step(self) -> Step:
        schedule, selected = self.schedule_step.key, self.selection.facts
        wanted = [self.options.needs_hits, self.options.needs_pairs]
        causes = {"schedule": schedule, **self.selection.causes("sources", "sinks"), "outputs": wanted}
        causes["measures"] = [[measure.value, measure.reduce] for measure in self.query.measure]
        key = key_of("solve", schedule, selected["seeds"], selected["targets"], wanted)
        return Step("solve", self.query.name, key, causes)

    def solve(self) -> Facts:
        return self.work.ensure(self.solve_step, self._solve)

    def _solve(self) -> Manifest:
        """The answers are in the batches. This artifact says that they are all there, and what they add up to."""
        solution = self.solution
        facts = {"pairs": int(solution.answer.reached.sum(dtype="int64"))}
        return self.work.store.put(
            "solve", self.solve_step.key, facts=facts | {"engine": solution.engine, "device": solution.device}
        )

    @cached_property
    def solution(self) -> Solved:
        """Joins the kept batches. Even where the stage was cached, some may be gone since, and are solved again."""
        work, step, resolved = self.work, self.solve_step, self.selection.resolved
        work.start_libraries("solve")
        with work.timing(step) as record:
            from dyetrace.pipeline.solve import Problem, Targets, solve_stage

            key, targets = self.schedule_step.key, Targets(resolved.sinks.nodes, resolved.measures)
            hits, pairs = self.options.needs_hits, self.options.needs_pairs
            problem = Problem(key, targets, hits, pairs, work.is_forced(step), work.held("schedule", key))
            seeds, batch_size = resolved.sources.seeds, work.settings.batch_size
            solution = solve_stage(work.store, work.executor, problem, seeds, work.observer.progress, batch_size)
            if solution.solved and record.status == "cached":
                record.status, record.reason = "ran", "some batches were damaged, or no longer in the store"
        self.solved_sources, self.solved_by = solution.solved, (solution.engine, solution.device)
        return solution

    def results(self, answer: Answer, pairs: Callable[[], Iterator[U32]] | None) -> Results:
        from dyetrace.stages.report import Results

        resolved, catalog = self.selection.resolved, self.graph.catalog()
        return Results(catalog, resolved.sources, resolved.sinks, answer, resolved.measures, pairs, self._tracer)

    def _tracer(self) -> Tracer:
        from dyetrace.stages.witness import Tracer

        query = self.query
        return Tracer(self.graph.csr(), self.summaries(), self.selection.resolved.cut, query.paths, query.direction)
