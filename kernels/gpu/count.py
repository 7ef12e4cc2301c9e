"""Runs count.wgsl: for each lane, the weights of the rows that it reaches, added up or else the largest of them."""

from collections.abc import Sequence

import numpy as np

from dyetrace.kernels.common import codes

from .bits import SLICE_WORDS, DeviceBits
from .runtime import Buffer, Device, Kernel

RUN_GATES, RUN_ROWS = 64, 1024


def count_kernels(device: Device, code: int = codes.ADD_U32) -> list[Kernel]:
    constants = {"CODE": code, "WORDS": SLICE_WORDS, "RUN_GATES": RUN_GATES, "RUN_ROWS": RUN_ROWS}
    return [device.kernel("count", entry, **constants) for entry in ("weigh", "count")]


def count(device: Device, banks: Sequence[DeviceBits], gate_weights: Buffer, code: int = codes.ADD_U32) -> np.ndarray:
    """By lane, bank after bank. The operator is ADD_U32, MAX_U32 or ADD_U64, and the weights are as wide as it is."""
    (weigh, add_up), dtype = count_kernels(device, code), np.dtype(np.uint64 if code == codes.ADD_U64 else np.uint32)
    lanes = sum(bits.lanes for bits in banks)
    counts, launches, first_slice = device.zeros(lanes * dtype.itemsize), [], 0
    for bits in banks:
        weights = device.zeros(bits.slices * bits.rows * dtype.itemsize)
        shape = bits.slices, bits.gates, bits.rows, first_slice
        runs = -(-bits.gates // (weigh.workgroup_size * RUN_GATES))
        buffers = [device.words(*shape, runs, 0), weights, bits.slots, gate_weights]
        launches.append(weigh.over_groups(bits.slices * runs, buffers))
        runs = 1 + (int(bits.used.max()) - 1 - 32 * bits.words) // RUN_ROWS
        buffers = [device.words(*shape, runs, *bits.used), counts, None, None, weights, bits.buffer]
        launches.append(add_up.over_items(bits.lanes * runs, buffers))
        first_slice += bits.slices
    device.run(launches)
    return device.read(counts, dtype, lanes)
