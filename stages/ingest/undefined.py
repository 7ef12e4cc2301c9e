"""Refuses a name in the rule tables that nothing defines, if it is a near miss of one that is defined.

Any name makes a node, so a `kill` for `MAIN` would otherwise act on a procedure of its own, and leave `main` as it was.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import I64, gather, marked
from dyetrace.stages.model import ABSENT, Layout, NearMisses, Vocabulary, encode, owned, respelled, search, unowned
from dyetrace.stages.tables import Rows, first

from .ids import BLOCKS, FACTS, PROCS, Column, Ids
from .twins import refuse_twins

_MOST_NAMES = 20_000  # slips of the hand are looked for in Python, and a larger table was written by a program
_READS = (("kill", "fact"), ("flow", "src_fact"), ("passes", "src_fact"))  # of a fact that has to come from elsewhere


@dataclass(frozen=True)
class _Things:
    """All procedures, blocks or facts. Each has a name, which counts within its owner."""

    part: str
    names: Vocabulary
    owner: I64
    name: I64

    def named_by(self, columns: Iterable[np.ndarray]) -> np.ndarray:
        return marked(len(self.name), columns)

    def respellings(self, asked: np.ndarray, among: np.ndarray) -> I64:
        """For each that is `asked`, another `among` its owner's whose name differs only in spelling, or ABSENT."""
        meant = np.full(len(self.name), ABSENT)
        if not asked.any():
            return meant
        spellings, spelling = encode(respelled(self.names.all()))
        if len(spellings) == self.names.size:
            return meant
        keys, candidates = owned(self.owner, spelling[self.name]), np.flatnonzero(among)
        for order in (candidates, candidates[::-1]):  # the first and the last of each key, as one may be itself
            distinct, leaders = np.unique(keys[order], return_index=True)
            found = search(distinct, keys)
            at = np.flatnonzero(asked & (found != ABSENT))
            other = order[leaders[found[at]]]
            meant[at[other != at]] = other[other != at]
        return meant

    def slips(self, asked: np.ndarray, among: np.ndarray) -> I64:
        """Likewise for slips such as `mian`."""
        meant = np.full(len(self.name), ABSENT)
        if asked.any() and len(self.name) <= _MOST_NAMES:
            texts = self.names.names(self.name).to_pylist()
            for owner in np.unique(self.owner[asked]):
                defined = {texts[at]: at for at in np.flatnonzero(among & (self.owner == owner))}
                near = NearMisses(defined)
                for at in np.flatnonzero(asked & (self.owner == owner)):
                    meant[at] = defined.get(near.of(texts[at]) or "", ABSENT)
        return meant

    def refuse(self, meant: I64, tables: Mapping[str, Rows], cells: Mapping[Column, np.ndarray], way_out: str) -> None:
        for (table, column), things in cells.items() if (meant != ABSENT).any() else ():
            if (row := first(gather(meant != ABSENT, things))) is not None:
                (other,) = self.names.names(self.name[meant[things[row : row + 1]]]).to_pylist()
                cause = f"nothing defines the {self.part} {tables[table].cell(column, row)!r}; did you mean {other!r}?"
                tables[table].fail(row, f"{cause} If it is another one, name it in {way_out}")


def refuse_undefined(tables: Mapping[str, Rows], tagged: Rows, ids: Ids) -> None:
    if (layout := ids.numbering.layout) is None:
        return  # under a shape, names are numbers
    procs, blocks, facts = ids.numbering.vocabularies
    for part, names, columns in (("proc", procs, PROCS), ("block", blocks, BLOCKS), ("fact", facts, FACTS)):
        refuse_twins(part, names, [(tables[table], column) for table, column in columns])
    # Numbers that are written in the usual way have no near misses.
    if procs.texts is not None:
        _check_places(_Things("procedure", procs, *unowned(np.arange(procs.size))), PROCS, tables, ids)
    if blocks.texts is not None:
        _check_places(_Things("block", blocks, *unowned(layout.blocks)), BLOCKS, tables, ids)
    if facts.texts is not None:
        _check_facts(_Things("fact", facts, *unowned(layout.facts)), layout, tables, tagged, ids)


def _check_places(things: _Things, columns: Iterable[Column], tables: Mapping[str, Rows], ids: Ids) -> None:
    """`intra` defines procedures and blocks. One that is called may lack a body, as `strcpy` may beside `strncpy`."""
    cells = {column: ids[column] for column in columns}
    is_defined = things.named_by(own for (table, _), own in cells.items() if table == "intra")
    things.refuse(things.respellings(~is_defined, is_defined), tables, cells, "an intra row")
    is_called = things.named_by(own for (table, _), own in cells.items() if table in ("inter", "passes"))
    things.refuse(things.slips(~is_defined & ~is_called, is_defined), tables, cells, "an intra row")


def _check_facts(things: _Things, layout: Layout, tables: Mapping[str, Rows], tagged: Rows, ids: Ids) -> None:
    """A fact other than zero is defined by a rule that gives it, by `facts` or `tags`, or by being in two tables."""
    every = np.ones(len(things.name), bool)
    meant = things.respellings(every, every)
    if (meant == ABSENT).all():
        return
    cells = {column: layout.fact_start[ids[proc]] + ids[column] for column, proc in FACTS.items()}
    reads = {column: cells.pop(column) for column in _READS}
    proc, fact = ids.numbering.vocabularies[0].find(tagged["proc"]), things.names.find(tagged["fact"])
    with_tag = search(layout.facts, owned(layout.group[proc[proc != ABSENT]], fact[proc != ABSENT]))
    zeros = layout.fact_start[: len(ids.zero)] + ids.zero
    is_defined = things.named_by([*cells.values(), with_tag[with_tag != ABSENT], zeros])
    is_defined |= np.sum([things.named_by([own]) for own in reads.values()], axis=0) > 1
    things.refuse(np.where(is_defined, ABSENT, meant), tables, reads, "the facts table")
