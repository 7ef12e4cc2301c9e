"""Runs count.wgsl: how many sinks each lane reaches."""

from collections.abc import Sequence

import numpy as np

from dyetrace.kernels.common import U32

from .bits import SLICE_WORDS, DeviceBits
from .runtime import WORD, Buffer, Device, Kernel

RUN_GATES, RUN_ROWS = 64, 1024


def count_kernels(device: Device) -> list[Kernel]:
    return [
        device.kernel("count", entry, WORDS=SLICE_WORDS, RUN_GATES=RUN_GATES, RUN_ROWS=RUN_ROWS)
        for entry in ("weigh", "count")
    ]


def count(device: Device, banks: Sequence[DeviceBits], gate_weights: Buffer) -> U32:
    """By lane, bank after bank."""
    weigh, add_up = count_kernels(device)
    lanes = sum(bits.lanes for bits in banks)
    counts, launches, first_slice = device.zeros(lanes * WORD), [], 0
    for bits in banks:
        weights, shape = device.zeros(bits.slices * bits.rows * WORD), (bits.slices, bits.gates, bits.rows, first_slice)
        runs = -(-bits.gates // (weigh.workgroup_size * RUN_GATES))
        buffers = [device.words(*shape, runs, 0), weights, bits.slots, gate_weights]
        launches.append(weigh.over_groups(bits.slices * runs, buffers))
        runs = 1 + (int(bits.used.max()) - 1 - 32 * bits.words) // RUN_ROWS
        buffers = [device.words(*shape, runs, *bits.used), None, None, None, weights, bits.buffer, counts]
        launches.append(add_up.over_items(bits.lanes * runs, buffers))
        first_slice += bits.slices
    device.run(launches)
    return device.read(counts, np.uint32, lanes)
