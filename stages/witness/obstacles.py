"""What keeps a query from taking a path that a more generous query takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dyetrace.kernels.common import NONE, PLAIN, Graph
from dyetrace.stages.model import Cut, Direction, Paths

from .arcs import reversed_kinds
from .path_text import Step
from .tracer import Witnesses

Cause = Literal[
    "barrier", "ignored_label", "mismatched_return", "unmatched_return", "unmatched_call", "jump", "grammar", "require"
]


@dataclass(frozen=True)
class Obstacle:
    cause: Cause
    step: int
    remark: str


def barriers_on(path: Witnesses, steps: Sequence[Step], cut: Cut) -> Iterator[Obstacle]:
    for index in np.flatnonzero(np.isin(path.node, cut.barriers)).tolist():
        yield Obstacle("barrier", index, f"{steps[index].place.node} is a barrier")


def labels_on(
    path: Witnesses, graph: Graph, cut: Cut, direction: Direction, labels: Sequence[str]
) -> Iterator[Obstacle]:
    """The steps at which every edge that could be taken carries an ignored label."""
    tails, heads, kinds = path.node[:-1], path.node[1:], path.via[1:]
    if direction == "backward":
        tails, heads, kinds = heads, tails, reversed_kinds(kinds)
    sites = np.where(path.site == NONE, 0, path.site)[1:]
    for index, (tail, head, kind, site) in enumerate(zip(tails, heads, kinds, sites, strict=True), start=1):
        row = slice(graph.row_ptr[tail], graph.row_ptr[tail + 1])
        same = (graph.col_idx[row] == head) & (graph.kind[row] == kind) & ((graph.site[row] == site) | (kind == PLAIN))
        ignored = graph.labels[row][same] & cut.ignored_labels
        if len(ignored) and ignored.all():
            mask = int(np.bitwise_or.reduce(ignored))
            names = ", ".join(label for bit, label in enumerate(labels) if mask >> bit & 1)
            yield Obstacle("ignored_label", index, f"this edge is labelled {names}, which the query ignores")


def context_on(steps: Sequence[Step], paths: Paths) -> Iterator[Obstacle]:
    """Replays the path with a call stack."""
    if paths == "any":
        return
    calls: list[int] = []
    may_return = paths == "realizable"
    for index, step in enumerate(steps):
        if step.via == "call":
            calls.append(index)
        elif step.via == "jump":
            calls, may_return = [], True
            if paths == "matched":
                yield Obstacle("jump", index, "matched paths take no jump")
        elif step.via == "return" and calls:
            if (site := steps[calls.pop()].site) != step.site:
                remark = f"this returns to site {step.site}, but the call came from site {site}"
                yield Obstacle("mismatched_return", index, remark)
        elif step.via == "return" and not may_return:
            yield Obstacle("unmatched_return", index, f"{paths} paths do not return from where they start")
    if paths == "matched" and calls:
        yield Obstacle("unmatched_call", calls[0], "this call does not return, and on a matched path it must")
