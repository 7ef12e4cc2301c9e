"""Andersen's inclusion-based points-to analysis (1994), with difference propagation (Pearce, Kelly and Hankin, 2003)
and saturation (Wimmer et al., "Scaling Type-Based Points-to Analysis with Saturation", PLDI 2024).

    p = q           pts(p) ⊇ pts(q)
    p = q + offset  pts(p) ⊇ {moved(t, offset) | t ∈ pts(q)}
    p = *q          pts(p) ⊇ read(touched(t))      for t ∈ pts(q)
    *q = malloc()   written(c) ∋ part(c)           for t ∈ pts(q), c = touched(t)
    *q = p          written(touched(t)) ⊇ pts(p)   for t ∈ pts(q)
                    read(c) ⊇ written(d)           if the cells c and d alias

Memory that goes straight into a cell is named by that cell, as its *part*. So a buffer has one text, however many
calls may grow it.

Cells *alias* if they share a byte. There is one exception. A pointer with many targets often has some of the wrong
type, and laying one struct over another would mix all their fields. So fields of different names alias only if a
pointer with few targets has reached each of the two, which shows a real cast. A *stray* target shows none: it is a
member of a struct that was laid over a smaller member or element, and reaches beyond it, as with a list's sentinel.

A set that grows past a limit *saturates*: each target in it, then and later, is replaced by the same field of the
object ANY, and its own object *escapes*. The cell c of an escaped object and the cell a of its field in ANY have

                    read(a) ⊇ read(c)  and  read(c) ⊇ written(a)

A set that grows past the limit again keeps only the field of no name, w, and each field a in it becomes *loose*:

                    read(w) ⊇ read(a)  and  written(a) ⊇ written(w)

That bounds each set, and so keeps the cost near linear. A set that has not saturated stays exact, also where its
objects have escaped. Functions neither count nor are replaced, so the call graph stays as exact as it can.

What is stored through a pointer to KEPT is GIVEN to a library, and a field of KEPT is that field of ANY. So a struct
that a library gives back is known by the names of its fields, and the strings that it returns do not mix.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, compiled, subroutine, wide
from dyetrace.stages.extract.ir import ARRAY, INDEX, MEMBER, UNBOUNDED, Records, record

from .sets import Tables, add_edge, cell_at, has, include_later, insert, number_of, target_at
from .targets import (
    ANY,
    FUNCTION,
    HEAP,
    KEPT,
    NOWHERE,
    OUTSIDE,
    PRIVATE,
    SAME_FIELD,
    SHIFT_STEPS,
    TEXT,
    WORDS,
    Cell,
    has_room,
    moved,
    overlap,
    touched,
)

# A use of a pointer is one of these, or else the `how` of an Offset.
COPY, LOAD, STORE, STORE_NEW = 5, 6, 7, 8
USE = record("pointer kind other amount size field")  # `other` is the result, or what is stored
OBJECT = record("kind size leading_array instance is_once has_escaped first_cell depth site")
_USE_WORK = 8  # a load, store or offset takes about as long as adding this many members
ESCAPED = 0  # the set whose members' objects escape
GIVEN = 1  # the set of what libraries were given to keep
FEW = 8  # targets of a pointer whose casts are believed
_DEEPEST_PART = 3
_TWICE = 2
EXTRA, IS_SURE, PART = 8, 9, 10  # the columns behind a row of targets or cells
IS_USED, IS_LOOSE, IS_STRAY = 8, 9, 10  # the first two are for the fields of ANY


class Problem(NamedTuple):
    """Target f is field f of ANY, and cell f + 1 is its cell. Target `fields + o` is the start of object o, and
    object `1 + f` is the memory from outside that field f may point to."""

    use_ptr: I64  # by variable
    uses: Records
    objects: Records
    families: I64  # by field
    structs: I64  # by field
    fields: int


@compiled
def propagate(problem: Problem, tables: Tables, subsets: I64, members: I64) -> None:
    """Adds these rows of (subset, superset) and of (set, target), and goes on to the fixpoint, or while it has work."""
    counts = tables.counts[0]
    for row in range(len(members)):
        _add(problem, tables, members[row, 0], members[row, 1])
    for row in range(len(subsets)):
        _include(problem, tables, subsets[row, 0], subsets[row, 1])
    while counts.queued and counts.work >= 0 and not counts.full:
        variable = wide(tables.queue[counts.front])
        counts.front, counts.queued = (counts.front + 1) % len(tables.queue), counts.queued - 1
        tables.sets[variable].is_queued = 0
        _pass_on(problem, tables, variable)


@compiled
def touch(problem: Problem, tables: Tables, accesses: Records, are_sure: bool, found: I64) -> int:
    """Fills in rows of (access, cell), and returns how many. If they `are_sure`, it believes their casts."""
    count = 0
    for number in range(len(accesses)):
        access = accesses[number]
        own = tables.sets[access.pointer]
        for index in range(own.start, own.start + own.size):
            cell = _cell(problem, tables, wide(tables.pool[index]), wide(access.size), wide(access.points))
            if cell:
                found[count, 0], found[count, 1] = number, cell
                count += 1
                if are_sure and not tables.cells[cell, IS_SURE] and not tables.targets[tables.pool[index], IS_STRAY]:
                    _believe(problem, tables, cell)
    return count


def read_set(variables: int, cell: np.ndarray) -> np.ndarray:
    """The sets of cells follow those of the program's variables: first what is read, then what is written."""
    return variables + 2 * cell


