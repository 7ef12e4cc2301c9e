"""How memory that a callee reads comes to it. By that, the report tells a wrapper of a sink from any other caller.

Memory is *passed* if an argument points to it, as to a string, even by way of local variables such as a `va_list`. It
is *enclosed* if an argument only leads to it, as to the fields of a struct, or if the caller itself writes it, as a
wrapper does its static buffer. The callee finds any other memory by a global variable.
"""

import numpy as np

from dyetrace.kernels.common import I64
from dyetrace.stages.extract.ir import among, distinct, relation
from dyetrace.stages.extract.pointsto import STACK, WORDS
from dyetrace.stages.report import ENCLOSED_PREFIX, PASSED_PREFIX

from .graph import FlowGraph
from .regions import Regions, row_hashes


class Passing:
    """A *key* is a region, shifted by 32, and the event of a call. Those that are `given` are at least enclosed."""

    def __init__(self, graph: FlowGraph, regions: Regions, given: I64) -> None:
        self._graph, self._regions, self._given = graph, regions, distinct(given)
        points_to = graph.points_to
        calls, objects = points_to.constraints.calls.rows[points_to.call_row], len(points_to.objects)
        variables, call = points_to.operands(calls["first"], calls["arguments"], points_to.caller)
        targets, index = points_to.members(variables)
        direct = relation(call[index], points_to.object_of(targets), (len(calls), objects))
        cell, held = points_to.contents()
        holder = points_to.cells["object"][cell]
        is_local = points_to.objects["kind"][holder] == STACK
        holds = relation(holder[is_local], held[is_local], (objects, objects))
        near = direct + (direct + direct @ holds) @ holds  # by call
        # Where sets are large, most calls have the same one.
        [hashes] = row_hashes(near)
        _, first, self._set_of_call = np.unique(hashes, return_index=True, return_inverse=True)
        self._is_near = (regions.objects @ near[first].T).tocsr()  # by region and set
        self._is_near.sort_indices()
        self._fields = distinct(call[index] << 32 | points_to.solver.memory.target_table()["field"][targets])

    def tags(self, keys: I64) -> I64:
        graph, points_to = self._graph, self._graph.points_to
        region, event = np.divmod(keys, 1 << 32)
        call, field = np.searchsorted(graph.call_event, event), points_to.cells["field"][self._regions.cell[region]]
        is_near = self._is_near[region, self._set_of_call[call]] if len(keys) else np.zeros(0, bool)
        is_passed = is_near & ((field <= WORDS) | among(call << 32 | field, self._fields))
        ordinals, ordinal = np.unique(graph.local.call_ordinals[points_to.call_row[call]], return_inverse=True)
        passed, enclosed = (
            np.array([graph.local.tags[f"{prefix}{each}",] for each in ordinals], np.int64)[ordinal]
            for prefix in (PASSED_PREFIX, ENCLOSED_PREFIX)
        )
        return np.where(is_passed, passed, enclosed * (is_near | among(keys, self._given)))
