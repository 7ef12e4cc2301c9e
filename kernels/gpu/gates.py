"""Lowers a plan to what step.wgsl runs: gates of exactly four inputs, in level order.

One 16-byte load then tells a thread all that it must read, and no row keeps the others of its level waiting,
however many predecessors it has.
"""

from dataclasses import dataclass

from dyetrace.kernels.common import U32
from dyetrace.kernels.plan import Plan

from .trees import split_into_gates


@dataclass(frozen=True)
class Gates:
    inputs: U32  # (gates, 4), encoded as in a plan and padded with gate 0, which is zero
    level_ptr: U32  # a gate reads only lower levels; gate 0 is in none
    gate_of: U32  # by row of the plan


def lower(plan: Plan) -> Gates:
    return Gates(*split_into_gates(plan.ptr, plan.inputs))
