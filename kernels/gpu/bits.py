"""The matrix that the step kernel leaves on a device, and that the reduction kernels read."""

from dataclasses import dataclass

from .runtime import Buffer


@dataclass(frozen=True)
class DeviceBits:
    """Slices of sources, one after another. Row 0 of each slice is zero.

    Word w of row r of slice s is at (s * rows + r) * words + w. Its bit b is lane (s * words + w) * 32 + b.
    """

    buffer: Buffer
    slices: int
    rows: int
    words: int  # of 32 bits, in one row of one slice: 4, 8, 16 or 32

    @property
    def lanes(self) -> int:
        return self.slices * self.words * 32
