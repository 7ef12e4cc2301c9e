"""Finds and sorts the distinct strings of a column.

This is sample sort (Frazer and McKellar, JACM 1970). Hashing and sorting millions of names is mostly cache misses, so
a large column is first partitioned into ranges of the alphabet. Each range fits in cache, and one thread sorts it.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import U32

_PIECE_CELLS = 1 << 17
_SAMPLE_CELLS = 1 << 14
_RANGES = 256
_MOST_PREFIX_BYTES = 96


def sort_distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, U32]:
    """The distinct strings by code point, and the position among them of each cell."""
    if len(cells) <= _PIECE_CELLS:
        return _sort_range(cells)
    pieces = [cells.slice(start, _PIECE_CELLS) for start in range(0, len(cells), _PIECE_CELLS)]
    step = max(len(cells) // _SAMPLE_CELLS, 1)
    sample = pa.concat_arrays([chunk.take(np.arange(0, len(chunk), step)) for chunk in cells.chunks])
    if len(sample.unique()) < 0.9 * len(sample):
        return _sort_range(cells)
    prefixes = np.sort(_prefixes(sample, int(np.clip(pc.max(pc.binary_length(sample)).as_py(), 1, _MOST_PREFIX_BYTES))))
    bounds = prefixes[np.arange(1, _RANGES) * len(prefixes) // _RANGES]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        hands, homes = zip(*pool.map(partial(_deal, bounds=bounds), pieces), strict=True)
        ranges = list(pool.map(_sort_range, map(pa.chunked_array, zip(*hands, strict=True))))
    positions, start = np.empty(len(cells), np.uint32), 0
    offsets = range(0, len(cells), _PIECE_CELLS)
    for (distinct, local), rows in zip(ranges, zip(*homes, strict=True), strict=True):
        positions[np.concatenate([row + offset for row, offset in zip(rows, offsets, strict=True)])] = local + start
        start += len(distinct)
    return pa.concat_arrays([distinct for distinct, _ in ranges]), positions


def inverse(order: np.ndarray) -> U32:
    """The inverse of a permutation."""
    places = np.empty(len(order), np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return places


def _sort_range(cells: pa.ChunkedArray) -> tuple[pa.Array, U32]:
    encoded = cells.dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    return encoded.dictionary.take(order), inverse(order)[encoded.indices.to_numpy()]


def _deal(piece: pa.ChunkedArray, bounds: np.ndarray) -> tuple[list[pa.Array], list[np.ndarray]]:
    """For each range, its cells and their rows in the piece."""
    cells = piece.combine_chunks()
    home = np.searchsorted(bounds, _prefixes(cells, bounds.itemsize)).astype(np.uint8)
    order = np.argsort(home, kind="stable").astype(np.uint32)
    ends = np.cumsum(np.bincount(home, minlength=_RANGES)).tolist()
    dealt = cells.take(order)
    return [dealt[start:end] for start, end in zip([0, *ends], ends, strict=False)], np.split(order, ends[:-1])


def _prefixes(cells: pa.Array, width: int) -> np.ndarray:
    """The first bytes of each cell, padded with zeros: apart from ties, they compare as the cells do."""
    cut = pc.binary_slice(cells.view(pa.binary()), 0, width).view(pa.string())
    return np.frombuffer(pc.ascii_rpad(cut, width, "\0").buffers()[2], f"S{width}", len(cells))
