"""Turns the sinks' columns, as `ingest` typed them, into the values of an expression."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dyetrace.stages.model import InputError, as_numpy, column_key, did_you_mean
from dyetrace.stages.tables import NOT_A_NUMBER

from .integers import widen


@dataclass(frozen=True)
class Column:
    values: np.ndarray
    empty: np.ndarray
    why_text: str = ""  # for a text column, the file, line and cell that is not a number


def find_column(name: str, names: Iterable[str]) -> str | None:
    return next((each for each in names if column_key(each) == column_key(name)), None)


def no_such_column(name: str, names: list[str]) -> InputError:
    known = f" (they have {', '.join(map(repr, names))})" if names else ""
    return InputError(f"the sinks have no column {name!r}{known}{did_you_mean(name, names)}")


def read_column(table: pa.Table, name: str) -> Column:
    cells = table[name]
    empty = as_numpy(cells.is_null())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_boolean(cells.type):
        return Column(widen(as_numpy(cells.fill_null(pa.scalar(0).cast(cells.type)))), empty)
    why_text = (table.field(name).metadata or {}).get(NOT_A_NUMBER, b"").decode()
    return Column(as_numpy(as_text(table, name)), empty, why_text)


def as_text(table: pa.Table, name: str) -> pa.ChunkedArray:
    try:
        return table[name].cast(pa.string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(f"column {name!r} holds {table[name].type}, which is neither numbers nor text") from None
