"""The edges that each move of a machine gives on a graph. A state has a layer of positions.

a move               and an edge    give
p -x-> q             u -x-> v       (u, p) -> (v, q)
p -R-> q                            (u, p) -call-> (u, entry of R),  and  (w, exit of R) -return-> (w, q)
p -x_i R y_i-> q     u -x_k-> v     (u, p) -call k-> (v, entry of R)
                     w -y_k-> z     (w, exit of R) -return k-> (z, q)
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import psutil

from dyetrace.kernels.common import CALL, I64, MAX_EDGES, NONE, PLAIN, RETURN, U32, pointers
from dyetrace.stages.model import InputError, LiteralCut

from .alphabet import ANY_INDEX
from .automaton import Letter, Span
from .labelled import LabelledGraph
from .machine import Domain, Machine
from .scopes import Nonterminal, Terminal

EDGE_BYTES = 128  # at the peak of the build

Ways = frozenset[Terminal | None]  # into or out of a state. None needs no edge, and so is open at every node.
ANYWHERE: Ways = frozenset([None])


class Walks(NamedTuple):
    """The edges that a terminal matches."""

    tail: I64
    head: I64
    indices: I64
    walk: I64


class Bundle(NamedTuple):
    """Edges between two states, by their positions in those."""

    state: int
    tail: I64
    target: int
    head: I64
    kind: int = PLAIN
    site: I64 | int = 0
    walk: I64 | int = NONE


class Layers:
    """By its state's domain, a position is a node, a walk, or index * nodes + node."""

    def __init__(self, machine: Machine, graph: LabelledGraph, cut: LiteralCut, memory: int | None) -> None:
        self.machine, self.nodes, self.edges = machine, graph.nodes, graph.edges
        # A short grammar can ask for any size, so there is a limit even if the user sets none.
        self.memory = memory or psutil.virtual_memory().total
        self.limit = "--memory allows" if memory else "this machine has"
        edges = graph.edges
        blocked = (
            np.isin(edges.labels, cut.ignored) | np.isin(edges.src, cut.barriers) | np.isin(edges.dst, cut.barriers)
        )
        kept = np.flatnonzero(~blocked)
        self.by_label = kept[np.argsort(edges.labels[kept], kind="stable")]
        self.label_ptr = pointers(edges.labels[self.by_label], len(graph.labels))
        self.index_count, self.index = len(graph.alphabet.indices), graph.alphabet.index.astype(np.int64)
        self._walks = cache(self._find_walks)
        self._ends = cache(self._find_ends)
        self.bundles: list[Bundle] = []
        self.count = 0
        self.sites: dict[tuple[Letter, int], int] = {}
        self.ways_in, self.ways_out = _ways(machine)

    def size(self, state: int) -> int:
        sizes = {"node": self.nodes, "edge": 2 * len(self.index), "indexed": self.index_count * self.nodes}
        return sizes[self.machine.domains[state]]

    def nodes_at(self, states: I64, positions: I64) -> U32:
        """A path that is within an edge counts as having passed it."""
        nodes = (positions % self.nodes).astype(np.uint32)
        within = np.array([domain == "edge" for domain in self.machine.domains])[states]
        edge, backward = np.divmod(positions[within], 2)
        nodes[within] = np.where(backward, self.edges.src[edge], self.edges.dst[edge])
        return nodes

    def add(self, state: int, letter: Letter, target: int) -> None:
        if letter is None:
            at = self._positions(state, self.ways_in[state], self.ways_out[target])
            self._keep(Bundle(state, at, target, at))
        elif isinstance(letter, Terminal):
            walks = self._walks(letter)
            domain = self.machine.domains[state]
            tail, head = (self._placed(domain, letter, ends, walks) for ends in (walks.tail, walks.head))
            self._keep(Bundle(state, tail, target, head, walk=np.resize(walks.walk, len(tail))))
        else:
            # Moves that call one rule and go on alike share their returns.
            returns = (letter, target) not in self.sites
            site = self.sites.setdefault((letter, target), (len(self.sites) + 1) * self.index_count)
            if isinstance(letter, Span):
                self._add_span(state, letter, target, site, returns)
            else:
                self._add_call(state, letter, target, site, returns)

    def _add_span(self, state: int, span: Span, target: int, site: int, returns: bool) -> None:
        box, walks = self.machine.boxes[Nonterminal(span.callee)], self._walks(span.opening)
        tail, walk = (walks.tail, walks.walk) if span.first else (walks.walk, NONE)
        self._keep(Bundle(state, tail, box.entry, walks.head, CALL, site + walks.indices, walk))
        if returns:
            walks = self._walks(span.closing)
            head = walks.head if span.last else walks.walk
            self._keep(Bundle(box.exit, walks.tail, target, head, RETURN, site + walks.indices, walks.walk))

    def _add_call(self, state: int, rule: Nonterminal, target: int, site: int, returns: bool) -> None:
        """A bound rule is entered with the caller's index, or with each one. Any other leaves the index at the site."""
        box = self.machine.boxes[rule]
        holds_index = self.machine.domains[state] == "indexed"
        before, after = self.ways_in[state], self.ways_out[target]
        first, last = self.ways_out[box.entry], self.ways_in[box.exit]
        # Where only one side holds an index, only its own edges can tell which.
        if rule.bound and not holds_index:
            before = after = ANYWHERE
        elif holds_index and not rule.bound:
            first = last = ANYWHERE

        def crossing(ways_in: Ways, ways_out: Ways) -> tuple[I64, I64, I64]:
            at = self._positions(box.entry if rule.bound else state, ways_in, ways_out)
            outer, inner = (at if is_indexed else at % self.nodes for is_indexed in (holds_index, rule.bound))
            return outer, inner, site + outer // self.nodes

        outer, inner, sites = crossing(before, first)
        self._keep(Bundle(state, outer, box.entry, inner, CALL, sites))
        if returns:
            outer, inner, sites = crossing(last, after)
            self._keep(Bundle(box.exit, inner, target, outer, RETURN, sites))

    def _positions(self, state: int, ways_in: Ways, ways_out: Ways) -> I64:
        """Where a move that takes no edge can be of use, to judge by the edges before it, or by those after."""
        sides = (ways_in, "head"), (ways_out, "tail")
        known = [self._ends(self.machine.domains[state], ways, side) for ways, side in sides if None not in ways]
        if known:
            return min(known, key=len)
        self._reserve(self.size(state))
        return np.arange(self.size(state))

    def _find_ends(self, domain: Domain, ways: Ways, side: str) -> I64:
        found = [np.empty(0, np.int64)]
        for terminal in filter(None, ways):
            walks = self._walks(terminal)
            found.append(self._placed(domain, terminal, getattr(walks, side), walks))
        return np.unique(np.concatenate(found))

    def _placed(self, domain: Domain, terminal: Terminal, nodes: I64, walks: Walks) -> I64:
        """The positions of one end of these walks."""
        match domain:
            case "edge":
                return walks.walk
            case "indexed":
                return walks.indices * self.nodes + nodes if terminal.bound else self._for_each_index(nodes)
        return nodes

    def _for_each_index(self, nodes: I64) -> I64:
        self._reserve(self.index_count * len(nodes))
        return np.add.outer(np.arange(self.index_count) * self.nodes, nodes).ravel()

    def _find_walks(self, terminal: Terminal) -> Walks:
        if terminal.only_index != ANY_INDEX:
            walks = self._walks(terminal._replace(only_index=ANY_INDEX))
            return Walks(*(column[walks.indices == terminal.only_index] for column in walks))
        ptr = self.label_ptr
        chosen = np.concatenate([self.by_label[ptr[label] : ptr[label + 1]] for label in terminal.labels])
        tail, head = self.edges.src[chosen].astype(np.int64), self.edges.dst[chosen].astype(np.int64)
        if terminal.backward:
            tail, head = head, tail
        return Walks(tail, head, self.index[chosen], 2 * chosen + terminal.backward)

    def _keep(self, bundle: Bundle) -> None:
        self._reserve(len(bundle.tail))
        self.count += len(bundle.tail)
        self.bundles.append(bundle)

    def _reserve(self, more: int) -> None:
        edges = self.count + more
        size = f"with this grammar the graph would have {edges:,} edges or more"
        if edges > MAX_EDGES:
            raise InputError(f"{size}, and the limit is {MAX_EDGES:,}")
        if (needed := edges * EDGE_BYTES) > self.memory:
            raise InputError(f"{size}, which need about {needed:,} bytes to build, but {self.limit} {self.memory:,}")


