"""The schedule stage: an acyclic graph in which a query's kind of path is plain reachability."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .build import BUILD
from .core import Key, Ref, Resources, Scope, Stage
from .selection import Selection
from .summarize import SUMMARIZE

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph
    from dyetrace.stages.model import Cut, Direction, Paths
    from dyetrace.stages.solver import Schedule, Summaries


@dataclass(frozen=True)
class Inputs:
    graph: Ref[Graph]
    summaries: Ref[Summaries] | None
    cut: Cut
    paths: Paths
    direction: Direction


@dataclass(frozen=True)
class Facts:
    rows: int = 0


def _key(scope: Scope) -> Key:
    summaries, choices = scope.key(SUMMARIZE), {"paths": scope.query.paths, "direction": scope.query.direction}
    return Key(SCHEDULE.digest(summaries.digest, choices), {**summaries.causes, **choices})


def _inputs(scope: Scope) -> Inputs:
    query, summaries = scope.query, scope.ref(SUMMARIZE) if SUMMARIZE.applies(scope) else None
    return Inputs(scope.ref(BUILD), summaries, scope.once(Selection).resolved.cut, query.paths, query.direction)


def _make(inputs: Inputs, out: Ref[Schedule], resources: Resources) -> Facts:
    from dyetrace.stages.solver import schedule

    summaries = resources.load(inputs.summaries) if inputs.summaries else None
    made = schedule(resources.load(inputs.graph), summaries, inputs.cut, inputs.paths, inputs.direction)
    resources.put(out, made, facts := Facts(made.dag.rows))
    return facts


SCHEDULE: Stage[Inputs, Schedule, Facts] = Stage(
    name="schedule",
    version=2,
    needs=(BUILD, SUMMARIZE),
    per_query=True,
    key=_key,
    inputs=_inputs,
    make=_make,
    artifact="dyetrace.stages.solver:Schedule",
    facts=Facts,
    unchanged="layout hash unchanged",
    compiles=True,
)
