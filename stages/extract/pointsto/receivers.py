"""A virtual call hands each method only the objects whose vtable holds that method.

t ∈ pts(this of m)   if t ∈ pts(receiver), the call reaches m, and a vtable of t's object holds m or none is known
"""

import numpy as np

from dyetrace.kernels.common import I64, marked
from dyetrace.stages.extract.ir import Call, among, distinct, relation

from .andersen import ANY, OUTSIDE
from .solution import PointsTo


class Receivers:
    def __init__(self, points_to: PointsTo) -> None:
        self._points_to, self._first_symbol, symbols = points_to, points_to.first_symbol, points_to.symbols
        vtables = [number for number, each in enumerate(symbols) if each.size and each.name.startswith("_ZTV")]
        self._is_vtable = marked(len(points_to.objects), [self._first_symbol + np.array(vtables, np.int64)])
        self._links = np.zeros((0, 3), np.int64)
        self._passed = np.zeros(0, np.int64)

    def link(self, pairs: I64, symbols: I64) -> None:
        """Each pair is a receiver, and `this` in the method of that symbol."""
        self._links = np.concatenate((self._links, np.column_stack((pairs, symbols))))

    def new_members(self) -> I64:
        """The rows of (parameter, target) that follow from the sets as they are, and have not been given before."""
        receivers, parameters, symbols = self._links.T
        if not len(receivers):
            return np.zeros((0, 2), np.int64)
        targets, link = self._points_to.members(receivers)
        suits = self._suits(self._points_to.object_of(targets), self._first_symbol + symbols[link])
        new = distinct((parameters[link] << 32 | targets)[suits])
        new = new[~among(new, self._passed)]
        self._passed = np.append(self._passed, new)
        return np.column_stack((new >> 32, new & 0xFFFFFFFF))

    def _suits(self, objects: I64, methods: I64) -> np.ndarray:
        shape = (len(self._is_vtable),) * 2
        holder, table = _held(self._points_to, marked(len(self._points_to.objects), [objects]))
        chosen = self._is_vtable[table]
        known = relation(holder[chosen], table[chosen], shape) @ relation(
            *_held(self._points_to, self._is_vtable), shape
        )
        has, method = known.nonzero()
        is_unknown = (np.diff(known.indptr) == 0) | (self._points_to.objects["kind"] == OUTSIDE)
        return is_unknown[objects] | among(objects << 32 | methods, has.astype(np.int64) << 32 | method)


def with_unknown_class(points_to: PointsTo) -> list[Call]:
    """The virtual calls that have no callee, less those whose objects all have a vtable that unseen code defines."""
    calls = points_to.without_callee()
    receivers = points_to.constraints.calls.rows["receiver"][points_to.call_row[calls]]
    calls, receivers = calls[receivers >= 0], receivers[receivers >= 0]
    targets, call = points_to.members(points_to.operands(receivers, np.ones_like(calls), points_to.caller[calls])[0])
    objects = points_to.object_of(targets)
    holder, table = _held(points_to, marked(len(points_to.objects), [objects]))
    unseen = [number for number, each in enumerate(points_to.symbols) if not each.size and each.name.startswith("_ZTV")]
    is_known = np.isin(objects, holder[np.isin(table - points_to.first_symbol, unseen)])
    known = np.setdiff1d(call[is_known], call[~is_known])
    return [points_to.constraints.call_list[row] for row in np.unique(points_to.call_row[np.delete(calls, known)])]


def _held(points_to: PointsTo, holders: np.ndarray) -> tuple[I64, I64]:
    """Pairs of one of these objects and an object to which a pointer was written in it."""
    owner = points_to.solver.memory.cell_table()["object"]
    cells = np.flatnonzero(holders[owner] & (owner != ANY))
    targets, index = points_to.members(points_to.solver.written_set(cells))
    return owner[cells[index]], points_to.object_of(targets)
