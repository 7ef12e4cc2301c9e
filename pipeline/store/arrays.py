"""Reads and writes the arrays of one artifact through zarr: uncompressed, and cut into chunks along the first axis.

An array costs zarr some milliseconds under the GIL however small it is, so small ones lie end to end in a plain file.
Large ones go a chunk to a thread, so that copying and checksums run side by side. A large chunk of zeros, as in the
labels of most graphs, is only noted in the manifest, and then takes neither disk nor, once read, memory.
"""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Any, TypeVar

import numpy as np
import zarr
from zarr.buffer import cpu

from .backends import Backend, Bytes, side_by_side
from .checksums import CheckedReads, RecordedWrites
from .hashing import digest_bytes
from .manifest import Manifest, Packed, describe
from .packing import as_bytes, unpack

T = TypeVar("T")

SMALL_BYTES = 3 << 20
SMALL_ARRAYS = "parts/0"
FEWEST_OMITTED_BYTES = 1 << 20
STREAM_CHUNK_BYTES = 4 << 20  # small, because a reader may hold one chunk each of many streams
# By kind of artifact, the arrays that other programs open. These are never packed, and xarray needs their dimensions.
DIMENSIONS = {"build": {"row_ptr": "row_bound"} | dict.fromkeys(("col_idx", "kind", "site", "labels"), "edge")}


class Draft:
    """An artifact being written into a folder of the store."""

    def __init__(self, backend: Backend, folder: str, kind: str) -> None:
        self._backend, self._folder, self._files = backend, folder, RecordedWrites(backend, folder)
        self.is_group = False  # until it has an array that is not packed
        self._dimensions = DIMENSIONS.get(kind, {})
        self._small: list[memoryview] = []
        self._packed: dict[str, Packed] = {}
        self._zeros: dict[str, list[int]] = {}

    def stream(self, name: str, dtype: str) -> "StreamWriter":
        """One more array, beside those of the value, that need never be whole in memory. Close it."""
        return StreamWriter(self, name, np.dtype(dtype))

    def finish(self, value: Any, facts: Mapping[str, Any] | None) -> Manifest:
        return self.finish_with(*describe(value, facts))

    def finish_with(self, manifest: Manifest, arrays: Mapping[str, np.ndarray]) -> Manifest:
        for name, array in arrays.items():
            self.save(name, array)
        if self._packed:
            data = np.concatenate(self._small).data
            self._backend.write(f"{self._folder}/{SMALL_ARRAYS}", data)
            self._files.written[SMALL_ARRAYS] = len(data), digest_bytes(data)
        if self.is_group:
            self._files.write_metadata()
        files = dict(sorted(self._files.written.items()))
        self.manifest = replace(manifest, files=files, packed=self._packed, zeros=self._zeros)
        return self.manifest

    def write_group(self) -> None:
        """Its attributes are the manifest."""
        zarr.create_group(self._files, zarr_format=3, attributes=self.manifest.attributes())
        self._files.write_metadata()

    def save(self, name: str, array: np.ndarray) -> None:
        if array.nbytes < SMALL_BYTES and not self._dimensions:
            self._packed[name] = Packed(sum(map(len, self._small)), array.dtype.name, array.shape)
            self._small.append(as_bytes(array))
        else:
            self._write(name, array)

    def create(self, name: str, dtype: np.dtype, shape: tuple[int, ...], chunk_rows: int) -> zarr.Array:
        self.is_group = True
        return zarr.create_array(
            self._files,
            name=name,
            shape=shape,
            dtype=dtype,
            chunks=(max(1, chunk_rows), *shape[1:]),
            compressors=None,
            dimension_names=[self._dimensions[name]] if name in self._dimensions else None,
            zarr_format=3,
            config={"write_empty_chunks": True, "order": "C"},
        )

    def _write(self, name: str, array: np.ndarray) -> None:
        count = max(1, ceil(array.nbytes / self._backend.chunk_bytes))  # equal ones, since zarr pads the last
        stored = self.create(name, array.dtype, array.shape, ceil(len(array) / count))
        zeros = []

        async def write(rows: slice) -> None:
            if _may_be_omitted(array[rows]):
                zeros.append(rows.start)
            else:
                await stored.async_array.setitem(rows, array[rows])

        _for_each(write, _chunks(stored))
        if zeros:
            self._zeros[name] = sorted(zeros)


