"""Finds lines that parse as rows but are not data: comments, titles, and unknown or repeated headers."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.kernels.common import by_slices
from dyetrace.stages.model import ABSENT, InputError, Vocabulary, as_numpy

from .rows import Rows, first
from .schemas import EDGES, Schema
from .text import Form

# What other tools call the two ends of an edge.
_END = (
    r"(?i)^(#|%|//)?(from|to|src|dst|dest|destination|source|target|sink|head|tail|caller|callee|parent|child"
    r"|node[_ ]?[12])([_ ]?(node|id|name))*$"
)
_COMMENT_MARKS = ("#", "%", "//")
COMMENT = re.compile(r"^(#+|%+|//+)(\s|$)")  # only those with # may stand below the first edge
_OPENING_BYTES = 4096
_ARROWS = ("->", "-->", "--", "=>", "\u2192")
_FIRST_ROWS = 20


def has_comments(data: bytes) -> bool:
    """Whether it is worth looking for them."""
    return b"#" in data or data[:_OPENING_BYTES].lstrip().startswith((b"%", b"//"))


def comments(rows: Rows, warnings: list[str]) -> np.ndarray:
    """Marks comment lines, which published edge lists often have. `#1` may be a node, but `#from to` is a comment."""
    found = as_numpy(pc.starts_with(rows["src"], "#"))
    src, dst = rows["src"].filter(found), rows["dst"].filter(found)
    found[found] = _match(src, r"^#+(\s|$)") | (_match(src, _END) & _match(dst, _END) & ~_match(dst, "^#"))
    opening = np.logical_and.accumulate(_match(rows["src"][:_FIRST_ROWS], COMMENT.pattern))
    found[: len(opening)] |= opening
    if found.any():
        marks = pc.unique(rows["src"].filter(found))
        if pc.any(pc.is_in(rows["dst"].filter(~found), marks)).as_py():
            row = int(found.argmax())
            cause = f"this may be a comment or an edge, since {rows.cell('src', row)!r} is a node"
            rows.fail(row, f"{cause}; remove the comments, or rename the node")
        warnings.append(rows.note(found, "skipped as a comment"))
    return found


def repeated_headers(rows: Rows, form: Form, schema: Schema, warnings: list[str]) -> np.ndarray:
    """Marks the repeats of the header that concatenating files leaves behind."""
    repeated = np.zeros(len(rows), bool)
    if not form.header:
        return repeated
    written = {
        key: pc.ascii_lower(pa.scalar(name)).as_py() for key, name in zip(form.columns, form.header, strict=True) if key
    }
    words = pa.array([*written.values(), *written])
    repeated[:] = True
    for column in schema.required:
        if repeated.any():
            repeated &= by_slices(lambda some: as_numpy(pc.is_in(pc.ascii_lower(some), words)), bool, rows[column])
    if not repeated.any():
        return repeated
    for column in written.keys() & schema.optional:
        repeated &= as_numpy(pc.is_in(pc.ascii_lower(rows[column]), words))
    cells = [pc.ascii_lower(rows[column].filter(repeated)) for column in schema.required]
    distinct = np.logical_and.reduce([as_numpy(pc.not_equal(cells[0], other)) for other in cells[1:]])
    in_order = np.logical_and.reduce(
        [as_numpy(pc.is_in(it, pa.array([key, written[key]]))) for key, it in zip(schema.required, cells, strict=True)]
    )
    reordered = repeated.copy()
    reordered[repeated] = distinct & ~in_order
    repeated[repeated] = in_order
    if _may_be_nodes(rows.keep(~repeated & ~reordered), schema, words):
        if (repeated | reordered).any():
            cause = "looks like a repeat of the header, but is read as a row, since nodes have such names"
            warnings.append(rows.note(repeated | reordered, cause))
        return np.zeros(len(rows), bool)
    if (row := first(reordered)) is not None:
        rows.fail(row, "a second header, with the columns in another order; files that are joined must have one order")
    if repeated.any():
        warnings.append(rows.note(repeated, "skipped as a repeat of the header"))
    return repeated


def _may_be_nodes(others: Rows, schema: Schema, words: pa.Array) -> bool:
    if not schema.of_edges:
        return schema.header_may_be_data
    return any(pc.any(pc.is_in(pc.ascii_lower(others[end]), words)).as_py() for end in schema.required)


def refuse_arrows(rows: Rows) -> None:
    """`a -> b` would be an edge from a to the arrow, with the label b."""
    if len(rows) and rows.cell("dst", 0) in _ARROWS and rows.cell("label", 0):
        rows.fail(0, f"write an edge as `src dst`, with no {rows.cell('dst', 0)!r} between them")


def refuse_doubtful_headers(parts: Sequence[Rows], names: Vocabulary) -> None:
    """A file's first line `from to` may be an edge after all, if the graph's other files have such a node."""
    doubts = [(rows.origin, *rows.doubtful_header) for rows in parts if rows.doubtful_header]
    found = names.find(pa.array([cell for _, _, cells in doubts for cell in cells], pa.string())) != ABSENT
    if (at := first(found.reshape(-1, 2).any(axis=1))) is not None:
        origin, line, cells = doubts[at]
        cause = f"{' '.join(cells)!r} may be a header or an edge, since a node has one of these names"
        raise InputError(f"{origin.place(line)}: {cause}; set header = true or header = false under [graph]")


def refuse_titles(rows: Rows, names: Vocabulary, src: np.ndarray, dst: np.ndarray, warnings: list[str]) -> None:
    """With no header to find, a title or an unknown header shows only by how it differs from the edges below it."""
    numeric = as_numpy(pc.ascii_is_decimal(names.all() if names.texts is None else names.texts))
    words = by_slices(lambda one, other: ~(numeric[one] & numeric[other]), bool, src, dst)
    count = np.count_nonzero(words)
    if 0 < 2 * count <= len(rows) and words[:count].all():
        suspects, why = words, "later nodes are all numbers"
    else:
        suspects, why = _unconnected_headers(rows, names, src, dst), "no other edge has these nodes"
    if (row := first(suspects)) is None:
        return
    edge = f"the edge {rows.cell('src', row)!r} -> {rows.cell('dst', row)!r}"
    if numeric[src[suspects]].any() or numeric[dst[suspects]].any():  # as in `entry 0`
        warnings.append(rows.note(suspects, f"read as {edge}, though {why}; remove it if it is a title"))
    else:
        advice = "remove it, or set header = false in [graph] if it is an edge"
        rows.fail(row, f"this may be {edge}, or a title, a comment or a header, since {why}; {advice}")


def _unconnected_headers(rows: Rows, names: Vocabulary, src: np.ndarray, dst: np.ndarray) -> np.ndarray:
    """Rows that read like a header or a comment, and whose nodes are in no other row."""
    top_src, top_dst = rows["src"][:_FIRST_ROWS], rows["dst"][:_FIRST_ROWS]
    headers = _match(top_src, _END) & _match(top_dst, _END)
    headers[1:] = False
    for mark in _COMMENT_MARKS:
        marked = as_numpy(pc.starts_with(top_src, mark))
        leading = np.logical_and.accumulate(marked)
        if leading.sum() == marked.sum() and not pc.any(pc.starts_with(top_dst, mark)).as_py():
            headers |= leading
    pairs = [(src[row], dst[row]) for row in np.flatnonzero(headers)]
    if ABSENT not in (ours := names.find(pa.array(EDGES.required))):  # of a file that was joined to one with no header
        pairs.append((ours[0], ours[1]))
    suspects = np.zeros(len(rows), bool)
    for one, other in pairs:
        suspects |= (src == one) & (dst == other)
    if suspects.all() or not suspects.any():
        return np.zeros(len(rows), bool)
    used = np.zeros(names.size, bool)
    used[src[~suspects]] = used[dst[~suspects]] = True
    return suspects & ~used[src] & ~used[dst]


def _match(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return as_numpy(pc.match_substring_regex(cells, pattern))
