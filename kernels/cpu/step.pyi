from dyetrace.kernels.common import U32, U64
from dyetrace.kernels.plan import Plan

def step(plan: Plan, first_lane: int, bits: U64, slot: U32, slot_weights: U32) -> int: ...
