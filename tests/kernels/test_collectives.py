"""The block collectives against their CPU twins, bit for bit, and the twins against NumPy."""

import numpy as np
import pytest
from operands import F32_EDGES, F32_OTHERS, floats, hashes, operands

from dyetrace.kernels.common import codes
from dyetrace.kernels.common.fold import IDENTITY
from dyetrace.kernels.cpu.collectives import block_exclusive_scan, block_inclusive_scan, block_reduce
from dyetrace.kernels.gpu.scan import exclusive_scan

HARNESS = """
@group(0) @binding(0) var<storage, read> operators: array<u32>;
@group(0) @binding(1) var<storage, read> values: array<Value>;
@group(0) @binding(2) var<storage, read_write> results: array<array<Value, 3>>;

@compute @workgroup_size(BLOCK)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let code = operators[id.x];
    let at = id.x * BLOCK + lane;
    results[at][0] = block_reduce(code, values[at], lane);
    results[at][1] = block_inclusive_scan(code, values[at], lane);
    results[at][2] = block_exclusive_scan(code, values[at], lane);
}
"""


def blocks_for(code, size):
    blocks = [operands(code, size, seed) for seed in (size, size + 1)]
    if code in (codes.ADD_F32, codes.MAX_F32, codes.MIN_F32):
        tiny, huge = floats(size, 1, (0, 3)), floats(size, 2, (250, 255), F32_EDGES)
        blocks += [tiny, huge, floats(size, 3, odd=F32_OTHERS), np.full(size, 0x80000000, np.uint64)]
    return np.stack(blocks)


@pytest.mark.parametrize("size", range(32, 1025, 32))
def test_each_collective_matches_its_twin(device, size):
    if size > device.limits["max-compute-invocations-per-workgroup"]:
        pytest.skip(f"{device.adapter.name} has no workgroups of {size}")
    inputs = {code: blocks_for(code, size) for code in IDENTITY}
    operators = np.repeat(list(inputs), [len(blocks) for blocks in inputs.values()])
    values = np.concatenate(list(inputs.values()))
    buffers = [device.words(*operators), device.upload(values), device.zeros(3 * values.nbytes)]
    device.run([device.kernel("collectives", prelude=HARNESS, BLOCK=size).over_groups(len(values), buffers)])
    results = device.read(buffers[2], np.uint64, 3 * values.size).reshape(*values.shape, 3)
    for code, blocks in inputs.items():
        reduced = np.broadcast_to(block_reduce(code, blocks)[:, None], blocks.shape)
        twins = np.stack([reduced, block_inclusive_scan(code, blocks), block_exclusive_scan(code, blocks)], axis=-1)
        np.testing.assert_array_equal(results[operators == code], twins, err_msg=f"operator {code}")


@pytest.mark.parametrize(
    ("code", "ufunc", "dtype"),
    [
        (codes.ADD_U32, np.add, np.uint32),
        (codes.MAX_U32, np.maximum, np.uint32),
        (codes.MIN_U32, np.minimum, np.uint32),
        (codes.ADD_U64, np.add, np.uint64),
        (codes.MAX_U64, np.maximum, np.uint64),
        (codes.MIN_U64, np.minimum, np.uint64),
        (codes.MUL_U64, np.multiply, np.uint64),
    ],
)
def test_integer_twins_match_numpy(code, ufunc, dtype):
    blocks = blocks_for(code, 352)
    running = ufunc.accumulate(blocks.astype(dtype), axis=1, dtype=dtype)
    np.testing.assert_array_equal(block_inclusive_scan(code, blocks), running)
    np.testing.assert_array_equal(block_exclusive_scan(code, blocks)[:, 1:], running[:, :-1])
    np.testing.assert_array_equal(block_reduce(code, blocks), running[:, -1])


def reduce_floats(code, placed):
    block = np.full((1, 64), IDENTITY[code], np.uint64)
    block[0, list(placed)] = np.array(list(placed.values()), np.float32).view(np.uint32)
    return repr(float(block_reduce(code, block).astype(np.uint32).view(np.float32)[0]))


@pytest.mark.parametrize(
    ("code", "placed", "expected"),
    [
        (codes.ADD_F32, {0: 2**24, 1: 1, 17: 1}, "16777218.0"),  # lanes 16 apart meet first
        (codes.ADD_F32, {0: 2**24, 2: 1, 3: 1}, "16777216.0"),
        (codes.ADD_F32, {0: 2**24, 34: 1, 35: 1}, "16777218.0"),  # and a group is finished before the next
        (codes.ADD_F32, {5: -0.0}, "-0.0"),
        (codes.ADD_F32, {0: 1e-38, 16: 1e-38}, "0.0"),
        (codes.ADD_F32, {0: -1.5e-38, 16: 1.4e-38}, "-0.0"),
        (codes.MAX_F32, {0: -0.0, 40: 0.0, 41: -3}, "0.0"),
        (codes.MIN_F32, {0: 0.0, 40: -0.0, 41: np.nan}, "-0.0"),
        (codes.MAX_F32, {0: np.inf, 1: np.nan}, "nan"),
    ],
)
def test_floats_follow_the_fixed_tree_and_the_total_order(code, placed, expected):
    assert reduce_floats(code, placed) == expected


@pytest.mark.parametrize("count", [1, 2047, 2048, 2049, 100_000, 2048**2 + 1])
def test_the_scan_of_a_whole_buffer_wraps_like_cumsum(device, count):
    values = hashes(count, count)
    buffer = device.upload(values)
    device.run(exclusive_scan(device, buffer))
    scanned = np.empty_like(values)
    device.read_into(scanned, buffer)
    np.testing.assert_array_equal(scanned, np.cumsum(values, dtype=np.uint32) - values)
