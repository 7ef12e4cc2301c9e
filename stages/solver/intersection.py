"""The pairs that several schedules all join, as the edges of a graph that joins just those.

Each schedule is swept for the same sources, and the rows of a sink are ANDed. The rows that result go into the trie of
summaries/hubs.py, so that pairs are not listed, and every output can then be had as for any other graph.
"""

from collections.abc import Sequence

import numpy as np

from dyetrace.kernels.common import U32, U64, in_parallel, joined, progress
from dyetrace.kernels.engine import Engine
from dyetrace.kernels.plan import SLICE_LANES, Plan
from dyetrace.stages.model import Seeds

from .digraph import Bundle
from .planning import Planner
from .schedule import Schedule
from .sharing import reserve
from .summaries import SLICE_WORDS, Joined, Masks, join_slice, join_slices

SOURCES_AT_ONCE = 8 * SLICE_LANES  # a kilobyte for each distinct sink, and a slice for each of eight threads


def common_pairs(
    schedules: Sequence[Schedule], sources: U32, sinks: U32, nodes: int, engine: Engine
) -> tuple[int, Bundle]:
    """The graph's rows and edges. Node u is the row u as a source, and the row `nodes + u` as a sink."""
    planners, rows = [Planner(schedule, sinks) for schedule in schedules], 2 * nodes
    tails, heads, advance = [sources[:0]], [sinks[:0]], progress(len(sources), "sources")
    for start in range(0, len(sources), SOURCES_AT_ONCE):
        own = sources[start : start + SOURCES_AT_ONCE]
        plans, sink_rows = zip(*(planner.plan(Seeds.single(own), by_sink=True) for planner in planners), strict=True)
        reached = np.flatnonzero(np.all(sink_rows, axis=0))
        group, leaders = _alike([each[reached] for each in sink_rows])
        trie = _joined(plans, [each[reached[leaders]] for each in sink_rows], engine)
        hub_of = np.zeros(len(leaders), np.uint32)
        hub_of[trie.groups] = trie.hub_of
        # Hub 0 is the empty set, and the sources are the hubs after it.
        row = np.concatenate([[0], own, rows + np.arange(trie.hubs)]).astype(np.uint32)
        is_joined = hub_of[group] > 0
        tails += [row[trie.child], row[hub_of[group[is_joined]]]]
        heads += [row[trie.parent], sinks[reached[is_joined]] + np.uint32(nodes)]
        rows += trie.hubs
        advance(len(own))
    return rows, (joined(tails), joined(heads))


def _alike(columns: Sequence[U32]) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the distinct rows of these columns, and gives the first place of each."""
    group = leaders = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        _, leaders, group = np.unique(group << 32 | column, return_index=True, return_inverse=True)
    return group, leaders


def _joined(plans: Sequence[Plan], rows: Sequence[U32], engine: Engine) -> Joined:
    """The set of lanes that reach a group's row in every plan, for each group."""
    lanes, groups = plans[0].lanes, len(rows[0])
    slices = -(-lanes // SLICE_LANES)
    reserve(8 * SLICE_WORDS * (slices + 2) * groups, f"the pairs of {groups:,} sinks in several languages")
    common = np.full((slices, 1 + groups, SLICE_WORDS), ~np.uint64(0))
    common[:, 0] = 0

    def meet(first_lane: int, bits: U64, row_of_group: U32) -> None:
        common[first_lane // SLICE_LANES, 1:, : bits.shape[1]] &= bits[row_of_group]

    for plan, own in zip(plans, rows, strict=True) if groups else ():
        engine.load(plan).visit_rows(own, meet)
    masks, _ = Masks.of(np.arange(lanes, dtype=np.uint32), np.zeros(lanes, np.uint32), 1)
    group_ptr, row_of_group = np.array([0, groups], np.uint32), np.arange(1, groups + 1, dtype=np.uint32)
    parts = in_parallel(lambda at: join_slice(masks, lanes, at, group_ptr, row_of_group, common[at]), range(slices))
    return join_slices(parts, lanes, groups)
