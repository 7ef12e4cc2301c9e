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
from dyetrace.stages.extract.ir import ARRAY, Records, relation

from .andersen import FEW, IS_USED, Problem
from .sets import Tables, members_of
from .targets import ANY, KEPT, OUTSIDE, WORDS


def enclosed_cells(problem: Problem, tables: Tables, accesses: Records) -> I64:
    """Rows of (access, cell)."""
    if not len(used := np.flatnonzero(tables.targets[: problem.fields, IS_USED])):
        return np.zeros((0, 2), np.int64)
    fields_of = relation(problem.structs[used], used, (problem.fields, problem.fields))
    uses = problem.uses[(problem.uses["kind"] <= ARRAY) & (problem.uses["field"] > WORDS)]
    base_of = relation(uses["pointer"], problem.structs[uses["field"]], (len(problem.use_ptr), problem.fields))
    bases = np.flatnonzero(np.diff(base_of.indptr))
    of_bases = _Targets(problem, tables, bases)
    is_sure = (of_bases.count(of_bases.kind != OUTSIDE) <= FEW) & (tables.sets["saturation"][bases] == 0)
    encloses = of_bases.holders()[is_sure].T.tocsr() @ base_of[bases[is_sure]]
    owner = tables.targets[: encloses.shape[0], 0]
    inner = np.flatnonzero(problem.objects["kind"][owner] == OUTSIDE)
    encloses += relation(problem.fields + owner[inner], inner, (len(owner), len(owner))) @ encloses

    of_accesses = _Targets(problem, tables, accesses["pointer"])
    is_untyped = of_accesses.count((of_accesses.kind == KEPT) | (of_accesses.targets <= WORDS)) > 0
    touched = of_accesses.holders() @ encloses + base_of[np.where(is_untyped, accesses["pointer"], -1)]
    while (deeper := touched + touched @ fields_of @ encloses[: problem.fields]).nnz > touched.nnz:
        touched = deeper
    access, field = (touched @ fields_of).nonzero()
    return np.column_stack((access, 1 + field)).astype(np.int64)


class _Targets:
    """Those of several pointers, end to end."""

    def __init__(self, problem: Problem, tables: Tables, pointers: I64) -> None:
        self.targets, self._pointer = members_of(tables, pointers)
        self.kind = problem.objects["kind"][tables.targets[self.targets, 0]]
        self._shape = len(pointers), int(tables.counts["targets"][0])

    def count(self, is_chosen: np.ndarray) -> I64:
        return np.bincount(self._pointer[is_chosen], minlength=self._shape[0])

    def holders(self) -> csr_array:
        """From each pointer to its targets that may enclose a struct."""
        is_holder = (self.kind == OUTSIDE) | ((self.kind == ANY) & (self.targets > WORDS))
        return relation(self._pointer[is_holder], self.targets[is_holder], self._shape)
