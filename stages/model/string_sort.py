"""Finds and sorts the distinct strings of a column.

This is sample sort (Frazer and McKellar, JACM 1970). Hashing and sorting millions of names is mostly cache misses, so
a large column is first partitioned into ranges of the alphabet. Each range fits in cache, and one thread sorts it.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import U32, gather, in_parallel, in_parallel_part, require_memory, slices

_SAMPLE_CELLS = 1 << 14
_RANGES = 256
_MOST_PREFIX_BYTES = 96


def sort_distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, U32]:
    """The distinct strings by code point, and the position among them of each cell."""
    pieces = slices(len(cells))
    if len(pieces) < 2:
        return _sort_range(cells)
    step = max(len(cells) // _SAMPLE_CELLS, 1)
    sample = pa.concat_arrays([chunk.take(np.arange(0, len(chunk), step)) for chunk in cells.chunks])
    if len(sample.unique()) < 0.9 * len(sample):
        return _sort_range(cells)
    require_memory(2 * cells.nbytes + 24 * len(cells), f"sorting {len(cells):,} names")
    prefixes = np.sort(_prefixes(sample, int(np.clip(pc.max(pc.binary_length(sample)).as_py(), 1, _MOST_PREFIX_BYTES))))
    bounds = prefixes[np.arange(1, _RANGES) * len(prefixes) // _RANGES]
    dealt = in_parallel_part(0.4, lambda rows: _deal(cells[rows], rows.start, bounds), pieces)
    hands, homes = zip(*dealt, strict=True)
    ranges = in_parallel_part(0.5, lambda parts: _sort_range(pa.concat_arrays(parts)), zip(*hands, strict=True))
    starts = np.cumsum([0, *(len(distinct) for distinct, _ in ranges)])
    positions = np.empty(len(cells), np.uint32)

    def place(at: int) -> None:
        positions[np.concatenate([home[at] for home in homes])] = ranges[at][1] + starts[at]

    in_parallel(place, range(_RANGES))
    return pa.concat_arrays([distinct for distinct, _ in ranges]), positions


def encode(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in order of appearance, and the position among them of each cell."""
    pieces = slices(len(cells))
    if len(pieces) < 2:
        return _encode(cells)
    codes = np.empty(len(cells), np.int32)

    def encode_piece(rows: slice) -> pa.Array:
        own, codes[rows] = _encode(cells[rows])
        return own

    def translate(piece: int) -> None:
        codes[pieces[piece]] = merged[starts[piece] :].take(codes[pieces[piece]])

    local = in_parallel(encode_piece, pieces)
    (values, merged), starts = _encode(pa.chunked_array(local)), np.cumsum([0, *map(len, local)])
    in_parallel(translate, range(len(pieces)))
    return values, codes


def _encode(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = pc.dictionary_encode(cells)
    whole = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    return whole.dictionary, whole.indices.to_numpy()


def inverse(order: np.ndarray) -> U32:
    """The inverse of a permutation."""
    places = np.empty(len(order), np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return places


def _sort_range(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, U32]:
    values, codes = encode(cells)
    order = pc.sort_indices(values).to_numpy()
    return values.take(order), gather(inverse(order), codes)


def _deal(piece: pa.ChunkedArray, first_row: int, bounds: np.ndarray) -> tuple[list[pa.Array], list[np.ndarray]]:
    """For each range, its cells and their rows in the column."""
    cells = piece.combine_chunks()
    home = np.searchsorted(bounds, _prefixes(cells, bounds.itemsize)).astype(np.uint8)
    order = np.argsort(home, kind="stable").astype(np.uint32)
    ends = np.cumsum(np.bincount(home, minlength=_RANGES)).tolist()
    dealt = cells.take(order)
    return [dealt[start:end] for start, end in zip([0, *ends], ends, strict=False)], np.split(
        order + first_row, ends[:-1]
    )


def _prefixes(cells: pa.Array, width: int) -> np.ndarray:
    """The first bytes of each cell, padded with zeros: apart from ties, they compare as the cells do."""
    cut = pc.binary_slice(cells.view(pa.binary()), 0, width).view(pa.string())
    return np.frombuffer(pc.ascii_rpad(cut, width, "\0").buffers()[2], f"S{width}", len(cells))
