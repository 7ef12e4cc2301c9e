"""Summary edges for dense recursion: the rules of tabulation.pyx, evaluated naively, for all entries at once.

Each round collapses the cycles of the graph with the summaries so far, has the engine sweep a bit from every entry,
and joins the rows of the exits with the calls of each site (hubs.py). The new hubs replace the old ones. Round k finds
the calls that nest k deep, and the sets only grow, so a round in which no set grows is the fixpoint.

Entries of different procedures never reach the same row, and so may share a bit. A round then costs the graph's size
times the entries of its largest procedure, and not of all.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import I64, NONE, SEED, U32, U64
from dyetrace.kernels.engine import Engine
from dyetrace.kernels.plan import SLICE_LANES

from ..contract import Circuit
from ..cycles import collapse, connected
from ..digraph import Digraph, Shifted, group, link, tails_in
from ..passes import add_along
from ..sharing import reserve
from .calls import Calls, Crossings, Strata
from .edges import Derived
from .hubs import Joined, Masks, join_slice, join_slices

MOST_UNSHARED_LANES = 8 * SLICE_LANES  # threads take a slice each, so fewer would leave some idle


@dataclass(frozen=True)
class Hubs:
    """A set of hubs that are numbered from `nodes` on, with all their edges."""

    count: int
    edges: Derived


@dataclass(frozen=True)
class Round:
    rounds: "Rounds"
    trie: Joined
    hub_of_return: U32
    grew: np.ndarray  # by return
    unfinished: int | None  # the first stratum whose entries still came to a new return

    def hubs(self, returns: np.ndarray | None = None) -> Hubs:
        """What leads to these returns; by default, to all."""
        chosen = np.flatnonzero(self.hub_of_return if returns is None else returns)
        rounds, (_, child, parent, _, _) = self.rounds, self.trie
        is_used = rounds.returns_under(self.trie, self.hub_of_return[chosen]) > 0
        number = (np.cumsum(is_used) + (rounds.nodes - 1)).astype(np.uint32)
        calls, returns_, inner = rounds.calls.where(is_used[rounds.leaf]), rounds.returns.where(chosen), is_used[parent]
        count = len(calls.site) + len(returns_.site) + int(np.count_nonzero(inner))
        reserve(40 * count, f"a list of {count:,} summary edges")
        none = np.full(count, NONE, np.uint32)
        edges = Derived(
            np.concatenate((calls.outer, number[child[inner]], number[self.hub_of_return[chosen]])),
            np.concatenate((number[rounds.leaf[is_used[rounds.leaf]]], number[parent[inner]], returns_.outer)),
            np.concatenate((calls.site, np.zeros(np.count_nonzero(inner), np.uint32), returns_.site)),
            np.concatenate((calls.inner, none[len(calls.site) :])),
            np.concatenate((none[len(returns_.site) :], returns_.inner)),
        )
        return Hubs(int(np.count_nonzero(is_used)), edges)


class Rounds:
    """Summarises the strata from `first` on. `level` has the plain edges and all earlier summaries."""

    def __init__(
        self, engine: Engine, nodes: int, level: Digraph, calls: Calls, strata: Strata, first: int, threads: int | None
    ) -> None:
        self.threads = threads
        self.engine, self.nodes, self.sites = engine, nodes, calls.sites
        stratum_of = np.zeros(nodes, np.uint32)
        stratum_of[strata.entries] = np.repeat(np.arange(len(strata.ptr) - 1), np.diff(strata.ptr))
        self.calls = calls.calls.where(stratum_of[calls.calls.inner] >= first)
        self.returns = calls.returns.where(np.isin(calls.returns.site, self.calls.site))
        self.stratum_of_call = stratum_of[self.calls.inner]
        self.entries, self.lane, lane = _lanes(level, self.calls, self.returns, calls.sites, threads)
        self.masks, self.leaf = Masks.of(lane, self.calls.site, calls.sites)
        self.leaves = int(self.leaf.max())
        self.level = level

    def __iter__(self) -> Iterator[Round]:
        """Has no end. The caller stops, at the latest when a round leaves nothing unfinished."""
        dag, row = collapse(self.level, self.threads)
        (tails, heads), rows = (tails_in(dag), dag.heads), dag.rows
        inputs, outputs, entries, exits = (
            row[nodes] for nodes in (self.calls.outer, self.returns.outer, self.entries, self.returns.inner)
        )
        hub_edges: list[Shifted] = []
        sizes, reached, hubs = np.zeros(len(exits), np.int64), np.zeros(len(inputs), np.int64), 0
        while True:
            dag, row = collapse(link(rows + hubs, [(tails, heads), *hub_edges], self.threads), self.threads)
            trie, hub_of_return = self._join(dag, row[entries], row[exits])
            before = sizes, reached
            sizes, reached = self._sizes(trie)[hub_of_return], self.returns_under(trie, hub_of_return)[self.leaf]
            unfinished = self.stratum_of_call[reached > before[1]]
            yield Round(
                self, trie, hub_of_return, sizes > before[0], int(unfinished.min()) if len(unfinished) else None
            )
            hubs = 1 + self.leaves + trie.hubs
            hub_edges = [
                Shifted(inputs, self.leaf, first_head=rows),
                Shifted(trie.child, trie.parent, rows, rows),
                Shifted(hub_of_return, outputs, first_tail=rows),
            ]

    def _join(self, dag: Digraph, entries: U32, exits: U32) -> tuple[Joined, U32]:
        is_exit = np.zeros(dag.rows, np.uint32)
        is_exit[exits] = 1
        circuit = Circuit()
        gate_of = circuit.contract(dag, entries, self.lane | np.uint32(SEED), is_exit)
        plan, row_of = circuit.to_plan(int(self.lane.max()) + 1)
        exit_rows = row_of[gate_of[exits]]
        by_row = group(exit_rows, plan.rows)[1]
        order = by_row[group(self.returns.site[by_row], self.sites)[1]]
        site, exit_rows = self.returns.site[order], exit_rows[order]
        is_first = np.concatenate(([True], (site[1:] != site[:-1]) | (exit_rows[1:] != exit_rows[:-1])))
        group_ptr, parts = group(site[is_first], self.sites)[0], {}

        def join(first_lane: int, bits: U64, row_of_group: U32) -> None:
            index = first_lane // SLICE_LANES
            parts[index] = join_slice(self.masks, self.leaves, index, group_ptr, row_of_group, bits)

        self.engine.load(plan).visit_rows(exit_rows[is_first], join)
        trie = join_slices([parts[index] for index in sorted(parts)], self.leaves, int(group_ptr[-1]))
        hub_of_group, hub_of_return = np.zeros(group_ptr[-1], np.uint32), np.empty_like(order)
        hub_of_group[trie.groups] = trie.hub_of
        hub_of_return[order] = hub_of_group[np.cumsum(is_first) - 1]
        return trie, hub_of_return

    def _sizes(self, trie: Joined) -> I64:
        """By hub: how many leaves it has."""
        sizes = np.zeros(1 + self.leaves + trie.hubs, np.int64)
        sizes[1 : 1 + self.leaves] = 1
        add_along(sizes, trie.child, trie.parent)
        return sizes

    def returns_under(self, trie: Joined, hub_of_return: U32) -> I64:
        """By hub: how many of these returns it leads to."""
        counts = np.bincount(hub_of_return, minlength=1 + self.leaves + trie.hubs)
        add_along(counts, trie.parent[::-1], trie.child[::-1])
        return counts


def _lanes(
    level: Digraph, calls: Crossings, returns: Crossings, sites: int, threads: int | None
) -> tuple[U32, U32, U32]:
    """The entries, the lane of each, and the lane of each call. A site has fewer masks if its lanes are near."""
    is_first = np.concatenate(([True], calls.inner[1:] != calls.inner[:-1]))
    entries, order = calls.inner[is_first], group(calls.site[is_first], sites)[1]
    lanes = len(entries)
    if lanes > MOST_UNSHARED_LANES:
        procedure = _procedures(level, calls, returns, sites, threads)[entries]
        order = order[np.argsort(procedure[order], kind="stable")]
        lanes = max(MOST_UNSHARED_LANES, int(np.bincount(procedure).max()))
    lane = np.empty_like(order)
    lane[order] = np.arange(len(order)) % lanes
    return entries, lane, lane[np.cumsum(is_first) - 1]


def _procedures(level: Digraph, calls: Crossings, returns: Crossings, sites: int, threads: int | None) -> U32:
    """Numbers the rows so that no edge, no summary edge to come, and no site's callees join two numbers."""
    inside, outside = np.uint32(level.rows), np.uint32(level.rows + sites)
    joins = [(tails_in(level), level.heads)]
    for each in (calls, returns):
        joins += [(each.inner, each.site + inside), (each.outer, each.site + outside)]
    return connected(level.rows + 2 * sites, joins, threads).of_row
