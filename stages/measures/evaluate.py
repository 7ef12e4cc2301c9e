"""Evaluates a `value` expression for each sink, on the host, a slice of a column at a time.

`where`, `coalesce`, `and`, `or` and chained comparisons evaluate an operand only for the sinks that need it, so they
can guard a division by zero or an empty cell.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import I64, SLICE_ROWS, in_parallel_part, slices
from dyetrace.stages.model import InputError, did_you_mean

from .columns import Column, find_column, no_such_column, read_column
from .functions import FUNCTIONS, TYPES
from .integers import bitcast, narrow
from .syntax import Call, Chain, Constant, Expression, Name, parse

CONSTANTS = {"true": True, "false": False, "pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}
ARITY = {"where": 3, "coalesce": 2, "and": 2, "or": 2, "bitcast": 2}
ARITY |= {name: function.arity for name, function in FUNCTIONS.items()}


def evaluate(text: str, table: pa.Table, sinks: int, given: Mapping[str, np.ndarray] | None = None) -> np.ndarray:
    """Returns an integer or a float64 for each sink. `given` has further columns, which shadow the table's."""
    try:
        expression, evaluator = parse(text), _Evaluator(table, given or {})

        def of(rows: slice) -> np.ndarray:
            with np.errstate(all="ignore"):
                values = evaluator.number(expression, np.arange(rows.start, rows.stop))
            return values.astype(np.int64) if values.dtype == np.bool_ else values

        values = _by_slices(of, sinks) if sinks > SLICE_ROWS and not _may_change_type(expression) else None
        return of(slice(0, sinks)) if values is None else values
    except RecursionError:
        raise InputError("the expression is too long or too deeply nested") from None


def _by_slices(of: Callable[[slice], np.ndarray], sinks: int) -> np.ndarray | None:
    """On every core. None if that fails or the slices differ in type: the whole decides the type or the error."""

    def fill(rows: slice) -> bool:
        if is_alike := (piece := of(rows)).dtype == values.dtype:
            values[rows] = piece
        return is_alike

    with suppress(InputError):
        values = np.empty(sinks, of(slice(0, SLICE_ROWS)).dtype)
        if all(in_parallel_part(1, fill, slices(sinks))):
            return values
    return None


def _may_change_type(expression: Expression) -> bool:
    """A power of integers is a float for every sink if the exponent is negative for one."""
    match expression:
        case Call("**" | "pow", (_, exponent)) if not isinstance(exponent, Constant):
            return True
        case Call(_, parts) | Chain(_, parts):
            return any(map(_may_change_type, parts))
    return False


