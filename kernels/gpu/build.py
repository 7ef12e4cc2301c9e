"""The CSR build on a device, with wgsl/build.wgsl. It gives the same bytes as build_cpu.py.

The nodes are cut into pieces, each small enough that all it reads and writes fits a binding. Every piece is counted
first, which gives the size of the graph; then each is filled and read straight into its place.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import (
    U32,
    Blueprint,
    DeviceError,
    DeviceMemoryError,
    Edges,
    Graph,
    Rules,
    blank_graph,
    columns,
    draw_blueprint,
)

from .runtime import WORD, Buffer, Device
from .scan import exclusive_scan

MAX_STEPS = 32
PIECE_BYTES = 256 << 20  # larger pieces are no faster, and keep a small GPU busy for too long at once
BLOCK_BYTES = 3 * WORD
INPUT_EDGE_BYTES = 5 * WORD
OUTPUT_EDGE_BYTES = 3 * WORD + 1


@dataclass(frozen=True)
class Piece:
    nodes: range
    blocks: range
    carried: range
    listed: range


def build_csr(device: Device, rules: Rules) -> Graph:
    plan = draw_blueprint(rules)
    if not len(plan.carried.src):
        return plan.listed_graph()
    row_ptr = np.zeros(plan.nodes + 1, np.uint32)
    held = [(piece, _upload(device, plan, piece)) for piece in _Cutter(plan).pieces(device.max_binding)]
    for piece, buffers in held:
        _count(device, piece, buffers, row_ptr)
    graph = blank_graph(row_ptr)
    # A column that no rule sets is not read back, and so takes no memory.
    wanted: dict[int, np.ndarray] = {0: graph.col_idx}
    for index, name in enumerate(("site", "labels", "kind"), start=1):
        if getattr(plan.carried, name).any() or getattr(plan.listed, name).any():
            wanted[index] = getattr(graph, name)
    while held:
        _fill(device, *held.pop(), row_ptr, wanted)
    return graph


class _Cutter:
    def __init__(self, plan: Blueprint) -> None:
        self.plan = plan
        self.degree = (plan.carried_ptr[1::2] - plan.carried_ptr[:-1:2]).astype(np.int64)  # if nothing is killed
        self.edges_before = np.concatenate(([0], np.cumsum(self.degree * np.diff(plan.first_node))))

    def pieces(self, max_binding: int) -> Iterator[Piece]:
        start = 0
        while start < self.plan.nodes:
            piece = self._longest(start, min(max_binding, PIECE_BYTES))
            if self._largest_buffer(piece) > max_binding:
                raise DeviceMemoryError(
                    f"the edges of one node take {self._largest_buffer(piece):,} bytes, and this device binds at most "
                    f"{max_binding:,}; use --engine cpu"
                )
            yield piece
            start = piece.nodes.stop

    def _longest(self, start: int, limit: int) -> Piece:
        """At least one node."""
        stops = range(start + 1, self.plan.nodes + 1)
        fitting = bisect_right(stops, limit, key=lambda stop: self._largest_buffer(self._piece(start, stop)))
        return self._piece(start, start + max(1, fitting))

    def _piece(self, start: int, stop: int) -> Piece:
        plan = self.plan
        first, last = np.searchsorted(plan.first_node, np.array([start, stop - 1], np.uint32), side="right") - 1
        carried = range(plan.carried_ptr[2 * first], plan.carried_ptr[2 * last + 2])
        listed = range(*np.searchsorted(plan.listed.src, np.array([start, stop], np.uint32)))
        return Piece(range(start, stop), range(first, last + 1), carried, listed)

    def _largest_buffer(self, piece: Piece) -> int:
        carried = self._carried_before(piece.blocks[-1], piece.nodes.stop)
        carried -= self._carried_before(piece.blocks[0], piece.nodes.start)
        return max(
            WORD * (len(piece.nodes) + 1),
            BLOCK_BYTES * (len(piece.blocks) + 1),
            INPUT_EDGE_BYTES * max(len(piece.carried), len(piece.listed)),
            OUTPUT_EDGE_BYTES * (carried + len(piece.listed)) + WORD,
        )

    def _carried_before(self, block: int, node: int) -> int:
        return int(self.edges_before[block] + self.degree[block] * (node - int(self.plan.first_node[block])))


def _upload(device: Device, plan: Blueprint, piece: Piece) -> list[Buffer]:
    """Bindings 0 to 6."""
    blocks = np.arange(piece.blocks.start, piece.blocks.stop + 1)
    lists = [plan.carried_ptr.take(2 * blocks + killed, mode="clip") for killed in (0, 1)]
    return [
        device.words(piece.nodes.start, len(piece.nodes), piece.carried.start, len(piece.listed)),
        device.zeros(WORD),
        device.upload(np.stack([plan.first_node[blocks], *lists], axis=1)),
        device.upload(plan.killed[piece.nodes.start // 32 : piece.nodes[-1] // 32 + 1]),
        device.upload(_records(plan.listed, piece.listed)),
        device.upload(_records(plan.carried, piece.carried)),
        device.zeros(WORD * (len(piece.nodes) + 1)),
    ]


def _records(edges: Edges, which: range) -> U32:
    """A binding must have room for one record, even where there is none."""
    records = np.stack([column[which.start : which.stop] for column in columns(edges)], axis=1)
    return records if which else np.zeros(INPUT_EDGE_BYTES // WORD, np.uint32)


def _count(device: Device, piece: Piece, buffers: list[Buffer], row_ptr: U32) -> None:
    """Extends `row_ptr`, which is complete up to the piece's first node."""
    *inputs, _, counts = buffers
    kernel = device.kernel("build", "count", MAX_STEPS=MAX_STEPS)
    count = kernel.over_items(max(len(piece.nodes), len(piece.listed)), [*inputs, None, counts])
    device.run([count, *exclusive_scan(device, counts)])
    _check_searches(device, buffers)
    ends = row_ptr[piece.nodes.start + 1 : piece.nodes.stop + 1]
    device.read_into(ends, counts, WORD)
    ends += row_ptr[piece.nodes.start]


def _fill(device: Device, piece: Piece, buffers: list[Buffer], row_ptr: U32, wanted: dict[int, np.ndarray]) -> None:
    """`wanted` has the graph's columns, by their place in the kernel's output."""
    *inputs, scanned = buffers
    start, stop = row_ptr[[piece.nodes.start, piece.nodes.stop]].tolist()
    filled = device.zeros(OUTPUT_EDGE_BYTES * (stop - start))
    kernel = device.kernel("build", "fill", MAX_STEPS=MAX_STEPS)
    device.run([kernel.over_items(stop - start, [*inputs, None, scanned, filled])])
    _check_searches(device, buffers)
    for index, column in wanted.items():
        device.read_into(column[start:stop], filled, index * WORD * (stop - start))


def _check_searches(device: Device, buffers: list[Buffer]) -> None:
    if device.read(buffers[1], np.uint32, 1)[0]:
        raise DeviceError(f"{device.adapter.name} ended a loop of the build early")
