"""Paths that several languages accept.

A regular language is met exactly, by a product. Whether a path is in two context-free languages is undecidable, so for
those the answer is a superset, by mutual refinement (Ding and Zhang, "Mutual refinements of context-free language
reachability", SAS 2023): each language in turn keeps only its slice of the edges that the others left, until none goes.
An edge of a path that all accept is in every slice, so no such path is lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import cycle

import numpy as np

from dyetrace.kernels.common import NONE, U32, Edges, progress_part
from dyetrace.kernels.engine import Engine
from dyetrace.stages.grammar import Ends, Product, trimmed
from dyetrace.stages.model import Between
from dyetrace.stages.solver import common_pairs

from .language import Language

SHARE_OF_A_SLICE = 0.25  # of what is left of the progress bar, since the number of turns is not known


@dataclass(frozen=True)
class Required(Product):
    """The graph that is solved for a query with `require`. If that is not exact, it has only the pairs."""

    kept: U32  # then also the input's edges that refinement left


def met(languages: Sequence[Language]) -> Required:
    """All but the first are regular."""
    return Required(**vars(reduce(Language.meet, languages).graph), kept=np.empty(0, np.uint32))


def refine(languages: Sequence[Language], edges: int, between: Between) -> tuple[list[Language], np.ndarray]:
    """Each language on the edges that are left, and a mask of those."""
    refined, is_left = list(languages), np.ones(edges, bool)
    settled, share = 0, 1.0  # how many languages in a row have all of those edges in their slice
    for at in cycle(range(len(refined))):
        language = refined[at] = refined[at].on_inputs(is_left)
        with progress_part(share * SHARE_OF_A_SLICE):
            is_kept = language.with_edges(language.slice(between)).inputs(edges)
        settled = settled + 1 if np.array_equal(is_kept, is_left) else 1
        is_left, share = is_kept, share * (1 - SHARE_OF_A_SLICE)
        if settled == len(refined):
            break
    return refined, is_left


def refined_pairs(languages: Sequence[Language], edges: int, between: Between, engine: Engine) -> Required:
    with progress_part(0.8):
        refined, is_left = refine(languages, edges, between)
    nodes = languages[0].graph.origins.ends.nodes
    with progress_part(0.2):
        schedules = [language.schedule(between.direction) for language in refined]
        rows, ends = common_pairs(schedules, between.sources, between.sinks, nodes, engine)
    is_forward = between.direction == "forward"
    none = np.zeros(len(ends[0]), np.uint32)
    pairs = Edges(*(ends if is_forward else ends[::-1]), none.astype(np.uint8), none, np.full_like(none, NONE))
    node = np.arange(rows, dtype=np.uint32) % np.uint32(max(nodes, 1))
    graph = trimmed(pairs, node, Ends(nodes, 0, nodes) if is_forward else Ends(nodes, nodes, 0))
    return Required(**vars(graph), kept=np.flatnonzero(is_left).astype(np.uint32))
