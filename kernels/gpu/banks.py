"""The device memory that the step kernel works in. It is kept between plans: allocating takes longer than a sweep."""

from typing import NamedTuple

from dyetrace.kernels.common import DeviceMemoryError

from .bits import SLICE_WORDS
from .runtime import WORD, Buffer, Device

USUAL_ROWS = 1 << 15


class Bank(NamedTuple):
    """Room for as many slices as fit a binding."""

    slices: int
    slots: Buffer
    bits: Buffer


class Banks:
    def __init__(self, device: Device, memory: int) -> None:
        self.device, self.memory = device, memory
        self.rows = USUAL_ROWS  # that a slice is expected to need; it grows with what slices have needed
        self._kept: list[Buffer] = []

    def most_rows(self, gates: int) -> int:
        """That one slice can have."""
        if gates * WORD > self.device.max_binding:
            return 0
        return min(
            self.device.max_binding // (SLICE_WORDS * WORD), (self.memory - gates * WORD) // ((SLICE_WORDS + 1) * WORD)
        )

    def take(self, slices: int, gates: int, rows: int) -> list[Bank]:
        """Room for all the slices, or for as many as fit."""
        slot_bytes, bit_bytes = gates * WORD, rows * SLICE_WORDS * WORD
        slice_bytes, per_bank = (
            slot_bytes + bit_bytes + rows * WORD,
            self.device.max_binding // max(slot_bytes, bit_bytes),
        )
        while slices := min(slices, self.memory // slice_bytes):
            counts = [min(per_bank, slices - start) for start in range(0, slices, per_bank)]
            try:
                self._provide([count * each for count in counts for each in (slot_bytes, bit_bytes)])
                return list(map(Bank, counts, self._kept[::2], self._kept[1::2]))
            except DeviceMemoryError:
                self._kept, self.memory = [], slices * slice_bytes // 2
        raise DeviceMemoryError(f"{self.device.adapter.name} has no room for a slice of {slice_bytes:,} bytes")

    def _provide(self, sizes: list[int]) -> None:
        """Sizes are rounded up where there is room, so that the buffers fit the next plans too."""
        fitting = {at: buffer for at, buffer in enumerate(self._kept[: len(sizes)]) if buffer.size >= sizes[at]}
        rounded = [min(1 << (size - 1).bit_length(), self.device.max_binding) for size in sizes]
        if sum(fitting[at].size if at in fitting else size for at, size in enumerate(rounded)) > self.memory:
            fitting, rounded = {at: buffer for at, buffer in fitting.items() if buffer.size == sizes[at]}, sizes
        self._kept = []  # frees the others first
        self._kept = [fitting.get(at) or self.device.zeros(size) for at, size in enumerate(rounded)]
