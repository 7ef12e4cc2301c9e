"""A query once its names are resolved. Nodes are CSR rows, and so in node order."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dyetrace.kernels.common import U32

Paths = Literal["matched", "descending", "realizable", "any"]
Direction = Literal["forward", "backward"]


@dataclass(frozen=True)
class Cut:
    """What a query takes out of the graph: edges with an ignored label, and every edge of a barrier."""

    ignored_labels: int = 0
    barriers: U32 = field(default_factory=lambda: np.empty(0, np.uint32))  # ascending, distinct


@dataclass(frozen=True)
class LiteralCut(Cut):
    """For a grammar's graph, whose edges have a label's number in place of a mask."""

    ignored: U32 = field(default_factory=lambda: np.empty(0, np.uint32))  # ascending, distinct


@dataclass(frozen=True)
class Between:
    """The paths that a chop must keep."""

    sources: U32
    sinks: U32
    paths: Paths
    direction: Direction


@dataclass(frozen=True)
class Seeds:
    """The seeds of source i are nodes[ptr[i]:ptr[i + 1]]. They ascend and are distinct, and there is at least one."""

    ptr: U32
    nodes: U32

    @classmethod
    def single(cls, nodes: U32) -> "Seeds":
        """One source for each node."""
        return cls(np.arange(len(nodes) + 1, dtype=np.uint32), np.asarray(nodes, np.uint32))

    def __len__(self) -> int:
        return len(self.ptr) - 1

    def owners(self) -> U32:
        """The source of each entry of `nodes`."""
        return np.repeat(np.arange(len(self), dtype=np.uint32), np.diff(self.ptr))

    def take(self, sources: np.ndarray) -> "Seeds":
        """The sources at these positions, in that order."""
        starts = self.ptr[sources].astype(np.int64)
        sizes = self.ptr[1:][sources] - starts
        ptr = np.concatenate(([0], np.cumsum(sizes)))
        return Seeds(ptr.astype(np.uint32), self.nodes[np.repeat(starts - ptr[:-1], sizes) + np.arange(ptr[-1])])
