// The step kernel: bit-parallel reachability, by running OR gates in level order for every source at once.
//
// A workgroup owns one slice of the lanes and walks the levels by itself, so it needs no dispatch a level, only a
// barrier. A thread takes one gate. Within a slice, nearly every gate is zero or equal to one of its inputs. So a gate
// holds only a slot, the number of a row of bits (see bits.py), and bits move only where different rows meet.
// The host gives THREADS and VECTORS, and cuts the levels into dispatches of bounded length.

// include grid

struct Params {
    slices: u32,
    gates: u32,
    rows: u32,
    first_lane: u32,
    first_span: u32,
    last_span: u32,
}

struct Status {
    new_rows: atomic<u32>, // if more than fit, the host runs the slice again with more room
    cut_short: u32,
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read> span_ptr: array<u32>; // a span is a level, or a part of a very wide one
@group(0) @binding(2) var<storage, read> gates: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read_write> slots: array<u32>;
@group(0) @binding(4) var<storage, read_write> bits: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> status: array<Status>;

const LANES: u32 = 128u * VECTORS;

var<private> cut_short: bool; // some drivers end a long loop without a word

// Row 0 is zero, and row 1 + l has only lane l.
fn write_first_rows(origin: u32, thread: u32) {
    var at = thread;
    for (; at < (1u + LANES) * VECTORS; at += THREADS) {
        let lane = at / VECTORS - 1u - at % VECTORS * 128u;
        bits[origin + at] = select(vec4(0u), vec4(1u << (lane & 31u)), vec4(lane >> 5u) == vec4(0u, 1u, 2u, 3u));
    }
    cut_short |= at < (1u + LANES) * VECTORS;
}

// Seeds read gate 0 too: without a branch, the four loads are in flight together.
fn slots_of(wires: vec4<u32>, first_slot: u32, first_lane: u32) -> vec4<u32> {
    let at = first_slot + select(wires, vec4(0u), wires >= vec4(SEED));
    let lanes = (wires ^ vec4(SEED)) - first_lane;
    return select(vec4(slots[at.x], slots[at.y], slots[at.z], slots[at.w]), lanes + 1u, lanes < vec4(LANES));
}

// The slot of the union: an input's, if that holds all the others, or else a new one.
fn unite(inputs: vec4<u32>, slice: u32) -> u32 {
    let newest = max(max(inputs.x, inputs.y), max(inputs.z, inputs.w));
    if all((inputs == vec4(newest)) | (inputs == vec4(0u))) {
        return newest;
    }
    let at = (slice * params.rows + inputs) * VECTORS;
    var united: array<vec4<u32>, VECTORS>;
    var lacks = vec4(false);
    var vector = 0u;
    for (; vector < VECTORS; vector++) {
        let a = bits[at.x + vector];
        let b = bits[at.y + vector];
        let c = bits[at.z + vector];
        let d = bits[at.w + vector];
        let all_four = a | b | c | d;
        lacks |= vec4(any(a != all_four), any(b != all_four), any(c != all_four), any(d != all_four));
        united[vector] = all_four;
    }
    cut_short |= vector < VECTORS;
    let whole = select(inputs, vec4(NONE), lacks);
    let oldest = min(min(whole.x, whole.y), min(whole.z, whole.w));
    if oldest != NONE {
        return oldest;
    }
    let slot = 1u + LANES + atomicAdd(&status[slice].new_rows, 1u);
    if slot >= params.rows {
        return newest;
    }
    for (vector = 0u; vector < VECTORS; vector++) {
        bits[(slice * params.rows + slot) * VECTORS + vector] = united[vector];
    }
    cut_short |= vector < VECTORS;
    return slot;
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
    let first_slot = slice * params.gates;
    let first_lane = params.first_lane + slice * LANES;
    if params.first_span == 0u { // the buffers may have served another plan
        write_first_rows(slice * params.rows * VECTORS, thread);
        if thread == 0u {
            slots[first_slot] = 0u;
        }
    }
    storageBarrier();
    let last_span = params.last_span;
    let last_gate = params.gates - 1u;
    var span = params.first_span;
    var gate = span_ptr[span] + thread;
    var wires = gates[min(gate, last_gate)];
    for (; span < last_span; span++) {
        // Each gate is fetched a turn early, so that a level waits only for the slots of its inputs.
        let end = span_ptr[span + 1u];
        let first_of_next = gates[min(end + thread, last_gate)];
        for (; gate < end; gate += THREADS) {
            let following = gates[min(gate + THREADS, last_gate)];
            slots[first_slot + gate] = unite(slots_of(wires, first_slot, first_lane), slice);
            wires = following;
        }
        cut_short |= gate < end;
        gate = end + thread;
        wires = first_of_next;
        storageBarrier();
    }
    if cut_short || span < last_span {
        status[slice].cut_short = 1u;
    }
}
