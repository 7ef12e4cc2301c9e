"""The table that maps each operator and function of a `value` expression to a library function.

A value is an array of one of four types: truth (bool), integer (see integers.py), real (float64) or text (object).
Arguments are promoted from truth to integer to real, until the function has an implementation for their type.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dyetrace.stages.model import InputError

from .integers import cast, exactly, narrow, threefry

Form = Callable[..., np.ndarray]

TYPES = {name: np.dtype(f"{name[0]}{int(name[1:]) // 8}") for name in ("i32", "u32", "i64", "u64", "f32", "f64")}
TYPES |= {"int": TYPES["i64"], "float": TYPES["f64"]}


@dataclass(frozen=True)
class Function:
    arity: int
    real: Form | None = None
    integer: Form | None = None
    truth: Form | None = None
    text: Form | None = None


def _on_integers(form: Form, size: Form) -> Form:
    """`size` estimates the result from the arguments as floats."""
    return lambda *arguments: exactly(form, *arguments, estimate=size(*(each.astype(np.float64) for each in arguments)))


def _unsigned(form: Form) -> Form:
    """For a function that is never larger than uint64 allows, nor negative, unless an argument is negative."""

    def on_integers(*arguments: np.ndarray) -> np.ndarray:
        if any(each.dtype == np.uint64 for each in arguments) and all(each.min(initial=0) >= 0 for each in arguments):
            return narrow(form(*(each.view(np.uint64) for each in arguments)))
        return _on_integers(form, _first)(*arguments)

    return on_integers


def _arithmetic(arity: int, form: Form) -> Function:
    return Function(arity, form, _on_integers(form, form))


def _first(values: np.ndarray, *_: np.ndarray) -> np.ndarray:
    return values


def _division(form: Form) -> Function:
    def on_integers(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if not b.all():
            raise InputError("an integer is divided by zero")
        return _unsigned(form)(a, b)

    return Function(2, form, on_integers)


def _shift(form: Form) -> Function:
    def on_integers(a: np.ndarray, places: np.ndarray) -> np.ndarray:
        if ((places < 0) | (places > 63)).any():
            raise InputError("a shift must be by 0 to 63 places")
        return form(a, places)

    return Function(2, integer=on_integers)


def _integer_power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    return np.float_power(base, exponent) if (exponent < 0).any() else _on_integers(np.power, np.power)(base, exponent)


def _integer_fma(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return _on_integers(lambda a, b, c: a * b + c, lambda a, b, c: abs(a * b) + abs(c))(a, b, c)


def _fma(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    from .fused import fma

    return fma(a, b, c)


def _special(name: str, values: np.ndarray) -> np.ndarray:
    import scipy.special

    return getattr(scipy.special, name)(values)


def _bitwise(form: Form) -> Function:
    return Function(2, integer=_unsigned(form), truth=form)


def _any_number(arity: int, form: Form, text: Form | None = None) -> Function:
    return Function(arity, form, form, text=text)


_REAL = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"

FUNCTIONS = {
    "+": _arithmetic(2, np.add),
    "-": _arithmetic(2, np.subtract),
    "*": _arithmetic(2, np.multiply),
    "/": Function(2, np.divide),
    "//": _division(np.floor_divide),
    "%": _division(np.remainder),
    "**": Function(2, np.power, _integer_power),
    "neg": _arithmetic(1, np.negative),
    "pos": _any_number(1, _first),
    "<": _any_number(2, np.less),
    "<=": _any_number(2, np.less_equal),
    ">": _any_number(2, np.greater),
    ">=": _any_number(2, np.greater_equal),
    "==": _any_number(2, np.equal, text=operator.eq),
    "!=": _any_number(2, np.not_equal, text=operator.ne),
    "not": _any_number(1, np.logical_not),
    "&": _bitwise(np.bitwise_and),
    "|": _bitwise(np.bitwise_or),
    "^": _bitwise(np.bitwise_xor),
    "xor": _bitwise(np.bitwise_xor),
    "~": Function(1, integer=_on_integers(np.invert, _first), truth=np.invert),
    "<<": _shift(_on_integers(np.left_shift, lambda a, places: a * 2**places)),
    ">>": _shift(_unsigned(np.right_shift)),
    "abs": _arithmetic(1, np.abs),
    "sign": _arithmetic(1, np.sign),
    "minimum": _arithmetic(2, np.minimum),
    "maximum": _arithmetic(2, np.maximum),
    "recip": Function(1, np.reciprocal),
    "atan2": Function(2, np.atan2),
    "hypot": Function(2, np.hypot),
    "fma": Function(3, _fma, _integer_fma),
    "threefry": Function(2, integer=threefry),
    "isnan": _any_number(1, np.isnan),
    "bool": _any_number(1, partial(np.not_equal, 0)),
    **{name: Function(1, getattr(np, name)) for name in _REAL.split()},
    **{name: Function(1, partial(_special, name)) for name in ("erf", "erfc")},
    **{name: Function(1, getattr(np, name), _first) for name in ("floor", "ceil", "trunc", "round")},
    **{name: _any_number(1, partial(cast, dtype=dtype)) for name, dtype in TYPES.items()},
}

SYNONYMS = {"min": "minimum", "max": "maximum", "pow": "**", "reciprocal": "recip", "rint": "round"}
SYNONYMS |= {f"arc{name[1:]}": name for name in ("asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh")}
FUNCTIONS |= {synonym: FUNCTIONS[name] for synonym, name in SYNONYMS.items()}
