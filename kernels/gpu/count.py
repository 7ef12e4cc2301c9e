"""Runs count.wgsl: how many sinks each lane reaches."""

from collections.abc import Sequence

import numpy as np

from dyetrace.kernels.common import U32, DeviceError

from .bits import DeviceBits
from .runtime import WORD, Buffer, Device

CHUNK_ROWS = 252  # a byte must hold the count, and the kernel takes four rows at a time


class Counter:
    def __init__(self, device: Device, rows: U32, weights: U32) -> None:
        """Row rows[i] of the bits stands for weights[i] sinks."""
        tables = [np.zeros((1, 1 + CHUNK_ROWS), np.uint32)]  # so that the step's fault flag is always read
        for bit in range(int(weights.max()).bit_length()):
            listed = rows[weights & np.uint32(1 << bit) != 0]
            listed = np.pad(listed, (0, -len(listed) % CHUNK_ROWS)).reshape(-1, CHUNK_ROWS)
            tables.append(np.pad(listed, ((0, 0), (1, 0)), constant_values=bit))
        self.device, self.parts = device, device.upload_in_parts(np.concatenate(tables))

    def count(self, banks: Sequence[DeviceBits], faults: Sequence[Buffer]) -> U32:
        """By lane, bank after bank. One read brings the counts and the flags that the step kernel may have raised."""
        device, words, lanes = self.device, banks[0].words, sum(bits.lanes for bits in banks)
        kernel = device.kernel("count", WORDS=words, CHUNK_ROWS=CHUNK_ROWS)
        counted, launches, first_slice = device.zeros((1 + lanes) * WORD), [], 0
        for bits, fault in zip(banks, faults, strict=True):
            for listed, chunks in self.parts:
                buffers = [
                    device.words(bits.slices, bits.rows, first_slice, chunks),
                    listed,
                    bits.buffer,
                    fault,
                    counted,
                ]
                launches.append(kernel.over_items(chunks * bits.slices * words, buffers))
            first_slice += bits.slices
        device.run(launches)
        read = device.read(counted, np.uint32, 1 + lanes)
        if read[0]:
            raise DeviceError(f"{device.adapter.name} ended a loop of the step kernel early")
        return read[1:].reshape(-1, 32, words).transpose(0, 2, 1).ravel()
