"""Turns one kind of path into plain reachability on an acyclic graph.

Each row of the skeleton has a row in a lower layer, which follows plain, summary and call edges. Where a path may take
unmatched returns, it has another in an upper layer, which follows plain, summary and return edges (Horwitz, Reps and
Binkley, "Interprocedural slicing using dependence graphs", TOPLAS 1990). It is reached when its lower row is.

The textbook graph also steps from every upper row to its lower one. Here a return, a jump and a source enter both
layers instead. That reaches the same rows, and leaves most of them one predecessor, which a plan then contracts.
"""

from dataclasses import dataclass, replace

import numpy as np

from dyetrace.kernels.common import CALL, JUMP, RETURN, U32, gather, progress_part
from dyetrace.stages.model import Paths

from .cycles import collapse
from .digraph import Digraph, Shifted, link
from .skeleton import Interior, Skeleton
from .summaries import Summaries


@dataclass(frozen=True)
class Schedule:
    """`lower` and `upper` are by kept row of the interior, or by node if there is none."""

    dag: Digraph  # every edge leads to a later row
    lower: U32  # the row where a source starts, and where a sink is reached
    upper: U32  # a second row where a source starts; empty unless paths may begin with returns
    interior: Interior | None = None
    ends: tuple[int, int, int] | None = None  # as given to `between`
    origin: U32 | None = None  # as given to `of_chop`

    def between(self, nodes: int, first_source: int, first_sink: int) -> "Schedule":
        """For a graph whose node u stands here as the source `first_source + u`, and as the sink `first_sink + u`."""
        return replace(self, ends=(nodes, first_source, first_sink))

    def of_chop(self, origin: U32) -> "Schedule":
        """For a graph whose node `origin[u]` stands here as u."""
        return replace(self, origin=origin)


def schedule(skeleton: Skeleton, summaries: Summaries | None, paths: Paths) -> Schedule:
    """The paths run in the skeleton's direction."""
    threads, kept = skeleton.threads, skeleton.kept_rows
    with progress_part(0.3):
        graph = link(*_layers(skeleton, summaries, paths), threads)
    with progress_part(0.7):
        dag, row = collapse(graph, threads)
    del graph

    def by_kept_row(layer: U32) -> U32:
        return layer[: skeleton.rows].copy() if kept is None else gather(layer, kept)

    upper = by_kept_row(row[len(row) // 2 :]) if paths == "realizable" else np.empty(0, np.uint32)
    return Schedule(dag, by_kept_row(row), upper, skeleton.interior)


def _layers(skeleton: Skeleton, summaries: Summaries | None, paths: Paths) -> tuple[int, list[Shifted]]:
    """The number of rows, and their edges. A layer has the skeleton and then the hubs; the upper one comes second."""
    crossing, forward = skeleton.crossing, skeleton.direction == "forward"

    def directed(src: U32, dst: U32) -> Shifted:
        return Shifted(src, dst) if forward else Shifted(dst, src)

    if paths == "any":
        return skeleton.rows, [directed(*skeleton.plain), directed(crossing.tails, crossing.heads)]
    assert summaries is not None
    nodes = skeleton.rows + summaries.hubs
    level = [directed(*skeleton.plain), directed(skeleton.to_rows(summaries.src), skeleton.to_rows(summaries.dst))]
    if paths == "matched":
        return nodes, level
    kinds = (CALL, RETURN, JUMP) if forward else (RETURN, CALL, JUMP)
    calls, returns, jumps = (directed(*crossing.of_kind(kind)) for kind in kinds)
    if paths == "descending" and not len(jumps.tails):
        return nodes, [*level, calls]
    within_upper = [each._replace(first_tail=nodes, first_head=nodes) for each in (*level, returns)]
    between = [returns._replace(first_tail=nodes), jumps._replace(first_head=nodes)]
    return 2 * nodes, [*level, calls, jumps, *within_upper, *between]