class _Evaluator:
    def __init__(self, table: pa.Table, given: Mapping[str, np.ndarray]) -> None:
        self.table = table
        self.names = [*given, *table.column_names]
        self.columns = {name: Column(narrow(each), np.zeros(len(each), np.bool_)) for name, each in given.items()}

    def value(self, expression: Expression, rows: I64) -> np.ndarray:
        match expression:
            case Constant(constant):
                return _repeat(constant, len(rows))
            case Name(name):
                return self.named(name, rows)
            case Call(function, arguments):
                _check_call(function, len(arguments))
                return self.call(function, arguments, rows)
            case Chain(symbols, operands):
                return self.chain(symbols, operands, rows)

    def number(self, expression: Expression, rows: I64) -> np.ndarray:
        values = self.value(expression, rows)
        self.check_text([expression], [values], allowed=False)
        return values

    def named(self, name: str, rows: I64) -> np.ndarray:
        if find_column(name, self.names) is None:
            if name.lower() == "index":
                return rows
            if name.lower() in CONSTANTS:
                return _repeat(CONSTANTS[name.lower()], len(rows))
        column = self.column(name)
        empty = rows[column.empty[rows]]
        if len(empty) and not _is_text(column.values):
            raise InputError(
                f"column {name!r} is empty for {len(empty):,} of the sinks, first at index {empty[0]}; "
                f"coalesce({name}, 0) gives those a value"
            )
        return column.values[rows]

    def column(self, name: str) -> Column:
        found = find_column(name, self.names)
        if found is None:
            raise no_such_column(name, self.names)
        if found not in self.columns:
            self.columns[found] = read_column(self.table, found)
        return self.columns[found]

    def call(self, function: str, arguments: Sequence[Expression], rows: I64) -> np.ndarray:
        match function, arguments:
            case "where", (condition, yes, no):
                return self.choose(self.number(condition, rows) != 0, yes, no, rows)
            case "coalesce", (Name(name) as column, otherwise):
                return self.choose(~self.column(name).empty[rows], column, otherwise, rows)
            case "coalesce", _:
                raise InputError("the first argument of coalesce must be a column")
            case "and" | "or", (left, right):
                truth = self.number(left, rows) != 0
                undecided = truth == (function == "and")
                truth[undecided] = self.number(right, rows[undecided]) != 0
                return truth
            case "bitcast", (value, target):
                return bitcast(self.number(value, rows), _type_named(target))
        values = [self.value(each, rows) for each in arguments]
        self.check_text(arguments, values, allowed=FUNCTIONS[function].text is not None)
        return _apply(function, values)

    def chain(self, symbols: Sequence[str], operands: Sequence[Expression], rows: I64) -> np.ndarray:
        truth, left = np.ones(len(rows), np.bool_), self.value(operands[0], rows)
        for index, symbol in enumerate(symbols):
            right = self.value(operands[index + 1], rows[truth])
            self.check_text(operands[index : index + 2], [left, right], allowed=FUNCTIONS[symbol].text is not None)
            holds = _apply(symbol, [left, right])
            truth[truth.copy()], left = holds, right[holds]
        return truth

    def choose(self, condition: np.ndarray, yes: Expression, no: Expression, rows: I64) -> np.ndarray:
        branches = [self.value(yes, rows[condition]), self.value(no, rows[~condition])]
        self.check_text([yes, no], branches, allowed=True)
        return _interleave(condition, *branches)

    def check_text(self, arguments: Sequence[Expression], values: list[np.ndarray], *, allowed: bool) -> None:
        """Refuses text where it is not allowed, and text that is mixed with numbers."""
        texts = [argument for argument, each in zip(arguments, values, strict=True) if _is_text(each)]
        if not texts or (allowed and len(texts) == len(values)):
            return
        match texts[0]:
            case Name(name):
                why = self.column(name).why_text
                raise InputError(f"column {name!r} is text, where a number is needed" + (f" ({why})" if why else ""))
            case Constant(text):
                raise InputError(f"{text!r} is text, where a number is needed")
        raise InputError("a branch gives text, where a number is needed")


def _apply(name: str, values: list[np.ndarray]) -> np.ndarray:
    function, kinds = FUNCTIONS[name], {each.dtype.kind for each in values}
    if kinds == {"O"} and function.text:
        return function.text(*values)
    if kinds == {"b"} and function.truth:
        return function.truth(*values)
    if "f" not in kinds and function.integer:
        return function.integer(*map(narrow, values))
    if function.real:
        return function.real(*(each.astype(np.float64, copy=False) for each in values))
    raise InputError(f"{name!r} takes integers, not floats" + ("; a power is written **" if name == "^" else ""))


def _repeat(constant: int | float | str, count: int) -> np.ndarray:
    one = np.array([constant], object if type(constant) in (int, str) else None)
    return np.full(count, (narrow(one) if type(constant) is int else one)[0], object if type(constant) is str else None)


def _interleave(condition: np.ndarray, yes: np.ndarray, no: np.ndarray) -> np.ndarray:
    mixed_signs = {yes.dtype.kind, no.dtype.kind} == {"i", "u"}  # NumPy would make floats of these
    values = np.empty(len(condition), object if mixed_signs else np.result_type(yes, no))
    values[condition], values[~condition] = yes, no
    return narrow(values) if mixed_signs else values


def _type_named(expression: Expression) -> np.dtype:
    match expression:
        case Name(name) | Constant(str(name)) if name in TYPES:
            return TYPES[name]
    raise InputError(f"the second argument of bitcast must be one of {', '.join(TYPES)}")


def _check_call(function: str, count: int) -> None:
    if function not in ARITY:
        raise InputError(f"there is no function {function!r}{did_you_mean(function, ARITY)}")
    if count != ARITY[function]:
        raise InputError(f"{function} takes {ARITY[function]} argument{'s' * (ARITY[function] > 1)}, not {count}")


def _is_text(values: np.ndarray) -> bool:
    return values.dtype == object
