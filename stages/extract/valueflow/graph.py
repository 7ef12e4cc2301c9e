"""The value-flow graph of all instances while it is built. It starts with the direct flows, and the calls."""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import CALL, I64, PLAIN, RETURN
from dyetrace.stages.extract.ir import Records, record, spread, starts
from dyetrace.stages.extract.pointsto import PointsTo, bindings
from dyetrace.stages.report import DESCRIBING_TAGS

from .local import CALL_EVENT, LOAD_EVENT, NOTHING, STORE_EVENT, LocalFlows, Numbers

NODE = record("instance at text name tags")  # a step's words are its text, and then the name of some memory


class Arcs(NamedTuple):
    """The site of a call or return edge is its call's number plus one."""

    src: I64
    dst: I64
    kind: np.ndarray
    site: np.ndarray

    def where(self, chosen: np.ndarray) -> "Arcs":
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Arcs(*(column.take(rows) for column in self))


class FlowGraph:
    def __init__(self, points_to: PointsTo, flows: LocalFlows) -> None:
        self.points_to, self.local = points_to, flows
        self.names = Numbers({"": 0})
        function = points_to.instances.function
        base = starts(np.diff(flows.nodes.ptr)[function])
        self._nodes: list[Records] = []
        self._arcs: list[Arcs] = []
        self.size = 0
        rows, instance = spread(flows.nodes.ptr, function)
        own = flows.nodes.rows[rows]
        self.add_nodes(instance, own["at"], own["text"], tags=own["tags"])
        self.value_nodes = self.size
        self.template = rows  # by value node: the same for all instances of its function
        rows, instance = spread(flows.flows.ptr, function)
        self.add_arcs(base[instance] + flows.flows.rows["src"][rows], base[instance] + flows.flows.rows["dst"][rows])

        rows, self.event_instance = spread(flows.events.ptr, function)
        self.events = events = flows.events.rows[rows]
        events["node"] += np.where(events["node"], base[self.event_instance], 0)
        events["block"] += flows.first_block[function[self.event_instance]]
        self.access_event = np.flatnonzero(np.isin(events["kind"], (LOAD_EVENT, STORE_EVENT)))
        self.call_event = np.flatnonzero(events["kind"] == CALL_EVENT)

        call, callee = points_to.links.T
        paired = bindings(points_to.constraints, points_to.call_row[call], function[callee])
        for kind, (link, outer, inner) in zip((CALL, RETURN), paired, strict=True):
            ends = (
                base[points_to.caller[call[link]]] + flows.operands[outer],
                base[callee[link]] + flows.operands[inner],
            )
            self.add_arcs(*(ends if kind == CALL else ends[::-1]), kind, call[link] + 1)

    def add_nodes(
        self,
        instance: np.ndarray,
        at: np.ndarray | int = 0,
        text: np.ndarray | int = 0,
        name: np.ndarray | int = 0,
        tags: np.ndarray | int = 0,
    ) -> I64:
        nodes = np.zeros(len(instance), NODE)
        nodes["instance"], nodes["at"], nodes["text"], nodes["name"], nodes["tags"] = instance, at, text, name, tags
        self._nodes.append(nodes)
        self.size += len(nodes)
        return np.arange(self.size - len(nodes), self.size)

    def add_arcs(self, src: np.ndarray, dst: np.ndarray, kind: int = PLAIN, site: np.ndarray | int = 0) -> None:
        columns = np.asarray(src, np.int64), np.asarray(dst, np.int64), np.uint8(kind), np.asarray(site, np.int32)
        self._arcs.append(Arcs(*np.broadcast_arrays(*columns)).where(src != NOTHING))

    def nodes(self) -> Records:
        if len(self._nodes) > 1:
            self._nodes = [np.concatenate(self._nodes)]
        return self._nodes[0]

    def arcs(self) -> Arcs:
        if len(self._arcs) > 1:
            self._arcs = [Arcs(*map(np.concatenate, zip(*self._arcs, strict=True)))]
        return self._arcs[0]

    def tagged(self, prefix: str | tuple[str, ...] = "") -> I64:
        """The nodes that have a tag which starts so. Tags that only describe a step count only if they are named."""
        skipped = () if prefix else DESCRIBING_TAGS
        chosen = np.array(
            [any(tag.startswith(prefix) and not tag.startswith(skipped) for tag in tags) for tags in self.local.tags]
        )
        return np.flatnonzero(chosen[self.nodes()["tags"]])
