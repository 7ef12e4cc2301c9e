"""The launches of wgsl/scan.wgsl. Its twin on the CPU is np.cumsum."""

from .runtime import WORD, Buffer, Device, Launch

RUN = 16


def exclusive_scan(device: Device, values: Buffer) -> list[Launch]:
    """Replaces each u32 of the buffer by the sum of those before it. Sums wrap."""
    reduce, scan = (device.kernel("scan", entry, RUN=RUN) for entry in ("reduce", "scan"))
    tiles = -(-values.size // (WORD * RUN * scan.workgroup_size))
    buffers = [values, device.zeros(tiles * WORD)]
    before = [reduce.over_groups(tiles, buffers), *exclusive_scan(device, buffers[1])] if tiles > 1 else []
    return [*before, scan.over_groups(tiles, buffers)]
