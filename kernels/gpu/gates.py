"""Lowers a plan to what step.wgsl runs: gates of exactly four inputs, in level order.

One 16-byte load then tells a thread all that it must read, and no row keeps the others of its level waiting,
however many predecessors it has.
"""

from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import SEED, U32, compiled
from dyetrace.kernels.plan import Plan

FAN_IN = 4


@dataclass(frozen=True)
class Gates:
    inputs: U32  # (gates, FAN_IN), encoded as in a plan and padded with gate 0, which is zero
    level_ptr: U32  # a gate reads only lower levels; gate 0 is in none
    gate_of: U32  # by row of the plan


def lower(plan: Plan) -> Gates:
    most = plan.rows + len(plan.inputs) // (FAN_IN - 1)
    inputs, (level, number) = np.zeros((most, FAN_IN), np.uint32), np.zeros((2, most), np.uint32)
    gate_of, waiting = np.zeros(plan.rows, np.uint32), np.empty(len(plan.inputs), np.uint32)
    count = _split(plan.ptr, plan.inputs, inputs, level, gate_of, waiting)
    level_ptr = np.cumsum(np.bincount(level[:count]), dtype=np.uint32)
    ordered = np.zeros((count, FAN_IN), np.uint32)
    _order_by_level(inputs, level, level_ptr.copy(), number, ordered)
    return Gates(ordered, level_ptr, number[gate_of])


@compiled
def _split(ptr: U32, given: U32, inputs: U32, level: U32, gate_of: U32, waiting: U32) -> int:
    """Make each row a tree of gates, and return their number.

    The input that is ready last goes straight to the root, so a wide row seldom lengthens the critical path.
    """
    gates = 1
    for row in range(1, len(ptr) - 1):
        size = latest = latest_level = 0
        for index in range(ptr[row], ptr[row + 1]):
            waiting[size] = given[index] if given[index] >= SEED else gate_of[given[index]]
            if waiting[size] < SEED and level[waiting[size]] > latest_level:
                latest, latest_level = size, level[waiting[size]]
            size += 1
        size -= 1
        last, waiting[latest] = waiting[latest], waiting[size]
        taken = kept = 0
        while True:
            is_root = kept == 0 and size < FAN_IN
            if is_root:
                waiting[size] = last
                size += 1
            for place in range(min(FAN_IN, size - taken)):
                wire = inputs[gates, place] = waiting[taken + place]
                level[gates] = max(level[gates], level[wire] + 1 if wire < SEED else 1)
            gate_of[row] = waiting[kept] = gates
            gates, taken, kept = gates + 1, taken + FAN_IN, kept + 1
            if is_root:
                break
            if size - taken < FAN_IN:  # too few for a full gate: they join the next tier
                for index in range(taken, size):
                    waiting[kept] = waiting[index]
                    kept += 1
                size, taken, kept = kept, 0, 0
    return gates


@compiled
def _order_by_level(inputs: U32, level: U32, cursor: U32, number: U32, ordered: U32) -> None:
    for gate in range(1, len(ordered)):
        place = number[gate] = cursor[level[gate] - 1]
        cursor[level[gate] - 1] += 1
        for index in range(FAN_IN):
            wire = inputs[gate, index]
            ordered[place, index] = wire if wire >= SEED else number[wire]
