"""A program's points-to sets and call graph: as they grow under one effort's budget, and as later steps read them."""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, marked
from dyetrace.stages.extract.ir import Call, Records, Symbol, distinct, starts

from .andersen import ANY, HEAP, KEPT, OUTSIDE, PRIVATE, WORDS, Memory, Solver
from .constraints import Constraints
from .contexts import Instances
from .efforts import Effort, OverBudget, after, most_targets, most_work
from .layout import Layout

FEW_TO_BELIEVE = 8  # targets. A pointer with more often has some of the wrong type, so its casts are not believed
NO_ROWS = np.zeros((0, 2), np.int64)


class Touched(NamedTuple):
    """Each is rows of two."""

    cells: I64  # (access, cell)
    overwritten: I64  # (store, cell): no byte of the cell keeps its content, if its object is a single one
    overlaps: I64  # (cell, cell), in both orders


class PointsTo(Layout):
    # These two are set when the sets are complete.
    touched: Touched
    cells: Records  # as `Memory.cell_table` gives them

    def __init__(self, constraints: Constraints, instances: Instances, effort: Effort) -> None:
        """Solves what holds before any call is linked."""
        super().__init__(constraints, instances)
        self.links = instances.links  # rows of (call, callee's instance)
        self.reached = NO_ROWS  # rows of (indirect call, symbol), also for functions that have no definition
        self.is_root = np.zeros(len(instances.function), bool)  # by instance: unseen code calls it
        self.is_dead = self.is_root.copy()  # a root that probably nothing calls
        use_ptr = starts(np.bincount(self.uses["pointer"], minlength=self.variables))
        self.solver = solver = Solver(Memory(self.objects, self.fields, self.first_spare), self.uses, use_ptr)
        self._allow(effort)
        # Each field of ANY holds what is written to it, and if it has a name, a pointer to memory from outside.
        of_any = 1 + np.arange(len(self.fields))  # the numbers of those cells, and also of those objects
        named = of_any[WORDS + 1 :]
        self.propagate(
            np.column_stack((solver.written_set(of_any), solver.read_set(of_any))),
            np.concatenate((self.addresses(), np.column_stack((solver.read_set(named), self.start_of(named))))),
        )

    def propagate(self, subsets: I64 = NO_ROWS, members: I64 = NO_ROWS) -> None:
        """Adds rows of (subset, superset) and of (set, target), and goes on to the fixpoint."""
        self.solver.propagate(subsets, members)
        self.check_room()
        if self.solver.sets.queued:  # it ran out of work
            if not self.effort.leads_to(following := after(self.effort)):
                raise OverBudget(following)
            self._allow(following)
            self.propagate()

    def check_room(self) -> None:
        if self.solver.is_full():
            raise OverBudget(after(self.effort))

    def _allow(self, effort: Effort) -> None:
        self.effort = effort
        room = most_targets(effort, self.variables + len(self.fields) + len(self.objects))
        self.solver.allow(effort.limit, most_work(effort, self.variables), room)

    def believe_casts(self) -> None:
        """Makes the cells sure that pointers with few targets reach. What follows from that is left in the queue."""
        pointers = self.accesses["pointer"]
        is_sure = (self.solver.sets.sizes(pointers) <= FEW_TO_BELIEVE) & ~self.is_saturated()[pointers]
        self.solver.touch(self.accesses[is_sure], are_sure=True)

    def members(self, sets: np.ndarray) -> tuple[I64, I64]:
        """The targets in these sets, and for each the index of its set. A variable's set has the variable's number."""
        return self.solver.sets.members(sets)

    def object_of(self, targets: I64) -> I64:
        return self.solver.memory.object_of(targets)

    def is_saturated(self) -> np.ndarray:
        """By set."""
        return self.solver.sets.saturation() != 0

    def has_saturated(self) -> bool:
        return bool(self.is_saturated().any())

    def is_loose(self, fields: np.ndarray) -> np.ndarray:
        return self.fields["is_loose"][fields] != 0

    def contents(self) -> tuple[I64, I64]:
        """Pairs of a cell and an object that a pointer in it may point to."""
        cells = np.arange(len(self.cells))
        is_read = np.isin(self.objects["kind"][self.cells["object"]], (ANY, PRIVATE))  # they hold what nothing wrote
        targets, cell = self.members(np.where(is_read, self.solver.read_set(cells), self.solver.written_set(cells)))
        return cell, self.object_of(targets)

    def callees(self) -> dict[Call, list[Symbol]]:
        """What each indirect call may reach, in any context."""
        calls = self.constraints.call_list
        found: dict[Call, list[Symbol]] = {
            calls[row]: [] for row in np.unique(self.call_row[self.indirect_calls]).tolist()
        }
        for key in distinct(self.call_row[self.reached[:, 0]] << 32 | self.reached[:, 1]).tolist():
            found[calls[key >> 32]].append(self.symbols[key & 0xFFFFFFFF])
        return found

    def may_leave(self, calls: I64) -> np.ndarray:
        """Whether each of these indirect calls may go to unseen code. Memory that the program reads is no code."""
        targets, index = self.members(self.called_pointers(calls))
        objects = self.objects[self.object_of(targets)]
        is_opaque = (objects["kind"] == HEAP) & (objects["last_cell"] == 0)  # as the result of dlsym is
        return marked(len(calls), [index[is_opaque | np.isin(objects["kind"], (ANY, OUTSIDE, KEPT))]])

    def stray_calls(self) -> set[Call]:
        """Those with no callee that only dead code or imprecision leads to."""
        calls, listed = self.without_callee(), self.constraints.call_list
        rows, is_set = self.call_row[calls], self.solver.sets.sizes(self.called_pointers(calls)) > 0
        known = {*rows[is_set].tolist(), *(row for row in rows.tolist() if listed[row].targets)}
        return {listed[row] for row in known - set(rows[self.may_leave(calls)].tolist())}

    def without_callee(self) -> I64:
        """The indirect calls that have reached no function, in any context."""
        calls = self.indirect_calls
        return calls[~np.isin(self.call_row[calls], self.call_row[self.reached[:, 0]])]
