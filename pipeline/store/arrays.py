"""Reads and writes the arrays of one artifact, and checksums each file on its way.

An array costs zarr some milliseconds under the GIL however small it is, so small ones lie end to end in a plain file.
Large ones go a chunk to a thread, so that copying and checksums run side by side. A large chunk of zeros, as in the
labels of most graphs, is only noted in the manifest, and then takes neither disk nor, once read, memory.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Any, TypeVar

import numpy as np

from .backends import Backend, Bytes, side_by_side
from .chunked import ChunkReader, ChunkWriter, chunks_of, group_metadata
from .hashing import digest_bytes
from .manifest import GROUP, Manifest, Packed, describe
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
        self._backend, self._folder = backend, folder
        self._written: dict[str, tuple[int, str]] = {}  # bytes and digest, by path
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
            self._write_file(SMALL_ARRAYS, np.concatenate(self._small).data)
        files = dict(sorted(self._written.items()))
        self.manifest = replace(manifest, files=files, packed=self._packed, zeros=self._zeros)
        return self.manifest

    def write_group(self) -> None:
        """Its attributes are the manifest."""
        self._backend.write(f"{self._folder}/{GROUP}", group_metadata(self.manifest.attributes()))

    def save(self, name: str, array: np.ndarray) -> None:
        if array.nbytes < SMALL_BYTES and not self._dimensions:
            self._packed[name] = Packed(sum(map(len, self._small)), array.dtype.name, array.shape)
            self._small.append(as_bytes(array))
        else:
            self._write(name, array)

    def create(self, name: str, dtype: np.dtype, shape: tuple[int, ...], chunk_rows: int) -> ChunkWriter:
        self.is_group = True

        def write(path: str, data: Bytes) -> None:
            self._write_file(f"{name}/{path}", data)

        return ChunkWriter(write, dtype, shape, chunk_rows, self._dimensions.get(name))

    def _write_file(self, path: str, data: Bytes) -> None:
        self._written[path] = len(data), digest_bytes(data)
        self._backend.write(f"{self._folder}/{path}", data)

    def _write(self, name: str, array: np.ndarray) -> None:
        count = max(1, ceil(array.nbytes / self._backend.chunk_bytes))  # equal ones, since zarr pads the last
        stored = self.create(name, array.dtype, array.shape, ceil(len(array) / count))
        zeros = []

        def write(rows: slice) -> None:
            if _may_be_omitted(array[rows]):
                zeros.append(rows.start)
            else:
                stored.put(rows, array[rows])

        side_by_side(write, chunks_of(stored.array))
        stored.close()
        if zeros:
            self._zeros[name] = sorted(zeros)


class StreamWriter:
    """A flat array whose length is known only at its end. It holds back less than one chunk."""

    def __init__(self, draft: Draft, name: str, dtype: np.dtype) -> None:
        self._draft, self._name, self._dtype = draft, name, dtype
        self._held = bytearray()
        self._stored: ChunkWriter | None = None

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
            return self._draft.save(self._name, rest)
        if len(rest):
            self._stored.append(rest)
        self._stored.close()


class ArrayReader:
    def __init__(self, backend: Backend, folder: str, manifest: Manifest) -> None:
        self._backend, self._folder, self._manifest = backend, folder, manifest

    def load(self, cls: type[T]) -> T:
        return unpack(self._manifest.layout, cls, self._array)

    def stream(self, name: str) -> Iterator[memoryview]:
        if name in self._manifest.packed:
            return iter([as_bytes(self._array(name))])
        stored = self._open(name)

        def piece(rows: slice) -> memoryview:
            chunk = np.zeros((rows.stop - rows.start, *stored.array.shape[1:]), stored.array.dtype)
            self._fill(name, stored, rows, chunk)
            return as_bytes(chunk)

        return map(piece, chunks_of(stored.array))

    def _array(self, name: str) -> np.ndarray:
        if packed := self._manifest.packed.get(name):
            # A copy is aligned, and does not keep the other small arrays in memory.
            return np.ndarray(packed.shape, packed.dtype, self._small, packed.offset).copy()
        stored = self._open(name)
        array = np.zeros(stored.array.shape, stored.array.dtype)
        side_by_side(lambda rows: self._fill(name, stored, rows, array[rows]), chunks_of(stored.array))
        return array

    def _fill(self, name: str, stored: ChunkReader, rows: slice, zeros: np.ndarray) -> None:
        if rows.start not in self._manifest.zeros.get(name, ()):
            stored.get(rows, zeros)

    @cached_property
    def _small(self) -> Bytes:
        return self._read_file(SMALL_ARRAYS)

    def _open(self, name: str) -> ChunkReader:
        return ChunkReader(lambda path: self._read_file(f"{name}/{path}"))

    def _read_file(self, path: str) -> Bytes:
        return self._manifest.checked(path, self._backend.read(f"{self._folder}/{path}"))


def _may_be_omitted(chunk: np.ndarray) -> bool:
    if chunk.nbytes < FEWEST_OMITTED_BYTES:
        return False
    data = np.frombuffer(as_bytes(chunk), np.uint8)
    return not any(data[at : at + FEWEST_OMITTED_BYTES].max() for at in range(0, len(data), FEWEST_OMITTED_BYTES))
