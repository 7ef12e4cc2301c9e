"""Runs pairs.wgsl: lists of reached sinks, in pieces that fit a binding."""

from collections.abc import Callable, Iterator

import numpy as np

from dyetrace.kernels.common import U32, DeviceError
from dyetrace.kernels.plan import PAIRS_PER_PIECE, pair_pieces

from .bits import DeviceBits
from .runtime import WORD, Buffer, Device

RUN_SINKS = 512
MOST_TASKS = 1 << 20  # in one dispatch, which then takes milliseconds


class PairLister:
    def __init__(self, device: Device, sink_gates: U32, emit: Callable[[U32], None]) -> None:
        self.device, self.emit = device, emit
        live = np.flatnonzero(sink_gates).astype(np.uint32)
        self.parts = device.upload_in_parts(np.stack([live, sink_gates[live]], axis=1))

    def list_bank(self, bits: DeviceBits, counts: U32) -> None:
        words = self.device.max_binding // WORD
        runs = -(-self.parts[0][1] // RUN_SINKS) if self.parts else 1
        # With the sinks in several parts, only a single lane's pairs come out in order.
        most_lanes = max(min(MOST_TASKS, words) // runs, 1) if len(self.parts) == 1 else 1
        for first, last in pair_pieces(counts, most_lanes, min(PAIRS_PER_PIECE, words)):
            pieces = [piece for part in self.parts for piece in self._list(bits, first, last - first, *part)]
            if sum(map(len, pieces)) != counts[first:last].sum():
                raise DeviceError(f"{self.device.adapter.name} listed other pairs than it counted")
            for piece in pieces:
                self.emit(piece)

    def _list(self, bits: DeviceBits, first: int, lanes: int, sinks: Buffer, sink_count: int) -> Iterator[U32]:
        device, runs = self.device, -(-sink_count // RUN_SINKS)
        measure, fill = (
            device.kernel("pairs", entry, WORDS=bits.words, RUN_SINKS=RUN_SINKS) for entry in ("measure", "fill")
        )
        shared = [device.words(bits.gates, bits.rows, first, lanes, runs, sink_count), bits.buffer, sinks, bits.slots]
        sizes_buffer = device.zeros(lanes * runs * WORD)
        device.run([measure.over_items(lanes * runs, [*shared, sizes_buffer])])
        sizes = device.read(sizes_buffer, np.uint32, lanes * runs)
        ends = np.cumsum(sizes, dtype=np.uint32)
        if total := int(ends[-1]):
            reached = device.zeros(total * WORD)
            device.run([fill.over_items(lanes * runs, [*shared, device.upload(ends - sizes), reached])])
            yield device.read(reached, np.uint32, total)
