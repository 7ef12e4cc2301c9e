"""Reads the tags and locations tables. They describe nodes, and never add one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dyetrace.stages.model import ABSENT, Locations, Numbering, Table, Tags, as_numpy, number, whole_numbers
from dyetrace.stages.tables import Reader, Rows, first, locations_schema, require_room_to_number

from .twins import refuse_twins


def number_tags(rows: Rows, numbering: Numbering) -> Tags:
    require_room_to_number(rows)
    nodes = numbering.find_rows([rows[part] for part in numbering.parts])
    names, (tag,) = number(rows["tag"])
    refuse_twins("tag", names, [(rows, "tag")])
    ptr, tagged = group_nodes(tag[nodes != ABSENT], nodes[nodes != ABSENT], names.size)
    strays = rows.keep(nodes == ABSENT)
    lines = pa.array(strays.numbers, pa.int64()).cast(pa.string())
    where = pc.binary_join_element_wise(f"{rows.origin.name}, {rows.origin.unit}", lines, " ")
    return Tags(names, ptr, tagged, strays.cells.append_column("where", where).combine_chunks())


def group_nodes(group: np.ndarray, nodes: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns each group's distinct nodes in order, in CSR form: offsets, and then nodes."""
    keys = np.sort(group.astype(np.int64) << 32 | nodes)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.searchsorted(keys, np.arange(groups + 1) << 32).astype(np.uint32), keys.astype(np.uint32)


def read_locations(table: Table | None, numbering: Numbering, reader: Reader) -> Locations:
    rows = reader.read(table, locations_schema(numbering.parts))
    require_room_to_number(rows)
    places = numbering.find_places([rows[part] for part in numbering.parts[:2]])
    text = pc.if_else(rows.filled("text"), rows["text"], None)
    found = pa.table(
        {"file": rows["file"], "line": _counts(rows, "line"), "column": _counts(rows, "column"), "text": text}
    )
    what = "node" if len(numbering.parts) == 1 else "block"
    if (places == ABSENT).any():
        reader.warnings.append(rows.note(places == ABSENT, f"locates a {what} that the graph does not have"))
    order = _by_place(places, found)
    leads = np.diff(places[order], prepend=ABSENT) != 0
    others = np.zeros(len(rows), bool)
    others[order[~leads]] = differ(found.take(order[~leads]), found.take(order[np.flatnonzero(~leads) - 1]))
    if others.any():
        reader.warnings.append(rows.note(others, f"this {what} has several locations; the earliest is used"))
    return Locations(places[order[leads]].astype(np.uint32), found.take(order[leads]).combine_chunks())


def _by_place(places: np.ndarray, found: pa.Table) -> np.ndarray:
    """Orders the rows whose node or block exists, in a way that does not depend on their order in the file."""
    order = np.argsort(places)
    order = order[places[order] != ABSENT]
    if np.diff(places[order]).all():
        return order
    keys = found.add_column(0, "place", pa.array(places)).take(order)
    return order[as_numpy(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))]


def differ(these: pa.Table, those: pa.Table) -> np.ndarray:
    """Marks the rows in which two tables differ. A null equals a null, and a NaN a NaN."""
    different = np.zeros(len(these), bool)
    for left, right in zip(these.columns, those.columns, strict=True):
        neither = pc.and_(pc.is_null(left, nan_is_null=True), pc.is_null(right, nan_is_null=True))
        different |= ~as_numpy(pc.or_(pc.equal(left, right).fill_null(False), neither))
    return different


def _counts(rows: Rows, column: str) -> pa.Array:
    """Lines and columns count from 1. Tools write 0 or -1 where they know none."""
    cells = rows[column]
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        cells = pc.replace_substring_regex(cells, r"\.0+$", "")  # pandas writes a column with a gap as floats
    values = whole_numbers(cells, padded=True)
    unknown = ~rows.filled(column) | as_numpy(pc.equal(cells, "-1"))
    if (row := first((values == ABSENT) & ~unknown)) is not None:
        rows.fail(row, f"{column} must be a whole number, not {rows.cell(column, row)!r}")
    return pa.array(values, mask=values < 1)
