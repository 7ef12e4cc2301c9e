"""The graph that a query is solved on: the one that was built, or with `chop` only a part of it."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

from dyetrace.pipeline.store import digest

from .core import Ref, Resources, Scope
from .require import graph_of
from .selection import Selection

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph
    from dyetrace.stages.model import Between, Cut, Direction
    from dyetrace.stages.solver import Chop, Skeleton


def _selections(graph: Scope) -> list[Selection]:
    return [graph.for_query(query).once(Selection) for query in graph.job.query if query.chop]


def _sharing(scope: Scope) -> list[Selection]:
    """Queries that differ only in their sources and sinks have one chop, and so one set of summary edges."""

    def kind(each: Selection) -> object:
        query, has_ends = each.query, bool(each.facts.sources and each.facts.sinks)
        graph = query.start, each.digests.get("require"), each.is_exact or each.facts.ends
        return graph, each.facts.cut, query.paths, query.direction, has_ends

    own = scope.once(Selection)
    return [own, *(each for each in scope.graph.once(_selections) if kind(each) == kind(own))]


def between_of(scope: Scope) -> Between | None:
    if not (query := scope.query).chop:
        return None
    import numpy as np

    from dyetrace.stages.model import Between

    own = [each.between() for each in _sharing(scope)]
    sources, sinks = (np.unique(np.concatenate([getattr(it, end) for it in own])) for end in ("sources", "sinks"))
    between = Between(sources, sinks, scope.once(Selection).paths, query.direction)
    if ends := scope.facts(graph_of(scope)).ends:
        from dyetrace.stages.grammar import Ends

        return Ends(*ends).placed(between)
    return between


def chop_key(scope: Scope) -> tuple[str, ...]:
    """Stands for `between_of` in a key, and reads no names."""
    if not (query := scope.query).chop:
        return ()
    ends = sorted({(each.facts.seeds, each.facts.targets) for each in _sharing(scope)})
    return query.paths, query.direction, *chain.from_iterable(ends)


def chop_of(graph: Ref[Graph], cut: Cut, between: Between, resources: Resources) -> Chop:
    """It stays in memory for the query's later stages, but is not stored: it takes only a few passes to make again."""
    from dyetrace.stages.solver import chop

    ref: Ref[Chop] = Ref("chop", digest(graph.key, cut, between), "dyetrace.stages.solver:Chop")
    return resources.made(ref, lambda: chop(resources.load(graph), cut, between))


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
