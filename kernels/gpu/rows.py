"""Runs rows.wgsl: brings chosen rows of each slice to the host. On the CPU, the slots of cpu/step.py are just that."""

from collections.abc import Iterator

import numpy as np

from dyetrace.kernels.common import SEED, U32, U64

from .bits import DeviceBits
from .runtime import WORD, Buffer, Device


def gather_rows(device: Device, bits: DeviceBits, chosen: Buffer, count: int) -> Iterator[tuple[U64, U32]]:
    """For each slice: a matrix whose row 0 is zero, and the row of it that equals each chosen one.

    The chosen rows are distinct, and row 0 is not among them.
    """
    items, vectors = bits.slices * count, bits.words // 4
    elected, copied, places = device.zeros(items * WORD), device.zeros(WORD), device.zeros(items * WORD)
    copies = device.zeros((items + 1) * bits.words * WORD)
    given = [device.words(bits.slices, bits.rows, count), bits.buffer, chosen, elected]
    elect, gather = (device.kernel("rows", entry, VECTORS=vectors) for entry in ("elect", "gather"))
    device.run([elect.over_items(items, given), gather.over_items(items, [*given, copied, places, copies])])
    distinct = 1 + int(device.read(copied, np.uint32, 1)[0])
    matrix, slices = np.empty((distinct, bits.words // 2), np.uint64), np.empty((bits.slices, count), np.uint32)
    device.read_into(matrix, copies)
    if count:
        device.read_into(slices, places)
    for place in slices:
        repeats = np.flatnonzero(place >= SEED)
        place[repeats] = place[place[repeats] ^ np.uint32(SEED)]
        yield matrix, place
