"""The schedule stage: an acyclic graph in which a query's kind of path is plain reachability."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dyetrace.kernels.common import progress_part

from .build import BUILD
from .chop import between_of, chop_of, skeleton_of
from .core import Key, Ref, Resources, Scope, Stage
from .require import REQUIRE, graph_of
from .selection import Selection
from .summarize import SUMMARIZE

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph
    from dyetrace.stages.model import Between, Cut, Direction, Paths
    from dyetrace.stages.solver import Schedule, Summaries


@dataclass(frozen=True)
class Inputs:
    graph: Ref[Graph]
    summaries: Ref[Summaries] | None
    cut: Cut
    paths: Paths
    direction: Direction
    ends: list[int] | None  # of a product
    between: Between | None


@dataclass(frozen=True)
class Facts:
    rows: int = 0


def _key(scope: Scope) -> Key:
    summaries, choices = (
        scope.key(SUMMARIZE),
        {"paths": scope.once(Selection).paths, "direction": scope.query.direction},
    )
    ends = [scope.facts(graph_of(scope)).ends] if scope.job.graph.grammar or scope.query.require else []
    return Key(SCHEDULE.digest(summaries.digest, choices, *ends), {**summaries.causes, **choices})


def _inputs(scope: Scope) -> Inputs:
    query, summaries = scope.query, scope.ref(SUMMARIZE) if SUMMARIZE.applies(scope) else None
    build, asked = graph_of(scope), scope.once(Selection)
    graph, ends = scope.ref(build), scope.facts(build).ends
    return Inputs(graph, summaries, asked.solver_cut, asked.paths, query.direction, ends, between_of(scope))


def _make(inputs: Inputs, out: Ref[Schedule], resources: Resources) -> Facts:
    from dyetrace.stages.solver import schedule

    summaries = resources.load(inputs.summaries) if inputs.summaries else None
    with progress_part(0.2):
        skeleton = skeleton_of(inputs.graph, inputs.cut, inputs.between, inputs.direction, resources)
    with progress_part(0.8):
        made = schedule(skeleton, summaries, inputs.paths)
    del skeleton
    resources.release("skeleton")
    if inputs.between:
        made = made.of_chop(chop_of(inputs.graph, inputs.cut, inputs.between, resources).origin)
    if inputs.ends:
        from dyetrace.stages.grammar import Ends

        ends = Ends(*inputs.ends)
        made = made.between(ends.nodes, *ends.firsts(inputs.direction))
    resources.put(out, made, facts := Facts(made.dag.rows))
    return facts


SCHEDULE: Stage[Inputs, Schedule, Facts] = Stage(
    name="schedule",
    version=7,
    needs=(BUILD, REQUIRE, SUMMARIZE),
    per_query=True,
    key=_key,
    inputs=_inputs,
    make=_make,
    artifact="dyetrace.stages.solver:Schedule",
    facts=Facts,
    unchanged="layout hash unchanged",
    on_workers=True,
)
