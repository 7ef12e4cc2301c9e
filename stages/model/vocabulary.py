"""Numbers names in node order: integers first and by value, then other text by code point."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import I64, U32, by_slices, gather, in_parallel, progress_part, slices

from .ranks import rank
from .string_sort import encode, inverse, sort_distinct

Cells: TypeAlias = pa.Array | pa.ChunkedArray  # with no nulls: text, or uint32 for names that are those numbers
ABSENT = -1
_MAX_DIGITS = 18  # what always fits in 63 bits


@dataclass(frozen=True)
class Vocabulary:
    """Distinct names in node order. With neither `integers` nor `texts`, they are 0 to size - 1, as under a shape."""

    size: int
    integers: I64 | None = None
    texts: pa.Array | None = None

    def names(self, ids: np.ndarray) -> pa.Array:
        if self.texts is not None:
            return self.texts.take(ids)
        if len(ids) > 2 * self.size:  # copying a name costs less than printing it
            return self.all().take(ids)
        return pa.array(ids if self.integers is None else self.integers[ids]).cast(pa.string())

    def all(self) -> pa.Array:
        return self.names(np.arange(self.size))

    def find(self, cells: Cells) -> I64:
        """The id of each name, or ABSENT."""
        if self.texts is not None:
            return _positions(as_text(cells), self.texts)
        if self.integers is not None:
            return by_slices(partial(search, self.integers), np.int64, whole_numbers(cells, padded=False))
        values = whole_numbers(cells, padded=True)
        return by_slices(lambda some: np.where(some < self.size, some, ABSENT), np.int64, values)


def number(*columns: Cells, share: float = 0) -> tuple[Vocabulary, list[U32]]:
    """Returns the vocabulary of these columns, and each column as ids into it. `share` is of the enclosing work."""
    if (values := _as_integers(columns)) is not None:
        integers, ids = rank(values)
        return Vocabulary(len(integers), integers=integers), ids
    chunks = [chunk for column in map(as_text, columns) for chunk in getattr(column, "chunks", [column])]
    with progress_part(share):
        texts, codes = sort_distinct(pa.chunked_array(chunks, pa.string()))
    order = _node_order(texts)
    return Vocabulary(len(texts), texts=texts.take(order)), _split_like(gather(inverse(order), codes), columns)


def _as_integers(columns: Sequence[Cells]) -> list[np.ndarray] | None:
    """The columns' values, if every name is a whole number as it is usually written."""
    if any(whole_numbers(column[:1], padded=False).min(initial=0) == ABSENT for column in columns):
        return None
    values = [as_numpy(column) if is_numbers(column) else whole_numbers(column, padded=False) for column in columns]
    return None if any(each.dtype == np.int64 and each.min(initial=0) == ABSENT for each in values) else values


def is_numbers(cells: Cells) -> bool:
    return cells.type == pa.uint32()


def as_text(cells: Cells) -> Cells:
    if not is_numbers(cells):
        return cells
    pieces = in_parallel(lambda rows: pa.array(as_numpy(cells[rows])).cast(pa.string()), slices(len(cells)))
    return pa.chunked_array(pieces, pa.string())


def search(ascending: np.ndarray, keys: np.ndarray) -> I64:
    """The position of each key, or ABSENT."""
    if not len(ascending):
        return np.full(len(keys), ABSENT)
    at = np.searchsorted(ascending, keys).clip(max=len(ascending) - 1)
    return np.where(ascending[at] == keys, at, ABSENT)


def whole_numbers(cells: Cells, *, padded: bool) -> I64:
    """The value of each cell of digits, or ABSENT. `padded` allows leading zeros."""

    def parse(some: Cells) -> np.ndarray:
        whole = _are_whole(some, padded=padded)
        return as_numpy((some if pc.all(whole).as_py() else pc.if_else(whole, some, str(ABSENT))).cast(pa.int64()))

    return by_slices(as_numpy if is_numbers(cells) else parse, np.int64, cells)


def _split_like(values: np.ndarray, parts: Sequence[Cells]) -> list[np.ndarray]:
    """Undoes the concatenation of `parts`."""
    return np.split(values, np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64))


def as_numpy(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def _are_whole(cells: Cells, *, padded: bool) -> pa.Array:
    length = pc.binary_length(cells)
    whole = pc.and_(pc.ascii_is_decimal(cells), pc.less_equal(length, pa.scalar(_MAX_DIGITS, pa.int32())))
    if padded:
        return whole
    return pc.and_not(whole, pc.and_(pc.starts_with(cells, "0"), pc.greater(length, pa.scalar(1, pa.int32()))))


def _node_order(texts: pa.Array) -> I64:
    """Moves the integers among sorted texts to the front, by value. Equal ones, as 007 and 7, keep their order."""
    natural = as_numpy(pc.ascii_is_decimal(texts))
    negative = as_numpy(pc.starts_with(texts, "-"))
    negative[negative] = as_numpy(pc.match_substring_regex(texts.filter(negative), "^-[0-9]+$"))
    order = []
    for chosen, direction in ((negative, "descending"), (natural, "ascending")):
        digits = pc.ascii_ltrim(texts.filter(chosen), "-0")  # compared as text, since they may be of any length
        keys = pa.table({"length": pc.binary_length(digits), "digits": digits})
        by_value = pc.sort_indices(keys, [("length", direction), ("digits", direction)])
        order.append(np.flatnonzero(chosen)[as_numpy(by_value)])
    return np.concatenate([*order, np.flatnonzero(~(natural | negative))])


def _positions(cells: Cells, texts: pa.Array) -> I64:
    """Hashes the names asked for and scans the vocabulary, which is usually far the larger."""
    wanted, codes = encode(cells)
    matches = pc.index_in(texts, value_set=wanted)
    found = np.full(len(wanted), ABSENT)
    found[as_numpy(matches.drop_null())] = np.flatnonzero(as_numpy(matches.is_valid()))
    return gather(found, codes)
