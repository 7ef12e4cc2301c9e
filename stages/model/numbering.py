"""Maps the names of nodes to CSR rows and back. Its memory grows with the number of names, not of nodes.

A node of an edge list has one part, and one of rule tables has three. Rows are in lexicographic order of the parts'
ids, so row order is node order. A *place* is what a source location belongs to: a block, numbered across the whole
program, or a node of an edge list. If only reached nodes are kept, a row is a position in the list of those.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from dyetrace.kernels.common import I64, U32

from .vocabulary import ABSENT, Cells, Vocabulary, search

_NAME_BITS = 32
_NAME_MASK = (1 << _NAME_BITS) - 1


def owned(owners: np.ndarray, names: np.ndarray) -> I64:
    """Keys that sort by owner, then by the id of a name. A key is negative if either is ABSENT."""
    return owners.astype(np.int64) << _NAME_BITS | names


def unowned(keys: I64) -> tuple[I64, I64]:
    """The inverse of `owned`."""
    return keys >> _NAME_BITS, keys & _NAME_MASK


@dataclass(frozen=True)
class Layout:
    """Which blocks and facts each procedure has, if no shape is declared. Procedures of one group share their facts."""

    blocks: I64  # owned(procedure, block name), ascending
    facts: I64  # owned(group, fact name), ascending
    group: U32  # by procedure

    @cached_property
    def block_ptr(self) -> I64:
        return np.searchsorted(self.blocks, np.arange(len(self.group) + 1) << _NAME_BITS)

    @cached_property
    def fact_start(self) -> I64:
        return np.searchsorted(self.facts, self.group.astype(np.int64) << _NAME_BITS)

    @cached_property
    def fact_count(self) -> I64:
        return np.searchsorted(self.facts, self.group.astype(np.int64) + 1 << _NAME_BITS) - self.fact_start

    @cached_property
    def node_ptr(self) -> I64:
        return np.concatenate(([0], np.cumsum(np.diff(self.block_ptr) * self.fact_count)))

    def row(self, proc: np.ndarray, place: np.ndarray, slot: np.ndarray) -> I64:
        """`slot` numbers a fact within its procedure."""
        return self.node_ptr[proc] + (place - self.block_ptr[proc]) * self.fact_count[proc] + slot

    def split(self, rows: np.ndarray) -> tuple[I64, I64, I64]:
        """The inverse of `row`."""
        proc = np.searchsorted(self.node_ptr, rows, side="right") - 1
        block, slot = np.divmod(rows - self.node_ptr[proc], self.fact_count[proc])
        return proc, self.block_ptr[proc] + block, slot

    def ids(self, rows: np.ndarray) -> tuple[I64, I64, I64]:
        proc, place, slot = self.split(rows)
        return proc, self.blocks[place] & _NAME_MASK, self.facts[self.fact_start[proc] + slot] & _NAME_MASK


@dataclass(frozen=True)
class Numbering:
    vocabularies: tuple[Vocabulary, ...]  # one for each part
    layout: Layout | None = None  # None: every combination of names is a node
    # With explode = "reached": the rows, ascending, that the nodes would have in the whole graph.
    reached: I64 | None = field(default=None, metadata={"optional": True})

    @property
    def parts(self) -> tuple[str, ...]:
        return ("node",) if len(self.vocabularies) == 1 else ("proc", "block", "fact")

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(vocabulary.size for vocabulary in self.vocabularies)

    @property
    def nodes(self) -> int:
        if self.reached is not None:
            return len(self.reached)
        return math.prod(self.sizes) if self.layout is None else int(self.layout.node_ptr[-1])

    def zero_facts(self) -> U32:
        """The number of the zero fact within each procedure. It is not 0 if a fact has a negative name."""
        if self.layout is None:
            return np.zeros(self.sizes[0], np.uint32)
        keys = owned(self.layout.group, self.vocabularies[2].find(pa.array(["0"])))
        return (np.searchsorted(self.layout.facts, keys) - self.layout.fact_start).astype(np.uint32)

    def ids(self, rows: np.ndarray) -> Sequence[np.ndarray]:
        """For each part, its id in each of these nodes."""
        rows = self._in_whole(rows)
        if self.layout is not None:
            return self.layout.ids(rows)
        if len(self.sizes) == 1:
            return (rows,)
        place, fact = np.divmod(rows, self.sizes[2])
        return (*np.divmod(place, self.sizes[1]), fact)

    def places(self, rows: np.ndarray) -> np.ndarray:
        rows = self._in_whole(rows)
        return rows // math.prod(self.sizes[2:]) if self.layout is None else self.layout.split(rows)[1]

    def find_places(self, columns: Sequence[Cells]) -> I64:
        """The place that the first two parts name, or ABSENT."""
        return self._places(self._find_ids(columns[:2]))

    def find_rows(self, columns: Sequence[Cells]) -> I64:
        """The row of each named node, or ABSENT."""
        rows = self.find_in_whole(columns)
        return rows if self.reached is None else search(self.reached, rows)

    def find_in_whole(self, columns: Sequence[Cells]) -> I64:
        """Like `find_rows`, in the graph that `explode = "all"` gives."""
        ids = self._find_ids(columns)
        place = self._places(ids[:2])
        if len(ids) == 1:
            return place
        if self.layout is None:
            return np.where((place == ABSENT) | (ids[2] == ABSENT), ABSENT, place * self.sizes[2] + ids[2])
        rows = np.full(len(place), ABSENT)
        known = np.flatnonzero(place != ABSENT)
        proc = ids[0][known]
        fact = search(self.layout.facts, owned(self.layout.group[proc], ids[2][known]))
        found = self.layout.row(proc, place[known], fact - self.layout.fact_start[proc])
        rows[known] = np.where(fact == ABSENT, ABSENT, found)
        return rows

    def _in_whole(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.reached is None else self.reached[rows]

    def _find_ids(self, columns: Sequence[Cells]) -> list[I64]:
        return [vocabulary.find(cells) for vocabulary, cells in zip(self.vocabularies, columns, strict=False)]

    def _places(self, ids: Sequence[I64]) -> I64:
        if len(ids) == 1:
            return ids[0]
        proc, block = ids
        if self.layout is not None:
            return search(self.layout.blocks, owned(proc, block))
        return np.where((proc == ABSENT) | (block == ABSENT), ABSENT, proc * self.sizes[1] + block)
