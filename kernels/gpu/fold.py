"""The fold of common/fold.py on a device. The host walks the top of the tree, and leaves out what no source reaches.

A level of the tree holds 32 partial results a source, so memory does not grow with the number of sinks.
"""

import numpy as np

from dyetrace.kernels.common import GROUP, I64, U32, U64, Fold, reached_runs

from .bits import DeviceBits
from .runtime import Buffer, Device

BLOCK = GROUP * GROUP  # sinks to an invocation
VALUE_BYTES = 8
MOST_LANES = 65_536  # at once: enough to fill a large GPU, in 16 MiB a level


def fold(device: Device, bits: DeviceBits, sink_gates: U32, fold: Fold) -> U64:
    """Gate sink_gates[i] of `bits` has a bit for each source that reaches sink i. The result is [sources, columns]."""
    raw = fold.blank(bits.lanes)
    blocks = reached_runs(sink_gates, BLOCK)
    if not len(blocks):
        return raw
    step = min(MOST_LANES, max(32, device.max_binding // (GROUP * VALUE_BYTES) // 32 * 32))
    for first in range(0, bits.lanes, step):
        tree = _Tree(device, bits, sink_gates, fold.code, range(first, min(first + step, bits.lanes)))
        for column, values in enumerate(fold.values):
            raw[first : first + step, column] = tree.reduce(blocks, values)
    return raw


class _Tree:
    """The tree for a range of lanes."""

    def __init__(self, device: Device, bits: DeviceBits, sink_gates: U32, code: int, lanes: range) -> None:
        self.device, self.bits, self.sink_gates, self.lanes = device, bits, sink_gates, lanes
        self.block_kernel = device.kernel("fold", "blocks", CODE=code)
        self.merge_kernel = device.kernel("fold", "merge", CODE=code)
        self.partials = [self._places(GROUP)]
        while BLOCK * GROUP ** len(self.partials) < len(sink_gates):
            self.partials.append(self._places(GROUP))

    def reduce(self, blocks: I64, values: U64) -> U64:
        root = self._places(1)
        self._reduce_node(blocks, values, len(self.partials) - 1, root, 0)
        return self.device.read(root, np.uint64, len(self.lanes))

    def _reduce_node(self, blocks: I64, values: U64, level: int, out: Buffer, out_place: int) -> None:
        """Reduce the blocks under one node of the tree, into a place of its parent."""
        places, starts = np.unique(blocks // GROUP**level % GROUP, return_index=True)
        if level == 0:
            self._reduce_blocks(blocks, values)
        else:
            for place, under in zip(places, np.split(blocks, starts[1:]), strict=True):
                self._reduce_node(under, values, level - 1, self.partials[level], place)
        buffers = [self._params(places, out_place), self.partials[level], None, None, None, out]
        self.device.run([self.merge_kernel.over_items(len(self.lanes), buffers)])

    def _reduce_blocks(self, blocks: I64, values: U64) -> None:
        step = max(1, self.device.max_binding // (BLOCK * VALUE_BYTES))
        for some in np.split(blocks, range(step, len(blocks), step)):
            sinks = (some[:, None] * BLOCK + np.arange(BLOCK)).ravel()
            gates = self.sink_gates.take(sinks, mode="clip") * (sinks < len(values))
            inputs = [self.bits.buffer, self.device.upload(gates), self.device.upload(values.take(sinks, mode="clip"))]
            buffers = [self._params(some % GROUP, 0), self.partials[0], *inputs, None, self.bits.slots]
            self.device.run([self.block_kernel.over_items(len(some) * len(self.lanes), buffers)])

    def _places(self, count: int) -> Buffer:
        return self.device.zeros(count * len(self.lanes) * VALUE_BYTES)

    def _params(self, places: I64, merged_place: int) -> Buffer:
        shape = self.lanes.start, len(self.lanes), self.bits.gates, self.bits.rows, self.bits.words
        return self.device.words(*shape, len(places), merged_place, *places)
