"""The floor under a sweep: the bytes that it must move, over measured memory bandwidth."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from stopwatch import median_of

from dyetrace.kernels.common import usable_cores

COPY = """
@group(0) @binding(0) var<storage, read> given: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> copied: array<vec4<u32>>;
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
    let item = id.y * grid.x * 256u + id.x;
    if item < arrayLength(&given) { copied[item] = given[item]; }
}
"""
GPU_COPIES = 16


def dense_bytes(plan):
    """Every bit of every row written once and read once. The CPU engine shares equal rows, and so may go below it."""
    return 2 * plan.rows * plan.lanes // 8


def least_bytes(plan):
    """The plan read once and the counts written once: no method that is given this plan moves less."""
    return plan.ptr.nbytes + plan.inputs.nbytes + plan.weights.nbytes + 4 * plan.lanes


@cache
def host_bandwidth():
    """Bytes read and written a second, by a copy on every core."""
    cores = usable_cores()
    given, copied = np.ones((2, cores, (1 << 29) // cores), np.uint8)
    with ThreadPoolExecutor(cores) as pool:
        timing = median_of(lambda: list(pool.map(np.copyto, copied, given)), lambda _: None, budget=1)
    return 2 * given.nbytes / timing.seconds


@cache
def device_bandwidth(device):
    nbytes = min(device.max_binding, 1 << 30)
    given = device.upload(np.random.default_rng(0).integers(2**63, size=nbytes // 8))
    copied = device.zeros(nbytes)
    launch = device.kernel("grid", prelude=COPY).over_items(nbytes // 16, [given, copied])

    def copy():
        device.run([launch] * GPU_COPIES)
        return device.read(copied, np.uint32, 1)

    return 2 * nbytes * GPU_COPIES / median_of(copy, lambda _: None, budget=1).seconds
