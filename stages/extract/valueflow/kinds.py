"""Settles the kind of each source. Calls are not matched, so where there is doubt a source has several kinds.

- A read has the kinds of the descriptors and streams that reach it, and is of the kind `file` if none does.
- A file is `configuration` if its path may be a constant that shows this or follow an `@`, and only the operator can
  choose another.
- All that is read within a function that has a `kind`, and within its callees, is of that kind.
"""

from collections import defaultdict

import numpy as np

from dyetrace.kernels.common import CALL, I64, marked, reachable
from dyetrace.stages.extract.models import CONFIGURATION, OPENS, OWN_PATH_TAG, STREAM, RuleSet, tag
from dyetrace.stages.report import UNCERTAIN_TAG, input_tag

from .graph import Arcs, FlowGraph

_FILE = "file"
_OF_OPERATOR = {"command-line", "environment", CONFIGURATION}

Kinds = dict[int, set[str]]  # by node


def settle_kinds(graph: FlowGraph, rules: RuleSet) -> None:
    found, nodes = _Settling(graph, rules).settled(), graph.nodes()
    for source, kinds in found.items():
        nodes["tags"][source] = graph.local.tags[rules.source_tags(sorted(kinds))]
    helpers = graph.tagged((OPENS, STREAM, OWN_PATH_TAG))
    nodes["tags"][helpers] = nodes["text"][helpers] = 0


class _Settling:
    def __init__(self, graph: FlowGraph, rules: RuleSet) -> None:
        self._graph, self._arcs, self._declared = graph, graph.arcs(), _declared_kinds(graph, rules)
        self._sources, self._openings = self._kinds_in_tags(input_tag("")), self._kinds_in_tags(OPENS)
        self._reads, self._constants = graph.tagged(STREAM), graph.tagged(OWN_PATH_TAG)
        self._certain = self._arcs
        if len(self._constants) and len(uncertain := graph.tagged(UNCERTAIN_TAG)):
            self._certain = self._arcs.where(~marked(graph.size, [uncertain])[self._arcs.dst])

    def settled(self) -> Kinds:
        """One configuration file may name another, so all count as such until other input is seen to name them."""
        paths = self._own_paths()
        while True:
            kinds = self._with_own(set(self._calls(paths)))
            foreign = [source for source, own in kinds.items() if own - _OF_OPERATOR]
            if not len(paths) or not (is_chosen := self._reached(foreign, self._certain)[paths]).any():
                return kinds
            paths = paths[~is_chosen]

    def _own_paths(self) -> I64:
        """The paths that a constant reaches, unless it does so through a function that is also called without it."""
        if not len(self._constants):
            return self._constants
        is_named, calls = self._reached(self._constants, self._certain), self._arcs.where(self._arcs.kind == CALL)
        callee, passes = self._graph.nodes()["instance"][calls.dst], is_named[calls.src]
        is_other_site = np.isin(callee, callee[passes]) & ~np.isin(calls.site, calls.site[passes])
        is_mixed = self._reached(calls.dst[is_other_site | (is_named[calls.dst] & ~passes)], self._certain)
        paths = self._graph.tagged(tag("sink", "path-traversal"))
        return paths[is_named[paths] & ~is_mixed[paths]]

    def _with_own(self, own: set[int]) -> Kinds:
        """The kinds of all sources, if the files that these calls open are configuration."""
        opened: dict[str, list[int]] = defaultdict(list)
        for node, call in zip(self._openings, self._calls(list(self._openings)), strict=True):
            for kind in self._in_context(node, {CONFIGURATION} if call in own else self._openings[node]):
                opened[kind].append(node)
        of_stream: dict[int, set[str]] = defaultdict(set)
        for kind, starts in opened.items():
            is_reached = self._reached(starts, self._certain if kind == CONFIGURATION else self._arcs)
            for call in self._calls(self._reads[is_reached[self._reads]]):
                of_stream[call].add(kind)
        found = {}
        for (node, kinds), call in zip(self._sources.items(), self._calls(list(self._sources)), strict=True):
            if kinds == {_FILE}:
                kinds = {CONFIGURATION} if call in own else of_stream.get(call, kinds)
            found[node] = self._in_context(node, kinds)
        return found

    def _in_context(self, node: int, kinds: set[str]) -> set[str]:
        declared = self._declared.get(int(self._graph.nodes()["instance"][node]), {""})
        return declared - {""} | kinds if "" in declared else declared

    def _kinds_in_tags(self, prefix: str) -> Kinds:
        tags, nodes = list(self._graph.local.tags), self._graph.tagged(prefix)
        given = zip(nodes.tolist(), self._graph.nodes()["tags"][nodes].tolist(), strict=True)
        return {
            node: {each.removeprefix(prefix) for each in tags[own] if each.startswith(prefix)} for node, own in given
        }

    def _calls(self, nodes: I64 | list[int]) -> list[int]:
        """The steps of one call of a model share an instance and a position."""
        rows = self._graph.nodes()[np.array(nodes, np.int64)]
        return (rows["instance"].astype(np.int64) << 32 | rows["at"]).tolist()

    def _reached(self, starts: I64 | list[int], arcs: Arcs) -> np.ndarray:
        return reachable(self._graph.size, arcs.src, arcs.dst, np.array(starts, np.int64))


def _declared_kinds(graph: FlowGraph, rules: RuleSet) -> dict[int, set[str]]:
    """By instance. One that also runs outside the functions with a `kind` has the empty one, too."""
    points_to = graph.points_to
    models = (rules.model(each.name, defined=True) for each in points_to.constraints.functions)
    kinds = np.array([(model and model.kind) or "" for model in models])[points_to.instances.function]
    if not (is_declared := kinds != "").any():
        return {}
    call, callee = points_to.links[~is_declared[points_to.links[:, 1]]].T
    is_later = points_to.spawns()[call]  # a thread or a handler does not run within the function that starts it
    outside = np.append(np.flatnonzero(points_to.is_root & ~is_declared), callee[is_later])
    found: dict[int, set[str]] = defaultdict(set)
    for kind in {"", *kinds.tolist()}:
        starts = np.flatnonzero(kinds == kind) if kind else outside
        within = reachable(len(kinds), points_to.caller[call[~is_later]], callee[~is_later], starts)
        for instance in np.flatnonzero(within).tolist():
            found[instance].add(kind)
    return found
