"""The `summarize` stage: finds the summary edges, with whichever of two algorithms suits each part of the graph.

Tabulation costs as much as there are path edges, and rounds as much as the calls nest deep. Neither number is known
beforehand. So tabulation goes first, with a budget of about a few rounds. If a stratum exceeds it, rounds take over,
and hand back if the fixpoint is slow to come. Each such turn doubles what both may spend, which keeps the whole within
a constant factor of the better one. Budgets count steps and not time, so every machine makes the same choices.
"""

import numpy as np

from dyetrace.kernels.common import MAX_EDGES, gather, joined, progress, progress_part
from dyetrace.kernels.engine import Engine, open_engine
from dyetrace.kernels.plan import SLICE_LANES

from ..digraph import Digraph, link
from ..sharing import reserve
from ..skeleton import Skeleton
from .calls import Calls, Strata, callees_first
from .edges import Derivation, Derived, Summaries, shifted
from .waves import Budget, tabulate

SMALL_GRAPH = 1 << 16  # is added to a graph's size: a round has a fixed cost, however small the graph
STEPS_PER_EDGE = 5
PAIRS_PER_CROSSING = 4
ROUNDS_PER_TURN = 64
ROUNDS_FOR_LATER_STRATA = 16  # once the stratum that tabulation left is finished
LIKELY_ROUNDS_LEFT = 8  # for the progress bar: how many there will be is not known


class _Found:
    """Collects the summary edges, and gives each new set of hubs its numbers."""

    def __init__(self, nodes: int) -> None:
        self.nodes, self.hubs = nodes, 0
        self.parts: list[Derived] = []

    def add(self, edges: Derived, hubs: int = 0) -> None:
        if hubs:
            src, dst = (shifted(ends, self.nodes, self.hubs) for ends in (edges.src, edges.dst))
            edges = edges._replace(src=src, dst=dst)
        self.parts.append(edges)
        self.hubs += hubs

    def __len__(self) -> int:
        return sum(len(part.src) for part in self.parts)


def summarize(skeleton: Skeleton, engine: Engine | None = None) -> Summaries:
    """The search runs on the skeleton's rows, and the result is between the graph's nodes."""
    with progress_part(0.1):
        calls = Calls.of(skeleton)
    if not calls.sites:
        return Summaries(0, np.empty(0, np.uint32), np.empty(0, np.uint32), Derivation.none())
    with progress_part(0.2):
        strata = callees_first(skeleton, calls)
    with progress_part(0.65):
        current, history, round_starts, superseded = _search(skeleton, calls, strata, engine)
    reserve(20 * len(history), f"a list of {len(history):,} summary edges")
    src, dst, site, entry, exit = Derived.joined(history.parts)
    history.parts.clear()
    if not round_starts:
        current.parts.clear()
    src, dst, entry, exit = map(skeleton.to_nodes, (src, dst, entry, exit))
    site = gather(calls.site_in_graph, site)
    bounds = np.array(round_starts, np.uint32), np.array(superseded, np.uint32)
    derivation = Derivation(history.hubs, src, dst, site, entry, exit, *bounds)
    if round_starts:
        src, dst = (skeleton.to_nodes(joined([part[end] for part in current.parts])) for end in (0, 1))
    return Summaries(current.hubs, src, dst, derivation)


def _search(
    skeleton: Skeleton, calls: Calls, strata: Strata, engine: Engine | None
) -> tuple[_Found, _Found, list[int], list[int]]:
    """The edges that reachability needs, all edges in order of discovery, and the last two fields of Derivation."""
    nodes, plain, threads = skeleton.rows, skeleton.plain, skeleton.threads
    current, history, round_starts = _Found(nodes), _Found(nodes), []
    superseded: list[int] = []
    advance, shown = progress(len(strata.entries)), 0

    def report(entries: int) -> None:
        nonlocal shown
        advance(max(0, entries - shown))
        shown = max(shown, entries)

    def level() -> Digraph:
        return link(nodes + current.hubs, [plain, *((part.src, part.dst) for part in current.parts)], threads)

    first, effort = 0, 1
    while first < len(strata.ptr) - 1:
        budget = _budget(nodes + len(plain[0]), calls, len(strata.entries), effort)
        found, first = tabulate(level(), calls, strata, first, budget, threads, report)
        for pairs in found:
            current.add(pairs)
            history.add(pairs)
        if first == len(strata.ptr) - 1:
            break
        from .rounds import Rounds

        engine, beyond = engine or open_engine("cpu"), 0
        for count, last in enumerate(Rounds(engine, nodes, level(), calls, strata, first, threads), 1):
            report(shown + (len(strata.entries) - shown) // LIKELY_ROUNDS_LEFT)
            round_starts.append(len(history))
            beyond += last.unfinished is not None and last.unfinished > first
            if (
                last.unfinished is None
                or count >= effort * ROUNDS_PER_TURN
                or beyond > effort * ROUNDS_FOR_LATER_STRATA
            ):
                break
            news = last.hubs(last.grew)
            history.add(news.edges, news.count)
        superseded += round_starts[-count], len(history)
        hubs = last.hubs()
        current.add(hubs.edges, hubs.count)
        history.add(hubs.edges, hubs.count)
        first, effort = len(strata.ptr) - 1 if last.unfinished is None else last.unfinished, 2 * effort
    return current, history, round_starts, superseded


def _budget(size: int, calls: Calls, entries: int, effort: int) -> Budget:
    crossings = len(calls.calls.site) + len(calls.returns.site)
    size += crossings + SMALL_GRAPH
    steps = STEPS_PER_EDGE * size * (1 + entries // (64 * SLICE_LANES))
    pairs = PAIRS_PER_CROSSING * crossings + SMALL_GRAPH
    return Budget(effort * steps, min(effort * size, MAX_EDGES), min(effort * pairs, MAX_EDGES))