@subroutine
def _read(problem: Problem, cell: int) -> int:
    return len(problem.use_ptr) - 1 + 2 * cell


@subroutine
def _pass_on(problem: Problem, tables: Tables, variable: int) -> None:
    own, pool = tables.sets[variable], tables.pool
    if own.size - own.functions > tables.counts[0].limit and own.saturation < _TWICE and variable > GIVEN:
        start, size = own.start, own.size
        own.saturation, own.size, own.functions, own.room, own.done = own.saturation + 1, 0, 0, 0, 0
        _add_all(problem, tables, variable, wide(start), start + size)
    first, last = own.start + own.done, own.start + own.size  # a set that grows leaves its old members in place
    own.done = own.size
    edge = own.first_edge
    while edge:
        _add_all(problem, tables, wide(tables.edges[edge].superset), first, last)
        edge = tables.edges[edge].next
    if variable == ESCAPED:
        for index in range(first, last):
            _escape(problem, tables, wide(tables.targets[pool[index], 0]))
    elif variable < len(problem.use_ptr) - 1:
        for use in range(problem.use_ptr[variable], problem.use_ptr[variable + 1]):
            if problem.uses[use].kind == COPY:
                _add_all(problem, tables, wide(problem.uses[use].other), first, last)
            else:
                tables.counts[0].work -= _USE_WORK * (last - first)
                for index in range(first, last):
                    _apply(problem, tables, use, wide(pool[index]))


@subroutine
def _apply(problem: Problem, tables: Tables, number: int, target: int) -> None:
    use = problem.uses[number]
    other, base = wide(use.other), target_at(tables, target)
    if use.kind > COPY and base.object != ANY and not has_room(base, use.size, problem.objects[base.object].size):
        return
    if problem.objects[base.object].kind == KEPT and use.kind == LOAD:
        _add(problem, tables, other, target)
    elif problem.objects[base.object].kind == KEPT and use.kind == STORE:
        _include(problem, tables, other, wide(GIVEN))
    elif use.kind == LOAD or use.kind == STORE:
        cell = _cell(problem, tables, target, wide(use.size), wide(1))
        if cell:
            read = _read(problem, cell)
            _include(problem, tables, read if use.kind == LOAD else other, other if use.kind == LOAD else read + 1)
    elif use.kind == STORE_NEW:
        cell = _cell(problem, tables, target, wide(use.size), wide(1))
        if cell:
            _add(problem, tables, _read(problem, cell) + 1, _part(problem, tables, cell, wide(use.amount)))
    else:
        result = _moved(problem, tables, number, target)
        if result != NOWHERE:
            _add(problem, tables, other, result)