def _ways(machine: Machine) -> tuple[list[Ways], list[Ways]]:
    """The ways into each state, and out of it. Indexed layers are large, so there they look past moves with no edge."""
    ways_in: dict[int, set[Terminal | None]] = defaultdict(set, {box.entry: {None} for box in machine.boxes.values()})
    ways_out: dict[int, set[Terminal | None]] = defaultdict(set, {box.exit: {None} for box in machine.boxes.values()})
    includes = []
    for state, letter, target in machine.moves:
        if isinstance(letter, Terminal | Span):
            ways_out[state].add(letter.opening if isinstance(letter, Span) else letter)
            ways_in[target].add(letter.closing if isinstance(letter, Span) else letter)
        elif machine.domains[state] == "indexed" and (letter is None or letter.bound):
            following, preceding = (target, state) if letter is None else machine.boxes[letter]
            includes += [(ways_out[state], ways_out[following]), (ways_in[target], ways_in[preceding])]
        else:
            ways_out[state].add(None)
            ways_in[target].add(None)
    while lacking := [(whole, part) for whole, part in includes if not part <= whole]:
        for whole, part in lacking:
            whole |= part
    states = range(len(machine.domains))
    return [frozenset(ways_in[state]) for state in states], [frozenset(ways_out[state]) for state in states]
