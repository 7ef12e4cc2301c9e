"""Strong updates of pointers, for the local variables that a call is given (after Lhoták and Chung, POPL 2011).

Points-to sets know no order, so a pointer in memory leads to all that it ever pointed to. But a cell of a local
variable that is overwritten on the straight way to a call, with no other call between, holds only what was stored there
on that way. The callee cannot read what the cell pointed to before.
"""

import numpy as np
from scipy.sparse import csr_array

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import among, relation, spread
from dyetrace.stages.extract.pointsto import UNKNOWN_VALUE

from .graph import FlowGraph
from .local import CALL_EVENT


def readable_at_calls(graph: FlowGraph, passed: csr_array, local_in: I64) -> csr_array:
    """By call: the objects that are `passed`, but in place of one that has just been set, those that it points to.

    `local_in` has, by object, the instance of which it is a single local variable, or -1.
    """
    points_to, next_call = graph.points_to, _next_calls(graph)[graph.access_event]
    object_of, calls, cells = points_to.cells["object"], len(points_to.caller), len(points_to.cells)
    rows, instance = spread(points_to.constraints.accesses.ptr, points_to.instances.function)
    stored = points_to.constraints.stored[rows]

    def before_calls(touches: I64) -> tuple[I64, I64]:
        """Those of the caller's local variables: the access, and its call shifted by 32 with its cell."""
        access, cell = touches[next_call[touches[:, 0]] >= 0].T
        is_local = local_in[object_of[cell]] == instance[access]
        return access[is_local], (next_call[access] << 32 | cell)[is_local]

    access, touched = before_calls(points_to.touched.cells)
    fresh = before_calls(points_to.touched.overwritten)[1]
    call, cell = np.divmod(fresh[~among(fresh, touched[stored[access] == UNKNOWN_VALUE])], 1 << 32)
    is_fresh = relation(call, cell, (calls, cells))
    is_set = relation(call, object_of[cell], passed.shape).multiply(passed)
    is_kept = (is_set @ relation(object_of, np.arange(cells), (passed.shape[1], cells))) > is_fresh
    is_new = (stored[access] > 0) & among(touched, call << 32 | cell)
    targets, index = points_to.members((points_to.first_variable[instance] + stored)[access[is_new]])
    new = relation(next_call[access[is_new]][index], points_to.object_of(targets), passed.shape)
    return (passed > is_set) + is_kept @ relation(*points_to.contents(), (cells, passed.shape[1])) + new


def _next_calls(graph: FlowGraph) -> I64:
    """By event: the number of the next call, if that is in the same block and runs its callee at once, or -1."""
    call = np.cumsum(is_call := graph.events["kind"] == CALL_EVENT) - is_call
    blocks = graph.event_instance << 32 | graph.events["block"]
    of_calls = np.where(graph.points_to.spawns(), -1, blocks[graph.call_event])
    return np.where(np.append(of_calls, -1)[call] == blocks, call, -1)
