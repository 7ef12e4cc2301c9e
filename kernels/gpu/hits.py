"""Runs hits.wgsl: how many lanes reach each gate."""

from .bits import DeviceBits
from .runtime import Buffer, Device


def add_hits(device: Device, bits: DeviceBits, hits: Buffer) -> None:
    kernel, params = device.kernel("hits", VECTORS=bits.words // 4), device.words(bits.slices, bits.gates, bits.rows)
    device.run([kernel.over_items(bits.slices * bits.gates, [params, bits.slots, bits.buffer, hits])])
