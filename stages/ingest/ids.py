"""Turns the names in rule tables into the numbers of `Rules`, within a declared shape or from the names in use."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import I64, U32
from dyetrace.stages.model import ABSENT, Layout, Numbering, Vocabulary, number, owned, rank, split_like
from dyetrace.stages.tables import Rows, check_nodes, first

Column = tuple[str, str]  # (table, column)

# Each column of blocks or facts, and the column that names its procedure. The inter table is read as two: `passes`
# holds its rows with facts, and `inter` the others.
_BLOCKS: dict[Column, Column] = {
    ("intra", "src_block"): ("intra", "proc"),
    ("intra", "dst_block"): ("intra", "proc"),
    **{(table, "block"): (table, "proc") for table in ("kill", "gen", "flow")},
    **{(table, f"{end}_block"): (table, f"{end}_proc") for table in ("inter", "passes") for end in ("src", "dst")},
}
_FACTS: dict[Column, Column] = {
    **{(table, "fact"): (table, "proc") for table in ("kill", "gen", "facts")},
    **{("flow", f"{end}_fact"): ("flow", "proc") for end in ("src", "dst")},
    **{("passes", f"{end}_fact"): ("passes", f"{end}_proc") for end in ("src", "dst")},
}
_PROCS = list(dict.fromkeys([*_BLOCKS.values(), *_FACTS.values()]))


@dataclass(frozen=True)
class Ids:
    numbering: Numbering
    block_ptr: U32
    fact_count: U32
    zero: U32  # the number of each procedure's zero fact, which is not 0 if a fact has a negative name
    columns: dict[Column, U32]  # blocks are numbered across the program, and facts within their procedure

    def __getitem__(self, column: Column) -> U32:
        return self.columns[column]

    def nodes(self, proc: U32, block: U32, fact: U32) -> U32:
        layout = self.numbering.layout
        rows = block * self.numbering.sizes[2] + fact if layout is None else layout.row(proc, block, fact)
        return rows.astype(np.uint32)


def check_shape(shape: tuple[int, int, int], memory: int | None) -> None:
    check_nodes(math.prod(shape), memory, " ({:,} procs x {:,} blocks x {:,} facts)".format(*shape))


def ids_in_shape(tables: Mapping[str, Rows], shape: tuple[int, int, int]) -> Ids:
    procs, blocks, facts = shape
    columns = {column: _bounded(tables, column, procs, "procs") for column in _PROCS}
    for column, proc in _BLOCKS.items():
        columns[column] = columns[proc] * np.uint32(blocks) + _bounded(tables, column, blocks, "blocks")
    columns |= {column: _bounded(tables, column, facts, "facts") for column in _FACTS}
    block_ptr = np.arange(procs + 1, dtype=np.uint32) * np.uint32(blocks)
    numbering = Numbering(tuple(map(Vocabulary, shape)))
    return Ids(numbering, block_ptr, np.full(procs, facts, np.uint32), np.zeros(procs, np.uint32), columns)


def _bounded(tables: Mapping[str, Rows], column: Column, bound: int, what: str) -> U32:
    rows, name = tables[column[0]], column[1]
    values = Vocabulary(bound).find(rows[name])
    if (row := first(values == ABSENT)) is not None:
        cause = f"{name} {rows.cell(name, row)!r} is outside the shape"
        rows.fail(row, f"{cause}: with {what} = {bound}, it must be an integer from 0 to {bound - 1}")
    return values.astype(np.uint32)


def ids_by_name(tables: Mapping[str, Rows], memory: int | None) -> Ids:
    procs, proc_ids = number(*(tables[table][name] for table, name in _PROCS))
    columns = dict(zip(_PROCS, proc_ids, strict=True))
    blocks, block_ids = number(*(tables[table][name] for table, name in _BLOCKS))
    block_keys, places = _rank_within([columns[proc] for proc in _BLOCKS.values()], block_ids, blocks.size)
    columns |= zip(_BLOCKS, places, strict=True)

    group = _join_procedures(procs.size, columns["inter", "src_proc"], columns["inter", "dst_proc"])
    facts, fact_ids = number(*(tables[table][name] for table, name in _FACTS), pa.repeat("0", procs.size))
    owners: list[np.ndarray] = [*(columns[proc] for proc in _FACTS.values()), np.arange(procs.size)]
    fact_keys, positions = _rank_within([group[proc] for proc in owners], fact_ids, facts.size)
    layout = Layout(block_keys, fact_keys, group)
    numbering = Numbering((procs, blocks, facts), layout)
    check_nodes(numbering.nodes, memory, _largest_procedure(layout, procs))
    fact_start = layout.fact_start.astype(np.uint32)
    *slots, zero = (position - fact_start[proc] for position, proc in zip(positions, owners, strict=True))
    columns |= zip(_FACTS, slots, strict=True)
    return Ids(numbering, layout.block_ptr.astype(np.uint32), layout.fact_count.astype(np.uint32), zero, columns)


def _rank_within(owners: list[np.ndarray], names: list[U32], name_count: int) -> tuple[I64, list[U32]]:
    """The distinct (owner, name) pairs in order, and each pair's position among them."""
    keys = np.concatenate(owners, dtype=np.int64)
    keys *= name_count
    keys += np.concatenate(names)
    distinct, positions = rank(keys)
    return owned(*np.divmod(distinct, max(name_count, 1))), split_like(positions, names)


def _join_procedures(count: int, src: U32, dst: U32) -> U32:
    """Groups the procedures that share their facts: those that an inter row without facts connects."""
    if np.array_equal(src, dst):
        return np.arange(count, dtype=np.uint32)
    from scipy.sparse import coo_array, csgraph

    joined = coo_array((np.ones(len(src), bool), (src, dst)), shape=(count, count))
    return csgraph.connected_components(joined, directed=False)[1].astype(np.uint32)


def _largest_procedure(layout: Layout, procs: Vocabulary) -> str:
    if not procs.size:
        return ""
    proc = np.diff(layout.node_ptr).argmax()
    name, blocks, facts = (
        procs.names(np.array([proc]))[0].as_py(),
        np.diff(layout.block_ptr)[proc],
        layout.fact_count[proc],
    )
    return f" (the largest procedure, {name!r}, has {blocks:,} blocks x {facts:,} facts)"
