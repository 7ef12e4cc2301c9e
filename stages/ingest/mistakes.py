"""Warnings about rules that are valid, and probably not what was meant."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import CALL, PLAIN, U8, U32, by_slices, chosen, gather
from dyetrace.stages.model import ABSENT, Vocabulary, as_numpy, encode
from dyetrace.stages.tables import Rows, first

from .ids import Ids
from .marks import has_site

_AS_A_FLOAT = r"^-?[0-9]+(\.0+|(\.[0-9]+)?[eE]\+[0-9]+)$"


def warn_of_rules(tables: Mapping[str, Rows], ids: Ids, leads_on: np.ndarray, warnings: list[str]) -> None:
    """`leads_on` marks the blocks that have an outgoing intra edge."""
    kills_zero = ids["kill", "fact"] == gather(ids.zero, ids["kill", "proc"])
    if kills_zero.any():
        cause = "kills the zero fact, so no gen rule fires along the paths that follow"
        warnings.append(tables["kill"].note(kills_zero, cause))
    for table in ("gen", "flow"):
        rows, stuck = tables[table], ~gather(leads_on, ids[table, "block"])
        if (row := first(stuck)) is not None:
            block = f"block {rows.cell('block', row)!r} of {rows.cell('proc', row)!r}"
            warnings.append(rows.note(stuck, f"{block} has no way out by an intra edge, so this {table} does nothing"))
    blockless = gather(np.diff(ids.block_ptr) == 0, ids["facts", "proc"])
    if (row := first(blockless)) is not None:
        cause = f"no rule names the procedure {tables['facts'].cell('proc', row)!r}, so it has no nodes"
        warnings.append(tables["facts"].note(blockless, cause))
    for part, names in zip(ids.numbering.parts, ids.numbering.vocabularies, strict=True):
        warn_of_twins(part, names, warnings)


def warn_of_calls(inter: Rows, passes: np.ndarray, kind: U8, site: U32, ids: Ids, warnings: list[str]) -> None:
    """`passes` marks the rows with facts."""
    if (kind == PLAIN).any():
        cause = "with no kind, an inter row is a plain edge, which makes queries context-insensitive"
        warnings.append(inter.note(kind == PLAIN, f"{cause}; give calls and returns a kind and a site"))
    caller = np.empty(len(inter), np.uint32)
    for table, rows in (("inter", ~passes), ("passes", passes)):
        caller[rows] = by_slices(
            np.where, np.uint32, chosen(kind, rows) == CALL, ids[table, "src_proc"], ids[table, "dst_proc"]
        )
    sited = has_site(kind)
    first_caller = np.full(int(site.max(initial=0)) + 1, np.iinfo(np.uint32).max, np.uint32)
    np.minimum.at(first_caller, chosen(site, sited), chosen(caller, sited))
    shared = sited & (caller != gather(first_caller, site))
    if (row := first(shared)) is not None:
        one, other = ids.numbering.vocabularies[0].names(np.array([first_caller[site[row]], caller[row]])).to_pylist()
        cause = f"the site {inter.cell('site', row)!r} is in several callers, {one!r} and {other!r}"
        effect = "a site's name holds for the whole program, so a call from one may return to the other"
        warnings.append(inter.note(shared, f"{cause}: {effect}"))


def warn_of_twins(part: str, names: Vocabulary, warnings: list[str]) -> None:
    """Two spellings of one name would silently disconnect the graph."""
    if names.texts is not None:
        _warn_of_decimal_twins(part, names, names.texts, warnings)
        _warn_of_look_alikes(part, names.texts, warnings)


def _warn_of_look_alikes(part: str, texts: pa.Array, warnings: list[str]) -> None:
    """Warns of names that differ only in invisible characters, or in compatibility forms such as full-width digits."""
    is_ascii = pc.string_is_ascii(texts)
    if not is_ascii.false_count:
        return
    others = texts.filter(pc.invert(is_ascii))
    plain = pc.utf8_normalize(pc.replace_substring_regex(others, r"\p{Cf}", ""), "NFKD")
    rivals = texts.filter(pc.and_(is_ascii, pc.is_in(texts, plain)))
    _, codes = encode(pa.concat_arrays([rivals, plain]))
    if (at := first(np.bincount(codes)[codes] > 1)) is not None:
        one, other = pa.concat_arrays([rivals, others]).filter(codes == codes[at])[:2].to_pylist()
        warnings.append(f"{one!r} and {other!r} look alike, but are two different {part}s: {one!a} and {other!a}")


def _warn_of_decimal_twins(part: str, names: Vocabulary, texts: pa.Array, warnings: list[str]) -> None:
    """pandas may write 1 as 1.0, and R 100000 as 1e+05."""
    numeric = texts.filter(pc.less(texts, ":"))  # digits and signs sort before it; a pattern is far slower
    decimals = numeric.filter(pc.match_substring_regex(numeric, _AS_A_FLOAT))
    values = decimals.cast(pa.float64())
    integers = values.cast(pa.int64(), safe=False)
    same = as_numpy(integers) == as_numpy(values)
    if same.any() and (at := first(same & (names.find(integers.cast(pa.string())) != ABSENT))) is not None:
        warnings.append(f"'{integers[at]}' and '{decimals[at]}' are two different {part}s, as names are text")
