"""Numbers names in node order: integers first and by value, then other text by code point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import I64, U32

from .string_sort import inverse, sort_distinct

Cells: TypeAlias = pa.Array | pa.ChunkedArray  # of text, with no nulls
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
            return _positions(cells, self.texts)
        if self.integers is not None:
            return search(self.integers, whole_numbers(cells, padded=False))
        values = whole_numbers(cells, padded=True)
        return np.where(values < self.size, values, ABSENT)


def number(*columns: Cells) -> tuple[Vocabulary, list[U32]]:
    """Returns the vocabulary of these columns, and each column as ids into it."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    cells = pa.chunked_array(chunks, pa.string())
    if all(_are_whole(chunk, padded=False).false_count == 0 for chunk in chunks):
        integers, ids = rank(as_numpy(cells.cast(pa.int64())))
        vocabulary = Vocabulary(len(integers), integers=integers)
    else:
        texts, codes = sort_distinct(cells)
        order = _node_order(texts)
        vocabulary, ids = Vocabulary(len(texts), texts=texts.take(order)), inverse(order)[codes]
    return vocabulary, split_like(ids, columns)


def encode(cells: Cells) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in order of appearance, and the position among them of each cell."""
    encoded = pc.dictionary_encode(cells)
    whole = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    return whole.dictionary, as_numpy(whole.indices)


def rank(keys: I64) -> tuple[I64, U32]:
    """Like np.unique with return_inverse, for keys that are not negative. It sorts only the distinct keys."""
    bound = int(keys.max(initial=0)) + 1
    if bound <= 4 * len(keys):
        present = np.zeros(bound, bool)
        present[keys] = True
        return np.flatnonzero(present), (np.cumsum(present, dtype=np.uint32) - np.uint32(1))[keys]
    values, codes = encode(pa.array(keys))
    distinct = as_numpy(values)
    order = np.argsort(distinct)
    return distinct[order], inverse(order)[codes]


def search(ascending: np.ndarray, keys: np.ndarray) -> I64:
    """The position of each key, or ABSENT."""
    if not len(ascending):
        return np.full(len(keys), ABSENT)
    at = np.searchsorted(ascending, keys).clip(max=len(ascending) - 1)
    return np.where(ascending[at] == keys, at, ABSENT)


def whole_numbers(cells: Cells, *, padded: bool) -> I64:
    """The value of each cell of digits, or ABSENT. `padded` allows leading zeros."""
    whole = _are_whole(cells, padded=padded)
    return as_numpy((cells if pc.all(whole).as_py() else pc.if_else(whole, cells, str(ABSENT))).cast(pa.int64()))


def split_like(values: np.ndarray, parts: Sequence[Cells | np.ndarray]) -> list[np.ndarray]:
    """Undoes the concatenation of `parts`."""
    return np.split(values, np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64))


def as_numpy(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def _are_whole(cells: Cells, *, padded: bool) -> pa.Array:
    length = pc.binary_length(cells)
    whole = pc.and_(pc.ascii_is_decimal(cells), pc.less_equal(length, _MAX_DIGITS))
    return whole if padded else pc.and_not(whole, pc.and_(pc.starts_with(cells, "0"), pc.greater(length, 1)))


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
    return found[codes]
