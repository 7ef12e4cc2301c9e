"""A measure: a value for each sink, reduced over the sinks that each source reaches."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import U32, U64, Fold, progress_part
from dyetrace.stages.model import InputError

from . import encodings
from .by_row import ORDER_FREE, RowFold, by_row
from .encodings import Decoded, Encoded, Key
from .evaluate import evaluate
from .moments import decode_moments, encode_moments
from .options import column_names


@dataclass(frozen=True)
class Measure:
    name: str
    reduce: str
    fold: Fold
    key: tuple[np.ndarray, ...]  # what turns the fold's result back into numbers

    @property
    def names_a_sink(self) -> bool:
        """Whether the result is a position among the sinks."""
        return self.reduce in ("argmax", "argmin")

    @property
    def is_order_free(self) -> bool:
        return self.fold.code in ORDER_FREE

    def by_row(self, sink_rows: U32, weights: U32) -> RowFold:
        return by_row(self.fold, sink_rows, weights)


@dataclass(frozen=True)
class Measures:
    """Those of one query."""

    each: tuple[Measure, ...]


@dataclass(frozen=True)
class Reducer:
    encode: Callable[[np.ndarray], Encoded]
    decode: Callable[[Fold, Key, U64, U32], Decoded]
    has_identity: bool = False


def _extreme(*, largest: bool, position: bool) -> Reducer:
    encode = partial(encodings.encode_extreme, largest=largest)
    return Reducer(encode, encodings.decode_position if position else encodings.decode_extreme)


REDUCERS = {
    "sum": Reducer(encodings.encode_sum, encodings.decode_sum, has_identity=True),
    "prod": Reducer(encodings.encode_prod, encodings.decode_prod, has_identity=True),
    "max": _extreme(largest=True, position=False),
    "min": _extreme(largest=False, position=False),
    "argmax": _extreme(largest=True, position=True),
    "argmin": _extreme(largest=False, position=True),
    "logsumexp": Reducer(encodings.encode_logsumexp, encodings.decode_logsumexp),
    "moments": Reducer(encode_moments, decode_moments),
}


def prepare_measure(name: str, value: str, reduce: str, columns: pa.Table, sinks: int) -> Measure:
    """`columns` has a row for each sink, in node order, or no column at all."""
    try:
        with progress_part(0.8):
            values = evaluate(value, columns, sinks)
        with np.errstate(all="ignore"):
            return Measure(name, reduce, *REDUCERS[reduce].encode(values))
    except InputError as error:
        raise InputError(f"measure {name!r}, value {value!r}: {error}") from None


def finish_measure(measure: Measure, raw: U64, reached: U32) -> dict[str, pa.Array]:
    """The measure's columns, from an engine's result for each source. A source that reaches nothing may get null."""
    reducer = REDUCERS[measure.reduce]
    with np.errstate(all="ignore"):
        results = reducer.decode(measure.fold, measure.key, raw, reached)
    empty = None if reducer.has_identity else reached == 0
    names = column_names(measure.name, measure.reduce)
    return {name: pa.array(values, mask=empty) for name, values in zip(names, results, strict=True)}
