"""Arrays that stay in their files, for a reader that needs little of them. Each block has a checksum of its own."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_128_digest

from .arrays import ITEM_BYTES, Grid
from .errors import BadFile

BLOCK_BYTES = 32 << 10
SUM_BYTES = 16


def block_sums(data: memoryview) -> bytes:
    return b"".join([xxh3_128_digest(data[start : start + BLOCK_BYTES]) for start in range(0, len(data), BLOCK_BYTES)])


@dataclass(frozen=True)
class StoredArray:
    """A flat array that can only be sliced or gathered from, so no byte of it is ever seen unread or unchecked."""

    grid: Grid
    sums: bytes
    read_part: Callable[[str, int, memoryview], None]  # a file, an offset in it, and what to fill
    guard: Callable[[], AbstractContextManager[None]]  # hears of a BadFile

    def __len__(self) -> int:
        return self.grid.shape[0]

    def __getitem__(self, which: slice | np.ndarray) -> np.ndarray:
        with self.guard():
            if not isinstance(which, slice):
                return self._gather(which)
            start, stop, step = which.indices(len(self))
            assert step == 1
            return self._run(start, stop)

    @property
    def _block_items(self) -> int:
        return BLOCK_BYTES // ITEM_BYTES[self.grid.dtype]

    def _gather(self, indices: np.ndarray) -> np.ndarray:
        if len(indices) >= len(self.sums) // SUM_BYTES:
            return self._run(0, len(self))[indices]
        blocks, within = np.divmod(indices, self._block_items)
        values = np.empty(len(indices), self.grid.dtype)
        for block in set(blocks.tolist()):
            here = blocks == block
            values[here] = self._blocks(block, block + 1)[within[here]]
        return values

    def _run(self, start: int, stop: int) -> np.ndarray:
        if stop <= start:
            return np.empty(0, self.grid.dtype)
        first, skipped = divmod(start, self._block_items)
        return self._blocks(first, -(-stop // self._block_items))[skipped:][: stop - start]

    def _blocks(self, first: int, end: int) -> np.ndarray:
        start, stop, size = first * BLOCK_BYTES, min(end * BLOCK_BYTES, self.grid.nbytes), self.grid.chunk_bytes
        data = np.empty(stop - start, np.uint8)
        for chunk in range(start // size, -(-stop // size)):
            low, high = max(start, chunk * size), min(stop, (chunk + 1) * size)
            self.read_part(self.grid.chunk_path(chunk), low - chunk * size, data[low - start : high - start].data)
        if block_sums(data.data) != self.sums[first * SUM_BYTES : end * SUM_BYTES]:
            raise BadFile(f"{self.grid.name} fails its checksum")
        return data.view(self.grid.dtype)
