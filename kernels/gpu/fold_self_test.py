"""A known-answer test of a device's float arithmetic, run before its first measure with each float operator.

WGSL lets a device reorder and fuse float operations, round either way, and assume that there is no infinity or NaN.
So the device folds a fixed sample with the very kernel that measures use, and must give the CPU twin's bits. Some
sources reach thousands of random values, which shows the order and the rounding. Each of the others reaches one pair
of special values.
"""

import numpy as np

from dyetrace.kernels.common import U32, U64, DeviceError, Fold, codes
from dyetrace.kernels.cpu import fold as fold_cpu

from . import fold as fold_gpu
from .bits import DeviceBits
from .runtime import Device

LANES, ROWS = 128, 64
SINKS = codes.GROUP * fold_gpu.BLOCK  # enough to fill every level of both kernels' trees
F32 = np.finfo(np.float32)
SPECIAL_VALUES = {
    codes.ADD_F32: [0.0, -0.0, np.inf, -np.inf, np.nan, F32.max, F32.tiny / 2, F32.tiny * 1.5, -F32.tiny],
    codes.MUL_SCALED: [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, 1 + F32.eps, 2 - F32.eps, -1.5],
    codes.ADD_SCALED: [1.0, 1 + F32.eps, 2 - F32.eps],
}


def self_test(device: Device, code: int) -> None:
    """Integer operators need none, as WGSL defines them exactly."""
    if code not in SPECIAL_VALUES:
        return
    bits, sink_rows, fold = _sample(code)
    on_device = DeviceBits.of_matrix(device, bits.view(np.uint32)[None])
    if not np.array_equal(
        fold_gpu.Folder(device, sink_rows, fold).reduce(on_device), fold_cpu.fold(bits, sink_rows, fold)
    ):
        raise DeviceError(f"{device.adapter.name} gives other float bits than the CPU, and so cannot compute a measure")


def _sample(code: int) -> tuple[U64, U32, Fold]:
    rng, special = np.random.default_rng(0), np.array(SPECIAL_VALUES[code], np.float32)
    count, pairs = len(special), np.arange(len(special) ** 2)
    first_random_row = 1 + 2 * count  # after row 0, which is empty, and two rows for each special value
    reaches = np.zeros((ROWS, LANES), bool)
    reaches[1 + pairs // count, pairs] = reaches[1 + count + pairs % count, pairs] = True
    reaches[first_random_row:, len(pairs) :] = rng.random((ROWS - first_random_row, LANES - len(pairs))) < 0.5
    sink_rows = rng.integers(first_random_row, ROWS, SINKS, np.uint32)
    floats = rng.uniform(1, 2, SINKS).astype(np.float32)
    if code != codes.ADD_SCALED:
        floats[rng.random(SINKS) < 0.5] *= -1
    sink_rows[: 2 * count], floats[: 2 * count] = np.arange(1, first_random_row), np.tile(special, 2)
    sink_rows[SINKS // 2 :] = sink_rows[SINKS // 2 :: 8].repeat(8)  # groups with few rows take another path
    values = floats.view(np.uint32)
    if code != codes.ADD_F32:
        values = values | rng.integers(
            codes.NEGLIGIBLE_SHIFT, 3 * codes.NEGLIGIBLE_SHIFT, SINKS, np.uint64
        ) << np.uint64(32)
    return np.packbits(reaches, axis=1, bitorder="little").view(np.uint64), sink_rows, Fold(code, values[None])
