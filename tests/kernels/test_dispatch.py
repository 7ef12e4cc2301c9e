"""The fold of a linear dispatch onto a rectangle of workgroups."""

import numpy as np
import pytest

from dyetrace.kernels.common.codes import MAX_GRID_SIDE
from dyetrace.kernels.gpu.runtime.shaders import fold_dispatch, shader_source, workgroup_size

# Each item flips its own bit, so one that is missed and one that runs twice both show.
HARNESS = """
@group(0) @binding(0) var<storage, read> items: u32;
@group(0) @binding(1) var<storage, read_write> seen: array<atomic<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
        @builtin(local_invocation_index) thread: u32) {
    let item = linear_group(id, grid) * THREADS + thread;
    if item < items { atomicXor(&seen[item / 32u], 1u << (item % 32u)); }
}
"""
THREADS = 64
ROW = MAX_GRID_SIDE * THREADS


def test_what_fits_one_row_stays_one_row():
    assert [fold_dispatch(groups) for groups in (0, 1, 65_535)] == [(1, 1), (1, 1), (65_535, 1)]


def test_the_rectangle_covers_the_work_and_wastes_less_than_a_column():
    edges = [rows * MAX_GRID_SIDE + step for rows in range(1, 1527) for step in (-1, 0, 1)]
    for groups in [*range(1, 1000), *edges, *np.geomspace(1, 10**8, 5000).astype(int).tolist()]:
        width, height = fold_dispatch(groups)
        assert max(width, height) <= MAX_GRID_SIDE
        assert groups <= width * height < groups + height


@pytest.mark.parametrize("items", [0, 1, THREADS, THREADS + 1, ROW, ROW + 1, 2 * ROW + 1, 100_000_000])
def test_every_item_runs_once(device, items):
    words = items // 32 + 8
    seen = device.zeros(4 * words)
    kernel = device.kernel("grid", prelude=HARNESS, THREADS=THREADS)
    device.run([kernel.over_items(items, [device.words(items), seen])])
    expected = np.zeros(words, np.uint32)
    expected[: items // 32], expected[items // 32] = 0xFFFFFFFF, (1 << items % 32) - 1
    np.testing.assert_array_equal(device.read(seen, np.uint32, words), expected)


def test_the_workgroup_size_comes_from_the_wgsl():
    assert workgroup_size(shader_source("grid", {"THREADS": 96}, HARNESS), "main") == 96
    assert workgroup_size("@workgroup_size(8) fn a() {} const N = 16u; @workgroup_size(N) fn b() {}", "b") == 16
    assert workgroup_size("@workgroup_size(8) fn a() {} @workgroup_size(16) fn ab() {}", "a") == 8
