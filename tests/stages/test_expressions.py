"""The `value` language."""

import math
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

from dyetrace.stages.measures.evaluate import evaluate
from dyetrace.stages.measures.functions import FUNCTIONS
from dyetrace.stages.model.errors import InputError

SINKS = pa.table(
    {
        "n": [7, -7, 0],
        "x": [0.5, -2.5, 4.0],
        "kind": ["sql", "shell", None],
        "Public": [True, False, True],
        "file size": [10, None, 30],
    }
)


def values(text, table=SINKS):
    return evaluate(text, table, len(table)).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "1 + 2 * 3 - 4",
        "-2 ** 2",
        "2 ** 3 ** 2",
        "2 ** -1",
        "10 - 3 - 2",
        "n / 2",
        "n // 2",
        "n % -4",
        "x // 2 + x % 2",
        "+n * -x",
        "n << 2 + 1",
        "n >> 1 & 3 | 8 ^ n",
        "~n",
        "-1 < n <= 7 != x",
        "not n > 0 or x > 1 and n == 7",
        ".5 + 1. + 1e3 + 2.5E-1 + 0xfF",
        "abs(n) + int(x) + round(x)",
        "max(n, x) - min(n, 1) + pow(n, 2)",
        "2 ** 63 + n",
        "2 ** 62 + 1 + n",
        "(2 ** 63 + 7) // 3 - n",
        "-9223372036854775808",
        "18446744073709551615 % 10",
        "2 ** 63 > n",
    ],
)
def test_operators_mean_what_they_do_in_python(text):
    assert values(text) == [eval(text, {"n": row["n"], "x": row["x"]}) for row in SINKS.to_pylist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("index", [0, 1, 2]),
        ("public + TRUE", [2, 1, 2]),
        ("~public", [0, 1, 0]),
        ("n > 0 xor x > 0 AND public", [0, 0, 1]),
        ("xor(n, 1)", [6, -8, 1]),
        ("where(kind == 'sql', 10, x)", [10.0, -2.5, 4.0]),
        ('where(public, kind, "") != ""', [1, 0, 0]),
        ("where(n != 0, 14 // n, -1)", [2, -2, -1]),
        ("where(public, 2 ** 63 + 1, 3)", [2**63 + 1, 3, 2**63 + 1]),
        ("n != 0 and 7 % n == 0", [1, 1, 0]),
        ("coalesce(`file size`, n)", [10, -7, 30]),
        ("minimum(n, 1) + maximum(n, -1)", [8, -8, 0]),
        ("sign(n) + floor(n)", [8, -8, 0]),
        ("recip(n)", [1 / 7, -1 / 7, math.inf]),
        ("isnan(log(x)) + bool(n)", [1, 2, 0]),
        ("fma(n, 2 ** 60, 1)", [7 * 2**60 + 1, 1 - 7 * 2**60, 1]),
        ("u32(n)", [7, 2**32 - 7, 0]),
        ("i32(n + 2 ** 31)", [7 - 2**31, 2**31 - 7, -(2**31)]),
        ("u64(n)", [7, 2**64 - 7, 0]),
        ("f32(16777217) + f64(n)", [16777223.0, 16777209.0, 16777216.0]),
        ("bitcast(x, u32)", [0x3F000000, 0xC0200000, 0x40800000]),
        ("bitcast(0x3F800000 + (index << 23), 'f32')", [1.0, 2.0, 4.0]),
        ("bitcast(bitcast(x, i64), f64)", [0.5, -2.5, 4.0]),
    ],
)
def test_values_and_their_types(text, expected):
    assert repr(values(text)) == repr(expected)


@pytest.mark.parametrize("name", [name for name, each in FUNCTIONS.items() if hasattr(math, name) and name != "fma"])
def test_functions_agree_with_the_math_module(name):
    arguments = [1.3 if name == "acosh" else 0.3, 2.0][: FUNCTIONS[name].arity]
    expected = float(getattr(math, name)(*arguments))
    assert values(f"{name}({', '.join(map(str, arguments))})") == pytest.approx(3 * [expected], rel=1e-14)


def test_fma_rounds_once():
    assert values("fma(0.1, 10, -1)")[0] == float(Fraction(0.1) * 10 - 1) != 0.1 * 10 - 1


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        (0, 0, 0x99BA4EFE_6B200159),
        (-1, -1, 0xBB002BE7_1CB996FC),
        (0x85A308D3_243F6A88, 0x03707344_13198A2E, 0x483DF7A0_C4923A9C),
    ],
)
def test_threefry_gives_the_known_answers_of_random123(counter, key, expected):
    assert values(f"threefry({counter}, {key})") == 3 * [expected]


def test_a_column_hides_a_constant_and_has_any_spelling_of_its_header():
    table = pa.table({"e": [1], "index": [10], "line_count": [100]})
    assert values("e + index + `Line Count` + LINE_count", table) == [211]


def test_no_sinks_and_no_columns():
    assert values("where(n > 0, threefry(n, 1) % 5, x ** 2)", SINKS.slice(0, 0)) == []
    np.testing.assert_array_equal(evaluate("index * 2", pa.table({}), 3), [0, 2, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a value, but found the end"),
        ("n x", "expected an operator, but found 'x' at character 3"),
        ("n = 1", "found '=' at character 3"),
        ("sqrt(n", r"expected '\)'"),
        ("n.real", "found '.'"),
        ("__import__('os')", "no function '__import__'"),
        ("sqr(n)", "did you mean 'sqrt'"),
        ("atan2(n)", "atan2 takes 2 arguments, not 1"),
        ("kin", "no column 'kin' .they have 'n', 'x', .*did you mean 'kind'"),
        ("kind", "column 'kind' is text"),
        ("kind == 1", "column 'kind' is text"),
        ("n + '1'", "'1' is text"),
        ("`file size`", "empty for 1 of the sinks, first at index 1"),
        ("coalesce(n + 1, 0)", "must be a column"),
        ("x ^ 2", r"a power is written \*\*"),
        ("1 // n", "divided by zero"),
        ("1 << n", "0 to 63 places"),
        ("n * 2 ** 61", "does not fit in 64 bits"),
        ("9 ** 9 ** 9", "does not fit in 64 bits"),
        ("2 ** 64", "does not fit in 64 bits"),
        (50 * "9", "does not fit in 64 bits"),
        ("-(2 ** 63) - 1", "does not fit in 64 bits"),
        ("int(1 / n)", "inf does not fit in i64"),
        ("u32(x)", "-2.0 does not fit in u32"),
        ("bitcast(x, n)", "must be one of i32"),
        pytest.param(5000 * "(" + "1" + 5000 * ")", "too deeply nested", id="deep"),
        pytest.param("+".join(5000 * "n"), "too long", id="long"),
    ],
)
def test_a_bad_expression_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        values(text)
