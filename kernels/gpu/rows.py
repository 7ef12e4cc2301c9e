"""Runs rows.wgsl: brings the rows of chosen gates to the host. On the CPU, the slots of cpu/step.pyx are those."""

import numpy as np

from dyetrace.kernels.common import U32, U64

from .bits import DeviceBits
from .runtime import WORD, Buffer, Device


def gather_rows(device: Device, bits: DeviceBits, chosen: Buffer, count: int) -> tuple[U64, U32]:
    """A matrix whose row 0 is zero and, as [slices, count], the row of it that each of these distinct gates has."""
    items = bits.slices * count
    copied, places = device.zeros(WORD), device.zeros(items * WORD)
    copies = device.zeros(min(items + 1, int(bits.used.sum())) * bits.words * WORD)
    params = device.words(bits.slices, bits.gates, bits.rows, count)
    given = [params, bits.slots, chosen, device.zeros(bits.slices * bits.rows * WORD)]
    copy, locate = (device.kernel("rows", entry, VECTORS=bits.words // 4) for entry in ("copy", "locate"))
    copying = copy.over_items(items, [*given, None, bits.buffer, copied, copies])
    device.run([copying, locate.over_items(items, [*given, places])])
    matrix = np.empty((1 + int(device.read(copied, np.uint32, 1)[0]), bits.words // 2), np.uint64)
    device.read_into(matrix, copies)
    return matrix, device.read(places, np.uint32, items).reshape(bits.slices, count)
