"""What the step kernel leaves on a device, and what the reduction kernels read."""

from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import U32
from dyetrace.kernels.plan import SLICE_LANES

from .runtime import Buffer, Device

SLICE_WORDS = SLICE_LANES // 32  # 128 bytes, which are one memory transaction


@dataclass(frozen=True)
class DeviceBits:
    """Slices of sources, one after another. Each has a matrix of bits, and a *slot* for each gate: its row there.

    The slot of gate g in slice s is slots[s * gates + g]. Word w of row r is buffer[(s * rows + r) * words + w], and
    its bit b is lane (s * words + w) * 32 + b. Row 0 is zero.
    """

    slots: Buffer
    buffer: Buffer
    gates: int
    rows: int  # the room of a slice
    words: int  # of 32 bits, in one row of one slice
    used: U32  # by slice: how many rows it has

    @classmethod
    def of_matrix(cls, device: Device, matrix: U32) -> "DeviceBits":
        """From [slices, rows, words], with a gate for each row."""
        slices, rows, words = matrix.shape
        slots = device.upload(np.tile(np.arange(rows, dtype=np.uint32), slices))
        return cls(slots, device.upload(matrix), rows, rows, words, np.full(slices, rows, np.uint32))

    @property
    def slices(self) -> int:
        return len(self.used)

    @property
    def lanes(self) -> int:
        return self.slices * self.words * 32