@subroutine
def _part(problem: Problem, tables: Tables, cell: int, site: int) -> int:
    """The target for memory from the object `site` that goes into a cell."""
    holder, counts = problem.objects[tables.cells[cell, 0]], tables.counts[0]
    if not tables.cells[cell, PART]:
        if holder.depth == _DEEPEST_PART or counts.objects == len(problem.objects):
            return problem.fields + site
        part, tables.cells[cell, PART] = problem.objects[counts.objects], counts.objects
        part.kind, part.depth, part.site = PRIVATE if holder.kind == PRIVATE else HEAP, holder.depth + 1, site
        counts.objects += 1
    return problem.fields + tables.cells[cell, PART]


@subroutine
def _moved(problem: Problem, tables: Tables, number: int, target: int) -> int:
    use, base, counts = problem.uses[number], target_at(tables, target), tables.counts[0]
    kind, is_member = problem.objects[base.object].kind, use.kind == MEMBER or use.kind == ARRAY
    # A struct within one from outside has no field's name. Its position tells it from the struct around it.
    is_inner = kind == OUTSIDE and is_member and use.field == TEXT and target == problem.fields + base.object
    if kind in (ANY, OUTSIDE, KEPT, FUNCTION) and not is_inner:
        if use.field == SAME_FIELD or (kind in (OUTSIDE, KEPT) and use.field == TEXT):
            return target
        tables.targets[use.field, IS_USED] |= kind != FUNCTION
        return NOWHERE if kind == FUNCTION else wide(use.field)
    steps, size = wide(tables.targets[target, EXTRA]), wide(problem.objects[base.object].size)
    result = moved(base, wide(use.kind), wide(use.amount), wide(use.size), wide(use.field), size, steps)
    counts.full |= counts.targets == len(tables.targets)
    if result.object == NOWHERE or counts.full:
        return NOWHERE
    if result == target_at(tables, problem.fields + base.object):
        return problem.fields + base.object
    found = number_of(tables.targets, tables.target_slots, wide(counts.targets), result)
    is_stray = (is_member and result.end > base.end) or base.in_array * tables.targets[target, IS_STRAY] != 0
    tables.targets[found, IS_STRAY] = is_stray and (found == counts.targets or tables.targets[found, IS_STRAY] != 0)
    if found == counts.targets:
        counts.targets += 1
        tables.targets[found, EXTRA] = steps + (1 if is_member or use.kind == INDEX else SHIFT_STEPS)
    return found


@subroutine
def _cell(problem: Problem, tables: Tables, target: int, size: int, points: int) -> int:
    """The cell that an access touches, or 0."""
    base, counts = target_at(tables, target), tables.counts[0]
    owner = problem.objects[base.object]
    if owner.kind == ANY:
        return 1 + (WORDS if target == TEXT and points else target)
    counts.full |= counts.cells == len(tables.cells)
    if owner.kind in (FUNCTION, KEPT) or counts.full:
        return 0
    cell = touched(base, size, points, wide(owner.leading_array))
    if owner.kind == OUTSIDE:
        cell = Cell(cell.object, 0, UNBOUNDED, 0, 0, cell.field, 0, points)
    number = number_of(tables.cells, tables.cell_slots, wide(counts.cells), cell)
    if number == counts.cells:
        counts.cells += 1
        tables.cells[number, EXTRA], owner.first_cell = owner.first_cell, number
        if points:
            _connect(problem, tables, number)
    return number


@subroutine
def alias(problem: Problem, tables: Tables, one: int, other: int) -> bool:
    """Of two cells in one object."""
    first, second = cell_at(tables, one), cell_at(tables, other)
    is_believed = tables.cells[one, IS_SURE] + tables.cells[other, IS_SURE] == 2
    return overlap(first, second) and (is_believed or not _is_cast(problem, first.field, second.field))


