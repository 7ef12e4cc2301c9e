"""Why a source reaches a sink in several languages, or which of them stops it.

The languages are added one by one, in the query's order, until the two are no longer joined.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dyetrace.kernels.common import U32
from dyetrace.stages.languages import Language, refine
from dyetrace.stages.model import Between

from .labelled import LabelledTracer
from .obstacles import Obstacle
from .places import steps_of
from .refined import tracer_of
from .why import Explanation

if TYPE_CHECKING:
    from dyetrace.stages.model import Catalog


def explain_required(
    own: Explanation,
    tracer: LabelledTracer,
    languages: Sequence[Language],
    names: Sequence[str],
    is_exact: bool,
    catalog: "Catalog",
    seeds: U32,
    sink: int,
) -> Explanation:
    """`own` is by the query's own language, which is the first, and which joins the two. The others have `names`."""
    if path := tracer.witness(seeds, sink):
        proved = None if path.proved is None else bool(path.proved[0])
        return replace(own, steps=tuple(steps_of(catalog, path)), proved=proved)
    given, direction, common = tracer.given, tracer.direction, languages[0]
    between = Between(seeds, np.array([sink], np.uint32), common.paths, direction)

    def joins(language: Language) -> bool:
        return sink in tracer_of(given, language, direction).reached(seeds)

    for count, (language, name) in enumerate(zip(languages[1:], names, strict=True), start=2):
        if not joins(language):
            remark = f"{name} does not derive the labels of this path, nor those of any other that leads here"
            break
        remark = f"{name} derives the labels of some paths that lead here, but of none that the query allows otherwise"
        if is_exact:
            common = common.meet(language)
        if not all(map(joins, [common] if is_exact else refine(languages[:count], len(given.edges.src), between)[0])):
            break
    obstacle = Obstacle("require", len(own.steps) - 1, remark)
    return replace(own, reached=False, causes=("require",), obstacles=(obstacle,), language=name)