class StreamWriter:
    """A flat array whose length is known only at its end. It holds back less than one chunk."""

    def __init__(self, draft: Draft, name: str, dtype: np.dtype) -> None:
        self._draft, self._name, self._dtype = draft, name, dtype
        self._held = bytearray()
        self._stored: zarr.Array | None = None

    def append(self, data: Bytes) -> None:
        rest = memoryview(data)
        while rest:
            room = STREAM_CHUNK_BYTES - len(self._held)
            self._held += rest[:room]
            rest = rest[room:]
            if len(self._held) == STREAM_CHUNK_BYTES:
                chunk, self._held = np.frombuffer(self._held, self._dtype), bytearray()
                if self._stored is None:
                    self._stored = self._draft.create(self._name, self._dtype, (0,), len(chunk))
                self._stored.append(chunk)

    def close(self) -> None:
        rest = np.frombuffer(self._held, self._dtype)
        if self._stored is None:
            self._draft.save(self._name, rest)
        elif len(rest):
            self._stored.append(rest)


class ArrayReader:
    def __init__(self, backend: Backend, folder: str, manifest: Manifest) -> None:
        self._backend, self._folder, self._manifest = backend, folder, manifest

    def load(self, cls: type[T]) -> T:
        return unpack(self._manifest.layout, cls, self._array)

    def stream(self, name: str) -> Iterator[memoryview]:
        if name in self._manifest.packed:
            pieces: Iterable[Any] = [self._array(name)]
        else:
            stored = self._open(name)
            zeros, blank = self._manifest.zeros.get(name, ()), np.broadcast_to(stored.dtype.type(0), stored.shape)
            pieces = ((blank if rows.start in zeros else stored)[rows] for rows in _chunks(stored))
        return map(as_bytes, pieces)

    def _array(self, name: str) -> np.ndarray:
        if packed := self._manifest.packed.get(name):
            # A copy is aligned, and does not keep the other small arrays in memory.
            return np.ndarray(packed.shape, packed.dtype, self._small, packed.offset).copy()
        stored = self._open(name)
        array, read = np.zeros(stored.shape, stored.dtype), stored.async_array.get_orthogonal_selection
        written = [rows for rows in _chunks(stored) if rows.start not in self._manifest.zeros.get(name, ())]
        _for_each(lambda rows: read(rows, out=cpu.NDBuffer.from_numpy_array(array[rows])), written)
        return array

    @cached_property
    def _small(self) -> Bytes:
        return self._manifest.checked(SMALL_ARRAYS, self._backend.read(f"{self._folder}/{SMALL_ARRAYS}"))

    def _open(self, name: str) -> zarr.Array:
        files = CheckedReads(self._backend, self._folder, self._manifest)
        return zarr.open_array(files, path=name, mode="r", zarr_format=3)


def _chunks(array: zarr.Array) -> list[slice]:
    rows = array.chunks[0]
    return [slice(start, start + rows) for start in range(0, array.shape[0] if array.size else 0, rows)]


def _may_be_omitted(chunk: np.ndarray) -> bool:
    if chunk.nbytes < FEWEST_OMITTED_BYTES:
        return False
    data = np.frombuffer(as_bytes(chunk), np.uint8)
    return not any(data[at : at + FEWEST_OMITTED_BYTES].max() for at in range(0, len(data), FEWEST_OMITTED_BYTES))


def _for_each(move: Callable[[slice], Coroutine[Any, Any, object]], chunks: list[slice]) -> None:
    """Each chunk gets an event loop of its own: zarr's one loop would do all the copying on a single thread."""
    side_by_side(lambda rows: asyncio.run(move(rows)), chunks)
