"""Splits each row of a plan into a tree of four-input gates, and orders the gates by level."""

from dyetrace.kernels.common.containers cimport Vector, as_array
from dyetrace.kernels.common.numbers cimport SEED, u32

import numpy as np


cdef enum:
    FAN_IN = 4


cdef struct Gate:
    u32[FAN_IN] inputs
    u32 level  # one more than the highest of its inputs'; that of a seed is 0


def split_into_gates(const u32[::1] ptr, const u32[::1] inputs):
    """Returns the fields of `Gates`."""
    cdef u32[::1] gate_of = np.zeros(len(ptr) - 1, np.uint32)
    cdef Vector[Gate] gates
    cdef Vector[u32] waiting
    cdef size_t row, index
    with nogil:
        gates.resize(1)
        for row in range(1, <size_t>len(gate_of)):
            waiting.clear()
            for index in range(ptr[row], ptr[row + 1]):
                waiting.push(inputs[index] if inputs[index] >= SEED else gate_of[inputs[index]])
            gate_of[row] = _add_tree(gates, waiting)
    return _by_level(gates, gate_of)


cdef inline u32 _level(Vector[Gate] &gates, u32 wire) noexcept nogil:
    return gates[wire].level if wire < SEED else 0


cdef u32 _add_tree(Vector[Gate] &gates, Vector[u32] &waiting) except 0 nogil:
    """Returns the root. The input that is ready last goes straight to it, so a wide row seldom adds many levels."""
    cdef size_t index, latest = 0, taken = 0
    for index in range(waiting.size()):
        if _level(gates, waiting[index]) > _level(gates, waiting[latest]):
            latest = index
    cdef u32 last = waiting[latest]
    waiting[latest] = waiting.back()
    waiting.pop()
    while waiting.size() - taken >= FAN_IN:
        waiting.push(_add_gate(gates, &waiting[taken], FAN_IN))
        taken += FAN_IN
    waiting.push(last)
    return _add_gate(gates, &waiting[taken], waiting.size() - taken)


cdef inline u32 _add_gate(Vector[Gate] &gates, const u32 *wires, size_t count) except 0 nogil:
    cdef Gate gate
    cdef size_t index
    gate.level = 0
    for index in range(FAN_IN):
        gate.inputs[index] = wires[index] if index < count else 0
        gate.level = max(gate.level, _level(gates, gate.inputs[index]) + 1)
    gates.push(gate)
    return gates.size() - 1


cdef tuple _by_level(Vector[Gate] &gates, const u32[::1] gate_of):
    """A counting sort. Gate 0 is alone in level 0."""
    cdef Vector[u32] counts
    cdef size_t gate, index
    cdef u32 wire
    with nogil:
        for gate in range(gates.size()):
            counts.resize(max(counts.size(), gates[gate].level + 1))
            counts[gates[gate].level] += 1
    level_ptr = np.cumsum(as_array(counts.release(), np.uint32), dtype=np.uint32)
    cdef u32[::1] cursor = level_ptr.copy(), number = np.zeros(gates.size(), np.uint32)
    cdef u32[:, ::1] ordered = np.zeros((gates.size(), FAN_IN), np.uint32)
    with nogil:
        for gate in range(1, gates.size()):
            number[gate] = cursor[gates[gate].level - 1]
            cursor[gates[gate].level - 1] += 1
            for index in range(FAN_IN):
                wire = gates[gate].inputs[index]
                ordered[number[gate], index] = wire if wire >= SEED else number[wire]
    return np.asarray(ordered), level_ptr, np.take(number, gate_of)
