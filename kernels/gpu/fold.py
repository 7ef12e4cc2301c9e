"""The fold of common/fold.py on a device.

The sinks are cut into *runs*, each a whole subtree. A run that no source reaches is left out, and the others are
uploaded once for all the slices. Memory for partial results then does not grow with the number of sinks.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import GROUP, U32, U64, Fold, reached_runs

from .bits import DeviceBits
from .runtime import WORD, Buffer, Device, Kernel, Launch

BLOCK = GROUP * GROUP  # sinks to a workgroup
MOST_RUN_BLOCKS = GROUP * GROUP
VALUE_BYTES = 8
PARTIAL_BYTES = 1 << 26  # enough lanes of a run to fill a large GPU. Far more would take longer to allocate than to use


def fold_kernels(device: Device, code: int, value_words: int) -> list[Kernel]:
    return [device.kernel("fold", entry, CODE=code, VALUE_WORDS=value_words) for entry in ("blocks", "merge")]


class _Run(NamedTuple):
    place: int
    sinks: int
    gates: Buffer
    columns: list[Buffer]


class Folder:
    """Gate sink_gates[i] has a bit for each source that reaches sink i."""

    def __init__(self, device: Device, sink_gates: U32, fold: Fold) -> None:
        self.device, self.fold = device, fold
        self.blocks, self.merge = fold_kernels(device, fold.code, fold.values.itemsize // WORD)
        self.run_blocks = 1
        most = min(MOST_RUN_BLOCKS, device.max_binding // (BLOCK * VALUE_BYTES))
        while self.run_blocks * BLOCK < len(sink_gates) and self.run_blocks * GROUP <= most:
            self.run_blocks *= GROUP
        length, self.runs = self.run_blocks * BLOCK, []
        self.places = -(-len(sink_gates) // length)
        for place in reached_runs(sink_gates, length).tolist():
            own = slice(place * length, (place + 1) * length)
            columns = [device.upload(column[own]) for column in fold.values]
            self.runs.append(_Run(place, len(sink_gates[own]), device.upload(sink_gates[own]), columns))
        self._scratch: list[Buffer] = []

    def reduce(self, bits: DeviceBits) -> U64:
        """The result is [sources, columns]."""
        raw, slice_lanes, widest = self.fold.blank(bits.lanes), 32 * bits.words, max(self.run_blocks, self.places)
        room = min(PARTIAL_BYTES, self.device.max_binding) // (widest * VALUE_BYTES)
        step = min(bits.lanes, max(1, room // slice_lanes) * slice_lanes)
        if self.runs and not (self._scratch and self._scratch[0].size >= widest * step * VALUE_BYTES):
            self._scratch = [self.device.zeros(it * step * VALUE_BYTES) for it in (widest, -(-widest // GROUP))]
        pending = [
            (lanes, column, self._launch(bits, lanes, column))
            for lanes in (range(first, min(first + step, bits.lanes)) for first in range(0, bits.lanes, step))
            for column in range(len(self.fold.values) if self.runs else 0)
        ]
        for lanes, column, root in pending:
            raw[lanes.start : lanes.stop, column] = self.device.read(root, np.uint64, len(lanes))
        return raw

    def _launch(self, bits: DeviceBits, lanes: range, column: int) -> Buffer:
        """The buffer that will hold the results. The host does not wait for it, and so prepares the next meanwhile."""
        device, partials, launches = self.device, self._scratch[0], []
        top = device.upload(np.repeat(self.fold.blank(1)[0, :1], self.places * len(lanes)))
        for run in self.runs:
            params = device.words(lanes.start, len(lanes), bits.gates, bits.rows, bits.words, run.sinks, 0)
            blocks, buffers = -(-run.sinks // BLOCK), [bits.buffer, run.gates, run.columns[column], bits.slots]
            launches.append(
                self.blocks.over_groups(blocks * len(lanes) // (32 * bits.words), [params, partials, *buffers])
            )
            launches += self._merges(partials, blocks, len(lanes), top, run.place)
        root = device.zeros(len(lanes) * VALUE_BYTES)
        device.run([*launches, *self._merges(top, self.places, len(lanes), root, 0)])
        return root

    def _merges(self, partials: Buffer, count: int, lanes: int, out: Buffer, place: int) -> list[Launch]:
        """Reduces these partial results to one, level by level."""
        launches: list[Launch] = []
        while count > 1 or not launches:
            merged = -(-count // GROUP)
            results = out if merged == 1 else self._scratch[partials is not self._scratch[1]]
            params = self.device.words(0, lanes, 0, 0, 0, count, place * (merged == 1))
            launches.append(self.merge.over_items(merged * lanes, [params, results, None, None, None, None, partials]))
            partials, count = results, merged
        return launches
