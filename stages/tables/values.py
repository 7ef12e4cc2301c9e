"""Infers the types of the user's own columns. A column is numeric only if every cell is clearly a number."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.stages.model import as_numpy

from .rows import Rows, first, is_filled, tidy

# A metadata key of a column that stays text. Its value names the line and the cell that is not a number.
NOT_A_NUMBER = b"not_a_number"

_INTEGER = r"^[+-]?(0|[1-9][0-9]*)$"
_NUMBER = r"^[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$"  # 007 is a name
_GROUPED = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"


def typed_columns(rows: Rows) -> pa.Table:
    fields, columns = [], []
    for name, column in zip(rows.others.column_names, rows.others.columns, strict=True):
        if pa.types.is_nested(column.type):  # no expression can use it
            continue
        column, doubt = _from_text(rows, column) if rows.origin.unit == "line" else (_widened(column), None)
        fields.append(pa.field(name, column.type, metadata={NOT_A_NUMBER: doubt} if doubt else None))
        columns.append(column)
    return pa.table(columns, pa.schema(fields))


def _widened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Casts to the type that the column would get from a text file, so that the format makes no difference."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_integer(kind) and kind != pa.uint64():
        kind = pa.int64()
    elif pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        kind = pa.float64()
    elif pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        kind = pa.string()
    return column.cast(kind)


def _from_text(rows: Rows, column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str | None]:
    text = tidy(column, compose=True)
    text = pc.if_else(is_filled(text), text, None)

    def match(pattern: str) -> np.ndarray:
        return as_numpy(pc.match_substring_regex(text, pattern).fill_null(True))

    def doubt(row: int, cause: str) -> tuple[pa.ChunkedArray, str]:
        return text, f"{rows.origin.name}, line {rows.numbers[row]}: {text[row].as_py()!r} {cause}"

    integer = match(_INTEGER)
    if integer.all():
        try:
            return pc.ascii_ltrim(text, "+").cast(pa.int64()), None
        except pa.ArrowInvalid:
            return doubt(
                int(as_numpy(pc.abs(text.cast(pa.float64())).fill_null(0)).argmax()), "does not fit in 64 bits"
            )
    if match("(?i)^(true|false)$").all():
        return text.cast(pa.bool_()), None
    if (row := first(~match(_NUMBER))) is not None:
        return doubt(row, "is no plain number: write it as in -1234.5, with a decimal point and nothing else")
    if rows.decimal_comma_likely and (integer | match(_GROUPED)).all():
        return doubt(int(integer.argmin()), "may mean thousands in a file with semicolons: drop the point, or add a 0")
    return text.cast(pa.float64()), None
