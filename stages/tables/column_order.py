"""An edge list with no header may have its label first or in the middle, as CFPQ_Data's and RDF's triples do."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow.compute as pc

from dyetrace.kernels.common import U32, marked
from dyetrace.stages.model import ABSENT, Vocabulary, encode

from .rows import Rows
from .schemas import CALL_OR_RETURN, EDGES

_TRIPLE = EDGES.columns[:3]


def in_usual_order(rows: Rows) -> Rows:
    """Where two of the first three columns are all numbers and the other has none, that one holds the labels."""
    if rows.has_header or not len(rows):
        return rows
    words = [column for column in _TRIPLE if not rows.cell(column, 0).isdecimal()]
    if words not in (["src"], ["dst"]):
        return rows
    ends = [column for column in _TRIPLE if column not in words]
    is_number = {column: pc.ascii_is_decimal(rows[column]) for column in _TRIPLE}
    if pc.any(is_number[words[0]]).as_py() or not all(pc.all(is_number[end]).as_py() for end in ends):
        return rows
    return replace(rows, cells=rows.cells.select([*ends, *words, "site"]).rename_columns(EDGES.columns))


def refuse_other_order(rows: Rows, names: Vocabulary, src: U32, dst: U32) -> None:
    """With named nodes, that order shows in that edges would chain through their third cell, never their second."""
    if rows.has_header or names.texts is None or not rows.filled("label").all():
        return
    is_tail, is_head = marked(names.size, [src]), marked(names.size, [dst])
    if (is_tail & is_head).any():
        return
    labels, _ = encode(rows["label"])
    found = names.find(labels)
    heads = names.texts.filter(is_head)
    tails = np.count_nonzero(is_tail[found[found != ABSENT]])
    are_calls = pc.any(pc.match_substring_regex(heads, CALL_OR_RETURN)).as_py()
    if tails and (are_calls or len(heads) < len(labels) <= 2 * tails):
        advice = "a first line `src label dst`, or `src dst label`, says which order the file has"
        rows.fail(0, f"the third cells name nodes, so {rows.cell('dst', 0)!r} may be a label; {advice}")


def refuse_index_between(parts: Sequence[Rows], names: Vocabulary, src: U32, dst: U32) -> None:
    """A relation is often `load(base, field, to)`. Then most of its third cells name nodes, and no second one does.

    `src` and `dst` are those of all the parts, end to end.
    """
    is_unsure = np.array([len(rows) and not rows.has_header and rows.filled("site").all() for rows in parts], bool)
    sizes = np.array([len(rows) for rows in parts])
    is_node = marked(names.size, [src, dst[np.repeat(~is_unsure, sizes)]])
    for rows, end in compress(zip(parts, np.cumsum(sizes), strict=True), is_unsure):
        if not is_node[dst[end - len(rows) : end]].any():
            third = names.find(encode(rows["site"])[0])
            if 2 * np.count_nonzero(is_node[third[third != ABSENT]]) > len(third):
                advice = "a first line `src index dst`, or `src dst index`, says which order the file has"
                rows.fail(0, f"the third cells name nodes, so {rows.cell('dst', 0)!r} may be an index; {advice}")
