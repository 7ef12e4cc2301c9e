"""The rules of andersen.pyx, solved plainly: every rule is applied to everything, until nothing changes.

It defines the sets that the fast solver is tested against. Some of that solver's choices depend on the order of its
work: when a target is widened, which parts there are, and which sets saturate. So this one asks it for the result of
an offset, for the part of a cell, for the numbers of cells, and for how often each set has saturated.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from math import gcd
from typing import Any, NamedTuple

from dyetrace.stages.extract.ir import EXTENT, STRING, UNBOUNDED, Records

from .andersen import (
    ANY,
    COPY,
    ESCAPED,
    FUNCTION,
    IN_LIBRARIES,
    KEPT,
    LOAD,
    NO_FIELD,
    NOWHERE,
    OFFSET,
    OUTSIDE,
    PRIVATE,
    STORE,
    VAGUE,
    WORDS,
    Solver,
)

Row = dict[str, Any]


class Cell(NamedTuple):
    """As in targets.pxi."""

    object: int
    start: int
    end: int
    stride: int
    limit: int
    field: int
    is_exact: bool
    points: bool


class Reference:
    def __init__(self, solver: Solver, objects: Records, fields: Records, uses: Records) -> None:
        """`solver` was made with these objects, fields and uses."""
        self.sets: dict[int, set[int]] = defaultdict(set)
        self.cells: set[Cell] = set()  # that hold pointers, other than those of ANY
        self.escaped: set[int] = set()
        self.loose: set[int] = set()
        self._sure: set[Cell] = set()
        self._solver, self._all_objects, self._fields, self._uses = solver, objects, _rows(fields), _rows(uses)

    def solve(self, subsets: list[list[int]], members: list[list[int]]) -> None:
        """With these rows of (subset, superset) and of (set, target). The fast solver must have done so already."""
        self._objects, self._targets = _rows(self._all_objects), _rows(self._solver.memory.target_table())
        self._saturation = self._solver.sets.saturation()
        cells = self._solver.memory.cell_table()[list(Cell._fields)].tolist()
        self._numbers = {Cell(*cell): number for number, cell in enumerate(cells)}
        before = None
        while before != (before := self._size()):
            for number, target in members:
                self._add(number, [target])
            for subset, superset in subsets:
                self._add(superset, self.sets[subset])
            for use in self._uses:
                for target in list(self.sets[use["pointer"]]):
                    self._apply(use, target)
            self.escaped |= {self._targets[target]["object"] for target in self.sets[ESCAPED]}
            self._connect_cells()

    def believe(self, accesses: Records) -> None:
        """Makes the cells sure that these accesses touch, with the sets as they are."""
        for access in _rows(accesses):
            for target in self.sets[access["pointer"]]:
                cell = self._cell(target, access["size"], access["points"])
                if cell and not self._targets[target]["is_stray"]:
                    self._sure.add(cell)

    def _size(self) -> int:
        return sum(map(len, self.sets.values())) + len(self.cells) + len(self.escaped) + len(self.loose)

    def _add(self, number: int, targets: Iterable[int]) -> None:
        for target in list(targets):
            owner, field = self._targets[target]["object"], self._targets[target]["field"]
            if self._saturation[number] and self._objects[owner]["kind"] != FUNCTION:
                self.escaped |= {owner} - {ANY}
                target = field
                if self._saturation[number] > 1:
                    self.loose |= {field} - {NO_FIELD, WORDS}
                    target = NO_FIELD
            self.sets[number].add(target)

    def _apply(self, use: Row, target: int) -> None:
        kind, other, position = use["kind"], use["other"], self._targets[target]
        owner = self._objects[position["object"]]
        if kind == COPY:
            self._add(other, [target])
        elif kind == OFFSET:
            self._add(other, {self._solver.memory.move(target, use)} - {NOWHERE})
        elif owner["kind"] != ANY and not _has_room(position, use["size"], owner["size"]):
            return
        elif owner["kind"] == KEPT and kind == LOAD:
            self._add(other, [target])
        elif owner["kind"] == KEPT and kind == STORE:
            self._add(IN_LIBRARIES, self.sets[other])
        elif cell := self._cell(target, use["size"], True):
            if kind == LOAD:
                self._add(other, self.sets[self._read(cell)])
            else:
                stored = self.sets[other] if kind == STORE else [self._start(self._part(cell, use["site"]))]
                self._add(self._written(cell), stored)

    def _cell(self, target: int, size: int, points: bool) -> Cell | None:
        position = self._targets[target]
        owner = self._objects[position["object"]]
        field = WORDS if points and position["field"] == NO_FIELD else position["field"]
        if owner["kind"] in (ANY, FUNCTION, KEPT):
            return _in_any(field) if owner["kind"] == ANY else None
        start, end, stride, limit = (position[name] for name in ("start", "end", "stride", "limit"))
        is_exact = False
        if owner["kind"] == OUTSIDE:
            start, end, stride, limit = 0, UNBOUNDED, 0, 0
        elif position["at"] != VAGUE:
            start, is_exact = position["at"], not stride
            if size not in (STRING, EXTENT):
                end = start + size
            elif size == STRING and start == 0:
                end = min(end, owner["leading_array"] or end)
        cell = Cell(position["object"], start, end, stride, limit, field, is_exact, points)
        if points:
            self.cells.add(cell)
        return cell

    def _connect_cells(self) -> None:
        for one, other in product(self.cells, repeat=2):
            if one.object == other.object and self._alias(one, other):
                self._add(self._read(one), self.sets[self._written(other)])
        for cell in self.cells:
            read, kind = self._read(cell), self._objects[cell.object]["kind"]
            if cell.object in self.escaped:
                self._add(self._read(_in_any(cell.field)), self.sets[read])
                self._add(read, self.sets[self._written(_in_any(cell.field))])
            if kind == OUTSIDE:
                self._add(read, [self._start(cell.object)])
                self._add(ESCAPED, self.sets[self._written(cell)])
            if kind == PRIVATE:
                self._add(read, map(self._start, {self._part(cell, cell.object)} - {cell.object}))
        for cell in list(map(_in_any, self.loose)):
            self._add(self._read(_in_any(WORDS)), self.sets[self._read(cell)])
            self._add(self._written(cell), self.sets[self._written(_in_any(WORDS))])

    def _alias(self, one: Cell, other: Cell) -> bool:
        names = {self._fields[cell.field]["family"] for cell in (one, other) if cell.field > WORDS}
        return (len(names) < 2 or {one, other} <= self._sure) and _overlap(one, other)

    def _read(self, cell: Cell) -> int:
        return self._solver.read_set(self._numbers[cell])

    def _written(self, cell: Cell) -> int:
        return self._solver.written_set(self._numbers[cell])

    def _part(self, cell: Cell, site: int) -> int:
        return self._solver.memory.part_in(self._numbers[cell], site)

    def _start(self, number: int) -> int:
        return len(self._fields) + number


def _rows(records: Records) -> list[Row]:
    return [dict(zip(records.dtype.names or (), row, strict=True)) for row in records.tolist()]


def _in_any(field: int) -> Cell:
    return Cell(ANY, 0, 0, 0, 0, field, False, False)


def _has_room(target: Row, size: int, object_size: int) -> bool:
    is_scalar = target["field"] > WORDS and not target["within"] and not target["stride"]
    return target["at"] == VAGUE or target["at"] + size <= (target["end"] if is_scalar else object_size)


def _overlap(one: Cell, other: Cell) -> bool:
    """Their spans meet, and with strides, some byte of each is at the same place in the period that they share."""
    if max(one.start, other.start) >= min(max(one.end, one.limit), max(other.end, other.limit)):
        return False
    period = gcd(one.stride, other.stride) or 1
    first, second = ({byte % period for byte in range(cell.start, cell.end)[:period]} for cell in (one, other))
    return bool(first & second)
