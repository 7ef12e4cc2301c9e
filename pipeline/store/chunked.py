"""One Zarr array of an artifact: uncompressed, and cut into chunks along the first axis.

zarr works on a dictionary in memory, which holds the array's metadata and the chunks in hand. The store moves each file
itself, and so can checksum it. Left to itself, zarr reads a missing chunk as zeros, which would mean "unreachable".
"""

import asyncio
from collections.abc import Callable
from typing import Any

import numpy as np
import zarr
from zarr.abc.buffer import Buffer
from zarr.buffer import cpu

from .backends import Bytes
from .manifest import GROUP as METADATA


def group_metadata(attributes: dict[str, Any]) -> Bytes:
    files: dict[str, Buffer] = {}
    zarr.create_group(files, zarr_format=3, attributes=attributes)
    return files[METADATA].to_bytes()


class ChunkWriter:
    """`write` takes a path within the array's folder, and the file's bytes."""

    def __init__(
        self,
        write: Callable[[str, Bytes], None],
        dtype: np.dtype,
        shape: tuple[int, ...],
        chunk_rows: int,
        dimension: str | None,
    ) -> None:
        self._write = write
        self._files: dict[str, Buffer] = {}
        self.array = zarr.create_array(
            self._files,
            shape=shape,
            dtype=dtype,
            chunks=(max(1, chunk_rows), *shape[1:]),
            compressors=None,
            dimension_names=[dimension] if dimension else None,
            zarr_format=3,
            config={"write_empty_chunks": True, "order": "C"},
        )

    def put(self, rows: slice, chunk: np.ndarray) -> None:
        self.array[rows] = chunk
        self._move(_path(self.array, rows))

    def append(self, chunk: np.ndarray) -> None:
        """Only the last may be short."""
        rows = slice(self.array.shape[0], None)
        self.array.append(chunk)
        self._move(_path(self.array, rows))

    def close(self) -> None:
        """The metadata comes last, so that a reader never meets that of an array which is still growing."""
        self._move(METADATA)

    def _move(self, path: str) -> None:
        self._write(path, self._files.pop(path).as_numpy_array().data)


class ChunkReader:
    """`read` takes a path within the array's folder."""

    def __init__(self, read: Callable[[str], Bytes]) -> None:
        self._read = read
        self._files: dict[str, Buffer] = {METADATA: cpu.Buffer.from_bytes(read(METADATA))}
        self.array = zarr.open_array(self._files, mode="r", zarr_format=3)

    def get(self, rows: slice, out: np.ndarray) -> None:
        """In an event loop of its own: zarr's one loop would do all the copying on a single thread."""
        path = _path(self.array, rows)
        self._files[path] = cpu.Buffer.from_bytes(self._read(path))
        asyncio.run(self.array.async_array.get_orthogonal_selection(rows, out=cpu.NDBuffer.from_numpy_array(out)))
        del self._files[path]


def chunks_of(array: zarr.Array) -> list[slice]:
    rows, length = array.chunks[0], array.shape[0] if array.size else 0
    return [slice(start, min(start + rows, length)) for start in range(0, length, rows)]


def _path(array: zarr.Array, rows: slice) -> str:
    """Zarr 3's default encoding of a chunk's key."""
    return f"c/{rows.start // array.chunks[0]}" + "/0" * (array.ndim - 1)
