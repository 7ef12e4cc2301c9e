// The step kernel: runs gates in level order, for every source at once.
//
// A workgroup owns one slice of the lanes (see bits.py) and walks the levels by itself, so it needs no atomics and no
// dispatch a level, only a barrier. A row of a slice is VECTORS vec4s, one for each of as many neighbouring threads,
// so that loads coalesce. The host gives THREADS and VECTORS, and cuts the levels into dispatches of bounded length.

// include grid

struct Params {
    slices: u32,
    rows: u32,
    first_lane: u32,
    first_span: u32,
    last_span: u32,
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read> span_ptr: array<u32>; // a span is a level, or a part of a very wide one
@group(0) @binding(2) var<storage, read> gates: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read_write> bits: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> fault: u32;

const ROWS_AT_ONCE: u32 = THREADS / VECTORS;

// This thread's 128 lanes of one input. Seeds and padding read row 0, which is zero and in cache: without a branch,
// the four loads of a gate are in flight together.
fn fetch(wire: u32, column: u32, own_lane: u32) -> vec4<u32> {
    let held = bits[column + select(wire, 0u, wire >= SEED) * VECTORS];
    let lane = (wire ^ SEED) - own_lane;
    let is_word = vec4(lane >> 5u) == vec4(0u, 1u, 2u, 3u);
    return held | select(vec4(0u), vec4(1u << (lane & 31u)), is_word);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let slice = linear_group(group, grid);
    if slice >= params.slices {
        return;
    }
    let column = slice * params.rows * VECTORS + thread % VECTORS;
    let own_lane = params.first_lane + (slice * VECTORS + thread % VECTORS) * 128u;
    if params.first_span == 0u && thread < VECTORS {
        bits[column] = vec4(0u); // the buffer may have served another plan
    }
    storageBarrier();
    let last_span = params.last_span;
    var span = params.first_span;
    var start = span_ptr[span];
    var cut_short = false;
    for (; span < last_span; span++) {
        let end = span_ptr[span + 1u];
        var row = start + thread / VECTORS;
        for (; row < end; row += ROWS_AT_ONCE) {
            let gate = gates[row];
            bits[column + row * VECTORS] = fetch(gate.x, column, own_lane) | fetch(gate.y, column, own_lane)
                | fetch(gate.z, column, own_lane) | fetch(gate.w, column, own_lane);
        }
        cut_short |= row < end;
        start = end;
        storageBarrier();
    }
    // Some drivers end a long loop without a word.
    if cut_short || span < last_span {
        fault = 1u;
    }
}
