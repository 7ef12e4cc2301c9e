"""Summary edges: they lead from a call's input to its output, wherever a matched path joins the two.

Where many inputs reach many outputs, the edges go through *hubs* and are not listed pair by pair. A hub stands for a
set of calls at one site. It has an edge from each of their inputs, or from smaller hubs, and an edge to each output
that all of them reach. Hub h is numbered as the node `nodes + h`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, U32, joined


class Derived(NamedTuple):
    """Summary edges, each with the call and the return that gave it. At a hub, `entry` or `exit` is NONE."""

    src: U32
    dst: U32
    site: U32
    entry: U32
    exit: U32

    @classmethod
    def joined(cls, parts: Sequence["Derived"]) -> "Derived":
        return cls(*(joined([np.empty(0, np.uint32), *(part[at] for part in parts)]) for at in range(5)))


@dataclass(frozen=True)
class Derivation:
    """Every summary edge in order of discovery, with hubs of its own. Witnesses are unfolded from it.

    A path through the callee, from `entry` to `exit`, needs only earlier edges. For edges at a hub, it needs only
    those before their round. The last round of a turn lists all its hubs, and so *supersedes* those before it.
    """

    hubs: int
    src: U32
    dst: U32
    site: U32
    entry: U32
    exit: U32
    round_starts: U32
    superseded: U32  # ranges of edges: a start, an end, a start...

    @classmethod
    def none(cls) -> "Derivation":
        return cls(0, *np.empty((7, 0), np.uint32))


@dataclass(frozen=True)
class Summaries:
    """The edges that reachability needs. Without hubs, they are the distinct pairs of an input and an output."""

    hubs: int
    src: U32
    dst: U32
    derivation: Derivation

    def __len__(self) -> int:
        return len(self.src)


def shifted(ends: U32, nodes: int, hubs_before: int) -> U32:
    """Renumber the hubs among these ends of edges, to follow so many others."""
    if nodes + hubs_before + len(ends) >= NONE:
        raise MemoryError("the summary edges need more hubs than 32 bits can number")
    return ends + np.uint32(hubs_before) * (ends >= nodes)
