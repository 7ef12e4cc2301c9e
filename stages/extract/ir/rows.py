"""Tables of integers, as the analyses hold them: records in arrays, and rows that are grouped by an owner."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dyetrace.kernels.common import I64

Records = np.ndarray[Any, Any]


def record(columns: str) -> np.dtype:
    return np.dtype([(name, np.int32) for name in columns.split()])


def records(rows: Sequence[Sequence[int]], dtype: np.dtype) -> Records:
    return np.fromiter(chain.from_iterable(rows), np.int32).view(dtype)


def starts(counts: Sequence[int] | np.ndarray) -> I64:
    """Where each of these runs begins, and at last their total."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def ranges(first: np.ndarray, counts: np.ndarray) -> tuple[I64, I64]:
    """All members of these ranges, and for each the range that it is from."""
    origin = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(origin)) + (first - starts(counts)[:-1])[origin], origin


def spread(ptr: np.ndarray, owners: np.ndarray) -> tuple[I64, I64]:
    """The rows ptr[owner]:ptr[owner + 1] of each of these owners, and for each row its index in `owners`."""
    return ranges(ptr[owners], ptr[owners + 1] - ptr[owners])


def distinct(keys: I64) -> I64:
    """`np.unique`, by sorting. NumPy's own hashes them, which for packed pairs is many times slower."""
    keys = np.sort(keys)
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


def among(keys: I64, known: I64) -> np.ndarray:
    """Likewise `np.isin`."""
    known = np.sort(known)
    return known.take(np.searchsorted(known, keys), mode="clip") == keys if len(known) else np.zeros(len(keys), bool)


class Groups(NamedTuple):
    """Owner i has members[ptr[i]:ptr[i + 1]]."""

    ptr: I64
    members: I64


def grouped(owners: np.ndarray, members: np.ndarray, count: int) -> Groups:
    return Groups(
        starts(np.bincount(owners, minlength=count)), members[np.argsort(owners, kind="stable")].astype(np.int64)
    )
