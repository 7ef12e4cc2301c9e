// Gathers the rows of chosen gates for the host. A thread takes one gate of one slice.
//
// In `copy`, the first thread to come to a row copies it out. `locate` then tells each gate where its row went.

// include grid

struct Params {
    slices: u32,
    gates: u32,
    rows: u32,
    chosen: u32,
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read> slots: array<u32>;
@group(0) @binding(2) var<storage, read> chosen: array<u32>;
@group(0) @binding(3) var<storage, read_write> place_of_row: array<atomic<u32>>; // copies are counted from 1
@group(0) @binding(4) var<storage, read_write> places: array<u32>;
@group(0) @binding(5) var<storage, read> bits: array<vec4<u32>>;
@group(0) @binding(6) var<storage, read_write> copied: atomic<u32>;
@group(0) @binding(7) var<storage, read_write> copies: array<vec4<u32>>;

fn row_of(item: u32) -> u32 {
    let slice = item / params.chosen;
    return slice * params.rows + slots[slice * params.gates + chosen[item % params.chosen]];
}

@compute @workgroup_size(256)
fn copy(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item >= params.slices * params.chosen {
        return;
    }
    let row = row_of(item);
    if row % params.rows != 0u && atomicMax(&place_of_row[row], 1u) == 0u {
        let place = atomicAdd(&copied, 1u) + 1u;
        atomicMax(&place_of_row[row], place);
        for (var vector = 0u; vector < VECTORS; vector++) {
            copies[place * VECTORS + vector] = bits[row * VECTORS + vector];
        }
    }
}

@compute @workgroup_size(256)
fn locate(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item < params.slices * params.chosen {
        places[item] = atomicLoad(&place_of_row[row_of(item)]);
    }
}
