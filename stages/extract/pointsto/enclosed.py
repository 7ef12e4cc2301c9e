"""An access to a whole struct also touches its fields in ANY, which have no position by which they could overlap it.

    encloses(t, S)   if a pointer to t is the base of a field of the struct S, or encloses(t, R) and encloses(f, S)
                     for a field f of R
    touches(a, f)    if the pointer of access a may point to t, encloses(t, S), and f is a field of S

Here t is a field of ANY, a struct within memory from outside, or all that memory, which encloses what its structs do.
As with a cast, a base counts only if it has few other targets. The field of no name and KEPT would enclose every
struct, so for them it counts only what a's own pointer is the base of.
"""

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import ARRAY, MEMBER, relation

from .andersen import ANY, KEPT, OUTSIDE, WORDS
from .solution import FEW_TO_BELIEVE, PointsTo


def enclosed_cells(points_to: PointsTo) -> I64:
    """Rows of (access, cell)."""
    if not len(used := np.flatnonzero(points_to.fields["is_used"])):
        return np.zeros((0, 2), np.int64)
    fields, struct, uses = len(points_to.fields), points_to.fields["struct_type"], points_to.uses
    owner, accesses = points_to.solver.memory.target_table()["object"], points_to.accesses
    fields_of = relation(struct[used], used, (fields, fields))
    uses = uses[np.isin(uses["how"], (MEMBER, ARRAY)) & (uses["field"] > WORDS)]
    base_of = relation(uses["pointer"], struct[uses["field"]], (points_to.variables + 1, fields))  # the last is empty
    bases = np.flatnonzero(np.diff(base_of.indptr))
    of_bases = _Targets(points_to, owner, bases)
    is_sure = (of_bases.count(of_bases.kind != OUTSIDE) <= FEW_TO_BELIEVE) & ~points_to.is_saturated()[bases]
    encloses = of_bases.holders()[is_sure].T.tocsr() @ base_of[bases[is_sure]]
    inner = np.flatnonzero(points_to.objects["kind"][owner] == OUTSIDE)
    encloses += relation(fields + owner[inner], inner, (len(owner), len(owner))) @ encloses

    of_accesses = _Targets(points_to, owner, accesses["pointer"])
    is_untyped = of_accesses.count((of_accesses.kind == KEPT) | (of_accesses.targets <= WORDS)) > 0
    touched = of_accesses.holders() @ encloses + base_of[np.where(is_untyped, accesses["pointer"], -1)]
    while (deeper := touched + touched @ fields_of @ encloses[:fields]).nnz > touched.nnz:
        touched = deeper
    access, field = (touched @ fields_of).nonzero()
    return np.column_stack((access, 1 + field)).astype(np.int64)


class _Targets:
    """Those of several pointers, end to end."""

    def __init__(self, points_to: PointsTo, owner: np.ndarray, pointers: np.ndarray) -> None:
        self.targets, self._pointer = points_to.members(pointers)
        self.kind = points_to.objects["kind"][owner[self.targets]]
        self._shape = len(pointers), len(owner)

    def count(self, is_chosen: np.ndarray) -> I64:
        return np.bincount(self._pointer[is_chosen], minlength=self._shape[0])

    def holders(self) -> csr_array:
        """From each pointer to its targets that may enclose a struct."""
        is_holder = (self.kind == OUTSIDE) | ((self.kind == ANY) & (self.targets > WORDS))
        return relation(self._pointer[is_holder], self.targets[is_holder], self._shape)
