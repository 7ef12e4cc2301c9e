"""Refuses two spellings that are almost surely one name, since they would silently cut the graph."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.stages.model import ABSENT, InputError, Vocabulary, as_numpy, encode
from dyetrace.stages.tables import Rows, first

_AS_A_FLOAT = r"^-?[0-9]+(\.0+|(\.[0-9]+)?[eE]\+[0-9]+)$"
_DOTTED = r"^[0-9]+\.[0-9]*[1-9][0-9]*$"


def refuse_twins(part: str, names: Vocabulary, columns: Iterable[tuple[Rows, str]]) -> None:
    """`columns` are those that the names came from."""
    if names.texts is None or not (twins := _decimal_twins(names, names.texts) or _look_alikes(names.texts)):
        return
    usual, odd = twins
    cause = f"{usual!a} and {odd!a} would be two different {part}s, as names are text; write each name in one way"
    for rows, column in columns:
        if (row := first(as_numpy(pc.equal(rows[column], odd)))) is not None:
            rows.fail(row, cause)
    raise InputError(cause)


def refuse_quoted_file(rows: Rows, names: Vocabulary) -> None:
    """Some formats have no quoting. If such a file was saved with every name in quotes, it would meet no other file."""
    if len(rows) and all(pc.all(pc.match_like(rows[end], '"%"')).as_py() for end in ("src", "dst")):
        bare = [names.find(pc.utf8_slice_codeunits(rows[end], 1, -1)) for end in ("src", "dst")]
        if (row := first((bare[0] != ABSENT) | (bare[1] != ABSENT))) is not None:
            cause = "this file has all names in quotes, which are part of them, and another file has them without"
            rows.fail(row, f"{cause}; write each name in one way")


def _look_alikes(texts: pa.Array) -> tuple[str, str] | None:
    """Names that differ only in invisible characters, or in compatibility forms such as full-width digits."""
    is_ascii = pc.string_is_ascii(texts)
    if not is_ascii.false_count:
        return None
    others = texts.filter(pc.invert(is_ascii))
    plain = pc.utf8_normalize(pc.replace_substring_regex(others, r"\p{Cf}", ""), "NFKD")
    rivals = texts.filter(pc.and_(is_ascii, pc.is_in(texts, plain)))
    _, codes = encode(pa.concat_arrays([rivals, plain]))
    if (at := first(np.bincount(codes)[codes] > 1)) is None:
        return None
    one, other = pa.concat_arrays([rivals, others]).filter(codes == codes[at])[:2].to_pylist()
    return one, other


def _decimal_twins(names: Vocabulary, texts: pa.Array) -> tuple[str, str] | None:
    """pandas may write 1 as 1.0, and R 100000 as 1e+05. Beside a name such as 1.1, though, 1.0 is a name too."""
    numeric = texts.filter(pc.less(texts, ":"))  # digits and signs sort before it; a pattern is far slower
    decimals = numeric.filter(pc.match_substring_regex(numeric, _AS_A_FLOAT))
    if not len(decimals) or pc.match_substring_regex(numeric, _DOTTED).true_count:
        return None
    values = decimals.cast(pa.float64())
    integers = values.cast(pa.int64(), safe=False)
    same = as_numpy(integers) == as_numpy(values)
    at = first(same & (names.find(integers.cast(pa.string())) != ABSENT))
    return None if at is None else (str(integers[at]), str(decimals[at]))
