"""The summarize stage: summary edges across calls, for the graph without a query's barriers and ignored labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dyetrace.kernels.common import progress_part
from dyetrace.pipeline.store import digest

from .build import BUILD
from .chop import between_of, chop_key, skeleton_of
from .core import Key, Ref, Resources, Scope, Stage
from .require import REQUIRE, graph_of
from .selection import Selection

if TYPE_CHECKING:
    from dyetrace.kernels.common import Graph
    from dyetrace.stages.model import Between, Cut
    from dyetrace.stages.solver import Summaries


@dataclass(frozen=True)
class Inputs:
    graph: Ref[Graph]
    cut: Cut
    between: Between | None


@dataclass(frozen=True)
class Facts:
    summary_edges: int


def _key(scope: Scope) -> Key:
    layout, selection = scope.facts(graph_of(scope)).layout_hash, scope.once(Selection)
    causes = {"layout hash": layout, "ignore": scope.query.ignore, **selection.causes("barriers")}
    if scope.query.chop:
        causes["the chop"] = digest(chop_key(scope))
    return Key(SUMMARIZE.digest(layout, selection.facts.cut, *chop_key(scope)), causes)


def _make(inputs: Inputs, out: Ref[Summaries], resources: Resources) -> Facts:
    from dyetrace.stages.solver import summarize

    with progress_part(0.4):
        skeleton = skeleton_of(inputs.graph, inputs.cut, inputs.between, "forward", resources)
    with progress_part(0.6):
        summaries = summarize(skeleton, resources.executor.engine())
    resources.put(out, summaries, facts := Facts(len(summaries)))
    return facts


def summaries_of(scope: Scope) -> Summaries | None:
    return scope.load(SUMMARIZE) if SUMMARIZE.applies(scope) else None


SUMMARIZE: Stage[Inputs, Summaries, Facts] = Stage(
    name="summarize",
    version=8,
    needs=(BUILD, REQUIRE),
    per_query=True,
    applies=lambda scope: scope.query.paths != "any",  # where calls need not match, no summary is needed
    key=_key,
    inputs=lambda scope: Inputs(scope.ref(graph_of(scope)), scope.once(Selection).solver_cut, between_of(scope)),
    make=_make,
    artifact="dyetrace.stages.solver:Summaries",
    facts=Facts,
    figures=("summary_edges",),
    unchanged="layout hash unchanged",
    on_workers=True,
)
