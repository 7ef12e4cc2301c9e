"""The arrays of an artifact, in Zarr's format 3: raw little-endian chunks, cut along the first axis.

Chunks go straight between an array's memory and their files, each checked against the manifest. zarr-python opens
the result, but is not used here: it reads a missing chunk as zeros, which would mean "unreachable", copies every
chunk, and takes about as long to import as a cached run takes in all.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import TYPE_CHECKING, TypeVar

from .backends import Backend, Bytes, WriteFile
from .errors import BadFile
from .hashing import digest_bytes
from .manifest import METADATA, Manifest
from .packing import as_bytes, unpacker

if TYPE_CHECKING:
    import numpy as np

T = TypeVar("T")

READ_THREADS = 8
CHUNK_BYTES = 32 << 20
STREAM_CHUNK_BYTES = 4 << 20  # less: the last one is padded, and a reader may hold one each of many streams
ITEM_BYTES = {"bool": 1} | {f"{kind}{8 * size}": size for kind in ("int", "uint", "float") for size in (1, 2, 4, 8)}


@dataclass(frozen=True)
class Grid:
    """How one array is cut into chunks."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    chunk_rows: int

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * ITEM_BYTES[self.dtype]

    @property
    def chunk_bytes(self) -> int:
        return self.chunk_rows * prod(self.shape[1:]) * ITEM_BYTES[self.dtype]

    def chunk_path(self, index: int) -> str:
        return f"{self.name}/c/{index}" + "/0" * (len(self.shape) - 1)

    def chunks(self) -> Iterator[tuple[str, slice]]:
        """Each chunk's file, and the bytes of the array that it holds. Zarr pads the last file to full size."""
        for index, start in enumerate(range(0, self.nbytes, self.chunk_bytes or 1)):
            yield self.chunk_path(index), slice(start, min(start + self.chunk_bytes, self.nbytes))

    def encode(self) -> bytes:
        chunk_shape = [max(1, size) for size in (self.chunk_rows, *self.shape[1:])]
        metadata = {
            "zarr_format": 3,
            "node_type": "array",
            "shape": self.shape,
            "data_type": self.dtype,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk_shape}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
            "fill_value": False if self.dtype == "bool" else 0,
            "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        }
        return json.dumps(metadata).encode()

    @classmethod
    def decode(cls, name: str, data: bytes) -> Grid:
        metadata = json.loads(data)
        chunk_shape = metadata["chunk_grid"]["configuration"]["chunk_shape"]
        return cls(name, metadata["data_type"], tuple(metadata["shape"]), chunk_shape[0])


class ArrayWriter:
    def __init__(self, write: WriteFile) -> None:
        self._write = write
        self.files: dict[str, tuple[int, str]] = {}

    def save(self, name: str, array: np.ndarray) -> None:
        count = max(1, -(-array.nbytes // CHUNK_BYTES))  # of equal size, so that the last needs next to no padding
        grid = Grid(name, array.dtype.name, array.shape, -(-len(array) // count))
        data = as_bytes(array)
        for path, span in grid.chunks():
            self.save_file(path, _padded(data[span], grid.chunk_bytes))
        self.save_file(f"{name}/{METADATA}", grid.encode())

    def save_file(self, path: str, data: Bytes) -> None:
        self._write(path, data)
        self.files[path] = (len(data), digest_bytes(data))


class StreamWriter:
    """A flat array whose length is known only at its end. It holds back less than one chunk."""

    def __init__(self, writer: ArrayWriter, name: str, dtype: str) -> None:
        self._writer = writer
        self._grid = Grid(name, dtype, (0,), STREAM_CHUNK_BYTES // ITEM_BYTES[dtype])
        self._held = bytearray()
        self._chunks = 0

    def append(self, data: Bytes) -> None:
        rest = memoryview(data)
        while rest:
            room = self._grid.chunk_bytes - len(self._held)
            self._held += rest[:room]
            rest = rest[room:]
            if len(self._held) == self._grid.chunk_bytes:
                self._save_chunk(len(self._held))

    def close(self) -> None:
        name, dtype = self._grid.name, self._grid.dtype
        length = self._chunks * self._grid.chunk_rows + len(self._held) // ITEM_BYTES[dtype]
        grid = Grid(name, dtype, (length,), min(length, self._grid.chunk_rows))
        if self._held:
            self._save_chunk(grid.chunk_bytes)
        self._writer.save_file(f"{name}/{METADATA}", grid.encode())

    def _save_chunk(self, size: int) -> None:
        self._writer.save_file(self._grid.chunk_path(self._chunks), _padded(memoryview(self._held), size))
        self._held = bytearray()
        self._chunks += 1


class ArrayReader:
    def __init__(self, backend: Backend, folder: str, manifest: Manifest) -> None:
        self._backend, self._folder, self.manifest = backend, folder, manifest

    def load(self, cls: type[T]) -> T:
        """The artifact's value. Its chunks are read and checked side by side."""
        pool = ThreadPoolExecutor(READ_THREADS)
        try:
            return unpacker(self.manifest.layout, cls, partial(self._start_loading, pool))()
        finally:
            pool.shutdown(cancel_futures=True)

    def _start_loading(self, pool: Executor, name: str) -> Callable[[], np.ndarray]:
        import numpy as np

        grid = self._grid(name)
        rows, chunks = grid.shape[0], list(grid.chunks())
        padded = np.empty((max(rows, len(chunks) * grid.chunk_rows), *grid.shape[1:]), grid.dtype)
        data = as_bytes(padded)
        reads = [pool.submit(self._read_into, path, data[span.start :][: grid.chunk_bytes]) for path, span in chunks]

        def loaded() -> np.ndarray:
            for read in reads:
                read.result()
            return padded[:rows]

        return loaded

    def stream(self, name: str) -> Iterator[memoryview]:
        for path, span in self._grid(name).chunks():
            yield self.read(path)[: span.stop - span.start]

    def read(self, path: str) -> memoryview:
        data = memoryview(bytearray(self.manifest.files[path][0]))
        self._read_into(path, data)
        return data

    def _grid(self, name: str) -> Grid:
        return Grid.decode(name, bytes(self.read(f"{name}/{METADATA}")))

    def _read_into(self, path: str, target: memoryview) -> None:
        self._check_size(path, self._backend.read_into(f"{self._folder}/{path}", target))
        if digest_bytes(target) != self.manifest.files[path][1]:
            raise BadFile(f"{path} fails its checksum")

    def _check_size(self, path: str, found: int | None) -> None:
        size, _ = self.manifest.files[path]
        if found is None:
            raise BadFile(f"{path} is missing")
        if found != size:
            raise BadFile(f"{path} has {found:,} bytes, not {size:,}")


def _padded(data: memoryview, size: int) -> Bytes:
    return data if len(data) == size else b"".join([data, bytes(size - len(data))])
