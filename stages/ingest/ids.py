"""Turns the names in rule tables into the numbers of `Rules`, within a declared shape or from the names in use."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import I64, MAX_NODES, U32, by_slices, progress
from dyetrace.stages.model import ABSENT, Layout, Numbering, Vocabulary, number, owned, rank
from dyetrace.stages.tables import Rows, first

Column = tuple[str, str]  # (table, column)

# Each column of blocks or facts, and the column that names its procedure. The inter table is read as two: `passes`
# holds its rows with facts, and `inter` the others.
BLOCKS: dict[Column, Column] = {
    ("intra", "src_block"): ("intra", "proc"),
    ("intra", "dst_block"): ("intra", "proc"),
    **{(table, "block"): (table, "proc") for table in ("kill", "gen", "flow")},
    **{(table, f"{end}_block"): (table, f"{end}_proc") for table in ("inter", "passes") for end in ("src", "dst")},
}
FACTS: dict[Column, Column] = {
    **{(table, "fact"): (table, "proc") for table in ("kill", "gen", "facts")},
    **{("flow", f"{end}_fact"): ("flow", "proc") for end in ("src", "dst")},
    **{("passes", f"{end}_fact"): ("passes", f"{end}_proc") for end in ("src", "dst")},
}
PROCS = list(dict.fromkeys([*BLOCKS.values(), *FACTS.values()]))


@dataclass(frozen=True)
class Ids:
    numbering: Numbering
    block_ptr: U32
    fact_count: U32
    zero: U32  # the number of each procedure's zero fact, which is not 0 if a fact has a negative name
    columns: dict[Column, U32]  # blocks are numbered across the program, and facts within their procedure

    def __getitem__(self, column: Column) -> U32:
        return self.columns[column]

    def nodes(self, proc: U32, block: U32, fact: U32) -> np.ndarray:
        """Rows of the whole graph. They take 64 bits only in one that is too large to explode in full."""
        layout, dtype = self.numbering.layout, np.uint32 if self.numbering.nodes <= MAX_NODES else np.int64
        if layout is None:
            return by_slices(
                lambda *ids: ids[0].astype(np.int64) * self.numbering.sizes[2] + ids[1], dtype, block, fact
            )
        return by_slices(layout.row, dtype, proc, block, fact)


def ids_in_shape(tables: Mapping[str, Rows], shape: tuple[int, int, int]) -> Ids:
    procs, blocks, facts = shape
    columns = {column: _bounded(tables, column, procs, "procs") for column in PROCS}
    for column, proc in BLOCKS.items():
        columns[column] = columns[proc] * np.uint32(blocks) + _bounded(tables, column, blocks, "blocks")
    columns |= {column: _bounded(tables, column, facts, "facts") for column in FACTS}
    block_ptr = np.arange(procs + 1, dtype=np.uint32) * np.uint32(blocks)
    numbering = Numbering(tuple(map(Vocabulary, shape)))
    return Ids(numbering, block_ptr, np.full(procs, facts, np.uint32), numbering.zero_facts(), columns)


def _bounded(tables: Mapping[str, Rows], column: Column, bound: int, what: str) -> U32:
    rows, name = tables[column[0]], column[1]
    values = Vocabulary(bound).find(rows.names(name))
    if (row := first(values == ABSENT)) is not None:
        cause = f"{name} {rows.cell(name, row)!r} is outside the shape"
        rows.fail(row, f"{cause}: with {what} = {bound}, it must be an integer from 0 to {bound - 1}")
    return by_slices(np.asarray, np.uint32, values)


def ids_by_name(tables: Mapping[str, Rows]) -> Ids:
    advance = progress(5)
    procs, proc_ids = number(*(tables[table].names(name) for table, name in PROCS))
    columns = dict(zip(PROCS, proc_ids, strict=True))
    advance(1)
    blocks, block_ids = number(*(tables[table].names(name) for table, name in BLOCKS))
    advance(1)
    block_keys, places = _rank_within(
        [columns[proc] for proc in BLOCKS.values()], block_ids, blocks.size, np.arange(procs.size)
    )
    columns |= zip(BLOCKS, places, strict=True)
    del block_ids
    advance(1)

    group = _join_procedures(procs.size, columns["inter", "src_proc"], columns["inter", "dst_proc"])
    zeros = pa.array(np.zeros(procs.size, np.uint32))
    facts, fact_ids = number(*(tables[table].names(name) for table, name in FACTS), zeros)
    advance(1)
    owners: list[np.ndarray] = [*(columns[proc] for proc in FACTS.values()), np.arange(procs.size)]
    fact_keys, positions = _rank_within(owners, fact_ids, facts.size, group)
    del fact_ids
    layout = Layout(block_keys, fact_keys, group)
    numbering = Numbering((procs, blocks, facts), layout)
    fact_start = layout.fact_start.astype(np.uint32)
    slots = (
        by_slices(lambda at, proc: at - fact_start.take(proc), np.uint32, *pair)
        for pair in zip(positions[:-1], owners[:-1], strict=True)
    )
    columns |= zip(FACTS, slots, strict=True)
    return Ids(
        numbering,
        layout.block_ptr.astype(np.uint32),
        layout.fact_count.astype(np.uint32),
        numbering.zero_facts(),
        columns,
    )


def _rank_within(
    procs: list[np.ndarray], names: list[U32], name_count: int, owner: np.ndarray
) -> tuple[I64, list[U32]]:
    """The distinct (owner, name) pairs in order, and each pair's position among them. `owner` is by procedure."""
    dtype = np.uint32 if len(owner) * name_count < 1 << 32 else np.int64
    first_key = (owner.astype(np.int64) * name_count).astype(dtype)
    pairs = zip(procs, names, strict=True)
    distinct, positions = rank([by_slices(lambda proc, name: first_key.take(proc) + name, dtype, *it) for it in pairs])
    return by_slices(lambda keys: owned(*np.divmod(keys, name_count)), np.int64, distinct), positions


def _join_procedures(count: int, src: U32, dst: U32) -> U32:
    """Groups the procedures that share their facts: those that an inter row without facts connects."""
    if np.array_equal(src, dst):
        return np.arange(count, dtype=np.uint32)
    from scipy.sparse import coo_array, csgraph

    joined = coo_array((np.ones(len(src), bool), (src, dst)), shape=(count, count))
    return csgraph.connected_components(joined, directed=False)[1].astype(np.uint32)


def largest_procedure(numbering: Numbering) -> str:
    """For the message that a graph is too large."""
    layout, procs = numbering.layout, numbering.vocabularies[0]
    if layout is None or not procs.size:
        return ""
    proc = np.diff(layout.node_ptr).argmax()
    name = procs.names(np.array([proc]))[0].as_py()
    blocks, facts = np.diff(layout.block_ptr)[proc], layout.fact_count[proc]
    return f" (the largest procedure, {name!r}, has {blocks:,} blocks x {facts:,} facts)"
