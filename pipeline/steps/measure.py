"""The measure stage: each measure's value for each sink, in the form in which the engines reduce it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dyetrace.kernels.common import progress_part
from dyetrace.pipeline.store import digest

from .core import Key, Ref, Resources, Scope, Stage
from .ingest import INGEST
from .selection import Selection

if TYPE_CHECKING:
    from dyetrace.stages.measures import Measure, Measures


@dataclass(frozen=True)
class Facts:
    values: str  # a digest
    folded: int  # how many of them are reduced sink by sink, which is what a GPU is for
    operators: list[int]  # that reduce those


def _key(scope: Scope) -> Key:
    asked, measures = scope.once(Selection), [each.model_dump() for each in scope.query.measure]
    key = MEASURE.digest(asked.facts.columns, asked.facts.sinks, measures)
    return Key(key, {**asked.causes("sinks"), "measures": measures})


def _make(asked: Selection, out: Ref[Measures], resources: Resources) -> Facts:
    from dyetrace.stages.measures import Measures

    columns, count, made = asked.resolved.sinks.columns, len(asked.query.measure), []
    for index in range(count):
        with progress_part(1 / count):
            made.append(asked.measure(index, columns, asked.facts.sinks))
    by_sink = [measure.fold for measure in made if not measure.is_order_free]
    facts = Facts(
        values=digest([measure.fold for measure in made]),
        folded=sum(fold.values.size for fold in by_sink),
        operators=sorted({fold.code for fold in by_sink}),
    )
    resources.put(out, Measures(tuple(made)), facts)
    return facts


def measures_of(scope: Scope) -> tuple[Measure, ...]:
    return scope.load(MEASURE).each if MEASURE.applies(scope) else ()


MEASURE: Stage[Selection, Measures, Facts] = Stage(
    name="measure",
    version=1,
    needs=(INGEST,),
    per_query=True,
    applies=lambda scope: bool(scope.query.measure),
    key=_key,
    inputs=lambda scope: scope.once(Selection),
    make=_make,
    artifact="dyetrace.stages.measures:Measures",
    facts=Facts,
    unchanged="sinks and measures unchanged",
)
