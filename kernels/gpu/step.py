"""Runs step.wgsl over all the lanes of a plan.

The gates are uploaded once. The lanes are cut into slices, one for each workgroup; as many slices as fit a binding make
a bank, and as many banks as fit the memory run side by side in a wave.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from dyetrace.kernels.common import U32, DeviceError, DeviceMemoryError
from dyetrace.kernels.plan import SLICE_LANES

from .banks import Bank, Banks
from .bits import SLICE_WORDS, DeviceBits
from .gates import Gates
from .runtime import WORD, Device, Kernel

HARDWARE_THREADS, SOFTWARE_THREADS = 256, 64  # in software, a barrier costs a context switch every few threads
THREAD_LIMITS = ("max-compute-invocations-per-workgroup", "max-compute-workgroup-size-x")
MOST_TURNS = 49_152  # of all loops of one thread in one dispatch: lavapipe stops at 65,535, and watchdogs after 2 s
FIRST_ROWS = 1 + SLICE_LANES  # of a slice: zero, and each lane alone
TURNS_OF_A_GATE = SLICE_WORDS // 2 + 3


def step_kernel(device: Device) -> Kernel:
    threads = SOFTWARE_THREADS if device.adapter.is_software else HARDWARE_THREADS
    threads = min(threads, *(device.limits[limit] for limit in THREAD_LIMITS))
    return device.kernel("step", THREADS=threads, VECTORS=SLICE_WORDS // 4)


class Stepper:
    def __init__(self, device: Device, gates: Gates, lanes: int) -> None:
        self.device, self.gates = device, len(gates.inputs)
        self.slices, self._kernel = max(-(-lanes // SLICE_LANES), 1), step_kernel(device)
        span_ptr, self._dispatch_ptr = _bounded_spans(gates.level_ptr, self._kernel.workgroup_size)
        self._span_ptr, self._inputs = device.upload(span_ptr), device.upload(gates.inputs)

    def waves(self, banks: Banks) -> Iterator[list[DeviceBits]]:
        """In the order of the lanes. A wave's buffers are reused for the next."""
        done, needed = 0, FIRST_ROWS
        while done < self.slices:
            if needed > (most := banks.most_rows(self.gates)):
                size = (self.gates + needed * SLICE_WORDS) * WORD
                limit = min(banks.memory, self.device.max_binding)
                raise DeviceMemoryError(f"one slice needs {size:,} bytes or more, and the limit is {limit:,}")
            rows = min(banks.rows, FIRST_ROWS + self.gates, most)
            wave = self._run(banks.take(self.slices - done, self.gates, rows), rows, done)
            needed = max(int(bits.used.max()) for bits in wave)
            if needed > rows:
                banks.rows = max(banks.rows, 4 * rows, 2 * needed)
            else:
                yield wave
                done, needed = done + sum(bits.slices for bits in wave), FIRST_ROWS

    def _run(self, banks: list[Bank], rows: int, first_slice: int) -> list[DeviceBits]:
        device = self.device
        # One status buffer for all banks would make them take turns.
        statuses = [device.zeros(2 * bank.slices * WORD) for bank in banks]
        first_lanes = (SLICE_LANES * np.cumsum([first_slice, *(bank.slices for bank in banks[:-1])])).tolist()
        for spans in pairwise(self._dispatch_ptr):
            launches = []
            for bank, first_lane, status in zip(banks, first_lanes, statuses, strict=True):
                params = device.words(bank.slices, self.gates, rows, first_lane, *spans)
                buffers = [params, self._span_ptr, self._inputs, bank.slots, bank.bits, status]
                launches.append(self._kernel.over_groups(bank.slices, buffers))
            device.run(launches)
        wave = []
        for bank, status in zip(banks, statuses, strict=True):
            new_rows, cut_short = device.read(status, np.uint32, 2 * bank.slices).reshape(-1, 2).T
            if cut_short.any():
                raise DeviceError(f"{device.adapter.name} ended a loop of the step kernel early")
            wave.append(DeviceBits(bank.slots, bank.bits, self.gates, rows, SLICE_WORDS, FIRST_ROWS + new_rows))
        return wave


def _bounded_spans(level_ptr: U32, threads: int) -> tuple[U32, list[int]]:
    """Levels, cut where they are very wide; and the spans at which each dispatch starts."""
    half = MOST_TURNS // 2
    span_ptr = np.union1d(level_ptr, np.arange(1, level_ptr[-1], half // TURNS_OF_A_GATE * threads)).astype(np.uint32)
    turns = (np.diff(span_ptr).astype(np.int64) // threads + 2) * TURNS_OF_A_GATE  # with the tail, and the last test
    dispatch = np.cumsum(turns) // half
    return span_ptr, [0, *(np.flatnonzero(np.diff(dispatch)) + 1).tolist(), len(turns)]
