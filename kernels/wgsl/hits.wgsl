// Counts the lanes that reach each gate. A thread takes one gate of one slice.

// include grid

struct Params {
    slices: u32,
    gates: u32,
    rows: u32,
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read> slots: array<u32>;
@group(0) @binding(2) var<storage, read> bits: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read_write> hits: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item >= params.slices * params.gates || slots[item] == 0u {
        return;
    }
    let row = item / params.gates * params.rows + slots[item];
    var lanes = vec4(0u);
    for (var vector = 0u; vector < VECTORS; vector++) {
        lanes += countOneBits(bits[row * VECTORS + vector]);
    }
    atomicAdd(&hits[item % params.gates], dot(lanes, vec4(1u)));
}
