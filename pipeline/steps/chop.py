"""The graph that a query is solved on: the one that was built, or with `chop` only a part of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dyetrace.pipeline.store import digest

from .core import Ref, Resources, Scope
from .selection import Selection

if TYPE_CHECKING:
    from dyetrace.kernels.common import U32, Graph
    from dyetrace.stages.model import Cut, Direction, Paths
    from dyetrace.stages.solver import Chop, Skeleton


@dataclass(frozen=True)
class Between:
    """What a chop depends on, besides the graph and the cut."""

    sources: U32
    sinks: U32 | None
    paths: Paths
    direction: Direction


def between_of(scope: Scope) -> Between | None:
    if not (query := scope.query).chop:
        return None
    resolved = scope.once(Selection).resolved
    return Between(resolved.sources.seeds.nodes, resolved.sinks.nodes, query.paths, query.direction)


def chop_key(scope: Scope) -> tuple[Any, ...]:
    """Stands for `between_of` in a key, and reads no names."""
    query, selected = scope.query, scope.once(Selection).facts
    return (selected.seeds, selected.targets, query.paths, query.direction) if query.chop else ()


def chop_of(graph: Ref[Graph], cut: Cut, between: Between, resources: Resources) -> Chop:
    """It stays in memory for the query's later stages, but is not stored: it takes only a few passes to make again."""
    from dyetrace.stages.solver import chop

    ref: Ref[Chop] = Ref("chop", digest(graph.key, cut, between), "dyetrace.stages.solver:Chop")
    if held := resources.held(ref):
        return held
    resources.release(ref.slot)
    return resources.hold(ref, chop(resources.load(graph), cut, **vars(between)))


def skeleton_of(
    graph: Ref[Graph], cut: Cut, between: Between | None, direction: Direction, resources: Resources
) -> Skeleton:
    """It stays in memory for `schedule`, but is not stored: every core helps to make it again."""
    from dyetrace.stages.model import Cut
    from dyetrace.stages.solver import shrink

    ref: Ref[Skeleton] = Ref("skeleton", digest(graph.key, cut, between, direction), "dyetrace.stages.solver:Skeleton")
    if skeleton := resources.held(ref):
        return skeleton
    resources.release(ref.slot, "schedule")  # an earlier query's share their largest arrays
    shrunk = (chop_of(graph, cut, between, resources).graph, Cut()) if between else (resources.load(graph), cut)
    return resources.hold(ref, shrink(*shrunk, direction, resources.executor.threads()))
