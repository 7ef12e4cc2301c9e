"""The steps of paths that name a region: where it enters or leaves a callee, and where an access must be explained.

A *key* is a region, shifted by 32, and an event or instance. Each read from an uncertain region is a step tagged so.
"""

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import CALL, I64, RETURN
from dyetrace.stages.extract.ir import Records, among, distinct
from dyetrace.stages.extract.pointsto import cell_names
from dyetrace.stages.report import UNCERTAIN_TAG

from .graph import FlowGraph
from .modref import MOD, REF
from .passing import Passing
from .regions import Regions

LOW = (1 << 32) - 1


class Crossings:
    """A crossing is a region at a link from a call to a callee. It takes what `mod_ref` returns."""

    def __init__(self, graph: FlowGraph, regions: Regions, verdicts: Records, found: Records) -> None:
        self._graph, self.verdicts = graph, verdicts
        self._names = np.array([graph.names[name] for name in cell_names(graph.points_to, regions.cell)], np.int64)
        self._is_uncertain = regions.is_uncertain
        self.region, self.effects, self.of_helper = (
            found["region"].astype(np.int64),
            found["effects"],
            found["of_helper"],
        )
        self.call, callee = graph.points_to.links[found["link"]].T
        self.at_call, self.in_callee = self.region << 32 | graph.call_event[self.call], self.region << 32 | callee
        writers = distinct(self.in_instance(keys_of(regions.stores, ~regions.is_uncertain)))
        is_given = (self.of_helper & REF != 0) | among(self.in_instance(self.at_call), writers)
        self._passing = Passing(graph, regions, self.at_call[is_given])

    def in_instance(self, keys: I64) -> I64:
        """From the keys of events to those of their instances."""
        return keys & ~LOW | self._graph.event_instance[keys & LOW]

    def add_nodes(self, effect: int, only: np.ndarray | bool = True) -> tuple[I64, I64, I64, I64]:
        """For REF or MOD. Returns the keys and nodes at the calls, and those in the callees."""
        graph, chosen = self._graph, (self.effects & effect != 0) & only
        outer, outer_index = np.unique(self.at_call[chosen], return_inverse=True)
        inner, inner_index = np.unique(self.in_callee[chosen], return_inverse=True)
        calls, caller = graph.events[outer & LOW], graph.event_instance[outer & LOW]
        is_shown = np.array([each.is_shown for each in graph.points_to.constraints.functions])
        text = (calls["text"] + (effect == MOD)) * is_shown[graph.points_to.instances.function[caller]]
        tags = self._passing.tags(outer) if effect == REF else 0
        outside = graph.add_nodes(caller, calls["at"], text, self._names[outer >> 32], tags)
        inside = graph.add_nodes(inner & LOW)
        at_call, in_callee, site = outside[outer_index], inside[inner_index], self.call[chosen] + 1
        if effect == REF:
            graph.add_arcs(at_call, in_callee, CALL, site)
        else:
            graph.add_arcs(in_callee, at_call, RETURN, site)
        return outer, outside, inner, inside

    def add_steps(self, keys: I64, nodes: I64, effect: int, text: str) -> I64:
        """A step before each of these nodes that read, or behind each that writes. Regions of one name share it."""
        graph, names = self._graph, self._names[keys >> 32]
        _, first, index = np.unique(names << 32 | nodes, return_index=True, return_inverse=True)
        event, is_uncertain = keys[first] & LOW, self._is_uncertain[keys[first] >> 32] & (effect == REF)
        at = graph.events["at"][event]
        texts, tags = graph.local.texts[text] * (at != 0), graph.local.tags[UNCERTAIN_TAG,] * is_uncertain
        steps = graph.add_nodes(graph.event_instance[event], at, texts, names[first], tags)
        graph.add_arcs(*((steps, nodes[first]) if effect == REF else (nodes[first], steps)))
        return steps[index]


def pairs_of(matrix: csr_array) -> tuple[I64, I64]:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices.astype(np.int64)


def keys_of(matrix: csr_array, chosen: np.ndarray) -> I64:
    """The events of the chosen regions."""
    region, event = pairs_of(matrix)
    return (region << 32 | event)[chosen[region]]
