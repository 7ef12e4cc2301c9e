"""A rollup: a value for each sink, grouped by one of the sinks' columns. It runs on the host, in sink order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import U32
from dyetrace.stages.model import InputError, as_numpy, number

from .columns import as_text, find_column, no_such_column
from .encodings import GO_FLOAT
from .evaluate import evaluate
from .integers import sum_fits


def rollup(by: str, value: str, combine: str, columns: pa.Table, hits: U32) -> pa.Table:
    """A row for each value of column `by`, in order. Sinks with an empty cell there make a last row."""
    try:
        name = find_column(by, columns.column_names)
        if name is None:
            raise no_such_column(by, columns.column_names)
        values = evaluate(value, columns, len(hits), {"hits": hits})
        order, starts = _group(columns, name)
        with np.errstate(all="ignore"):
            combined = _combine(combine, values[order], starts)
    except InputError as error:
        raise InputError(f"rollup by {by!r}, value {value!r}: {error}") from None
    return pa.table([columns[name].take(order[starts]), pa.array(combined)], names=[by, "value"])


def _group(columns: pa.Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Returns the sinks stably sorted by group, and where each group starts. Text keys sort as node names do."""
    keys = columns[name]
    if not (pa.types.is_integer(keys.type) or pa.types.is_floating(keys.type)):
        _, (ids,) = number(as_text(columns, name))
        keys = pa.array(ids, mask=as_numpy(keys.is_null()))
    ranks = as_numpy(pc.rank(keys, tiebreaker="dense")).astype(np.int64)
    order = np.argsort(ranks, kind="stable")
    return order, np.flatnonzero(np.diff(ranks[order], prepend=0))


def _combine(combine: str, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    if combine == "set":
        return values[np.roll(starts, -1) - 1]
    if combine == "add" and values.dtype.kind != "f" and not sum_fits(values, starts):
        raise InputError(f"a sum overflows 64 bits; {GO_FLOAT}")
    return {"add": np.add, "max": np.maximum, "min": np.minimum}[combine].reduceat(values, starts)