@subroutine
def _is_cast(problem: Problem, one: int, other: int) -> bool:
    return min(one, other) > WORDS and problem.families[one] != problem.families[other]


@subroutine
def _believe(problem: Problem, tables: Tables, number: int) -> None:
    """Marks a cell that a pointer with few targets has reached."""
    cell = cell_at(tables, number)
    tables.cells[number, IS_SURE], other = 1, wide(problem.objects[cell.object].first_cell)
    while other:
        if _is_cast(problem, cell.field, cell_at(tables, other).field):
            _join(problem, tables, number, other)
        other = wide(tables.cells[other, EXTRA])


@subroutine
def _join(problem: Problem, tables: Tables, one: int, other: int) -> None:
    if cell_at(tables, one).points and cell_at(tables, other).points and alias(problem, tables, one, other):
        _include(problem, tables, _read(problem, other) + 1, _read(problem, one))
        if other != one:
            _include(problem, tables, _read(problem, one) + 1, _read(problem, other))


@subroutine
def _connect(problem: Problem, tables: Tables, number: int) -> None:
    cell, read, other = cell_at(tables, number), _read(problem, number), number
    while other:
        _join(problem, tables, number, other)
        other = wide(tables.cells[other, EXTRA])
    if problem.objects[cell.object].has_escaped:
        _share(problem, tables, number)
    if problem.objects[cell.object].kind == OUTSIDE:  # it holds pointers to more of its kind, and unseen code reads it
        _add(problem, tables, read, problem.fields + cell.object)
        _include(problem, tables, read + 1, wide(ESCAPED))
    elif problem.objects[cell.object].kind == PRIVATE:
        part = _part(problem, tables, number, cell.object)
        if part != problem.fields + cell.object:  # pointing to itself, it would mix all that lies deeper
            _add(problem, tables, read, part)


@subroutine
def _escape(problem: Problem, tables: Tables, number: int) -> None:
    owner = problem.objects[number]
    if not owner.has_escaped:
        owner.has_escaped, cell = 1, wide(owner.first_cell)
        while cell:
            if cell_at(tables, cell).points:
                _share(problem, tables, cell)
            cell = wide(tables.cells[cell, EXTRA])


@subroutine
def _share(problem: Problem, tables: Tables, cell: int) -> None:
    own, common = _read(problem, cell), _read(problem, 1 + cell_at(tables, cell).field)
    _include(problem, tables, own, common)
    _include(problem, tables, common + 1, own)


@subroutine
def _include(problem: Problem, tables: Tables, subset: int, superset: int) -> None:
    own = tables.sets[subset]
    add_edge(tables, subset, superset)
    _add_all(problem, tables, superset, wide(own.start), own.start + own.done)


@subroutine
def _add_all(problem: Problem, tables: Tables, variable: int, first: int, last: int) -> None:
    """Adds a run of the pool. This is the solver's inner loop."""
    tables.counts[0].work -= last - first
    pool = tables.pool
    for index in range(first, last):
        target = wide(pool[index])
        if not has(tables.sets, pool, variable, target):
            _add(problem, tables, variable, target)


@subroutine
def _add(problem: Problem, tables: Tables, variable: int, target: int) -> None:
    own = tables.sets[variable]
    if problem.objects[tables.targets[target, 0]].kind == FUNCTION:
        size = own.size
        insert(tables, variable, target)
        own.functions += own.size - size
        return
    if own.saturation and target >= problem.fields:
        base = target_at(tables, target)
        if not problem.objects[base.object].has_escaped:
            insert(tables, wide(ESCAPED), target)
        target = base.field
    if own.saturation == _TWICE:
        if target > WORDS and not tables.targets[target, IS_LOOSE]:
            tables.targets[target, IS_LOOSE] = 1
            loose, words = _read(problem, 1 + target), _read(problem, wide(1 + WORDS))
            include_later(tables, loose, words)
            include_later(tables, words + 1, loose + 1)
        target = wide(TEXT)
    insert(tables, variable, target)
